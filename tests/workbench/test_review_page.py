"""What the review page tells a reviewer about changes to the case."""

import re
from html import unescape

from tests.workbench.conftest import Client


def test_it_shows_the_values_that_changed_since_a_rejection(client, project):
    case = """\
        argument:
          top: {claim: Safe, supported_by: misses}
          misses: {evidence: Missed attacks, counts: {miss: %s}, date: 2026-11-20, require: miss <= %s}
        """
    project.write("case.yaml", case % ("2/200", "5%"))
    project.cli("pin", "case.yaml")
    project.cli("review", "case.yaml", "--by", "A reviewer", "--role", "lead", "--reject")
    project.write("case.yaml", case % ("7/200", "15%"))
    project.cli("pin", "case.yaml")
    assert "limit 5% → 15%, results 2/200 → 7/200" in client.get("/review").text


def test_a_loosened_formula_and_a_removed_leg_are_weakenings(client, project):
    case = """\
        argument:
          top: {claim: Safe, supported_by: [%s], let: {leak: trial.leak}, require: leak * 2 <= %s}
          trial: {evidence: A trial, counts: {leak: 0/100}, date: 2026-11-20}
          %s
        """
    project.write(
        "case.yaml", case % ("trial, other", "10%", "other: {claim: Another leg, undeveloped: true}")
    )
    project.cli("pin", "case.yaml")
    project.cli("review", "case.yaml", "--by", "A reviewer", "--role", "lead")
    project.write("case.yaml", case % ("trial", "20%", ""))
    weakened = client.get("/review").text.split('<table class="compared weakened">')[1].split("</table>")[0]
    assert all(each in weakened for each in ("10%", "20%", "Removed claim", "Another leg"))


def test_a_long_wording_is_shown_as_it_was(client, case, project):
    long = "Leaks are rare" + ", even on hard tasks" * 15
    case.write_text(case.read_text().replace("Leaks are rare", long))
    project.cli("review", case, "--by", "A reviewer", "--role", "Safety lead")
    case.write_text(case.read_text().replace(long, "Leaks are rare"))
    assert long in client.get("/review").text


def weakened(client):
    section = client.get("/review").text.partition('id="weakened"')[2].partition("</div>")[0]
    cells = [
        " ".join(unescape(each).split()) for each in re.findall(r'class="value" dir="auto">([^<]*)', section)
    ]
    return set(zip(cells[::2], cells[1::2], strict=True))


def test_before_a_first_decision_it_lists_what_was_weakened_since_the_evidence_was_pinned(client, project):
    case = """\
        policy: {confidence: %s}
        argument:
          top: {claim: Safe, supported_by: [trial, %s], let: {leak: trial.leak, n: %s}, require: leak * n <= 20%%}
          trial: {evidence: A trial, counts: {leak: 0/100}, date: 2026-11-20, require: leak <= %s}
          %s
        """
    drill = "%s: {evidence: A drill, counts: {catch: 99/100}, date: 2026-11-20, require: catch >= 90%%}"
    project.write("case.yaml", case % ("95%", "drill", 4, "5%", drill % "drill"))
    project.cli("pin", "case.yaml")
    project.write("case.yaml", case % ("95%", "renamed", 5, "4%", drill % "renamed"))
    assert weakened(client) == set()
    project.write("case.yaml", case % ("90%", "", 2, "15%", ""))
    assert weakened(Client(project.folder)) == {
        ("leak at most 5%", "leak at most 15%"),
        ("leak * n <= 20% n is 4", "leak * n <= 20% n is 2"),
        ("95%", "90%"),
        ("catch at least 90%", "Removed"),
    }


def test_before_a_first_decision_it_lists_a_weakened_policy(client, case):
    client.form("/settings")(max_age="400d")
    assert weakened(client) == {("90 days", "400 days")}
    client.form("/review")(by="A reviewer", role="Safety lead", decision="approve")
    assert weakened(client) == set()


def test_a_bad_name_is_refused_without_naming_an_option(client, case):
    page = client.form("/review")(by="...", role="Safety lead", decision="approve").text
    assert "is not a name" in page and "--by" not in page
