"""Compares two versions of a case by what they mean."""

import datetime as dt
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from safetycase.base.problems import and_more, counted, shortened
from safetycase.case.meaning import heading_meaning
from safetycase.case.model import Case, Node
from safetycase.case.schema import DefeaterSpec
from safetycase.case.system import differences
from safetycase.operations.diff.changes import Difference, Effect, Found, age_changes
from safetycase.operations.diff.labels import label_changes
from safetycase.operations.diff.margins import Figure, figures_of, margin_changes
from safetycase.operations.diff.node_changes import Pair, acceptance_changes, node_changes
from safetycase.operations.diff.versions import Version
from safetycase.stats.rounding import exact_percent
from safetycase.verdict.assessment import NodeResult
from safetycase.verdict.doubts.failures import EARLIER_FAILURE
from safetycase.verdict.doubts.reviews import ORPHANED_REVIEWS
from safetycase.verdict.sign_offs import same, standings
from safetycase.verdict.words import answer


@dataclass(frozen=True)
class Shift:
    """A node whose status changed, or a role whose sign-off did."""

    subject: str
    old: str
    new: str
    cause: str


@dataclass(frozen=True)
class Diff:
    old: Version
    new: Version
    changes: tuple[Difference, ...]
    shifts: tuple[Shift, ...]
    figures: tuple[Figure, ...] = ()

    @property
    def as_of(self) -> dt.date:
        return self.new.assessment.as_of

    def with_effect(self, effect: Effect) -> list[Difference]:
        return [change for change in self.changes if change.effect == effect]


def compare(old: Version, new: Version) -> Diff:
    pair = Pair(old, new, _renamed(old.case, new.case))
    figures = tuple(figures_of(pair))
    changes = [
        *(Difference(effect, "policy", message) for effect, message in _policy(old, new)),
        *(Difference(effect, "system", message) for effect, message in _system(old, new)),
        *_nodes(pair),
        *label_changes(pair),
        *_doubts(pair),
        *_records(pair),
        *(Difference(effect, "sign-offs", message) for effect, message in _reviews(old, new)),
        *(Difference(effect, "case", message) for effect, message in _heading(old.case, new.case)),
    ]
    shifts = (*_node_shifts(pair, changes), *_role_shifts(old, new))
    return Diff(old, new, (*margin_changes(pair, figures), *changes), shifts, figures)


def _renamed(old: Case, new: Case) -> dict[str, str]:
    """A node that is gone, and one that is new with the same words, are one node."""

    def words(node: Node) -> tuple[str, str]:
        return node.kind, " ".join(node.text.split())

    gone = [node for node in old.nodes.values() if node.id not in new.nodes]
    come = [node for node in new.nodes.values() if node.id not in old.nodes]
    went, came = Counter(map(words, gone)), Counter(map(words, come))
    ids = {words(node): node.id for node in come}
    return {node.id: ids[words(node)] for node in gone if went[words(node)] == came[words(node)] == 1}


def _policy(old: Version, new: Version) -> Found:
    then, now = old.case.policy, new.case.policy
    if then.confidence != now.confidence:
        message = f"confidence went from {exact_percent(then.confidence)} to {exact_percent(now.confidence)}"
        yield "weakened" if now.confidence < then.confidence else "strengthened", message
    yield from age_changes(then.max_age, now.max_age)
    for role in (each for each in then.review if same(each) not in map(same, now.review)):
        yield "weakened", f"approval as {role} is no longer needed"
    for role in (each for each in now.review if same(each) not in map(same, then.review)):
        yield "strengthened", f"approval as {role} is now needed"
    if then.signers and not now.signers:
        yield "weakened", "approvals no longer need a signature"
    elif now.signers and not then.signers:
        yield "strengthened", "approvals now need a signature"
    else:
        if added := len(new.signers - old.signers):
            yield "weakened", f"the allowed signers have {counted(added, 'new or changed line')}"
        if removed := len(old.signers - new.signers):
            yield "other", f"the allowed signers lost {counted(removed, 'line')}"


def _system(old: Version, new: Version) -> Found:
    for name in sorted(old.system.keys() - new.system.keys()):
        yield "weakened", f"{name} is no longer stated, so a change to it would go unnoticed"
    for edit in differences({name: v for name, v in old.system.items() if name in new.system}, new.system):
        if edit.name.endswith(".model") and edit.old is not None:
            yield "unclear", f"{edit}, and another model can differ in ways that no figure here measures"
        else:
            yield "other", str(edit)


def _heading(old: Case, new: Case) -> Found:
    then, now = ({**heading_meaning(case), "owner": case.owner} for case in (old, new))
    for key in (key for key in {**then, **now} if then.get(key) != now.get(key)):
        how = f'is now "{shortened(now[key], 200)}"' if now.get(key) else "was removed"
        yield "other", f"its {key} {how}"


def _nodes(pair: Pair) -> Iterator[Difference]:
    old, new = pair.old.case, pair.new.case
    used = old.used
    for node in old.nodes.values():
        if (node_id := pair.now(node.id)) not in new.nodes:
            said = f'the {node.kind} "{shortened(node.text, 200)}" was removed'
            # Any other node's removal shows as a link that its parent lost.
            lost = node.id in old.tops or (node.kind == "defeater" and node.id in used)
            yield Difference("weakened" if lost else "other", node.id, said)
            continue
        if node_id != node.id:
            yield Difference("other", node_id, f'it was called "{node.id}"')
        if node.id in old.tops and node_id not in new.tops:
            yield Difference("unclear", node_id, "it is no longer a top claim")
        yield from (
            Difference(effect, node_id, said) for effect, said in node_changes(pair, node, new.nodes[node_id])
        )
    known = set(map(pair.now, old.nodes))
    for node in (each for each in new.nodes.values() if each.id not in known):
        said = f'the {node.kind} "{shortened(node.text, 200)}" is new'
        if isinstance(node.spec, DefeaterSpec) and node.spec.accepted:
            yield from (
                Difference(effect, node.id, f"{said}, and {how}")
                for effect, how in acceptance_changes(None, node.spec)
            )
        elif isinstance(node.spec, DefeaterSpec) and node.spec.doubt:
            yield Difference("other", node.id, f"{said}, to answer the doubt {node.spec.doubt}")
        elif (evidence := pair.new.assessment.nodes[node.id].evidence) and evidence.observation.synthetic:
            yield Difference("weakened", node.id, f"{said}, and synthetic")
        else:
            yield Difference("strengthened" if node.kind == "defeater" else "other", node.id, said)


def _doubts(pair: Pair) -> Iterator[Difference]:
    """An answer lets through what the tool would block, also one that was written for other facts."""
    before = {pair.now(node_id): result.doubts for node_id, result in pair.old.assessment.nodes.items()}
    results = pair.new.assessment.nodes
    for node_id, result in results.items():
        old = before.get(node_id, ())
        known = {(doubt.code, doubt.message, bool(doubt.answered_by)) for doubt in old}
        for doubt in result.doubts:
            if (doubt.code, doubt.message, bool(doubt.answered_by)) not in known:
                said = f"the doubt {doubt.code} is {answer(doubt, results)}: {doubt.message}"
                yield Difference("weakened" if doubt.answered_by else "other", node_id, said)
        for code in sorted({doubt.code for doubt in old} - {doubt.code for doubt in result.doubts}):
            # Deleting a record ends these two, so their going is for a reader to judge.
            effect: Effect = "unclear" if code in (EARLIER_FAILURE.code, ORPHANED_REVIEWS.code) else "other"
            yield Difference(effect, node_id, f"the doubt {code} is no longer raised")


def _records(pair: Pair) -> Iterator[Difference]:
    """What `pin --reason` has let through. Evidence that is carried over, and runs, are compared with their node."""
    old, new = pair.old.assessment, pair.new.assessment
    known = {(each.failure, each.reason) for each in old.repairs}
    for each in new.repairs:
        if (each.failure, each.reason) not in known:
            yield Difference(
                "weakened", each.node, f"its history ({each.failure}) is set aside: {each.reason}"
            )
    carried = {rebinding for result in old.nodes.values() for rebinding in result.rebindings}
    for node_id, result in new.nodes.items():
        for rebinding in result.rebindings:
            if not result.evidence and rebinding not in carried:
                said = f"it was carried over to a changed system ({'; '.join(rebinding.changes)}): {rebinding.reason}"
                yield Difference("weakened", node_id, said)


def _reviews(old: Version, new: Version) -> Found:
    then, now = (
        Counter((s.decision, s.by, s.role, s.date) for s in side.assessment.sign_offs) for side in (old, new)
    )
    if new.assessment.reviews_damaged:
        yield "unclear", new.assessment.unmet_policy[0].message
        return
    for decision, by, role, date in then - now:
        said = f"by {by} ({role}) of {date} is no longer on record"
        yield (
            ("weakened", f"the rejection {said}")
            if decision == "reject"
            else ("other", f"the approval {said}")
        )
    for decision, by, role, date in now - then:
        yield "other", f"{by} ({role}) {'rejected' if decision == 'reject' else 'approved'} it on {date}"


def _node_shifts(pair: Pair, changes: list[Difference]) -> Iterator[Shift]:
    """Lowest first, so that a cause is read before what follows from it."""
    before = {pair.now(node_id): result for node_id, result in pair.old.assessment.nodes.items()}
    said: dict[str, list[str]] = {}
    for change in changes:
        said.setdefault(change.subject, []).append(change.message)
    for node_id in pair.new.case.order:
        old, new = before.get(node_id), pair.new.assessment.nodes[node_id]
        if old and old.status != new.status:
            yield Shift(node_id, old.status, new.status, "; ".join(_causes(pair, old, new, said)[:4]))


def _causes(pair: Pair, old: NodeResult, new: NodeResult, said: dict[str, list[str]]) -> list[str]:
    if not new.holds:
        return list(new.reasons)
    results = pair.new.assessment.nodes
    freed = [
        f'"{below}" is {f"now {results[below].status}" if below in results else "gone"}'
        for below in map(pair.now, old.blocked_by)
        if below not in results or results[below].holds
    ]
    own = said.get(new.node.id, []) if old.problems or not freed else []
    if old.problems and not own:
        own = [*said.get("policy", []), *said.get("system", [])] or [
            f"no longer so: {old.problems[0].message}"
        ]
    return [*own, *freed]


def _role_shifts(old: Version, new: Version) -> Iterator[Shift]:
    before = {
        same(each.role): each.state for each in standings(old.case.policy.review, old.assessment.sign_offs)
    }
    for each in standings(new.case.policy.review, new.assessment.sign_offs):
        if (was := before.get(same(each.role), "missing")) != each.state:
            if (last := each.sign_off) is None:
                cause = "no review is on record"
            elif last.changed:
                cause = f"to read again: {', '.join(last.changed[:12])}{and_more(len(last.changed), 12)}"
            else:
                cause = last.fault or f"decided by {last.by} on {last.date}"
            yield Shift(f"sign-off as {each.role}", was, each.state, cause)
