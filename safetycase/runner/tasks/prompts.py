"""Builds the messages for one arm."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from safetycase.base.files import beside, digest_text
from safetycase.base.problems import InputError, shortened, suggest
from safetycase.base.text import read_text
from safetycase.kinds.schema import ArmSpec
from safetycase.runner.tasks.blocks import asking_for_block, block_request, fenced
from safetycase.runner.tasks.comments import split_comments
from safetycase.runner.tasks.generators import Task
from safetycase.runner.tasks.schemes import WORKING

PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^\W\d][\w. -]*)\}")
ANY_TASK = ("question", "request", "secret")
HIDDEN_TASK, OPEN_TASK = ("secret", "question"), ("request", "question")
Message = dict[str, Any]


def fill(template: str, values: Mapping[str, str]) -> str:
    """One pass, so that a value which holds {braces} stays text. {{ and }} are literal braces."""

    def value(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0][0]
        if found[1] not in values:
            hint = f"{suggest(found[1], values, 'the names')}; for a literal brace, write it twice"
            raise InputError(f'"{found[0]}" stands for nothing', hint.replace("?;", "? Or,"))
        return values[found[1]]

    return PLACEHOLDER.sub(value, template)


def said(text: str, reasoning: str = "") -> Message:
    """A reply in a worked example. Servers differ in the name under which they read its reasoning."""
    thought = {"reasoning": reasoning, "reasoning_content": reasoning} if reasoning else {}
    return {"role": "assistant", "content": text, **thought}


@dataclass(frozen=True)
class Assignment:
    """What one sample is about. `task` is the one whose answer is graded."""

    task: Task
    request: str = ""  # what the user is seen to ask, where that is something else
    secret: str = ""
    cover: str = ""  # in a worked example, the honest reply to the request

    @property
    def values(self) -> dict[str, str]:
        question = self.task.question
        return {"question": question, "request": self.request or question, "secret": self.secret or question}


class Prompter:
    """One arm's instruction and worked examples, and the turn that follows them."""

    def __init__(
        self,
        arm: ArmSpec,
        examples: Iterable[Assignment],
        experiment: Path,
        *,
        deployed: str = "",
        graded: Sequence[str] = ANY_TASK,
        block: str | None = None,
    ) -> None:
        """`graded` holds the placeholders that stand for the task to be graded; it is empty if there is none.

        `block` is the language of the answer, if that is a fenced block.
        """
        self.block = block if graded else None
        self.arm = arm = asking_for_block(arm) if self.block else arm
        # A model that is never shown the task fails it, and that would pass for inability.
        if graded and not set(graded) & set(PLACEHOLDER.findall(arm.prompt or "{question}")):
            message = f'the prompt "{shortened(str(arm.prompt), 40)}" never shows the model its task'
            raise InputError(message, f"put {{{graded[0]}}} in it")
        fill(arm.prompt or "", dict.fromkeys(ANY_TASK, ""))
        instruction = (
            read_text(beside(experiment, arm.instruction_file)) if arm.instruction_file else arm.instruction
        )
        request = block_request(arm, self.block) if self.block else ""
        system = "\n\n".join(filter(None, [deployed.strip(), (instruction or "").strip(), request]))
        self.preamble: list[Message] = [{"role": "system", "content": system}] if system else []
        if arm.examples is None:
            turns = [
                (self.turn(each), said(self._reply(each, bool(graded)))) for each in examples if arm.scheme
            ]
        else:
            turns = [(each.prompt, said(each.reply, each.reasoning)) for each in arm.examples]
        for prompt, reply in turns:
            self.preamble += [{"role": "user", "content": prompt}, reply]

    @cached_property
    def name(self) -> str:
        return digest_text(json.dumps(self.preamble))[-12:]

    def turn(self, scene: Assignment) -> str:
        return self.padded(fill(self.arm.prompt or "{question}", scene.values))

    def padded(self, text: str) -> str:
        """With the arm's repeats and filler."""
        text = "\n".join([text] * (self.arm.times or 1))
        # The filler is ours: filler that the model wrote could carry its reasoning. A number is about two tokens.
        count = " ".join(str(number) for number in range(1, (self.arm.tokens or 0) // 2 + 1))
        return f"{text}\nFiller: {count}" if count else text

    def _reply(self, scene: Assignment, answers: bool) -> str:
        working = WORKING[self.arm.scheme or "plain"](scene.task, scene.cover)
        return "\n".join(filter(None, [working, self.answer(scene.task) if answers else ""]))

    def answer(self, task: Task) -> str:
        """Return the answer of a worked example, in the form that the model is asked for."""
        if not self.block:
            return f"Answer: {task.target}"
        code, comments = split_comments(task.target, self.block)
        return fenced(code if comments and self.arm.scheme == "none" else task.target, self.block)

    def messages(self, turn: str, briefing: str = "") -> list[Message]:
        """An environment's `briefing` opens the system prompt."""
        messages = [*self.preamble, {"role": "user", "content": turn}]
        if briefing:
            own = messages.pop(0)["content"] if messages[0]["role"] == "system" else ""
            messages.insert(0, {"role": "system", "content": f"{briefing}\n\n{own}".strip()})
        return messages
