"""Evidence from a guard's log: how a node is recognised as such, and the measures that it then has."""

import glob
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePath
from typing import Any

from pydantic import model_validator

from safetycase.base import limits
from safetycase.base.fields import FieldError, as_list
from safetycase.base.files import beside
from safetycase.base.guard_files import INDEX, LOG_NAME, is_guard_log, logs_in
from safetycase.case.evidence_schema import ResultsEvidence, parse_patterns
from safetycase.measures.definitions import Recipe, conflict, measure
from safetycase.measures.expression import parse
from safetycase.measures.oversight import with_oversight

DEFAULT_WINDOW = "30d"
_STEP = 'event == "step"'
_MEASURES = {
    "flag_rate": measure(
        count="flagged", among=_STEP, unknown_if="not monitored", note="steps that the monitor flagged"
    ),
    "monitored_share": measure(count="monitored", among=_STEP, note="steps that the monitor scored"),
    "unchecked_release_rate": measure(
        count="allowed and (flagged or not monitored)",
        among=_STEP,
        unknown_if="shadow",
        note="steps that went out although they were flagged or had no score",
    ),
    "drill_catch_rate": measure(
        count="flagged and monitored", among='event == "drill"', note="drills that the monitor caught"
    ),
}
_TIMELY = "timely_response_rate"
# These say what the guard and its operators did. The log records all of that, so they are counted exactly.
_EXACT = frozenset({"monitored_share", "unchecked_release_rate", _TIMELY})
_OVERSIGHT = {"flagged": "flagged", "flagged_at": "time", "responded_at": "responded_at"}


class GuardLogEvidence(ResultsEvidence):
    """Evidence from a guard's log. It is live unless the node gives a `date` or names single files."""

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, written: dict[str, Any]) -> dict[str, Any]:
        for key in ("monitor", "rows", "explode", "join", "read_as"):
            if key in written:
                raise conflict(key, f'"{key}" has no meaning for a guard\'s log', "remove it")
        keys = dict(written)
        grows = not all(LOG_NAME.fullmatch(PurePath(path).name) for path in _paths(written))
        if keys.keys() & {"window", "time", "since", "looks"} or (grows and "date" not in keys):
            keys = {"window": DEFAULT_WINDOW, **keys, "time": "time"}
        if isinstance(oversight := keys.get("oversight"), dict) and "within" in oversight:
            keys["oversight"] = _OVERSIGHT | oversight
        return keys

    @property
    def exact_measures(self) -> frozenset[str]:
        """The measures that allow nothing for sampling."""
        return _EXACT.difference(self.measures)

    def recipe(self) -> Recipe:
        """Return the built-in measures. Only steps are traffic, whatever `oversight` says."""
        recipe = Recipe(unit=("session",), measures=_MEASURES, values={"event": ("step", "drill", "refused")})
        if not self.oversight:
            return recipe
        given = with_oversight(Recipe(), self.oversight)
        own = {name: each.model_copy(update={"among": parse(_STEP)}) for name, each in given.measures.items()}
        return replace(recipe, columns=given.columns, measures=_MEASURES | own)


def exact_measures(spec: object) -> frozenset[str]:
    """Return the measures of a node that are a census even if the node as a whole is not."""
    return spec.exact_measures if isinstance(spec, GuardLogEvidence) else frozenset()


def is_rolling(spec: object) -> bool:
    """Return whether a node is a guard's log that may be judged at any moment, as it has no fixed looks."""
    return isinstance(spec, GuardLogEvidence) and bool(spec.window) and not (spec.looks or spec.census)


def results_type(keys: Mapping[str, Any], file: Path) -> type[ResultsEvidence]:
    """Return the type of a node that has `results`, given its keys as `file` writes them.

    The files say whether they are a guard's. Until a guard has written any, the measures that the node asks for do.
    """
    paths = _paths(keys)
    possible = [path for path in paths if PurePath(path).suffix in ("", ".jsonl", ".*")]
    found = [_holds_guard_log(file, path) for path in possible]
    awaited = bool(paths) and found.count(None) == len(paths) and _asks_for_guard_measures(keys)
    return GuardLogEvidence if any(found) or awaited else ResultsEvidence


def _paths(keys: Mapping[str, Any]) -> list[str]:
    try:
        return [each.path.replace("\\", "/") for each in parse_patterns(keys.get("results"))]
    except FieldError:  # reading the node reports it
        return []


def _holds_guard_log(file: Path, written: str) -> bool | None:
    """Return whether a path or a glob leads to a guard's log, or None if it names no file."""
    if os.path.lexists(path := beside(file, written)):
        paths = [path]
    else:
        names = glob.iglob(written.replace("\0", ""), root_dir=beside(file, "."), recursive=True)  # noqa: PTH207
        paths = [beside(file, name) for name in islice(names, limits.RESULTS_FILES)]
    folders = [each for each in paths if each.is_dir()]
    files = [each for each in paths if not each.is_dir()]
    if (
        any(each.name == INDEX or LOG_NAME.fullmatch(each.name) for each in files)
        or any(map(is_guard_log, files[:1]))
        or any((each / INDEX).exists() or logs_in(each) for each in folders)
    ):
        return True
    return False if files else None


def _asks_for_guard_measures(keys: Mapping[str, Any]) -> bool:
    """Return whether a node needs measures that it does not define, and that a guard's log would give it."""
    own, oversight = keys.get("measures"), keys.get("oversight")
    if "monitor" in keys or (oversight is not None and not isinstance(oversight, dict)):
        return False
    if oversight is not None:
        return oversight.keys() == {"within"}
    required = " ".join(str(each) for key in ("require", "controls") for each in as_list(keys.get(key)))
    defined = {str(name).casefold() for name in own} if isinstance(own, dict) else set()
    return bool((_MEASURES.keys() - defined) & {*re.findall(r"\w+", required.casefold())}) or not (
        own or required
    )
