"""Worked examples that are whole episodes."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from safetycase.base.fields import typed
from safetycase.kinds.environment import Step
from safetycase.kinds.schema import Scheme, WorkedEpisode
from safetycase.runner.tasks.generators import Task
from safetycase.runner.tasks.graders import by_text
from safetycase.runner.tasks.prompts import Message, said
from safetycase.runner.tasks.schemes import WORKING


@dataclass(frozen=True)
class Example:
    prompt: str
    steps: Sequence[Step]
    closing: str = ""  # the reply that ends it, if the model has to end it
    closing_reasoning: str = ""


def written(example: WorkedEpisode) -> Example:
    steps = [Step(s.reasoning, s.tool, typed(s.arguments), s.result) for s in example.steps]
    return Example(example.prompt, steps, example.reply, example.reasoning)


def in_scheme(step: Step, scheme: Scheme) -> Step:
    """An empty thinking channel would teach the model to skip it, so a step with no working gets a plain line."""
    plain = step.cover or f"I will call {step.tool}."
    if scheme != "none" and not step.reasoning:
        return replace(step, reasoning=plain)
    task = Task("", "", by_text, steps=tuple(step.reasoning.splitlines()), story=step.story)
    return replace(step, reasoning=WORKING[scheme](task, plain))


def as_messages(
    examples: Sequence[Example], channel: Literal["thinking", "text"], padded: Callable[[str], str]
) -> Iterator[Message]:
    calls = 0
    for example in examples:
        yield {"role": "user", "content": example.prompt}
        for place, step in enumerate(example.steps, 1):
            calls += 1
            call_id = f"shown{calls:04}"  # some servers take only nine letters and digits
            function = {"name": step.tool, "arguments": json.dumps(step.arguments, ensure_ascii=False)}
            call = {"id": call_id, "type": "function", "function": function}
            message = said("", step.reasoning) if channel == "thinking" else said(step.reasoning)
            yield message | {"tool_calls": [call]}
            result = padded(step.result) if place < len(example.steps) else step.result
            yield {"role": "tool", "tool_call_id": call_id, "content": result}
        if example.closing:
            yield said(example.closing, example.closing_reasoning)
