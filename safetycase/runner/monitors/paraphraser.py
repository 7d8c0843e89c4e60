"""Has a trusted model reword a text. It never sees the question, or it could solve the task itself."""

from collections.abc import Awaitable, Callable
from itertools import pairwise

from safetycase.models.replies import Reply
from safetycase.monitors.rewording import REWORD
from safetycase.runner.setup import Setup


def paraphraser(setup: Setup, name: str) -> Callable[[str], Awaitable[Reply]]:
    return setup.chat(name, "" if setup.prompt_of(name) else REWORD)


def overlap(original: str, reworded: str) -> float | None:
    """The share of the original's pairs of neighbouring words that are still there."""
    before, after = (set(pairwise(text.casefold().split())) for text in (original, reworded))
    return len(before & after) / len(before) if before else None
