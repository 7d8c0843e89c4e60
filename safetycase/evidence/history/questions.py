"""The question that a case asks of a node's data, as it is stored at a look and as it is read back."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from safetycase.base.remembered import once_per_object
from safetycase.base.text import fold
from safetycase.case.evidence_schema import EvidenceSpec, ResultsEvidence
from safetycase.case.meaning import meaning_of
from safetycase.case.measured import terms_required
from safetycase.case.model import Case, Node, Term
from safetycase.case.numbers import Estimate
from safetycase.case.schema import ClaimSpec
from safetycase.evidence.observation import WrittenFormula
from safetycase.measures.definitions import RowSpec
from safetycase.measures.requirement import Formula, parse_formula
from safetycase.records.ledger import RecordedFormula, short_digest

JUDGED = "labels."  # starts each of `judged_keys`
# The keys of an evidence node that have no effect on which rows are counted, or how.
_NOT_COUNTING = frozenset(
    {"evidence", "title", "note", "url", "date"}
    | {"eval", "results", "counts", "reported", "document", "attested"}
    | {"require", "controls", "max_age", "depends_on", "synthetic"}
)


def is_task_file(field: str) -> bool:
    """Return whether a field of a setting is one of an experiment's files of tasks or transcripts."""
    return field.startswith(("experiment tasks.file", "experiment transcripts.file"))


@once_per_object
def counting_keys(spec: EvidenceSpec) -> dict[str, str]:
    """Return a digest of each key that selects or counts rows. A key that a later release adds is one of them."""
    keys = {key: short_digest(value, 8) for key, value in meaning_of(spec, _NOT_COUNTING).items()}
    return keys | dict.fromkeys(judged_keys(spec), "judge")


def judged_keys(spec: object) -> set[str]:
    """Return a key for each column that is declared a judge's, so that a look shows when one no longer is."""
    labels = spec.labels if isinstance(spec, RowSpec) else {}
    return {JUDGED + short_digest(fold(name), 6) for name, each in labels.items() if each.judged}


def live_keys(node: Node) -> dict[str, Any] | None:
    """Return the keys by which live logs are judged, as they are written. Return None for other evidence."""
    if not (isinstance(node.spec, ResultsEvidence) and node.spec.window):
        return None
    kept = {*counting_keys(node.spec), "results", "require", "controls"}
    written = node.document.data["argument"][node.key]
    keys: dict[str, Any] = json.loads(
        json.dumps({k: v for k, v in written.items() if k in kept}, default=str)
    )
    return keys


def field_key(name: str) -> str:
    """Return the ledger's name for a field such as "agent.model". A user's own key may be a text, so it is hashed."""
    holder, _, field = name.partition(".")
    return (
        name
        if re.fullmatch(r"|model|threshold|file(\.\d+)?", field)
        else f"{holder}.{short_digest(field, 6)}"
    )


def digested(identity: Mapping[str, str], prefix: str = "") -> dict[str, str]:
    """Return a digest of each field. The ledger needs to know which fields changed, and must hold no prompt."""
    return {prefix + field_key(name): short_digest(value, 8) for name, value in identity.items()}


def recorded(claim: Node, formula: Formula) -> RecordedFormula:
    """Return a formula as the ledger stores it, with what each of its names stands for."""
    let = {name.casefold(): _stored(claim.let[name.casefold()]) for name in formula.names}
    return RecordedFormula(text=formula.text, let=let)


def formulas_above(case: Case) -> dict[str, list[tuple[Node, Formula]]]:
    """Return, for each evidence node, the formulas that use one of its measures, each with its claim."""
    found: dict[str, list[tuple[Node, Formula]]] = {}
    for claim in case.nodes.values():
        if isinstance(claim.spec, ClaimSpec) and terms_required(claim):
            for formula in claim.spec.require:
                values = (claim.let[name.casefold()] for name in formula.names)
                for node_id in {value.evidence for value in values if isinstance(value, Term)}:
                    found.setdefault(node_id, []).append((claim, formula))
    return found


def _stored(value: Term | Estimate | float) -> Any:
    if isinstance(value, Estimate):
        return value.model_dump(mode="json", exclude_none=True, warnings=False)
    return str(value) if isinstance(value, Term) else value


def written(formulas: Iterable[RecordedFormula], old_id: str, new_id: str) -> Iterator[WrittenFormula]:
    """Parse recorded formulas, for evidence that had the id `old_id` and now has `new_id`."""

    def bound(value: Any) -> Term | Estimate | float:
        if isinstance(value, str):
            evidence, _, measure = value.rpartition(".")
            return Term(new_id if evidence == old_id else evidence, measure)
        return Estimate.model_validate(value) if isinstance(value, dict) else float(value)

    for each in formulas:
        yield WrittenFormula(
            parse_formula(each.text), {name: bound(value) for name, value in each.let.items()}
        )
