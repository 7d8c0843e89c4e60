"""Each margin at every recorded look, by today's limits. It reads nothing beyond the assessment."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from safetycase.case.evidence_schema import EvidenceSpec, requirements_of
from safetycase.case.measured import ranges_of
from safetycase.case.model import Term
from safetycase.evidence.history.looks import NOW
from safetycase.evidence.history.questions import written
from safetycase.evidence.observation import Look, Measured, WrittenFormula
from safetycase.measures.requirement import Formula, Requirement
from safetycase.measures.tally import DIFFERENCE, HORIZON, RATE, Counted, Reported
from safetycase.verdict.assessment import (
    Assessment,
    Bound,
    EvidenceResult,
    FormulaResult,
    LookResult,
    NodeResult,
    RequirementResult,
)
from safetycase.verdict.formulas.history import limit_of
from safetycase.verdict.formulas.judging import FormulaProgress, Judging, Seen
from safetycase.verdict.margins.margin import Margin, endless, margin_of
from safetycase.verdict.margins.series import EARLIER, Point, PointKind, Series

_MOST_FIELDS, _LONGEST_NAME = 3, 100  # in a point's label


def histories(assessment: Assessment, result: NodeResult, *, least: int = 2) -> list[Series]:
    """Return a series for each requirement or formula of a node that has at least `least` points."""
    if not result.formulas and len(result.evidence.looks if result.evidence else ()) < least:
        return []
    found = [*_of_requirements(assessment, result, least)]
    found += (_of_formula(assessment, result, each, least) for each in result.formulas)
    return [series for series in found if len(series.points) >= least]


def evidence_under(result: NodeResult, formula: Formula) -> list[str]:
    """Return the ids of the evidence nodes that a formula uses."""
    values = (result.node.let[name.casefold()] for name in formula.names)
    return list(dict.fromkeys(value.evidence for value in values if isinstance(value, Term)))


def formula_margin(
    assessment: Assessment, claim: NodeResult, formula: Formula, seen: Mapping[str, Measured]
) -> Margin | None:
    """Return a formula's margin if its evidence had come out as in `seen`, at a first look."""
    judging = Judging(assessment.case, claim.node, formula, claim.alpha, assessment.nodes)
    return margin_of(judging.evaluated(FormulaProgress({key: Seen(each) for key, each in seen.items()})))


def _own_looks(evidence: EvidenceResult | None) -> list[LookResult]:
    """Return the looks that have figures."""
    return [
        each
        for each in (evidence.looks if evidence else ())
        if not each.look.borrowed
        and (_recorded(each.look) or (each.look.run.measured if each.look.run else each.deciding))
    ]


def _recorded(look: Look) -> Mapping[str, tuple[float, float]]:
    return next((entry.bounds for entry in reversed([*look.entries.values()]) if entry.bounds), {})


def _of_requirements(assessment: Assessment, result: NodeResult, least: int) -> Iterator[Series]:
    spec = result.node.spec
    if not isinstance(spec, EvidenceSpec) or len(looks := _own_looks(result.evidence)) < least:
        return
    labels = _labels([each.look for each in looks])
    for required in requirements_of(spec):
        margins = (_margin_at(assessment, result, each, required) for each in looks)
        points = (
            _point(assessment, each, label, margin)
            for each, label, margin in zip(looks, labels, margins, strict=True)
            if margin
        )
        yield Series(result.node.id, required.text, tuple(points))


def _margin_at(
    assessment: Assessment, result: NodeResult, look: LookResult, required: Requirement
) -> Margin | None:
    if found := next((each for each in look.requirements if each.requirement == required), None):
        return margin_of(found)
    if not (ends := _recorded(look.look).get(required.measure)):
        return None
    bound = _recorded_bound(assessment, result, look, required.measure)
    return margin_of(RequirementResult(required, required.outcome(*ends), bound))


def _recorded_bound(assessment: Assessment, result: NodeResult, look: LookResult, name: str) -> Bound:
    """Return the bound that the ledger keeps of a look whose rows are gone, in the unit of today's measure."""
    lower, upper = _recorded(look.look)[name]
    if today := result.measures.get(name):
        span = today.span
    else:
        span = (ranges_of(result.node, assessment.case.system) or {}).get(
            name, HORIZON if upper > 1 else RATE
        )
        span = None if span in (RATE, DIFFERENCE) else span
    return Bound(0, 0, 0, 0, None, lower, upper, look.alpha, "reported", span=span)


def _point(assessment: Assessment, result: LookResult, label: str, margin: Margin) -> Point:
    look, run = result.look, result.look.run
    kind: PointKind = "pin"
    if run:
        kind = "pilot" if run.pilot else "run"
    elif look.last and look.last.kind in ("run", "window"):
        kind = look.last.kind
    day = assessment.as_of if look.time == NOW else look.time.date()
    return Point(
        kind,
        label,
        margin,
        (look.last and look.last.dated) or day,
        look.data if kind in ("run", "pilot") else None,
        deciding=result.deciding,
        set_aside=bool(run and run.withdrawn is not None),
        # A pilot is often too small to show its controls.
        invalid=result.outcome == "invalid" and kind != "pilot",
    )


def _labels(looks: Sequence[Look]) -> list[str]:
    """Return, for each look, the fields of the system in which the looks differ."""
    changes = [
        {each.name: each for each in look.run.changes if not each.of_experiment} if look.run else {}
        for look in looks
    ]
    today = {name: change.new for each in changes for name, change in each.items()}
    values = [{**today, **{name: change.old for name, change in each.items()}} for each in changes]
    varying = [name for name in today if len({each[name] for each in values}) > 1]
    # A prompt or a digest is no name, so such a field only marks the system as an earlier one.
    named = [name for name in varying if all(_is_name(each[name]) for each in values)][:_MOST_FIELDS]
    labels = []
    for look, own in zip(looks, values, strict=True):
        if not look.run:  # the ledger keeps only a digest of each field
            parts, earlier = [], any(not name.startswith("experiment ") for name in look.changed or ())
        else:
            parts = [_field(name, own[name], len(named)) for name in named]
            earlier = any(own[name] != today[name] for name in varying if name not in named)
        labels.append(", ".join([*parts, *([EARLIER] if earlier else [])]))
    return labels


def _is_name(value: str | None) -> bool:
    return value is None or (len(value) <= _LONGEST_NAME and "sha256:" not in value and "\n" not in value)


def _field(name: str, value: str | None, fields: int) -> str:
    return value if value and fields == 1 and name.endswith(".model") else f"{name}={value or 'unset'}"


def _of_formula(assessment: Assessment, claim: NodeResult, today: FormulaResult, least: int) -> Series:
    """Give the formula a point for each look at one of its terms, with the others' looks at the same system."""
    formula = today.formula
    looks = {each: _own_looks(assessment.nodes[each].evidence) for each in evidence_under(claim, formula)}
    if sum(map(len, looks.values())) - len(looks) + 1 < least:
        return Series(claim.node.id, formula.text, ())
    labelled = [
        (node_id, each, label)
        for node_id, own in looks.items()
        for each, label in zip(own, _labels([each.look for each in own]), strict=True)
    ]
    points: dict[tuple[int, ...], Point] = {}
    for node_id, look, label in sorted(labelled, key=lambda each: each[1].look.time):
        partners = {other: look if other == node_id else _partner(look, own) for other, own in looks.items()}
        used = {other: each for other, each in partners.items() if each}
        key = tuple(map(id, partners.values()))
        deciding = all(each and each.deciding for each in partners.values())
        margin = margin_of(today) if deciding else _formula_at(assessment, claim, formula, look, partners)
        if margin and key not in points:
            point = _point(assessment, look, label, margin)
            borrowed = tuple(other for other in looks if other not in used)
            points[key] = replace(point, deciding=deciding, borrowed=borrowed)
    return Series(claim.node.id, formula.text, tuple(points.values()))


def _partner(look: LookResult, others: Sequence[LookResult]) -> LookResult | None:
    """Return the other evidence's look at the same system: the last before this one, or else the next."""
    mine = _system(look.look)
    alike = [
        each
        for each in others
        if not (each.look.run and each.look.run.withdrawn is not None)
        and all(mine.get(name, value) == value for name, value in _system(each.look).items())
    ]
    alike = [each for each in alike if each.look.is_try == look.look.is_try] or alike
    earlier = [each for each in alike if each.look.time <= look.look.time]
    return earlier[-1] if earlier else next(iter(alike), None)


def _system(look: Look) -> dict[str, str]:
    setting = look.run.setting if look.run else look.last.setting if look.last else {}
    return {name: value for name, value in setting.items() if not name.startswith("experiment ")}


def _formula_at(
    assessment: Assessment,
    claim: NodeResult,
    formula: Formula,
    look: LookResult,
    partners: Mapping[str, LookResult | None],
) -> Margin | None:
    seen = {}
    for node_id, each in partners.items():
        evidence = assessment.nodes[node_id].evidence
        assert evidence
        if each is None or each.deciding:
            seen[node_id] = evidence.observation.measured
        elif each.look.run and each.look.run.measured:
            seen[node_id] = each.look.run.measured
        else:
            bounds = _recorded(each.look).items()
            seen[node_id] = Measured({name: Counted({"": Reported(*ends, 1.0)}) for name, ends in bounds})
    margin = formula_margin(assessment, claim, formula, seen)
    if not margin or all(each.counted for each in margin.readings.values()):
        return margin
    return _as_recorded(margin, claim, formula, look.look)


def _as_recorded(margin: Margin, claim: NodeResult, formula: Formula, look: Look) -> Margin:
    """Prefer the figure that the ledger has for this formula, as its terms shared α and their own bounds did not."""
    now, figures = limit_of(WrittenFormula(formula, claim.node.let)), look.last.figures if look.last else ()
    for figure, then in zip(figures, written((each.formula for each in figures), "", ""), strict=True):
        if limit_of(then).measure == now.measure and figure.lower is not None and figure.upper is not None:
            outcome = now.outcome(figure.lower, figure.upper)
            return replace(margin, lower=endless(figure.lower), upper=endless(figure.upper), outcome=outcome)
    return margin
