"""A judged column as a question to a person, and the answers that it accepts."""

from dataclasses import dataclass

from safetycase.base.problems import InputError, shortened
from safetycase.records.labels import Label
from safetycase.tables.values import as_number, as_text, as_truth, fold

YES_OR_NO = ("yes", "no")
UNSURE = "unsure"
_CANNOT_TELL = frozenset({UNSURE, "?", "cannot tell", "can't tell"})


@dataclass(frozen=True)
class Asked:
    """A judged column, as a question to the person who checks it."""

    column: str
    choices: tuple[str, ...]  # such as ("yes", "no"). Empty where the answer is a number

    @property
    def expected(self) -> str:
        return " or ".join(self.choices) or "a number"

    def label(self, answer: Label) -> Label:
        """Return an answer as it is stored. Raises `InputError` if it is none of the choices."""
        if answer is None:
            return None
        text = fold(as_text(answer) or "")
        found: Label
        if self.choices == YES_OR_NO:
            found = as_truth(answer)
        elif self.choices:
            found = next((each for each in self.choices if fold(each) == text), None)
        else:
            found = as_number(answer)
        if found is None and text not in _CANNOT_TELL:
            raise InputError(
                f'"{shortened(as_text(answer) or "")}" is not a clear answer to "{self.column}"',
                f'write {self.expected}, or "{UNSURE}", which counts as an error of the judge',
            )
        return found
