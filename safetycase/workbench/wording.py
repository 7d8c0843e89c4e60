"""Problems in words for a reader who does not program. What is worded for YAML or the terminal goes under details."""

import re
from typing import NamedTuple

from safetycase.base.diagnostics import Diagnostic
from safetycase.base.doubts import Doubt
from safetycase.base.problems import Problem
from safetycase.report.document.blocks import Inline
from safetycase.report.document.references import Wording, sentence, title_of
from safetycase.verdict.assessment import Assessment
from safetycase.workbench.vocabulary import RUN_ID, in_plain_words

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
_IN_A_FILE = re.compile(r"(?:(\S+\.(?:ya?ml|json)):|^line )(\d+):(?:\d+:)? ")
_NO_KEY = re.compile(r"^the environment variable .* holds no key for")
_COMPONENT = re.compile(r"\bsystem\.([\w-]+)")
_DIGEST = re.compile(r"sha256:[0-9a-f]+")
# The notes on a guard's log name its options. They are reworded, because a clause with an option is left out.
_GUARD_OPTIONS = {
    'Start the guard with "--drills 1h"': "Ask whoever runs the guard to switch drills on",
    "ran with --shadow": "was set only to watch",
    "ran with --ignore-verdict": "was set to ignore the case’s verdict",
    'Have the agent send an "X-Session-Id" header, with a new value for each episode': (
        "Ask whoever runs the agent to give each episode a session id of its own"
    ),
}


class Worded(NamedTuple):
    message: str
    hint: str
    details: tuple[str, ...]  # what the terminal says, if the page leaves any of it out


def worded(problem: Problem | Diagnostic, assessment: Assessment | None = None) -> Worded:
    """Word a problem for a page. With the assessment, nodes and measures go by their names and not their ids."""
    own = problem if isinstance(problem, Problem) else Problem(problem.message, problem.hint)
    message, hint = _without_commands(own.plain or own.message), _hint(own)
    if place := _IN_A_FILE.search(own.message):
        message = f"there is a mistake in {place[1] or 'the file'}, on line {place[2]}"
        hint = "send the details to whoever edits that file"
    elif _NO_KEY.match(message):
        message = _NO_KEY.sub("the workbench was started without a key for", message)
        hint = "send the details to whoever starts it"
    if not message:
        message = (
            own.rule.meaning
            if isinstance(own, Doubt)
            else "it cannot be used as it is written: see the details"
        )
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


def _hint(problem: Problem) -> str:
    """Return a problem's hint, unless it is written for the file or the terminal."""
    if _TYPED.search(problem.hint) or _ABOUT_THE_FILE.search(_KEY.sub("", problem.hint)):
        component = None if problem.actions else _COMPONENT.search(problem.message)
        return f"check {component[0]} under Settings" if component else ""
    # A hint that says which key to write is not needed beside a button that writes it.
    return "" if problem.actions and _KEY.search(problem.hint) else problem.hint


def _without_commands(text: str) -> str:
    """Leave out each clause that shows a command, a flag or a line of YAML."""
    for option, words in _GUARD_OPTIONS.items():
        text = text.replace(option, words)
    return "".join(part for part in re.split(r"(?<=[.;] )|(?<=\n)", text) if not _TYPED.search(part)).rstrip(
        "; \n"
    )


def plainly(text: str, assessment: Assessment | None) -> str:
    """Replace the keys and the ids in a text by what a reader calls them."""
    text = _KEY.sub(lambda found: found[0] if _is_value(found) else _KEYS[found[1] or found[2]], text)
    text = _DIGEST.sub("a file’s contents", RUN_ID.sub(r"of \1-\2-\3", text))
    text = in_plain_words(text, assessment)
    if assessment is None:
        return text
    nodes = assessment.case.nodes

    def titled(found: re.Match[str]) -> str:
        return (
            f"“{title_of(nodes[found[1]], 60)}”" if found[1] in nodes and not _is_value(found) else found[0]
        )

    return _QUOTED.sub(titled, text)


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
