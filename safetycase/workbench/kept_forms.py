"""Showing a form again when its route could not even build it, as when the case has become malformed."""

from typing import NamedTuple

from flask import request

from safetycase.workbench.forms import Field, Typed
from safetycase.workbench.pages import address, workspace

# The fields of the forms that a node's page writes out by hand.
_PLAIN = (Field("text", "Your comment", "text"), Field("by", "Your name"), Field("reason", "Reason"))


class KeptForm(NamedTuple):
    fields: list[Field]
    values: dict[str, Typed]
    hidden: list[tuple[str, str]]  # all else that was sent, to be sent again
    errors: dict[str, object]


def kept_form() -> KeptForm | None:
    """Return the form that this request sent, as its user filled it in. Return None if it had no fields."""
    if request.method != "POST":
        return None
    sent = request.form
    fields = workspace().shown_fields.get(address()) or [each for each in _PLAIN if each.name in sent]
    values: dict[str, Typed] = {
        each.name: sent.getlist(each.name) if each.type == "choices" else sent.get(each.name, "")
        for each in fields
    }
    hidden = [(name, value) for name, value in sent.items(multi=True) if name not in (*values, "once")]
    return KeptForm(list(fields), values, hidden, {}) if fields else None
