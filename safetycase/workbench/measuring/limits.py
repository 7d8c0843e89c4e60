"""The questions about limits. A limit is always typed as a percentage."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from safetycase.base.problems import InputError
from safetycase.measures.requirement import Requirement
from safetycase.workbench.forms import Field, Type, Typed
from safetycase.workbench.measuring.sheet import Answers

SORTS = {"rate": "How often something happened", "monitor": "What a monitor caught"}
RATE, CATCHES, ALARMS = "rate", "catch_rate", "false_alarm_rate"
OF_MONITORS = (CATCHES, ALARMS)
GROUP = "What your claim needs"
_SIDES = {"<=": "at most", ">=": "at least"}


@dataclass(frozen=True)
class PercentField(Field):
    """A field whose number is a percentage, whether or not the sign is typed."""

    type: Type = "percent"

    def read(self, typed: Typed) -> str | None:
        if (text := super().read(typed)) is None:
            return None
        # A comma before three digits could be a thousands mark.
        found = re.fullmatch(r"(\d{1,3}|\d{0,3}(?:\.\d{1,9}|,\d{1,2})) ?%?", text, re.ASCII)
        if not found or (number := Decimal(found[1].replace(",", "."))) > 100:
            raise InputError("this is not a percentage from 0 to 100", "type 5 for 5%, or 0.5 for half of 1%")
        return f"{number.normalize():f}%"


def limit_fields(sort: str) -> Iterator[Field]:
    said = "Choose it by what your claim needs, before you see the counts."
    if sort == "rate":
        yield Field("side", "The rate must be", "choice", "", {"": "", **_SIDES}, True, GROUP)
        yield PercentField("limit", "Limit", help=said, required=True, group=GROUP)
    else:
        yield PercentField("catches", "It must catch at least", help=said, required=True, group=GROUP)
        yield PercentField("alarms", "With false alarms of at most", required=True, group=GROUP)


def about_fields(*, dated: bool) -> Iterator[Field]:
    group = "About these results"
    yield Field("evidence", "What are these results?", "text", "A sentence for the report.", {}, True, group)
    if not dated:
        yield Field("date", "When were they measured?", "date", required=True, group=group)


def limits_of(answers: Answers, sort: str, rate: str) -> dict[str, tuple[str, str]]:
    """Return the comparison and the limit that the answers give to each measure."""
    if sort == "rate":
        return {rate: (answers["side"], answers["limit"])}
    return {CATCHES: (">=", answers["catches"]), ALARMS: ("<=", answers["alarms"])}


def limit_words(side: str, limit: str) -> str:
    return f"{_SIDES[side]} {limit}"


def _shown(required: Iterable[Requirement], sort: str, rate: str) -> dict[str, Requirement]:
    """Return the stored requirement that each limit's field stands for."""
    sides = {(CATCHES, ">="): "catches", (ALARMS, "<="): "alarms"}
    if sort == "rate":
        sides = {(rate, side): "limit" for side in _SIDES}
    return {sides[key]: each for each in required if (key := (each.measure, each.op)) in sides}


def stored_limits(required: Iterable[Requirement], sort: str, rate: str) -> dict[str, str]:
    shown = _shown(required, sort, rate)
    answers = {name: f"{(Decimal(repr(each.limit)) * 100).normalize():f}" for name, each in shown.items()}
    return answers | ({"side": shown["limit"].op} if "limit" in shown else {})


def requirements(answers: Answers, sort: str, rate: str, stored: Sequence[Requirement]) -> str | list[str]:
    """Return the limits to save: those of the form, and any stored ones for which it has no field."""
    shown = _shown(stored, sort, rate).values()
    texts = [f"{name} {side} {limit}" for name, (side, limit) in limits_of(answers, sort, rate).items()]
    texts += [each.text for each in stored if each not in shown]
    return texts[0] if len(texts) == 1 else texts
