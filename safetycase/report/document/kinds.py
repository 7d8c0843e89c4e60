"""The kinds of thing that a report counts: those that expire, and those that are taken on trust."""

from collections import Counter
from collections.abc import Iterable

from safetycase.base.problems import counted

# A kind is its own noun, unless it is listed here with its singular and plural.
_NOUNS = {
    "evidence": ("piece of evidence", "pieces of evidence"),
    "look": ("look at live logs", "looks at live logs"),
    "repaired": ("reason for setting results aside", "reasons for setting results aside"),
    "carried over": ("carry-over to a changed system", "carry-overs to a changed system"),
    "checked rows": ("sample of checked rows", "samples of checked rows"),
    "census": ("census", "censuses"),
    "deployment risk": ("deployment scenario", ""),
    "stated number": ("author-chosen number", ""),
    "author’s word": ("result that does not name its model", "results that do not name their model"),
}


def label(kind: str) -> str:
    """Return a kind as the heading of a row."""
    return "Set aside" if kind == "repaired" else kind.capitalize()


def tallied(kinds: Iterable[str]) -> str:
    """Count things by kind, as in "4 pieces of evidence and 1 accepted risk"."""
    *first, last = (counted(n, *_NOUNS.get(kind, (kind, ""))) for kind, n in Counter(kinds).items())
    return f"{', '.join(first)} and {last}" if first else last
