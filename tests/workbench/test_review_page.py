"""What the review page tells someone who has decided before."""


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


def test_changes_are_listed_with_both_values_and_the_weakenings_first(served, case, project):
    project.cli("review", case, "--by", "A reviewer", "--role", "Safety lead", "--reject")
    edits = {
        "Leaks are rare": "Leaks <b>never</b> happen",
        "leak <= 5%": "leak <= 15%",
        "catch >= 90%": "catch >= 92%",
        "0/100": "3/100",
        "90d": "400d",
    }
    text = case.read_text()
    for old, new in edits.items():
        text = text.replace(old, new)
    case.write_text(text)
    project.cli("pin", "case.yaml")
    page = served.tab("/review?case=case.yaml")

    def rows(effect):
        cells = page.locator(f".compared.{effect} .value").all_inner_texts()
        return set(zip(cells[::2], cells[1::2], strict=True))

    assert page.locator(".since h3").first.inner_text() == "Weakened"
    assert rows("weakened") == {
        ("leak at most 5%", "leak at most 15%"),
        ("0/100", "3/100"),
        ("90 days", "400 days"),
    }
    assert rows("unclear") == {("Leaks are rare", "Leaks <b>never</b> happen")}
    assert rows("strengthened") == {("catch at least 90%", "catch at least 92%")}
    assert page.get_by_text("Rejected by A reviewer").first.is_visible()
    assert not page.locator(".verdict").is_visible()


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


def test_a_download_is_named_after_its_case(client, case):
    assert 'filename="the-agent-seldom-leaks-' in client.get("/download/html").headers["Content-Disposition"]


def test_a_bad_name_is_refused_without_naming_an_option(client, case):
    page = client.form("/review")(by="...", role="Safety lead", decision="approve").text
    assert "is not a name" in page and "--by" not in page
