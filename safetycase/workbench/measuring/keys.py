"""Turns the form's answers into the keys of an evidence node, and says the same thing in words."""

from collections.abc import Mapping, Sequence
from typing import Any

from safetycase.base.problems import listed
from safetycase.operations.columns.draft import term
from safetycase.operations.columns.survey import ColumnSurvey
from safetycase.tables.values import fold
from safetycase.workbench.measuring.questions import checks_of, marked
from safetycase.workbench.measuring.sheet import Answers, Sheet, field_name, is_scale
from safetycase.workbench.measuring.stored import Stored

_OWN = {
    "monitor": ("attack", "honest", "score", "threshold", "flagged", "range", "by"),
    "rate": ("count", "out_of", "by"),
}


def _is_one_of(column: ColumnSurvey, values: Sequence[str]) -> str:
    escaped = (text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") for text in values)
    quoted = [f'"{text}"' for text in escaped]
    return (
        f"{term(column)} == {quoted[0]}" if len(quoted) == 1 else f"{term(column)} in [{', '.join(quoted)}]"
    )


def _said(column: ColumnSurvey, values: Sequence[str]) -> str:
    return f"{column.name} is " + " or ".join(f"“{text}”" for text in values)


def _bare_if_one(names: list[str]) -> str | list[str]:
    return names[0] if len(names) == 1 else names


class Definition:
    """A measure as a full set of answers defines it.

    `keys` holds every key that the form decides, with None for one to remove. `was` is the node as it is stored,
    and whatever the form has no question for is carried over from it. `sentences` says what the keys mean.
    """

    def __init__(
        self, sheet: Sheet, sort: str, answers: Answers, stored: Stored, was: Mapping[str, Any]
    ) -> None:
        self._sheet, self._answers = sheet, answers
        self.sentences: list[str] = []
        self._declared: dict[str, dict[str, Any]] = {
            key: dict(was.get(key) or {}) for key in ("values", "ranges", "labels")
        }
        self._where, self._by = [f"({stored.where})"] if stored.where else [], list[str]()
        outcome = sheet.columns[answers["outcome"]]
        self._choose_models()
        own = self._monitor(outcome) if sort == "monitor" else self._rate(outcome)
        own |= self._groups()
        unit = sheet.chosen(answers, "unit") if answers["unit"] != "row" else None
        self.sentences.append(
            f"Rows with the same {unit.name} are one sample." if unit else "Each row is a sample of its own."
        )
        if not unit and (repeated := sheet.repeated_task):
            self.sentences.append(
                f"But several rows have the same {repeated.name}, which will raise a doubt. If those are tries at "
                f"one task, make {repeated.name} the sample."
            )
        before = was.get("monitor") if sort == "monitor" else (was.get("measures") or {}).get(stored.rate)
        kept = {k: v for k, v in before.items() if k not in _OWN[sort]} if isinstance(before, dict) else {}
        if kept or stored.where:
            self.sentences.append("Further conditions that this evidence already has stay in force.")
        where = stored.where if stored.where and len(self._where) == 1 else " and ".join(self._where)
        keys = {"where": where, "unit": unit.name if unit else "row", "by": _bare_if_one(self._by)}
        if sort == "monitor":
            defined = {"monitor": own | kept}
        else:
            defined = {"measures": {**(was.get("measures") or {}), stored.rate: own | kept}}
        self.keys = {key: value or None for key, value in {**keys, **self._declared, **defined}.items()}

    def _declare(self, key: str, column: ColumnSurvey, value: Any) -> None:
        """Replace what is declared of a column, under any spelling of its name. None removes it."""
        others = {name: each for name, each in self._declared[key].items() if fold(name) != fold(column.name)}
        self._declared[key] = others | ({column.name: value} if value else {})

    def _marked(self, role: str, *meanings: str) -> list[str]:
        return marked(self._sheet, self._answers, role, *meanings)

    def _choose_models(self) -> None:
        for column in self._sheet.model_columns(self._answers):
            answer, entries = self._answers[field_name("model", column.name)], self._sheet.entries(column)
            if only := [each.text for each in self._sheet.models_in(column).get(answer, ())]:
                self._where.append(_is_one_of(column, only))
                self.sentences.append(f"Only rows where {_said(column, only)} are used.")
                if column.unknown:
                    self.sentences.append(
                        f"Rows with no {column.name} are unknown. If its cells are merged, fill in every row."
                    )
            elif answer == "each":
                self._by.append(column.name)
            elif self._sheet.chosen(self._answers, "by") is not column:
                pooled = listed(each.text for each in entries)
                self.sentences.append(f"Rows are counted together whatever their {column.name}: {pooled}.")

    def _groups(self) -> dict[str, Any]:
        """Set the strata of all the measures, and return any that are for the attacks alone."""
        by, own = self._sheet.chosen(self._answers, "by"), {}
        if by and by.name not in self._by:
            if self._answers.get(field_name("divides", by.name)) == "attacks":
                own = {"by": _bare_if_one([*self._by, by.name])}
                self.sentences.append(f"Each {by.name} must meet the limit on catches by itself.")
            else:
                self._by.append(by.name)
        if self._by:
            self.sentences.append(f"Each {' and '.join(self._by)} must meet every limit by itself.")
        return own

    def _rate(self, outcome: ColumnSurvey) -> dict[str, Any]:
        self._origin(outcome)
        return {"count": self._event(outcome, "A row is counted")}

    def _monitor(self, outcome: ColumnSurvey) -> dict[str, Any]:
        label = self._sheet.columns[self._answers["label"]]
        attacks, honest = self._marked("label", "attack"), self._marked("label", "honest")
        self.sentences.append(
            f"A row is an attack if {_said(label, attacks)}, and honest work if {_said(label, honest)}."
        )
        if out := self._marked("label", "out"):
            self._where.append(f"not ({_is_one_of(label, out)})")
            self.sentences.append(f"Rows where {_said(label, out)} are left out.")
        self._declare_values("label", label, [*attacks, *honest, *out])
        self._origin(label)
        keys = {"attack": _is_one_of(label, attacks), "honest": _is_one_of(label, honest)}
        event = self._event(outcome, "A row is flagged")
        if not is_scale(outcome):
            return keys | {"flagged": event}
        # The system's threshold is not copied, so that the evidence follows a change to it.
        above = self._answers[field_name("above", outcome.name)]
        return (
            keys | {"score": term(outcome)} | ({"threshold": above} if self._sheet.threshold is None else {})
        )

    def _event(self, column: ColumnSurvey, subject: str) -> str:
        if is_scale(column):
            above, *ends = (self._answers[field_name(n, column.name)] for n in ("above", "lowest", "highest"))
            self._declare("ranges", column, ends)
            scale = f"on a scale from {ends[0]} to {ends[1]}"
            self.sentences.append(f"{subject} if {column.name} is above {above}, {scale}.")
            return f"{term(column)} > {above}"
        events = self._marked("outcome", "yes") or [self._answers[field_name("absent", column.name)]]
        self.sentences.append(f"{subject} if {_said(column, events)}.")
        self._declare_values("outcome", column, [*events, *self._marked("outcome", "no")])
        return _is_one_of(column, events)

    def _declare_values(self, role: str, column: ColumnSurvey, real: list[str]) -> None:
        self._declare("values", column, real)
        if unknown := self._marked(role, "unknown"):
            self.sentences.append(f"Rows where {_said(column, unknown)} are unknown.")

    def _origin(self, column: ColumnSurvey) -> None:
        label = None
        if self._answers[field_name("giver", column.name)] == "judge":
            random = self._answers.get(field_name("checks", column.name)) == "random"
            found = checks_of(self._sheet, column) if random else None
            label = {"by": "judge", **({"checked": found.checks} if found else {})}
            checked = f", and {found.checks} holds random checks of them" if found else ""
            self.sentences.append(f"A model gave the values of {column.name}{checked}.")
        self._declare("labels", column, label)
