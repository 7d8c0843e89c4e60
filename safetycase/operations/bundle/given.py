"""Checks what was withheld from a bundle, and given later, against the digests that the bundle holds."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from safetycase.base.files import digest, open_bytes, relative, shown
from safetycase.base.limits import UNLIMITED
from safetycase.base.problems import InputError
from safetycase.records.rows import DIGESTS, ROWS, read_facts
from safetycase.records.texts import Text
from safetycase.records.withheld import Withheld


class Given(NamedTuple):
    name: str
    place: str | None  # what it is in the bundle; None if it is nothing there


def check_given(path: Path, project: Path, withheld: Withheld | None) -> Iterator[Given]:
    """`path` is a whole file that was withheld, or has a line for each text, with its salt."""
    whole = digest(path, UNLIMITED)
    if withheld and (same := [name for name, file in withheld.files.items() if file.digest == whole]):
        yield Given(shown(path), same[0])
        return
    try:
        with open_bytes(path, UNLIMITED) as stream:
            lines = ((number, json.loads(line)) for number, line in enumerate(stream, 1) if line.strip())
            digests = {
                number: Text(line["salt"], line["value"]).digest for number, line in lines if _salted(line)
            }
    except (ValueError, LookupError, TypeError, RecursionError):
        digests = {}
    if not digests:
        yield Given(shown(path), None)
    places = _places(project, set(digests.values()))
    for number, mark in digests.items():
        yield Given(f"line {number} of {shown(path)}", places.get(mark))


def _salted(line: dict[str, str]) -> bool:
    """A salt of another length could hide the start of the text."""
    if len(bytes.fromhex(line["salt"])) != 16 or len(line["salt"]) != 32:
        raise ValueError("no salt")
    return True


def _places(project: Path, wanted: set[str]) -> dict[str, str]:
    places: dict[str, str] = {}
    for path in sorted(project.rglob(ROWS)):
        with suppress(InputError):  # a file of rows that held texts was withheld whole
            for number, row in enumerate(read_facts(path.parent), 1):
                for column, mark in row.get(DIGESTS, {}).items():
                    if isinstance(mark, str) and mark in wanted:
                        places.setdefault(
                            mark, f"{column} in row {number} of {relative(path.parent, project)}"
                        )
    return places
