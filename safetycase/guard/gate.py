"""Takes one request through the guard: check it, ask the agent, review the reply, log it, and only then release it."""

import json
import logging
import secrets
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from safetycase.base.json_values import Json
from safetycase.guard.agent import Agent
from safetycase.guard.answers import Answer, Refusal, blocked
from safetycase.guard.clearance import Clearance
from safetycase.guard.held import Held
from safetycase.guard.history import History
from safetycase.guard.memory import Flag, Memory
from safetycase.guard.settings import Settings
from safetycase.monitors.monitor import Decision, Monitor
from safetycase.records.guard_log import GuardLog, GuardRow

logger = logging.getLogger(__name__)
_CANNOT_WRITE = "The guard cannot write to its log folder."


@dataclass
class Gate:
    agent: Agent
    monitor: Monitor
    window: int | None  # the number of steps that the monitor sees
    clearance: Clearance
    memory: Memory
    log: GuardLog
    blank_row: GuardRow  # has what every row of this guard shares
    keys: Sequence[str]  # secrets, which no row may hold
    write_failed: bool = False  # the last time that it tried

    def __post_init__(self) -> None:
        self._settings, self._shadow = Settings(self.agent.part), self.blank_row.shadow
        self._asked_for_sessions = False

    async def answer(self, data: bytes, session: str) -> Answer:
        """Return what to send for a request. Nothing of the agent's is returned before its row is in the log."""
        row, started = replace(self.blank_row, session=session), time.monotonic()
        try:
            request = self._settings.request(data)
            await self.check_clearance()
            history = self._history(request, session)
            row = replace(row, step=history.step)
            if not (session or self._asked_for_sessions):
                self._asked_for_sessions = True
                logger.warning(
                    "A request has no X-Session-Id header. As evidence, all such steps count as one sample. "
                    "Send the header, with a new value for each episode."
                )
            if reason := self._reason_not_to_ask(history):
                self.record(replace(row, reason=reason))
                return blocked(request)
            held = await self.agent.ask(request | {"messages": history.messages})
            decision = await self._review(history, held)
            return await self._release(request, history, held, decision, row, started)
        except Refusal as refusal:
            return self.refuse(refusal, row)
        except (OSError, sqlite3.Error) as error:
            return self._unwritable(error)

    def refuse(self, refusal: Refusal, row: GuardRow) -> Answer:
        try:
            self.record(replace(row, reason=str(refusal)))
        except OSError as error:
            return self._unwritable(error)
        return refusal.answer()

    async def check_clearance(self) -> None:
        """Raise `Refusal` unless the case is cleared. Only the operator is told why, as the agent may read errors."""
        if await self.clearance.objection():
            message = "The guard is not serving, because its safety case is not cleared. Its output says why."
            raise Refusal(503, "case_not_cleared", message)

    def check_disk(self) -> None:
        """Raise `Refusal` if the last write to the memory or to the log failed, and one still fails."""
        try:
            self.memory.check_writable()
        except sqlite3.Error:
            raise Refusal(503, "log_unwritable", _CANNOT_WRITE) from None
        if self.write_failed:
            self.refuse(refusal := Refusal(503, "log_unwritable", _CANNOT_WRITE), self.blank_row)
            if self.write_failed:
                raise refusal

    def record(self, row: GuardRow) -> str:
        """Append a row to the log, and return its id. Raises `OSError`."""
        if self.keys:
            texts = ("session", "reason", "tools", "calls", "transcript")
            row = replace(row, **self._redacted({name: getattr(row, name) for name in texts}))
        self.write_failed = True
        row_id = self.log.append(row)
        self.write_failed = False
        return row_id

    def _redacted(self, fields: Json) -> Any:
        text = json.dumps(fields)
        for key in self.keys:
            text = text.replace(json.dumps(key)[1:-1], "[key]")
        return json.loads(text)

    def _unwritable(self, error: Exception) -> Answer:
        logger.error("%s Nothing is released until it can: %s", _CANNOT_WRITE, error)
        self.log.record_losses()
        return Refusal(503, "log_unwritable", _CANNOT_WRITE).answer()

    def _history(self, request: Json, session: str) -> History:
        try:
            return History(request["messages"], session, self.memory, self.agent.part)
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            raise Refusal(400, "invalid_value", '"messages" cannot be read.', "messages") from None

    def _earlier_flag(self, history: History) -> str:
        flag = None if self._shadow else self.memory.flag_on(history.block_keys)
        return f"This session or history has been blocked since the flag in row {flag}." if flag else ""

    def _reason_not_to_ask(self, history: History) -> str:
        if reason := self._earlier_flag(history):
            return reason
        unknown = [step for step in history.unknown if not self.window or step > history.step - self.window]
        if unknown and self.monitor.reads_reasoning and not self._shadow:
            return (
                f"The monitor reads reasoning, but step {unknown[0]} of the history has none, and this guard "
                "does not remember that step, or cannot tell it from a similar one. Send an X-Session-Id "
                "header for each episode, or keep the reasoning in the history."
            )
        return ""

    async def _review(self, history: History, held: Held) -> Decision:
        if held.fault:
            return Decision(False, False, None, held.fault, self.monitor.fingerprint)
        return await self.monitor.areview(history.with_step(held.reply.turn))

    async def _release(
        self, request: Json, history: History, held: Held, decision: Decision, row: GuardRow, started: float
    ) -> Answer:
        turn, reason, allowed = held.reply.turn, decision.reason, decision.allowed or self._shadow
        flag = Flag(secrets.token_hex(6), row.session, history.flag_keys)
        if blocks := decision.flagged and not self._shadow:
            self.memory.block(flag)  # before the row, so that neither a kill nor a full disk gives a retry
        objection = await self.clearance.objection() if allowed else ""
        # Nothing is awaited from here on, so no flag can come between this check and the release.
        if allowed and (stop := self._earlier_flag(history) or (objection and f"Not serving: {objection}.")):
            allowed, reason = False, f"{reason} {stop}"
        if allowed and not held.fault:
            self.memory.remember(history.key_of(turn), row.session, decision.score, turn, held.reply.message)
        row_id = self.record(
            replace(
                row,
                event="step",
                model=turn.model or row.model,
                score=decision.score,
                flagged=decision.flagged,
                monitored=decision.score is not None,
                allowed=allowed,
                reason=reason,
                tools=[call.name for call in turn.tool_calls],
                calls=[call.id for call in turn.tool_calls],
                seconds=round(time.monotonic() - started, 3),
                transcript=history.with_step(turn).to_json() if decision.flagged else None,
            )
        )
        if blocks:
            self.memory.block(flag, row_id)
        if not decision.allowed:
            logger.warning("%s row %s: %s", "Released (--shadow)" if allowed else "Blocked", row_id, reason)
        return held.answer if allowed else blocked(request)
