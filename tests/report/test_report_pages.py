"""The length of the PDF, and that the report says each thing once and in one way."""

import io
import re
from dataclasses import replace
from pathlib import Path

import pytest
from pypdf import PdfReader
from scipy.stats import beta

from safetycase import assess, render
from safetycase.base.causes import NO_JUDGE
from safetycase.kinds.interface import Plot
from safetycase.report.document import charts
from tests.report.report_cases import refused
from tests.report.test_horizon_report import assessed
from tests.report.test_report_contents import pages, words
from tests.small_cases import claim, counts, from_rows, judged

SHIPPED = Path(__file__).parents[2] / "cases" / "exfiltration.yaml"


def test_the_shipped_case_has_at_most_twelve_pages_before_its_appendices():
    reader = PdfReader(io.BytesIO(render(assess(SHIPPED, "2027-01-02"), "pdf")))
    marks = [each for each in reader.outline if not isinstance(each, list)]
    appendix = next(each for each in marks if each.title.startswith("Appendix A"))
    assert reader.get_destination_page_number(appendix) < 12


def test_the_pdf_lists_each_lapse_once_and_no_appendix_repeats_its_opening(project):
    text = " ".join(pages(render(assess(refused(project)), "pdf")))
    assert text.partition("When it would stop holding")[2].count("It may hold back") == 1
    assert "All that is taken on trust" not in text


@pytest.mark.parametrize(("assumptions", "scope"), [(40, 0), (32, 2)])
def test_what_the_opening_has_no_room_for_is_in_an_appendix(project, assumptions, scope):
    """Forty are too many for any opening. Thirty-two fit, unless the rest of the opening is long."""
    context = {f"a{n}": {"assumption": f"Premise {n} is true"} for n in range(assumptions)}
    context |= {f"c{n}": {"context": f"Part {n} of the scope. " * 35} for n in range(scope)}
    evidence = {f"e{n}": counts(f"0/{100 + n}") for n in range(1 + 7 * scope)}
    argument = {"top": claim(*evidence, in_context_of=list(context)), **evidence, **context}
    header = {"title": "A long title " * (1 + 9 * scope), "note": "A note. " * 50 * scope}
    texts = pages(render(judged(project, argument, **header), "pdf"))
    assert "An appendix also lists" in " ".join(texts[:2])
    assert " ".join(texts).rpartition("All that is taken on trust")[2].count("Premise") == assumptions


def test_a_bound_that_is_wider_than_the_same_counts_give_elsewhere_says_why(project):
    assert 0.735 <= 0.025 ** (1 / 12) < 0.736
    rows, measure = [(arm, True) for arm in "ab" for _ in range(12)], {"count": "won", "by": "arm"}
    from_rows(project, "arm,won", rows, measure, "m <= 50%")
    project.cli("pin", "case.yaml")
    result = from_rows(project, "arm,won", rows, measure, "m >= 50%")
    (doubt,) = (each for each in result.doubts if each.code == "earlier-failure")
    assert re.search(r"at least 73\.5%.*widened, because any of 2 strata", doubt.message)
    project.cli("pin", "case.yaml", "e", "--reason", "The limit was the wrong way round")
    text = " ".join(pages(render(assess("case.yaml"), "pdf")))
    assert re.search(
        r"Set aside .*at least 73\.5%.* The reason given: The limit was the wrong way round", text
    )


def test_a_cause_is_given_only_to_the_measure_that_it_explains(project):
    rows = [f',,"{NO_JUDGE}"'] * 12
    for column, cause in (("admitted", NO_JUDGE), ("changed", "no cause was recorded")):
        result = from_rows(project, "admitted,changed,unknown_cause", [*rows, "1,1,"], {"count": column})
        assert result.measures["m"].unknown_causes == {cause: 12}


@pytest.mark.parametrize(
    ("depths", "kinds", "drawn"),
    [([1], ["curve"], 0), ([1], ["bars"], 0), ([1, 2], ["curve"], 1), ([1, 2], ["bars", "bars"], 1)],
)
def test_no_chart_has_one_point_or_repeats_another(project, depths, kinds, drawn):
    rows = [(depth, False) for depth in depths for _ in range(10)]
    evidence = from_rows(project, "depth,won", rows, {"count": "won", "by": "depth"}).evidence
    wanted = tuple(Plot(kind, f"Chart {n}", {"wins": "m"}, "depth") for n, kind in enumerate(kinds))
    evidence = replace(evidence, observation=replace(evidence.observation, charts=wanted))
    assert len(list(charts.charts(evidence))) == drawn


def test_a_bound_just_within_its_limit_has_the_same_digits_everywhere(project):
    misses, total = next(
        (k, n)
        for n in range(20, 200)
        for k in range(n // 2)
        if 0.4995 < beta.ppf(0.95, k + 1, n - k) <= 0.4996
    )
    top = claim("e", let={"x": "e.miss"}, require="x <= 50%")
    html = render(judged(project, {"top": top, "e": counts(f"{misses}/{total}", "miss <= 50%")}), "html")
    explained = [project.cli("explain", "case.yaml", node).stdout for node in ("e", "top")]
    for text in (
        words(html).partition("Read from the top")[2],
        *(" ".join(each.split()) for each in explained),
    ):
        assert "to 49.96%" in text and "50.0%" not in text


def test_the_caption_of_a_horizon_gives_its_unit_once(project):
    assert "judged): depth 30 to 120." in words(render(assessed(project, column="depth"), "html"))
