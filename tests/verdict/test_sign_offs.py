"""Which of several reviews decides a role."""

import datetime as dt

import pytest

from safetycase.records.reviews import Coverage, Review
from safetycase.records.signatures import Signed
from safetycase.verdict.sign_offs import sign_offs, standings

NOW, THEN = (Coverage(case={}, system={}, nodes={"top": digest}, evidence={}) for digest in "ab")
TODAY, PAST, SOON, LATE = (dt.date(2026, month, 1) for month in (6, 5, 7, 8))
PROVEN, DAMAGED = Signed(authenticated=True), Signed(fault="the signature does not match")
UNSIGNED = Signed()


def review(decision, by="Lead", *, signed=UNSIGNED, covers=NOW, expires=None, role="safety"):
    time = dt.datetime(2026, 1, 1, tzinfo=dt.UTC)
    fields = {"comment": "", "verdict": "supported", "previous": None}
    return Review(
        decision=decision, by=by, role=role, time=time, expires=expires, covers=covers, **fields
    ), signed


def standing(*reviews):
    return standings(["safety"], sign_offs(reviews, NOW, TODAY, must_sign=False, required=["safety"]))[0]


@pytest.mark.parametrize(
    ("reviews", "state"),
    [
        ([], "missing"),
        ([review("approve", role="legal")], "missing"),
        ([review("approve", signed=DAMAGED)], "invalid"),
        ([review("approve", expires=PAST)], "expired"),
        ([review("approve", covers=THEN)], "outdated"),
        ([review("approve", covers=THEN), review("approve", "Deputy", expires=PAST)], "expired"),
        ([review("approve"), review("approve", signed=DAMAGED)], "approved"),
        ([review("approve"), review("approve", expires=PAST)], "expired"),
        ([review("approve"), review("approve", "Deputy", expires=PAST)], "approved"),
        ([review("approve", role="Safety.")], "approved"),
        ([review("reject", covers=THEN), review("approve")], "approved"),
        ([review("reject", covers=THEN), review("approve", covers=THEN)], "outdated"),
        ([review("reject", signed=PROVEN), review("approve", signed=PROVEN)], "approved"),
    ],
)
def test_the_standing_of_a_role(reviews, state):
    assert standing(*reviews).state == state


@pytest.mark.parametrize(
    "reviews",
    [
        [review("reject", signed=DAMAGED)],
        [review("reject", expires=PAST)],
        [review("reject", covers=THEN)],
        [review("reject", covers=THEN), review("approve", "Deputy")],
        [review("reject", covers=THEN, signed=PROVEN), review("approve")],
        [review("reject"), review("approve", role="legal")],
        [review("reject"), review("approve", "Deputy")],
        [review("reject"), review("approve", signed=DAMAGED)],
        [review("reject", signed=PROVEN), review("approve")],
        [review("reject"), review("reject", "Deputy"), review("approve", "Deputy")],
    ],
)
def test_neither_damage_nor_time_nor_an_edit_nor_another_hand_clears_a_rejection(reviews):
    assert standing(review("approve", "Chair"), *reviews).state == "rejected"


def test_of_several_approvals_the_one_that_lasts_longest_is_shown():
    approvals = [review("approve", "Lead", expires=SOON), review("approve", "Deputy", expires=LATE)]
    assert standing(*approvals).sign_off.by == "Deputy"
    assert standing(*approvals, review("approve", "Chair")).sign_off.by == "Chair"


def test_a_current_review_replaces_an_outdated_one_and_unlisted_roles_are_shown():
    reviews = [review("approve", covers=THEN), review("approve", "Deputy"), review("reject", role="legal")]
    found = sign_offs(reviews, NOW, TODAY, must_sign=False)
    assert [each.state for each in found] == ["superseded", "current", "current"]
    assert [(each.role, each.state) for each in standings([], found)] == [
        ("safety", "approved"),
        ("legal", "rejected"),
    ]
