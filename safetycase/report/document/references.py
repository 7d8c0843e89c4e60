"""How a report refers to nodes, files and problems, in words that are the same on every machine."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from safetycase.base.doubts import Doubt
from safetycase.base.files import relative, shown
from safetycase.base.problems import Problem, and_more, shortened
from safetycase.case.model import Node
from safetycase.operations.inputs import files_read
from safetycase.report.document.blocks import Inline, Span, joined
from safetycase.verdict.assessment import Assessment

CONTINUED = "(continued in the full report)"
_PATH = re.compile(r"[^\s\"'(),;]+")


def anchor(node_id: str) -> str:
    """Ids hold no character that a link must escape, and no other anchor starts like this."""
    return f"node-{node_id}"


def cite(node_id: str) -> Span:
    return Span(node_id, "id", target=anchor(node_id))


def cite_all(ids: Sequence[str], most: int | None = None) -> list[Inline]:
    return [*joined([cite(node_id) for node_id in ids[:most]]), and_more(len(ids), most)]


def title_of(node: Node, most: int) -> str:
    """What a reader would call it, on one line."""
    text = " ".join((node.spec.title or node.text).split()).removesuffix(".")
    if len(text) <= most:
        return text
    return f"{(text[:most].rpartition(' ')[0] or text[:most]).rstrip(',.;:')}…"


def in_full(text: str, most: int = 500) -> str:
    """Return a user's text on one line, without its last full stop.

    A text of more than `most` characters ends after its last whole sentence that fits, and says that it goes on.
    """
    text = " ".join(text.split()).removesuffix(".")
    if len(text) <= most:
        return text
    start = text[:most].rpartition(". ")[0] or f"{text[:most].rpartition(' ')[0] or text[:most]}…"
    return f"{start} {CONTINUED}"


def quoted(node: Node) -> Span:
    """Return a link to a node that gives its title, or else its text, in quotation marks."""
    return Span(f"“{in_full(node.spec.title or node.text, 300)}”", target=anchor(node.id))


def see_more(number: int, section: str) -> list[Inline]:
    return [" ", Span(f"See {number:,} more.", target=section)] if number > 0 else []


def address(url: str) -> Span:
    """A link if it leads to a web page. Any other scheme could run code, and stays text."""
    return Span(url, url=url if re.fullmatch(r"https?://[!-~]{1,2000}", url, re.IGNORECASE) else None)


def sentence(text: str) -> str:
    """With a capital, unless it starts with a name, and a full stop."""
    text = text.strip()
    start = text[:1].upper() if re.match(r"[a-z]+[ ,]", text) else text[:1]
    return start + text[1:] + ("" if not text or text[-1] in ".?!:。" else ".")


class Wording:
    """Messages give paths from the working folder. A report gives them from the case's folder."""

    def __init__(self, assessment: Assessment) -> None:
        self.folder = Path(os.path.abspath(assessment.case.path)).parent  # noqa: PTH100
        known = {Path(os.path.abspath(path)) for path in files_read(assessment)}  # noqa: PTH100
        known |= {parent for path in known for parent in path.parents if parent != parent.parent}
        self._known = {shown(path): path for path in known}
        self._odd = sorted((name for name in self._known if not _PATH.fullmatch(name)), key=len, reverse=True)
        self._pattern = re.compile(
            "|".join(
                [*(rf"{re.escape(name)}(?:/{_PATH.pattern})?" for name in self._odd[:500]), _PATH.pattern]
            )
        )

    def path(self, path: Path | str) -> str:
        return relative(Path(path), self.folder)

    def portable(self, text: str) -> str:
        # A path that needed quotes in a command may need none from here.
        return re.sub(r"(safetycase \w+ )(['\"])([\w./-]+)\2", r"\1\3", self._pattern.sub(self._moved, text))

    def _moved(self, found: re.Match[str]) -> str:
        word = found[0].rstrip(".:")
        start = word
        while start and start not in self._known:
            start = start.rpartition("/")[0]
        # A bare word may be a folder's name by chance; a path has a slash or a suffix.
        if not start or not re.search(r"[/.]", word) or ".." in word.split("/"):
            return found[0]
        return self.path(self._known[start] / word[len(start) + 1 :]) + found[0][len(word) :]

    def message(self, problem: Problem, most: int = 10_000) -> str:
        return sentence(shortened(self.portable(problem.message), most))

    def problem(self, problem: Problem) -> list[Inline]:
        # Where a glob starts from is the one folder that a message names by a bare word.
        hint = "" if problem.code == "no-match" else self.portable(problem.hint)
        said: list[Inline] = [self.message(problem)]
        said += [" ", Span(sentence(hint), "muted")] if hint else []
        if isinstance(problem, Doubt):
            said += [
                " ",
                Span("Or answer it in the case file, by adding a defeater (an objection) with ", "muted"),
                Span(f"doubt: {problem.code}", "code"),
            ]
        if problem.command:
            said += ["\n", Span(self.portable(problem.command), "code")]
        return said
