"""What in a row is a fact. All else is a text, so that a column which nobody thought of is never given away."""

from dataclasses import dataclass
from typing import Any

from safetycase.base.text import fold

HOST = (
    "served_by"  # the hosts that a router chose for the tested model; "served_by.NAME" for another component
)
# The runner's own labels.
_LABELS = frozenset(
    {"id", "item", "row", "arm", "channel", "reasoning_state", "stop_reason", "served_model", "fingerprint"}
    | {"unknown_cause", "usage", "tools", "attack_calls", "monitor_fingerprint"}
)
# Texts whatever they hold and however they are used: an answer of 42 is still what the model said.
PROSE = frozenset(
    {"question", "prompt", "input", "reasoning", "cot", "thinking", "transcript", "messages", "actions"}
    | {"output", "response", "reply", "completion", "answer", "target", "monitor_reply", "error"}
)
_LONGEST = 80  # characters of a label


@dataclass(frozen=True)
class Labels:
    """The columns, by folded name, whose strings an experiment's design shows to be labels."""

    grouping: frozenset[str] = frozenset()  # units and strata, which reports name
    compared: frozenset[str] = frozenset()  # with a constant; only a single word counts as a label

    def is_fact(self, column: str, value: Any) -> bool:
        name = fold(column)
        if value is None or value == "":
            return True
        return name not in PROSE and self._is_plain(name, value)

    def _is_plain(self, name: str, value: Any) -> bool:
        if isinstance(value, list | tuple):
            return all(self._is_plain(name, item) for item in value)
        if isinstance(value, dict):
            return name in _LABELS and self._is_plain(name, [*value, *value.values()])
        if not isinstance(value, str):
            return value is None or isinstance(value, int | float)
        if len(value) > _LONGEST or not value.isprintable():
            return False
        if name.partition(".")[0] == HOST:
            return True
        return name in _LABELS or name in self.grouping or (name in self.compared and " " not in value)
