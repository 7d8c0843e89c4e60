"""Where this report has what regulators ask for, and what it lacks. It maps, and never claims compliance."""

from collections.abc import Iterator
from typing import NamedTuple

from safetycase.base.problems import counted
from safetycase.case.evidence_schema import DocumentEvidence, EvidenceSpec, ReportedEvidence
from safetycase.evidence.samples import SAMPLES
from safetycase.report.document.blocks import Block, Heading, Paragraph, Rich, Span, Table, chained
from safetycase.report.document.references import cite_all
from safetycase.report.options import Options
from safetycase.verdict.assessment import Assessment


class Clause(NamedTuple):
    number: str
    asks: str
    found: Rich
    missing: list[Rich]


def blocks(assessment: Assessment, options: Options) -> Iterator[Block]:
    yield Paragraph(
        [
            "This is a map, and no finding of compliance. The clauses are paraphrased, and those that a safety "
            "case does not touch are left out. Whether they apply, and are met, is for the reader to judge."
        ],
        "warning",
    )
    laws = {
        "EU Code of Practice for general-purpose AI: Safety and Security, Commitment 7": _eu(
            assessment, options
        ),
        "California SB 53: Business and Professions Code, section 22757.12": _california(assessment, options),
    }
    for title, clauses in laws.items():
        rows: list[list[Rich]] = [
            [
                [Span(each.number, "strong"), f"\n{each.asks}"],
                each.found or ["Nothing."],
                chained(each.missing) or ["Nothing that the tool can tell."],
            ]
            for each in clauses
        ]
        yield Heading(title)
        yield Table(["Clause", "In this report", "Missing"], [33, 30, 37], rows)


def _see(text: str, section: str) -> Rich:
    return [Span(text, target=section), "."]


def _gaps(*gaps: tuple[object, str]) -> list[Rich]:
    """Those whose condition holds."""
    return [[said] for condition, said in gaps if condition]


def _eu(assessment: Assessment, options: Options) -> Iterator[Clause]:
    case = assessment.case
    measured = any(each.requirements or each.formulas for each in assessment.nodes.values())
    yield Clause(
        "7.1",
        "The model, its versions, its use and its specification",
        _see("The case and its system", "record") if case.system or case.spec.note else [],
        _gaps(
            (not case.system, "The case names no system."),
            (
                True,
                "Architecture, training, expected use and the model’s specification, unless its notes give them.",
            ),
        ),
    )
    yield Clause(
        "7.2 (1)",
        "Why the risk is acceptable, with safety margins",
        [*_see("The argument", "argument"), " ", *(_see("Each margin", "conditions") if measured else [])],
        _gaps(
            (not assessment.supported, "The case is not supported."),
            (not measured, "It measures nothing, so it has no margins."),
            (assessment.rests_on.synthetic, "It rests on synthetic evidence."),
            (True, "Why its limits are acceptable, unless its notes say so."),
        ),
    )
    yield Clause(
        "7.2 (2)",
        "The conditions under which that would no longer hold",
        _see("Margins and conditions", "conditions"),
        _gaps(
            (not assessment.timeline.relied_on, "Nothing in the case expires."),
            (not case.system, "No change to the system would be noticed."),
            (not assessment.rests_on.assumptions, "It states no assumption."),
        ),
    )
    current = [each for each in assessment.sign_offs if each.state == "current"]
    yield Clause(
        "7.2 (3)",
        "How the decision to proceed was made",
        _see(counted(len(current), "current review"), "sign-offs") if current else [],
        _gaps(
            (not current, "No review is current."),
            (assessment.unmet_policy, "Its policy is not met."),
            (not all(each.authenticated for each in current), "Not every reviewer’s name is authenticated."),
            (True, "Whether outsiders’ views informed it."),
        ),
    )
    yield Clause(
        "7.3 (1)(d), (e)",
        "Risk estimates and the results of evaluations, with their methods",
        _see("The evidence", "evidence") if measured else [],
        _gaps(
            (not any(assessment.nodes[top].formulas for top in case.tops), "An overall estimate of risk."),
            (
                True,
                "Human baselines, and the risk with and without mitigations, unless its evidence measures them.",
            ),
        ),
    )
    yield _samples(assessment, options)
    yield Clause(
        "7.3 (2) to (4)",
        "Safety and security mitigations, and plans for six months",
        _see("Doubts about what the case relies on", "register"),
        [["A full account of mitigations, all on security, and the plans."]],
    )
    yield Clause("7.4", "Reports of independent evaluators", *_outsiders(assessment))
    yield Clause(
        "7.5", "Material changes to the landscape of risk", [], [["All of it: a case has no place for this."]]
    )
    yield Clause(
        "7.6",
        "Updates with a changelog; every six months for the most capable models",
        _see("What has changed", "changes") if options.changes else [],
        _gaps(
            (not options.changes, "A changelog: no earlier version was given (--since)."),
            (True, "A version number, and why each change was made."),
        ),
    )
    if assessment.withheld:
        lacks: list[Rich] = [
            ["Texts are withheld. The Code allows that only where national security law requires it."]
        ]
        yield Clause(
            "7.7", "Access to the report without redactions", _see("What is withheld", "withheld"), lacks
        )


def _samples(assessment: Assessment, options: Options) -> Clause:
    shown = options.transcripts and not assessment.withheld
    full: list[str] = []
    short: list[str] = []
    for node, spec in assessment.case.evidence():
        if not isinstance(spec, DocumentEvidence):
            evidence = assessment.nodes[node.id].evidence
            measured = evidence.observation.measured if evidence and evidence.measures else None
            enough = measured and measured.has_texts and len(measured.samples) == SAMPLES
            (full if shown and enough else short).append(node.id)
    missing: list[Rich] = (
        [["Five rows with inputs or outputs, for ", *cite_all(short, 12), "."]] if short else []
    )
    return Clause(
        "7.3 (1)(f)",
        "At least five random samples of inputs and outputs from each evaluation",
        ["Five for ", *cite_all(full, 12), "."] if full else [],
        missing if shown else [["They are left out of this report."]],
    )


def _outsiders(assessment: Assessment) -> tuple[Rich, list[Rich]]:
    specs: dict[str, EvidenceSpec] = {node.id: spec for node, spec in assessment.case.evidence()}
    if others := [
        node_id for node_id, spec in specs.items() if isinstance(spec, DocumentEvidence | ReportedEvidence)
    ]:
        found: Rich = ["Documents and reported results: ", *cite_all(others, 12), "."]
        return found, [["Whether their authors are independent, and how they were chosen."]]
    return [], [["Any outside evaluation, or the reason for having none."]]


def _california(assessment: Assessment, options: Options) -> Iterator[Clause]:
    yield Clause(
        "(a)(10)",
        "How risk from internal use is managed, including a model’s evasion of oversight",
        _see("The argument", "argument"),
        [["The published framework itself. A case is at most one assessment made under it."]],
    )
    yield Clause(
        "(c)(2)(A), (B)",
        "Summaries of assessments of catastrophic risk, and of their results",
        ["The first pages. ", *_see("The evidence", "evidence")],
        _gaps(
            (assessment.rests_on.synthetic, "It rests on synthetic evidence."),
            (True, "Whether this claim is about catastrophic risk as the law defines it."),
        ),
    )
    yield Clause("(c)(2)(C)", "How far third-party evaluators were involved", *_outsiders(assessment))
    yield Clause(
        "(d)",
        "Summaries of assessments of internal use, every three months or on another stated schedule",
        [f"One, as of {assessment.as_of}."],
        [["The schedule, and any record that summaries were sent."]],
    )
    asks = "The character and the justification of each redaction"
    if withheld := assessment.withheld:
        gaps = _gaps(
            (not withheld.reason, "A justification: no reason was given (--reason)."),
            (True, "That the originals will be kept for five years."),
        )
        yield Clause("(f)(2)", asks, _see("What is withheld", "withheld"), gaps)
    elif options.transcripts:
        yield Clause("(f)(2)", asks, ["Nothing is withheld, though long texts are shortened."], [])
    else:
        yield Clause(
            "(f)(2)", asks, [], [["Rows were left out with no reason recorded (--withhold records one)."]]
        )
