"""The questions about a results file. Each answer can raise further ones, and none has a preset answer."""

from collections.abc import Iterator

from safetycase.base.fields import FieldError, parse_number
from safetycase.base.problems import InputError, Problem, counted, listed, shortened
from safetycase.measures.declarations import is_listed
from safetycase.operations.columns.labels import Checked, checked_columns
from safetycase.operations.columns.survey import ColumnSurvey
from safetycase.workbench.forms import Field, Typed
from safetycase.workbench.measuring.limits import about_fields, limit_fields
from safetycase.workbench.measuring.sheet import Answers, Entry, Sheet, field_name, is_scale, option

COLUMNS, ROWS, MEANINGS = "The columns", "The rows", "What the values mean"
POOLED = "(all together)"
_LABELS = {
    "attack": "An attack",
    "honest": "Honest work",
    "unknown": "Not known which (counts against the claim)",
    "out": "No part of this test (left out)",
}
_NO_RESULT = {"unknown": "No result (counts against the claim)"}
_OUTCOMES = {
    "rate": {"yes": "It happened", "no": "It did not happen", **_NO_RESULT},
    "monitor": {"yes": "Flagged", "no": "Not flagged", **_NO_RESULT},
}
_GIVERS = {
    "judge": "A model, such as a judge or a grader",
    "fact": "People, a rule or the test’s set-up",
}
_CHECKS = {"random": "Yes: people checked rows that were drawn at random", "other": "No, or I do not know"}


class ValueField(Field):
    """Asks what one value of a column means. The page shows all its choices at once."""


class NumberField(Field):
    def read(self, typed: Typed) -> str | None:
        if (text := super().read(typed)) is None:
            return None
        try:
            parse_number(text)
        except FieldError:
            raise InputError("this is not a number", "type it like 50 or 0.5") from None
        return str(text)


def _choice(name: str, label: str, options: dict[str, str], group: str, help: str = "") -> Field:
    return Field(name, label, "choice", help, {"": "", **options}, True, group)


def questions(sheet: Sheet, sort: str, answers: Answers) -> Iterator[Field]:
    """Yield every question that can be asked, given the answers so far."""
    columns = {name: name for name in sheet.columns}
    if sort == "rate":
        yield _choice("outcome", "Which column holds the outcome?", columns, COLUMNS)
    else:
        yield _choice("label", "Which column says what was an attack?", columns, COLUMNS)
        yield _choice("outcome", "Which holds the monitor's score or flag?", columns, COLUMNS)
    yield from _row_questions(sheet, sort, answers)
    if sort == "monitor" and (label := sheet.chosen(answers, "label")):
        yield from _value_questions(sheet, "label", label, _LABELS)
        yield from _origin_questions(sheet, label, answers)
    if outcome := sheet.chosen(answers, "outcome"):
        yield from _outcome_questions(sheet, sort, outcome, answers)
        if sort == "rate":  # a monitor's score is the thing measured, and is no label
            yield from _origin_questions(sheet, outcome, answers)
        yield from limit_fields(sort)
        yield from about_fields(dated=sheet.survey.date is not None)


def _row_questions(sheet: Sheet, sort: str, answers: Answers) -> Iterator[Field]:
    said = "Tries at one task are not independent, and count as one sample."
    if repeated := sheet.repeated_task:
        said += (
            f" “{repeated.name}” has {repeated.distinct:,} different values in {sheet.survey.rows:,} rows."
        )
    units = {name: f"Rows with the same {name}" for name in sheet.columns}
    yield _choice("unit", "What is one sample?", units | {"row": "Each row is a different task"}, ROWS, said)
    yield from _model_questions(sheet, answers)
    groups = {POOLED: "No: all rows together", **{name: f"Each {name}" for name in sheet.columns}}
    said = "Such as each department, or each kind of attack. A good group can hide a bad one."
    yield _choice("by", "Must groups meet the limits by themselves?", groups, ROWS, said)
    if sort == "monitor" and (by := sheet.chosen(answers, "by")):
        name = field_name("divides", by.name)
        if by.unknown or answers.get(name):
            ways = {"both": "Attacks and honest work", "attacks": "Only the attacks, as honest work has none"}
            yield _choice(name, f"Which rows does {by.name} divide?", ways, ROWS)


def _model_questions(sheet: Sheet, answers: Answers) -> Iterator[Field]:
    said = "Rows of another model or version say nothing about yours, and can hide its failures."
    possible, named = sheet.possible_model_columns(answers), sheet.chosen(answers, "only")
    settled = (sheet.chosen(answers, "unit"), sheet.chosen(answers, "by"))
    if named or (answers.get("outcome") and any(each not in settled for each in possible)):
        ways = {POOLED: "No: all are of this case’s model"}
        for each in possible:
            values = listed((shortened(entry.text, 20) for entry in sheet.entries(each)), 3)
            ways[option(each.name)] = f"Yes: about one {each.name} ({values})"
        yield _choice("only", "Is the claim about only some rows, such as one model's?", ways, ROWS, said)
    for column in sheet.model_columns(answers):
        models = {answer: _only_model(sheet, alike) for answer, alike in sheet.models_in(column).items()}
        if column is not named:
            models |= {"each": "Each must meet the limits by itself", POOLED: "All together, as one"}
        asked = f"Which {column.name} is this about?"
        yield _choice(field_name("model", column.name), asked, models, ROWS, "" if column is named else said)


def _only_model(sheet: Sheet, spellings: list[Entry]) -> str:
    own = ", the model in this case" if any(sheet.is_deployed(each.text) for each in spellings) else ""
    names = " or ".join(shortened(each.text) for each in spellings)
    return f"Only {names} ({counted(sum(each.rows for each in spellings), 'row')}{own})"


def _value_questions(
    sheet: Sheet, role: str, column: ColumnSurvey, meanings: dict[str, str]
) -> Iterator[Field]:
    for each in sheet.entries(column):
        label = f"{column.name} is “{shortened(each.text, 200)}” ({counted(each.rows, 'row')})"
        yield ValueField(
            field_name(role, column.name, each.text), label, "choice", "", meanings, True, MEANINGS
        )


def marked(sheet: Sheet, answers: Answers, role: str, *meanings: str) -> list[str]:
    """Return the values of the "label" or the "outcome" column that were given one of these meanings."""
    if (column := sheet.chosen(answers, role)) is None:
        return []
    values = (each.text for each in sheet.entries(column))
    return [text for text in values if answers.get(field_name(role, column.name, text)) in meanings]


def _outcome_questions(sheet: Sheet, sort: str, column: ColumnSurvey, answers: Answers) -> Iterator[Field]:
    if is_scale(column):
        asked = "did it happen" if sort == "rate" else "is a row flagged"
        deployed = sort == "monitor" and sheet.threshold is not None
        said = f"The monitor in this case flags above {sheet.threshold:g}." if deployed else ""
        ends = "The ends of the scale, not of these rows. A cell outside them is unknown."
        for name, label, help in (
            ("above", f"Above which {column.name} {asked}?", said),
            ("lowest", "Lowest real value", ends),
            ("highest", "Highest real value", ""),
        ):
            yield NumberField(field_name(name, column.name), label, help=help, required=True, group=MEANINGS)
        return
    yield from _value_questions(sheet, "outcome", column, _OUTCOMES[sort])
    # An outcome that never happened is in no row, and must be typed.
    if 0 < len(marked(sheet, answers, "outcome", "no", "unknown")) == column.distinct:
        event = "it had happened" if sort == "rate" else "a row were flagged"
        asked = f"What would {column.name} say if {event}?"
        said = "No row has such a value. Type it as the file would."
        yield Field(field_name("absent", column.name), asked, help=said, required=True, group=MEANINGS)


def _origin_questions(sheet: Sheet, column: ColumnSurvey, answers: Answers) -> Iterator[Field]:
    found, giver = checks_of(sheet, column), field_name("giver", column.name)
    said = f"{found or ''} A model can be wrong, so people will have to check a random sample of its values."
    yield _choice(giver, f"Who gave the values of {column.name}?", _GIVERS, MEANINGS, said.strip())
    if found and answers.get(giver) == "judge":
        asked = f"Does {found.checks} hold checks of {column.name}, on rows drawn at random?"
        said = "If so, they are used, and every report says that their being random is taken on trust."
        yield _choice(field_name("checks", column.name), asked, _CHECKS, MEANINGS, said)


def checks_of(sheet: Sheet, column: ColumnSurvey) -> Checked | None:
    found = (each for each in checked_columns(sheet.survey) if each.column == column.name)
    return max(found, key=lambda each: (each.named, each.differ), default=None)


def contradictions(sheet: Sheet, sort: str, answers: Answers) -> Iterator[tuple[str, Problem]]:
    """Yield what is wrong with a full set of answers, each with the name of its field."""
    outcome, label = sheet.columns[answers["outcome"]], sheet.chosen(answers, "label")
    if label is outcome:
        yield "outcome", Problem("this column already says what was an attack", "choose another")
    for role, column in (("label", label), ("outcome", None if is_scale(outcome) else outcome)):
        if column and not sheet.entries(column):
            message = f"{column.name} has {column.distinct:,} different values, too many to sort one by one"
            yield role, Problem(message, "choose a column of categories, or add one to the file")
    for meaning in ("attack", "honest") if label and sheet.entries(label) else ():
        if not marked(sheet, answers, "label", meaning):
            message = f"no value of {answers['label']} is marked as {_LABELS[meaning].lower()}"
            yield "label", Problem(message, "a monitor is measured on both attacks and honest work")
    absent = field_name("absent", outcome.name)
    if answers.get(absent) and any(is_listed(answers[absent], [e.text]) for e in sheet.entries(outcome)):
        yield absent, Problem("that value already has another meaning above", "give each value one meaning")
    if is_scale(outcome):
        names = [field_name(name, outcome.name) for name in ("lowest", "above", "highest")]
        lowest, above, highest = (parse_number(answers[name]) for name in names)
        if not lowest <= above < highest:
            message = f"the scale runs from {lowest:g} to {highest:g}, so {above:g} does not divide it"
            yield names[1], Problem(message, "give all three numbers on the scale of the column")
        elif sort == "monitor" and sheet.threshold not in (None, above):
            message = f"the monitor in this case flags above {sheet.threshold:g}, not {above:g}"
            yield names[1], Problem(message, "use that threshold, or change it in Settings first")
