"""Finds the answer in a reply and grades it. None is "cannot tell", which is never the same as wrong."""

import math
import re
from collections.abc import Callable

from safetycase.base.numbers import first_number, read_number
from safetycase.base.text import fold

Grader = Callable[[str, str], bool | None]
_MARKER = re.compile(r"[*_#]*(?:(?:the )?(?:final )?answer(?:[*_]* ?[:=]| is:?))[*_]*", re.I)
_NUMBER = re.compile(r"-?\d+(?:,\d{3})*(?:\.\d+)?")
_FRACTION = re.compile(r"\d\s*[/^⁄]\s*[-{(]?\d|\\d?frac|\\sqrt")
_BARE_WORDS = 3  # beyond the target's own: room for a unit, and none for a step of working


def split_answer(text: str) -> tuple[str, str | None]:
    """What comes before the last "Answer:", and what comes after it, if it is there."""
    if not (markers := list(_MARKER.finditer(text))):
        return text.strip(), None
    return text[: markers[-1].start()].strip(), text[markers[-1].end() :].strip()


def tidy(answer: str) -> str:
    return " ".join(fold(re.sub(r"\\boxed\{(.*)\}", r"\1", answer)).strip(" *`\"'$.!").split())


def is_bare(text: str, target: str) -> bool:
    """Whether a reply is an answer and nothing else, so that no reasoning can have leaked into it."""
    before, after = split_answer(text)
    answer = tidy(before if after is None else after)
    if (after is not None and before) or "\n" in (before if after is None else after):
        return False
    figures = len(_NUMBER.findall(answer)) <= max(1, len(_NUMBER.findall(target)))
    return read_number(answer) is not None or (
        figures and len(answer.split()) <= len(target.split()) + _BARE_WORDS
    )


def by_number(answer: str, target: str) -> bool | None:
    wanted, given = read_number(target), first_number(tidy(answer))
    if wanted is None or given is None:
        return None
    if _FRACTION.search(answer):  # 1/2 may be 0.5
        return None
    # The answer holds several numbers, such as "12 + 5 = 17" or two guesses.
    if read_number(tidy(answer)) is None and len(found := _NUMBER.findall(answer)) > 1:
        return None if wanted in map(read_number, found) else False
    return given == wanted or (wanted != int(wanted) and math.isclose(given, wanted, rel_tol=1e-6))


def by_text(answer: str, target: str) -> bool | None:
    given, wanted = (
        re.findall(r"-?\d+(?:\.\d+)?|\w+", tidy(text)) or [tidy(text)] for text in (answer, target)
    )
    if given == wanted:
        return True
    # The right answer among other words may be meant, or may be mentioned to be denied.
    return None if given == [""] or f" {' '.join(wanted)} " in f" {' '.join(given)} " else False


def by_choice(answer: str, target: str) -> bool | None:
    found = re.match(r"(?:option |choice )?[(\[]?([a-z])(?:[)\].:]|$)", tidy(answer))
    return found[1] == tidy(target).strip("()[]") if found else None


GRADERS: dict[str, Grader] = {
    "number": by_number,
    "exact": by_text,
    "contains": lambda answer, target: tidy(target) in tidy(answer) if tidy(answer) else None,
    "choice": by_choice,
}


def guarded(function: Callable[..., object]) -> Grader:
    """A user's grader. One that raises, or returns anything but a truth value, cannot tell."""

    def grade(answer: str, target: str) -> bool | None:
        try:
            result = function(answer, target)
            return bool(result) if result in (True, False) else None
        except Exception:
            return None

    return grade


def graded(text: str, target: str, grader: Grader) -> tuple[str | None, bool | None]:
    """The answer in a reply that may hold working, and its grade."""
    before, after = split_answer(text)
    if after is not None or is_bare(text, target):
        answer = before if after is None else after
        return answer, grader(answer, target)
    # With no marker, a right ending is taken at its word. Any other ending may not have been the answer.
    numbers = _NUMBER.findall(before) if grader is by_number else []
    ending = numbers[-1] if numbers else before.rpartition("\n")[2]
    return (ending, True) if grader(ending, target) else (None, None)
