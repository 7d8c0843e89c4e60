"""The timeline of expiry, against what `check` says on each side of every day on it."""

import datetime as dt
import json
import random

import pytest

from safetycase import assess, render
from tests.small_cases import DAY, answer, claim, counts, defeater, judged, table, write_case

TODAY, ONE = dt.date(2026, 12, 1), dt.timedelta(1)


def day(offset):
    return str(TODAY + dt.timedelta(offset))


def estimated(date):
    tries = {"estimate": [1, 2], "by": "Risk panel", "date": date}
    top = claim("e", let={"miss": "e.miss", "tries": tries}, require="tries * miss <= 10%")
    return {"top": top, "e": counts("0/1000", date=day(0))}


def said(project, *words):
    return " ".join(project.cli(*words).stdout.split())


def random_case(seed):
    """Return a supported case, and the last day that each of its parts was given."""
    chance, argument, last_days = random.Random(seed), {}, {}

    def ends(name):
        last_days[name] = day(offset := chance.randrange(0, 90, 7))
        return offset

    def grow(name, depth):
        node = argument[name] = {"claim": f"Claim {name}"}
        if depth and chance.random() < 0.8:
            node["supported_by"] = [grow(f"{name}{n}", depth - 1) for n in range(chance.randint(2, 3))]
            node["needs"] = chance.choice(["all", "any", {"at_least": 2}])
        else:
            node["supported_by"] = test = f"test-{name}"
            argument[test] = counts(f"0/{1000 + len(argument)}", date=day(ends(test) - 90))
            if chance.random() < 0.4:
                guess = {"estimate": [1, 2], "by": "Panel", "date": day(ends(f"{name}.n") - 90)}
                node |= {"let": {"miss": f"{test}.miss", "n": guess}, "require": "n * miss <= 10%"}
        if chance.random() < 0.3:
            node["in_context_of"] = given = f"given-{name}"
            argument[given] = {"assumption": "It is so", "until": day(ends(given))}
        if chance.random() < 0.3:
            accepted = {"by": "Board", "reason": "Small", "until": day(ends(f"risk-{name}"))}
            argument[f"risk-{name}"] = defeater(name, accepted=accepted)
        return name

    grow("c", 2)
    return argument, last_days


@pytest.mark.parametrize("seed", range(12))
def test_check_agrees_with_the_timeline_on_each_side_of_every_day(project, seed):
    argument, last_days = random_case(seed)
    now = judged(project, argument)
    assert now.supported and {each.name: str(each.last_day) for each in now.timeline} == last_days

    def holding(when):
        found = project.check("case.yaml", "--as-of", when)
        assert (found["verdict"] == "supported") == (when <= now.valid_until)
        good = ("supported", "passed", "assumed", "accepted")
        return {node_id for node_id, node in found["nodes"].items() if node["status"] in good}

    claims = {node_id for node_id, node in argument.items() if "claim" in node}
    held = set(argument)
    for last in sorted({each.last_day for each in now.timeline}):
        assert holding(last) == held  # nothing falls between the days of the timeline
        held = holding(last + ONE)
        ended = [each for each in now.timeline if each.last_day <= last]
        assert not held & {each.node for each in ended}
        assert claims - held == {name for each in ended for name in each.claims}
    assert assess("case.yaml", day(200)).timeline.expired_after == now.valid_until


def test_check_the_report_the_audit_and_the_calendar_name_an_estimate_s_last_day(project):
    write_case(project, estimated(day(-84)))
    assert "through 2026-12-07, after which top.tries expires" in said(project, "check", "case.yaml")
    page = render(assess("case.yaml"), "html").decode()
    assert (
        "1 estimate" in page.split("after this report. Then")[1][:200]
        and "From 2026-09-08 to 2026-12-07" in page
    )
    assert [project.cli("audit", ".", "--within", each).exit_code for each in ("5d", "6d")] == [0, 1]
    for as_of, state in ((day(0), "fresh"), (day(7), "lapsed")):
        audit = json.loads(project.cli("audit", ".", "--format", "json", "--as-of", as_of).stdout)
        first, second = audit["items"]
        assert (first["name"], first["expires"], first["claims"]) == ("top.tries", "2026-12-07", ["top"])
        assert (first["state"], second["state"]) == (state, "fresh")
    assert first["hint"] == project.check("case.yaml", "--as-of", day(7))["next_steps"][0]["hint"]
    project.cli("audit", ".", "-o", "audit.ics")
    assert "DTSTART;VALUE=DATE:20261207" in (project.folder / "audit.ics").read_text()


NEVER_HELD = {
    "too few samples": {"top": claim("e"), "e": counts("0/10")},
    "a formula not met": {
        "top": claim("e", let={"miss": "e.miss"}, require="miss <= 1%"),
        "e": counts("0/100"),
    },
    "never fresh together": {"top": claim("e", "f"), "e": counts(), "f": counts("0/200", date="2027-02-10")},
}


@pytest.mark.parametrize("why", NEVER_HELD)
def test_a_case_that_never_held_is_given_no_last_valid_day(project, why):
    found = judged(project, NEVER_HELD[why], "2027-03-01")
    assert [each.name for each in found.timeline.lapsed] == ["e"] and found.timeline.expired_after is None
    assert "It expired after" not in said(project, "check", "case.yaml", "--as-of", "2027-03-01")
    page = render(found, "html").decode()
    assert "The case is out of date" in page and "Last valid day" not in page
    assert "Not supported: expired" not in page


def test_an_option_that_never_held_does_not_lengthen_the_life_of_a_case(project):
    argument = {"top": claim("a", "b", needs="any"), "a": claim("e"), "b": claim("f")}
    argument |= {"e": counts(), "f": counts("0/10", date="2026-11-20")}
    assert str(judged(project, argument, "2027-06-01").timeline.expired_after) == "2027-01-31"


def test_the_last_look_at_live_logs_falls_due_and_earlier_looks_renew_themselves(project):
    table(project, "day,bad", [(day(n), 0) for n in range(-25, 10) for _ in range(20)])
    node = {"evidence": "Logs", "results": "rows.csv", "time": "day", "window": "10d", "unit": "row"}
    node |= {"measures": {"m": {"count": "bad"}}, "require": "m <= 5%", "since": day(-25), "looks": 2}
    write_case(project, {"top": claim("e"), "e": node})
    for as_of, last, state in ((day(-10), day(-6), "live"), (day(0), day(4), "due")):
        audit = project.cli("audit", ".", "--format", "json", "--within", "30d", "--as-of", as_of)
        [item] = json.loads(audit.stdout)["items"]
        assert (item["expires"], item["state"]) == (last, state)
    assert project.check("case.yaml", "--as-of", day(4))["verdict"] == "supported"
    assert project.check("case.yaml", "--as-of", day(5))["next_steps"][0]["hint"] == item["hint"]


def test_an_approval_is_on_the_timeline(project):
    write_case(project, {"top": claim("e"), "e": counts()}, policy={"max_age": "90d", "review": ["lead"]})
    project.cli("review", "case.yaml", "--by", "Lead", "--role", "lead", "--expires", "10d")
    [approval] = assess("case.yaml").timeline.approvals
    assert (approval.name, str(approval.last_day)) == ("lead", day(10))
    assert [project.cli("check", "case.yaml", "--as-of", day(n)).exit_code for n in (10, 11)] == [0, 1]


@pytest.mark.parametrize(("answered", "last"), [(False, "2027-01-21"), (True, "2027-01-31")])
def test_results_end_with_their_oldest_row_unless_that_doubt_is_answered(project, answered, last):
    table(project, "id,timestamp,bad", [(n, "2026-10-23" if n < 50 else DAY, 0) for n in range(100)])
    node = {"evidence": "Rows", "results": "rows.csv", "date": DAY, "unit": "id", "require": "m <= 5%"}
    argument = {"top": claim("e"), "e": node | {"measures": {"m": {"count": "bad"}}}}
    if answered:
        argument["why"] = answer("e", "old-rows")
        argument["why"]["accepted"]["until"] = "2027-06-01"
    found = judged(project, argument)
    assert str(found.valid_until) == last
    assert [assess("case.yaml", found.valid_until + n * ONE).supported for n in (0, 1)] == [True, False]
