"""Sets a run aside. The run stays on disk, and every report lists it with the reason."""

import datetime as dt
from collections.abc import Sequence

from safetycase.base.problems import InputError, listed
from safetycase.records.runs import StoredRun, Withdrawal, withdrawal_path
from safetycase.records.stored import write_record


def withdraw(runs: Sequence[StoredRun], wanted: str | None, reason: str, today: dt.date) -> StoredRun:
    """`wanted` is a run's id or a part of it. It may be left out when only one run could be meant."""
    if not any(char.isalnum() for char in reason):
        raise InputError(
            "a withdrawal needs a reason", "say what was wrong with the run; reports will show it"
        )
    standing = [run for run in runs if not run.withdrawal]
    matches = [run for run in runs if wanted in run.id] if wanted else standing
    if len(matches) != 1:
        message = (
            f'"{wanted}" matches {len(matches)} runs'
            if wanted
            else f"there are {len(matches)} runs to choose from"
        )
        raise InputError(
            message,
            f"name one of {listed(run.id for run in reversed(standing))}" if standing else "run it first",
        )
    if matches[0].withdrawal:
        raise InputError(
            f"run {matches[0].id} is already withdrawn",
            f"the reason given was: {matches[0].withdrawal.reason}",
        )
    write_record(Withdrawal(format=1, date=today, reason=reason.strip()), withdrawal_path(matches[0].folder))
    return matches[0]
