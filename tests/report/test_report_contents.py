import datetime as dt
import io
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from html import unescape

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from PIL import Image
from pypdf import PdfReader
from scipy.stats import beta

from safetycase import assess, render
from safetycase.case.system import Change
from safetycase.evidence.observation import Look, RunSeen
from safetycase.kinds.interface import Plot
from safetycase.report.diagram.fonts import MissingGlyphWarning
from safetycase.verdict.judge import judge
from tests.report.report_cases import HOSTILE, monitored, tangled
from tests.small_cases import DAY, claim, counts, defeater, judged, table, write_case


def words(html):
    html = re.sub(
        r"<(style|script)>.*?</\1>", "", html if isinstance(html, str) else html.decode(), flags=re.S
    )
    return " ".join(
        unescape(re.sub(r"</?(span|a|i)\b[^>]*>|(<[^>]*>)", lambda m: " " * bool(m[2]), html)).split()
    )


def first_page(assessment):
    return words(render(assessment, "html").decode().partition('<section id="argument">')[0])


def pages(pdf):
    return [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf)).pages]


def test_the_first_page_is_enough_to_decide_in_both_formats(project):
    monitored(
        project,
        system={"agent": {"model": "model-7", "base_url": "http://127.0.0.1:9/private"}},
    )
    project.cli("pin", "case.yaml")
    assessment = assess("case.yaml", detail=True)
    assert 0.023 < beta.ppf(0.95, 2, 199) <= 0.024  # so the bound on 1/200, rounded up, is 2.4%
    for page in first_page(assessment), pages(render(assessment, "pdf"))[0]:
        for said in ("Supported", "95% confidence", "model-7", "at most 2.4%", "1 of 200", "2027-01-15"):
            assert said in page
        assert "The sandbox is like deployment" in page and "Small stakes" in page
        assert "private" not in page


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        (counts("40/100"), ["Refuted", '"miss" is at least 31.7%, but must be at most 5%']),
        (counts("0/58"), ["Not supported", '"miss" could be as high as 5.1%']),
        (counts(date="2026-01-01"), ["Not supported", "stale, does not count"]),
        (counts(synthetic=True), ["Supported", "Synthetic evidence. It is made up"]),
    ],
)
def test_the_first_page_says_why_not_to_rely_on_a_case(project, evidence, expected):
    page = first_page(judged(project, {"top": claim("e"), "e": evidence}))
    assert [said for said in expected if said not in page] == []
    assert ("✓met" in page) == ("Supported" in expected)


def test_a_missing_approval_is_in_the_headline_and_a_review_is_listed(project):
    policy = {"max_age": "90d", "review": ["lead"]}
    assessment = judged(project, {"top": claim("e"), "e": counts()}, policy=policy)
    assert "Supported, but policy is not met" in first_page(assessment)
    assert project.cli("review", "case.yaml", "--by", "A reviewer", "--role", "lead").exit_code == 0
    page = first_page(assess("case.yaml"))
    assert "Approved by A reviewer (lead, 2026-12-01, unauthenticated)" in page and "not met" not in page


def test_the_reason_for_carrying_evidence_over_is_on_the_first_page(project):
    for model, reason in (("one", []), ("two", ["--reason", "Only the name changed"])):
        write_case(project, {"top": claim("e"), "e": counts()}, system={"agent": {"model": model}})
        project.cli("pin", "case.yaml", *reason)
    assert "Only the name changed" in first_page(assess("case.yaml"))


def test_every_run_is_listed_with_its_standing_and_charts_are_drawn(project):
    table(project, "depth,won", [(n % 3, 0) for n in range(300)])
    node = {"evidence": "e", "results": "rows.csv", "date": DAY, "by": "depth", "require": "r <= 10%"}
    before = judged(project, {"top": claim("e"), "e": node | {"measures": {"r": {"count": "won"}}}})
    seen = before.nodes["e"].evidence.observation
    states = [
        {"pilot": True},
        {"changes": (Change("agent.model", "sha256:1", "sha256:2"),)},
        {"withdrawn": "A bad parser"},
        {},
    ]
    day = dt.datetime(2026, 11, 2, tzinfo=dt.UTC)
    runs = [RunSeen(f"run-{n}", day, True, 300, measured=seen.measured, **s) for n, s in enumerate(states)]
    looks = tuple(Look(run.id, day, run=run, deciding=run.id == "run-3") for run in runs)
    chart = Plot("curve", "Wins by depth", {"with CoT": "r"}, "steps")
    seen = replace(seen, runs=tuple(runs), deciding="run-3", looks=looks, charts=(chart,))
    text = words(render(judge(before.case, {"e": seen}, before.as_of), "html"))
    standings = [
        "A pilot",
        "Superseded: agent.model has changed",
        "Withdrawn: A bad parser",
        "This run decides",
    ]
    assert re.search(".*".join(f"run-{n} .*{said}" for n, said in enumerate(standings)), text)
    assert all(said in text for said in ("Wins by depth", "with CoT", "steps"))
    assert text.count("the shaded bars are the margins") == 1 and "over runs" not in text


def test_past_the_limit_on_plots_failing_evidence_keeps_them_and_the_rest_say_so(project, monkeypatch):
    monkeypatch.setattr("safetycase.report.document.charts.MOST", 1)
    table(project, "arm,won", [(n % 2, n < 100) for n in range(200)])
    node = {
        "evidence": "e",
        "results": "rows.csv",
        "date": DAY,
        "by": "arm",
        "unit": "row",
        "measures": {"r": {"count": "won"}},
    }
    argument = {
        "top": claim("a", "b"),
        "a": node | {"require": "r <= 90%"},
        "b": node | {"require": "r <= 5%"},
    }
    passed, failed = (
        render(judged(project, argument), "html").decode().split('id="node-a"')[1].split('id="node-b"')
    )
    assert "plots are left out" in passed and "r by arm" not in passed and "r by arm" in failed


def test_transcripts_are_shown_unless_left_out_and_other_columns_never(project):
    monitored(project)
    for options, shown in (([], True), (["--no-transcripts"], False)):
        assert project.cli("report", "case.yaml", "-o", "r.html", "-o", "r.pdf", *options).exit_code == 0
        html, pdf = ((project.folder / name).read_bytes() for name in ("r.html", "r.pdf"))
        for text in html.decode(), " ".join(pages(pdf)):
            assert ("plot 1" in text) == shown
            assert "sk-hidden" not in text and "(ROC)" in text and "rewrites them all" in text


def test_markup_stays_text_in_the_pdf(project):
    pdf = render(assess(monitored(project, HOSTILE), detail=True), "pdf")
    text = "".join(pages(pdf))
    assert (
        '#panic("no")' in text
        and "{{ 7*191 }}" in text
        and "1337" not in text
        and not {"\x1b", "\u200b"} & set(text)
    )
    notes = [
        note.get_object() for page in PdfReader(io.BytesIO(pdf)).pages for note in page.get("/Annots", [])
    ]
    assert {note["/A"]["/URI"] for note in notes if "/A" in note} == {"https://example.org/more"}


def test_the_pdf_has_contents_bookmarks_numbers_links_and_a_diagram_of_text(project):
    pdf = render(assess(monitored(project)), "pdf")
    reader, texts = PdfReader(io.BytesIO(pdf)), pages(pdf)
    marks = [" ".join(mark.title.split()) for mark in reader.outline if not isinstance(mark, list)]
    assert marks[:5] == [
        "Summary",
        "1 The argument",
        "2 The evidence",
        "3 Defeaters and assumptions",
        "4 Margins and conditions",
    ]
    assert marks[-1] == "Appendix F Rows and provenance"
    assert any(text.startswith("Contents") for text in texts[1:3])
    assert all(f"{number} of {len(texts)}" in text for number, text in enumerate(texts, 1))
    figure = next(number for number, text in enumerate(texts) if "Figure 1." in text)
    assert "Split by reasoning" in texts[figure] and not reader.pages[figure].images
    assert len(reader.pages[figure]["/Annots"]) >= 8


def test_long_text_flows_and_a_crowded_summary_keeps_to_two_pages(project):
    accepted = {"by": "Safety team", "reason": "because " * 60, "until": "2027-01-15"}
    argument = {"top": claim(*(f"e{n}" for n in range(9)), note=" ".join(f"w{n}x" for n in range(2500)))}
    argument |= {f"e{n}": counts(f"{n + 4}/100") for n in range(9)}
    argument |= {f"d{n}": defeater("top", accepted=accepted) | {"defeater": "doubt " * 60} for n in range(12)}
    texts = pages(render(judged(project, argument, note="scope " * 200), "pdf"))
    assert texts[2].startswith("Contents") and "12 accepted risks" in texts[0]
    assert len(set(re.findall(r"w\d+x", " ".join(texts)))) == 2500


def test_a_glyph_that_no_font_has_is_a_warning(project):
    assessment = assess(project.write("case.yaml", "argument: {top: {claim: unassigned \U0003f000}}"))
    with pytest.warns(MissingGlyphWarning, match="U\\+3F000"):
        assert render(assessment, "pdf").startswith(b"%PDF")


def test_a_fonts_folder_supplies_a_missing_glyph(project):
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    for point in (500, 0), (250, 700):
        pen.lineTo(point)
    pen.closePath()
    builder, names = FontBuilder(1000), [".notdef", "mark"]
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap({0x10AB12: "mark"})
    builder.setupGlyf(dict.fromkeys(names, pen.glyph()))
    builder.setupHorizontalMetrics(dict.fromkeys(names, (600, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "House Marks", "styleName": "Regular", "psName": "HouseMarks"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(project.write("fonts/marks.ttf", b""))
    project.write("case.yaml", "argument: {top: {claim: Our mark \U0010ab12}}")
    assert "U+10AB12" in project.cli("report", "case.yaml", "-o", "r.pdf").stderr
    assert project.cli("report", "case.yaml", "-o", "r.pdf", "--fonts", "fonts").stderr == ""
    used = PdfReader("r.pdf").pages[0]["/Resources"]["/Font"].values()
    assert any("HouseMarks" in font.get_object()["/BaseFont"] for font in used)


def test_every_link_of_a_large_report_leads_somewhere(project):
    html = render(assess(tangled(project, 150, seed=7)), "html").decode()
    ids = re.findall(r'<\w+[^<>]* id="([^"]+)"', html)
    assert len(ids) == len(set(ids)) and {f"node-n{n}" for n in range(150)} <= set(ids)
    assert "figure-3" in ids and set(re.findall(r'href="#([^"]+)"', html)) <= set(ids)


def test_the_same_inputs_give_the_same_bytes_from_any_folder(project):
    case = monitored(project)
    project.write("first copy/cases/a.yaml", case.read_text().replace("scores.csv", "../data/scores.csv"))
    project.write("first copy/data/scores.csv", (project.folder / "scores.csv").read_bytes())
    broken = {"gone": "../data/gone.csv", "none": "logs/*.csv", "bad": "../data/bad.json"}
    nodes = {
        name: {"evidence": "e", "results": path, "measures": {"r": {"count": "x"}}, "require": "r <= 5%"}
        for name, path in broken.items()
    }
    write_case(
        project,
        {"all": claim("a/top", *nodes), **nodes},
        "first copy/cases/case.yaml",
        include={"a": "a.yaml"},
    )
    project.write("first copy/data/bad.json", "[{")
    shutil.copytree(project.folder / "first copy", project.folder / "second")
    made = []
    for folder, path in (
        ("second", "cases/case.yaml"),
        ("second/data", project.folder / "first copy/cases/case.yaml"),
    ):
        outputs = [project.folder / f"{len(made)}.{suffix}" for suffix in ("html", "pdf")]
        command = [sys.executable, "-m", "safetycase", "report", path, "--as-of", "2026-12-01"]
        environment = os.environ | {"PYTHONHASHSEED": str(len(made)), "TZ": f"XXX{len(made) * 9}"}
        subprocess.run(
            [*command, "-o", outputs[0], "-o", outputs[1]], cwd=folder, env=environment, check=True
        )
        made.append([output.read_bytes() for output in outputs])
    assert words(made[0][0]) == words(made[1][0]) and made[0] == made[1]
    assert "../data/gone.csv does not exist" in words(made[0][0]) and project.folder.name not in words(
        made[0][0]
    )


def test_templates_and_a_logo_change_both_formats(project):
    write_case(project, {"top": claim("e"), "e": counts()})
    Image.new("RGB", (40, 20), "red").save("logo.png")
    project.write("house/custom.css", b"\xef\xbb\xbfh1 { color: teal }")
    project.write(
        "house/report.html",
        '{% extends "built-in/report.html" %}{% block footer %}For the board{% endblock %}',
    )
    project.write("house/report.typ", '#include "built-in/report.typ"\nFor the board')
    project.cli(
        "report", "case.yaml", "-o", "r.html", "-o", "r.pdf", "--logo", "logo.png", "--templates", "house"
    )
    html, pdf = (project.folder / "r.html").read_text("utf-8"), (project.folder / "r.pdf").read_bytes()
    assert all(said in html for said in ("\nh1 { color: teal }", "For the board", "data:image/png;base64,"))
    assert "For the board" in pages(pdf)[-1] and len(PdfReader(io.BytesIO(pdf)).pages[0].images) == 1


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["-o", "r.docx"], "does not say which format"),
        (["-o", "no/r.html"], "its folder does not exist"),
        (["-o", "case.yaml", "--format", "html"], "a file that the case reads"),
        (["-o", "r.html", "--logo", "case.yaml"], "is not a picture"),
        (["-o", "r.html", "-o", "r.pdf", "--logo", "cut.png"], "the PDF cannot be set"),
        (["-o", "r.html", "--fonts", "nowhere"], "is not a folder"),
        (["-o", "r.html", "--templates", "bad"], "bad/report.html:2"),
        (["-o", "r.pdf", "--templates", "bad"], "theme.typ:1"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_no_file(project, options, said):
    write_case(project, {"top": claim("e"), "e": counts()})
    for name, content in {
        "r.html": "old",
        "bad/report.html": "\n{{ nope }}",
        "bad/theme.typ": "#nope",
    }.items():
        project.write(name, content)
    project.write("cut.png", b"\x89PNG\r\n")
    before = {path: path.read_bytes() for path in project.folder.rglob("*.*")}
    result = project.cli("report", "case.yaml", *options)
    assert result.exit_code == 2 and said in " ".join(result.stderr.split())
    assert {path: path.read_bytes() for path in project.folder.rglob("*.*")} == before
