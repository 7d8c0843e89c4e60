"""Refuses a column in which only some numbers have a percent sign. A cell of 73% is 0.73, and a bare 45 is 45."""

from collections.abc import Sequence

from safetycase.base.problems import InputError, shortened
from safetycase.tables.packed import texts_in
from safetycase.tables.values import Value, as_text, is_percentage, read_number


def check_one_scale(values: Sequence[Value], column: str, *, may_be_text: bool = False) -> None:
    """Raise `InputError` if the values mix percentages with bare numbers over 1.

    A column that `may_be_text`, such as answers, is refused only if at least half of those are percentages.
    """
    if not (signed := [text for text in texts_in(values, "%") if is_percentage(text)]):
        return
    texts = (as_text(value) or "" for value in values if not isinstance(value, tuple))
    bare = [text for text in texts if "%" not in text and abs(read_number(text.replace(",", ".")) or 0) > 1]
    if bare and not (may_be_text and len(bare) > len(signed)):
        raise InputError(
            f'{column} mixes percentages such as "{shortened(signed[0])}" with bare numbers '
            f'such as "{shortened(bare[0])}"',
            "write them all in one way",
        )
