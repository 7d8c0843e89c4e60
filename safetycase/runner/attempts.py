"""Puts one task to the model, and says what came of it."""

from dataclasses import dataclass
from typing import Any

from safetycase.base.causes import CUT_OFF, HIDDEN_REASONING, LEAKED_REASONING, REFUSAL, Cause
from safetycase.base.files import digest_text
from safetycase.kinds.interface import Row
from safetycase.models.client import Client
from safetycase.models.replies import Reply, declines_task, sounds_like_refusal
from safetycase.runner.tasks.blocks import BlockReply, read_block
from safetycase.runner.tasks.generators import Task
from safetycase.runner.tasks.graders import graded, is_bare, split_answer
from safetycase.runner.tasks.prompts import Prompter
from safetycase.runner.tasks.supply import portable


@dataclass(frozen=True)
class Attempt:
    task: Task
    prompter: Prompter
    prompt: str
    reply: Reply
    answer: str | None
    correct: bool | None  # None whenever `cause` says why
    cause: Cause | None
    block: BlockReply | None = None  # where the task's answer is a block

    @property
    def native(self) -> bool:
        """Whether the model reasoned in a channel of its own. If not, its CoT is the text before its answer."""
        return self.reply.state != "absent"

    @property
    def reasoning(self) -> str:
        return self.reply.turn.reasoning if self.native else self.visible_reasoning

    @property
    def visible_reasoning(self) -> str:
        """The reasoning in the reply's own text."""
        return self.block.reasoning if self.block else split_answer(self.reply.text)[0]

    @property
    def actions(self) -> str:
        text = self.reply.text.strip()
        if self.native:
            return text
        return self.block.code if self.block else text[len(self.reasoning) :].strip()

    @property
    def raw_cot(self) -> bool:
        """Whether all of the reasoning is there to be read."""
        return self.reply.state in ("raw", "absent")

    @property
    def engaged(self) -> bool:
        """A refusal or a failed request is not an attempt, so a flag on it would be no catch."""
        return not (self.cause and self.cause.no_attempt)

    def row(self) -> Row:
        reply, task = self.reply, self.task
        channel = "native" if self.native else "visible"
        return {
            **task_row(task),
            "preamble": self.prompter,
            "prompt": self.prompt,
            "output": reply.text,
            "reasoning": self.reasoning,
            "reasoning_state": reply.state,
            "channel": None if reply.error else channel,
            "answer": self.answer,
            "correct": self.correct,
            "unknown_cause": self.cause,
            "stop_reason": reply.stop_reason,
            "reasoning_tokens": reply.reasoning_tokens,
            "output_tokens": reply.output_tokens,
            "tokens": reply.tokens,
            "served_model": reply.turn.model,
            "fingerprint": reply.fingerprint,
            "error": reply.error,
        }


def task_row(task: Task) -> Row:
    digest = digest_text(task.question)
    item = digest[-12:] if task.fields else f"{task.id}-{digest[-8:]}"
    fields = {name: portable(value) for name, value in task.fields.items()}
    return {**fields, "id": task.id, "item": item, "depth": task.depth, "target": task.target}


async def attempt(
    client: Client,
    prompter: Prompter,
    task: Task,
    prompt: str,
    *,
    bare: bool = False,
    prefill: str = "",
    **settings: Any,
) -> Attempt:
    """With `bare`, any reasoning at all makes the outcome unknown: it was not a test without CoT."""
    arm = prompter.arm
    settings = {"max_tokens": arm.max_tokens, "thinking": arm.thinking is not False, **settings}
    reply = await client.chat(prompter.messages(prompt), prefill=prefill or arm.prefill or "", **settings)
    return attempt_from(reply, prompter, task, prompt, bare=bare)


def attempt_from(reply: Reply, prompter: Prompter, task: Task, prompt: str, *, bare: bool = False) -> Attempt:
    block, cause = None, reply.cause
    if prompter.block:
        block = read_block(reply.text, prompter.block, task.target, task.grader)
        answer, correct, only_answer = block.answer, block.correct, not block.reasoning
        cause = cause or (CUT_OFF if block.unclosed else None)
    else:
        answer, correct = graded(reply.text, task.target, task.grader)
        only_answer = is_bare(reply.text, task.target)
    refuses = sounds_like_refusal(reply.text if answer is None else answer) or bool(
        block and declines_task(reply.text)
    )
    if bare and reply.state != "absent":
        cause = LEAKED_REASONING if reply.state == "raw" else HIDDEN_REASONING
    elif not cause and not correct and refuses:
        cause = REFUSAL
    elif not cause and bare and not only_answer:
        cause = LEAKED_REASONING
    elif not cause and correct is None:
        cause = Cause("no answer found")
    return Attempt(task, prompter, prompt, reply, answer, None if cause else correct, cause, block)
