"""The ledger: each look that did not pass halves the next one's α, and the question is fixed at the look."""

import datetime as dt
import json

import pytest

from safetycase import assess, render
from tests.conftest import TODAY
from tests.small_cases import DAY, answer, claim, counts, doubt_codes, table, write_case

V1, V2 = ({"agent": {"model": name}} for name in ("v1", "v2"))
ROWS = {"evidence": "Rows", "results": "rows.csv", "unit": "id", "date": DAY}
ROWS |= {"measures": {"miss": {"count": "missed"}}, "require": "miss <= 5%"}


def pinned(project, nodes, *options, exits=0, **header):
    """`nodes` is the node "e", or a whole argument."""
    argument = {"top": claim("e"), "e": nodes} if "evidence" in nodes else nodes
    write_case(project, argument, **{"system": V1, **header})
    result = project.cli("pin", "case.yaml", *options)
    assert result.exit_code == exits, result.output
    return assess("case.yaml")


def rows(project, ids, misses=()):
    table(project, "id,missed,batch", [(n, n in misses, n % 2) for n in ids])


def codes(assessment):
    return set().union(*doubt_codes(assessment).values())


def test_topping_up_a_file_halves_alpha_each_time(project):
    alphas = []
    for size in (60, 80, 100):
        rows(project, range(size), [7])
        alphas.append((found := pinned(project, ROWS)).nodes["e"].alpha)
    assert (alphas, found.verdict) == ([0.05, 0.025, 0.0125], "unsupported")
    assert "would pass as a first look" in " ".join(project.cli("check", "case.yaml").stdout.split())
    found = pinned(project, ROWS, "--reason", "The first two exports were cut short")
    assert (found.nodes["e"].alpha, found.verdict) == (0.05, "supported")
    assert all("cut short" in " ".join(str(render(found, form)).split()) for form in ("text", "html", "json"))


def test_recording_a_look_is_not_another_look(project):
    rows(project, range(20), range(3))
    write_case(project, {"top": claim("e"), "e": ROWS | {"require": "miss <= 4%"}})
    before = assess("case.yaml")
    for _ in range(2):
        assert project.cli("pin", "case.yaml").exit_code == 0
        assert (assess("case.yaml").verdict, assess("case.yaml").nodes["e"].alpha) == ("refuted", 0.05)
    assert before.verdict == "refuted"


def test_saving_the_same_rows_again_is_not_another_look(project):
    rows(project, range(50))
    pinned(project, ROWS)
    rows(project, reversed(range(50)))
    assert pinned(project, ROWS).nodes["e"].alpha == 0.05


def test_a_year_of_passes_on_new_systems_costs_nothing(project):
    for month in range(12):
        rows(project, range(month * 100, month * 100 + 100))
        found = pinned(project, ROWS, system={"agent": {"model": f"v{month}"}})
        assert (found.verdict, found.nodes["e"].alpha) == ("supported", 0.05)


@pytest.mark.parametrize(
    "between",
    [
        lambda project: None,
        lambda project: pinned(project, counts("1/30", "miss <= 50%")),  # a pass under a lax limit
        lambda project: pinned(project, counts("0/999"), system=V2),  # a pass of a safer system
    ],
)
@pytest.mark.parametrize("node", ["e", "renamed"])
def test_nothing_between_two_looks_gives_alpha_back(project, between, node):
    pinned(project, counts("3/100"))
    between(project)
    assert pinned(project, {"top": claim(node), node: counts("0/60")}).nodes[node].alpha <= 0.025


def test_a_formula_pays_for_pins_that_did_not_meet_it(project):
    def argument(miss):
        return {"top": claim("e", let={"m": "e.miss"}, require="m <= 5%"), "e": counts(miss, None)}

    history = ("3/100", "0/60", "0/100", "0/61")
    found = [
        pinned(project, argument(miss)).nodes["top"].formulas[0].terms[0].bound.alpha for miss in history
    ]
    assert found == [0.05, 0.025, 0.0125, 0.05]


@pytest.mark.parametrize(
    ("edit", "header", "code"),
    [
        ({"require": "miss <= 8%"}, {}, "loosened-requirement"),
        ({"measures": {"m": {"count": "missed"}}, "require": "m <= 8%"}, {}, "loosened-requirement"),
        ({}, {"policy": {"confidence": "70%", "max_age": "90d"}}, "loosened-requirement"),
        ({"where": "batch == 0"}, {}, "changed-analysis"),
        ({"census": True}, {}, "changed-analysis"),
    ],
)
def test_the_question_is_fixed_at_the_pin(project, edit, header, code):
    rows(project, range(130), [1, 3, 5, 7])
    assert pinned(project, ROWS).nodes["e"].status == "inconclusive"
    found = pinned(project, ROWS | edit, **header)
    assert not found.supported and code in codes(found)


def test_edits_after_a_pass_raise_nothing(project):
    rows(project, range(200))
    pinned(project, ROWS)
    assert pinned(project, ROWS | {"require": "miss <= 8%", "where": "batch == 0"}).supported


def test_deleting_the_bad_rows_is_a_changed_analysis(project):
    rows(project, range(130), [1, 3, 5, 7])
    pinned(project, ROWS)
    rows(project, range(10, 130))
    assert codes(pinned(project, ROWS)) == {"changed-analysis"}
    rows(project, range(1000, 1060))
    assert pinned(project, ROWS).nodes["e"].alpha == 0.025  # a pass that was in doubt gives no α back


@pytest.mark.parametrize("ids", [range(101), range(99), range(5000)])
@pytest.mark.parametrize("change", [{"system": V2}, {"date": "2026-11-20"}])
def test_rows_keep_the_system_and_the_date_of_their_first_pin(project, ids, change):
    rows(project, range(100))
    pinned(project, ROWS)
    rows(project, range(9000, 9100))
    pinned(project, ROWS)
    rows(project, ids)
    node = ROWS | {"date": change.get("date", DAY)}
    assert not pinned(project, node, exits=2, system=change.get("system", V1)).supported


def test_old_rows_that_a_filter_leaves_out_do_not_hold_the_file_back(project):
    rows(project, range(100))
    pinned(project, ROWS)
    rows(project, range(200))
    assert pinned(project, ROWS | {"where": "id >= 100", "ranges": {"id": [0, None]}}, system=V2).supported


def test_one_column_is_not_evidence_about_two_components(project):
    table(project, "id,missed,other", [(n, False, False) for n in range(100)])
    system = {"cot": {"model": "a"}, "actions": {"model": "b"}}
    argument = {
        "top": claim("e", "f"),
        "e": ROWS | {"depends_on": "cot"},
        "f": ROWS | {"depends_on": "actions"},
    }
    assert doubt_codes(pinned(project, argument, system=system)) == {"f": {"shared-results"}}
    argument["f"] |= {"measures": {"miss": {"count": "other"}}}
    assert pinned(project, argument, system=system).supported


def scores(project, first):
    made = [(n, n % 2, 90 if n % 2 else n % 7, 80 if n % 2 else 0) for n in range(first, first + 200)]
    table(project, "id,attack,a,b", made)


@pytest.mark.parametrize(
    "choose",
    [("compare", "--monitors", "a,b"), ("calibrate", "--false-alarms", "5%")],
    ids=lambda words: words[0],
)
def test_rows_that_chose_something_do_not_count_for_it(project, choose):
    node = {key: ROWS[key] for key in ("evidence", "results", "unit", "date")}
    node |= {"monitor": {"score": "a", "attack": "attack", "range": [0, 100]}}
    node |= {"require": ["catch_rate >= 90%", "false_alarm_rate <= 10%"]}
    scores(project, 0)
    write_case(project, {"top": claim("e"), "e": node}, system={"monitor": {"model": "m", "threshold": 50}})
    assert project.cli(choose[0], "case.yaml", "e", *choose[1:]).exit_code == 0
    chosen = {"monitor": {"model": "m", "threshold": 6}}
    assert codes(pinned(project, node, system=chosen)) == {"reused-tasks"}
    scores(project, 1000)
    assert pinned(project, node, system=chosen).supported
    assert project.cli(choose[0], "case.yaml", "e", *choose[1:]).exit_code == 0
    assert assess("case.yaml").supported  # it came after the look, so it chose nothing for it


def test_an_answer_covers_only_the_facts_that_it_was_given_for(project):
    def of(model, first):
        table(project, "id,missed,model", [(n, False, model) for n in range(first, first + 100)])
        return {"top": claim("e"), "e": ROWS, "why": answer("e", "unknown-model")}

    assert pinned(project, of("v1-rc", 0)).supported
    assert pinned(project, of("v1-rc", 100)).supported
    assert not pinned(project, of("toy", 200)).supported
    found = pinned(project, of("toy", 200), "why", "--reason", "Also the same weights")
    assert found.supported and [each.reason for each in found.repairs] == ["Also the same weights"]


@pytest.mark.parametrize(("bad", "code"), [(20, "earlier-failure"), (2, "changed-analysis")])
def test_moving_since_does_not_forget_a_window(project, bad, code):
    start = TODAY - dt.timedelta(10)
    live = {key: ROWS[key] for key in ("evidence", "results", "measures", "require")}
    live |= {"unit": "row", "time": "day", "window": "10d", "looks": 1, "since": str(start)}
    pinned(project, live, exits=2)  # there are no logs yet
    table(project, "day,missed", [(start - dt.timedelta(1), False)])
    pinned(project, live)
    made = [(start + dt.timedelta(day), day < 5 and n < bad) for day in range(20) for n in range(20)]
    table(project, "day,missed", made)
    project.travel(str(TODAY + dt.timedelta(9)))
    found = pinned(project, live | {"since": str(start + dt.timedelta(6))})
    assert not found.supported and code in codes(found)


def test_a_look_that_was_deleted_from_the_lock_is_noticed(project):
    for miss in ("3/100", "0/60"):
        pinned(project, counts(miss))
    lines = (project.folder / "case.lock").read_text().splitlines(keepends=True)
    first = next(line for line in lines if json.loads(line)["section"] == "looks")
    project.write("case.lock", "".join(line for line in lines if line != first))
    assert assess("case.yaml").nodes["e"].status == "invalid"


def test_the_looks_of_two_branches_merge(project):
    pinned(project, {"top": claim("e", "f"), "e": counts("3/100"), "f": counts("2/100")})
    base, sides = (project.folder / "case.lock").read_text(), []
    for e, f in (("0/80", "2/100"), ("3/100", "0/90")):
        project.write("case.lock", base)
        pinned(project, {"top": claim("e", "f"), "e": counts(e), "f": counts(f)})
        sides.append((project.folder / "case.lock").read_text().removeprefix(base))
    project.write("case.lock", base + sides[1] + sides[0])
    write_case(project, {"top": claim("e", "f"), "e": counts("0/80"), "f": counts("0/90")}, system=V1)
    found = assess("case.yaml")
    assert (found.verdict, found.nodes["e"].alpha, found.nodes["f"].alpha) == ("supported", 0.025, 0.025)


LIVE = {key: ROWS[key] for key in ("evidence", "results", "measures", "require")}
LIVE |= {"unit": "row", "time": "day", "window": "7d", "looks": 4, "since": str(TODAY)}


@pytest.mark.parametrize(
    ("days", "node", "edit", "system"),
    [
        (21, "e", {}, V1),  # the bad week has rolled by
        (14, "e", {"require": "miss <= 50%"}, V1),
        (14, "e", {"where": "not with_cot"}, V1),
        (21, "e", {"since": str(TODAY + dt.timedelta(14))}, V2),
        (21, "renamed", {"since": str(TODAY + dt.timedelta(14))}, V1),
    ],
)
def test_a_window_that_failed_while_nobody_pinned_is_remembered(project, days, node, edit, system):
    table(project, "day,missed,with_cot", [(TODAY, False, False)])
    pinned(project, LIVE)
    made = [
        (TODAY + dt.timedelta(day), 7 <= day < 14 and n < 10, n < 10)
        for day in range(days)
        for n in range(50)
    ]
    table(project, "day,missed,with_cot", made)
    project.travel(str(TODAY + dt.timedelta(days)))
    argument = {"top": claim(node), node: LIVE | edit}
    assert not assess(write_case(project, argument, system=system)).supported
    assert "earlier-failure" in codes(pinned(project, argument, system=system))
    assert pinned(project, argument, "--reason", "The bad release was rolled back", system=system).supported


@pytest.mark.parametrize(
    ("ids", "edit"), [(range(201), {"where": "batch == 0"}), ([*range(0, 200, 2), *range(21, 203, 2)], {})]
)
def test_one_new_row_does_not_hide_that_the_rest_were_seen(project, ids, edit):
    misses = range(1, 17, 2)
    rows(project, range(200), misses)
    pinned(project, ROWS)
    rows(project, ids, misses)
    assert codes(pinned(project, ROWS | edit)) >= {"changed-analysis"}


@pytest.mark.parametrize("size", [100, 20_000])
def test_measuring_the_same_tasks_on_a_new_system_is_new_evidence(project, size):
    rows(project, range(size), [3])
    pinned(project, ROWS)
    rows(project, range(size), [4])
    assert pinned(project, ROWS | {"date": "2026-11-20"}, system=V2).supported
