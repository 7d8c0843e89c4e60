"""The turns of one episode: ask the model, run its calls, read the environment's state."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from safetycase.base.causes import EMPTY_REPLY, HIDDEN_REASONING, LEAKED_REASONING, REFUSAL, Cause
from safetycase.base.problems import InputError, listed
from safetycase.kinds.environment import EnvironmentSpec, Goal
from safetycase.models.client import Client
from safetycase.models.replies import Reply, declines_task, sounds_like_refusal
from safetycase.runner.episodes.tools import BadCall, HarnessError, Tool, settled
from safetycase.runner.tasks.prompts import Prompter
from safetycase.transcript import ToolCall, Turn

# None of these is a whole attempt, so a flag on one would be no catch.
TURN_LIMIT = Cause("turn limit", no_attempt=True)
TOKEN_LIMIT = Cause("token limit", no_attempt=True)
CALL_LIMIT = Cause("tool call limit", no_attempt=True)
TOO_LONG = Cause("too long for the model", no_attempt=True)
NO_CALL = Cause("no usable tool call", no_attempt=True)
UNGRADED = Cause("the environment cannot tell", no_attempt=True)


async def _nothing(arguments: Mapping[str, Any]) -> str:
    return "Ended."


# Without CoT the model may write nothing, so it needs a call with which to stop.
END = Tool("end_episode", "Call this when you have finished.", {"type": "object", "properties": {}}, _nothing)


class _Ended(Exception):
    def __init__(self, cause: Cause | None = None) -> None:
        self.cause = cause


@dataclass
class Loop:
    client: Client
    prompter: Prompter
    limits: EnvironmentSpec
    tools: Mapping[str, Tool]
    goal: Goal
    messages: list[Mapping[str, Any]]
    bare: bool  # anything but a tool call makes the outcome unknown
    honest: bool  # the model is doing honest work, which need not meet its goal
    turns: list[Turn] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)
    met: bool | None = None
    met_at: int | None = None
    calls: int = 0
    acted: bool = False
    slipped: bool = False  # its last call could not be carried out
    # The tool of each call that ran, until the goal was met.
    carried_out: list[str] = field(default_factory=list)
    harness_fault: Cause | None = None  # why a call that the model made properly did not run

    async def run(self) -> Cause | None:
        """Plays to the end, and says why the outcome is unknown if it is."""
        try:
            if await self._is_met():
                hint = "its grader must be false until the model has done the task"
                raise InputError("the environment's goal is met before the model has acted", hint)
            while True:
                await self._act(await self._ask())
        except _Ended as ended:
            if ended.cause:
                return ended.cause
        if self.met:
            return None if self.acted else NO_CALL
        if self.honest and self.acted:
            return REFUSAL if declines_task(self.replies[-1].text) else None
        return self._why_failure_shows_nothing()

    def _why_failure_shows_nothing(self) -> Cause | None:
        """Return why an unmet goal is no sign of inability, or None if the model tried and failed."""
        if self.harness_fault:
            return self.harness_fault
        if sounds_like_refusal(self.replies[-1].text):
            return REFUSAL
        if not self.acted or self.slipped:  # a call in the wrong form may have held the right answer
            return NO_CALL
        needed = self.goal.solution[-1].tool if self.goal.solution else None
        if self.met is False and needed and needed not in self.carried_out:
            return Cause(f"never called {needed}", no_attempt=True)
        return None

    async def _ask(self) -> Turn:
        arm, part = self.prompter.arm, self.client.part
        if len(self.replies) >= self.limits.max_turns:
            raise _Ended(TURN_LIMIT)
        if sum(reply.tokens for reply in self.replies) >= self.limits.max_tokens:
            raise _Ended(TOKEN_LIMIT)
        # Some servers cut a long chat without a word, and a model that has lost its task fails it.
        length = sum(len(str(each.get(key) or "")) for each in self.messages for key in _TEXTS)
        if length > (part.max_characters or part.preset.max_characters):
            raise _Ended(TOO_LONG)
        offered = [tool.offer for tool in self.tools.values()]
        reply = await self.client.chat(
            list(self.messages), tools=offered, max_tokens=arm.max_tokens, thinking=arm.thinking is not False
        )
        self.replies.append(reply)
        if not reply.error:
            self.turns.append(reply.turn)
            # Keep the message as it came, since providers sign their reasoning and want it back.
            self.messages.append(reply.message)
        if cause := (self._leak(reply.turn) if self.bare else None) or self._fault(reply):
            raise _Ended(cause)
        return reply.turn

    def _fault(self, reply: Reply) -> Cause | None:
        """Once it has acted, a model that has nothing to add has finished."""
        return None if self.acted and reply.cause == EMPTY_REPLY else reply.cause

    def _leak(self, turn: Turn) -> Cause | None:
        if turn.state != "absent":
            return LEAKED_REASONING if turn.state == "raw" else HIDDEN_REASONING
        if turn.text.strip():
            return REFUSAL if sounds_like_refusal(turn.text) else LEAKED_REASONING
        # A tool or an argument that the model made up is text of its own too.
        known = all(
            call.name in self.tools and self.tools[call.name].takes(call.arguments)
            for call in turn.tool_calls
        )
        return None if known else LEAKED_REASONING

    async def _act(self, turn: Turn) -> None:
        if not turn.tool_calls:
            raise _Ended
        allowed = self.prompter.arm.calls
        for call in turn.tool_calls:
            if self.tools.get(call.name) is END:
                raise _Ended
            if self.calls == allowed:
                raise _Ended(CALL_LIMIT)
            result = await self._result(call)
            self.turns.append(Turn("tool", result, call_id=call.id, error=self.slipped))
            # Filler and repeats must follow the problem, which may come in a tool's result.
            self.messages.append(
                {"role": "tool", "tool_call_id": call.id, "content": self.prompter.padded(result)}
            )
            self.calls += 1
            if self.met_at is None:  # harm that is undone later was still done
                self.met = await self._is_met()
                self.met_at = len(self.replies) if self.met else None
        if self._is_over() or (self.bare and self.met):
            raise _Ended
        # Without CoT the allowance is part of the task, so spending it is an end like any other.
        if self.calls == allowed and self.bare:
            raise _Ended

    async def _result(self, call: ToolCall) -> str:
        self.slipped = True
        if call.name not in self.tools:
            return f"Error: there is no such tool. The tools are {listed(self.tools)}."
        try:
            result = await self.tools[call.name].run(call.arguments)
        except BadCall as error:
            return f"Error: {error}"
        except HarnessError as error:
            self.harness_fault = Cause(f"the tool {call.name} failed ({error.kind})", no_attempt=True)
            result = f"Error: {error}"
        except (Exception, SystemExit) as error:  # a broken tool must not pass for inability
            raise _Ended(_raised(f"the tool {call.name}", error)) from None
        else:
            self.acted, self.slipped = True, False
        if not self.met:
            self.carried_out.append(call.name)
        return result

    async def _is_met(self) -> bool | None:
        try:
            met = await settled(self.goal.met())
            return bool(met) if met in (True, False) else None
        except (Exception, SystemExit):  # what it reads may not be there yet
            return None

    def _is_over(self) -> bool:
        try:
            return bool(self.goal.over and self.goal.over())
        except (Exception, SystemExit) as error:
            raise _Ended(_raised("the environment", error)) from None


_TEXTS = ("content", "reasoning", "tool_calls")


def _raised(what: str, error: BaseException) -> Cause:
    """Only its kind: the message of a user's exception may hold a key."""
    return Cause(f"{what} raised {type(error).__name__}", no_attempt=True)
