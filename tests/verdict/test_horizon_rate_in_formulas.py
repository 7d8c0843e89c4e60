"""`ID.MEASURE.at` in `let` is the rate at which a horizon is taken."""

import pytest

from safetycase import assess
from safetycase.base.diagnostics import MalformedError
from tests.verdict.test_horizons import FALLING, ladder, write


def risk(term="e.reach.at"):
    return {"let": {"silent": term, "reach": "e.reach"}, "require": ["silent <= 15%", "reach <= 16"]}


@pytest.mark.parametrize(
    ("successes", "at", "outcome"),
    [(FALLING, "10%", "met"), (FALLING, "50%", "contradicted"), ((60, 50, 40, 30, 4), "10%", "inconclusive")],
)
def test_the_rate_follows_the_horizon_and_needs_its_bound(project, successes, at, outcome):
    top = assess(write(project, ladder(successes), top=risk(), at=at)).nodes["top"]
    assert top.formulas[0].outcome == outcome


def test_only_a_horizon_has_one(project):
    with pytest.raises(MalformedError, match=r'"e\.other" is not a horizon'):
        assess(write(project, ladder(FALLING), top=risk("e.other.at")))
