"""Takes the text out of results, and leaves what the case measures.

A text gives way to a name that equal texts share, with just as much of it as the case asks about: the quoted words
that it contains, and the number that is read from it. The caller counts again, to see that this was enough.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from safetycase.base.dates import read_day
from safetycase.base.numbers import read_number
from safetycase.evidence.models import MODEL_COLUMN
from safetycase.evidence.runs.table import Unread, labels_of
from safetycase.measures.definitions import Recipe
from safetycase.measures.expression import Call, Constant, Name, Tree
from safetycase.measures.operators import OPERATORS
from safetycase.records.facts import PROSE, Labels
from safetycase.tables.names import CAUSE_COLUMN, is_id
from safetycase.tables.readers.interface import Request, Results
from safetycase.tables.table import Column, Table
from safetycase.tables.values import Numeral, Value, as_text, as_truth, fold, key_of

_LETTERS = str.maketrans("0123456789", "bcdfghjkqx")  # a name holds no digit, which could be read as a score
_MOMENT = re.compile(r"[\d\s:./+TZ-]{8,40}")
_PLAIN_NAME = re.compile(r"(?=.{1,40}$)[\w$%#()/-]+( [\w$%#()/-]+){0,2}", re.ASCII)


@lru_cache(maxsize=4096)
def is_plain_name(column: str) -> bool:
    """Return whether each dotted piece of a column's name is at most three words, and so is no sentence."""
    return all(map(_PLAIN_NAME.fullmatch, column.split(".")))


class Extractor:
    def __init__(self, recipes: Iterable[Recipe]) -> None:
        self._names: dict[str, str] = {}
        self._words: dict[str, str] = {}  # that the case itself spells out
        self._sought: set[str] = set()  # within a text
        self._markers: set[str] = set()
        self._numbered: set[str] = set()
        grouping, compared = {MODEL_COLUMN}, set[str]()
        for recipe in recipes:
            labels = labels_of(replace(recipe, unit=()))  # a unit needs only to be told from the others
            grouping, compared = grouping | labels.grouping, compared | labels.compared
            self._words |= {fold(word): word for words in recipe.values.values() for word in words}
            for expression in recipe.expressions():
                for part in _parts(expression.tree):
                    self._note(part)
        self._labels = Labels(frozenset(grouping), frozenset(compared))

    def _note(self, tree: Tree) -> None:
        match tree:
            case Constant(value=str(word)):
                self._words[fold(word)] = word
            case (
                Call(op="contains", args=(_, Constant(value=str(word))))
                | Call(op="in", args=(Constant(value=str(word)), _))
            ):
                self._sought.add(word)
            case Call(op="after", args=(_, Constant(value=str(word)))):
                self._markers.add(word)
            case Call(op="number", args=(Name(name=name),)):
                self._numbered.add(fold(name).rpartition(".")[2])

    def extract(self, results: Results, request: Request, needed: Callable[[str], bool]) -> Results:
        """Return the columns that the case asks for, and those others that are `needed` and plainly named.

        The name of any other column stays out too: the keys of a JSON object can be prompts.
        """
        asked = {*request.columns, *request.extra, *map(fold, (*request.join, *results.unit)), CAUSE_COLUMN}

        def leaves(name: str) -> bool:
            return name in asked or (is_plain_name(name) and needed(name))

        def cleared(columns: Mapping[str, Column]) -> dict[str, Column]:
            return {
                name: self._column(name, column, name in request.columns)
                for name, column in columns.items()
                if leaves(name)
            }

        values = {name: words for name, words in results.values.items() if leaves(name)}
        self._words |= {fold(word): word for words in values.values() for word in words}
        table = results.table
        names = tuple(name for name in table.names if leaves(fold(name)))
        return Results(
            Table(table.size, cleared(table.columns), names, cleared(table.others)),
            dates=results.dates,
            models=results.models,
            unit=results.unit,
            origin=results.origin,
            notes=results.notes,  # the reader's own sentences, which name only files, sheets and models
            summed=results.summed,
            doubts=results.doubts,
            graded=tuple(filter(leaves, results.graded)),
            contents=results.contents,
            episodes=results.episodes,
            ids=results.ids,
            values=values,
            ranges={name: span for name, span in results.ranges.items() if leaves(name)},
        )

    def _column(self, name: str, column: Column, measured: bool) -> Column:
        values = column.values.stand_ins() if isinstance(column.values, Unread) else column.values
        return Column([self._cell(name, value, measured=measured) for value in values], column.codes)

    def _cell(self, column: str, value: Value, *, measured: bool) -> Value:
        if isinstance(value, tuple):
            return tuple(self._cell(column, item, measured=measured) for item in value)
        text, own = as_text(value), column.rpartition(".")[2]
        if text is None or (own not in PROSE and self._is_fact(column, value)):
            return value
        if measured and fold(text) in self._words:
            return self._words[fold(text)]
        name = self._names.setdefault(key_of(text), f"withheld-{len(self._names)}".translate(_LETTERS))
        return " ".join([name, *self._asked(own, text)]) if measured else name

    def _is_fact(self, column: str, value: Value) -> bool:
        if not isinstance(value, str) or isinstance(value, Numeral) or read_number(value) is not None:
            return True
        if as_truth(value) is not None or (_MOMENT.fullmatch(value) and read_day(value)):
            return True
        if is_id(column):
            return re.fullmatch(r"[!-~]{1,80}", value) is not None
        # In a join, the case names a column by its file too.
        names = (
            name for name in self._labels.grouping | self._labels.compared if name.endswith(f".{column}")
        )
        return any(self._labels.is_fact(name, value) for name in (column, *names))

    def _asked(self, column: str, text: str) -> Iterator[str]:
        if column in self._numbered:
            yield as_text(OPERATORS["number"](text)) or ""
        yield from (
            word for word in sorted(self._sought - self._markers) if OPERATORS["contains"](text, word)
        )
        for marker in sorted(self._markers):
            if OPERATORS["contains"](text, marker):
                rest = as_text(OPERATORS["after"](text, marker))
                answer = rest and (
                    self._words.get(fold(rest)) or as_text(OPERATORS["number"](rest)) or "withheld"
                )
                yield f"{marker} {answer or ''}"


def _parts(tree: Tree) -> Iterator[Tree]:
    yield tree
    if isinstance(tree, Call):
        for argument in tree.args:
            yield from _parts(argument)
