"""Sorts the rows of each rate into classes by what a wrong label could do to them, and counts the checks."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from safetycase.base.problems import InputError, shortened, suggest
from safetycase.case.model import Case
from safetycase.evidence.cache import Cache
from safetycase.evidence.case_records import labels_of
from safetycase.evidence.history.cell_digests import Digests
from safetycase.evidence.labels.checks import Checks, Mask, gather, judge_column
from safetycase.evidence.labels.episodes import Episodes
from safetycase.evidence.labels.keys import RowKeys, contents_of
from safetycase.evidence.labels.relabelled import relabelled
from safetycase.measures.counter import Rows
from safetycase.measures.definitions import MeasureSpec
from safetycase.measures.labels import BAD, GOOD, OUT, ClassName, Judged, RowClass, Side
from safetycase.measures.tally import Counted, ProductTally, Reported
from safetycase.records.labels import Check, Labels
from safetycase.tables.names import is_id
from safetycase.tables.table import FALSE, TRUE, UNKNOWN, Codes, Column, Table, Truths, grouped
from safetycase.tables.values import as_text, fold, key_of

if TYPE_CHECKING:
    from safetycase.evidence.files.results import ResultSet

_UNANSWERED = -1
_OTHER_KINDS = {
    "mean": "a mean",
    "difference": "a difference",
    "horizon": "a horizon",
    "out_of": "a table of counts",
}


class JudgedRows:
    """A node's rows, with their judged columns and the checks of those."""

    def __init__(self, results: "ResultSet", labels: Labels) -> None:
        self.table, self.recipe, self.labels = results.table, results.recipe, labels
        self._contents, self._summed = results.contents, results.summed
        self._texts, self._ids = results.episodes, results.ids
        self._checks: dict[tuple[str, ...], Checks] = {}
        known = {*map(fold, self.table.names), *self.table.columns, *self.recipe.columns}
        known |= {fold(name) for each in self.recipe.made_from.values() for name in each.names}
        for name in self.recipe.labels.keys() - known if self.table.size else ():
            hint = suggest(name, self.table.names, "the columns")
            raise InputError(f'"{shortened(name)}" is under "labels", but is no column', hint)

    @cached_property
    def rows(self) -> Rows:
        return Rows(self.table, self.recipe)

    @cached_property
    def keys(self) -> RowKeys:
        """Each row's key, and the digest of the data."""
        if len(self._contents) == self.table.size:
            return RowKeys(np.array(self._contents, np.uint64))
        # Rows that were joined, or cut to a window, are known by their ids and their measured columns.
        read = self.recipe.inputs()
        kept = {name: each for name, each in self.table.columns.items() if name in read or is_id(name)}
        return RowKeys(contents_of(Table(self.table.size, kept)))

    @cached_property
    def episodes(self) -> Episodes | None:
        """The rows by their episodes alone. None where the keys leave out the unmeasured columns already."""
        if not self.table.size or len(self._texts) != self.table.size:
            return None
        texts, ids, whole = (np.array(each, np.uint64) for each in (self._texts, self._ids, self._contents))
        judged = [judge_column(self.rows, name) for name in self.columns]
        return Episodes(self.table, texts, ids, whole, judged)

    @cached_property
    def seed(self) -> str:
        """The seed of a draw. The first draw from these data settles it."""
        if draws := self.labels.draws(self.keys.data):
            return draws[0].seed
        return self.episodes.seed if self.episodes else ""

    @cached_property
    def priorities(self) -> Digests:
        """A number for each row, by which rows are drawn from the lowest."""
        if self.seed and self.episodes:
            return self.episodes.marks.priorities(self.seed)
        return self.keys.priorities(self.keys.data)

    @cached_property
    def said(self) -> list[tuple[int, Check]]:
        """Every check of these rows or of their episodes, oldest first, each with its row's place."""
        places = ((self.keys.row(key), checks) for key, checks in self.labels.checks.items())
        found = [(row, check) for row, checks in places if row is not None for check in checks]
        if self.labels.checks and self.episodes:
            found += self.episodes.followed(self.labels, self.keys)
        return sorted(found, key=lambda each: each[1].time)

    @property
    def columns(self) -> tuple[str, ...]:
        """The judged columns that any measure rests on, by folded name."""
        return tuple(sorted({each for name in self.recipe.measures for each in self.recipe.judged_in(name)}))

    def awaiting_answers(self) -> Mask:
        """Return whether each row was drawn, and still lacks an answer for a column that the draw asks about."""
        waiting = np.zeros(self.table.size, bool)
        for line in self.labels.draws(self.keys.data) if self.labels.lines else ():
            for key in line.rows:
                checks = self.labels.checks.get(key, ())
                blind = (each for each in checks if each.data == line.data and not each.disputed)
                said = {fold(name) for each in blind for name in each.values}
                if not said.issuperset(line.columns) and (row := self.keys.row(key)) is not None:
                    waiting[row] = True
        return waiting

    def classes(self, measure: str, at_most: bool) -> dict[str, tuple[RowClass, ...]]:
        """Return the classes of each stratum of a measure that should be low (`at_most`) or high."""
        found = self._judged(measure).items()
        return {label: each.sides[at_most].classes for label, each in found if each.sides}

    def attached(self, measure: str, counted: Counted) -> Counted:
        """Return the measure with what each of its tallies needs to be bounded for the true labels."""
        found = self._judged(measure)
        strata = {
            label: tally
            if isinstance(tally, Reported | ProductTally)
            else replace(tally, labels=found.get(label))
            for label, tally in counted.strata.items()
        }
        return replace(counted, strata=strata) if found else counted

    def _judged(self, measure: str) -> dict[str, Judged]:
        if self.table.size and (refused := self._bypassed(measure)):
            return dict.fromkeys(self.rows.strata(measure), refused)
        if not (columns := self.recipe.judged_in(measure)) or not self.table.size:
            return {}
        if columns not in self._checks:
            self._checks[columns] = gather(self.rows, columns, self.keys, self.labels, self.said)
        checks, spec = self._checks[columns], self.recipe.measures[measure]
        trusted = tuple(filter(None, (self.recipe.labels[name].checked for name in columns)))
        judged = Judged(columns, bool(checks.drawn.any() or checks.given.any()), trusted)
        strata = self.rows.strata(measure)
        if refusal := self._refusal(spec, columns):
            return dict.fromkeys(strata, replace(judged, refusal=refusal))
        blank = relabelled(
            self.table, self.recipe, dict.fromkeys(columns, Column.repeating(None, self.table.size))
        )
        views = (self.rows, blank, checks.versions)
        outcomes = [each.outcomes(each.recipe.measures[measure]) for each in views]
        found = {}
        for label, members in zip(strata, _members(views, self.recipe.strata_of(spec), strata), strict=True):
            within = [
                (np.minimum(pool, member), np.minimum(inside, member), event)
                for (pool, inside, event), member in zip(outcomes, members, strict=True)
            ]
            found[label] = replace(judged, sides=self._sides(within, checks))
        return found

    def _bypassed(self, measure: str) -> Judged | None:
        """Refuse a measure that reads the only source of a judged column, since the judge gave that source too."""
        recipe, spec = self.recipe, self.recipe.measures[measure]
        used = {*recipe.reached([*recipe.where, *spec.expressions]), *recipe.behind(recipe.strata_of(spec))}
        for name, label in recipe.labels.items():
            if not label.judged or name in used or measure in recipe.of_judge:
                continue
            sources = set(recipe.behind([name])) - recipe.columns.keys()
            if len(sources) == 1 and (source := sources.pop()) in used and source not in recipe.labels:
                refusal = (
                    f'the judged column "{name}" is made from "{source}", which this measure reads instead'
                )
                remedy = f'measure "{name}", or declare "{source}" under "labels"'
                return Judged((source,), False, refusal=refusal, remedy=remedy)
        return None

    def _refusal(self, spec: MeasureSpec, columns: tuple[str, ...]) -> str:
        if kind := next((words for key, words in _OTHER_KINDS.items() if getattr(spec, key)), ""):
            return f"checks can bound only a rate of rows, and this is {kind}"
        if self._summed:
            return "its file holds totals, and no rows to check"
        if set(columns).intersection(self.recipe.behind(self.recipe.unit)):
            return "a judged column decides which rows form a unit"
        return ""

    def _sides(self, outcomes: list[tuple[Truths, Truths, Truths]], checks: Checks) -> dict[bool, Side]:
        pool = np.maximum(outcomes[0][0], outcomes[1][0])
        rows = np.flatnonzero(pool != FALSE)
        rows = rows[np.argsort(self.priorities[rows], kind="stable")]
        sides, units = {}, self._units(rows)
        for at_most in (True, False):
            now, worst, said = (_states(inside, event, at_most) for _, inside, event in outcomes)
            # A row is bad whatever its labels if it is surely in the measure and surely against the claim.
            _, inside, event = outcomes[1]
            settled = (inside == TRUE) & (event == (TRUE if at_most else FALSE))
            classes, known = _classes(rows, now, np.maximum(now, worst), settled, said, checks)
            sides[at_most] = Side(classes, known, np.maximum(now, worst)[rows], units, outcomes[1][0][rows])
        return sides

    def _units(self, rows: Codes) -> Codes | None:
        """Number the units of these rows. A row that the judge left out may have none, and is then its own."""
        if not self.recipe.unit or self.rows.unit_is("row") or not rows.size:
            return None
        parts = [self.rows.keys_of(name)[rows] for name in self.recipe.unit]
        alone = np.where(np.min(parts, axis=0) < 0, np.arange(1, len(rows) + 1), 0)
        members, units = grouped([*(part + 1 for part in parts), alone])
        return units if len(members) < len(rows) else None


def labels_for(case: Case, results: "ResultSet", cache: Cache) -> Labels:
    """Return the case's draws and checks. They are read only if these rows have a judged column."""
    if not any(each.judged for each in results.recipe.labels.values()):
        return Labels()
    return labels_of(case, cache)


def _states(inside: Truths, event: Truths, at_most: bool) -> Truths:
    """Return what each row does to the claim, with every unknown taken at its worst."""
    harmless = event == (FALSE if at_most else TRUE)
    return np.select([(inside != FALSE) & ~harmless, inside == TRUE], [BAD, GOOD], OUT).astype(np.int8)


def _members(
    views: tuple[Rows, ...], by: tuple[str, ...], strata: dict[str, Codes]
) -> Iterator[list[Truths]]:
    """Yield, for each stratum, whether each row of each view is in it. A row of no stratum may be in any."""
    if not by:
        yield [np.full(each.table.size, TRUE, np.int8) for each in views]
        return

    def name(view: Rows, row: int) -> tuple[str, ...]:
        return tuple(key_of(as_text(view.evaluator.named(column)[row]) or "") for column in by)

    numbers = {name(views[0], int(rows[0])): n for n, rows in enumerate(strata.values()) if rows.size}
    places = []
    for view in views:
        members, groups = grouped([view.keys_of(column) + 1 for column in by])
        places.append(
            np.array([numbers.get(name(view, row), -1) for row in members.tolist()], np.intp)[groups]
        )
    for number in range(len(strata)):
        yield [
            np.select([each == number, each < 0], [TRUE, UNKNOWN], FALSE).astype(np.int8) for each in places
        ]


def _classes(
    rows: Codes, now: Truths, worst: Truths, settled: Mask, said: Truths, checks: Checks
) -> tuple[tuple[RowClass, ...], Truths]:
    """Return the classes of these rows, which are in order of priority, and their states after the checks."""
    answer, alleged = (np.full(len(now), _UNANSWERED, np.int8) for _ in range(2))
    np.maximum.at(answer, checks.rows[checks.blind], said[checks.blind])
    np.maximum.at(alleged, checks.rows, said)
    now, worst, answer, alleged = now[rows], worst[rows], answer[rows], alleged[rows]
    drawn, given, unanswered = checks.drawn[rows], checks.given[rows], ~checks.answered[rows]
    known, classes = now.copy(), []
    kinds: dict[ClassName, Mask] = {
        "good": (now == GOOD) & (worst > GOOD),
        "out": (now == OUT) & (worst > OUT),
        "bad": (now == BAD) & ~settled[rows],
    }
    for name, chosen in kinds.items():
        if not (own := np.flatnonzero(chosen)).size:
            continue
        sample = given[own] | np.logical_and.accumulate((drawn | given)[own])
        if name == "bad":
            sample = (drawn | given)[own]
            wrong = (answer[own] != _UNANSWERED) & (alleged[own] < BAD)
            known[own[wrong]] = alleged[own[wrong]]
        else:
            wrong = (alleged[own] > now[own]) | (sample & unanswered[own])
            known[own[wrong]] = worst[own[wrong]]
        counts = (sample, sample & wrong, sample & unanswered[own], wrong & ~sample)
        checked, errors, blank, disputed = (int(each.sum()) for each in counts)
        classes.append(RowClass(name, rows[own], checked, errors, blank, disputed, own[~sample & ~wrong]))
    return tuple(classes), known
