"""The price of trying again, on histories that are given as observations."""

import datetime as dt
from dataclasses import replace

import pytest

from safetycase import load
from safetycase.case.system import Change
from safetycase.evidence.observation import Look, Measured, Observation, RunSeen
from safetycase.measures.requirement import parse_requirement
from safetycase.measures.tally import Counted, RateTally
from safetycase.verdict.judge import judge
from tests.conftest import TODAY
from tests.small_cases import claim, counts, write_case


def run(bad, total=1000, **keys):
    measured = Measured({"miss": Counted({"": RateTally.of(bad, total - bad)})})
    return RunSeen(
        "", dt.datetime(2026, 12, 1), **{"finished": True, "samples": total, "measured": measured, **keys}
    )


START = dt.datetime(2026, 12, 1, tzinfo=dt.UTC)
PASS, NEAR, FAIL = run(0), run(50), run(500)
NEW_MODEL = (Change("agent.model", "v1", "v2"),)
ABANDONED = run(0, finished=False, measured=None)
UNCONTROLLED = run(50, controls=(parse_requirement("miss <= 90%"), parse_requirement("miss >= 90%")))


def withdrawn(each):
    return replace(each, withdrawn="a fault in the grader")


def history(project, argument, *runs):
    """Each run is of "e", or a pair of a node and its run. They are oldest first."""
    case, seen = load(write_case(project, argument)), {}
    for index, each in enumerate(runs):
        node_id, each = each if isinstance(each, tuple) else ("e", each)
        each = replace(each, id=f"r{index}", started=each.started + dt.timedelta(seconds=index))
        before = seen.get(node_id, Observation(date=TODAY))
        seen[node_id] = replace(before, runs=(*before.runs, each))
        if each.finished and each.counts and each.withdrawn is None:
            seen[node_id] = replace(
                seen[node_id], deciding=each.id, measured=each.measured, controls=each.controls
            )
    for node_id, each in seen.items():
        looks = (
            Look(
                run.id,
                START + dt.timedelta(int(run.id[1:])),
                run=run,
                deciding=run.id == each.deciding,
                changed=frozenset(change.name for change in run.changes),
            )
            for run in each.runs
        )
        seen[node_id] = replace(each, looks=tuple(looks))
    return judge(case, seen, TODAY)


PLAIN = {"top": claim("e"), "e": counts()}
FORMULA = {"top": claim("e", let={"x": "e.miss"}, require="x <= 5%"), "e": counts(require=None)}
HISTORIES = [
    ([PASS], 1),
    ([NEAR, PASS], 2),
    ([NEAR, NEAR, NEAR, PASS], 8),
    ([NEAR, NEAR, PASS, PASS], 1),
    ([PASS, NEAR, PASS], 2),
    ([ABANDONED, PASS], 2),
    ([UNCONTROLLED, PASS], 2),
    ([withdrawn(FAIL), PASS], 1),
    ([NEAR, withdrawn(PASS), NEAR, PASS], 2),
    ([NEAR, replace(PASS, finished=False), PASS], 4),
    ([NEAR, run(0, controls=UNCONTROLLED.controls), PASS], 4),
    ([NEAR, run(0, measured=Measured()), PASS], 4),
    ([run(500, pilot=True), run(500, changes=NEW_MODEL), PASS], 2),
    ([run(50, changes=NEW_MODEL), run(0, changes=NEW_MODEL), PASS], 1),
    ([NEAR, run(0, pilot=True), run(0, changes=NEW_MODEL), PASS], 2),
]


@pytest.mark.parametrize(("runs", "share"), HISTORIES)
def test_each_try_since_the_last_pass_halves_alpha(project, runs, share):
    result = history(project, PLAIN, *runs).nodes["e"]
    assert (result.status, result.alpha, result.measures["miss"].alpha) == (
        "passed",
        0.05 / share,
        0.05 / share,
    )


@pytest.mark.parametrize(("runs", "share"), HISTORIES)
def test_a_formula_keeps_its_own_count(project, runs, share):
    top = history(project, FORMULA, *runs).nodes["top"]
    assert (top.status, top.formulas[0].terms[0].bound.alpha) == ("supported", 0.05 / share)


@pytest.mark.parametrize("argument", [PLAIN, FORMULA], ids=["evidence", "formula"])
def test_what_history_does_to_the_verdict(project, argument):
    def verdict(*runs):
        return history(project, argument, *runs).verdict

    assert verdict(run(0, 59)) == verdict(NEAR, run(0, 72)) == "supported"
    assert verdict(NEAR, run(0, 71)) == verdict(PASS, NEAR) == verdict(NEAR, withdrawn(PASS)) == "unsupported"
    assert verdict(NEAR, run(0, pilot=True)) == verdict(PASS, UNCONTROLLED) == "unsupported"
    assert verdict(FAIL, PASS) == verdict(PASS, FAIL, PASS, PASS) == verdict(PASS, FAIL) == "refuted"
    # At α/2 these would have passed, and so reset the count.
    assert verdict(NEAR, run(0, 71), run(0, 72)) == "unsupported"


def test_a_newer_run_that_did_not_finish_is_a_doubt(project):
    result = history(project, PLAIN, NEAR, PASS, ABANDONED).nodes["e"]
    assert ([doubt.code for doubt in result.doubts], result.alpha) == (["unfinished-run"], 0.025)


def test_a_broken_control_does_not_undo_a_failure(project):
    result = history(project, PLAIN, run(500, controls=UNCONTROLLED.controls), PASS).nodes["e"]
    assert [doubt.code for doubt in result.doubts] == ["earlier-failure"]


def test_a_run_passes_only_if_it_meets_every_requirement(project):
    argument = {"top": claim("e"), "e": counts(require=["miss <= 90%", "miss <= 5%"])}
    assert history(project, argument, NEAR, PASS).nodes["e"].alpha == 0.025


def test_an_earlier_run_s_controls_are_judged_at_the_case_s_alpha(project):
    barely_controlled = run(500, controls=(parse_requirement("miss >= 47.3%"),))
    assert history(project, PLAIN, NEAR, barely_controlled, PASS).verdict == "refuted"


def test_a_standing_failure_says_how_to_withdraw_it(project):
    [problem] = history(project, PLAIN, FAIL, PASS).nodes["e"].problems
    assert problem.command.startswith("safetycase withdraw case.yaml e r0 --reason")


def test_each_term_of_a_formula_pays_for_its_own_tries(project):
    top = claim("e", "f", let={"x": "e.miss", "y": "f.miss"}, require="x + y <= 5%")
    argument = {"top": top, "e": counts(require=None), "f": counts(require="miss <= 90%")}
    result = history(project, argument, ("f", NEAR), PASS, ("f", NEAR), ("f", PASS)).nodes["top"]
    assert [term.bound.alpha for term in result.formulas[0].terms] == [0.025, 0.025 / 4]
    # A good run of one, made while the other was bad, was never a pass of the formula.
    result = history(project, argument, ("f", NEAR), PASS, PASS, ("f", PASS)).nodes["top"]
    assert [term.bound.alpha for term in result.formulas[0].terms] == [0.025 / 2, 0.025 / 2]


def test_a_clock_that_was_set_back_does_not_revive_an_older_run(project):
    assert not history(project, FORMULA, PASS, replace(NEAR, started=dt.datetime(2026, 1, 1))).supported


def test_a_formula_on_a_measure_that_the_run_lacks_names_it(project):
    argument = {**FORMULA, "e": counts(counts={"miss": "0/9", "mis": "0/9"}, require=None)}
    argument["top"] = claim("e", let={"x": "e.mis"}, require="x <= 100%")
    step, *_ = history(project, argument, PASS).steps
    assert (step.problem.message, step.problem.hint) == ('"e" has no measure "mis"', 'did you mean "miss"?')


@pytest.mark.parametrize(
    ("runs", "share"),
    [
        ([PASS], 1),
        ([NEAR], 2),
        ([NEAR, NEAR, run(0, pilot=True)], 4),
        ([NEAR, withdrawn(NEAR)], 1),
        ([run(9, pilot=True)], 1),
    ],
)
def test_the_alpha_that_one_more_run_would_get(project, runs, share):
    assert history(project, PLAIN, *runs).nodes["e"].evidence.next_alpha == 0.05 / share
