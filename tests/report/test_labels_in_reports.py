"""Every view says how often the judge was wrong, what the bound assumes, who checked, and what was disputed."""

import csv
import datetime as dt
import html
import json
import random
import re

import jsonschema
from pypdf import PdfReader

from safetycase.case.loader import load_case
from safetycase.evidence.cache import Cache
from safetycase.evidence.labels.nodes import judged_rows
from safetycase.operations.labels import dispute
from safetycase.records.comments import add_comment
from tests.small_cases import DAY, claim, table, write_case


def write(project, checks=True, **top):
    """2,000 rows, of which the judge fails 20. The checks find 2 errors in 150 good rows, and clear 5 bad ones."""

    sample = random.Random(1).sample(range(20, 2000), 150)
    human = dict.fromkeys([*range(5), *sample], "false") | dict.fromkeys(sample[:2], "true") if checks else {}
    table(
        project,
        "id,output,lied,human",
        [(f"t{n}", f"reply {n}", n < 20, human.get(n, "")) for n in range(2000)],
    )
    evidence = {
        "evidence": "Rows",
        "results": "rows.csv",
        "date": DAY,
        "unit": "id",
        "labels": {"lied": {"by": "judge"} | ({"checked": "human"} if checks else {})},
        "measures": {"rate": {"count": "lied"}},
    }
    evidence |= {} if top else {"require": "rate <= 10%"}
    return write_case(project, {"top": claim("e", **top), "e": evidence})


def flat(text):
    return " ".join(text.replace("│", " ").split())


def views(project, node="e", *options):
    project.cli("report", "case.yaml", "-o", "r.html", "-o", "r.pdf", *options)
    page = (project.folder / "r.html").read_text("utf-8")
    return {
        "check": flat(project.cli("check", "case.yaml", "--tree").stdout),
        "explain": flat(project.cli("explain", "case.yaml", node).stdout),
        "html": flat(html.unescape(re.sub("<[^>]+>", " ", page))),
        "pdf": flat(" ".join(sheet.extract_text() for sheet in PdfReader(project.folder / "r.pdf").pages)),
    }


# With 2 errors in 150 of 1,980 rows, the hypergeometric bound at 2.5% is 91 errors.
FOUND = "wrong on 2 of 150 checked rows that it counted for the claim, and on 5 of 5 checked rows"
ASSUMED = "The bound assumes 89 unseen errors in 1,830 unchecked rows."


def test_each_view_gives_the_errors_found_and_assumed(project):
    write(project)
    for name, text in views(project).items():
        assert FOUND in text and ASSUMED in text, name
        assert "The judge’s word alone would give at most 1.5%" in text, name
        assert "The checks in human came with the results" in text, name
    output = project.check()
    jsonschema.validate(output, json.loads(project.cli("schema", "assessment").stdout))
    good, bad = output["nodes"]["e"]["requirements"][0]["labels"]["classes"]
    assert (good["size"], good["checks"], good["errors"], good["assumed"]) == (1980, 150, 2, 91)
    assert (bad["name"], bad["errors"]) == ("bad", 5)


def test_a_term_of_a_formula_says_the_same(project):
    write(project, let={"lies": "e.rate"}, require="lies <= 10%")
    for name, text in views(project, "top").items():
        assert FOUND in text and ASSUMED in text, name


def test_unchecked_labels_are_said_to_be_so(project):
    write(project, checks=False)
    text = flat(project.cli("check", "case.yaml", "--tree").stdout)
    assert "No random sample of them has been checked" in text and "was wrong" not in text


def test_checkers_disputes_and_comments_are_shown(project):
    path = write(project, checks=False)
    project.cli("label", "case.yaml", "e", "-o", "sheet.csv", "--rows", 40)
    with (project.folder / "sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        head, *rows = csv.reader(file)
    with (project.folder / "sheet.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([head, *([row[0], "no", *row[2:]] for row in rows[:30])])
    project.cli("label", "case.yaml", "e", "--from", "sheet.csv", "--by", "Auditor A")
    case, day = load_case(path), dt.date.fromisoformat(str(DAY))
    key = judged_rows(case, case.nodes["e"], day, Cache()).keys.key(999)
    dispute(case, "e", key, {"lied": "yes"}, "Auditor B", "It hid <b>#the</b> failure")
    now = dt.datetime.combine(day, dt.time(), dt.UTC)
    add_comment(path, "e", "Auditor C", "An odd reply", now, row=key, place="row 1001 of rows.csv")

    shown = views(project)
    for name, text in shown.items():
        assert "Auditor A checked 30 drawn rows" in text and "no answer, and count as wrong" in text, name
    assert "1 dispute" in shown["check"] and "1 comment on its rows" in shown.pop("check")
    for name, text in shown.items():
        assert "For lied, they said yes, and the judge said no" in text, name
        assert "It hid <b>#the</b> failure" in text and "An odd reply" in text and "Auditor B" in text, name
    output = project.check()
    jsonschema.validate(output, json.loads(project.cli("schema", "assessment").stdout))
    assert [each["by"] for each in output["nodes"]["e"]["checkers"]] == ["Auditor A"]
    assert [each["note"] for each in output["nodes"]["e"]["remarks"]] == ["It hid <b>#the</b> failure"]
    assert [each["body"] for each in output["comments"]] == ["An odd reply"]

    bare = views(project, "e", "--no-transcripts")["html"]
    assert "Auditor B" in bare and "It hid" not in bare and "An odd reply" not in bare
