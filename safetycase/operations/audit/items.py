"""What an audit lists for one case: its faults, and each entry of its timeline."""

import datetime as dt
import os
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from safetycase.base.problems import Problem
from safetycase.case.evidence_schema import ExperimentEvidence
from safetycase.case.schema import DefeaterSpec
from safetycase.operations.audit.tasks import task_of
from safetycase.verdict.assessment import Assessment, NodeResult
from safetycase.verdict.expiry import Expiry
from safetycase.verdict.sign_offs import shortfall, standings
from safetycase.verdict.timeline import Dependents, review_task

# In order of urgency. The first three need action. "live" logs renew themselves for as long as they arrive.
State = Literal["faulty", "lapsed", "due", "fresh", "live", "never expires"]
STATES: tuple[State, ...] = ("faulty", "lapsed", "due", "fresh", "live", "never expires")


@dataclass(frozen=True)
class Item:
    case: str
    kind: str  # a node's kind, or "accepted risk", "estimate", "review", "policy" or "file"
    name: str  # a node's id, ID.NAME for an estimate, or a role
    state: State
    action: Problem  # what is or will be wrong, and the cure
    expires: dt.date | None = None  # its last day
    claims: tuple[str, ...] = ()  # those that fall with it, or have fallen, the highest first
    owner: str | None = None
    source: Hashable = None  # equal for one thing that several cases use
    title: str = ""  # a node's own words
    task: str = "Have the case corrected."  # what its owner must get done, in plain words

    @property
    def needs_action(self) -> bool:
        return self.state in STATES[:3]

    @property
    def blocking(self) -> bool:
        """Return whether it has already stopped counting."""
        return self.state in ("faulty", "lapsed")

    @property
    def urgency(self) -> tuple[int, dt.date]:
        return STATES.index(self.state), self.expires or dt.date.max

    @property
    def work_order(self) -> tuple[int, bool, dt.date]:
        """Return its place in an owner's list: faults in the order of `check`, then lapses by date.

        An approval that is needed now comes after both, because any other fix would outdate it.
        """
        state, day = self.urgency
        if self.blocking:
            return 0, self.kind == "review", day if self.state == "lapsed" else dt.date.min
        return state, False, day


def items_of(assessment: Assessment, horizon: dt.date | None) -> list[Item]:
    """Return a case's items, the most urgent first. What expires on or before `horizon` is due."""
    items = list(_node_items(assessment))
    fixes_first = any(item.blocking for item in items)
    items += [
        _after_the_fixes(item) if fixes_first and item.kind == "review" and item.state == "lapsed" else item
        for item in _review_items(assessment)
    ]
    due = [
        replace(item, state="due")
        if item.state == "fresh" and item.expires and horizon and item.expires <= horizon
        else item
        for item in items
    ]
    return sorted(due, key=lambda item: item.work_order)


def _after_the_fixes(approval: Item) -> Item:
    """Say why a lapsed approval is listed last, whatever its date."""
    hint = f"do this last, as any other fix would outdate it: {approval.action.hint}"
    task = f"{approval.task} Do this last, as any other fix would outdate the approval."
    return replace(approval, action=replace(approval.action, hint=hint), task=task)


def _node_items(assessment: Assessment) -> Iterator[Item]:
    case, dependents = assessment.case, Dependents(assessment)
    blocking = dict.fromkeys(step.node for step in assessment.steps)
    used = case.used
    expiries = defaultdict(list)
    for expiry in assessment.timeline:
        expiries[expiry.node].append(expiry)
    for node_id in (*blocking, *(each for each in case.nodes if each in used and each not in blocking)):
        result = assessment.nodes[node_id]
        if node_id in blocking or node_id in expiries or result.evidence:
            yield from _items_of_node(assessment, result, expiries.get(node_id, []), dependents)


def _items_of_node(
    assessment: Assessment, result: NodeResult, expiries: Sequence[Expiry], dependents: Dependents
) -> Iterator[Item]:
    """Yield an item for the node itself, and one for each estimate that it uses."""
    case, node, spec = assessment.case, result.node, result.node.spec
    item = Item(
        case.name,
        "accepted risk" if isinstance(spec, DefeaterSpec) and spec.accepted else node.kind,
        node.id,
        "never expires",
        Problem("it never goes stale", 'add "policy: {max_age: 90d}" to the case'),
        owner=spec.owner or case.owner,
        source=source_of(result),
        title=spec.title or node.text,
        task="Decide how long evidence stays good, and have that recorded.",
    )
    own = next((each for each in expiries if each.kind != "estimate"), None)
    estimates = [each for each in expiries if each.kind == "estimate"]
    faults = [each for each in result.problems if not (estimates and each.code == "expired")]
    if own and all(each.code == "expired" for each in faults):
        yield _dated(item, own, assessment.as_of, faults[0].message if faults else "")
    elif faults:
        yield replace(
            item,
            state="faulty",
            action=replace(faults[0], message="; ".join(each.message for each in faults[:3])),
            expires=own.last_day if own else None,
            claims=dependents.claims(node.id),
            task=task_of(case, result, faults[0]),
        )
    elif result.evidence:
        yield item
    for each in estimates:
        title = f"The estimate {each.name}, for: {item.title}"
        estimate = replace(item, kind=each.kind, name=each.name, source=(item.source, each.name), title=title)
        yield _dated(estimate, each, assessment.as_of)


def _dated(item: Item, expiry: Expiry, as_of: dt.date, message: str = "") -> Item:
    """Fill in an item from its entry on the timeline."""
    lapsed = expiry.last_day < as_of
    message = message or f"its last day {'was' if lapsed else 'is'} {expiry.last_day}"
    return replace(
        item,
        state="lapsed" if lapsed else "live" if expiry.live else "fresh",
        action=expiry.renewal.problem(message, "expired" if lapsed else ""),
        expires=expiry.last_day,
        claims=expiry.claims,
        task=expiry.renewal.task,
    )


def source_of(result: NodeResult) -> Hashable:
    """Return the experiment or the files behind evidence. Anything else is shared only by including its file."""
    node, spec = result.node, result.node.spec
    if isinstance(spec, ExperimentEvidence):
        return os.path.realpath(node.path(spec.eval))
    if result.evidence and (files := result.evidence.observation.files):
        return frozenset(os.path.realpath(file.path) for file in files)
    return os.path.realpath(node.document.path), node.key


def _review_items(assessment: Assessment) -> Iterator[Item]:
    case, covered = assessment.case, set()
    approvals = {each.name: each for each in assessment.timeline.approvals}
    for standing in [] if assessment.reviews_damaged else standings(case.policy.review, assessment.sign_offs):
        role, last, expiry = standing.role, standing.sign_off, approvals.get(standing.role)
        state: State = "lapsed" if expiry else "faulty"
        if problem := shortfall(case, standing, must_sign=assessment.must_sign):
            covered.add(problem)
        elif last and expiry:
            state = "fresh"
            problem = expiry.renewal.problem(f"the approval by {last.by} runs through {expiry.last_day}", "")
        else:
            continue
        task = review_task(role)
        if standing.state == "rejected":
            task = f"Have the objection of the {role} answered, then ask for a new decision."
        expires = expiry.last_day if expiry else None
        yield Item(case.name, "review", role, state, problem, expires, owner=case.owner, task=task)
    for problem in assessment.unmet_policy:
        if problem not in covered:
            task = "Have the case brought into line with its policy."
            yield Item(case.name, "policy", "policy", "faulty", problem, owner=case.owner, task=task)
