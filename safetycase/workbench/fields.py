"""The fields that each kind of node offers, in words for someone who has never seen the file."""

from collections.abc import Iterator, Sequence

from safetycase.case.evidence_schema import (
    DateKey,
    DocumentEvidence,
    EvidenceSpec,
    ExperimentEvidence,
    ResultsEvidence,
    window_days,
)
from safetycase.case.links import TARGETS
from safetycase.case.model import Case, Node
from safetycase.case.schema import DefeaterSpec, Kind
from safetycase.workbench.forms import Field
from safetycase.workbench.pages import name_of
from safetycase.workbench.structure import data_of, resting_on, written_as

_MEANINGS: dict[Kind, str] = {
    "claim": "A statement that is true or false.",
    "strategy": "How the claim above is split into smaller ones.",
    "evidence": "What this evidence is.",
    "assumption": "Something taken as true without evidence. Every report lists it.",
    "context": "A definition or a fact that sets the scope.",
    "justification": "Why this step of the argument is a fair one.",
    "defeater": "A reason for doubt. It blocks what it challenges until it is answered.",
}
STATEMENTS = {
    kind: Field(kind, kind.capitalize(), "text", meaning, required=True)
    for kind, meaning in _MEANINGS.items()
}
UNTIL = Field("until", "Relied on until", "date", "After this day it must be looked at again.")
_DECLARE, _FORMULA, _MORE = "For specialists", "Risk formula", "Title, owner and note"
_LABELS = (
    Field("title", "Short title", group=_MORE),
    Field("owner", "Owner", help="Who answers for it.", group=_MORE),
    Field("note", "Note", "text", group=_MORE),
)
_DECLARATIONS = (
    Field("unit", "Unit", "lines", 'The column whose rows are one sample, such as a task. Or "row".', group=_DECLARE),
    Field("values", "Real values", "lists", "A line for each column, like  outcome: leaked, safe", group=_DECLARE),
    Field("ranges", "Real ranges", "lists", "A line for each column, like  score: 0, 100", group=_DECLARE),
    Field("by", "Judge apart by", "lines", "Each value of this column must meet the limit.", group=_DECLARE),
    Field("where", "Only rows where", help='Like  model == "v2"', group=_DECLARE),
)  # fmt: skip


def node_fields(case: Case, node: Node, figures: Sequence[Field]) -> Iterator[Field]:
    """Yield the fields of a node's Change form. `figures` are those for its counts and limits."""
    yield STATEMENTS[node.kind]
    if node.kind in ("claim", "strategy"):
        yield links(case, node, "supported_by", "Supported by")
        needs = {"": "All of them", "any": "Any one claim or strategy", "all": "All of them (stated)"}
        yield Field("needs", "Of those, it needs", "choice", "Evidence must always hold.", needs)
        yield links(case, node, "in_context_of", "In the context of")
    if node.kind == "claim":
        yield Field("let", "Names", "pairs", "A line each, like  missed: red-team.miss_rate", group=_FORMULA)
        yield Field("require", "Formula", "lines", "Like  tried * missed <= 1%", group=_FORMULA)
        if data_of(node).get("require"):
            yield _independence(case, node)
    if node.kind in ("assumption", "context", "justification"):
        yield UNTIL
    if isinstance(node.spec, EvidenceSpec):
        yield from _evidence_fields(node.spec, figures)
    if isinstance(node.spec, DefeaterSpec):
        yield links(case, node, "challenges", "Challenges")
        if node.spec.rebutted_by:
            yield links(case, node, "rebutted_by", "Rebutted by")
    yield from _LABELS


def _independence(case: Case, node: Node) -> Field:
    options = options_for(node, [each for each in case.nodes.values() if each.kind == "assumption"])
    stored = data_of(node).get("independent")
    options = {"": "None", **({stored: stored} if stored else {}), **options}
    said = (
        "A formula that multiplies rates needs one. If none says so, add an assumption to this claim first."
    )
    return Field(
        "independent", "Which assumption says that its rates are independent?", "choice", said, options
    )


def _evidence_fields(spec: EvidenceSpec, figures: Sequence[Field]) -> Iterator[Field]:
    if isinstance(spec, DocumentEvidence):
        yield Field("document", "Document", "file", "A file, or a web address.", required=True)
        yield Field("by", "Attested by", required=True, keys=("attested", "by"))
        yield Field("attested", "Attested on", "date", required=True, keys=("attested", "date"))
    if isinstance(spec, ResultsEvidence) and len(spec.results) == 1:
        yield Field("results", "Results", "file", required=True)
    yield from figures
    if isinstance(spec, DateKey) and not window_days(spec):
        yield Field("date", "Measured on", "date")
    yield Field("max_age", "Fresh for", help="Like 90d, 6mo or 1y. Blank: as the case says.")
    if isinstance(spec, ResultsEvidence | ExperimentEvidence):
        yield from _DECLARATIONS


def links(case: Case, node: Node, key: str, label: str) -> Field:
    """Only nodes of a fitting kind, that its file can name, and that would make no loop."""
    looping = case.reach(node.id) if key == "challenges" else resting_on(case, node.id)
    fitting = [each for each in case.nodes.values() if each.kind in TARGETS[key] and each.id not in looping]
    linked = [case.nodes[each] for each in getattr(node, key)]
    return Field(key, label, "choices", options=options_for(node, [*linked, *fitting]))


def options_for(owner: Node, nodes: Sequence[Node]) -> dict[str, str]:
    named = ((written_as(owner, each.id), each) for each in nodes)
    return {name: f"{name_of(each)} ({each.kind})" for name, each in named if name}
