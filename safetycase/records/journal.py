"""Records that git can merge: JSON Lines, to which lines are only added, in an order that means nothing.

With `merge=union`, git keeps the lines of both branches. It may keep a line twice, which is harmless.
"""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, TypeVar

from safetycase.base.files import digest_text, write_whole
from safetycase.base.text import read_text
from safetycase.records.stored import Record, parse_record


class Line(Record):
    format: Literal[2]

    def text(self) -> str:
        return json.dumps(self.model_dump(mode="json", exclude_defaults=True), ensure_ascii=False)

    def digest(self) -> str:
        return digest_text(self.text())


L = TypeVar("L", bound=Line)


def read_lines(kind: type[L], path: Path) -> dict[int, L] | None:
    """Return each line by its number, or None for a file that is not a journal."""
    text = read_text(path)
    if not re.match(r'\s*\{"format": (?!1\b)\d', text):
        return None
    numbers = {line: number for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    return {number: parse_record(kind, line, path) for line, number in numbers.items()}


def write_lines(lines: Iterable[Line], path: Path) -> None:
    write_whole(path, "".join(f"{line.text()}\n" for line in lines))
