"""From choices among a file's columns to the keys of an evidence node."""

import json
import re
from collections.abc import Iterator
from typing import Any

from flask import request

from safetycase.operations.columns.draft import term
from safetycase.operations.columns.labels import Checked, checked_columns
from safetycase.operations.columns.survey import ColumnSurvey, Survey
from safetycase.workbench.forms import Field, Form

SORTS = {"rate": "How often something happened", "monitor": "What a monitor caught"}
RATE = "rate"
_SIDES = {"<=": "at most", ">=": "at least"}
_MOST_VALUES = 8
_GIVERS = {
    "": "",
    "judge": "A model, such as a judge or a grader",
    "fact": "People, an exact rule, or the way the test was set up",
}
_CHECKS = {
    "": "",
    "random": "Yes: people checked rows that were drawn at random",
    "other": "No, or I do not know",
}


def column_fields(survey: Survey, sort: str) -> Iterator[Field]:
    """The first step: which columns. What can be asked next depends on what they hold."""
    columns = {each.name: each.name for each in survey.columns if each.kind in ("truth", "number", "text")}
    if sort == "rate":
        yield Field("outcome", "Which column holds the outcome?", "choice", "", {"": "", **columns}, True)
    else:
        yield Field("label", "Which column says what was an attack?", "choice", "", {"": "", **columns}, True)
        yield Field(
            "outcome", "Which holds the monitor's score or flag?", "choice", "", {"": "", **columns}, True
        )
    said = "Tries at one task are not independent, and count as one sample."
    units = {
        "row": "Each row is a different task",
        **{name: f"Rows with the same {name}" for name in columns},
    }
    yield Field("unit", "What is one sample?", "choice", said, units, True)
    apart = {"": "No", **{name: f"Each {name}" for name in columns}}
    yield Field(
        "by", "Must groups meet the limit by themselves?", "choice", "Such as each kind of attack.", apart
    )


def chosen(survey: Survey, name: str) -> ColumnSurvey | None:
    return next((each for each in survey.columns if each.name == request.form.get(name)), None)


def meaning_fields(survey: Survey, sort: str) -> Iterator[Field]:
    """The second step: what the values mean. It declares them too, so that any other is unknown."""
    if (label := chosen(survey, "label")) and sort == "monitor":
        yield _values("attack", label, "marks an attack")
        yield _values("honest", label, "marks honest work")
        yield from _origin_fields(survey, label)
    if (outcome := chosen(survey, "outcome")) is None:
        return
    verb = "counts" if sort == "rate" else "is a flag"
    if _is_scale(outcome):
        asked = "does a row count" if sort == "rate" else "is a row flagged"
        yield Field("above", f"Above which {outcome.name} {asked}?", required=True)
        said = "The ends of the scale, not of these rows. A cell outside them is unknown."
        yield Field("lowest", "Lowest real value", help=said, required=True)
        yield Field("highest", "Highest real value", required=True)
    else:
        yield _values("event", outcome, verb)
        said = "Leave out errors and time-outs: a row that is neither is unknown, and counts against you."
        yield _values(
            "other", outcome, "is a real result that does not count" if sort == "rate" else "is no flag", said
        )
    if sort == "rate":  # a monitor's score is the thing measured, and is no label
        yield from _origin_fields(survey, outcome)


def _origin_fields(survey: Survey, column: ColumnSurvey) -> Iterator[Field]:
    """Ask who gave a column's values. The field is named after the column, so that another column is asked afresh."""
    found = _checks_of(survey, column)
    said = "A model can be wrong, so people will have to check a random sample of its values."
    if found:
        said = f"{found} {said}"
    yield Field(
        f"giver {column.name}", f"Who gave the values of {column.name}?", "choice", said, _GIVERS, True
    )
    if found and request.form.get(f"giver {column.name}") == "judge":
        asked = f"Does {found.checks} hold checks of {column.name}, on rows drawn at random?"
        said = "If so, they are used, and every report says that their being random is taken on trust."
        yield Field(f"checks {column.name}", asked, "choice", said, _CHECKS, True)


def _checks_of(survey: Survey, column: ColumnSurvey) -> Checked | None:
    found = (each for each in checked_columns(survey) if each.column == column.name)
    return max(found, key=lambda each: (each.named, each.differ), default=None)


def _labels(form: Form, survey: Survey, column: ColumnSurvey) -> dict[str, dict[str, str]]:
    if form[f"giver {column.name}"] != "judge":
        return {}
    found = _checks_of(survey, column) if form[f"checks {column.name}"] == "random" else None
    return {column.name: {"by": "judge", **({"checked": found.checks} if found else {})}}


def limit_fields(sort: str, dated: bool) -> Iterator[Field]:
    """The last step. The bound is shown only once these are saved."""
    said = "What your claim needs, like 5%. Choose it by the claim, not by the counts."
    if sort == "rate":
        yield Field("side", "The rate must be", "choice", options=_SIDES, required=True)
        yield Field("limit", "Limit", help=said, required=True, keys=("require",))
    else:
        yield Field("limit", "It must catch at least", help=said, required=True, keys=("require",))
        yield Field("alarms", "With false alarms of at most", required=True)
    yield Field("evidence", "What are these results?", "text", "A sentence for the report.", required=True)
    if not dated:
        yield Field("date", "When were they measured?", "date", required=True)


def _is_scale(column: ColumnSurvey) -> bool:
    return column.kind == "number" and not column.two_valued


def _values(name: str, column: ColumnSurvey, meaning: str, help: str = "") -> Field:
    options = {value: f"{value} ({rows:,})" for value, rows in column.commonest[:_MOST_VALUES]}
    # An outcome that never happened is in no row, and must be typed.
    if name == "event" and len(options) == 1:
        said = f"Every row has {next(iter(options))}. Type the other value as the file would, or that one."
        return Field(name, f"Which {column.name} {meaning}?", "lines", said, required=True)
    return Field(name, f"Which {column.name} {meaning}?", "choices", help, options, required=name != "other")


def _ticked(form: Form, name: str) -> list[str]:
    return [form[name]] if isinstance(form[name], str) else list(form[name] or ())


def _is_one_of(column: ColumnSurvey, values: list[str]) -> str:
    return " or ".join(f"{term(column)} == {json.dumps(value, ensure_ascii=False)}" for value in values)


def measure_keys(form: Form, survey: Survey, sort: str) -> dict[str, Any]:
    outcome, label = chosen(survey, "outcome"), chosen(survey, "label")
    assert outcome is not None
    keys: dict[str, Any] = {"unit": form["unit"], "by": form["by"], "values": {}}
    if _is_scale(outcome):
        keys["ranges"] = {outcome.name: [form["lowest"], form["highest"]]}
        event = f"{term(outcome)} > {form['above']}"
    else:
        keys["values"][outcome.name] = list(dict.fromkeys([*_ticked(form, "event"), *_ticked(form, "other")]))
        event = _is_one_of(outcome, _ticked(form, "event"))
    if sort == "rate" or label is None:
        keys["measures"] = {RATE: {"count": event}}
    else:
        attack, honest = _ticked(form, "attack"), _ticked(form, "honest")
        keys["values"][label.name] = list(dict.fromkeys([*attack, *honest]))
        signal = (
            {"score": term(outcome), "threshold": form["above"]} if _is_scale(outcome) else {"flagged": event}
        )
        keys["monitor"] = {"attack": _is_one_of(label, attack), "honest": _is_one_of(label, honest), **signal}
        keys["monitor"] |= {"by": keys.pop("by")} if form["by"] else {}
    keys["labels"] = _labels(form, survey, outcome if sort == "rate" or label is None else label)
    return {key: value for key, value in keys.items() if value}


def requirements(form: Form, sort: str) -> str | list[str]:
    def share(name: str) -> str:
        """A bare 1 could be 1% or all, and here it is always a percentage."""
        return f"{form[name]}%" if re.fullmatch(r"[1-9][\d.]*", form[name]) else str(form[name])

    if sort == "rate":
        return f"{RATE} {form['side']} {share('limit')}"
    return [f"catch_rate >= {share('limit')}", f"false_alarm_rate <= {share('alarms')}"]
