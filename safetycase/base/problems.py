"""What is wrong with an input, and what to do about it."""

import difflib
import re
import shlex
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

from safetycase.base.actions import Action


@dataclass(frozen=True)
class Problem:
    message: str
    hint: str = ""
    command: str = ""  # what to type, where one command is the cure
    code: str = ""  # stable, so that a program need not read the message
    about: str = field(default="", compare=False)  # the requirement at fault, as it was written
    actions: tuple[Action, ...] = field(
        default=(), compare=False
    )  # what can be done about it, the best first
    plain: str = field(default="", compare=False)  # the message for pages, if `message` names a key or a run

    def offering(self, *actions: Action, plain: str = "") -> Self:
        """Return this problem with these further actions."""
        return replace(self, actions=(*self.actions, *actions), plain=plain or self.plain)

    def coded(self, code: str) -> "Problem":
        """With this code, unless it has one."""
        return replace(self, code=self.code or code)


class InputError(Exception):
    """Input that cannot be used. The command line shows it without a traceback."""

    def __init__(self, message: str, hint: str = "", *actions: Action) -> None:
        super().__init__(message)
        self.problem = Problem(message, hint, actions=actions)


def command(*words: str) -> str:
    """A `safetycase` command that can be pasted into a shell, whatever the words hold."""
    return " ".join(map(_for_windows if sys.platform == "win32" else shlex.quote, ["safetycase", *words]))


def _for_windows(word: str) -> str:
    """cmd and PowerShell share only double quotes. What either acts on even inside those is left as a "?"."""
    if re.fullmatch(r"[\w./\\:=+-]+", word) and not re.match(r"-\w.*[.:]", word):
        return word
    plain = re.sub(r'["“”„`$%!\r\n]', "?", word)
    return '"' + re.sub(r"\\+$", r"\g<0>\g<0>", plain) + '"'


def nearest(name: str, candidates: Iterable[str]) -> str | None:
    """The candidate that `name` most likely misspells."""
    by_letters = {_letters(candidate): candidate for candidate in candidates}
    wanted = _letters(name)
    if wanted in by_letters:
        return by_letters[wanted]
    pool = list(by_letters)
    if len(pool) > 500:  # difflib is slow; in a crowd, compare only with names that start or end alike
        pool = [other for other in pool if other[:2] == wanted[:2] or other[-2:] == wanted[-2:]][:500]
    close = difflib.get_close_matches(wanted, pool, n=1, cutoff=0.65)
    return by_letters[close[0]] if close else None


def suggest(name: str, candidates: Iterable[str], noun: str = "the choices") -> str:
    """A "did you mean", or else a list of the choices."""
    choices = list(candidates)
    if (match := nearest(name, choices)) is not None:
        return f'did you mean "{match}"?'
    return f"{noun} are {listed(choices)}" if choices else ""


def listed(items: Iterable[str], most: int = 12) -> str:
    names = list(items)
    return ", ".join(shortened(name) for name in names[:most]) + and_more(len(names), most)


def and_more(total: int, shown: int | None, form: str = " {}") -> str:
    """The words "and 3 more", set in `form`; nothing where all are shown."""
    return form.format(f"and {total - shown:,} more") if shown is not None and total > shown else ""


def shortened(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


@lru_cache(maxsize=2**15)
def duration(seconds: float) -> str:
    """Roughly, in the largest unit that fits."""
    for noun, size in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * size:
            return counted(round(seconds / size), noun)
    return counted(max(1, round(seconds)), "second")


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name[:100].casefold()))
