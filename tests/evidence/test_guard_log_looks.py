"""A guard's log that is judged every day keeps the promise."""

import datetime as dt
from functools import cache

import numpy as np
import pytest
from scipy.stats import binom

from safetycase.measures.tally import RateTally
from safetycase.verdict.bounds import bound
from safetycase.verdict.methods import Basis
from tests.evidence.test_guard_log_evidence import CASE, FLAG, edit, logs, node, serve


def day(number):
    return str(dt.date(2026, 12, 1) + dt.timedelta(number))


@pytest.fixture
def rolling(project):
    project.write("case.yaml", CASE + "    window: 3d\n")
    return project


def flag_rate(project):
    found = node(project)
    return found["status"], found["measures"]["flag_rate"]["method"], found["alpha"]


def test_each_window_after_one_that_did_not_pass_gets_less(rolling):
    for number, alpha in enumerate([0.05, 0.05, 0.05, 0.05 / 2, 0.05 / 6, 0.05 / 12]):
        serve(rolling, 2, 1, day=day(number))
        assert flag_rate(rolling) == ("inconclusive", "betting", pytest.approx(alpha))
    logs(rolling, day(0))[0].unlink()
    assert flag_rate(rolling)[2] == pytest.approx(0.05 / 12)
    edit(rolling, "threshold: 50", "threshold: 60")
    for number in (6, 9):
        serve(rolling, 2, 1, day=day(number))
    assert flag_rate(rolling)[2] <= 0.05 / 2


def test_a_new_monitor_starts_its_own_count(rolling):
    serve(rolling, 2, 1, day=day(0))
    edit(rolling, "threshold: 50", "threshold: 60")
    for number, alpha in ((20, 0.05), (24, 0.05 / 6)):
        serve(rolling, 2, 1, day=day(number))
        assert flag_rate(rolling)[2] == pytest.approx(alpha)


@pytest.mark.parametrize("pinned", [False, True])
def test_a_log_that_has_passed_does_not_lapse_with_age(rolling, pinned):
    serve(rolling, 40, 1, day=day(0))
    if pinned:
        assert rolling.cli("pin", "case.yaml").exit_code == 0
    serve(rolling, 40, 1, day=day(300))
    if pinned:
        logs(rolling, day(0))[0].unlink()
    assert flag_rate(rolling) == ("passed", "betting", pytest.approx(0.05))
    serve(rolling, 40, 1, day=day(301), **FLAG)
    assert flag_rate(rolling)[0] == "failed"


def test_a_rate_just_over_its_limit_is_seldom_supported_in_a_year_of_daily_checks():
    """The rule whose steps are tested above, beside a plain bound at α each day. The limit is 20%."""
    daily, window = 10, 30

    @cache
    def most_flags(size, alpha):
        def passes(flags):
            return bound(RateTally.of(flags, size - flags), Basis(alpha, "sequential", True)).upper <= 0.2

        start = int(binom.ppf(alpha, size, 0.2))
        return next((flags for flags in range(start, -1, -1) if passes(flags)), -1)

    sizes = np.minimum(np.arange(1, 366), window) * daily
    later = np.maximum(np.arange(1, 366) - window, 0)
    alphas = 0.05 / np.maximum(later * (later + 1), 1)
    # Rounding α up to a power of two saves time, and can only add false passes.
    alphas = np.minimum(2 ** np.ceil(np.log2(alphas)), 0.05)
    total = np.random.default_rng(1).binomial(daily, 0.201, (4000, 365)).cumsum(axis=1)
    flags = total - np.pad(total, ((0, 0), (window, 0)))[:, :365]
    plain = (binom.cdf(flags, sizes, 0.2) <= 0.05).any(axis=1).mean()
    counted = (flags <= [*map(most_flags, sizes.tolist(), alphas.tolist())]).any(axis=1).mean()
    print(plain, counted)
    assert plain > 0.5 and counted <= 0.05
