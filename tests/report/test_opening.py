"""The opening of a report: whole sentences that are enough to decide from."""

import re
from pathlib import Path

from scipy.stats import beta

from safetycase import assess, render
from tests.report.test_report_contents import pages, words
from tests.report.test_verdict_box import box
from tests.small_cases import claim, counts, judged

SHIPPED = Path(__file__).parents[2] / "cases" / "exfiltration.yaml"


def opening(assessment):
    html = render(assessment, "html").decode()
    return words(html.partition("<main>")[2].partition('<section id="argument">')[0])


def test_the_shipped_cases_first_two_pages_are_enough_to_decide_from():
    assessment = assess(SHIPPED, "2026-12-30")
    assert 0.533 < beta.ppf(0.95, 12, 19) <= 0.534
    texts = pages(render(assessment, "pdf"))
    text = " ".join(texts[:2])
    assert texts[2].startswith("Contents")
    for said in ("as high as 53.4%", "11 of 30", "per deployment", "new samples", "The monitor is a program"):
        assert said in text
    for node in assessment.case.nodes.values():
        if node.kind in ("assumption", "evidence") or assessment.nodes[node.id].status == "accepted":
            assert node.text in opening(assessment)
    assert not re.search(r"α|…|\.\.\.|<=|\w_\w|[0-9a-f]{12}|\.(py|yaml)|red-team|prompted|rewording", text)
    assert "The forger is" not in text


def test_a_case_that_never_held_shows_its_shortfall_and_its_age():
    text = box(assess(SHIPPED, "2028-01-15"))
    assert "as high as 53.4%" in text and "Last valid day" not in text
    assert "5 pieces of evidence and 4 accepted risks expired after 2027-12-30" in text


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
