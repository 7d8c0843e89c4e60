import datetime as dt
import os
from pathlib import Path

import click
from click.shell_completion import CompletionItem

from safetycase.base.problems import InputError, nearest, shortened
from safetycase.cli.completion import node_ids
from safetycase.cli.console import screen
from safetycase.cli.options import as_of_option
from safetycase.report.terminal import glossary


def _terms_or_files(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    """A shell is given words or files, not both. A case's name wins where the two start alike."""
    terms = [CompletionItem(term) for term in glossary.terms() if term.startswith(typed)]
    if terms and typed and not any(path.name.startswith(typed) for path in Path().iterdir()):
        return terms
    return [CompletionItem(typed, type="file")]


@click.command("explain")
@click.argument("subject", metavar="[WORD | CASE", required=False, shell_complete=_terms_or_files)
@click.argument("node_id", metavar="[ID]]", required=False, shell_complete=node_ids(case="subject"))
@as_of_option
@click.option("--all", "unfold", is_flag=True, help="Shorten no list of strata, files, runs or causes.")
def command(subject: str | None, node_id: str | None, as_of: dt.date, unfold: bool) -> None:
    """Define a word, a status or the code of an error or a doubt, or say why the node ID of CASE has its status.

    With no argument it lists the words and the codes. With no ID it explains the top claim.
    It exits 0 whatever the status, runs none of a case's code, and uses no network.
    """
    with screen() as page:
        if subject is None:
            glossary.write_codes(page)
        elif term := glossary.term_in(subject if node_id is None else f"{subject} {node_id}"):
            glossary.write_term(page, term)
        elif node_id is None and not any(sign in subject for sign in "./\\") and not os.path.lexists(subject):
            match = nearest(subject, glossary.terms())
            hint = (
                f'did you mean "{match}"?' if match else '"safetycase explain" lists the words and the codes'
            )
            raise InputError(f'"{shortened(subject)}" is no code, word, status or case', hint)
        else:
            from safetycase.pipeline import assess, load
            from safetycase.report.terminal.explanation import find_node, write_explanation

            case = load(subject)
            chosen = case.tops if node_id is None else [find_node(case, node_id)]
            assessment = assess(case, as_of, detail=True)
            for each in chosen:
                write_explanation(page, assessment, each, unfold=unfold)
