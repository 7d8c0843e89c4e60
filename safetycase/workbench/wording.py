"""Problems in words for a reader who does not program. What is worded for YAML or the terminal goes under details."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from safetycase.base.diagnostics import Diagnostic
from safetycase.base.doubts import Doubt
from safetycase.base.problems import Problem
from safetycase.case.evidence_schema import requirements_of
from safetycase.case.model import Node
from safetycase.case.schema import DefeaterSpec
from safetycase.report.document.blocks import (
    Block,
    Gauge,
    Inline,
    Paragraph,
    Plots,
    Rich,
    Span,
    Table,
    Transcript,
)
from safetycase.report.document.entries import Entries
from safetycase.report.document.references import Wording, anchor, sentence, title_of
from safetycase.verdict.assessment import Assessment, NodeResult

# What the keys that messages quote are called on a page. Words that are often users' values too are left out.
_KEYS = {
    "where": "the row filter",
    "among": "the choice of rows",
    "given": "the condition",
    "by": "the grouping",
    "unit": "the choice of task",
    "values": "the list of real values",
    "ranges": "the scale",
    "columns": "the computed columns",
    "measures": "the measures",
    "require": "the limits",
    "let": "the named numbers",
    "date": "the date",
    "labels": "who gave the labels",
    "join": "joining files",
    "since": "the first day",
    "until": "the last day",
    "looks": "the number of looks",
    "checked": "the column of checks",
    "independent": "the assumption of independence",
    "attested": "who stands behind it",
    "unknown_if": "the rule for unknown rows",
    "out_of": "the number of samples",
    "depends_on": "the parts that it depends on",
    "max_age": "how long evidence stays fresh",
    "supported_by": "its support",
    "rebutted_by": "its rebuttal",
    "in_context_of": "its context",
}
_LONG_KEYS = "|".join(key for key in _KEYS if "_" in key)
_KEY = re.compile(rf'"({"|".join(_KEYS)}):?"|\b({_LONG_KEYS})\b')
_TYPED = re.compile(rf'\bsafetycase (?!is|has)[a-z]|(?<![\w"-])--[a-z]|Usage:|["`]({"|".join(_KEYS)}): ')
# A hint that quotes a bare word, or shows an expression, is about the file's own language.
_ABOUT_THE_FILE = re.compile(r'(?<!mean )"[a-z_.]+:?"|"[a-z_.]+: |`|==|\w\(|\b[A-Z]{5,}\b|\bYAML\b|^run: ')
_BEFORE_A_VALUE = re.compile(r'\b(holds|is|like|column) ("[^"]*", )*$')
_QUOTED = re.compile(r'"([^"\s]+)"')
_RUN = re.compile(r"\b(\d{4})(\d\d)(\d\d)-\d{6}-[0-9a-f]{4}\b")
_DIGEST = re.compile(r"sha256:[0-9a-f]+")


class Worded(NamedTuple):
    message: str
    hint: str
    details: tuple[str, ...]  # what the terminal says, if the page leaves any of it out


def worded(problem: Problem | Diagnostic, assessment: Assessment | None = None) -> Worded:
    """Word a problem for a page. With the assessment, nodes and measures go by their names and not their ids."""
    own = problem if isinstance(problem, Problem) else Problem(problem.message, problem.hint)
    message = _without_commands(own.plain or own.message)
    if not message:
        message = (
            own.rule.meaning
            if isinstance(own, Doubt)
            else "it cannot be used as it is written: see the details"
        )
    technical = _TYPED.search(own.hint) or _ABOUT_THE_FILE.search(_KEY.sub("", own.hint))
    # A hint that says which key to write is not needed beside a button that writes it.
    hint = "" if technical or (own.actions and _KEY.search(own.hint)) else own.hint
    message, hint = (sentence(plainly(text, assessment)) for text in (message, hint))
    details: tuple[str, ...] = ()
    if (
        (message, hint) != (sentence(own.message), sentence(own.hint))
        or own.command
        or isinstance(own, Doubt)
    ):
        code = f"doubt: {own.code}" if isinstance(own, Doubt) else ""
        details = tuple(filter(None, (sentence(own.message), sentence(own.hint), own.command, code)))
    return Worded(message, hint, details)


def _without_commands(text: str) -> str:
    """Leave out each clause that shows a command, a flag or a line of YAML."""
    return "".join(part for part in re.split(r"(?<=[.;] )|(?<=\n)", text) if not _TYPED.search(part)).rstrip(
        "; \n"
    )


def plainly(text: str, assessment: Assessment | None) -> str:
    """Replace the keys and the ids in a text by what a reader calls them."""
    text = _KEY.sub(lambda found: found[0] if _is_value(found) else _KEYS[found[1] or found[2]], text)
    text = _DIGEST.sub("a file’s contents", _RUN.sub(r"of \1-\2-\3", text))
    if assessment is None:
        return text
    text = _spaced(text, assessment)
    nodes = assessment.case.nodes

    def titled(found: re.Match[str]) -> str:
        return (
            f"“{title_of(nodes[found[1]], 60)}”" if found[1] in nodes and not _is_value(found) else found[0]
        )

    return _QUOTED.sub(titled, text)


def _spaced(text: str, assessment: Assessment) -> str:
    """Write the name of each measure in a text with spaces for its underscores."""
    measures = _measures(assessment) if "_" in text else set()
    return re.sub(
        r"\w+", lambda found: found[0].replace("_", " ") if found[0] in measures else found[0], text
    )


def _measures(assessment: Assessment) -> set[str]:
    """Return the names of the case's measures, with those of evidence that could not be counted."""
    required = {each.measure for _, spec in assessment.case.evidence() for each in requirements_of(spec)}
    return required.union(*(result.measures for result in assessment.nodes.values()))


def _is_value(found: re.Match[str]) -> bool:
    """Return whether a quoted word is a cell or a column of a user's file, which may be spelled like a key or an id."""
    return bool(_BEFORE_A_VALUE.search(found.string[: found.start()]))


class PageWording(Wording):
    """Words the parts that the workbench borrows from the report."""

    def __init__(self, assessment: Assessment) -> None:
        super().__init__(assessment)
        self._assessment = assessment

    def portable(self, text: str) -> str:
        return plainly(_without_commands(super().portable(text)), self._assessment)

    def message(self, problem: Problem, most: int = 10_000) -> str:
        return super().message(Problem(worded(problem, self._assessment).message), most)

    def problem(self, problem: Problem) -> list[Inline]:
        return [self.message(problem)]


class PageEntries(Entries):
    """A node's entry without its problems, which the page sets with their buttons, and without codes."""

    def _blocks(self, result: NodeResult) -> Iterator[Block]:
        blocks = super()._blocks(replace(result, problems=()))
        if result.node.spec.note:  # it comes first, and is the author's own text
            yield next(blocks)
        yield from map(self._with_names, blocks)

    def _with_names(self, block: Block) -> Block:
        """Name measures as the forms and the problems do. The texts of a row stay as they are."""
        match block:
            case Paragraph():
                return replace(block, text=self._named(block.text))
            case Gauge():
                return replace(block, title=self._named(block.title))
            case Table():
                return replace(block, rows=[[self._named(row[0]), *row[1:]] for row in block.rows])
            case Plots():
                figures = [replace(each, caption=self._named(each.caption)) for each in block.figures]
                return replace(block, figures=figures)
            case Transcript():
                return replace(block, why=_spaced(block.why, self.assessment))
        return block

    def _named(self, parts: Rich) -> Rich:
        def named(part: Inline) -> Inline:
            if isinstance(part, Span):
                return replace(part, text=_spaced(part.text, self.assessment))
            return _spaced(part, self.assessment) if isinstance(part, str) else part

        return [named(part) for part in parts]

    def _facts(self, result: NodeResult, node: Node) -> Iterator[tuple[str, Rich]]:
        for label, said in super()._facts(result, node):
            if not (isinstance(node.spec, DefeaterSpec) and label == "Answers the doubt"):
                yield label, [self._titled(part) for part in said if not _has_style(part, "code")]

    def _titled(self, part: Inline) -> Inline:
        if isinstance(part, Span) and part.style == "id" and part.text in self.assessment.nodes:
            return Span(title_of(self.assessment.nodes[part.text].node, 80), target=anchor(part.text))
        return part


def _has_style(part: Inline, style: str) -> bool:
    return isinstance(part, Span) and part.style == style
