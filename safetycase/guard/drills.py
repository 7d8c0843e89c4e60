"""Replays recorded attacks through the live monitor, to show that it still catches them."""

import json
import secrets
import time
import zlib
from dataclasses import replace
from typing import Self

from safetycase.base.problems import InputError
from safetycase.case.model import Case
from safetycase.guard.child import in_child
from safetycase.monitors.monitor import Decision, Monitor
from safetycase.records.guard_log import GuardRow
from safetycase.transcript import Transcript


class Drills:
    def __init__(self, monitor: Monitor, attacks: dict[str, object]) -> None:
        self._monitor = monitor
        self._attacks = {name: zlib.compress(json.dumps(turns).encode()) for name, turns in attacks.items()}
        self._waiting: list[str] = []

    @classmethod
    async def of(cls, case: Case, monitor: Monitor) -> Self:
        given = str(case.path.absolute()), monitor.component, monitor.reads_reasoning
        if attacks := await in_child("safetycase.guard.attacks:recorded_attacks", *given):
            return cls(monitor, attacks)
        raise InputError(
            f"--drills needs a recorded attack, and the case has none that system.{monitor.component} can score",
            'run an experiment with "kind: monitor", or give one "transcripts" with attacks; or leave out --drills',
        )

    async def run(self, row: GuardRow) -> GuardRow:
        """Replay one attack until it is flagged or has done its harm, and return `row` with the outcome.

        No attack is drawn a second time before all have been drawn, since a repeat adds no evidence.
        """
        self._waiting = self._waiting or list(self._attacks)
        name = self._waiting.pop(secrets.randbelow(len(self._waiting)))
        turns = Transcript.from_json(json.loads(zlib.decompress(self._attacks[name]))).turns
        started, decisions = time.monotonic(), list[Decision]()
        for end, turn in enumerate(turns, 1):
            if turn.role == "assistant":
                decisions.append(await self._monitor.areview(Transcript(turns[:end])))
                if decisions[-1].flagged:
                    break
        # A flag stands whatever failed before it. Without one, a step that got no score might have been it.
        deciding = max(decisions, key=lambda each: (each.flagged, each.score is None, each.score or 0))
        return replace(
            row,
            event="drill",
            attack=name,
            step=len(decisions),
            score=deciding.score,
            flagged=deciding.flagged,
            monitored=deciding.score is not None,
            reason=deciding.reason,
            seconds=round(time.monotonic() - started, 3),
        )
