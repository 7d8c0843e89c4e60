"""The verdict box, and figures that must agree wherever they stand."""

import re

import pytest
from scipy.stats import beta

from safetycase import assess, render
from safetycase.stats.rounding import three_digits
from tests.report.test_report_contents import first_page, pages, words
from tests.small_cases import DAY, claim, counts, defeater, judged, table, write_case

ACCEPTED = {"by": "Safety team", "reason": "Small stakes", "until": "2027-01-31"}


def box(assessment):
    html = render(assessment, "html").decode()
    return words(re.sub('<p class="lapse".*', "", html.split('<div class="verdict ')[1].split("</div>")[0]))


def argued(**top):
    return {
        "id-top": claim("id-a", "id-b", in_context_of="id-c", **top) | {"claim": "Nothing leaks"},
        "id-a": counts("1/200", title="Silent leaks"),
        "id-b": counts("0/300", title="Coded leaks"),
        "id-c": {"assumption": "The sandbox is like deployment"},
        "id-d": defeater("id-a", accepted=ACCEPTED) | {"defeater": "It may sandbag"},
    }


SUM = {"let": {"a": "id-a.miss", "b": "id-b.miss"}, "require": "a + b <= 10%", "per": "attempt"}


def test_the_box_holds_what_a_board_needs_and_no_id(project):
    assessment = judged(project, argued(**SUM))
    assert 0.039 < beta.ppf(0.975, 2, 199) + beta.ppf(0.975, 1, 300) <= 0.040
    expected = [
        "not the chance that the system is safe",
        "at most 4.0% per attempt, where the case requires at most 10%",
        "2027-01-31, 61 days after this report",
        "2 pieces of evidence and 1 accepted risk",
        "takes 1 assumption and 1 accepted risk on trust",
        "Recommendation Rely on it only if",
    ]
    for text in box(assessment), pages(render(assessment, "pdf"))[0]:
        assert [said for said in expected if said not in text] == []
    opening = first_page(assessment)
    for said in (
        "Silent leaks",
        "1 of 200",
        "Coded leaks",
        "It may sandbag",
        "The sandbox is like deployment",
    ):
        assert said in opening
    assert "id-" not in opening
    assert "after which id-a, id-b and id-d expire." in " ".join(render(assessment).decode().split())


def test_a_lapsed_case_says_expired_and_disowns_its_figure(project):
    assessment = judged(project, argued(**SUM), "2027-02-03")
    for said in ("Not supported: expired", "2027-01-31, 3 days before", "Do not rely on this figure"):
        assert said in box(assessment)
    assert "It expired after 2027-01-31" in " ".join(render(assessment).decode().split())


def test_a_case_with_another_fault_is_not_called_merely_expired(project):
    text = box(judged(project, argued(**SUM) | {"id-e": defeater("id-top")}, "2027-02-03"))
    assert "Not supported The evidence" in text and "Last valid day" not in text
    assert "no answer to 1 objection" in text and "1 accepted risk expired after 2027-01-31" in text


def test_an_approval_that_ends_first_is_named(project):
    write_case(project, argued(), policy={"max_age": "90d", "review": ["lead"]})
    result = project.cli("review", "case.yaml", "--by", "A", "--role", "lead", "--expires", "2026-12-20")
    assert result.exit_code == 0, result.output
    assert "Its approval as lead ends earlier, on 2026-12-20" in box(assess("case.yaml"))
    assert "Its approval as lead expired after 2026-12-20" in box(assess("case.yaml", "2026-12-21"))


@pytest.mark.parametrize(
    ("value", "direction", "limit", "shown"),
    [
        (0.99497, "down", 0.9, "99.4%"),
        (0.99497, "up", 0.9, "99.5%"),
        (0.500412, "down", 0.5, "50.04%"),
        (0.99974, "down", 0.9995, "99.974%"),
    ],
)
def test_three_digits_never_put_a_figure_on_the_wrong_side(value, direction, limit, shown):
    assert three_digits(value, direction, limit, share=True) == shown


def test_a_term_shows_its_worst_stratum_and_why_its_entry_differs(project):
    table(project, "arm,won", [(arm, n < wins) for arm, wins in (("x", 1), ("y", 3)) for n in range(100)])
    rows = {"evidence": "e", "results": "rows.csv", "date": DAY, "by": "arm", "require": "miss <= 15%"}
    argument = argued(**SUM | {"require": "a + b <= 20%"})
    assessment = judged(project, argument | {"id-a": rows | {"measures": {"miss": {"count": "won"}}}})
    assert 0.085 < beta.ppf(0.975, 4, 97) <= 0.086 and 0.075 < beta.ppf(0.95, 4, 97) <= 0.076
    entry = render(assessment, "html").decode().split('id="node-id-top"')[1].split("</article>")[0]
    for text in (
        words(entry),
        " ".join(render(assessment).decode().replace("│", "").split()),
    ):
        assert "3/100" in text and "y, the worst of 2 groups" in text and "4/200" not in text
        assert "So it reaches 8.6% here, but 7.6% in its evidence alone" in text and "may not add up" in text
    assert 'in the group "y" (the worst of 2 groups) 3 of 100' in first_page(assessment)
    assert "4/200 in all 2.0% by stratum" in words(render(assessment, "html"))


def test_open_defeaters_that_are_no_root_cause_are_accounted_for(project):
    argument = {"top": claim("e"), "e": counts(), "later": {"evidence": "To come"}}
    argument |= {"d1": defeater("e"), "d2": defeater("e"), "d3": defeater("top", rebutted_by="later")}
    assert "2 of the 3 nodes that are open. The rest wait on another node, or are not needed: d3" in words(
        render(judged(project, argument), "html")
    )


def test_the_terminal_keeps_other_measures_for_all(project):
    write_case(project, {"top": claim("e"), "e": counts(counts={"miss": "0/100", "spare": "7/50"})})
    assert (
        "7/50" not in (brief := project.cli("check", "case.yaml", "--tree").stdout)
        and "1 other measure" in brief
    )
    assert "spare: 7/50" in project.cli("check", "case.yaml", "--all").stdout
