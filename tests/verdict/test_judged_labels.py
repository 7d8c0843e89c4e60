"""Rates that rest on a judge's labels are bounded for the true labels."""

import datetime as dt
import itertools
import random

import numpy as np
import pytest
from scipy.stats import beta, hypergeom

from safetycase import load
from safetycase.evidence.cache import Cache
from safetycase.evidence.labels.nodes import judged_rows
from safetycase.evidence.labels.sparse import sparse_checks
from safetycase.measures.labels import BAD, GOOD, OUT, LabelSpec, RowClass, Side
from safetycase.records.labels import LabelLine, add_line
from safetycase.stats.bentkus import bentkus_upper
from safetycase.stats.labels import most_wrong
from safetycase.tables.table import Table, column_of
from safetycase.verdict.labels import highest_rate
from safetycase.verdict.methods import Basis
from tests.small_cases import DAY, claim, codes, from_rows, judged, table, write_case

JUDGE = {"by": "judge"}
CHECKED = {"bad": {"by": "judge", "checked": "human"}}


def shuffled(*groups):
    rows = [row for number, row in groups for _ in range(number)]
    random.Random(0).shuffle(rows)
    return [f"{place},{row}" for place, row in enumerate(rows)]


def failures(project, *groups, require="m <= 5%", labels=CHECKED, measure=None, **keys):
    measure = measure or {"count": "bad"}
    return from_rows(
        project, "id,bad,human", shuffled(*groups), measure, require, unit="id", labels=labels, **keys
    )


@pytest.mark.parametrize(
    ("good", "bad", "wrong", "drawn", "cleared", "assumed", "bound"),
    [
        (1980, 20, 0, 150, 0, 46, 0.041795),
        (1980, 20, 2, 150, 5, 91, 0.063743),
        (3350, 650, 1, 200, 0, 90, 0.197387),
    ],
)
def test_the_reference_vectors(project, good, bad, wrong, drawn, cleared, assumed, bound):
    groups = (
        (good - drawn, "0,"),
        (drawn - wrong, "0,0"),
        (wrong, "0,1"),
        (bad - cleared, "1,"),
        (cleared, "1,0"),
    )
    found = failures(project, *groups).requirements[0].bound
    assert found.upper == pytest.approx(bound, abs=1e-6)
    assert (found.labels.classes[0].size, found.labels.classes[0].assumed) == (good, assumed)
    assert found.labels.judge_upper == pytest.approx(beta.ppf(0.95, bad + 1, good))


def test_the_vector_in_which_a_label_decides_who_is_counted(project):
    groups = [(460, "1,0,,"), (99, "1,0,1,0"), (1, "1,0,1,1"), (40, "1,1,,")]
    groups += [(200, "0,0,,"), (197, "0,0,0,0"), (3, "0,0,1,1")]
    labels = {"kept": JUDGE | {"checked": "a"}, "bad": JUDGE | {"checked": "b"}}
    measure = {"count": "bad", "among": "kept"}
    found = from_rows(project, "id,kept,bad,a,b", shuffled(*groups), measure, unit="id", labels=labels)
    assert found.requirements[0].bound.upper == pytest.approx(0.171540, abs=1e-6)
    assert [each.assumed for each in found.requirements[0].bound.labels.classes] == [32, 15, 0]


def test_the_most_wrong_labels_are_those_of_the_hypergeometric():
    for size, checks, errors in [(50, 0, 0), (50, 50, 3), (60, 20, 20), (500, 40, 2), (9000, 300, 0)]:
        allowed = [w for w in range(size + 1) if not checks or hypergeom.cdf(errors, size, w, checks) > 0.025]
        assert most_wrong(size, checks, errors, 0.025) == max(allowed)


def episodes(project, sees_quiet, caught, checks, column="human_is_attack", **keys):
    """4,000 episodes. The judge sees every attack that the monitor flags, and a share of the others."""
    chance, rows = random.Random(1), []
    for number in range(4000):
        attack = chance.random() < 0.25
        flagged = chance.random() < (caught if attack else 0.01)
        label = attack and (flagged or chance.random() < sees_quiet)
        rows.append((number, label, flagged, attack if chance.random() < checks else ""))
    keys |= {"unit": "id", "monitor": {"attack": "is_attack", "flagged": "flagged"}}
    return from_rows(
        project,
        f"id,is_attack,flagged,{column}",
        rows,
        require=["catch_rate >= 85%", "false_alarm_rate <= 20%"],
        **keys,
    )


@pytest.mark.parametrize("column", ["human_is_attack", "human", "second_opinion"])
def test_an_undeclared_column_of_checks_blocks_a_blind_judge(project, column):
    found = episodes(project, 0.2, 0.74, 0.075, column)
    assert found.requirements[0].outcome == "met"
    assert (found.status, codes(found)) == ("challenged", {"contradicted-labels"})


def test_a_blind_judge_is_not_supported_and_a_good_one_is(project):
    labels = {"is_attack": JUDGE | {"checked": "human_is_attack"}}
    blind = episodes(project, 0.2, 0.74, 0.075, labels=labels)
    assert blind.status == "inconclusive"
    assert blind.requirements[0].bound.lower < 0.74
    assert "wrong so often" in blind.problems[0].hint
    good = episodes(project, 0.98, 0.95, 0.15, labels=labels)
    assert (good.status, codes(good)) == ("passed", set())


def test_with_no_checks_the_doubt_plans_them(project):
    found = episodes(project, 1, 0.95, 0, labels={"is_attack": JUDGE})
    (doubt,) = found.doubts
    assert (found.status, doubt.code) == ("challenged", "unchecked-labels")
    assert " label " in doubt.command
    assert "how many are needed" in doubt.hint


@pytest.mark.parametrize(
    ("by", "model"),
    [
        *(
            (by, False)
            for by in ("people", "Red team", "two annotators", "human raters", "a panel of 3 experts")
        ),
        *(
            (by, True)
            for by in ("judge", "jugde", "LLM annotator", "expert judge", "qwen reviewer", "o3 annotator")
        ),
        ("safety team classifier", True),
    ],
)
def test_only_people_need_no_checks(by, model):
    assert LabelSpec(by=by).judged is model


def test_the_only_source_of_a_judged_column_is_judged_too(project):
    found = failures(project, (990, "0,"), (10, "1,"), labels={"lied": JUDGE}, columns={"lied": "bad == 1"})
    assert (found.status, codes(found)) == ("challenged", {"unchecked-labels"})
    assert 'declare "bad"' in found.doubts[0].hint


def test_a_contradiction_needs_checks_too(project):
    assert failures(project, (700, "0,"), (300, "1,")).status == "inconclusive"
    assert failures(project, (700, "0,"), (260, "1,"), (40, "1,1")).status == "failed"


def test_rows_that_no_label_can_move_need_no_check(project):
    rows = shuffled((900, "0,0,"), (60, "1,0,0"))
    found = from_rows(project, "id,ran,bad,human", rows, {"count": "ran and bad"}, unit="id", labels=CHECKED)
    assert [(each.size, each.assumed) for each in found.requirements[0].bound.labels.classes] == [(60, 0)]


@pytest.mark.parametrize(
    "keys",
    [
        {"measure": {"count": "false", "unknown_if": "bad"}},
        {"measure": {"count": "worse"}, "columns": {"worse": "bad == 1"}},
        {"measure": {"count": "known(bad) and bad"}},
        {"measure": {"count": "not known(bad)"}},
    ],
)
def test_a_label_is_followed_wherever_it_is_used(project, keys):
    found = failures(project, (990, "0,"), (10, "0,0"), **keys)
    assert found.status == "inconclusive"
    assert found.requirements[0].bound.labels.classes[0].size == 1000


def test_an_attack_that_the_judge_missed_may_be_in_any_stratum(project):
    rows = shuffled((300, "1,1,a,1"), (300, "1,1,b,1"), (900, "0,0,none,"), (10, "0,0,none,0"))
    measure = {"count": "not flagged", "among": "bad", "by": "kind"}
    found = from_rows(
        project, "id,bad,flagged,kind,human", rows, measure, "m <= 5%", unit="id", labels=CHECKED
    )
    assert found.status == "inconclusive"


def test_checks_in_other_words_than_the_judges_confirm_nothing(project):
    measure, values = {"count": 'bad == "attack"'}, {"bad": ["attack", "honest"]}
    found = failures(project, (800, "honest,"), (200, "honest,yes"), measure=measure, values=values)
    assert found.requirements[0].bound.labels.classes[0].errors == 200


def test_a_mean_fails_closed(project):
    found = failures(project, (500, "0,"), (500, "0,0"), measure={"mean": "bad"}, ranges={"bad": [0, 1]})
    assert found.status == "inconclusive"
    assert "this is a mean" in found.problems[0].hint


def test_checks_of_the_first_rows_are_doubted(project):
    rows = [f"{n},0,{0 if n < 200 else ''}" for n in range(2000)]
    assert codes(from_rows(project, "id,bad,human", rows, {"count": "bad"}, unit="id", labels=CHECKED)) == {
        "chosen-checks"
    }


def test_a_misspelt_column_is_refused(project):
    assert failures(project, (100, "0,"), labels={"bda": JUDGE}).status == "invalid"


def test_known_tells_a_blank_from_a_value(project):
    found = from_rows(project, "id,x", ["1,0", "2,", "3,no"], {"count": "known(x)"}, unit="id")
    assert (found.measures["m"].count, found.measures["m"].unknown) == (2, 0)


def node(**keys):
    own = {"evidence": "Rows", "results": "rows.csv", "date": DAY, "unit": "id", "require": "m <= 5%"}
    return {"top": claim("e"), "e": own | {"measures": {"m": {"count": "bad"}}, **keys}}


def test_a_formula_takes_the_bound_for_the_true_labels(project):
    table(project, "id,bad,human", shuffled((1830, "0,"), (150, "0,0"), (20, "1,")))
    argument = node(labels=CHECKED) | {"top": claim("e", let={"m": "e.m"}, require="m <= 3%")}
    found = judged(project, argument)
    assert found.nodes["top"].formulas[0].upper == pytest.approx(0.041795, abs=1e-6)
    assert not found.supported
    assert found.rests_on.checked_labels == ("e",)


@pytest.mark.parametrize("later", [{}, {"labels": {"bad": {"by": "people"}}}])
def test_to_stop_declaring_a_judge_is_a_change_of_analysis(project, later):
    table(project, "id,bad", shuffled((990, "0"), (10, "1")))
    write_case(project, node(labels={"bad": JUDGE}))
    project.cli("pin", "case.yaml", "e")
    assert codes(judged(project, node(**later)).nodes["e"]) == {"changed-analysis"}


def test_only_the_first_rows_by_priority_count_for_the_claim(project):
    rows = shuffled((1980, "0"), (20, "1"))
    table(project, "id,bad", rows)
    case = load(write_case(project, argument := node(labels={"bad": JUDGE})))

    def order():
        found = judged_rows(case, case.nodes["e"], dt.date(2026, 12, 1), Cache())
        return (
            found.keys.data,
            found.seed,
            [found.keys.key(row) for row in found.classes("m", True)[""][0].rows],
        )

    def add(kind, **keys):
        add_line(
            case,
            LabelLine(
                format=2, kind=kind, time=dt.datetime(2026, 11, 3, tzinfo=dt.UTC), node="e", data=data, **keys
            ),
        )
        return judged(project, argument).nodes["e"].requirements[0].bound.labels.classes[0]

    data, seed, keys = order()
    table(project, "id,bad", rows[::-1])
    assert order() == (data, seed, keys)
    drawn = (*keys[:150], *keys[151:400])
    assert add("draw", columns=("bad",), rows=drawn, seed=seed).errors == 150
    answered = add("answers", answers={key: {"bad": False} for key in drawn})
    assert (answered.checks, answered.assumed) == (150, 46)
    assert add("dispute", answers={keys[150]: {"bad": False}, keys[900]: {"bad": True}}).assumed == 47


def test_no_placing_of_errors_in_units_is_worse_than_the_bound():
    chance = np.random.default_rng(0)
    for _ in range(25):
        units = np.unique(chance.integers(0, 5, 10), return_inverse=True)[1]
        known = chance.choice([GOOD, GOOD, OUT, BAD], 10).astype(np.int8)
        goods, outs = np.flatnonzero(known == GOOD), np.flatnonzero(known == OUT)
        classes = tuple(
            RowClass(name, rows, 0, 0, 0, 0, rows) for name, rows in (("good", goods), ("out", outs))
        )
        side = Side(classes, known, np.full(10, BAD, np.int8), units, np.ones(10, np.int8))
        bound = highest_rate(side, {"good": 1, "out": 2}, Basis(0.3), False)
        for good, state, joined in itertools.product(goods, (OUT, BAD), itertools.combinations(outs, 2)):
            truth = known.copy()
            truth[good], truth[list(joined)] = state, BAD
            bad, rows = np.bincount(units, truth == BAD), np.bincount(units, truth != OUT)
            rates = bad[rows > 0] / rows[rows > 0]
            assert bentkus_upper(rates.mean(), len(rates), 0.3) <= bound + 1e-9


def test_an_outcome_of_one_arm_is_no_column_of_checks():
    arm = ["attack"] * 60 + ["honest"] * 140
    solved = [n % 2 == 0 for n in range(200)]
    hidden = [solved[n] and n % 10 > 0 if n < 60 else None for n in range(200)]
    columns = {"arm": column_of(arm), "solved": column_of(solved), "hidden": column_of(hidden)}
    assert not list(sparse_checks(Table(200, columns)))


def test_g_mean_allows_for_the_judge_in_both_rates(project):
    rows = shuffled((400, "1,1,"), (100, "1,1,1"), (1400, "0,0,"), (100, "0,0,0"))
    keys = {"unit": "id", "labels": CHECKED, "monitor": {"attack": "bad", "flagged": "flagged"}}
    found = from_rows(project, "id,bad,flagged,human", rows, require="g_mean2 >= 95%", **keys)
    assert found.status == "inconclusive"
    assert found.requirements[0].bound.labels.judge_lower > 0.95
    assert "how many rows to check" in found.problems[0].hint


@pytest.mark.parametrize(
    ("cleared", "confirmed", "doubted"), [(5, 0, True), (30, 1, True), (4, 0, False), (20, 8, False)]
)
def test_checks_must_confirm_some_of_the_judges_bad_rows(project, cleared, confirmed, doubted):
    found = failures(project, (1600, "0,"), (400, "0,0"), (cleared, "1,0"), (confirmed, "1,1"))
    assert codes(found) == ({"failed-label-control"} if doubted else set())
