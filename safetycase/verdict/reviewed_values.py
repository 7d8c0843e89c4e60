"""The values that a review keeps, and the sentences that tell a reviewer how they have changed since."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from safetycase.base.files import digest_text
from safetycase.base.problems import InputError, and_more
from safetycase.case.evidence_schema import EvidenceSpec, ExperimentEvidence, requirements_of, window_days
from safetycase.case.meaning import fingerprint, heading_meaning, node_meaning
from safetycase.case.model import Case, Node
from safetycase.case.system import Change, differences
from safetycase.evidence.cache import Cache
from safetycase.evidence.coverage import system_identity
from safetycase.evidence.history.checks import checks_of
from safetycase.records.reviews import Values
from safetycase.stats.rounding import exact_percent, given
from safetycase.verdict.assessment import Assessment, EvidenceResult, MeasureResult

_LONGEST = 200  # characters. Of a longer value, a review keeps only the digest, unless it is a node's wording
_MOST_SHOWN = 8
_ITSELF = ""  # in place of a measure's name, for the values of the subject itself


def values_of(case: Case, assessment: Assessment, cache: Cache) -> Values:
    """Return the values that a reviewer sees. `case` is the case as written, without any minimum policy."""
    policy = case.policy
    settings = {
        "confidence": exact_percent(policy.confidence),
        "max_age": None if policy.max_age is None else f"{policy.max_age}d",
        "review": sorted(policy.review) or None,
        "signers": policy.signers,
    }
    values = {
        "the heading": {_ITSELF: _kept(heading_meaning(case))},
        "the policy": {_ITSELF: _kept(settings)},
    }
    for name, value in system_identity(case, cache).items():
        values[f"system.{name}"] = {_ITSELF: _kept({_ITSELF: value})}
    for node in case.nodes.values():
        written = node.document.data["argument"][node.key]
        keys = {key: written.get(key) for key in node_meaning(node)}
        evidence = assessment.nodes[node.id].evidence
        if evidence and isinstance(node.spec, EvidenceSpec):
            keys |= {"require": None, "counts": None}  # these are kept with their measures
            keys |= _source(case, node, node.spec, evidence, cache)
            lines = checks_of(case, node.id, evidence.observation, cache)
            keys["checks of labels"] = sum(len(line.answers) for line in lines) if lines else None
            values[node.id] = {**_measures(node.spec, evidence), _ITSELF: _kept(keys)}
        else:
            values[node.id] = {_ITSELF: _kept(keys)}
        values[node.id][_ITSELF][node.kind] = " ".join(node.text.split())
    return values


def _source(
    case: Case, node: Node, spec: EvidenceSpec, evidence: EvidenceResult, cache: Cache
) -> dict[str, Any]:
    seen = evidence.observation
    if isinstance(spec, ExperimentEvidence):
        from safetycase.evidence.runs.runnable import Runnable  # slow to import

        with suppress(InputError):
            return {"run": seen.deciding, "experiment": Runnable(case, node, spec, cache).experiment.identity}
    elif seen.files and not window_days(spec):
        return {"the data": fingerprint(sorted(file.digest for file in seen.files))}
    return {}


def _measures(spec: EvidenceSpec, evidence: EvidenceResult) -> dict[str, dict[str, str]]:
    kept: dict[str, dict[str, str]] = defaultdict(dict)
    for name in dict.fromkeys(each.measure for each in requirements_of(spec)):
        required = sorted((each.op, each.limit) for each in requirements_of(spec) if each.measure == name)
        is_mean = name in evidence.measures and evidence.measures[name].span is not None
        kept[name]["comparison"] = " and ".join(op for op, _ in required)
        kept[name]["limit"] = " and ".join((given if is_mean else exact_percent)(at) for _, at in required)
    if not window_days(spec):  # the rows of live logs change daily, and a review does not cover them
        for name, measure in evidence.measures.items():
            kept[name]["results"] = _results(measure)
    return kept


def _results(measure: MeasureResult) -> str:
    if not measure.total and measure.informative:
        return f"{exact_percent(measure.lower)} to {exact_percent(measure.upper)}"
    if measure.is_horizon:
        said = ", ".join(
            f"{each.count}/{each.total} at {given(level)}" for level, each in measure.levels.items()
        )
        said = f"{measure.count}/{measure.total}" if len(measure.levels) > 12 or not said else said
    elif measure.span is not None:
        said = (
            f"a mean of {measure.estimate:.4g} in {measure.total}" if measure.estimate is not None else "none"
        )
    elif measure.lost is not None:
        said = f"{measure.count} better and {measure.lost} worse of {measure.total}"
    else:
        said = f"{measure.count}/{measure.total}"
    return f"{said} ({measure.unknown} unknown)" if measure.unknown else said


def _kept(fields: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Return the fields as one line of text each, by dotted name."""
    kept: dict[str, str] = {}
    for key, value in fields.items():
        if isinstance(value, Mapping):
            kept |= _kept(value, f"{prefix}{key}.")
        elif value is not None:
            text = " ".join((", ".join(map(str, value)) if isinstance(value, list) else str(value)).split())
            kept[f"{prefix}{key}"] = abridged(text)
    return kept


def abridged(text: str) -> str:
    """Return a short text as it is, and the digest of a long one."""
    return text if len(text) <= _LONGEST else digest_text(text)


def value_changes(then: Values, now: Values, subjects: Collection[str]) -> Iterator[str]:
    """Describe how these subjects changed, as in "red-team (miss): limit 5% → 15%, results 2/200 → 7/200"."""
    for subject in subjects:
        old, new = then.get(subject, {}), now.get(subject, {})
        if not (old and new) and not subject.startswith("system."):
            yield f"{subject}: added" if new else subject
            continue
        for measure in {**new, **old}:
            if changes := differences(_kept(old.get(measure, {})), _kept(new.get(measure, {}))):
                said = ", ".join(map(_worded, changes[:_MOST_SHOWN])) + and_more(len(changes), _MOST_SHOWN)
                yield f"{subject} ({measure}): {said}" if measure else f"{subject}: {said}"


def _worded(change: Change) -> str:
    old, new = ("none" if value is None else value for value in (change.old, change.new))
    how = "changed" if "sha256:" in old + new else f"{old} → {new}"
    return f"{change.name} {how}".lstrip()
