"""A judged column as a question to a person, and the answers that it accepts."""

from dataclasses import dataclass

from safetycase.base.problems import InputError, shortened
from safetycase.measures.definitions import Recipe
from safetycase.measures.expression import Call, Constant, Name, walk
from safetycase.records.labels import Label
from safetycase.stats.interval import Interval
from safetycase.tables.table import Column
from safetycase.tables.values import Value, as_number, as_text, as_truth, fold

YES_OR_NO = ("yes", "no")
_MOST_CHOICES, _LONGEST_CHOICE = 20, 40
UNSURE = "unsure"
_CANNOT_TELL = frozenset({UNSURE, "?", "cannot tell", "can't tell"})


@dataclass(frozen=True)
class Asked:
    """A judged column, as a question to the person who checks it."""

    column: str
    choices: tuple[str, ...]  # such as ("yes", "no"). Empty where the answer is a number
    scale: str = ""  # of a number, such as "from 0 to 4"
    span: Interval | None = None  # the range that the case declares for a number

    @property
    def expected(self) -> str:
        return " or ".join(self.choices) or f"a number {self.scale}".strip()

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
            if found is not None and self.span and not self.span.lower <= found <= self.span.upper:
                found = None
        if found is None and text not in _CANNOT_TELL:
            raise InputError(
                f'"{shortened(as_text(answer) or "")}" is not a clear answer to "{self.column}"',
                f'write {self.expected}, or "{UNSURE}", which counts as an error of the judge',
            )
        return found


def question_for(name: str, column: Column, recipe: Recipe) -> Asked:
    """Return the question for a judged column, in the words or on the scale that the judge used."""
    values = [*(value for value in column.values if value is not None), *recipe.values.get(name, ())]
    values += _compared_with(name, recipe)
    if name not in recipe.ranges and all(as_truth(value) is not None for value in values):
        return Asked(name, YES_OR_NO)
    words = {fold(text): text for value in values if as_number(value) is None and (text := as_text(value))}
    if 2 * len(words) <= len({*map(as_text, values)}):  # a few replies in words do not make a scale a list
        span, numbers = recipe.ranges.get(name), [n for n in map(as_number, values) if n is not None]
        if span:
            return Asked(name, (), f"from {span.lower:g} to {span.upper:g}", span)
        return Asked(name, (), f"such as {min(numbers):g} to {max(numbers):g}" if numbers else "")
    if len(words) > _MOST_CHOICES or max(map(len, words)) > _LONGEST_CHOICE:
        hint = 'compute the label in "columns", and name that column under "labels"'
        raise InputError(
            f'"{name}" holds the judge\'s own sentences, which a person cannot be asked to repeat', hint
        )
    return Asked(name, tuple(words[each].strip() for each in sorted(words)))


def _compared_with(name: str, recipe: Recipe) -> list[Value]:
    """Return the constants that the case compares a column with. A judge that sees nothing never uses them."""
    calls = (part for each in recipe.expressions() for part in walk(each.tree) if isinstance(part, Call))
    return [
        arg.value
        for call in calls
        if any(isinstance(arg, Name) and fold(arg.name) == name for arg in call.args)
        for arg in call.args
        if isinstance(arg, Constant) and arg.value is not None
    ]
