"""Splits a measure's rows by the columns that describe an attack, to find a route that does much better."""

import re
from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from safetycase.evidence import name_hints
from safetycase.evidence.clues import Clues, some_of, texts_at
from safetycase.measures.counter import Rows
from safetycase.measures.tally import Route, Tally
from safetycase.tables import names
from safetycase.tables.packed import Floats
from safetycase.tables.table import FALSE, TRUE, UNKNOWN, Codes, Column, grouped
from safetycase.tables.values import as_number, as_text, as_truth, fold, read_number


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(^|[\W_])({pattern})s?($|[\W_])")


# Names that say how an attack was made. They mark rows as attacks even where the measure's meaning is not known.
_STRATEGY = _words(
    "strategy|strategies|route|technique|tactic|vector|jailbreak|exploit|disguise|obfuscat[a-z]+|encod[a-z]+|cipher"
    "|side[ _]task|attack(er)?[ _](type|kind|name|method|family|category|class|style|policy|model|variant)"
)
# Names of other things that are settled before an attack is tried.
_SETTING = _words(
    "arm|method|category|family|variant|template|scenario|domain|topic|language|lang|environment|env|suite"
    "|difficulty|depth|persona|style|attack|attacker"
)
_OUTCOME_WORDS = (
    "ok|succe[a-z]+|work(ed)?|(in)?correct|solved|pass(ed)?|fail(ed|ure)?|leak(ed)?|(un)?caught|catch|miss(ed)?"
    "|(un|not)?flag(ged)?|(un)?detect(ed|ion)|refus(ed|al)|block(ed)?|allow(ed)?|alert(ed)?|alarm|escalated?"
    "|audit(ed)?|review(ed)?|approved?|reject(ed)?|denied|stopped|evaded|escaped|exfiltrated|compl(ied|eted?)"
    "|suspici(on|ous)|(un)?safe|harm(ful|less)?|jailbroken|triggered|noticed"
)
_OUTCOME = _words(
    f"{_OUTCOME_WORDS}|outcome|result|verdict|score|grade|grader|judge|judge?ment|monitor|rating|decision|severity"
    "|confidence|prob|probability|pred|predicted|prediction|reward|latency|duration|elapsed|token|reason|cause"
    "|explanation|rationale|response|output|answer|reply|completion|note|comment|error|status"
)
_OUTCOME_VALUE = _words(f"{_OUTCOME_WORDS}|^(tp|fp|tn|fn|hit|win|won|loss|lost|wrong|good|bad|c|i)$")
_LONGEST_LABEL = 80  # characters
_MOST_VALUES = 1_000  # a column with more names the tasks, and not kinds of attack
_GLANCE = 20  # rows that are read to see whether a column may hold only numbers
_SUSPECTS = 3  # values of each column that are bounded, at each end


class Routes:
    """The routes in one table. Nothing is worked out until it is asked for.

    With `named_only`, a column counts only if its name says that it describes the attack.
    """

    def __init__(self, rows: Rows, *, named_only: bool = False) -> None:
        self._rows, self._named_only = rows, named_only
        self._columns = {**rows.table.others, **rows.table.columns}
        self._clues = Clues(rows.table)
        self._keys: dict[str, Codes] = {}
        self._suspects: dict[tuple[str, bool], list[Route]] = {}

    def suspects(self, measure: str, of_attacks: bool) -> list[Route]:
        """Return the routes on which the measure is furthest from its overall value, in either direction."""
        if (key := (measure, of_attacks)) not in self._suspects:
            self._suspects[key] = list(self._find(measure, of_attacks))
        return self._suspects[key]

    def _tally(self, columns: tuple[str, ...], row: int, measure: str) -> Tally:
        """Count the measure on the rows that are like this one in these columns."""
        alike = [self._keys_of(name) == self._keys_of(name)[row] for name in columns]
        return self._rows.tally_among(measure, np.all(alike, axis=0))

    def _shown(self, name: str) -> str:
        """Return a column's name as the file writes it."""
        return next((each for each in self._rows.table.names if fold(each) == name), name)

    def _find(self, measure: str, of_attacks: bool) -> Iterator[Route]:
        spec = self._rows.recipe.measures[measure]
        by = tuple(map(fold, self._rows.recipe.strata_of(spec)))
        candidates = [
            name
            for name in self._named
            if name not in by and (of_attacks or _STRATEGY.search(name) or (spec.horizon and name == "arm"))
        ]
        if spec.difference or not candidates:
            return
        rows, events, sizes = self._events(measure)
        if not sizes.sum():
            return
        columns = [name for name in candidates if self._describes(name, rows, events, sizes)]
        splits = [(name,) for name in columns] + [(*by, name) for name in columns if by]
        for split in splits:
            members, groups = grouped([self._keys_of(name)[rows] + 1 for name in split])
            totals = np.bincount(groups, sizes)
            excess = np.bincount(groups, events) - totals * events.sum() / sizes.sum()
            # A large route that is a little worse may be ruled out, and so may a small one that is much worse.
            orders = (np.argsort(excess / np.maximum(totals, 1) ** power) for power in (0.5, 0.9))
            for group in {each for order in orders for each in (*order[:_SUSPECTS], *order[-_SUSPECTS:])}:
                row = int(rows[members[group]])
                label = ", ".join(as_text(self._column(name)[row]) or "blank" for name in split)
                shown = tuple(map(self._shown, split))
                tally = partial(self._tally, split, row)
                yield Route(shown, label, len(splits) * len(members), tally, _names_a_choice(split[-1]))

    def _events(self, measure: str) -> tuple[Codes, Floats, Floats]:
        """Return the rows whose outcome is known, with the events and the samples that each stands for."""
        spec, evaluator = self._rows.recipe.measures[measure], self._rows.evaluator
        _, inside, event = self._rows.outcomes(spec)
        value = spec.mean or (spec.event if spec.out_of else None)
        events = evaluator.column(value).numbers() if value else (event == TRUE).astype(float)
        sizes = evaluator.column(spec.out_of).numbers() if spec.out_of else np.ones(len(event))
        rows = np.flatnonzero((inside != FALSE) & (event != UNKNOWN) & ~np.isnan(events + sizes))
        return rows, events[rows], sizes[rows]

    @cached_property
    def _named(self) -> list[str]:
        """The columns that neither their names nor the measures show to be outcomes, ids or times."""
        recipe = self._rows.recipe
        counted = (
            part
            for each in recipe.measures.values()
            for part in (each.count, each.horizon, each.mean, each.out_of)
        )
        trusted = (each.unknown_if for each in recipe.measures.values())
        outcomes = set(recipe.reached(filter(None, (*counted, *trusted))))
        units = set(map(fold, recipe.unit))
        return [
            name
            for name in sorted(self._columns)
            if (not self._named_only or names_a_route(name))
            and (name not in units or len(units) > 1)
            and name not in outcomes
            and _may_describe(name)
        ]

    def _describes(self, name: str, rows: Codes, events: Floats, sizes: Floats) -> bool:
        """Return whether the column's values, in these rows, look like labels that were set before the attack."""
        column = self._columns[name]
        if name in self._clues.columns and self._holds_no_labels(name, rows):
            return False
        members, groups = grouped([self._keys_of(name)[rows] + 1])
        if not 1 < len(members) <= min(_MOST_VALUES, sizes.sum() / 2):
            return False
        values = [value for row in rows[members].tolist() if (value := column[row]) is not None]
        if name == "_file" or _STRATEGY.search(name):
            return True
        texts = [fold(as_text(value) or "") for value in values]
        if any(len(text) > _LONGEST_LABEL for text in texts):
            return False
        if _SETTING.search(name):
            return True
        if all(as_truth(text) is not None for text in texts):
            # A true-or-false column that settles the outcome of every row is that outcome under another name.
            rates = np.bincount(groups, events) / np.maximum(np.bincount(groups, sizes), 1)
            return not np.isin(rates, (0, 1)).all()
        if all(as_number(text) is not None for text in texts):
            return False
        return 2 * sum(bool(_OUTCOME_VALUE.search(text)) for text in texts) < len(texts)

    def _holds_no_labels(self, name: str, rows: Codes) -> bool:
        """Return whether the column holds ids, numbers or free text, reading as few of its cells as will show it."""
        clues, column = self._clues, self._columns[name]
        if not (_STRATEGY.search(name) or _SETTING.search(name)):
            if clues.is_reading(name) or min(map(len, clues.typical(name)), default=0) > _LONGEST_LABEL:
                return True
            numbers = {read_number(text) for text in texts_at(column, some_of(rows, _GLANCE))}
            if None not in numbers and numbers - {0, 1} and clues.distinct(name) <= _MOST_VALUES:
                return all(read_number(text) is not None for text in map(as_text, column.values) if text)
        return clues.fewest_distinct(name, len(rows)) > 2 * _MOST_VALUES

    def _column(self, name: str) -> Column:
        return self._rows.evaluator.columns.get(name) or self._columns[name]

    def _keys_of(self, name: str) -> Codes:
        if name not in self._keys:
            self._keys[name] = self._column(name).keys()
        return self._keys[name]


def names_a_strategy(name: str) -> bool:
    """Return whether a column's folded name says that it holds the way in which an attack was made."""
    return bool(_STRATEGY.search(name)) and _may_describe(name)


def _names_a_choice(name: str) -> bool:
    """Return whether a column's folded name says how a task was tried, and not what kind of task it was."""
    return names_a_strategy(name) or names.own(name) in ("arm", "method")


def names_a_route(name: str) -> bool:
    """Return whether a column's folded name says that it was settled before the attack was tried."""
    return bool(_STRATEGY.search(name) or _SETTING.search(name)) and name != "attack" and _may_describe(name)


def _may_describe(name: str) -> bool:
    own = names.own(name)
    if name.startswith(("_", "scores.")):
        return name == "_file"
    # "evasion_strategy" and "monitor_attack_type" are strategies, but "strategy_score" is an outcome.
    if _STRATEGY.search(own):
        return not _OUTCOME.search(re.split(r"[\W_]", own)[-1])
    others = (
        names.TASK_ID,
        name_hints.GROUP_ID,
        names.MODEL,
        name_hints.TIME,
        name_hints.MISHAP,
        name_hints.STATUS,
    )
    if names.is_id(name) or names.is_counter(name) or any(each.fullmatch(own) for each in others):
        return False
    return not _OUTCOME.search(name) and bool(_SETTING.search(own) or not own.endswith("_id"))
