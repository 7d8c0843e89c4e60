"""Keeps track of whether the case is cleared, as days pass and as its files change."""

import asyncio
import logging
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetycase.base import clock
from safetycase.base.files import note_read, stamp, stamping
from safetycase.base.guard_files import INDEX
from safetycase.base.problems import InputError, and_more
from safetycase.case.model import Case
from safetycase.evidence.cache import Cache
from safetycase.guard.child import in_child
from safetycase.kinds.monitor.fingerprint import agent_fingerprint, fingerprint
from safetycase.monitors.measured import unmeasured_reason
from safetycase.pipeline import assess, load
from safetycase.records.pins import lock_path
from safetycase.records.reviews import reviews_path
from safetycase.verdict.assessment import Assessment

logger = logging.getLogger(__name__)
LOG_INTERVAL = 60  # seconds between judgements, at least, when only a guard's log has grown
_RETRY_INTERVAL = 5  # seconds after a judgement that could not be made
_PAUSE = 20  # looking at files, and judging a growing log, each take at most a twentieth of the time
_REASONS_SHOWN = 3


def fingerprints(case: Case, component: str) -> list[str]:
    """Return the fingerprints of the monitor and of the agent."""
    system = case.system
    return [fingerprint(system, component) if component in system.parts else "", agent_fingerprint(system)]


def judge(
    path: str, component: str, served: list[str], day: str, policy: str | None, ignore_verdict: bool
) -> tuple[str, dict[str, Any]]:
    """Return why the guard may not serve, or "" if it may, and the stamps of the files that were read."""
    stamps, cache = dict[str, Any](), Cache()
    with stamping(stamps):
        for record in (lock_path, reviews_path):  # either may not exist yet
            note_read(record(Path(path)))
        try:
            case = load(path)
            pairs = zip((component, "agent"), fingerprints(case, component), served, strict=True)
            if changed := [name for name, now, then in pairs if now != then]:
                objection = f"system.{changed[0]} has changed since the guard started; restart the guard"
            elif ignore_verdict:
                objection = ""
            else:
                objection = _objection(assess(case, day, cache=cache, policy=policy), component)
        except InputError as error:
            objection = f"the case cannot be read: {error}"
    return objection, cache.stamps() | stamps


def _objection(assessment: Assessment, component: str) -> str:
    if assessment.cleared:
        return unmeasured_reason(assessment, component) or ""
    if assessment.supported:
        state, reasons = "does not meet its policy", [each.message for each in assessment.unmet_policy]
    else:
        state = f"is {assessment.verdict} as of {assessment.as_of}"
        reasons = [f"{step.node}: {step.problem.message}" for step in assessment.steps]
    why = "; ".join(reasons[:_REASONS_SHOWN]) + and_more(len(reasons), _REASONS_SHOWN, "; {}")
    return f"the case {state} ({why})" if why else f"the case {state}"


@dataclass(frozen=True)
class _Judgement:
    objection: str
    day: str
    started: float
    files: dict[str, Any]  # the stamps of what was read, less the guards' logs
    logs: dict[str, Any]


class Clearance:
    """A request waits for a new judgement after any change, except that guards' logs are judged in the background."""

    def __init__(self, case: Case, component: str, policy: Path | None, *, ignore_verdict: bool) -> None:
        self.served = fingerprints(case, component)
        self._path, self._component = str(case.path.absolute()), component
        self._policy, self._ignore_verdict = str(policy.absolute()) if policy else None, ignore_verdict
        self._last = _Judgement("", "", -float("inf"), {}, {})
        self._judging = asyncio.Lock()
        self._changed, self._next_look, self._took = False, 0.0, 0.0

    async def objection(self) -> str:
        """Return why the guard may not serve now, or "" if it may."""
        if self._is_outdated():
            await self._judge()
        return self._last.objection

    async def refresh(self) -> None:
        """Judge the case again if it has changed, or if a guard's log has grown and a judgement is due."""
        due = time.monotonic() > self._last.started + max(LOG_INTERVAL, _PAUSE * self._took)
        if self._is_outdated() or (due and _any_changed(self._last.logs)):
            await self._judge()

    def _is_outdated(self) -> bool:
        last, now = self._last, time.monotonic()
        if not last.files:  # it has not been judged, or the judgement failed
            return now > last.started + _RETRY_INTERVAL
        if not self._changed and now >= self._next_look:
            started = time.thread_time()
            self._changed = _any_changed(last.files)
            self._next_look = now + _PAUSE * (time.thread_time() - started)
        return self._changed or last.day != clock.today().isoformat()

    async def _judge(self) -> None:
        asked, before = time.monotonic(), self._last
        async with self._judging:
            self._next_look = 0
            if self._last is not before and (self._last.started >= asked or not self._is_outdated()):
                return  # another request has had it judged meanwhile
            day, started = clock.today().isoformat(), time.monotonic()
            given = self._path, self._component, self.served, day, self._policy, self._ignore_verdict
            try:
                if self._ignore_verdict:  # no evidence is read
                    objection, stamps = await asyncio.to_thread(judge, *given)
                else:
                    objection, stamps = await in_child(f"{__name__}:judge", *given)
            except (InputError, OSError) as error:
                objection, stamps = str(error), {}
            if self._last.day and objection != self._last.objection:
                logger.warning(f"Not serving: {objection}." if objection else "Serving again.")
            stamps = {name: each and tuple(each) for name, each in stamps.items()}
            logs = {name: stamps.pop(name) for name in [*stamps] if _is_of_a_log(Path(name))}
            self._last = _Judgement(objection, day, started, stamps, logs)
            self._changed, self._next_look, self._took = False, 0.0, time.monotonic() - started


def _any_changed(stamps: dict[str, Any]) -> bool:
    return any(stamp(name) != then for name, then in stamps.items())


def _is_of_a_log(path: Path) -> bool:
    """Return whether this is a guard's log folder, or one of the files that a guard writes there."""
    if path.name.startswith("guard-") and path.suffix in (".jsonl", ".head"):
        return True
    return path.is_dir() and (path / INDEX).exists()
