"""The verdict box, which opens a report: the finding, the reason, the risk, what it rests on, and what to do.

It is written in whole sentences from the assessment's typed facts, and names things by their titles.
"""

import datetime as dt
from collections.abc import Iterator

from safetycase.base.problems import counted, shortened
from safetycase.report.document.blocks import Badge, Inline, Lapse, Rich, Span, Verdict, chained, joined
from safetycase.report.document.kinds import tallied
from safetycase.report.document.reasons import Reason, is_unmeasured, reasons
from safetycase.report.document.references import Wording, in_full, quoted, see_more
from safetycase.report.document.risk import risk
from safetycase.report.document.trust import trust_in_words
from safetycase.stats.rounding import exact_percent
from safetycase.verdict.assessment import Assessment
from safetycase.verdict.sign_offs import standings

REASONS_IN_BOX = 3
_NAMED = 3  # how many things a sentence names
_HEADLINES = {"supported": "Supported", "unsupported": "Not supported", "refuted": "Refuted"}
_FINDINGS = {
    "supported": "The evidence meets the limits that the case sets itself, at {} confidence, if what it rests "
    "on is true. That is not the chance that the system is safe.",
    "unsupported": "The evidence does not establish the case’s claim at {} confidence.",
    "refuted": "At {} confidence, the evidence rules out a requirement that the case’s claim depends on.",
}
_APPROVALS = {
    "rejected": "The {} has rejected the case.",
    "invalid": "The decision of the {} does not count, because it could not be verified.",
    "outdated": "The case has changed since the {} decided on it.",
    "expired": "The approval of the {} has expired.",
}


def verdict(assessment: Assessment, wording: Wording) -> Verdict:
    """Return the verdict box of a report or of a page of the workbench."""
    badge, finding = _finding(assessment)
    found = reasons(assessment)
    more = see_more(len(found) - REASONS_IN_BOX, "actions")
    facts = [
        ("Take care", joined(list(_cautions(assessment)), " ")),
        ("Why", [*chained([each.said for each in found[:REASONS_IN_BOX]]), *more]),
        ("Risk", risk(assessment)),
        ("It rests on", _rests_on(assessment)),
        ("Last valid day", _last_valid_day(assessment)),
        ("Recommendation", _recommendation(assessment, found)),
    ]
    warnings = list(_warnings(assessment, wording))
    return Verdict(badge, [finding], warnings, [row for row in facts if row[1]], list(_lapses(assessment)))


def _finding(assessment: Assessment) -> tuple[Badge, str]:
    badge = Badge.of(assessment.verdict, _HEADLINES[assessment.verdict])
    said = _FINDINGS[assessment.verdict].format(exact_percent(assessment.confidence))
    if assessment.supported and assessment.unmet_policy:
        return Badge.of("challenged", "Supported, but policy is not met"), said
    if assessment.verdict != "unsupported":
        return badge, said
    if assessment.timeline.expired_after:
        expired = Badge.of("unsupported", "Not supported: expired")
        return expired, "The case was supported once, but some of what it needs is now out of date."
    if is_unmeasured(assessment):
        return badge, "Nothing has been measured yet, so the case does not show whether its claim is true."
    if failed := {step.node for step in assessment.steps if assessment.nodes[step.node].status == "failed"}:
        tests = counted(len(failed), "test")
        return badge, f"{said} {tests} broke at least one limit, which more samples will not mend."
    return badge, f"{said} That does not show that the system is unsafe."


def _cautions(assessment: Assessment) -> Iterator[Inline]:
    """Yield a short notice of each warning that is spelled out under the box."""
    if assessment.rests_on.synthetic:
        yield Span("It uses made-up evidence, which says nothing about a real model.", "strong")
    if assessment.unmet_policy:
        demands = counted(len(assessment.unmet_policy), "demand")
        yield Span(f"It does not meet {demands} of its policy.", target="actions")
    if assessment.withheld:
        yield Span("Texts are withheld.", target="withheld")


def _rests_on(assessment: Assessment) -> Rich:
    if not (kinds := [each.kind for each in trust_in_words(assessment)]):
        return ["The case states no assumption, judgement or accepted risk."]
    return ["The case takes ", Span(tallied(kinds), target="trust"), " on trust."]


def _last_valid_day(assessment: Assessment) -> Rich:
    """Say until when the case holds or held. A case that is not known to have held has no such day."""
    today, timeline = assessment.as_of, assessment.timeline
    if ended := timeline.expired_after:
        ago = counted((today - ended).days, "day")
        return ["It held through ", Span(str(ended), "strong"), f", {ago} before this report."]
    if not assessment.supported:
        return []
    last = assessment.valid_until
    said: list[Inline] = ["Nothing in the case expires. Ask why: evidence about a model seldom stays true."]
    if last:
        left = counted((last - today).days, "day")
        said = ["It holds through ", Span(str(last), "strong"), f", {left} after this report."]
    if then := timeline.ending_on(last):
        said += [" Then ", Span(tallied(each.kind for each in then), target="conditions"), " will expire."]
    for each in [each for each in timeline.approvals if each.last_day < (last or dt.date.max)][:1]:
        verb = "expired after" if each.last_day < today else "ends earlier, on"
        said.append(f" Its approval as {in_full(each.name)} {verb} {each.last_day}.")
    return said


def _recommendation(assessment: Assessment, found: list[Reason]) -> Rich:
    if not assessment.supported:
        fixes = dict.fromkeys(each.fix for each in found[:REASONS_IN_BOX])
        return [Span("Do not rely on this case.", "strong"), *(f" {fix}" for fix in fixes)]
    if assessment.rests_on.synthetic:
        return ["Do not rely on this case until real measurements replace its made-up evidence."]
    if assessment.unmet_policy:
        return ["Do not rely on this case until it has the approvals that its policy asks for."]
    return [
        "Rely on it only if you accept its limits and what it rests on, and only for the system as tested."
    ]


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
        named = joined([quoted(assessment.case.nodes[each]) for each in synthetic[:_NAMED]])
        more = see_more(len(synthetic) - _NAMED, "evidence")
        yield [Span("Synthetic evidence.", "strong"), said, *named, ".", *more]
    if withheld := assessment.withheld:
        said = f"Prompts and transcripts are left out. {in_full(wording.portable(withheld.why()))}. "
        yield [Span("Texts are withheld. ", "strong"), said, Span("See the list.", target="withheld")]
    if assessment.unmet_policy:
        said = "".join(f"{each} " for each in _missing_approvals(assessment))
        yield [Span("Policy is not met. ", "strong"), said, Span("See what it asks for.", target="actions")]


def _missing_approvals(assessment: Assessment) -> Iterator[str]:
    if assessment.reviews_damaged:
        yield "The record of reviews cannot be read."
        return
    required = assessment.case.policy.review
    for index, each in enumerate(standings(required, assessment.sign_offs)):
        if each.state == "rejected" or (each.state != "approved" and index < len(required)):
            yield _APPROVALS.get(each.state, "Nobody has approved it as {}.").format(in_full(each.role))
            if each.state == "rejected" and each.sign_off and each.sign_off.comment:
                yield f"{in_full(each.sign_off.by)} wrote: “{in_full(each.sign_off.comment)}”."
