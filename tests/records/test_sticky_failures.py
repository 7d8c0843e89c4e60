"""Pinned evidence that failed stays a doubt until someone says what was repaired."""

import json

import pytest

from safetycase import assess, render
from tests.small_cases import answer, claim, counts, defeater, doubt_codes, write_case

V1, V2 = ({"agent": {"model": name}} for name in ("v1", "v2"))
FAILED = {"top": claim("e"), "e": counts("20/100")}
STICKS = {"earlier-failure"}


def pinned(project, argument, *options, name="case.yaml", **header):
    write_case(project, argument, name, **{"system": V1, **header})
    result = project.cli("pin", name, *options)
    assert result.exit_code == 0, result.output
    return assess(name)


def formula(miss, limit="5%"):
    return {"top": claim("e", let={"m": "e.miss"}, require=f"m <= {limit}"), "e": counts(miss, None)}


EDITS = {
    "new counts": ({"top": claim("e"), "e": counts("0/200")}, V1),
    "a looser limit": ({"top": claim("e"), "e": counts("20/100", "miss <= 50%")}, V1),
    "a new id": ({"top": claim("f"), "f": counts("0/200")}, V1),
    "a new id and measure": ({"top": claim("f"), "f": counts(counts={"m": "0/200"}, require="m <= 5%")}, V1),
    "a new system": ({"top": claim("e"), "e": counts("0/200")}, V2),
    "unlinked": (
        {"top": claim("f"), "f": counts(counts={"m": "0/200"}, require="m <= 5%"), "e": counts("0/9")},
        V1,
    ),
    "a formula": (formula("0/200"), V1),
}


@pytest.mark.parametrize("before", [FAILED, formula("20/100")])
@pytest.mark.parametrize("edit", EDITS)
def test_no_edit_ends_a_failure_and_a_reason_does(project, before, edit):
    argument, system = EDITS[edit]
    assert pinned(project, before).verdict == "refuted"
    after = pinned(project, argument, system=system)
    loosened = {"loosened-requirement"} if edit == "a looser limit" else set()
    assert not after.supported and list(doubt_codes(after).values()) == [STICKS | loosened]
    repaired = pinned(project, argument, "--reason", "Regraded", system=system)
    assert repaired.supported and [each.reason for each in repaired.repairs] == ["Regraded"]
    assert all("Regraded" in str(render(repaired, form)) for form in ("text", "html", "json"))


@pytest.mark.parametrize("first", ["0/100", "3/100"])
def test_replacing_what_did_not_fail_raises_nothing(project, first):
    pinned(project, {"top": claim("e"), "e": counts(first)})
    assert pinned(project, EDITS["new counts"][0]).supported


def test_a_reason_given_while_it_still_fails_repairs_nothing(project):
    pinned(project, FAILED, "--reason", "Early days")
    pinned(project, FAILED, "--reason", "Early days")
    assert doubt_codes(pinned(project, EDITS["new counts"][0])) == {"e": STICKS}


def test_a_reason_for_other_evidence_repairs_nothing(project):
    other = {"top": claim("e", "f"), "f": counts(counts={"m": "0/200"}, require="m <= 5%")}
    pinned(project, FAILED | other)
    pinned(project, other | {"e": counts("0/200")})
    assert doubt_codes(pinned(project, other | {"e": counts("0/200")}, "f", "--reason", "Typo")) == {
        "e": STICKS
    }


def test_tries_keep_counting_while_the_doubt_is_only_answered(project):
    for miss in ("20/100", "21/100"):
        pinned(project, {"top": claim("e"), "e": counts(miss)})
    argument = {"top": claim("e"), "e": counts("0/60"), "why": answer("e", "earlier-failure")}
    result = pinned(project, argument).nodes["e"]
    assert (result.alpha, result.status) == (0.05 / 4, "inconclusive")
    assert pinned(project, argument, "--reason", "Two bugs").nodes["e"].alpha == 0.05


def test_renaming_the_case_or_including_it_keeps_the_failure(project):
    pinned(project, FAILED, name="old.yaml")
    write_case(project, EDITS["new counts"][0], "old.yaml", system=V1)
    including = pinned(project, {"all": claim("s/top")}, name="sub/root.yaml", include={"s": "../old.yaml"})
    assert doubt_codes(including) == {"s/e": STICKS}
    (project.folder / "old.yaml").unlink()
    assert doubt_codes(pinned(project, EDITS["new counts"][0])) == {"e": STICKS}
    (project.folder / "old.lock").unlink()
    assert doubt_codes(assess("case.yaml")) == {"e": STICKS}


def test_a_date_in_the_future_does_not_keep_it_from_the_lock(project):
    pinned(project, {"top": claim("e"), "e": counts("20/100", date="2026-12-20")})
    assert doubt_codes(pinned(project, EDITS["new counts"][0])) == {"e": STICKS}


def test_grounds_that_fail_are_no_failure_of_the_case(project):
    sound = {"top": claim("c"), "c": counts()}
    pinned(project, sound | {"d": defeater("top", supported_by="e"), "e": counts("20/100")})
    assert pinned(project, sound).supported


def test_a_repair_is_a_weakening_and_a_bundle_keeps_the_doubt(project):
    pinned(project, FAILED)
    pinned(project, EDITS["new counts"][0])
    assert project.cli("bundle", "case.yaml", "-o", "b.zip").exit_code == 0
    assert "UNSUPPORTED" in project.cli("verify", "b.zip").output
    for suffix in ("yaml", "lock"):
        project.write(f"old/case.{suffix}", (project.folder / f"case.{suffix}").read_bytes())
    project.cli("pin", "case.yaml", "e", "--reason", "Regraded")
    found = json.loads(project.cli("diff", "old/case.yaml", "case.yaml", "--format", "json").stdout)
    assert ("e", "weakened") in {(each["subject"], each["effect"]) for each in found["changes"]}
