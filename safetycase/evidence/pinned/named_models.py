"""Finds which of the system's models a set of results names. The others are known only on the author's word."""

from collections.abc import Sequence

from safetycase.case.system import System
from safetycase.evidence.files.results import ResultSet
from safetycase.evidence.models import answers_as
from safetycase.tables import names


def named_models(results: ResultSet, system: System, parts: Sequence[str]) -> frozenset[str]:
    """Return the components whose model is named in a log's header, or in a column of models."""
    columns = {**results.table.others, **results.table.columns}

    def in_column(name: str, part: str) -> list[str]:
        own = names.own(name)
        of_models = names.MODEL.fullmatch(own) or ("model" in own and part.lower() in own)
        values = columns[name].values if of_models else []
        return [value for value in values if isinstance(value, str)]

    def is_named(part: str) -> bool:
        labels = [model for _, model in results.models]
        labels += [label for name in columns for label in in_column(name, part)]
        return any(answers_as(system, part, label) for label in labels)

    return frozenset(part for part in parts if system.fields(part).get("model") and is_named(part))
