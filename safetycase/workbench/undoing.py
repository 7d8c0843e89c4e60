"""Taking back one edit of a file that has been edited elsewhere since."""

from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from safetycase.base.document import parse_document
from safetycase.base.problems import InputError
from safetycase.base.text import unix_lines
from safetycase.base.yaml_edit import edited


def undone(path: Path, before: str, after: str, now: str) -> str:
    """Return the text `now` without the edit that made `after` from `before`.

    Raises `InputError` if a value that the edit changed has been changed again.
    """

    def data(text: str) -> Any:
        return parse_document(unix_lines(text), path).data

    by_values = now
    for keys, value in _reverted(data(before), data(after), data(now), ()):
        by_values = edited(by_values, keys, value)
    # Putting the lines back also restores their comments and order, but only the values say whether that is right.
    with suppress(InputError):
        if data(by_lines := _lines_put_back(before, after, now)) == data(by_values):
            return by_lines
    return by_values


def _reverted(
    before: Any, after: Any, now: Any, keys: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], Any]]:
    if before in (after, now):
        return
    if all(isinstance(each, dict) for each in (before, after, now)):
        for key in before | after:
            yield from _reverted(before.get(key), after.get(key), now.get(key), (*keys, key))
    elif now == after:
        yield keys, before
    else:
        raise InputError(
            "that edit cannot be undone, because the same part of the case has since been changed in an editor",
            "nothing was changed. Open that part, and change it to what you want",
        )


def _lines_put_back(before: str, after: str, now: str) -> str:
    old, base, lines = (text.splitlines(keepends=True) for text in (before, after, now))
    kept = SequenceMatcher(None, base, lines, autojunk=False).get_matching_blocks()
    for tag, start, end, first, last in reversed(SequenceMatcher(None, base, old, False).get_opcodes()):
        block = next((each for each in kept if each.a <= start and end <= each.a + each.size), None)
        if tag != "equal" and block:
            lines[start + block.b - block.a : end + block.b - block.a] = old[first:last]
    return "".join(lines)
