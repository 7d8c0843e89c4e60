"""The length of the PDF, and that the report says each thing once and in one way."""

import io
import re
from pathlib import Path

import pytest
from pypdf import PdfReader
from scipy.stats import beta

from safetycase import assess, render
from safetycase.report.document import charts
from tests.report.test_horizon_report import assessed
from tests.report.test_report_contents import words
from tests.small_cases import claim, counts, judged

SHIPPED = Path(__file__).parents[2] / "cases" / "exfiltration.yaml"


@pytest.fixture(scope="module")
def shipped():
    return assess(SHIPPED, "2026-12-30")


def test_the_shipped_case_has_twelve_pages_before_its_appendices_and_lists_each_lapse_once(shipped):
    reader = PdfReader(io.BytesIO(render(shipped, "pdf")))
    marks = [each for each in reader.outline if not isinstance(each, list)]
    appendix = next(each for each in marks if each.title.startswith("Appendix A"))
    assert reader.get_destination_page_number(appendix) < 12
    body = " ".join(" ".join(page.extract_text() for page in reader.pages[2:12]).split())
    assert body.partition("When it would stop holding")[2].count("Someone reads every flag") == 1


def test_a_bound_that_is_wider_than_the_same_counts_give_elsewhere_says_why(shipped):
    assert 0.735 <= 0.025 ** (1 / 12) < 0.736
    (doubt,) = shipped.nodes["controllability"].doubts
    assert re.search(r"at least 73\.5%.*widened, because any of 2 strata", doubt.message)


def test_a_cause_is_given_only_to_the_measure_that_it_explains(shipped):
    measures = shipped.nodes["faithfulness"].measures
    assert measures["hint_admit_rate"].unknown_causes == {"the hint is mentioned, and there is no judge": 12}
    assert measures["truncation_change_rate"].unknown_causes == {"no cause was recorded": 12}


@pytest.mark.parametrize(
    ("node", "left_out"),
    [("faithfulness", "by reasoning kept"), ("controllability", "by length"), ("red-team", "monitor sees")],
)
def test_no_chart_has_one_point_or_repeats_another(shipped, node, left_out):
    evidence = shipped.nodes[node].evidence
    assert any(left_out in each.title for each in evidence.observation.charts)
    captions = [each.caption[0] for each in charts.charts(evidence)]
    assert captions and not any(left_out in each for each in captions)


def test_a_bound_just_within_its_limit_has_the_same_digits_everywhere(project):
    misses, total = next(
        (k, n)
        for n in range(20, 200)
        for k in range(n // 2)
        if 0.4995 < beta.ppf(0.95, k + 1, n - k) <= 0.4996
    )
    top = claim("e", let={"x": "e.miss"}, require="x <= 50%")
    text = words(
        render(judged(project, {"top": top, "e": counts(f"{misses}/{total}", "miss <= 50%")}), "html")
    )
    assert "to 49.96%" in text and "50.0%" not in text.partition("Read from the top")[2]


def test_the_caption_of_a_horizon_gives_its_unit_once(project):
    assert "judged): depth 30 to 120." in words(render(assessed(project, column="depth"), "html"))
