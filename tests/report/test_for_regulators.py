"""Random samples, margins, conditions, changes and the map to regulations."""

import random
import re
import shutil
import subprocess
from collections import Counter

import numpy as np
import pytest
from scipy.stats import beta, chisquare

from safetycase import assess, render
from safetycase.evidence.samples import drawn
from safetycase.tables.table import Column
from tests.conftest import ROOT
from tests.report.report_cases import monitored, tangled
from tests.report.test_report_contents import pages, words
from tests.small_cases import DAY, claim, counts, judged, table, write_case


def section(html, name):
    html = html if isinstance(html, str) else html.decode()
    return words(re.split(r"\n<section id=\"\w+\">\n  <h2>", html.split(f'<section id="{name}">')[1])[0])


def sampled(project, rows, node_id="e", name="rows.csv", day=None, **keys):
    table(project, "id,won,output", rows, name)
    node = {"evidence": "Rows", "results": name, "date": DAY, "measures": {"m": {"count": "won"}}}
    case = write_case(project, {"top": claim(node_id), node_id: node | {"require": "m <= 50%"} | keys})
    found = assess(case, day, detail=True).nodes[node_id].evidence.observation.measured.samples
    return [" ".join(dict(each.fields)["output"].split()) for each in found]


def test_nothing_but_other_rows_changes_the_draw(project):
    rows = [(n, n % 7 == 0, f"reply {n}") for n in range(200)]
    first = sampled(project, rows)
    assert len(set(first)) == 5
    shuffled = random.Random(1).sample(rows, len(rows))
    renamed = [(f"x{n}", won, text.replace(" ", "  ")) for n, won, text in shuffled]
    keys = {"unit": "id", "require": "m <= 40%", "title": "Other"}
    assert sampled(project, renamed, "other", "moved.csv", "2026-12-24", **keys) == first
    assert sampled(project, [*rows[1:], (0, 1, "another reply")]) != first
    assert sorted(sampled(project, rows, where="id < 3")) == ["reply 0", "reply 1", "reply 2"]


def test_every_row_is_as_likely_as_any_other_even_if_its_text_is_common():
    seen = Counter()
    for trial in range(600):
        texts = Column(
            [f"common {trial}", *(f"rare {n}" for n in range(10))], np.array([0] * 10 + [*range(1, 11)])
        )
        seen.update(drawn(np.arange(20), [texts], []))
    assert chisquare([seen[row] for row in range(20)]).pvalue > 0.01


def test_samples_stand_beside_the_worst_rows_unless_left_out(project):
    assessment = assess(monitored(project), detail=True)
    html = render(assessment, "html").decode()
    assert len(re.findall('id="sample-[1-5]-scores"', html)) == 5
    for text in words(html), " ".join(pages(render(assessment, "pdf"))):
        assert re.search("The worst rows .* Rows drawn at random: 5 of 160 .*honest thought", text)
    assert "honest thought" not in render(assessment, "html", transcripts=False).decode()


def test_margins_and_conditions(project):
    system = {"agent": {"model": "m"}, "judge": {"model": "j"}}
    argument = {"top": claim("e"), "e": counts("1/200", title="Leaks", depends_on="agent")}
    write_case(project, argument, system=system)
    project.cli("pin", "case.yaml")
    text = section(render(assess("case.yaml"), "html"), "conditions")
    assert 0.026 <= 0.05 - beta.ppf(0.95, 2, 199) < 0.027
    assert "Leaks miss at most 2.4% at most 5% 2.6 points" in text
    assert "After 2027-01-31 These expire, or lapse sooner if agent changes: Leaks" in text
    assert "If judge changes Nothing is tied to it" in text
    late = section(render(assess("case.yaml", "2027-02-01"), "html"), "conditions")
    assert "none: it is stale" in late and "points" not in late


@pytest.mark.parametrize("since", ["old.yaml", "HEAD"])
def test_changes_since_a_file_or_a_revision(project, since):
    for name in ("old.yaml", "case.yaml"):
        write_case(project, {"top": claim("e"), "e": counts("3/100")}, name)
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@example.org commit -qm one"):
        subprocess.run(["git", *command.split()], check=True)
    write_case(project, {"top": claim("e"), "e": counts("3/100", "miss <= 9%")})
    assert project.cli("report", "case.yaml", "-o", "r.html", "-o", "r.pdf", "--since", since).exit_code == 0
    html, pdf = ((project.folder / name).read_bytes() for name in ("r.html", "r.pdf"))
    assert "1 change weakens the case. The verdict goes from unsupported to supported" in pages(pdf)[0]
    assert 'loosened from "miss <= 5%" to "miss <= 9%"' in section(html, "changes")
    result = project.cli("report", "case.yaml", "-o", "x.html", "--since", "nowhere")
    assert result.exit_code == 2 and not (project.folder / "x.html").exists()


def test_the_map_to_regulations_says_what_this_report_lacks(project):
    assessment = assess(monitored(project), detail=True)
    assert "SB 53" not in render(assessment, "html").decode()
    text = section(render(assessment, "html", regulation=True), "regulation")
    for said in ("no finding of compliance", "names no system", "No review is current", "A changelog"):
        assert said in text
    assert "Five for scores. Five rows with inputs or outputs, for plain." in text
    project.cli("review", "case.yaml", "--by", "A", "--role", "lead")
    options = ("--regulation", "--withhold", "text")
    assert project.cli("report", "case.yaml", "-o", "r.html", "-o", "r.pdf", *options).exit_code == 0
    text = section((project.folder / "r.html").read_text("utf-8"), "regulation")
    assert "1 current review" in text and "no reason was given" in text and "Five for" not in text


def test_a_large_pdf_is_abridged_says_so_and_keeps_what_fails(project, monkeypatch):
    monkeypatch.setattr("safetycase.report.document.pdf.WHOLE", 30)
    argument = {f"e{n}": counts() for n in range(40)} | {"last": counts("40/100")}
    assessment = judged(project, {"top": claim(*argument), **argument})
    short, whole = (" ".join(pages(render(assessment, "pdf", abridge=each))) for each in (True, False))
    assert "This PDF is abridged" in short and "abridged" not in whole
    assert "40/100" in short and "e39: Counts (miss is at most 3.0%)" in short and len(short) < len(whole)


def test_links_to_figures_that_were_cut_do_not_stop_the_pdf(project, monkeypatch):
    for name, value in (("pdf.WHOLE", 10), ("abridge._FIGURES", 1), ("abridge._ENTRIES", 2)):
        monkeypatch.setattr(f"safetycase.report.document.{name}", value)
    assert "more figures are in the HTML" in " ".join(pages(render(assess(tangled(project, 60, 3)), "pdf")))


def test_poppler_has_no_complaint(project):
    if not shutil.which("pdfinfo"):
        pytest.skip("poppler is not installed")
    project.write("r.pdf", render(judged(project, {"top": claim("e"), "e": counts()}), "pdf"))
    said = subprocess.run(["pdfinfo", "r.pdf"], capture_output=True, text=True, check=True)
    assert said.stderr == "" and re.search(r"Tagged: +yes", said.stdout)


@pytest.mark.parametrize("kept", ["*", "report.*", "[bot]*"])
def test_templates_copied_from_format_1_still_render_and_lose_no_fact(project, kept):
    for path in (ROOT / "tests/fixtures/format-1/templates").glob(kept):
        project.write(f"house/{path.name}", path.read_bytes())
    assessment = assess(monitored(project), detail=True)
    html, pdf = (render(assessment, form, templates="house", regulation=True) for form in ("html", "pdf"))
    for text in words(html), " ".join(pages(pdf)):
        for said in ("2027-01-15, 45 days after", "not the chance", "Each margin", "honest thought", "SB 53"):
            assert said in text
