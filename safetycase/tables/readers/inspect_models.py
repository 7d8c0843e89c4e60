"""Finds the samples of an Inspect log that another model answered."""

import re
from collections.abc import Iterable

from safetycase.base.json_values import Json, items, mapping
from safetycase.transcript.model_names import same_model
from safetycase.transcript.shapes.inspect import agents_own, is_step

_NO_MODEL = ("none/none", "none", "")
# These are asked by a name of the user's choice, which says nothing of the one that they answer under.
_OWN_NAMES = re.compile(r"(^|/)(azure(ai)?|mockllm|sagemaker)/|arn:")


class LogModels:
    def __init__(self, named: Iterable[str]) -> None:
        self._named = list(named)
        self._compares = bool(self._named) and not any(map(_OWN_NAMES.search, self._named))
        self.others: dict[str, None] = {}  # the other names that were met
        self.met_own = False
        self._known: dict[str, bool] = dict.fromkeys(_NO_MODEL, True)

    def is_of_another(self, sample: Json) -> bool:
        """Whether one of the agent's replies came under a name that the log's header does not have."""
        if not self._compares:
            return False
        replies = [agents_own(each) for each in map(mapping, items(sample.get("messages"))) if is_step(each)]
        names = [reply.get("model") for reply in (*replies, mapping(sample.get("output")))]
        others = [name for name in names if isinstance(name, str) and not self._is_known(name)]
        self.others |= dict.fromkeys(others)
        self.met_own |= not others and not sample.get("error")
        return bool(others)

    @property
    def alias(self) -> str | None:
        """The one name that every sample was answered under. Only the case can say whether it is the same model."""
        return next(iter(self.others)) if len(self.others) == 1 and not self.met_own else None

    def _is_known(self, name: str) -> bool:
        if name not in self._known:
            self._known[name] = any(same_model(name, each) for each in self._named)
        return self._known[name]
