"""The comments file beside a case. A comment is shown in reports, and plays no part in the verdict."""

import datetime as dt
import os
from pathlib import Path

from pydantic import AwareDatetime

from safetycase.base.files import shown
from safetycase.base.problems import InputError
from safetycase.base.text import printable
from safetycase.records.journal import Line, read_lines, write_lines
from safetycase.records.pins import lock_path
from safetycase.records.stored import exclusive

NAME_CHARACTERS, CHARACTERS = 200, 10_000


class Comment(Line):
    node: str
    by: str
    time: AwareDatetime
    body: str
    row: str = ""  # the key of the row that it is about; empty for a comment on the node as a whole
    place: str = ""  # where that row stood when the comment was made, like "results.csv:12"

    @property
    def id(self) -> str:
        return self.digest()[-12:]


def comments_path(case_path: Path) -> Path:
    return lock_path(case_path).with_suffix(".comments")


def read_comments(case_path: Path) -> tuple[Comment, ...]:
    """Oldest first."""
    if not os.path.lexists(path := comments_path(case_path)):
        return ()
    if (lines := read_lines(Comment, path)) is None:
        raise InputError(f"{shown(path)} is damaged", "restore it from version control")
    return tuple(sorted(lines.values(), key=lambda comment: comment.time))


def add_comment(
    case_path: Path, node: str, by: str, text: str, now: dt.datetime, *, row: str = "", place: str = ""
) -> None:
    by, text = " ".join(printable(by).split()), printable(text).strip()
    if not (0 < len(by) <= NAME_CHARACTERS and 0 < len(text) <= CHARACTERS):
        raise InputError("a comment needs a name and some text", f"give up to {CHARACTERS:,} characters")
    time = now.replace(microsecond=0)
    comment = Comment(format=2, node=node, by=by, time=time, body=text, row=row, place=place)
    with exclusive(path := comments_path(case_path)):
        write_lines([*read_comments(case_path), comment], path)
