"""What was weakened in a case, for a reviewer who has no earlier decision to compare it with.

The ledger keeps what was asked of each piece of evidence at every look. It keeps no policy and no links, so those
are compared with the case as the workbench first read it.
"""

from collections.abc import Iterator
from contextlib import suppress

from safetycase.base.files import EscapeError
from safetycase.base.problems import InputError
from safetycase.case.evidence_schema import EvidenceSpec, requirements_of
from safetycase.case.model import Case, Node
from safetycase.evidence.cache import Cache
from safetycase.evidence.history.ledger import Ledger, read_ledger
from safetycase.evidence.history.questions import counting_keys, formulas_above, written
from safetycase.measures.requirement import parse_requirement
from safetycase.operations.diff.formulas import formula_changes
from safetycase.pipeline import assess
from safetycase.records.ledger import Question
from safetycase.stats.rounding import exact_percent
from safetycase.verdict.assessment import Assessment
from safetycase.verdict.reviewed_values import values_of
from safetycase.workbench.review_changes import LABELS, Change, of_subject
from safetycase.workbench.run_words import spoken, spoken_limit
from safetycase.workbench.workspace import version_of


def weakenings(assessment: Assessment, first_read: Case, cache: Cache) -> list[Change]:
    """Return each change that weakens the case, and each change to what is counted in results already seen."""
    try:
        ledger = read_ledger(assessment.case, cache)
    except InputError:  # the evidence is invalid, and the verdict says why
        ledger = Ledger()
    found = list(_since_looks(assessment, ledger))
    told = {(_name(each), each.what) for each in found}
    with suppress(InputError, EscapeError):  # a file that the case named then may be gone
        later = list(_since_read(assessment, first_read, cache))
        found += [each for each in later if (_name(each), each.what) not in told]
    return list({(_name(each), each.what, each.old, each.new): each for each in found}.values())


def _name(change: Change) -> str:
    return change.subject if isinstance(change.subject, str) else change.subject.id


def _since_looks(assessment: Assessment, ledger: Ledger) -> Iterator[Change]:
    case, inherited = assessment.case, set()
    for node, spec in case.evidence():
        evidence = assessment.nodes[node.id].evidence
        entries = dict(ledger.by_node.get(node.id, {}))
        for each in evidence.looks if evidence else ():  # these follow evidence that was renamed
            entries |= each.look.entries
        inherited |= {entry.node for entry in entries.values()}
        for entry in entries.values():
            if then := entry.question:
                yield from _of_evidence(node, spec, then)
                yield from _of_formulas(case, node, entry.node, then)
                if evidence and then.share and evidence.share > then.share * (1 + 1e-9):
                    was, now = (exact_percent(round(1 - share, 6)) for share in (then.share, evidence.share))
                    yield Change("weakened", node, "Confidence asked of it", was, now)
    for node_id in sorted(ledger.by_node.keys() - inherited - case.nodes.keys()):
        if asked := [each.question for each in ledger.by_node[node_id].values() if each.question]:
            limits = " and ".join(spoken_limit(parse_requirement(text)) for text in asked[-1].required)
            yield Change("weakened", "Removed evidence", "Limit", limits or "Used in a formula", "Removed")


def _of_evidence(node: Node, spec: EvidenceSpec, then: Question) -> Iterator[Change]:
    required = requirements_of(spec)
    for was in map(parse_requirement, then.required):
        if not any(each.implies(was) for each in required):
            alike = (each for each in required if (each.measure, each.at_most) == (was.measure, was.at_most))
            now = " and ".join(map(spoken_limit, alike)) or "None"
            yield Change("weakened", node, "Limit", spoken_limit(was), now)
    keys = counting_keys(spec)
    for key in {**then.keys, **keys}:
        if then.keys.get(key) != keys.get(key):
            before = "An earlier version" if key in then.keys else "None"
            label = LABELS.get(key, "What is counted")
            yield Change("unclear", node, label, before, "A new version" if key in keys else "None")


def _of_formulas(case: Case, node: Node, old_id: str, then: Question) -> Iterator[Change]:
    above = formulas_above(case).get(node.id, [])
    for was in written(then.formulas, old_id, node.id):
        effects = [
            {effect for effect, _ in formula_changes((was.formula,), was.let, (formula,), claim.let)}
            for claim, formula in above
        ]
        if all(each & {"weakened", "unclear"} for each in effects):  # no formula as strict is in force
            alike = [pair for pair in above if pair[1].left == was.formula.left] or above
            claim, formula = alike[0] if alike else (node, None)
            numbers = [name for name, value in was.let.items() if isinstance(value, float)]
            old = [was.formula.text, *(f"{spoken(name)} is {was.let[name]:g}" for name in numbers)]
            new = [formula.text if formula else "None"]
            new += [
                f"{spoken(n)} is {v:g}" for n, v in claim.let.items() if n in numbers and isinstance(v, float)
            ]
            weaker = not effects or any("weakened" in each for each in effects)
            yield Change("weakened" if weaker else "unclear", claim, "Limit", "\n".join(old), "\n".join(new))


def _since_read(assessment: Assessment, first_read: Case, cache: Cache) -> Iterator[Change]:
    case = assessment.case
    if version_of(first_read) == version_of(case):
        return
    then = values_of(first_read, assess(first_read, cache=cache), cache)
    now = values_of(case, assessment, cache)
    for name in {**now, **then}:
        if then.get(name) != now.get(name):
            changes = of_subject(case, name if name in now else f"{name} (removed)", then, now)
            yield from (each for each in changes if each.effect == "weakened")
