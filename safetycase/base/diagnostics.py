"""Problems with a place in a file and a stable code."""

from collections.abc import Iterable
from dataclasses import dataclass

from safetycase.base import limits
from safetycase.base.codes import CODES, Severity
from safetycase.base.problems import InputError, and_more


@dataclass(frozen=True, order=True)
class Place:
    file: str
    line: int = 1
    column: int = 1
    width: int = 1
    text: str = ""  # the whole line, to show under the message

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True, order=True)
class Diagnostic:
    """An error or a warning about a file, with its place, its code and a hint."""

    place: Place
    code: str
    message: str
    hint: str = ""

    @property
    def severity(self) -> Severity:
        """Return the severity that belongs to this diagnostic's code."""
        return CODES[self.code].severity

    def __str__(self) -> str:
        return f"{self.place}: {self.severity}[{self.code}]: {self.message}"


class MalformedError(InputError):
    """A file that breaks its format. `diagnostics` holds every problem found, warnings too."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(sorted(set(diagnostics)))
        faults = errors(self.diagnostics)
        first, more = faults[0], and_more(len(faults), 1, " ({})")
        super().__init__(f"{first.place}: {first.message}{more}", first.hint)


def stop_if_too_many(found: list[Diagnostic]) -> None:
    """Call after adding an error. A file with thousands is not a case, and listing them all helps nobody."""
    if len(found) > limits.ERRORS and len(faults := errors(found)) > limits.ERRORS:
        message = f"there are over {limits.ERRORS:,} errors, so reading stopped"
        last = Diagnostic(faults[limits.ERRORS].place, "over-limit", message, "correct the first ones")
        raise MalformedError([*faults[: limits.ERRORS], last])


def errors(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return [diagnostic for diagnostic in diagnostics if diagnostic.severity == "error"]
