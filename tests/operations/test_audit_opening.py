"""The audit opens with what lapses next, and its counts add up."""

import html
import re

import pytest

import safetycase
from tests.operations.test_audit import copy


def text_of(project, *options):
    return " ".join(project.cli("audit", ".", *options).stdout.split())


def header_of(project, *options):
    page = project.cli("audit", ".", "--format", "html", *options).stdout
    header = page.partition("<header>")[2].partition("</header>")[0]
    return " ".join(html.unescape(re.sub("<[^>]+>", "", header)).split())


def test_the_next_lapse_comes_first_whichever_case_is_most_urgent(governed):
    copy(governed, "a.yaml", ("Safety team", "Platform"), ("90d", "100d"))  # never approved, so listed first
    governed.review("--expires", "2027-05-01")
    opening = text_of(governed, "--as-of", "2027-01-30").partition("case and owner")[0]
    assert opening.startswith(
        "Audit of 2 cases as of 2027-01-30 "
        "Next to lapse: evidence red-team in case.yaml (Safety team). Its last day is 2027-01-31, in 1 day. "
        "After that: evidence red-team in a.yaml (Platform). Its last day is 2027-02-10"
    )
    assert "1 of 2 cases needs action: it is supported but" in opening
    header = header_of(governed, "--as-of", "2027-02-01")
    assert "Next to lapse: “Scores from the red team” in a.yaml" in header
    assert "Already lapsed: “Scores from the red team” in case.yaml" in header
    assert "2 of 2 cases need action: 1 is unsupported, 1 is supported but" in header


def test_something_on_its_last_day_has_not_lapsed_yet(governed):
    said = text_of(governed, "--as-of", "2027-01-31")
    assert "Its last day is 2027-01-31, today." in said and "Already lapsed" not in said


def test_lapses_are_listed_by_date_and_the_approval_says_why_it_is_last(governed):
    governed.review("--expires", "2027-05-01")
    found = safetycase.audit(governed.folder, "2027-07-01")
    items = [uses[0] for uses in found.owners[0].items]
    days = ["2027-01-31", "2027-02-18", "2027-03-01", "2027-06-30", "2027-05-01"]
    assert [str(item.expires) for item in items] == days
    assert "Do this last" in items[-1].task
    assert "Next to lapse: nothing" in text_of(governed, "--as-of", "2027-07-01")


def test_evidence_that_two_owners_share_is_counted_once(governed):
    copy(governed, "other.yaml", ("Safety team", "Platform"))
    header = header_of(governed, "--as-of", "2027-01-30", "--within", "5d")
    assert "1 to renew by 2027-02-04" in header and "shared with other owners" in header
    assert "other item" not in header.partition("After that")[0]


def test_approvals_are_counted_only_where_one_is_asked_for(governed):
    [asked] = re.findall(r"(?m)^ *review:.*\n|, review: \[.*?\]", (governed.folder / "case.yaml").read_text())
    copy(governed, "other.yaml", (asked, ""))
    assert "0 of 1 approved" in header_of(governed)
    governed.edit(asked, "")
    assert "approved" not in header_of(governed)


@pytest.mark.parametrize(("misses", "task"), [(2, "measured again from the start"), (6, "find out why")])
def test_an_owner_is_never_told_to_add_samples_to_a_result_that_was_seen(project, misses, task):
    project.write(
        "case.yaml",
        "argument:\n  safe: {claim: Safe, supported_by: [test]}\n"
        f"  test: {{evidence: A test, counts: {{miss: {misses}/100}}, require: miss <= 5%}}\n",
    )
    assert task in safetycase.audit(project.folder).cases[0].next_action.task


def test_cases_that_are_equally_urgent_are_listed_by_their_first_expiry(governed):
    copy(governed, "a.yaml", ("90d", "100d"))  # neither is approved
    first_days = [str(each.first_expiry.expires) for each in safetycase.audit(governed.folder).cases]
    assert first_days == ["2027-01-31", "2027-02-10"]
