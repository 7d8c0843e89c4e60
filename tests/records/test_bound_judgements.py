"""Accepted risks and assumptions lapse with the system that they were made for; reviews need their people."""

import json

import pytest

from safetycase import assess
from tests.small_cases import DAY, claim, counts, defeater, doubt_codes, write_case

LATER = "2026-11-20"


def risk(date=DAY, until="2027-01-15", **keys):
    accepted = {"by": "Safety team", "until": until, "reason": "v1 was trained before this monitor"}
    return defeater("top", accepted=accepted | ({"date": date} if date else {}), **keys)


def write(project, model, judgements, monitor="m1", **header):
    """The evidence is new for each system."""
    context = [name for name, node in judgements.items() if "assumption" in node]
    top = claim("e", **({"in_context_of": context} if context else {}))
    argument = {"top": top, "e": counts(f"0/1{model[1]}{monitor[1]}"), **judgements}
    system = {"agent": {"model": model}, "monitor": {"model": monitor}}
    write_case(project, argument, system=system, **{"format": 2, **header})


def moved(project, model, judgements, *options, **keys):
    write(project, model, judgements, **keys)
    project.cli("pin", "case.yaml", *options)
    return assess("case.yaml")


ASSUMED = {"assumption": "The model has not seen the monitor"}
BOTH = {"risk": risk(), "given": ASSUMED}


def test_a_change_reopens_them_until_a_reason_is_given(project):
    assert moved(project, "v1", BOTH).supported
    after = moved(project, "v2", BOTH)
    assert [after.nodes[each].status for each in ("e", "risk", "given")] == ["passed", "open", "stale"]
    assert {step.problem.code for step in after.steps} == {"system-changed"}
    assert project.cli("pin", "case.yaml").exit_code == 2
    carried = moved(project, "v2", BOTH, "risk", "given", "--reason", "Same training data")
    assert carried.supported and set(carried.rests_on.rebound) == {"risk", "given"}
    said = project.cli("check", "case.yaml").stdout
    assert any(
        f"this reason:\n  - {ids}: Same training data" in said for ids in ("risk, given", "given, risk")
    )


def test_one_that_was_never_pinned_does_not_hold(project):
    assert {step.node for step in moved(project, "v1", BOTH, "e").steps} == {"risk", "given"}


@pytest.mark.parametrize(
    ("before", "after", "renewed"),
    [
        (risk(), risk(LATER), True),
        (risk(), risk(until="2027-06-01"), False),
        (risk(), risk("2026-10-01"), False),
        (risk(), risk(None, "2027-06-01"), False),
        (risk(None), risk(None, "2027-06-01"), True),
        (risk(), risk() | {"defeater": "In other words"}, False),
        (risk(), risk(depends_on="monitor"), False),
        (ASSUMED, ASSUMED | {"date": LATER}, True),
        (ASSUMED, ASSUMED | {"date": "2027-12-01"}, False),
        (ASSUMED | {"until": "2027-01-01"}, ASSUMED | {"until": "2027-06-01"}, True),
    ],
)
def test_a_later_date_renews_it_for_one_system_only(project, before, after, renewed):
    moved(project, "v1", {"j": before})
    assert moved(project, "v2", {"j": after}, "e").supported == renewed
    assert not moved(project, "v3", {"j": after}).supported


def test_a_later_date_needs_no_pin_and_asks_for_one(project):
    moved(project, "v1", {"j": risk()})
    moved(project, "v2", {"j": risk()})
    write(project, "v2", {"j": risk(LATER)})
    assessment = assess("case.yaml")
    assert assessment.supported and [each.code for each in assessment.diagnostics] == ["unpinned"]


@pytest.mark.parametrize("node", BOTH.values())
def test_a_new_id_does_not_make_it_new(project, node):
    moved(project, "v1", {"old": node})
    assert not moved(project, "v2", {"new": node}).supported


def test_depends_on_spares_it_other_changes_and_what_if_says_so(project):
    judgements = {"risk": risk(depends_on="agent"), "given": ASSUMED | {"depends_on": "monitor"}}
    moved(project, "v1", judgements)
    audit = project.cli("audit", ".", "--what-if", "agent.model=v2", "--format", "json")
    assert json.loads(audit.stdout)["cases"][0]["what_if"]["reopened"] == ["risk"]
    assert "reopened: risk" in " ".join(
        project.cli("audit", ".", "--what-if", "agent.model=v2").stdout.split()
    )
    after = moved(project, "v1", judgements, monitor="m2")
    assert [after.nodes[each].status for each in judgements] == ["accepted", "stale"]


SOUND = {"top": claim("e"), "e": counts()}
POLICY = {"max_age": "90d", "review": ["safety", "security"]}


def review(project, by, role, *options, name="case.yaml"):
    assert project.cli("review", name, "--by", by, "--role", role, *options).exit_code == 0


def test_renaming_a_case_does_not_shed_a_rejection(project):
    old = write_case(project, SOUND, "old.yaml", format=2, policy=POLICY)
    review(project, "Lead A", "safety", "--reject", "--comment", "No", name="old.yaml")
    write_case(project, SOUND, format=2, policy=POLICY)
    assert assess("case.yaml").supported
    old.unlink()
    review(project, "Lead B", "safety")
    review(project, "Lead C", "security")
    assert doubt_codes(assess("case.yaml")) == {"top": {"orphaned-reviews"}}
    project.cli("bundle", "case.yaml", "-o", "b.zip")
    assert "UNSUPPORTED" in project.cli("verify", "b.zip").output


def test_two_roles_need_two_people(project):
    write_case(project, SOUND, format=2, policy=POLICY)
    review(project, "Lead A", "safety")
    review(project, "Lead A", "legal")
    assert assess("case.yaml").supported
    review(project, "lead  a", "Security")
    assert doubt_codes(assess("case.yaml")) == {"top": {"one-approver"}}
    review(project, "Lead B", "security")
    assert assess("case.yaml").cleared
