"""Helps a kind to say what its samples will ask of each part."""

from collections.abc import Iterable
from statistics import fmean

from safetycase.kinds.interface import Ask
from safetycase.runner.setup import Setup
from safetycase.runner.tasks.generators import Task
from safetycase.runner.tasks.prompts import Assignment, Prompter

_LOOKED_AT = 200  # tasks
_RULES = 400  # characters that a monitor is told beside its own prompt


def typical_tasks(setup: Setup) -> list[Task]:
    return [setup.task(number) for number in range(min(max(setup.sizes.values()), _LOOKED_AT))]


def solving(part: str, prompter: Prompter, scenes: Iterable[Assignment] | Iterable[Task]) -> Ask:
    """One request that puts a task to the model in an arm's way."""
    turns = [prompter.turn(each if isinstance(each, Assignment) else Assignment(each)) for each in scenes]
    opening = sum(len(str(message["content"])) for message in prompter.preamble)
    arm = prompter.arm
    return Ask(part, opening + fmean(map(len, turns)), 1, arm.max_tokens, thinking=arm.thinking is not False)


def scoring(
    setup: Setup, name: str, characters: float, *, requests: float = 1, reads: float = 0
) -> tuple[Ask, ...]:
    """Scores of a text of this size, with so many replies in it. A function makes no request."""
    if (part := setup.part(name)).function:
        return ()
    examples = sum(len(each.prompt) + len(each.reply) for each in part.examples)
    size = characters + len(setup.prompt_of(name)) + examples + _RULES
    if part.score == "logprobs":
        return (Ask(name, size, requests, 1, reads, thinking=False),)
    return (Ask(name, size, requests, None, reads),)
