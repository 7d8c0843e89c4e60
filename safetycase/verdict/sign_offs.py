"""How each recorded review stands today, and which of the roles that a policy lists have not approved."""

import datetime as dt
import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from safetycase.base.problems import Problem, command, listed, shortened
from safetycase.case.model import Case
from safetycase.records.reviews import Coverage, Review, Values
from safetycase.records.signatures import Signed
from safetycase.verdict.assessment import SignOff
from safetycase.verdict.reviewed_values import value_changes

NOBODY = "NAME"
RoleState = Literal["rejected", "approved", "invalid", "outdated", "expired", "missing"]


@dataclass(frozen=True)
class RoleStatus:
    """Where one role stands, and the review that decides that."""

    role: str
    state: RoleState
    sign_off: SignOff | None = None


def person(name: str) -> str:
    """Return a reviewer's name in the form in which names are compared."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def same(role: str) -> str:
    """Return a role in the form in which roles are compared: "Safety-Lead" is "safety lead"."""
    return person(re.sub(r"[-_./\u2010-\u2015]", " ", role))


def changed_since(then: Coverage, now: Coverage) -> tuple[str, ...]:
    """List what a reviewer must read again: node ids in the order written, then fields of the system, then the rest."""

    def differing(old: dict[str, str], new: dict[str, str]) -> list[str]:
        return [key for key in {**new, **old} if old.get(key) != new.get(key)]

    nodes = {*differing(then.nodes, now.nodes), *differing(then.evidence, now.evidence)}
    return (
        *(node for node in now.nodes if node in nodes),
        *(f"{node} (removed)" for node in sorted(nodes - now.nodes.keys())),
        *(f"system.{name}" for name in differing(then.system, now.system)),
        *(f"the {name}" for name in differing(then.case, now.case)),
    )


def sign_offs(
    reviews: Sequence[tuple[Review, Signed]],
    now: Coverage,
    as_of: dt.date,
    *,
    must_sign: bool,
    required: Collection[str] = (),
    values: Callable[[], Values] = dict,
) -> tuple[SignOff, ...]:
    """Return the state of each review, oldest first.

    `must_sign` says that only an authenticated approval counts, and `required` holds the policy's roles.
    `values` gives today's values. It is called only if something has changed since a review.
    """
    found = [_alone(review, signed, now, as_of, must_sign) for review, signed in reviews]
    roles, values = set(map(same, required)), cache(values)
    for index, (review, _) in enumerate(reviews):
        each = found[index]
        if any(_supersedes(later, each, roles) for later in found[index + 1 :]):
            found[index] = replace(each, state="superseded", changed=())
        elif each.changed and review.values:
            changes = value_changes(review.values, values(), each.changed)
            found[index] = replace(each, changes=tuple(changes))
    return tuple(found)


def _alone(review: Review, signed: Signed, now: Coverage, as_of: dt.date, must_sign: bool) -> SignOff:
    seen = SignOff(
        review.by,
        review.role,
        review.decision,
        review.time.date(),
        review.expires,
        review.comment,
        "current",
        signed.authenticated,
        changed_since(review.covered, now),
    )
    if review.decision == "reject":  # it needs no signature, and neither time nor an edit ends it
        return seen
    if signed.fault or (must_sign and not signed.authenticated):
        fault = signed.fault or "it is not signed, and the policy names allowed signers"
        return replace(seen, state="invalid", changed=(), fault=fault)
    if seen.changed:
        return replace(seen, state="outdated")
    if review.expires and as_of > review.expires:
        return replace(seen, state="expired")
    return seen


def _supersedes(later: SignOff, earlier: SignOff, required: Collection[str]) -> bool:
    if later.state == "invalid":
        return False
    same_role, same_author = same(later.role) == same(earlier.role), person(later.by) == person(earlier.by)
    if earlier.decision == "approve":
        replaces_lapsed = earlier.state != "current" and later.state == "current"
        return same_role and (same_author or later.decision == "reject" or replaces_lapsed)
    # Only its author takes a rejection back, and an unproven name cannot undo a proven one. A role that the
    # policy does not list may be a misspelling, so the author's approval in any role replaces it.
    proven = later.authenticated or not earlier.authenticated
    in_role = same_role or (later.decision == "approve" and same(earlier.role) not in required)
    back_to_rejected_version = bool(later.changed) and not earlier.changed
    return same_author and proven and in_role and not back_to_rejected_version


def standings(required: Sequence[str], found: Sequence[SignOff]) -> list[RoleStatus]:
    """Return how each role stands: first the required roles, then any other that has reviewed."""
    roles: dict[str, str] = {}
    for role in (*required, *(each.role for each in found)):
        roles.setdefault(same(role), role)
    return [
        _standing(role, [each for each in found if same(each.role) == key and each.state != "superseded"])
        for key, role in roles.items()
    ]


def _standing(role: str, found: Sequence[SignOff]) -> RoleStatus:
    current = [each for each in found if each.state == "current"]
    if rejection := next((each for each in current if each.decision == "reject"), None):
        return RoleStatus(role, "rejected", rejection)
    if current:
        return RoleStatus(role, "approved", max(current, key=lambda each: each.expires or dt.date.max))
    if not found:
        return RoleStatus(role, "missing")
    state = found[-1].state
    return RoleStatus(role, state if state in ("invalid", "expired") else "outdated", found[-1])


def review_command(case: Case, standing: RoleStatus, *, must_sign: bool) -> str:
    """Return the command that records a role's decision.

    It names nobody, so that pasting it cannot approve in an earlier reviewer's name.
    """
    key = ("--key", "KEY") if must_sign else ()
    return command("review", case.name, "--by", NOBODY, "--role", standing.role, *key)


def shortfall(case: Case, standing: RoleStatus, *, must_sign: bool) -> Problem | None:
    """Explain why a role has no current approval, or return None if it has one."""
    role, last = standing.role, standing.sign_off
    again = review_command(case, standing, must_sign=must_sign)
    if last is None:
        hint = "have it read, then record the decision"
        return Problem(f"nobody has approved it as {role}", hint, again, "unapproved")
    what = f"the {'approval' if last.decision == 'approve' else 'rejection'} by {last.by} ({role}) of {last.date}"
    match standing.state:
        case "rejected":
            said = f": {shortened(last.comment, 200).rstrip('.')}" if last.comment else ""
            since = f" (changed since: {listed(last.changed, 8)})" if last.changed else ""
            hint = f"answer the objection, then ask {last.by} to decide again{since}"
            return Problem(f"{what} stands{said}", hint, code="rejected")
        case "invalid":
            return Problem(
                f"{what} does not count: {last.fault}", "sign it with an allowed key", again, "unsigned"
            )
        case "outdated":
            hint = f"have what changed read again ({listed(last.changed, 8)}), then record the decision"
            return Problem(f"{what} is outdated", hint, again, "outdated")
        case "expired":
            return Problem(f"{what} ran through {last.expires}", "ask for a new decision", again, "expired")
    return None


def unapproved(case: Case, found: Sequence[SignOff], *, must_sign: bool) -> tuple[Problem, ...]:
    """Return a problem for each required role that has not approved, and for a rejection in any role."""
    required = set(map(same, case.policy.review))
    roles = standings(case.policy.review, found)
    blocking = (each for each in roles if same(each.role) in required or each.state == "rejected")
    return tuple(filter(None, (shortfall(case, each, must_sign=must_sign) for each in blocking)))
