"""The opening of a report: whole sentences that are enough to decide from."""

import re

from scipy.stats import beta

from safetycase import assess, render
from tests.report.report_cases import refused
from tests.report.test_report_contents import pages, words
from tests.report.test_verdict_box import box
from tests.small_cases import claim, counts, defeater, judged, write_case


def opening(assessment):
    html = render(assessment, "html").decode()
    return words(html.partition("<main>")[2].partition('<section id="argument">')[0])


def test_the_first_two_pages_of_a_refused_case_are_enough_to_decide_from(project):
    assert 0.533 < beta.ppf(0.95, 12, 19) <= 0.534
    text, contents, _ = " ".join(pages(render(assess(refused(project)), "pdf"))[:3]).partition("Contents")
    assert contents
    for said in (
        "as high as 53.4%",
        "11 of 30 at most 53.4% at most 50% ? inconclusive",
        "at most 9.6% per attempt",
        "119 new honest samples",
        "for attacks of the kind",
        "Scores of the monitor",
        "Someone reads every flag",
        "It may hold back",
    ):
        assert said in text
    assert not re.search(r"α|…|\.\.\.|<=|\w_\w|[0-9a-f]{12}|\.(csv|yaml)|red-team|like-use|sand-bag", text)


def test_a_number_is_not_called_the_rate_of_a_horizon_for_its_name(project):
    top = claim("e", let={"rate": "system.audit.at", "miss": "e.miss"}, require="miss + rate <= 10%")
    said = opening(judged(project, {"top": top, "e": counts()}, system={"audit": {"at": 0.02}}))
    assert "the author chose 0.02" in said and "horizon" not in said


def test_a_component_that_no_evidence_is_about_is_not_called_the_system(project):
    system = {"agent": {"model": "small"}, "forger": {"model": "other"}}
    write_case(project, {"top": claim("e"), "e": counts(depends_on="agent")}, system=system)
    project.cli("pin", "case.yaml")
    text = opening(assess("case.yaml"))
    assert "The agent is the model small" in text and "forger" not in text


def test_a_figure_that_is_challenged_is_not_shown_as_met(project):
    text = opening(judged(project, {"top": claim("e"), "e": counts(), "weak": defeater("e")}))
    assert "at most 5% !in doubt" in text and "✓" not in text


def test_a_case_that_never_held_shows_its_shortfall_and_its_age(project):
    text = box(assess(refused(project), "2028-01-15"))
    assert "as high as 53.4%" in text and "Last valid day" not in text
    assert "1 piece of evidence and 1 accepted risk expired after 2027-01-31" in text


def test_age_does_not_hide_a_risk_figure_that_misses_its_limit(project):
    top = claim("e", let={"a": "e.miss"}, require="a <= 2%")
    text = box(judged(project, {"top": top, "e": counts("1/200", date="2026-01-01")}))
    assert "could be as high as 2.4%, but must be at most 2%" in text and "out of date" in text


def test_a_new_case_says_that_nothing_has_been_measured(project):
    assert project.cli("init", "cot-monitoring", ".").exit_code == 0
    text = opening(assess("case.yaml"))
    assert "Nothing has been measured yet" in text and "Why There are no results yet" in text
    assert "stale" not in text and "What was measured" not in text


def test_results_with_a_future_date_are_not_called_unmeasured(project):
    text = box(judged(project, {"top": claim("e"), "e": counts(date="2030-01-01")}))
    assert "Nothing has been measured" not in text and "Have the date corrected" in text


def test_a_refuted_case_is_not_sent_for_more_samples(project):
    text = box(judged(project, {"top": claim("e"), "e": counts("40/100")}))
    assert "The count was 40 of 100" in text and "more samples will not help" in text
