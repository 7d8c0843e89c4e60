"""Reads a saved measure back into the form's answers, so that it can be corrected."""

from contextlib import suppress
from dataclasses import dataclass, field

from safetycase.base.problems import InputError
from safetycase.case.evidence_schema import ResultKeys, ResultsEvidence, requirements_of, window_days
from safetycase.case.model import Node
from safetycase.measures.declarations import is_listed
from safetycase.measures.definitions import Recipe
from safetycase.measures.evaluator import Evaluator
from safetycase.measures.expression import (
    Call,
    Constant,
    Expression,
    Name,
    Tree,
    conditions_of,
    names_in,
)
from safetycase.operations.columns.survey import ColumnSurvey
from safetycase.tables.table import FALSE, TRUE
from safetycase.tables.values import as_text, fold
from safetycase.workbench import structure
from safetycase.workbench.measuring.limits import RATE, stored_limits
from safetycase.workbench.measuring.questions import POOLED
from safetycase.workbench.measuring.sheet import Sheet, field_name, is_scale, option


@dataclass
class Stored:
    """What a node already says. For new evidence it is empty."""

    answers: dict[str, str] = field(default_factory=dict)
    rate: str = RATE  # the name of the rate that the form defines
    where: str = ""  # a filter that the form has no question for, and keeps
    unread: bool = False  # the node is counted in a way that the form's questions cannot express


def can_correct(node: Node) -> bool:
    """Return whether the form can reopen this node: it must count the rows of one file that does not grow."""
    spec = node.spec
    if type(spec) is not ResultsEvidence or window_days(spec) or spec.explode or spec.read_as:
        return False
    return len(spec.results) == 1 and node.path(spec.results[0].path).is_file()


def rate_of(node: Node | None) -> str:
    """Return the name of the node's main rate, which formulas above it may use."""
    if node is None:
        return RATE
    defined = node.spec.measures if isinstance(node.spec, ResultKeys) else {}
    names = [*(each.measure for each in requirements_of(node.spec)), *defined]
    return next((name for name in names if name not in defined or defined[name].count), RATE)


def described(node: Node | None, sort: str) -> dict[str, str]:
    """Return the answers that do not depend on a file: the statement, the date and the limits."""
    if node is None:
        return {}
    answers = {"evidence": node.text, "date": str(structure.data_of(node).get("date") or "")}
    return answers | stored_limits(requirements_of(node.spec), sort, rate_of(node))


def stored_measure(node: Node | None, sheet: Sheet, sort: str) -> Stored:
    stored = Stored(described(node, sort), rate_of(node))
    if node and isinstance(node.spec, ResultKeys):
        _Reader(node.spec, sheet, stored).read(sort)
    return stored


class _Reader:
    """Finds what an expression says of each value by evaluating it, so it does not matter how it was written."""

    def __init__(self, spec: ResultKeys, sheet: Sheet, stored: Stored) -> None:
        self.spec, self.sheet, self.stored, self.answers = spec, sheet, stored, stored.answers
        self.values = {fold(name): values for name, values in spec.values.items()}

    def read(self, sort: str) -> None:
        monitor, rate = self.spec.monitor, self.spec.measures.get(self.stored.rate)
        if sort == "monitor" and monitor:
            self._label(monitor.attack, monitor.honest)
            if monitor.flagged:
                self._outcome(monitor.flagged.tree)
            elif monitor.score:
                threshold = self.sheet.threshold if monitor.threshold is None else monitor.threshold
                self._scale(monitor.score.tree, threshold, monitor.range)
        elif sort == "rate" and rate and rate.count and not rate.out_of:
            self._outcome(rate.count.tree)
        defined = bool(monitor or self.spec.measures)
        own = (monitor if sort == "monitor" else rate) if defined else None
        self._filter()
        self._unit()
        if defined:
            self.answers.setdefault("only", POOLED)
            self._groups(own.by if own else None, sort)
            needed = ("outcome", "label") if sort == "monitor" else ("outcome",)
            self.stored.unread |= not all(name in self.answers for name in needed)

    def _column(self, tree: Tree) -> ColumnSurvey | None:
        column = self.sheet.only(names_in(tree))
        return None if column and fold(column.name) in map(fold, self.spec.columns) else column

    def _truths(self, tree: Tree, column: ColumnSurvey) -> dict[str, bool | None]:
        """Return what an expression on one column gives for each of its values. None is unknown."""
        name, entries = fold(column.name), self.sheet.entries(column)
        recipe = Recipe(values={name: self.values[name]} if name in self.values else {})
        with suppress(InputError):  # the values are then asked about afresh
            truths = Evaluator(self.sheet.survey.table, recipe).truths(Expression("", tree))
            return {each.text: {TRUE: True, FALSE: False}.get(int(truths[each.first])) for each in entries}
        return {}

    def _label(self, attack: Expression, honest: Expression | None) -> None:
        column = self._column(attack.tree)
        if column is None or (honest and self._column(honest.tree) is not column):
            return
        self._choose("label", column)
        attacks, honests = self._truths(attack.tree, column), honest and self._truths(honest.tree, column)
        for text, is_attack in attacks.items():
            is_honest = honests.get(text) if honests else is_attack is False
            settled = {is_attack, is_honest} == {True, False}
            meaning = ("attack" if is_attack else "honest") if settled else "unknown"
            self.answers[field_name("label", column.name, text)] = meaning

    def _outcome(self, tree: Tree) -> None:
        match tree:
            case Call(">", (Name() as score, Constant(float(above)))):
                self._scale(score, above)
                return
        if (column := self._column(tree)) is None or is_scale(column):
            return
        self._choose("outcome", column)
        truths = self._truths(tree, column)
        for text, truth in truths.items():
            meaning = {True: "yes", False: "no", None: "unknown"}[truth]
            self.answers[field_name("outcome", column.name, text)] = meaning
        match tree:
            case Call("==", (Name(), Constant(str(text)))) if not is_listed(text, [*truths]):
                self.answers[field_name("absent", column.name)] = text

    def _scale(self, score: Tree, above: float | None, ends: tuple[float | None, ...] = ()) -> None:
        if not (isinstance(score, Name) and (column := self._column(score)) and is_scale(column)):
            return
        self._choose("outcome", column)
        ranges = {fold(name): each for name, each in self.spec.ranges.items()}
        numbers = (above, *(ends or ranges.get(fold(column.name), ())))
        for name, number in zip(("above", "lowest", "highest"), numbers, strict=False):
            self.answers[field_name(name, column.name)] = as_text(number) or ""

    def _choose(self, role: str, column: ColumnSurvey) -> None:
        self.answers[role] = option(column.name)
        label = next(
            (each for name, each in self.spec.labels.items() if fold(name) == fold(column.name)), None
        )
        self.answers[field_name("giver", column.name)] = "judge" if label and label.judged else "fact"
        self.answers[field_name("checks", column.name)] = "random" if label and label.checked else "other"

    def _filter(self) -> None:
        kept = []
        for each in conditions_of(self.spec.where) if self.spec.where else ():
            self.answers.update(answers := self._condition(each.tree))
            kept += [] if answers else [each.text]
        self.stored.where = " and ".join(kept)

    def _condition(self, tree: Tree) -> dict[str, str]:
        """Return the answers that one condition of the filter stands for, if it stands for any."""
        if (column := self._column(tree)) is None:
            return {}
        truths = self._truths(tree, column)
        if column is self.sheet.chosen(self.answers, "label"):
            return {field_name("label", column.name, text): "out" for text in truths if truths[text] is False}
        kept = [each for each in self.sheet.entries(column) if truths.get(each.text) is not False]
        answer = next((key for key, alike in self.sheet.models_in(column).items() if alike == kept), None)
        if answer and column in self.sheet.model_columns(self.answers):
            return {field_name("model", column.name): answer}
        if (
            answer
            and "only" not in self.answers
            and column in self.sheet.possible_model_columns(self.answers)
        ):
            return {"only": option(column.name), field_name("model", column.name): answer}
        return {}

    def _unit(self) -> None:
        if [*map(fold, self.spec.unit)] == ["row"]:
            self.answers["unit"] = "row"
        elif column := self.sheet.only(self.spec.unit):
            self.answers["unit"] = option(column.name)
        elif self.spec.unit:
            self.stored.unread = True

    def _groups(self, own: tuple[str, ...] | None, sort: str) -> None:
        shared = {*map(fold, self.spec.by)}
        groups = shared if own is None else {*map(fold, own)}
        if sort == "monitor" and shared - groups:
            self.stored.unread = True
            return
        for column in self.sheet.model_columns({**self.answers, "only": POOLED}):
            name = fold(column.name)
            self.answers.setdefault(field_name("model", column.name), "each" if name in groups else POOLED)
            groups = groups - {name}
        if not groups:
            self.answers["by"] = POOLED
        elif by := self.sheet.only(groups):
            self.answers["by"] = option(by.name)
            if by.unknown or not groups <= shared:
                self.answers[field_name("divides", by.name)] = "both" if groups <= shared else "attacks"
        else:
            self.stored.unread = True
