"""Where a form's evidence goes: under a claim as a new node, or into a node that is already there."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from flask import request
from werkzeug import Response

from safetycase.base.problems import InputError, shortened
from safetycase.case.evidence_schema import EvidenceSpec
from safetycase.case.model import Node
from safetycase.workbench import structure
from safetycase.workbench.argument import saved
from safetycase.workbench.forms import Form
from safetycase.workbench.measuring.stored import can_correct
from safetycase.workbench.pages import this_node
from safetycase.workbench.workspace import Edit


def is_placeholder(node: Node) -> bool:
    return isinstance(node.spec, EvidenceSpec) and node.spec.source is None


@dataclass(frozen=True)
class Target:
    about: Node  # the claim that gets new evidence, or the evidence to change
    is_new: bool

    @classmethod
    def of_request(cls) -> "Target":
        if "under" in request.args:
            return cls(this_node("under"), is_new=True)
        if not (is_placeholder(node := this_node()) or can_correct(node)):
            raise InputError("this form cannot change that evidence", "use Change on its page")
        return cls(node, is_new=False)

    @property
    def node(self) -> Node | None:
        return None if self.is_new else self.about

    @property
    def was(self) -> dict[str, Any]:
        return {} if self.is_new else structure.data_of(self.about)

    @property
    def query(self) -> dict[str, Any]:
        return {"under" if self.is_new else "node": self.about.id}

    def _key(self, data: Mapping[str, Any]) -> str:
        return structure.new_key(self.about, data["evidence"]) if self.is_new else self.about.key

    def id_of(self, data: Mapping[str, Any]) -> str:
        return structure.prefix_of(self.about) + self._key(data) if self.is_new else self.about.id

    def edits(self, form: Form, data: Mapping[str, Any]) -> list[Edit]:
        """Return the edits that give the evidence these keys. A value of None removes its key."""
        form.keys = ("argument", key := self._key(data))  # so that a fault in a key is shown at its field
        if self.is_new:
            return structure.added(self.about, "evidence", key, {k: v for k, v in data.items() if v})
        return [((*form.keys, k), v) for k, v in data.items() if v != self.was.get(k)]

    def save(self, form: Form, data: Mapping[str, Any]) -> Response | None:
        """Save and pin the evidence, and go to its page. Return None if the form now has errors."""
        label = f"{'Added' if self.is_new else 'Changed'} the evidence “{shortened(data['evidence'], 60)}”"
        edit = form.save(label, self.about.document, self.edits(form, data))
        return saved(edit, self.id_of(data), pins=(self.id_of(data),)) if edit else None
