"""The questions about results that are known only as counts."""

import re
from collections.abc import Iterator

from safetycase.base.problems import InputError, Problem
from safetycase.workbench.forms import Field, Typed
from safetycase.workbench.measuring.echo import Tally
from safetycase.workbench.measuring.limits import ALARMS, CATCHES, about_fields, limit_fields
from safetycase.workbench.measuring.sheet import Answers

# For each measure, the fields of its events and of its tries, with their labels.
_ASKED = {
    "rate": [{"events": "How many times did it happen?", "tries": "In how many tries?"}],
    "monitor": [
        {"caught": "How many attacks were flagged?", "attacks": "Of how many attacks?"},
        {"flagged": "How many honest tries were flagged?", "honest": "Of how many honest tries?"},
    ],
}


class WholeField(Field):
    def read(self, typed: Typed) -> int:
        if not re.fullmatch(r"\d{1,12}|\d{1,3}([, ]\d{3}){1,3}", text := super().read(typed)):
            raise InputError("this is not a whole number", "type it like 24")
        return int(re.sub("[, ]", "", text))


def count_questions(sort: str) -> Iterator[Field]:
    said = "Each try must be a different task. If tasks were repeated, add the results file instead."
    for pair in _ASKED[sort]:
        for (name, label), help in zip(pair.items(), ("", said), strict=True):
            yield WholeField(name, label, help=help, required=True, group="The counts")
    yield from limit_fields(sort)
    yield from about_fields(dated=False)


def impossible_counts(answers: Answers, sort: str) -> Iterator[tuple[str, Problem]]:
    for events, tries in _ASKED[sort]:
        if answers[tries] < max(answers[events], 1):
            yield tries, Problem("there must be at least one try, and no fewer than the number above")


def _measures(sort: str, rate: str) -> dict[str, dict[str, str]]:
    return dict(zip([rate] if sort == "rate" else [CATCHES, ALARMS], _ASKED[sort], strict=True))


def tallies(answers: Answers, sort: str, rate: str) -> dict[str, Tally]:
    asked = _measures(sort, rate).items()
    return {name: Tally(answers[events], answers[tries]) for name, (events, tries) in asked}
