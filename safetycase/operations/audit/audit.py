"""The state of many cases on one day: what has lapsed, what is about to, and what a change would void."""

import datetime as dt
import os
import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from safetycase.base.activity import working_on
from safetycase.base.clock import today
from safetycase.base.diagnostics import MalformedError
from safetycase.base.document import Document, read_document
from safetycase.base.fields import days_after, parse_date, parse_days
from safetycase.base.files import shown
from safetycase.base.problems import InputError, Problem, command, listed
from safetycase.case.files import ReadDocument
from safetycase.case.floor import load_floor
from safetycase.case.model import Case
from safetycase.evidence.cache import Cache
from safetycase.operations.audit.discovery import CaseFiles, find_cases, has_records
from safetycase.operations.audit.items import STATES, Item, items_of
from safetycase.operations.audit.what_if import (
    Forecast,
    Voided,
    WhatIf,
    changed_case,
    check_settings,
    forecast,
    parse_setting,
)
from safetycase.pipeline import assess, load
from safetycase.runner.estimates import CostEstimate, total
from safetycase.verdict.assessment import Assessment
from safetycase.verdict.sign_offs import same, standings
from safetycase.verdict.words import answer

if TYPE_CHECKING:
    from safetycase.verdict.margins.series import Series

T = TypeVar("T", Item, Voided)
_SIGN_OFFS = ("rejected", "invalid", "outdated", "expired", "missing", "approved")


@dataclass(frozen=True, repr=False)
class AuditedCase:
    name: str
    items: tuple[Item, ...]  # most urgent first
    assessment: Assessment | None = None  # None when it is malformed
    forecast: Forecast | None = None  # None when no change that was asked about touches it

    def __repr__(self) -> str:
        return f"<AuditedCase {self.name}: {self.verdict}>"

    @property
    def title(self) -> str:
        return self.assessment.case.title if self.assessment else ""

    @property
    def owner(self) -> str | None:
        return self.assessment.case.owner if self.assessment else None

    @property
    def verdict(self) -> str:
        return self.assessment.verdict if self.assessment else "malformed"

    @property
    def synthetic(self) -> bool:
        return bool(self.assessment and self.assessment.rests_on.synthetic)

    @property
    def doubts(self) -> tuple[str, ...]:
        """The doubts that were answered and not fixed, in words."""
        if not (assessment := self.assessment):
            return ()
        answered = (
            f'the doubt {doubt.code} about "{node_id}" is {answer(doubt, assessment.nodes)}: {doubt.message}'
            for node_id, doubt in assessment.answered()
        )
        return tuple(answered)

    @cached_property
    def margins(self) -> "list[Series]":
        """The history of each margin that has more than one point, with those that are shrinking first."""
        if not (assessment := self.assessment):
            return []
        if not any(each.evidence and len(each.evidence.looks) > 1 for each in assessment.nodes.values()):
            return []
        # Imported here because start-up is much of an audit's time, and many cases have no history.
        from safetycase.verdict.margins.history import histories

        found = (series for result in assessment.nodes.values() for series in histories(assessment, result))
        return sorted((each for each in found if len(each.compared) > 1), key=lambda each: not each.shrinking)

    @property
    def sign_off(self) -> str:
        """The worst among its roles; "none" if no review is asked for or recorded."""
        if self.assessment is None:
            return "unknown"
        if self.assessment.reviews_damaged:
            return "damaged"
        states = {
            each.state for each in standings(self.assessment.case.policy.review, self.assessment.sign_offs)
        }
        return next((state for state in _SIGN_OFFS if state in states), "none")

    @property
    def authenticated(self) -> bool:
        """Whether it is approved, and each role's approval has a verified signature."""
        if self.assessment is None or self.sign_off != "approved":
            return False
        current = [each for each in self.assessment.sign_offs if each.state == "current"]
        proven = {each.role.casefold() for each in current if each.authenticated}
        return all(each.role.casefold() in proven for each in current)

    @property
    def first_expiry(self) -> Item | None:
        """Live logs are always a day or two from their last day, so they come first only when alone."""
        dated = (item for item in self.items if item.expires)
        return min(dated, key=lambda item: (item.state == "live", item.expires), default=None)

    @property
    def next_action(self) -> Item | None:
        return self.items[0] if self.items else None

    @property
    def needs_action(self) -> bool:
        return (
            self.assessment is None or not self.assessment.cleared or any(i.needs_action for i in self.items)
        )


@dataclass(frozen=True)
class Owner:
    name: str | None
    # The most urgent come first. Uses of one thing stand together only if all else is the same.
    items: list[list[Item]]

    @property
    def urgent(self) -> list[list[Item]]:
        return [uses for uses in self.items if uses[0].needs_action]

    @property
    def later(self) -> list[list[Item]]:
        return [uses for uses in self.items if not uses[0].needs_action]


@dataclass(frozen=True)
class Audit:
    """The state of several cases on one day. `safetycase.audit` makes one."""

    as_of: dt.date
    within: int | None
    policy: str | None
    settings: tuple[WhatIf, ...]
    cases: tuple[AuditedCase, ...]  # most urgent first
    parts: tuple[str, ...]  # files that were judged as part of a case that includes them
    others: tuple[str, ...]  # YAML files that are not cases

    @property
    def horizon(self) -> dt.date | None:
        """Return the last day that the audit looks ahead to, or None if `within` was not given."""
        return None if self.within is None else days_after(self.as_of, self.within)

    @cached_property
    def items(self) -> list[list[Item]]:
        """Return each audited item once, as a list of its uses in the cases, the most urgent first."""
        return _shared(
            sorted((item for entry in self.cases for item in entry.items), key=lambda i: i.urgency)
        )

    @cached_property
    def upcoming(self) -> list[list[Item]]:
        """Return what has yet to lapse, the earliest first. Cases that lose one thing on the same day share an entry.

        Live logs are left out, because they renew themselves.
        """
        return [uses for uses in self._by_last_day if (uses[0].expires or self.as_of) >= self.as_of]

    @cached_property
    def lapsed(self) -> list[list[Item]]:
        """Return what is past its last day, the earliest first, grouped as in `upcoming`."""
        return [uses for uses in self._by_last_day if (uses[0].expires or self.as_of) < self.as_of]

    @cached_property
    def _by_last_day(self) -> list[list[Item]]:
        dated = (
            item for entry in self.cases for item in entry.items if item.expires and item.state != "live"
        )
        groups: dict[Hashable, list[Item]] = {}
        for index, item in enumerate(sorted(dated, key=lambda item: item.expires or dt.date.max)):
            groups.setdefault((item.source or index, item.expires), []).append(item)
        return list(groups.values())

    @cached_property
    def owners(self) -> list[Owner]:
        """Return each owner with their items, the owner of the most urgent item first.

        Evidence that several owners share is on the list of each.
        """
        names: dict[str, str | None] = {}
        lists: dict[str, dict[Hashable, list[Item]]] = {}
        items = sorted(
            (item for entry in self.cases for item in entry.items), key=lambda item: item.work_order
        )
        for index, item in enumerate(items):
            names.setdefault(key := same(item.owner or ""), item.owner)
            alike = item.source or index, item.state, item.expires, item.task, item.action.message
            lists.setdefault(key, {}).setdefault(alike, []).append(item)
        return [Owner(names[key], list(groups.values())) for key, groups in lists.items()]

    def sharers(self, item: Item) -> list[str]:
        """Return the other owners whose cases use this item."""
        uses = self._owners_by_source.get(item.source, {})
        return [name for key, name in uses.items() if key != same(item.owner or "")]

    @cached_property
    def _owners_by_source(self) -> dict[Hashable, dict[str, str]]:
        return {
            uses[0].source: {same(use.owner): use.owner for use in uses if use.owner}
            for uses in self.items
            if uses[0].source
        }

    @cached_property
    def voided(self) -> list[list[Voided]]:
        """Return the evidence that `what_if` would invalidate, each with its uses, the one that needs most samples first."""
        voided = (each for entry in self.cases if entry.forecast for each in entry.forecast.voided)
        return _shared(sorted(voided, key=lambda each: -(each.samples or 0)))

    @cached_property
    def renewal(self) -> CostEstimate | None:
        """Estimate the cost of repeating the runs that `what_if` would invalidate. A shared run counts once."""
        repeats = {use.repeat.run: use.repeat.estimate for uses in self.voided for use in uses if use.repeat}
        return total(repeats.values()) if repeats else None

    @property
    def needs_action(self) -> bool:
        """Return whether any case needs action, or would lose something by the changes in `what_if`."""
        return any(entry.needs_action or (entry.forecast and entry.forecast.harms) for entry in self.cases)


def _shared(uses: Iterable[T]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for index, use in enumerate(uses):
        groups.setdefault(use.source or index, []).append(use)
    return list(groups.values())


def audit(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    as_of: dt.date | str | None = None,
    *,
    within: int | str | None = None,
    what_if: str | Iterable[str] = (),
    policy: str | os.PathLike[str] | None = None,
) -> Audit:
    """Find what has lapsed or is about to, in the cases at or under each path. The options are the command's.

    Raises `InputError` if there is no case to audit: an empty audit would read as a clean one.
    """
    places = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    day = today() if as_of is None else parse_date(as_of)
    days = None if within is None else parse_days(f"{within}d" if isinstance(within, int) else within)
    floor = load_floor(policy) if policy else None
    settings = [parse_setting(text) for text in ([what_if] if isinstance(what_if, str) else what_if)]
    cache = Cache()

    def read(path: Path, values_left: int) -> Document:
        document = cache.get(("document", os.path.abspath(path)), lambda: read_document(path))  # noqa: PTH100
        return document if document.values <= values_left else read_document(path, values_left)

    found = find_cases(places, read)
    loaded = {path: _loaded(path, read) for path in found.cases}
    parts = _parts(found, loaded)
    if not (loaded or found.unreadable):
        where = listed(map(shown, places))
        raise InputError(f"there is no case under {where}", 'a case is a .yaml file with an "argument"')
    cases = [case for path, case in loaded.items() if isinstance(case, Case) and path not in parts]
    check_settings(settings, cases)
    entries = [
        _broken(path, error.problem)
        for path, error in loaded.items()
        if isinstance(error, InputError) and path not in parts
    ]
    entries += [
        _broken(path, Problem(f"the folder cannot be read: {why}", "check its permissions"))
        for path, why in found.unreadable
    ]
    horizon = None if days is None else days_after(day, days)
    for number, case in enumerate(cases, 1):
        working_on("case", number, len(cases))
        assessment, future = assess(case, day, cache=cache, policy=floor), None
        if any(setting.touches(case) for setting in settings):
            try:
                changed = changed_case(case, settings, read)
                future = forecast(assessment, assess(changed, day, cache=cache, policy=floor), cache)
            except MalformedError as error:
                future = Forecast("malformed", error=str(error))
        entries.append(AuditedCase(case.name, tuple(items_of(assessment, horizon)), assessment, future))
    entries.sort(key=_case_order)
    return Audit(
        day,
        days,
        floor.name if floor else None,
        tuple(settings),
        tuple(entries),
        tuple(sorted(map(shown, parts))),
        tuple(map(shown, found.others)),
    )


def _case_order(entry: AuditedCase) -> tuple[int, dt.date, str]:
    """Sort cases by their most urgent state, and then by the first expiry that the audit shows for them."""
    state = min((STATES.index(item.state) for item in entry.items), default=len(STATES))
    first = entry.first_expiry
    return state, (first and first.expires) or dt.date.max, entry.name


def _loaded(path: Path, read: ReadDocument) -> Case | MalformedError:
    try:
        return load(path, read)
    except MalformedError as error:
        return error


def _parts(found: CaseFiles, loaded: dict[Path, Case | MalformedError]) -> set[Path]:
    """Included files that show no sign of being cases in their own right."""

    def whole(path: Path) -> bool:
        case = loaded[path]
        governed = isinstance(case, Case) and bool({"system", "policy"} & case.spec.model_fields_set)
        return path in found.named or governed or has_records(path)

    included = {
        path: {os.path.realpath(file) for file in case.files[1:]} if isinstance(case, Case) else set()
        for path, case in loaded.items()
    }
    anywhere = set[str]().union(*included.values())
    candidates = {path for path in loaded if os.path.realpath(path) in anywhere and not whole(path)}
    # Only a case that is itself audited can stand for its parts: two files may include each other.
    judged = set[str]().union(*(files for path, files in included.items() if path not in candidates))
    return {path for path in candidates if os.path.realpath(path) in judged}


def _broken(path: Path, problem: Problem) -> AuditedCase:
    name = shown(path)
    if not path.is_dir():
        message = re.sub(rf"^{re.escape(name)}:(\d+):\d+: ", r"line \1: ", problem.message)
        problem = Problem(message, "correct the file; this lists every fault", command("check", name))
    return AuditedCase(name, (Item(name, "file", path.name, "faulty", problem),))
