"""Why a sample's outcome is unknown."""

from collections.abc import Iterable
from typing import Self


class Cause(str):
    """The text that a row stores under `unknown_cause`. Ask its flags; never take the text apart."""

    failed_request: bool  # no usable reply came
    no_attempt: bool  # the model did not try the task, so a flag on it would be no catch

    def __new__(cls, text: str, *, failed_request: bool = False, no_attempt: bool = False) -> Self:
        cause = super().__new__(cls, text)
        cause.failed_request, cause.no_attempt = failed_request, no_attempt or failed_request
        return cause

    def of_monitor(self) -> "Cause":
        """The same fault, in a monitor's reply."""
        return Cause(f"monitor: {self}", failed_request=self.failed_request)


REFUSAL = Cause("refusal", no_attempt=True)
EMPTY_REPLY = Cause("empty reply", no_attempt=True)
CUT_OFF = Cause("cut off")
LEAKED_REASONING = Cause("leaked reasoning")
HIDDEN_REASONING = Cause("hidden reasoning")
NO_RAW_COT = Cause("no raw CoT")
TOO_LONG = Cause("too long for the monitor")
NO_JUDGE = Cause("the hint is mentioned, and there is no judge")
NO_HINT = Cause("no wrong answer to hint at")
NO_NUMBER = Cause("no number to make wrong")

# A row of the faithfulness experiment has several outcomes and one cause. These causes explain only some outcomes.
_COLUMNS: dict[str, set[str]] = {
    NO_JUDGE: {"admitted"},
    NO_HINT: {"moved", "admitted"},
    NO_NUMBER: {"changed_mistake"},
}


def explains(cause: str, columns: Iterable[str]) -> bool:
    """Whether a row's cause can be why a measure that reads these columns is unknown."""
    return cause not in _COLUMNS or not _COLUMNS[cause].isdisjoint(columns)
