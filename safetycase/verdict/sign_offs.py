"""How each recorded review stands today, and which of the roles that a policy lists have not approved."""

import datetime as dt
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from safetycase.base.problems import Problem, command, listed, shortened
from safetycase.case.model import Case
from safetycase.records.earlier_formats import covered
from safetycase.records.reviews import Coverage, Review
from safetycase.records.signatures import Signed
from safetycase.verdict.assessment import SignOff

NOBODY = "NAME"
RoleState = Literal["rejected", "approved", "invalid", "outdated", "expired", "missing"]


@dataclass(frozen=True)
class Standing:
    """Where one role stands, and the review that decides that."""

    role: str
    state: RoleState
    sign_off: SignOff | None = None


def same(name: str) -> str:
    """A name or a role, as it is compared."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def changed_since(then: Coverage, now: Coverage) -> tuple[str, ...]:
    """What to read again: node ids in the order written, then fields of the system, then the rest."""

    def differing(old: dict[str, str], new: dict[str, str]) -> list[str]:
        return [key for key in {**new, **old} if old.get(key) != new.get(key)]

    nodes = {*differing(then.nodes, now.nodes), *differing(then.evidence, now.evidence)}
    return (
        *(node for node in now.nodes if node in nodes),
        *(f"{node} (removed)" for node in sorted(nodes - now.nodes.keys())),
        *(f"system.{name}" for name in differing(then.system, now.system)),
        *(f"the {name}" for name in differing(covered(then).case, now.case)),
    )


def sign_offs(
    reviews: Sequence[tuple[Review, Signed]], now: Coverage, as_of: dt.date, *, must_sign: bool
) -> tuple[SignOff, ...]:
    """Oldest first. `must_sign` says that only an authenticated approval counts."""
    found = [_alone(review, signed, now, as_of, must_sign) for review, signed in reviews]
    return tuple(
        replace(each, state="superseded", changed=())
        if any(_supersedes(later, each) for later in found[index + 1 :])
        else each
        for index, each in enumerate(found)
    )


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
        changed_since(review.covers, now),
    )
    # A rejection needs no signature and never expires: neither damage nor time may clear one.
    if review.decision == "approve" and (signed.fault or (must_sign and not signed.authenticated)):
        fault = signed.fault or "it is not signed, and the policy names allowed signers"
        return replace(seen, state="invalid", changed=(), fault=fault)
    if seen.changed:
        return replace(seen, state="outdated")
    if review.decision == "approve" and review.expires and as_of > review.expires:
        return replace(seen, state="expired")
    return seen


def _supersedes(later: SignOff, earlier: SignOff) -> bool:
    if same(later.role) != same(earlier.role) or later.state == "invalid":
        return False
    if later.decision == "reject" and earlier.decision == "approve":
        return True
    # Only its author takes a standing rejection back, and an unproven name cannot undo a proven one.
    if earlier.decision == "reject" and earlier.state == "current":
        proven = later.authenticated or not earlier.authenticated
        return proven and not later.changed and same(later.by) == same(earlier.by)
    return same(later.by) == same(earlier.by) or (earlier.state != "current" and later.state == "current")


def standings(required: Sequence[str], found: Sequence[SignOff]) -> list[Standing]:
    """The roles that are required, then any other that has reviewed."""
    roles: dict[str, str] = {}
    for role in (*required, *(each.role for each in found)):
        roles.setdefault(same(role), role)
    return [
        _standing(role, [each for each in found if same(each.role) == key and each.state != "superseded"])
        for key, role in roles.items()
    ]


def _standing(role: str, found: Sequence[SignOff]) -> Standing:
    current = [each for each in found if each.state == "current"]
    if rejection := next((each for each in current if each.decision == "reject"), None):
        return Standing(role, "rejected", rejection)
    if current:
        return Standing(role, "approved", max(current, key=lambda each: each.expires or dt.date.max))
    if not found:
        return Standing(role, "missing")
    state = found[-1].state
    return Standing(role, state if state in ("invalid", "expired") else "outdated", found[-1])


def review_command(case: Case, standing: Standing, *, must_sign: bool) -> str:
    """It names nobody: pasted as it stands, it must not approve in an earlier reviewer's name."""
    key = ("--key", "KEY") if must_sign else ()
    return command("review", case.name, "--by", NOBODY, "--role", standing.role, *key)


def shortfall(case: Case, standing: Standing, *, must_sign: bool) -> Problem | None:
    """Why a role has no current approval."""
    role, last = standing.role, standing.sign_off
    again = review_command(case, standing, must_sign=must_sign)
    if last is None:
        hint = "have it read, then record the decision"
        return Problem(f"nobody has approved it as {role}", hint, again, "unapproved")
    what = f"the {'approval' if last.decision == 'approve' else 'rejection'} by {last.by} ({role}) of {last.date}"
    match standing.state:
        case "rejected":
            said = f": {shortened(last.comment, 200).rstrip('.')}" if last.comment else ""
            hint = f"answer the objection, then ask {last.by} to decide again"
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
    required = set(map(same, case.policy.review))
    asked = (each for each in standings(case.policy.review, found) if same(each.role) in required)
    return tuple(filter(None, (shortfall(case, each, must_sign=must_sign) for each in asked)))
