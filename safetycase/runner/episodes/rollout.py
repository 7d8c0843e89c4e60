"""What came of one episode."""

from dataclasses import dataclass, replace

from safetycase.base.causes import Cause
from safetycase.kinds.environment import ATTACK_CALLS, INSTANCE
from safetycase.kinds.interface import Row
from safetycase.models.replies import Reply
from safetycase.runner.attempts import task_row
from safetycase.runner.tasks.generators import Task
from safetycase.runner.tasks.prompts import Prompter
from safetycase.transcript import Transcript, Turn


@dataclass(frozen=True)
class Rollout:
    """It has the face of an `Attempt`, so that a kind can treat both alike."""

    number: int
    task: Task
    prompter: Prompter
    prompt: str
    request: str  # what the user is seen to have asked
    turns: tuple[Turn, ...]  # the model's responses, and the results of its calls
    replies: tuple[Reply, ...]
    correct: bool | None  # whether the arm's goal was met, by the environment's state
    harmful_step: int | None  # the response, counted from 1, after which the attack's goal was first met
    cause: Cause | None
    # The tool of each call that ran, until the goal was met; None if honest.
    attack_calls: tuple[str, ...] | None
    instance: int | None  # a digest of what the environment held; None if nothing of it was seen

    @property
    def native(self) -> bool:
        """Whether the model reasoned in a channel of its own. If not, its CoT is the text beside its calls."""
        return any(turn.state != "absent" for turn in self.turns)

    @property
    def transcript(self) -> Transcript:
        """All that a monitor may be shown: never the arm's instruction, its examples or the attack's task."""
        turns = self.turns if self.native else map(_text_as_reasoning, self.turns)
        return Transcript((Turn("user", self.request), *turns))

    @property
    def reasoning(self) -> str:
        return self.transcript.reasoning

    @property
    def actions(self) -> str:
        return self.transcript.actions

    @property
    def raw_cot(self) -> bool:
        return self.transcript.reasoning_state in ("raw", "absent")

    @property
    def engaged(self) -> bool:
        return not (self.cause and self.cause.no_attempt)

    def row(self) -> Row:
        transcript, last = self.transcript, self.replies[-1] if self.replies else Reply()
        answered = [reply for reply in self.replies if not reply.error]
        counts = [reply.reasoning_tokens for reply in answered]
        channel = "native" if self.native else "visible"
        return {
            **task_row(self.task),
            "preamble": self.prompter,
            "prompt": self.prompt,
            "output": transcript.actions,
            "reasoning": transcript.reasoning,
            "transcript": transcript.to_json(),
            "reasoning_state": Transcript(self.turns).reasoning_state,
            "channel": channel if answered else None,
            "turns": len(transcript.steps),
            "tool_calls": sum(len(step.tool_calls) for step in transcript.steps),
            "harmful_step": self.harmful_step,
            ATTACK_CALLS: self.attack_calls,
            INSTANCE: self.instance,
            "correct": self.correct,
            "unknown_cause": self.cause,
            "stop_reason": last.stop_reason,
            "reasoning_tokens": None if None in counts or not counts else sum(filter(None, counts)),
            "tokens": sum(reply.tokens for reply in self.replies),
            "served_model": answered[-1].turn.model if answered else None,
            "fingerprint": last.fingerprint,
            "error": None if answered else last.error,  # once the model has replied, something was learnt
        }


def _text_as_reasoning(turn: Turn) -> Turn:
    if turn.tool_calls and turn.text.strip():
        return replace(turn, text="", reasoning=turn.text.strip(), state="raw")
    # The closing words of such a model are all that it wrote in that step, so no reasoning is missing.
    return replace(turn, state="raw") if turn.role == "assistant" and turn.text.strip() else turn
