"""Resolves `ID.MEASURE.at` in `let`: the success rate at which a horizon is taken."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from safetycase.base import limits
from safetycase.base.diagnostics import Diagnostic, MalformedError
from safetycase.base.fields import FieldError, parse_share
from safetycase.base.problems import InputError
from safetycase.case.evidence_schema import ExperimentEvidence, ResultsEvidence, UnsourcedEvidence
from safetycase.case.files import ReadDocument
from safetycase.case.measured import HORIZONS_OF_KINDS
from safetycase.case.model import Node

DEFAULT_AT = 0.1  # for an experiment's `horizon` key


def resolve_horizon_rates(nodes: dict[str, Node], read: ReadDocument) -> Iterator[Diagnostic]:
    """Put each horizon's `at` in the `let` that names it, and report those that name no horizon."""
    for node in [each for each in nodes.values() if each.horizon_rates]:
        let = dict(node.let)
        for name, term in node.horizon_rates.items():
            # A missing or faulty source is reported with its evidence, without which the formula is never met.
            with suppress(InputError, MalformedError, OSError, FieldError):
                if (at := _rate_of(nodes[term.evidence], term.measure, read)) is not None:
                    let[name] = at
                elif nodes[term.evidence].whole:
                    hint = 'define the horizon, or bind a rate such as "ID.success_rate"'
                    message = f'"{term}" is not a horizon, so it has no "at"'
                    yield Diagnostic(node.place("let", name), "bad-formula", message, hint)
        nodes[node.id] = replace(node, let=let)


def _rate_of(evidence: Node, measure: str, read: ReadDocument) -> float | None:
    spec = evidence.spec
    if isinstance(spec, ResultsEvidence | ExperimentEvidence) and measure in spec.measures:
        return spec.measures[measure].at
    if isinstance(spec, UnsourcedEvidence):
        raise InputError("the evidence has no source yet")
    if not isinstance(spec, ExperimentEvidence):
        return None
    data = read(evidence.path(spec.eval), limits.YAML_VALUES).data
    if not (isinstance(data, dict) and "kind" in data):
        raise InputError("the file is not an experiment")
    own = _under(data, "measures") or {}
    if names := [name for name in own if str(name).casefold() == measure]:
        defined = _under(own, names[0]) or {}
        return parse_share(defined["at"]) if "at" in defined else None
    if measure in HORIZONS_OF_KINDS and (horizon := _under(data, "horizon")) is not None:
        return parse_share(horizon["at"]) if "at" in horizon else DEFAULT_AT
    return None


def _under(data: object, key: str) -> Mapping[str, object] | None:
    return found if isinstance(data, dict) and isinstance(found := data.get(key), dict) else None
