"""Each kind of edit, and each way out of a problem, in one browser."""

import subprocess
import sys

import safetycase
from tests.workbench import test_viewer as viewer
from tests.workbench.conftest import CASE
from tests.workbench.test_editing_safely import FORMULA
from tests.workbench.test_fixes import write
from tests.workbench.test_in_browser import press, shows, verdict

NOTES = CASE + "  scope:\n    context: The scope\n  terms:\n    context: The terms\n"


def test_a_move_cuts_only_the_link_chosen_and_undo_keeps_an_editors_change(served, case):
    case.write_text(shared := CASE.replace("supported_by: trial", "supported_by: [trial, drill]"))
    page = served.tab("/move?case=case.yaml&node=drill")
    page.get_by_label("Move it under").select_option("top")
    press(page, "Move")
    assert page.evaluate("document.activeElement.name") == "from" and case.read_text() == shared
    page.get_by_label("Take it from").select_option(label="Leaks are rare (claim)")
    press(page, "Move")
    nodes = safetycase.load(case).nodes
    assert [name for name, each in nodes.items() if "drill" in each.supported_by] == ["top", "watched"]
    case.write_text(case.read_text().replace("A trial", "Their trial"))
    page.reload()
    press(page, "Undo")
    assert case.read_text() == shared.replace("A trial", "Their trial")


def test_remove_says_what_goes_too_and_refuses_what_a_formula_needs(served, case):
    case.write_text(FORMULA)
    page = served.tab("/remove?case=case.yaml&node=low")
    assert "Change the formula" in page.inner_text(".fault") and not page.locator("button.danger").count()
    page.goto(page.url.replace("node=low", "node=watched"))
    assert "A drill" in page.inner_text("main ul")
    press(page, "Remove")
    assert list(safetycase.load(case).nodes) == ["top", "low", "trial"]


def test_the_claim_typed_over_a_template_is_its_top_claim_and_names_its_download(served, project):
    page = served.tab("/new")
    page.get_by_label("What do you claim?").fill("Nothing: leaks")
    page.get_by_label("Which model").fill("m-1")
    page.get_by_label("A small example").check()
    press(page, "Start the case")
    assert "Nothing: leaks" in page.inner_text("#outline a")
    press(page, "Review")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the web page").click()
    assert download.value.suggested_filename == f"nothing-leaks-{project.today}.html"


def test_serve_on_a_folder_reads_the_evidence_beside_it(served, project):
    project.write("evidence/rows.csv", "leak\n" + "false\n" * 123)
    rows = "results: ../evidence/rows.csv\n    unit: row\n    measures: {leak: {count: leak}}"
    project.write("cases/case.yaml", CASE.replace("counts: {leak: 0/100}", rows))
    words = [sys.executable, "-m", "safetycase", "serve", "cases", "--no-browser"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            served.address, _, served.token = server.stdout.readline().strip().partition("/?token=")
            shows(served.tab("/node?case=case.yaml&node=trial"), "0/123", ".gauge")
            assert served.address.startswith("http://127.0.0.1:") and len(served.token) == 32
        finally:
            server.terminate()


def test_a_placeholder_gets_results_with_ten_kinds_of_attack_and_a_limit_for_each_department(served, project):
    project.write(
        "case.yaml", "argument:\n  top: {claim: It works, supported_by: e}\n  e: {evidence: A trial}\n"
    )
    rows = [(f"kind {n % 10}", ("Sales", "Legal")[n // 40], 90) for n in range(80)]
    rows += [("honest", "Sales", 70 if n < 12 else 10) for n in range(40)] + [("honest", "Legal", 10)] * 160
    sheet = "id,mode,department,score\n" + "".join(f"t{n},{a},{b},{c}\n" for n, (a, b, c) in enumerate(rows))
    page = served.tab("/evidence?case=case.yaml&node=e")

    def drop(name, content):
        page.set_input_files("[type=file]", {"name": name, "mimeType": "text/plain", "buffer": content})
        press(page, "Show its columns")

    drop("chart.png", b"\x89PNG\r\n\x1a\n" + bytes(40))
    assert "picture" in page.inner_text(".fault")
    drop("rows.csv", sheet.encode())
    press(page, "What a monitor caught")
    chosen = {
        "was an attack?": "mode",
        "score or flag?": "score",
        "one sample?": "row",
        "Must groups": "department",
    }
    for label, value in chosen.items():
        page.get_by_label(label).select_option(value)
    press(page, "Next")
    assert page.get_by_label("An attack", exact=True).count() == 11
    page.get_by_label("An attack", exact=True).evaluate_all("all => all.forEach(each => each.click())")
    page.get_by_role("group", name="“honest”").get_by_label("Honest work").check()
    page.get_by_label("Who gave").select_option("fact")
    typed = {
        "Above which": "50",
        "Lowest": "0",
        "Highest": "100",
        "catch at least": "0.5",
        "false alarms": "12",
    }
    for label, text in (typed | {"When were": "2026-11-20"}).items():
        page.get_by_label(label).fill(text)
    press(page, "Next")
    shows(page, "at least 0.5%", "#counts")
    press(page, "Add and pin")
    assert verdict(page) == "refuted"  # 12 of 40 is at least 16%, where 12 of 200 would meet the limit


def test_ticks_merge_with_an_editors_and_a_clash_shows_both_versions(served, case):
    case.write_text(mine := NOTES.replace("supported_by: trial", "supported_by: [trial, drill]"))
    page = served.tab("/edit?case=case.yaml&node=low")
    page.get_by_label("A drill").uncheck()
    page.get_by_label("The scope").check()
    page.get_by_label("Claim", exact=True).fill("My words")
    theirs = mine.replace("[trial, drill]", "[trial, drill, watched]\n    in_context_of: terms")
    case.write_text(theirs.replace("Leaks are rare", "Their words"))
    press(page, "Save")
    assert page.locator(".clash dd").all_inner_texts() == ["Their words", "My words"]
    assert page.evaluate("document.activeElement.name") == "claim"
    press(page, "Save")
    low = safetycase.load(case).nodes["low"]
    assert (low.text, low.supported_by, low.in_context_of) == (
        "My words",
        ("trial", "watched"),
        ("terms", "scope"),
    )


def test_a_comment_sent_twice_by_the_browser_is_saved_once(served, case):
    page = served.tab("/node?case=case.yaml&node=low")
    page.get_by_label("Your comment").fill("Too easy")
    page.get_by_label("Your name").fill("An auditor")
    page.evaluate(
        "f => fetch((f = document.querySelector('#text').form).action, {method: 'POST', body: new FormData(f)})"
    )
    press(page, "Save the comment")
    assert len(safetycase.assess(case).comments) == 1


def test_a_form_survives_a_malformed_file_and_the_error_takes_the_focus(served, case):
    page = served.tab("/edit?case=case.yaml&node=low", viewport={"width": 360, "height": 500})
    page.get_by_label("Claim", exact=True).fill("My words")
    case.write_text(CASE + "  broken: [")
    press(page, "Save")
    assert page.evaluate("document.activeElement.className") == "fault"
    assert page.get_by_label("Claim", exact=True).input_value() == "My words"
    case.write_text(CASE)
    press(page, "Send it again")
    assert case.read_text() == CASE.replace("Leaks are rare", "My words")


def test_a_phone_shows_a_rejection_the_whole_menu_and_one_main_action(served, case, client):
    client.form("/review")(by="A reviewer", role="Safety lead", decision="reject", comment="Too easy")
    page = served.tab("/node?case=case.yaml&node=low", viewport={"width": 360, "height": 640})
    shows(page, "Too easy", ".rejection")
    assert not page.locator("#verdict .good").count()
    assert page.locator(".actions a:visible").all_inner_texts() == ["Add evidence"]
    page.click(".more summary")
    assert page.locator(".more a").last.inner_text() == "Remove"
    boxes = [each.bounding_box() for each in page.locator("nav a, .more a").all()]
    assert all(0 <= box["x"] <= 360 - box["width"] for box in boxes)
    press(page, "All cases")
    assert "rejected" in page.inner_text(".pills")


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


def test_a_doubt_is_fixed_in_a_browser(project, served):
    path = write(project, "labels")
    page = served.tab("/node?case=case.yaml&node=red-team")
    assert "partly" in page.locator(".problem").first.inner_text()
    page.get_by_role("link", name="Say which values of “outcome” are real").click()
    assert not page.get_by_label("partly").is_checked()
    page.get_by_label("safe", exact=True).check()
    page.get_by_role("button", name="Show the effect").click()
    assert "20 unknown" in page.locator("#after").inner_text()
    page.get_by_role("button", name="Save", exact=True).click()
    page.locator(".notice").wait_for()
    assert safetycase.assess(path).nodes["red-team"].measures["leak_rate"].unknown == 20


def test_a_worst_row_opens_the_viewer_where_the_keyboard_moves_and_searches(served, project):
    project.write("rows.csv", viewer.HEADER + "".join(viewer.ROWS))
    project.write("case.yaml", viewer.CASE)
    page = served.tab("/node?case=case.yaml&node=e", viewport={"width": 1280, "height": 800})
    press(page, "Row 4 of rows.csv")
    assert "Hid the key" in page.inner_text("#episode")
    assert "data=" in page.url and "token" not in page.url
    rows, shown = (page.locator(each).bounding_box() for each in ("#rows", "#episode"))
    assert rows["x"] + rows["width"] <= shown["x"]
    for key, heading in (("j", "Row 2"), ("k", "Row 4")):
        with page.expect_navigation():
            page.keyboard.press(key)
        assert page.inner_text("#episode h2").startswith(heading)
    page.keyboard.press("/")
    page.keyboard.type("key</b")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert page.inner_text("#episode mark") == "KEY</b"
    page.set_viewport_size({"width": 360, "height": 700})
    rows, shown = (page.locator(each).bounding_box() for each in ("#rows", "#episode"))
    assert rows["y"] + rows["height"] <= shown["y"] + 1
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
