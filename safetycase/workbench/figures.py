"""Gives each limit and each count of a piece of evidence a number field of its own in the Change form."""

import re
from collections.abc import Iterator
from typing import Any

from safetycase.case.evidence_schema import CountsEvidence, MeasuredEvidence, requirements_of
from safetycase.case.model import Node
from safetycase.workbench import structure
from safetycase.workbench.forms import Field, Form
from safetycase.workbench.measuring.counts import WholeField
from safetycase.workbench.measuring.limits import PercentField
from safetycase.workbench.measuring.questions import NumberField
from safetycase.workbench.run_words import COMPARISONS, spoken
from safetycase.workbench.workspace import Edit

_SIMPLE_LIMIT = re.compile(r"(\w+\s*[<>]=?\s*)(\d+(?:\.\d{1,9})?)\s*(%?)")
_CAUTION = "Loosening a limit does not undo a failure."
_OTHERS = "A line each, like  catch_rate >= 90%"


def _subject(measure: str) -> str:
    return (name := spoken(measure))[:1].upper() + name[1:]


class Figures:
    """The fields for a node's counts and limits, their stored values, and the edits that new values make."""

    def __init__(self, node: Node) -> None:
        self.fields: list[Field] = []
        self.data: dict[str, Any] = {}
        self._stored = structure.data_of(node)
        self._counts: list[str] = []
        self._limits: dict[
            str, tuple[str, str]
        ] = {}  # by field: the limit's text, and the part before its number
        if isinstance(node.spec, CountsEvidence):
            self._add_counts(node.spec)
        if isinstance(node.spec, MeasuredEvidence):
            self._add_limits(node)

    def _add_counts(self, spec: CountsEvidence) -> None:
        for name, count in zip(self._stored["counts"], spec.counts.values(), strict=True):
            self._counts.append(name)
            subject = _subject(name)
            self._add(
                WholeField(f"events {name}", f"{subject}: how many times?", required=True), str(count.events)
            )
            self._add(
                WholeField(f"tries {name}", f"{subject}: in how many tries?", required=True), str(count.total)
            )

    def _add_limits(self, node: Node) -> None:
        others = []
        for each in requirements_of(node.spec):
            name, simple = f"limit {each.measure} {each.op}", _SIMPLE_LIMIT.fullmatch(each.text)
            if not simple or name in self._limits:
                others.append(each.text)
                continue
            self._limits[name] = each.text, simple[1]
            label = f"{_subject(each.measure)} must be {COMPARISONS[each.op]}"
            said = _CAUTION if simple[3] else f"This is not a percentage: a rate runs from 0 to 1. {_CAUTION}"
            self._add((PercentField if simple[3] else NumberField)(name, label, help=said), simple[2])
        self._add(Field("require", "Further limits", "lines", _OTHERS, group="For specialists"), others)

    def _add(self, field: Field, value: Any) -> None:
        self.fields.append(field)
        self.data[field.name] = value

    def edits(self, form: Form) -> Iterator[Edit]:
        """Yield the form's edits, with the number fields turned back into the keys of the file."""
        edits = form.edits()
        changed = {keys[-1] for keys, _ in edits}
        yield from (each for each in edits if each[0][-1] not in self.data)
        for name in self._counts:
            if changed & {f"events {name}", f"tries {name}"}:
                yield (*form.keys, "counts", name), f"{form[f'events {name}']}/{form[f'tries {name}']}"
        if changed & {"require", *self._limits}:
            texts = [
                start + form[name] if name in changed else text
                for name, (text, start) in self._limits.items()
                if form[name]
            ]
            texts += filter(None, map(str.strip, str(form.values["require"]).split("\n")))
            bare = len(texts) == 1 and not isinstance(self._stored.get("require"), list)
            yield (*form.keys, "require"), texts[0] if bare else texts or None
