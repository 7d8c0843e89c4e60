"""The parts after the evidence: freshness, sign-offs, warnings, the case's own record, and the method."""

import datetime as dt
from collections.abc import Iterator

from safetycase.base.problems import counted, listed
from safetycase.records.withheld import TREATMENTS, TRUSTED, Withheld
from safetycase.report.document.blocks import (
    Badge,
    Block,
    Facts,
    Heading,
    Inline,
    Paragraph,
    Rich,
    Span,
    Table,
    joined,
)
from safetycase.report.document.gauges import days, days_axis
from safetycase.report.document.references import Wording, address, cite, sentence
from safetycase.stats.rounding import exact_percent
from safetycase.verdict.assessment import Assessment, SignOff
from safetycase.verdict.timeline import relied_on


def freshness(assessment: Assessment) -> Iterator[Block]:
    today = assessment.as_of
    periods: list[tuple[Rich, dt.date | None, dt.date | None]] = []

    def label_of(node_id: str, said: str) -> Rich:
        result = assessment.nodes[node_id]
        status: Rich = [] if result.holds else [" ", Badge.of(result.status)]
        return [cite(node_id), Span(f" {said}", "muted"), *status]

    for each in assessment.timeline:
        said = f"estimate {each.name}" if each.kind == "estimate" else each.kind
        what: Rich = label_of(each.node, said) if each.node else [f"Approval as {each.name}"]
        periods.append((what, each.first_day, each.last_day))
    expiring = {each.node for each in assessment.timeline}
    for node_id, result in relied_on(assessment).items():
        if node_id not in expiring and result.evidence and result.evidence.age is not None:
            periods.append((label_of(node_id, "evidence"), result.evidence.observation.date, None))
    if not periods:
        yield Paragraph(["Nothing in this case has a date."])
        return
    dates = [today, *(day for _, start, end in periods for day in (start, end) if day)]
    span = min(dates), max(dates)
    rows: list[list[Rich]] = []
    for label, start, end in sorted(periods, key=lambda period: period[2] or dt.date.max):
        last: Rich = ["never expires"]
        if end:
            left = counted(abs((end - today).days), "day")
            last = [str(end), Span(f" {left} {'left' if end >= today else 'ago'}", "muted")]
        bar = days(start, end, today, span, f"From {start or 'no date'} to {end or 'no end'}")
        rows.append([label, last, [bar]])
    yield Paragraph(
        ["Each bar runs from the day of a measurement or a decision to the last day on which it counts."]
    )
    yield Table(["What", "Last day", days_axis(today, span)], [30, 25, 45], rows)


def sign_offs(assessment: Assessment) -> Iterator[Block]:
    if roles := assessment.case.policy.review:
        yield Paragraph([f"Policy asks for approval by: {', '.join(roles)}."])
    rows: list[list[Rich]] = [
        [
            [each.by, "\n", Span(each.role, "muted")],
            [_decision(each)],
            [str(each.date), *([f"\nuntil {each.expires}"] if each.expires else [])],
            ["authenticated" if each.authenticated else "unauthenticated"],
            joined(list(_remarks(each)), "\n"),
        ]
        for each in assessment.sign_offs
    ]
    if rows:
        yield Table(["Reviewer", "Decision", "Date", "Name", "Remarks"], [17, 19, 17, 16, 31], rows)
    else:
        yield Paragraph(
            ["The reviews cannot be read." if assessment.reviews_damaged else "No review is recorded."]
        )


def _remarks(review: SignOff) -> Iterator[Inline]:
    yield from filter(None, [review.comment, review.fault and Span(sentence(review.fault), "strong")])
    if review.changed:
        yield Span(f"Changed since: {listed(review.changed, 30)}.", "muted")
    yield from (Span(change, "muted") for change in review.changes[:30])


def _decision(review: SignOff) -> Badge:
    said = "approved" if review.decision == "approve" else "rejected"
    if review.state != "current":
        return Badge.of("stale", f"{review.state} (had {said})")
    return Badge.of("passed" if review.decision == "approve" else "failed", said)


def warnings(assessment: Assessment, wording: Wording) -> Iterator[Block]:
    rows: list[list[Rich]] = []
    for each in assessment.diagnostics:
        place = Span(f"{wording.path(each.place.file)}:{each.place.line}", "muted")
        message, hint = (sentence(wording.portable(text)) for text in (each.message, each.hint))
        rows.append([[Span(each.code, "code"), "\n", place], [message, " ", Span(hint, "muted")]])
    yield Table(["Warning", "What it means"], [30, 70], rows)


def withheld(record: Withheld) -> Iterator[Block]:
    yield Paragraph([f"Prompts, transcripts and monitors’ source are withheld. {record.why()}"])
    for treatment, trusted in TRUSTED.items():
        rows: list[list[Rich]] = [
            [[Span(name, "code"), "\n", Span(file.digest, "digest")], [sentence(file.what)]]
            for name, file in record.files.items()
            if file.treatment == treatment
        ]
        if rows:
            yield Heading(sentence(TREATMENTS[treatment].capitalize()).removesuffix("."))
            yield Paragraph([f"Taken on trust: {trusted[0].lower()}{trusted[1:]}."], "aside")
            yield Table(["File, and the digest of the original", "What it held"], [70, 30], rows)


def record(assessment: Assessment, wording: Wording) -> Iterator[Block]:
    case = assessment.case
    if case.spec.note:
        yield Paragraph([case.spec.note.strip()])
    age = "no limit" if case.policy.max_age is None else counted(case.policy.max_age, "day")
    rows: list[tuple[str, Rich]] = [
        ("Case files", joined([Span(wording.path(path), "code") for path in case.files])),
        ("Confidence", [exact_percent(assessment.confidence)]),
        ("Age of evidence", [age]),
    ]
    rows += [("Raised by policy", [sentence(each)]) for each in assessment.raised]
    rows += [("Read more", [address(case.spec.url)])] if case.spec.url else []
    for part in case.system.parts:
        fields = [f"{name}: {value}" for name, value in case.system.fields(part).items()]
        rows.append((f"System: {part}", ["\n".join(fields)]))
    yield Facts(rows)


def method(assessment: Assessment) -> Iterator[Block]:
    alpha = assessment.case.policy.alpha
    notes = {
        "Bounds decide.": "A requirement is met only when a one-sided confidence bound meets it; the observed rate "
        "never decides. It is ruled out when the opposite bound excludes it, and otherwise it is not established. "
        "Bounds are rounded outward. In a drawing, the bar spans the two bounds, the ring is the observed rate, "
        "and the shaded part is what the requirement allows.",
        "What the confidence means.": "Given its assumptions, a case with a requirement that is not truly met is "
        f"called supported at most {exact_percent(alpha)} of the time, and at most {exact_percent(2 * alpha)} however "
        "often its experiments are repeated. This allowance, α, is divided among alternatives and among the terms "
        "of a formula, and is halved for each further try. It is not the chance that the system is safe.",
        "Doubt counts against the claim.": "An unknown outcome is resolved in the way that is worst for the bound. "
        "Rows that share a unit, such as a task, count as one sample. Each stratum must meet the requirement by "
        "itself. Evidence stops counting when it ages or when the system changes; a failure does not expire.",
        "How rows are drawn.": "The draw is seeded by a digest of the rows’ own texts, and every row that counts is "
        "as likely as any other. Their order, the date and the case’s wording play no part: to get other samples, an "
        "author has to change the evidence.",
        "What no tool checks.": "Whether the argument is sound, its assumptions are true, and its tests resemble "
        "real use is for the reader to judge.",
        "What the records show.": "Digests and run records are kept beside the case. They catch mistakes, such as a "
        "swapped file or a lost run. They do not catch someone who rewrites them all.",
    }
    yield from (Paragraph([Span(lead, "strong"), f" {text}"]) for lead, text in notes.items())
