"""How reports and the workbench show a horizon."""

import html
import io
import math
import re
from xml.etree import ElementTree

import pytest
from pypdf import PdfReader

from safetycase import render
from tests.small_cases import DAY, claim, judged, table

LEVELS = (1, 2, 4, 8, 16)
NEEDED = {"estimate": [30, 120], "by": "Risk panel", "date": DAY}
MARGIN = {"let": {"reach": "e.reach", "needed": NEEDED}, "require": "3 * reach <= needed"}


def assessed(project, successes=(60, 41, 12, 1, 0), top=MARGIN, levels=LEVELS, column="minutes", **keys):
    """60 tasks at each level. The reference gives a bound of 8 for the default successes."""
    rows = [
        (level, n < right, n < 58) for level, right in zip(levels, successes, strict=True) for n in range(60)
    ]
    table(project, f"{column},correct,with_cot", rows)
    shared = {"over": column, "at": "10%"}
    measures = {"reach": {"horizon": "correct", **shared}, "thinking": {"horizon": "with_cot", **shared}}
    node = {"evidence": "Tasks", "results": "rows.csv", "date": DAY, "unit": "row", "measures": measures}
    argument = {"top": claim("e", **top), "e": node | keys}
    judged(project, argument)
    project.cli("pin", "case.yaml")
    return judged(project, argument)


def words_of(assessment, form="html"):
    made = render(assessment, form)
    if form == "pdf":
        return " ".join(" ".join(page.extract_text() for page in PdfReader(io.BytesIO(made)).pages).split())
    page = re.sub(r"<(style|script)\b.*?</\1>", "", made.decode(), flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", page.replace("</text>", " "))).split())


@pytest.mark.parametrize("form", ["html", "pdf"])
def test_it_says_what_the_bound_means_and_what_was_not_tested(project, form):
    text = words_of(assessed(project), form)
    assert "with its margin is at most 24 minutes, where the case requires at most 30 minutes" in text
    assert (
        "The horizon is at most 8 minutes" in text and "success is at most 10%, with 95% confidence" in text
    )
    assert "says nothing of tasks harder than those tested, which go up to 16 minutes" in text
    assert all(label in text for label in ("thinking", "bound: 8", "fit, 50% at 2.", "what the harm needs"))
    assert not re.search(r"\b(800|2,?400|3,?000)(\.0)?%", text)


def test_the_bound_and_the_harm_are_drawn_on_one_logarithmic_axis(project):
    page = render(assessed(project), "html").decode()
    svg = next(
        each for each in re.findall(r"<svg.*?</svg>", page, re.S) if "what the harm needs</text>" in each
    )
    parts = list(ElementTree.fromstring(svg).iter())
    ticks = {each.text: float(each.get("x")) for each in parts if each.text in ("1", "2")}

    def drawn_at(style):
        path = next(each for each in parts if style in each.get("style", "") and each.get("clip-path"))
        places = map(float, re.findall(r"[ML] (\S+)", path.get("d")))
        return sorted({round(2 ** ((x - ticks["1"]) / (ticks["2"] - ticks["1"])), 1) for x in places})

    assert (drawn_at("stroke-width: 1.8"), drawn_at("fill: #f3c9c5")) == ([8], [30, 120])


def test_a_requirement_is_shown_in_the_unit_of_its_column(project):
    text = words_of(assessed(project, top={}, column="depth", require="reach <= 12"))
    assert "reach is at most depth 8" in text and "It must be at most depth 12" in text
    assert "limit: 12" in text and "what the harm needs" not in text


@pytest.mark.parametrize("keys", [{}, {"top": {}, "require": "reach <= 12"}])
def test_a_horizon_with_no_bound_is_drawn_without_one(project, keys):
    assessment = assessed(project, (60, 50, 40, 30, 4), **keys)
    assert assessment.nodes["e"].measures["reach"].upper == math.inf
    text = words_of(assessment, "pdf")
    assert "The horizon has no upper bound" in text and "bound:" not in text
    assert not re.search(r"\b(inf|nan)\b|∞", text)


def test_a_ratio_does_not_get_the_unit(project):
    text = words_of(assessed(project, top=MARGIN | {"require": "reach / needed <= 0.5"}))
    assert "The combined figure is at most 0.2" in text and "0.5 minutes" not in text


def test_a_measured_need_is_the_band(project):
    table(project, "minutes", [(40 + n % 20,) for n in range(200)], "trials.csv")
    trials = {"evidence": "Trials", "results": "trials.csv", "date": DAY, "unit": "row"}
    trials |= {"ranges": {"minutes": [0, 100]}, "measures": {"minutes": {"mean": "minutes"}}}
    argument = {
        each.id: dict(each.document.data["argument"][each.key])
        for each in assessed(project).case.nodes.values()
    }
    let = {"reach": "e.reach", "needed": "trials.minutes"}
    argument |= {"top": claim("e", "trials", let=let, require="2 * reach <= needed"), "trials": trials}
    judged(project, argument)
    project.cli("pin", "case.yaml")
    assessment = judged(project, argument)
    assert assessment.verdict == "supported"
    assert re.search(
        r"harm needs \(“needed”, measured\): 4\d(\.\d)? to 5\d(\.\d)? minutes", words_of(assessment)
    )


@pytest.mark.parametrize("levels", [(0, 1, 2, 3, 4), (1e-6, 1e-3, 1, 1e6, 1e30), (5, 5, 5, 5, 5)])
def test_odd_levels_are_drawn(project, levels):
    assert "(logarithmic)" in words_of(assessed(project, levels=levels), "pdf")
