"""Doubts about who has reviewed the case."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from safetycase.base import actions
from safetycase.base.doubts import Doubt, Rule
from safetycase.base.files import shown
from safetycase.base.problems import listed
from safetycase.case.model import Case
from safetycase.records.reviews import reviews_path
from safetycase.verdict.assessment import SignOff
from safetycase.verdict.sign_offs import person, same

ORPHANED_REVIEWS = Rule(
    "orphaned-reviews",
    "seen",
    "A reviews file beside the case belongs to no case.",
    "Reviews are found by the case's file name, so renaming a case leaves its rejections behind. Rename the "
    ".reviews file to match. If it is of a case that was retired, move it to another folder.",
)


def orphaned_reviews(case: Case, orphans: Sequence[Path]) -> Iterator[Doubt]:
    """Yield a doubt for each file of reviews that belongs to no case, because it may hold a rejection of this one."""
    for path in orphans:
        message = f"{shown(path)} belongs to no case, and may hold a rejection of this one"
        hint = f"if this case was renamed, it belongs in {shown(reviews_path(case.path))}; otherwise move it away"
        yield ORPHANED_REVIEWS.doubt(message, hint, file=path.name).offering(actions.Review())


ONE_APPROVER = Rule(
    "one-approver",
    "seen",
    "One person's approvals stand for two required roles.",
    "A policy names several roles so that several people look. Have someone else approve in one of them.",
)


def one_approver(case: Case, found: Sequence[SignOff]) -> Iterator[Doubt]:
    """Yield a doubt unless each required role that has approved can be matched with an approver of its own."""
    required = {same(role): role for role in case.policy.review}
    approvals = [each for each in found if (each.decision, each.state) == ("approve", "current")]
    pairs = {(same(each.role), person(each.by)): each.by for each in approvals if same(each.role) in required}
    if len({by for _, by in pairs}) == len(pairs):
        return
    import networkx as nx  # slow to import, and needed only where someone holds two roles

    roles = {("role", role) for role, _ in pairs}
    graph = nx.Graph((("role", role), ("person", by)) for role, by in pairs)
    if not roles <= nx.bipartite.maximum_matching(graph, roles).keys():
        [(busiest, _)] = Counter(by for _, by in pairs).most_common(1)
        held = {required[role]: name for (role, by), name in pairs.items() if by == busiest}
        name = next(iter(held.values()))
        message = f"{name} has approved in several required roles: {listed(held)}"
        yield ONE_APPROVER.doubt(
            message, "have someone else approve in one of them", by=name, roles=list(held)
        ).offering(actions.Review())
