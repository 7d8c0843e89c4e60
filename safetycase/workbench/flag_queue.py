"""Finds the steps that a guard flagged in the logs that a case reads, and the responses to them."""

import datetime as dt
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from safetycase.base.clock import today
from safetycase.base.files import stamp
from safetycase.base.guard_files import day_of, head_of, logs_in
from safetycase.base.problems import InputError, Problem
from safetycase.case.guard_evidence import GuardLogEvidence
from safetycase.case.model import Case
from safetycase.evidence.cache import Cache
from safetycase.evidence.files.guard_logs import GuardReader, locate_logs
from safetycase.records.guard_log import Bookmark, lost_log_error, lost_logs, read_log_file
from safetycase.records.responses import FlagResponse, by_flag, read_responses, time_to_response


@dataclass(frozen=True)
class FlaggedStep:
    id: str
    time: dt.datetime
    folder: Path  # of its log
    row: Mapping[str, Any]
    responses: Sequence[FlagResponse] = ()  # oldest first

    @property
    def time_to_response(self) -> dt.timedelta | None:
        return time_to_response(self.time, self.responses)


class Unscored(NamedTuple):
    """The steps that got no score for one cause."""

    cause: str
    blocked: int
    released: int  # by a guard that ran with --shadow
    latest: dt.datetime


def _summed(groups: Iterable[Unscored]) -> list[Unscored]:
    """Return one total for each cause, the most recent first."""
    totals: dict[str, Unscored] = {}
    for each in groups:
        old = totals.get(each.cause, each._replace(blocked=0, released=0))
        counts = old.blocked + each.blocked, old.released + each.released
        totals[each.cause] = Unscored(each.cause, *counts, max(old.latest, each.latest))
    return sorted(totals.values(), key=lambda each: each.latest, reverse=True)


class FlagQueue(NamedTuple):
    folders: Sequence[Path]
    waiting: Sequence[FlaggedStep]  # oldest first
    answered: Sequence[FlaggedStep]  # newest first
    log_problems: Sequence[Problem]
    response_problems: Sequence[Problem]
    unscored: Sequence[Unscored]


def flag_queue(case: Case, cache: Cache) -> FlagQueue | None:
    """Return the flagged steps of the guards' logs that a case reads, or None if it reads no such log."""
    if not case.evidence_of(GuardLogEvidence):
        return None
    folders = _log_folders(case)
    steps: dict[str, FlaggedStep] = {}
    responses: set[FlagResponse] = set()
    log_problems: list[Problem] = []
    response_problems: list[Problem] = []
    unscored: dict[Path, list[Unscored]] = {}
    for folder, first_day in folders.items():
        for path in (logs := logs_in(folder)):
            log = cache.get(("flagged steps", path), partial(_FollowedLog, path))
            log.catch_up()
            steps = log.steps | steps
            unscored[path.resolve()] = log.unscored
            log_problems += filter(None, [log.problem])
        log_problems += _lost_files(folder, min([first_day, *filter(None, map(day_of, logs))]))
        try:
            responses.update(read_responses(folder))
        except InputError as error:
            response_problems.append(error.problem)
    answers = by_flag(sorted(responses, key=lambda response: (response.time, response.by)))
    ordered = sorted(steps.values(), key=lambda step: step.time)
    return FlagQueue(
        list(folders),
        [step for step in ordered if step.id not in answers],
        [replace(step, responses=answers[step.id]) for step in reversed(ordered) if step.id in answers],
        log_problems,
        response_problems,
        _summed(each for groups in unscored.values() for each in groups),
    )


def _log_folders(case: Case) -> dict[Path, dt.date]:
    """Return each folder of a guard's log that the case reads, with the first day whose rows it needs."""
    found: dict[Path, dt.date] = {}
    for node, spec in case.evidence_of(GuardLogEvidence):
        window_start = dt.date.fromordinal(max(today().toordinal() - spec.window, 1)) if spec.window else None
        first_day = max(filter(None, [dt.date.min, spec.since, window_start]))
        with suppress(InputError):  # the evidence itself says why its files cannot be listed
            files, _ = locate_logs(spec, node.document.path, GuardReader((), ""))
            for folder in dict.fromkeys(each.path.parent for each in files):
                found[folder] = min(first_day, found.get(folder, first_day))
    return found


def _lost_files(folder: Path, first_day: dt.date) -> list[Problem]:
    """Return a problem for each lost log from this day on. Older ones may be deleted on purpose."""
    try:
        lost = lost_logs(folder)
    except InputError as error:
        return [error.problem]
    return [lost_log_error(path).problem for path in lost if (day_of(path) or first_day) >= first_day]


@dataclass
class _FollowedLog:
    """The flagged and unscored steps of one file of a log. While the file grows, only its new rows are parsed."""

    path: Path
    steps: dict[str, FlaggedStep] = field(default_factory=dict)
    unscored: list[Unscored] = field(default_factory=list)
    problem: Problem | None = None
    _bookmark: Bookmark = field(default_factory=Bookmark)
    _stamps: object = None

    def catch_up(self) -> None:
        if (stamps := (stamp(str(self.path)), stamp(str(head_of(self.path))))) == self._stamps:
            return
        try:
            steps, unscored = self._stopped(read_log_file(self.path, bookmark=self._bookmark))
            if self._bookmark.resumed:
                steps, unscored = self.steps | steps, _summed([*self.unscored, *unscored])
            self.steps, self.unscored, self.problem = steps, unscored, None
        except InputError as error:
            self.steps, self.unscored, self.problem, self._bookmark = {}, [], error.problem, Bookmark()
            with suppress(InputError):
                self.steps, self.unscored = self._stopped(read_log_file(self.path, skip_damage=True))
        self._stamps = stamps

    def _stopped(self, rows: Iterable[Mapping[str, Any]]) -> tuple[dict[str, FlaggedStep], list[Unscored]]:
        """Return the agent's flagged steps by their ids, and its unscored steps. Drills need no response."""
        flagged, unscored = {}, []
        for row in (each for each in rows if each.get("event") == "step"):
            if row.get("flagged"):
                flagged[row["id"]] = FlaggedStep(row["id"], _time_of(row), self.path.parent, row)
            elif not row.get("monitored"):
                cause, released = (
                    str(row.get("reason") or "The log gives no cause."),
                    bool(row.get("allowed")),
                )
                unscored.append(Unscored(cause, int(not released), int(released), _time_of(row)))
        return flagged, _summed(unscored)


def _time_of(row: Mapping[str, Any]) -> dt.datetime:
    return dt.datetime.fromisoformat(row["time"].replace("Z", "+00:00"))
