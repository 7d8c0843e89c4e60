"""What the doubts about rows look at: the measures that the case relies on, and the comparisons in them."""

import datetime as dt
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from safetycase.base.actions import RealValues
from safetycase.base.fields import days_after
from safetycase.base.text import fold
from safetycase.case.evidence_schema import EvidenceSpec, controls_of, is_census, requirements_of
from safetycase.case.guard_evidence import GuardLogEvidence, exact_measures
from safetycase.case.measured import formulas_above, implied_limits, measures_wanted
from safetycase.case.model import Case, Node
from safetycase.evidence.cache import Cache
from safetycase.evidence.cell_parts import parts_of
from safetycase.evidence.clues import Clues
from safetycase.evidence.repeats import Samples
from safetycase.evidence.scales import distinct_texts
from safetycase.measures.counter import Rows
from safetycase.measures.declarations import is_listed
from safetycase.measures.definitions import MeasureSpec
from safetycase.measures.expression import COMPARISONS, Call, Constant, Expression, Name, Tree, walk
from safetycase.measures.g_mean import on_rates, with_factors
from safetycase.measures.requirement import Requirement
from safetycase.measures.tally import Counted
from safetycase.stats.bounds import lower, upper
from safetycase.tables.table import FALSE, TRUE, UNKNOWN, Codes, Column, Table, grouped

Mask = NDArray[np.bool_]
Role = Literal["where", "among", "given", "event", "unknown_if"]
ORDERINGS = ("<", "<=", ">", ">=")
ALPHA = 0.05  # for the estimates that decide whether to raise a doubt
_RECORDED = ("temperature", "top_p", "threshold", "reasoning_effort", "quantization")


@dataclass(frozen=True)
class Setting:
    """What the case says around the rows."""

    required: tuple[Requirement, ...]
    in_formulas: frozenset[str]
    models: tuple[tuple[str, str], ...]  # each part that the evidence is about, with its model
    census: bool
    fields: tuple[
        tuple[str, str], ...
    ] = ()  # each setting of those parts that rows may record, with its value
    date: dt.date | None = None  # as it is claimed
    stale_before: dt.date | None = None
    own_rows: bool = False  # a kind of experiment made them
    own_unit: bool = False  # a kind chose their unit, or their format allows no other
    implied: tuple[Requirement, ...] = ()  # the limits that the formulas above set on its measures
    chained: bool = False  # they are a guard's, whose chain shows that none is a copy
    exact: frozenset[str] = frozenset()  # the measures that are a census even if the rest are not

    @staticmethod
    def of(case: Case, node: Node, spec: EvidenceSpec, parts: Collection[str], cache: Cache) -> "Setting":
        """Collect what the case says about one evidence node: its requirements, and the system that it is about."""
        wanted = cache.get(("wanted", case), lambda: measures_wanted(case)).get(node.id, ())
        system = case.system
        named = {part: model for part in parts if (model := system.fields(part).get("model"))}
        models = [(part, name) for part, model in named.items() for name in (model, *system.served_as(part))]
        fields = [pair for part in parts for pair in system.fields(part).items() if pair[0] in _RECORDED]
        required = (*requirements_of(spec), *controls_of(spec))
        formulas = cache.get(("formulas above", case), lambda: formulas_above(case)).get(node.id, ())
        implied = tuple(implied_limits(case, node.id, formulas))
        return Setting(
            required,
            frozenset(wanted),
            tuple(models),
            is_census(spec),
            tuple(fields),
            implied=implied,
            exact=exact_measures(spec),
            chained=isinstance(spec, GuardLogEvidence),
        )

    def dated(self, date: dt.date | None, max_age: int | None, as_of: dt.date) -> "Setting":
        """Return a copy with the evidence's date, and the day before which a row is stale."""
        return replace(self, date=date, stale_before=None if max_age is None else days_after(as_of, -max_age))


@dataclass(frozen=True)
class Relied:
    """A measure that a verdict rests on."""

    name: str
    spec: MeasureSpec
    required: tuple[Requirement, ...]  # its own requirements, and the limits that formulas set on it
    helps: frozenset[int]  # the events, of FALSE and TRUE, that can help a claim
    pool: Mask  # the rows that may be in it, before `given`
    inside: Mask
    event: NDArray[np.int8]  # for a mean, whether the value is above its limit

    @property
    def outcome(self) -> Expression | None:
        """Return the expression that the measure counts or averages."""
        return self.spec.event or self.spec.mean

    @cached_property
    def helping(self) -> Mask:
        """Return the rows that count in a claim's favour."""
        return self.inside & np.isin(self.event, list(self.helps))


class Comparison(NamedTuple):
    """`side op other`, as a user wrote it. A constant is always on the right."""

    side: Tree
    op: str
    other: Tree
    role: Role

    @property
    def as_equality(self) -> Tree:
        """Return an expression that tests whether the two sides are equal."""
        return Call("==", (self.side, self.other), 1)

    @property
    def quoted(self) -> list[str]:
        """Return the texts that the column is compared with."""
        return [
            each.value
            for each in walk(self.other)
            if isinstance(each, Constant) and isinstance(each.value, str)
        ]


_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "in": "contains", "contains": "in"}


def comparisons_in(tree: Tree, role: Role) -> Iterator[Comparison]:
    """Yield each comparison in an expression, turned so that the side which names a column comes first."""
    for node in walk(tree):
        if isinstance(node, Call) and node.op in (*COMPARISONS, "in", "contains"):
            left, right = node.args
            if any(isinstance(each, Name) for each in walk(left)):
                yield Comparison(left, node.op, right, role)
            else:
                yield Comparison(right, _MIRRORED.get(node.op, node.op), left, role)


class Scene:
    """Rows as the checks see them.

    An experiment's log or task file is given as `source`, and `rows` then add the run's columns to it. Its `pending`
    rows could be drawn and have no outcome yet, so each is taken to help the claim. Its `unscored` rows are those that
    the experiment leaves out before it scores anything.
    """

    def __init__(
        self,
        rows: Rows,
        setting: Setting,
        counted: Mapping[str, Counted] | None = None,
        *,
        source: Table | None = None,
        pending: Mask | None = None,
        unscored: Mask | None = None,
    ) -> None:
        none = np.zeros(rows.table.size, bool)
        self.pending = none if pending is None else pending
        self.unscored = none if unscored is None else unscored
        self.rows, self.recipe, self.setting = rows, rows.recipe, setting
        self.counted = counted or {name: rows.count(name) for name in self.recipe.measures}
        self.in_formulas = with_factors(setting.in_formulas, self.recipe)
        self.clues = Clues(source or rows.table)
        self.holders: dict[str, str] = {}  # for each part that was found inside cells, the column that has it
        for holder, parts in ({} if setting.own_rows else parts_of(self.clues)).items():
            for name, column in ((f"{holder}.{key}", column) for key, column in parts.items()):
                if self.clues.columns.setdefault(name, column) is column:
                    self.holders[name] = holder
        self._written = set(self.recipe.written)
        self._names = {fold(name): name for name in reversed(rows.table.names)}

    def shown(self, name: str) -> str:
        """Return a column's name as the file spells it, given its folded name."""
        return "the score" if name == "_score" else self._names.get(name, name)

    @cached_property
    def relied(self) -> list[Relied]:
        """Return the measures that the case relies on, each with its rows and the outcomes that help the claim."""
        found = []
        limits = on_rates((*self.setting.required, *self.setting.implied), self.recipe)
        for name, spec in self.recipe.measures.items():
            required = tuple(each for each in limits if each.measure == name)
            # A kind builds some of its measures from hidden ones, so there any may matter.
            either = name in self.in_formulas or (self.setting.own_rows and name.startswith("_"))
            if required or either:
                helps = {FALSE if each.at_most else TRUE for each in required}
                helps |= {FALSE, TRUE} if either or spec.difference or spec.out_of else set()
                pool, inside, event = self.rows.outcomes(spec)
                if spec.mean:
                    event = np.where(event == TRUE, self._is_high(spec.mean, required), event)
                event = np.where(self.pending & (event == UNKNOWN), np.int8(max(helps)), event)
                if spec.between:
                    pool = inside = np.minimum(
                        pool, np.maximum(*map(self.rows.evaluator.truths, spec.between))
                    )
                found.append(
                    Relied(name, spec, required, frozenset(helps), pool != FALSE, inside != FALSE, event)
                )
        return found

    def _is_high(self, value: Expression, required: tuple[Requirement, ...]) -> NDArray[np.int8]:
        numbers = self.rows.evaluator.column(value).numbers()
        known = ~np.isnan(numbers)
        limit = required[0].limit if required else numbers[known].sum() / max(known.sum(), 1)
        return np.select([~known, numbers > limit], [UNKNOWN, TRUE], FALSE).astype(np.int8)

    @cached_property
    def counting(self) -> Mask:
        """Return the rows that are in at least one of the measures that the case relies on."""
        return reduce(
            np.logical_or, (each.pool for each in self.relied), np.zeros(self.rows.table.size, bool)
        )

    @cached_property
    def samples(self) -> list[Samples]:
        """Return the samples of each measure. Measures with the same rows and strata share one entry."""
        found: dict[object, Samples] = {}
        for measure in self.relied:
            by, rows = self.counted[measure.name].by, np.flatnonzero(measure.pool)
            summed = measure.spec.out_of and self.rows.unit_is("independent")
            if summed or not rows.size:
                continue
            if (key := (by, measure.pool.tobytes())) not in found:
                strata = grouped([self.rows.keys_of(name)[rows] + 1 for name in by])[1] if by else None
                found[key] = Samples(self.clues, rows, self.rows.units(rows), strata)
            found[key].outcomes.append((measure.event == TRUE, self.read_by(measure.outcome)))
        return list(found.values())

    def would_meet(self, measure: Relied, rows: Mask, unknown: Mask | None = None) -> bool:
        """Return whether each stratum of a rate meets its limits on these rows alone.

        The `unknown` rows count against the claim.
        """
        if measure.name in self.in_formulas:  # to meet a term's own limit is not to meet the formula
            return False
        if (
            not measure.spec.count or measure.spec.out_of
        ):  # only a rate with a row for each sample is estimated
            return False
        events = measure.event if unknown is None else np.where(unknown, UNKNOWN, measure.event)
        strata = (each[rows[each]] for each in self.rows.strata(measure.name).values())
        bounds = [self._bounds(events[each], self.rows.units(each)) for each in strata if each.size]
        return {limit.outcome(*pair) for limit in measure.required for pair in bounds} == {"met"}

    @staticmethod
    def _bounds(events: NDArray[np.int8], units: Codes | None) -> tuple[float, float]:
        size = len(events) if units is None else int(units.max()) + 1
        least = lower(int((events == TRUE).sum()) * size // len(events), size, ALPHA)
        most = upper(size - int((events == FALSE).sum()) * size // len(events), size, ALPHA)
        return least, most

    def written(self, *expressions: Expression | None) -> list[Expression]:
        """Return these expressions and the computed columns that they use, keeping only those that a user wrote."""
        given = [*filter(None, expressions)]
        used = filter(None, map(self.recipe.columns.get, self.recipe.reached(given)))
        return [each for each in (*given, *used) if each in self._written]

    def read_by(self, *expressions: Expression | None) -> list[str]:
        """Return the files' columns that these expressions read, directly or through computed columns."""
        reached = self.recipe.reached(filter(None, expressions))
        return [name for name in reached if name in self.rows.table.columns]

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Return each comparison that a user wrote in `where` or in a measure that the case relies on."""
        roles: list[tuple[Role, Expression | None]] = [("where", each) for each in self.recipe.where]
        for each in self.relied:
            spec = each.spec
            roles += [
                ("event", each.outcome),
                ("given", spec.given),
                ("unknown_if", spec.unknown_if),
            ]
            roles += [("among", condition) for condition in (spec.among, *spec.between)]
        found = (
            comparison
            for role, root in dict.fromkeys(roles)
            for expression in self.written(root)
            for comparison in comparisons_in(expression.tree, role)
        )
        return list(dict.fromkeys(found))

    def aliases(self, tree: Tree) -> list[str]:
        """Return a column's name, then the names of the columns that it copies. Return none for any other expression."""
        chain: list[str] = []
        while isinstance(tree, Name) and (name := fold(tree.name)) not in chain:
            chain.append(name)
            tree = self.recipe.columns[name].tree if name in self.recipe.columns else tree
        return chain

    def column(self, name: str) -> Column:
        """Return a column as it is counted, in which a value outside its declared values or range is unknown."""
        return self.rows.evaluator.columns[name]

    def whole_column(self, name: str) -> Column:
        """Return a column with all of its values, including those outside its declaration."""
        return self.rows.evaluator.undeclared.get(name) or self.column(name)

    def real_values(self, name: str) -> list[RealValues]:
        """Return the action that lists a column's real values, unless it has too many to list."""
        quoted, held = self.quoted(name), distinct_texts(self.whole_column(name))
        if held is None:
            return []
        values = (*held, *dict.fromkeys(text for text in quoted if not is_listed(text, held)))
        return [
            RealValues(self.shown(name), values, tuple(each for each in values if is_listed(each, quoted)))
        ]

    def quoted(self, name: str) -> list[str]:
        """Return each text that any comparison compares this column with."""
        return [text for each in self.comparisons if name in self.aliases(each.side) for text in each.quoted]


def holding(column: Column, values: Iterable[bool]) -> Mask:
    """Return the rows whose value is marked, given a mark for each of the column's distinct values."""
    return np.fromiter(values, bool, len(column.values))[column.codes]
