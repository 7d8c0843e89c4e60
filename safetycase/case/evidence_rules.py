"""Lint rules on evidence nodes."""

from collections.abc import Iterator, Mapping

from safetycase.base.diagnostics import Diagnostic
from safetycase.base.graph import reachable
from safetycase.base.problems import InputError, Problem, and_more, suggest
from safetycase.case.evidence_schema import (
    DocumentEvidence,
    MeasuredEvidence,
    ResultsEvidence,
    UnsourcedEvidence,
    requirements_of,
)
from safetycase.case.measured import (
    horizons_of,
    out_of_range,
    ranges_of,
    recipe_of,
    terms_required,
    undefined,
)
from safetycase.case.model import Case, Node
from safetycase.measures.definitions import RowSpec
from safetycase.measures.requirement import Requirement
from safetycase.measures.tally import RATE
from safetycase.stats.interval import Interval


def sources(case: Case) -> Iterator[Diagnostic]:
    for node, spec in case.evidence():
        if node.whole and isinstance(spec, DocumentEvidence) and not spec.attested:
            message, hint = "nobody attests this document", 'add "attested: {by: ROLE, date: YYYY-MM-DD}"'
            yield Diagnostic(node.place("document", of_key=True), "missing-key", message, hint)
        if node.whole and isinstance(spec, ResultsEvidence):
            yield from _live_keys(node, spec)


def _live_keys(node: Node, spec: ResultsEvidence) -> Iterator[Diagnostic]:
    if spec.window and not spec.time:
        message, hint = "a window needs to know when each row happened", 'add "time: COLUMN"'
        yield Diagnostic(node.place("window", of_key=True), "missing-key", message, hint)
    if spec.window and spec.date:
        message, hint = "live logs are dated by their newest row", 'remove "date"'
        yield Diagnostic(node.place("date", of_key=True), "conflicting-keys", message, hint)
    if spec.window and spec.looks and not spec.since:
        message, hint = (
            "looks fall on fixed days, and nothing says when they start",
            'add "since:" with the first day of the first window',
        )
        yield Diagnostic(node.place("looks", of_key=True), "missing-key", message, hint)
    if spec.window and spec.every and not spec.looks:
        message, hint = (
            '"every" is the time between looks, and none are counted',
            'add "looks: 12", or remove it',
        )
        yield Diagnostic(node.place("every", of_key=True), "conflicting-keys", message, hint)
    for key in ("time", "since", "looks", "every"):
        if getattr(spec, key) and not spec.window:
            message, hint = f'"{key}" has no meaning without a window', 'add "window: 30d", or remove it'
            yield Diagnostic(node.place(key, of_key=True), "conflicting-keys", message, hint)


def means(case: Case) -> Iterator[Diagnostic]:
    for node, spec in case.evidence():
        if not (node.whole and isinstance(spec, ResultsEvidence)):
            continue
        for name in (name for name, each in spec.measures.items() if each.mean):
            try:
                recipe_of(spec, case.system).range_of_mean(name)
            except InputError as error:
                yield Diagnostic(
                    node.place("measures", name, "mean"), "missing-key", str(error), error.problem.hint
                )


def requirements(case: Case) -> Iterator[Diagnostic]:
    for node, spec in case.evidence():
        if not isinstance(spec, MeasuredEvidence):
            continue
        ranges = ranges_of(node, case.system)
        measures = spec.measures if isinstance(spec, RowSpec) else {}
        for key in ("require", "controls"):
            for index, requirement in enumerate(getattr(spec, key)):
                # Only the experiment can tell the range of a mean.
                if ranges is None and (own := measures.get(requirement.measure)) and own.mean:
                    continue
                # A measure with a fault of its own may be a horizon or a mean, whose limit can be above 1.
                if not node.whole and isinstance(spec, RowSpec) and requirement.limit > 1:
                    continue
                known = horizons_of(node, [requirement.measure]) or None if ranges is None else ranges
                if problem := _fault_in(requirement, known):
                    yield Diagnostic(node.place(key, index), problem.code, problem.message, problem.hint)


def _fault_in(requirement: Requirement, ranges: Mapping[str, Interval] | None) -> Problem | None:
    if ranges is not None and (problem := undefined(requirement.measure, ranges)):
        return problem
    span = (ranges or {}).get(requirement.measure)
    if (span or requirement.limit > 1) and (problem := out_of_range(requirement, span or RATE)):
        return problem
    if requirement.outcome(*((span.lower, span.upper) if span else (-1, 1))) == "met":
        hint = "tighten it" if span and span.upper != 1 else "1 means 100%: tighten it"
        return Problem(f'every result meets "{requirement.text}"', hint, code="cannot-fail")
    return None


def unrequired(case: Case) -> Iterator[Diagnostic]:
    def users(node: Node) -> list[Node]:
        return [case.nodes[each] for each in reversed(case.above(node.id, "supported_by", "rebutted_by"))]

    def through_strategies(user: Node) -> list[Node]:
        return users(user) if user.kind == "strategy" else []

    for node, spec in case.evidence():
        if not node.whole or requirements_of(spec) or isinstance(spec, UnsourcedEvidence | DocumentEvidence):
            continue
        for user in reachable(users(node), through_strategies):
            uses_it = any(term.evidence == node.id for term in terms_required(user))
            if user.kind != "strategy" and user.whole and not uses_it:
                message = f'"{node.id}" has no requirement, so any result would do for "{user.id}"'
                hint = 'add one, such as "require: catch_rate >= 90%", or use it in that claim\'s formula'
                yield Diagnostic(node.place(), "missing-requirement", message, hint)
                break


def dependencies(case: Case) -> Iterator[Diagnostic]:
    for node in case.nodes.values():
        for index, part in enumerate(node.spec.__dict__.get("depends_on") or ()):
            if part not in case.system.parts:
                message = f'the system has no "{part}"'
                hint = (
                    suggest(part, case.system.parts, "the parts") or 'add it under "system" in the root file'
                )
                yield Diagnostic(node.place("depends_on", index), "unknown-part", message, hint)


def expiry(case: Case) -> Iterator[Diagnostic]:
    ageless = [node for node, spec in case.evidence() if node.whole and case.max_age(spec) is None]
    if ageless:
        message = f'"{ageless[0].id}"{and_more(len(ageless), 1)} will never go stale'
        yield Diagnostic(ageless[0].place(), "no-expiry", message, 'add "policy: {max_age: 90d}" to the case')
