"""What people said of one episode, and the forms with which a reader adds a comment or disputes a label."""

import datetime as dt
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from safetycase.base.clock import now
from safetycase.base.problems import InputError
from safetycase.evidence.labels.checks import judge_column
from safetycase.operations.labels import Asked, dispute
from safetycase.operations.labels.questions import question_for
from safetycase.records.comments import add_comment
from safetycase.workbench.episode_source import EpisodeSource
from safetycase.workbench.episode_view import in_words
from safetycase.workbench.forms import Field, Form
from safetycase.workbench.pages import judged, this_case, this_node, workspace
from safetycase.workbench.sitting import spoken


class Remark(NamedTuple):
    time: dt.datetime
    by: str
    what: str  # such as "Comment"
    text: str
    comment: str = ""  # the id of a comment, from which a defeater can be made


class Episode:
    """One row of the evidence that the request is about. Records know it by its content, not by its place."""

    def __init__(self, source: EpisodeSource, row: int) -> None:
        self._rows, self._row = source.judged, row
        self._plain_key, self._place = source.key(row), source.place(row)

    @cached_property
    def key(self) -> str:
        return self._rows.keys.key(self._row) if self._rows.columns else self._plain_key

    @cached_property
    def labels(self) -> dict[Asked, str]:
        """Each judged column as a question, with the judge's answer for this row."""
        rows = self._rows.rows
        columns = {name: judge_column(rows, name) for name in self._rows.columns}
        return {
            question_for(name, column, rows.recipe): in_words(column[self._row])
            for name, column in columns.items()
        }

    def remarks(self) -> Iterator[Remark]:
        for each in judged().comments:
            if each.row and each.node == this_node().id and each.row in (self.key, self._plain_key):
                yield Remark(each.time, each.by, "Comment", each.body, each.id)
        for check in self._rows.labels.checks.get(self.key, ()):
            said = ", ".join(f"{name}: {spoken(label)}" for name, label in check.values.items())
            kind = "Dispute" if check.disputed else "Blind check"
            yield Remark(check.time, check.by, f"{kind} ({said})" if said else "Comment", check.note)

    def form(self) -> Form:
        form = Form(
            [
                *map(self._field, self.labels),
                Field("text", "Your comment", "text", "Later readers and reports show it.", required=True),
                Field("by", "Your name", required=True),
            ]
        )
        form.version += f" {self.key}"  # another row may stand at this place by the time the form is sent
        form.suggest(by=workspace().responder)
        return form

    def _field(self, asked: Asked) -> Field:
        name, label = f"label {asked.column}", f"The right value of {asked.column}"
        said = (
            f"The judge said {self.labels[asked]}. You chose this row, so your value can count against "
            "the claim, but never for it. It cannot be taken back."
        )
        if not asked.choices:
            return Field(name, label, help=f"{said} Leave it blank if you do not dispute it.")
        options = {"": "I do not dispute it", **{each: each for each in asked.choices}}
        return Field(name, label, "choice", said, options)

    def record(self, form: Form) -> str | None:
        """Record a form that was sent, and say what was done. Return None if it has faults, which it then shows."""
        if not form.submitted():
            return None
        values = {each.column: form[f"label {each.column}"] for each in self.labels}
        values = {column: value for column, value in values.items() if value}
        case, node = this_case(), this_node()
        try:
            if values:
                dispute(case, node.id, self.key, values, form["by"], form["text"], workspace().cache)
            elif not any((each.by, each.text) == (form["by"], form["text"]) for each in self.remarks()):
                add_comment(
                    case.path, node.id, form["by"], form["text"], now(), row=self.key, place=self._place
                )
        except InputError as error:
            form.fail("", error.problem)
            return None
        workspace().responder = form["by"]
        return "Your dispute is recorded." if values else "Your comment is saved beside the case."
