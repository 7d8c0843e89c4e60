"""The verdict box: all that a board must see on the first screen. It names things by their titles."""

import datetime as dt
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from safetycase.base.problems import counted, shortened
from safetycase.report.document.blocks import Badge, Inline, Lapse, Rich, Span, Verdict, joined
from safetycase.report.document.bounds import WORST_FIRST, claimed, deciding_formula, demand, formula_demand
from safetycase.report.document.horizons import formula_figure, level, low_horizons, scaled_horizon, with_unit
from safetycase.report.document.kinds import tallied
from safetycase.report.document.references import Wording, anchor, cite_all, see_more, sentence, title_of
from safetycase.report.document.trust import trust
from safetycase.stats.rounding import exact_percent, three_digits
from safetycase.verdict import words
from safetycase.verdict.assessment import Assessment, FormulaResult, TermResult
from safetycase.verdict.expiry import Expiry
from safetycase.verdict.timeline import relied_on

_NOTICES, _ENDING, _RESTS = 3, 4, 6  # how many of each are listed
_LEADS = {"accepted risk": "Accepted: ", "assumption": "Assumed: ", "judgement": "Judged: "}
_HEADLINES = {"supported": "Supported", "unsupported": "Not supported", "refuted": "Refuted"}
_MEANINGS = {
    "supported": "The evidence meets the limits that the case sets itself, at {} confidence, if what it rests "
    "on is true. That is not the chance that the system is safe.",
    "unsupported": "The evidence does not establish the claim at {} confidence. Do not rely on this case.",
    "refuted": "At {} confidence, the evidence rules out a requirement that the claim depends on. "
    "Do not rely on this case: the system or the claim has to change.",
}
_EXPIRED = (
    "What it needs is out of date. Do not rely on this case until that is renewed and it is judged again."
)
_NOT_SHOWN_UNSAFE = "That does not show that the system is unsafe."


def verdict(assessment: Assessment, wording: Wording) -> Verdict:
    badge = Badge.of(assessment.verdict, _HEADLINES[assessment.verdict])
    said = _MEANINGS[assessment.verdict].format(exact_percent(assessment.confidence))
    if assessment.supported and assessment.unmet_policy:
        badge = Badge.of("challenged", "Supported, but policy is not met")
    elif assessment.timeline.expired_after:
        badge, said = Badge.of("unsupported", "Not supported: expired"), _EXPIRED
    failed = {step.node for step in assessment.steps if assessment.nodes[step.node].status == "failed"}
    if failed and assessment.verdict == "unsupported":
        said += (
            f" {counted(len(failed), 'piece')} of evidence failed outright, which more samples will not mend."
        )
    elif assessment.verdict == "unsupported":
        said += f" {_NOT_SHOWN_UNSAFE}"
    facts = [
        ("Take care", joined(list(_cautions(assessment)), "; ")),
        _risk(assessment),
        ("Last valid day", _validity(assessment)),
        ("It rests on" if assessment.supported else "It would rest on", _rests_on(assessment)),
    ]
    warnings = list(_warnings(assessment, wording))
    return Verdict(badge, [said], warnings, [row for row in facts if row[1]], list(_lapses(assessment)))


def _item(assessment: Assessment, node_id: str, style: Literal["item", "detail"], lead: str = "") -> Span:
    return Span(f"\n– {lead}{title_of(assessment.nodes[node_id].node, 100)}", style, target=anchor(node_id))


def _cautions(assessment: Assessment) -> Iterator[Inline]:
    """Each is spelled out under the box."""
    if assessment.rests_on.synthetic:
        yield Span("Made-up evidence, which says nothing about a real model", "strong")
    if assessment.unmet_policy:
        yield Span(f"{counted(len(assessment.unmet_policy), 'demand')} of policy not met", target="actions")
    if assessment.withheld:
        yield Span("Texts are withheld", target="withheld")


def _risk(assessment: Assessment) -> tuple[str, Rich]:
    if not (found := deciding_formula(assessment)):
        return "Risk", _nearest_requirement(assessment)
    node_id, result = found
    used = (assessment.nodes[term.source.evidence] for term in result.terms if term.source)
    # Its figure may be within the limit while evidence that it uses does not hold.
    waiting = result.outcome == "inconclusive" and not all(each.holds for each in used)
    side = words.formula_bound(result)
    said: list[Inline] = [sentence(str(side))]
    if isinstance(side, words.Extreme) and result.lower is not None and result.upper is not None:
        figure = three_digits(
            result.upper if side.upper else result.lower,
            "up" if side.upper else "down",
            result.limit,
            share=result.share,
            may_equal=result.outcome == "met" and result.formula.op.endswith("="),
        )
        figure = formula_figure(result, figure)
        side = words.Extreme(side.upper, figure + (f" per {shortened(result.per, 40)}" if result.per else ""))
        claim = claimed(side, "met" if waiting else result.outcome)
        said = [
            "With its margin, it " if scaled_horizon(result) else "It ",
            *claim,
            f", and must be {formula_demand(result)}.",
        ]
        if not assessment.supported and (waiting or result.outcome == "met"):
            said.insert(0, Span("Do not rely on this figure. ", "strong"))
    if horizons := low_horizons(result):
        return "Horizon" if scaled_horizon(result) else "Result", [
            *said,
            " ",
            *_horizon_of(assessment, horizons[0]),
        ]
    label = "Risk" if result.formula.at_most else "Result"
    return label, [*said, " ", *_rate_of(assessment, node_id, result)]


def _horizon_of(assessment: Assessment, term: TermResult) -> Rich:
    assert term.source and term.bound
    bound = term.bound
    reach = f"of at most {level(bound, bound.upper)}" if math.isfinite(bound.upper) else "with no upper bound"
    return [
        f"That comes from a horizon {reach} in: ",
        _link(assessment, term.source.evidence),
        f". Nothing harder than {level(bound, bound.hardest or 0)} was tested.",
    ]


def _rate_of(assessment: Assessment, node_id: str, result: FormulaResult) -> Rich:
    if result.deployment:
        tasks = counted(result.deployment.race.tasks, "task")
        lead = "It is" if result.upper == result.deployment.race.risk() else "It includes"
        return [f"{lead} the chance that, over {tasks}, an attack succeeds unnoticed before any is caught."]
    sources = [term.source for term in result.terms if term.source]
    unit = "." if result.per else ". The case gives it no unit, such as per attempt."
    if len(sources) == 1:
        return [
            f"It comes from “{_spoken(sources[0].measure)}” in: ",
            _link(assessment, sources[0].evidence),
            unit,
        ]
    return [
        f"It combines {counted(len(sources), 'test result')} for the claim: ",
        _link(assessment, node_id),
        unit,
    ]


def _nearest_requirement(assessment: Assessment) -> Rich:
    required = [(result, each) for result in relied_on(assessment).values() for each in result.requirements]
    if not required:
        return ["The case puts no figure on it."]
    node, nearest = min(
        required, key=lambda pair: (WORST_FIRST.index(pair[1].outcome), words.margin(pair[1]))
    )
    lead = "Nearest to its limit" if nearest.outcome == "met" else "Short of its limit"
    if node.status in ("stale", "invalid"):
        lead = "This result does not count"
    bound, side = nearest.bound, words.deciding_bound(nearest)
    if isinstance(side, words.Extreme):
        figure = three_digits(
            bound.upper if side.upper else bound.lower,
            "up" if side.upper else "down",
            nearest.requirement.limit,
            share=not bound.span,
            may_equal=nearest.outcome == "met" and nearest.requirement.op.endswith("="),
        )
        side = replace(side, figure=with_unit(bound, figure))
    return [
        f"The case gives no overall figure. {lead}: ",
        _link(assessment, node.node.id),
        f", where “{_spoken(nearest.requirement.measure)}” ",
        *claimed(side, nearest.outcome, "is " if isinstance(side, words.Extreme) else "has "),
        f" and must be {demand(nearest)}.",
    ]


def _spoken(measure: str) -> str:
    return shortened(measure.replace("_", " "))


def _link(assessment: Assessment, node_id: str) -> Span:
    return Span(title_of(assessment.nodes[node_id].node, 80), target=anchor(node_id))


def _validity(assessment: Assessment) -> Rich:
    today, timeline = assessment.as_of, assessment.timeline
    if timeline.lapsed:
        when: Rich = ["None, as the case is not supported"]
        if ended := timeline.expired_after:
            when = [
                Span(str(ended), "strong"),
                f", {counted((today - ended).days, 'day')} before this report",
            ]
        return [*when, ". What has expired: ", *_ending(assessment, timeline.lapsed)]
    if not assessment.supported:
        return ["None, as the case is not supported."]
    last = assessment.valid_until
    said: list[Inline] = ["Nothing in the case expires. Ask why: evidence about a model seldom stays true."]
    if last:
        left = counted((last - today).days, "day")
        said = [Span(str(last), "strong"), f", {left} after this report. "]
    for each in [each for each in timeline.approvals if each.last_day < (last or dt.date.max)][:1]:
        verb = "expired after" if each.last_day < today else "ends earlier, on"
        said.append(
            f"{'' if last else ' '}Its approval as {shortened(each.name, 40)} {verb} {each.last_day}. "
        )
    if then := timeline.ending_on(last):
        said += ["What ends then: ", *_ending(assessment, then)]
    return said


def _ending(assessment: Assessment, ends: Sequence[Expiry]) -> Rich:
    """Evidence is named first, since the next row names the rest."""
    nodes = [each.node for each in sorted(ends, key=lambda each: each.kind != "evidence") if each.node]
    named = [_item(assessment, node_id, "detail") for node_id in list(dict.fromkeys(nodes))[:_ENDING]]
    if len(ends) > len(named) > 0:
        named.append(Span("\n– and the rest, by date", "detail", target="conditions"))
    return [Span(tallied(each.kind for each in ends), target="conditions"), ".", *named]


def _rests_on(assessment: Assessment) -> Rich:
    listed = [(each.kind, each.node) for each in trust(assessment, 60)]
    if not listed:
        return ["No stated assumption, judgement or accepted risk."]
    said: list[Inline] = [Span(tallied(kind for kind, _ in listed), target="trust"), "."]
    worded = [(kind, node_id) for kind, node_id in listed if kind in _LEADS][:_RESTS]
    said += [_item(assessment, node_id, "item", _LEADS[kind]) for kind, node_id in worded]
    if 0 < len(worded) < len(listed):
        said.append(Span(f"\n– and {len(listed) - len(worded):,} more", "item", target="trust"))
    return said


def _lapses(assessment: Assessment) -> Iterator[Lapse]:
    """What the page should say once the reader's clock has passed a day. The gravest comes first."""
    if not assessment.supported:
        return
    again = f"What follows is as of {assessment.as_of}: ask for a new report."
    if last := assessment.valid_until:
        said = f"By this device’s clock, the last valid day, {last}, has passed. Do not rely on this page. {again}"
        yield Lapse(str(last), "Expired", said)
    for each in [each for each in assessment.timeline.approvals if each.last_day >= assessment.as_of][:1]:
        said = f"By this device’s clock, the approval as {shortened(each.name, 40)} has run out. {again}"
        yield Lapse(str(each.last_day), "Its approval has expired", said)


def _warnings(assessment: Assessment, wording: Wording) -> Iterator[Rich]:
    if synthetic := assessment.rests_on.synthetic:
        said = " It is made up or scripted, and says nothing about a real model: "
        yield [Span("Synthetic evidence.", "strong"), said, *cite_all(synthetic, 5), "."]
    if withheld := assessment.withheld:
        said = f"Prompts and transcripts are left out. {shortened(withheld.why(), 240)} "
        yield [Span("Texts are withheld. ", "strong"), said, Span("See the list.", target="withheld")]
    if unmet := assessment.unmet_policy:
        said = " ".join(sentence(shortened(wording.portable(each.message), 200)) for each in unmet[:_NOTICES])
        yield [Span("Policy is not met. ", "strong"), said, *see_more(len(unmet) - _NOTICES, "actions")]
