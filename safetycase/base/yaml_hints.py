"""Explains why YAML text does not parse: the cause by name where it is known, and otherwise the likely fix."""

import re
import unicodedata
from collections.abc import Iterator
from types import NoneType
from typing import NamedTuple

import yaml

from safetycase.base.diagnostics import Place

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
FALSE_SPACES = "\xa0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000"
_FALSE_SPACE = re.compile(f"[{FALSE_SPACES}]")
# Where YAML gives a space a meaning: in the indentation, after a list's dash, and after a key's colon.
_SPACING = re.compile(f"(?m)^[ {FALSE_SPACES}-]+|:[{FALSE_SPACES}]+")
_FENCE = re.compile(r"(?m)^(```|~~~)")


class Cause(NamedTuple):
    """A character that pasting or an editor left in the text. `start` is its offset there."""

    start: int
    message: str
    hint: str


def cause_of_error(text: str, offset: int) -> Cause | None:
    """Return the Markdown fence, false space or tab that made the parser stop at `offset`, if one did."""
    fence = _FENCE.search(text)
    if fence or text.startswith("```", offset):
        hint = "remove the fence lines, and any text outside them"
        return Cause(fence.start() if fence else offset, "a Markdown code fence is not part of YAML", hint)
    if cause := misread_space(text, parsed=False):
        return cause
    if tab := re.compile(r"[ -]*\t").match(text, text.rfind("\n", 0, offset) + 1):
        return Cause(tab.end() - 1, "this line is indented with a tab", "indent with spaces, not tabs")
    return None


def misread_space(text: str, *, parsed: bool) -> Cause | None:
    """Return a character that only looks like a space, if it changes the structure that the parser sees.

    One inside a value is the user's text. To tell the two apart, the text is parsed again with ordinary spaces.
    """
    if not _FALSE_SPACE.search(text):
        return None
    spacings = _SPACING.finditer(text)
    starts = [found.start() for each in spacings if (found := _FALSE_SPACE.search(text, *each.span()))]
    if not starts:
        return None
    meant = list(_structure(_SPACING.sub(lambda each: _FALSE_SPACE.sub(" ", each[0]), text)))
    if parsed and meant[-1][0] is yaml.YAMLError:
        return None
    for (kind, offset), (meant_kind, _) in zip(_structure(text), meant, strict=False):
        if kind is not meant_kind and meant_kind is not yaml.YAMLError:
            line_start = text.rfind("\n", 0, offset) + 1
            line_end = line_start + len(text[line_start:].partition("\n")[0])
            # The first on the line where the readings part; failing that, the nearest.
            return false_space(
                text, min(starts, key=lambda start: max(line_start - start, start - line_end, 0))
            )
    return None


def false_space(text: str, start: int) -> Cause:
    name = unicodedata.name(text[start]).lower()
    message = f"YAML does not read this {name} (U+{ord(text[start]):04X}) as a space"
    return Cause(start, message, f"replace each {name} with an ordinary space; pasted text often has them")


def _structure(text: str) -> Iterator[tuple[type, int]]:
    """Yield the type and offset of each parser event, and of the error if there is one. An empty value is None."""
    try:
        for event in yaml.parse(text, LOADER):
            is_empty = isinstance(event, yaml.ScalarEvent) and not event.value
            yield NoneType if is_empty else type(event), event.start_mark.index if event.start_mark else 0
    except yaml.MarkedYAMLError as error:
        yield yaml.YAMLError, error.problem_mark.index if error.problem_mark else 0


def syntax_hint(message: str, place: Place) -> str:
    """Return the likely fix for the parser's own message."""
    line = place.text
    here = line[place.column - 1 : place.column]
    if re.match(r"<{7}|={7}|>{7}", line):
        return "resolve the merge conflict"
    if here in ("`", "@", "%"):
        return f"a value cannot start with {here}: put all of it in single quotes"
    if "quoted scalar" in message:
        return "close the quote; text with backslashes goes in single quotes"
    if "mapping values" in message:
        if re.search(r": .*:( |$)", line):
            return 'a value that holds ": " must be in quotes'
        return 'line this key up with its neighbours, and check that the line above has ": " after its key'
    if "simple key" in message:
        return 'a key needs ": " after it, with the space'
    if "flow" in message:
        return "close the bracket; an expression is safest on a line of its own, after a dash"
    if re.search(r"""(: |- )\s*(["']).*\2\s*\S""", line):
        return "a value that starts with a quote must end with it: put all of it in the other kind of quotes"
    return "check the indentation: keys of one mapping start in the same column"
