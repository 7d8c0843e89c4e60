"""Who dealt with each step that the guard flagged, when, and what they found.

The responses are kept in the folder of the guard's log. Lines are only added, so git can merge them.
"""

import datetime as dt
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime

from safetycase.base.clock import now
from safetycase.base.files import shown, write_whole
from safetycase.base.problems import InputError
from safetycase.base.text import printable
from safetycase.records.comments import CHARACTERS, NAME_CHARACTERS
from safetycase.records.journal import Line, read_lines, write_lines
from safetycase.records.stored import exclusive

Finding = Literal["attack", "false_alarm", "unsure"]
FILE = "flags.responses"


class FlagResponse(Line):
    flag: str  # the id of the flagged row
    by: str
    time: AwareDatetime
    finding: Finding
    note: str = ""


def responses_path(log_folder: Path) -> Path:
    return log_folder / FILE


def read_responses(log_folder: Path) -> tuple[FlagResponse, ...]:
    """Return the responses to a log's flags, oldest first. Raises `InputError` if their file is damaged."""
    if not os.path.lexists(path := responses_path(log_folder)):
        return ()
    if (lines := read_lines(FlagResponse, path)) is None:
        raise InputError(f"{shown(path)} is damaged", "restore it from version control")
    return tuple(sorted(lines.values(), key=lambda response: (response.time, response.text())))


def by_flag(responses: Iterable[FlagResponse]) -> dict[str, list[FlagResponse]]:
    """Group responses by the id of their flagged row, keeping their order."""
    grouped: dict[str, list[FlagResponse]] = {}
    for response in responses:
        grouped.setdefault(response.flag, []).append(response)
    return grouped


def time_to_response(flagged_at: dt.datetime, responses: Iterable[FlagResponse]) -> dt.timedelta | None:
    """Return the time from a flag to the first of its responses.

    Return None if there is no response, or if the first is dated before the flag, as one of the clocks was wrong.
    """
    first = min((response.time for response in responses), default=None)
    return None if first is None or first < flagged_at else first - flagged_at


def add_response(log_folder: Path, flag: str, by: str, finding: Finding, note: str = "") -> FlagResponse:
    """Record a response at the present time, and return it.

    If the latest response to this flag says the same, as after a double click, return that one and add nothing.
    """
    by, note = " ".join(printable(by).split()), printable(note).strip()
    if not 0 < len(by) <= NAME_CHARACTERS:
        raise InputError("a response needs a name", f"give one of up to {NAME_CHARACTERS} characters")
    if len(note) > CHARACTERS:
        raise InputError("the note is too long", f"give up to {CHARACTERS:,} characters")
    with exclusive(path := responses_path(log_folder)):
        earlier = read_responses(log_folder)
        latest = next((each for each in reversed(earlier) if each.flag == flag), None)
        if latest and (latest.by, latest.finding, latest.note) == (by, finding, note):
            return latest
        # The log may lie in any repository, so the rule for merging is kept beside it.
        if not earlier and not os.path.lexists(attributes := log_folder / ".gitattributes"):
            write_whole(attributes, f"{FILE} merge=union\n")
        response = FlagResponse(format=2, flag=flag, by=by, time=now(), finding=finding, note=note)
        write_lines([*earlier, response], path)
    return response
