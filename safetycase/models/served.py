"""Checks that the model that answers is the one that the case names."""

from typing import Any

from safetycase.base.json_values import items, mapping
from safetycase.models.providers import Part
from safetycase.transcript.model_names import same_model

OTHER_MODEL = "another model answered"


class ServedNames:
    def __init__(self, part: Part) -> None:
        self._asked, self._deployment = str(part.model), part.preset.deployments
        self._declared = part.served_as
        self._names = [self._asked, *part.served_as]
        self._seen: dict[str, bool] = {}

    def lacking(self, listing: Any) -> list[str]:
        """What the server has, if its listing shows that it lacks the model. Some answer to any name, and echo it."""
        entries = [entry for entry in map(mapping, items(mapping(listing).get("data"))) if "id" in entry]
        # Azure lists the models that can be deployed, and a request names a deployment.
        self._deployment |= any("lifecycle_status" in entry for entry in entries)
        if self._deployment:
            return []
        ours = [entry for entry in entries if any(map(self._is_known, _names_of(entry)))]
        # vLLM answers under the first of its names for one set of weights. An adapter has a root of its own.
        roots = [entry["root"] for entry in ours if entry.get("root")]
        for entry in [*ours, *(entry for entry in entries if entry.get("root") in roots)]:
            self._names += _names_of(entry)
        ids = [str(entry["id"]) for entry in entries]
        is_whole = not mapping(listing).get("has_more") and not any("*" in name for name in ids)
        return ids if is_whole and not ours else []

    def accepts(self, served: str | None) -> bool:
        """A name without a snapshot's date stands for the first snapshot that answers, and for no other."""
        if served is None:
            return True
        if served not in self._seen:
            if self._deployment and not self._declared and not self._seen:
                self._names.append(served)
            names = served.split(", ")  # a stream may change hands on its way
            earlier = [name for name, accepted in self._seen.items() if accepted]
            self._seen[served] = served in self._declared or all(
                self._is_known(name) and not any(self._is_other_snapshot(name, each) for each in earlier)
                for name in names
            )
        return self._seen[served]

    def _is_known(self, name: str) -> bool:
        return any(same_model(name, known) for known in self._names)

    def _is_other_snapshot(self, name: str, earlier: str) -> bool:
        return (
            same_model(name, self._asked)
            and same_model(earlier, self._asked)
            and not same_model(name, earlier)
        )


def _names_of(entry: dict[str, Any]) -> list[str]:
    return [
        str(name) for name in (entry["id"], *items(entry.get("aliases")), entry.get("canonical_slug")) if name
    ]
