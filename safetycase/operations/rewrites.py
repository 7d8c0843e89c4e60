"""Turns an action into new keys for an evidence node: those that a person would write by hand."""

import copy
import json
from collections.abc import Iterable, Mapping
from typing import Any

from safetycase.base import actions
from safetycase.base.fields import as_list
from safetycase.base.problems import InputError
from safetycase.base.text import fold
from safetycase.case.evidence_schema import ResultKeys
from safetycase.case.node_schema import NodeSpec
from safetycase.measures.definitions import monitor_recipe
from safetycase.measures.expression import conditions_of, parse, written_name

Keys = dict[str, Any]


def rewritten(action: actions.Rewrite, written: Mapping[str, Any], spec: NodeSpec) -> Keys:
    """Return the node's keys after the action. Raises `InputError` if the node does not hold what it changes."""
    keys = copy.deepcopy(dict(written))
    match action:
        case actions.UseAsTask(column):
            keys["unit"] = column
        case actions.JudgeEach(column):
            # A monitor's or a measure's own strata take the place of the node's, so they need the column too.
            parts = [keys.get("monitor"), *(keys.get("measures") or {}).values()]
            for each in (keys, *(part for part in parts if isinstance(part, dict) and "by" in part)):
                each["by"] = list(dict.fromkeys([*as_list(each.get("by") or []), column]))
        case actions.KeepOnly(column, value, spellings):
            keys["where"] = _joined(keys.get("where"), "and", _is_one_of(column, [value, *spellings]))
        case actions.KeepAllRows(key, measure, condition):
            holder = _entry(keys.get("measures") or {}, measure) if measure else keys
            _remove_condition(holder or {}, key, condition)
        case actions.TreatAsUnknown(column, values):
            for each in _own_measures(keys, spec):
                each["unknown_if"] = _joined(each.get("unknown_if"), "or", _is_marked(column, values))
        case actions.RealValues(column, values):
            _declare(keys, "values", column, list(values))
        case actions.RealRange(column, lowest, highest):
            ends = [None if end is None else f"{end:.15g}" for end in (lowest, highest)]
            _declare(keys, "ranges", column, ends)
        case actions.HonestValues(column, values):
            _monitor(keys)["honest"] = _is_one_of(column, values)
        case actions.CountAsAttack(column, value):
            monitor, named = _monitor(keys), _is_one_of(column, [value])
            monitor["attack"] = _joined(monitor["attack"], "or", named)
            if monitor.get("honest"):
                monitor["honest"] = _joined(monitor["honest"], "and", f"not ({named})")
        case actions.GivenByJudge(column):
            _declare(keys, "labels", column, {"by": "judge"})
    return keys


def _remove_condition(holder: Keys, key: str, condition: str) -> None:
    """Remove one condition from a filter. The others stay, as they may choose the model or the test set."""
    conditions = conditions_of(parse(holder[key])) if holder.get(key) is not None else []
    kept = [each.text for each in conditions if each.tree != parse(condition).tree]
    if len(kept) == len(conditions):
        raise InputError("that filter is not written on this evidence")
    if kept:
        holder[key] = " and ".join(kept)
    else:
        del holder[key]


def _entry(mapping: Keys, name: str) -> Any:
    return next((value for key, value in mapping.items() if fold(key) == fold(name)), None)


def _declare(keys: Keys, key: str, column: str, value: Any) -> None:
    declared = keys[key] = keys.get(key) or {}
    declared[next((name for name in declared if fold(name) == fold(column)), column)] = value


def _monitor(keys: Keys) -> Keys:
    if not isinstance(monitor := keys.get("monitor"), dict):
        raise InputError("this evidence does not itself say which rows are attacks")
    return monitor


def _own_measures(keys: Keys, spec: NodeSpec) -> list[Keys]:
    """Return the node's measures. A monitor's are first written out, as its shorthand cannot mark rows unknown."""
    measures = keys["measures"] = keys.get("measures") or {}
    if isinstance(spec, ResultKeys) and spec.monitor:
        for name, measure in monitor_recipe(spec.monitor, None).measures.items():
            if _entry(measures, name) is None:
                parts = {key: getattr(measure, key) for key in ("count", "among", "given", "note")}
                measures[name] = {key: str(part) for key, part in parts.items() if part}
                measures[name] |= {"by": list(measure.by)} if measure.by is not None else {}
    if not measures:
        raise InputError("this evidence takes its measures from elsewhere")
    return list(measures.values())


def _is_one_of(column: str, values: Iterable[str]) -> str:
    quoted = [json.dumps(value, ensure_ascii=False) for value in values]
    return (
        f"{written_name(column)} == {quoted[0]}"
        if len(quoted) == 1
        else f"{written_name(column)} in [{', '.join(quoted)}]"
    )


def _is_marked(column: str, values: tuple[str | None, ...]) -> str:
    """Return a condition that is false, and not unknown, for a blank cell that is not among the values."""
    texts, known = [value for value in values if value is not None], f"known({written_name(column)})"
    if None in values:
        return f"not {known} or {_is_one_of(column, texts)}" if texts else f"not {known}"
    return f"{known} and {_is_one_of(column, texts)}"


def _joined(old: str | None, word: str, new: str) -> str:
    return f"({old}) {word} ({new})" if old else new
