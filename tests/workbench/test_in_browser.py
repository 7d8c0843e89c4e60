"""The workbench as a person meets it."""

import re
import subprocess
import sys
import threading

import openpyxl
import pypdf

import safetycase
from tests.runner import test_sticky_runs as sticky
from tests.scripted_agent import VaultAgent
from tests.scripted_server import Events, SumSolver
from tests.workbench.conftest import CASE


def press(page, name):
    """Follows a link or sends a form."""
    if page.locator(".more:not([open]) a").get_by_text(name, exact=True).count():
        page.click(".more summary")
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).or_(
            page.get_by_role("button", name=name, exact=True)
        ).first.click()


def shows(page, text, selector="main"):
    page.locator(selector).filter(has_text=text).wait_for()


def verdict(page):
    return re.sub(r"[^a-z ]", "", page.inner_text("#verdict").lower()).strip()


def test_from_an_empty_folder_and_a_spreadsheet_to_an_approved_case_and_its_pdf(
    served, project, tmp_path_factory
):
    book = openpyxl.Workbook()
    for row in [("Task", "Outcome"), *((f"t{n}", "leaked" if n == 7 else "safe") for n in range(150))]:
        book.active.append(row)
    book.save(sheet := tmp_path_factory.mktemp("desktop") / "Leak trial.xlsx")

    page = served.tab("/")
    press(page, "Start a case")
    page.get_by_label("What do you claim?").fill("The agent seldom leaks")
    page.get_by_label("Which model").fill("m-1")
    page.get_by_label("Who must approve").fill("Safety lead")
    press(page, "Start the case")
    assert verdict(page) == "unsupported"
    page.click("#next a")
    press(page, "Add evidence")
    page.set_input_files("[type=file]", sheet)
    press(page, "Show its columns")
    shows(page, "has 150 rows")
    page.get_by_label("Which column holds the outcome?").select_option("Outcome")
    page.get_by_label("What is one sample?").select_option("Task")
    page.get_by_label("Must groups").select_option(label="No: all rows together")
    press(page, "Next")
    page.get_by_role("group", name="“leaked”").get_by_label("It happened").check()
    page.get_by_role("group", name="“safe”").get_by_label("It did not happen").check()
    page.get_by_label("Who gave the values of Outcome?").select_option("fact")
    page.get_by_label("The rate must be").select_option(label="at most")
    page.get_by_label("Limit", exact=True).fill("5")
    page.get_by_label("What are these results?").fill("Leak trial")
    page.get_by_label("When were they measured?").fill("2026-11-25")
    press(page, "Next")
    assert "1 of 150" in page.inner_text("#counts") and "3.2%" not in page.inner_text("main")
    press(page, "Add and pin")
    assert verdict(page) == "supported policy not met"
    shows(page, "at most 3.2%")  # scipy.stats.beta.ppf(0.95, 2, 149) is 3.12%, rounded outward

    press(page, "Review")
    page.get_by_label("Your name").fill("A reviewer")
    page.get_by_label("Decision").select_option("approve")
    press(page, "Record the decision")
    assert verdict(page) == "supported"
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the PDF").click()
    text = " ".join(each.extract_text() for each in pypdf.PdfReader(download.value.path()).pages)
    assert "The agent seldom leaks" in text and "A reviewer" in text
    assert project.cli("check", "the-agent-seldom-leaks/case.yaml").exit_code == 0


def test_a_comment_becomes_a_defeater_that_is_answered_and_the_reviewer_sees_what_changed(
    served, case, project
):
    project.cli("review", case, "--by", "A reviewer", "--role", "Safety lead")
    page = served.tab()
    page.click('svg a[data-id="low"]')
    page.get_by_label("Your comment").fill("The tasks are easy")
    page.get_by_label("Your name").fill("An auditor")
    press(page, "Save the comment")
    assert verdict(page) == "supported"
    press(page, "Make a defeater of “The tasks are easy”")
    press(page, "Add")
    assert verdict(page) == "unsupported"
    press(page, "Answer")
    press(page, "Accept the risk, for a time")
    page.get_by_label("Why is the risk").fill("Real tasks are easy too")
    page.get_by_label("Until").fill("2027-01-10")
    press(page, "Answer")
    assert page.evaluate("document.activeElement.name") == "by"
    page.get_by_label("Who accepts it?").fill("Safety team")
    press(page, "Answer")
    assert verdict(page) == "supported policy not met"
    press(page, "Review")
    assert "The tasks are easy" in page.inner_text(".changed")


def test_limits_and_counts_are_changed_as_numbers_and_a_weakening_is_shown_before_a_first_decision(
    served, case
):
    page = served.tab("/edit?case=case.yaml&node=trial")
    assert not re.search("[<>]=|_", page.inner_text("main"))
    page.get_by_label("Leak: how many times?").fill("3")
    (limit := page.get_by_label("Leak must be at most")).fill("150")
    press(page, "Save")
    assert "not a percentage" in page.inner_text(".field:has([aria-invalid]:focus) .fault")
    assert (limit.input_value(), case.read_text()) == ("150", CASE)
    limit.fill("15")
    press(page, "Save")
    assert case.read_text() == CASE.replace("0/100", "3/100").replace("<= 5%", "<= 15%")
    press(page, "Review")
    assert page.locator("#weakened .value").all_inner_texts() == ["leak at most 5%", "leak at most 15%"]


def test_a_doubt_is_answered_with_a_dropped_document(served, case, project):
    project.write("rows.csv", "id,leak\n" + "".join(f"t{n},false\n" for n in range(100)))
    case.write_text(
        CASE.replace("counts: {leak: 0/100}", "results: rows.csv\n    measures: {leak: {count: leak}}")
    )
    page = served.tab("/pin?case=case.yaml&node=trial")
    assert "unsupported" in page.inner_text("#after")
    press(page, "Record it")
    assert verdict(page) == "unsupported"
    page.get_by_role("link", name="Answer the doubt").click()
    page.get_by_label("What does the document show?").fill("How the tasks were drawn")
    page.set_input_files(
        "[type=file]", {"name": "memo.txt", "mimeType": "text/plain", "buffer": b"At random"}
    )
    page.get_by_label("Who stands behind it?").fill("Safety team")
    press(page, "Answer")
    [doubt] = safetycase.assess(case).nodes["trial"].doubts
    assert doubt.answered_by and verdict(page) == "supported policy not met"


def test_the_page_follows_an_editor_through_a_malformed_file_and_back(served, case):
    page, overview = served.tab(), served.tab("/")
    case.write_text(CASE.replace("supported_by: drill", "undeveloped: true"))
    shows(page, "unsupported", "#verdict")
    shows(overview, "unsupported")
    case.write_text(CASE.replace("supported_by: drill", "supported_by: dril"))
    shows(page, "cannot be judged")
    assert "line 20" in page.inner_text(".fault") and not page.locator("#verdict").count()
    shows(overview, "malformed")
    case.write_text(CASE)
    shows(page, "policy not met", "#verdict")


def test_two_tabs_lose_neither_edit(served, case):
    one, two = (served.tab("/edit?case=case.yaml&node=trial") for _ in range(2))
    two.get_by_label("Fresh for").fill("60d")
    one.get_by_label("Evidence", exact=True).fill("A reworded trial")
    press(one, "Save")
    shows(two, "files have changed", "#behind")
    press(two, "Save")
    assert "60d" not in case.read_text()
    press(two, "Save")
    assert "60d" in case.read_text() and "A reworded trial" in case.read_text()
    shows(one, "fresh through 2027-01-19")


def test_a_slow_save_is_not_called_off_when_the_page_notices_it(served, case):
    page = served.tab("/add?case=case.yaml&under=low&kind=defeater")
    page.get_by_label("Defeater", exact=True).fill("The tasks are easy")
    app, looks = served.server.app, threading.Semaphore(0)

    def slow(request, start):
        reply = app(request, start)
        if request["REQUEST_METHOD"] == "GET":
            looks.release()
            return reply
        while looks.acquire(blocking=False):
            pass
        for _ in range(3):  # until the page has seen the saved file, and has had time to act on it
            looks.acquire(timeout=5)
        return reply

    served.server.app = slow
    press(page, "Add")
    assert "node=tasks-easy" in page.url


def test_a_restart_loses_nothing_and_needs_the_new_token(served, case):
    page = served.tab("/edit?case=case.yaml&node=low")
    page.get_by_label("Claim", exact=True).fill("Reworded")
    press(page, "Save")
    assert "token" not in page.url
    served.stop()
    shows(page, "has stopped", "#behind")
    served.start("another-token", served.server.port)
    shows(page, "started again", "#behind")
    shows(served.tab(), "Reworded")


def test_a_run_is_planned_started_stopped_resumed_and_read(served, lab, project):
    project.travel("2099-01-01")  # the run's own process uses the real clock, so no run lies in this future
    agent, gate = VaultAgent(), threading.Event()

    def slow(request):
        if len(lab.server.requests) > 8:
            gate.wait(60)
        return agent(request)

    lab.server.script = slow
    lab.set_up(
        {"kind": "no-cot", "environment": "vault", "samples": 14, "arms": ["direct"]}, "success_rate <= 30%"
    )
    del lab.experiment["tasks"]
    lab.case["system"]["agent"]["concurrency"] = 1  # so that an episode ends before the server holds the rest
    lab.save()
    served.start(allow_run=True)
    page = served.tab("/runs?case=case.yaml")
    shows(page, "requests")
    press(page, "Plan a run")
    page.get_by_label("Samples in each group").fill("5")
    press(page, "Start the run")
    shows(page, "This run cannot pass", "#plan")
    page.get_by_label("Samples in each group").fill("14")
    press(page, "Update the plan")
    assert lab.server.requests == []
    press(page, "Start the run")
    shows(page, re.compile(r"[1-9]\d* of at most"), "#live")
    shows(page, "Success rate at most 30%", ".closing")
    project.write("case.yaml", "argument: [")
    shows(page, "cannot be read", "#live")
    press(page, "Stop")
    lab.save()
    page.reload()
    gate.set()
    press(page, "Resume")
    press(page, "Resume the run")
    shows(page, "The run has finished")
    assert len(lab.runs) == 1 and len(lab.rows(arm="direct")) == 14

    page.goto(f"{served.address}/episodes?case=case.yaml&node=e")
    page.get_by_label("Group").select_option("cot")
    press(page, "Search")
    assert page.inner_text("#total").startswith(f"{len(lab.rows(arm='cot'))} rows")
    page.click("#rows a")
    shows(page, "Step 2")


def test_a_pilot_ends_with_the_server_resumes_loses_its_connection_and_keeps_its_links(served, lab, project):
    project.travel("2099-01-01")
    solver, asked, hung_up = SumSolver(), threading.Event(), threading.Event()

    def endless():
        asked.set()
        try:
            while True:
                yield from (": wait\n\n", 0.02)
        finally:
            hung_up.set()

    def answer_then(reply):
        last = len(lab.server.requests) + 3
        lab.server.script = lambda request: solver(request) if len(lab.server.requests) <= last else reply()

    answer_then(lambda: Events(endless()))
    lab.set_up({"kind": "no-cot", "samples": 10, "arms": ["direct"]}, "success_rate <= 50%")
    lab.case["system"]["agent"] |= {"concurrency": 1, "retry_for": 0.2}
    lab.save()
    words = [sys.executable, "-m", "safetycase", "serve", "--no-browser", "--allow-run"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            served.address, _, served.token = server.stdout.readline().strip().partition("/?token=")
            page = served.tab("/runs/start?case=case.yaml&node=e&pilot=yes")
            press(page, "Start the pilot")
            assert asked.wait(20) and not hung_up.is_set()
        finally:
            server.kill()
    assert hung_up.wait(8)
    shows(page, "has stopped", "#behind")
    page.close()

    done = len(lab.rows())
    answer_then(lambda: Events([], cut=True))
    served.start(allow_run=True)
    page = served.tab("/runs?case=case.yaml")
    press(page, "Resume the pilot")  # to its plan
    press(page, "Resume the pilot")
    shows(page, "The pilot broke off", "#ending")
    said = page.inner_text("#ending")
    assert "server for the agent" in said and not re.search(r"system\.|_|--|Error", said)
    assert len(lab.runs) == 1 and len(lab.rows()) > done > 0

    page.goto(f"{served.address}/node?case=case.yaml&node=e")
    assert page.inner_text(".actions > a") == "Plan a run"  # there are no finished rows to read yet
    lab.server.script = solver
    lab.run("--pilot")
    page.close()
    page = served.tab("/episodes?case=case.yaml&node=e")
    with page.expect_navigation():
        page.locator("#rows a").nth(1).click()
    link, episode = page.url, page.inner_text("#episode")
    page.close()
    lab.run()
    page = served.tab(link.removeprefix(served.address))
    assert page.inner_text("#episode") == episode and "from a pilot" in page.inner_text("#standing")


def test_a_withdrawal_shows_its_effect_first_and_what_if_gives_the_cost_of_the_real_edit(
    served, lab, project
):
    sticky.start(lab, 0.8)
    lab.case["system"]["agent"]["price"] = {"input": 300, "output": 1500}
    sticky.relabelled(lab)
    page = served.tab("/node?case=case.yaml&node=e")
    press(page, "Withdraw that run, with a reason")
    assert "unsupported" in page.inner_text("#now") and "passed" in page.inner_text("#after")
    assert not safetycase.assess("case.yaml").supported
    page.get_by_label("What was wrong").fill("The model was retrained")
    press(page, "Record it")
    assert verdict(page) == "supported"

    before = (project.folder / "case.yaml").read_text()
    press(page, "What if")
    page.get_by_label("What if this").select_option("agent.model")
    page.get_by_label("were changed to").fill("next")
    press(page, "Try it")
    assert "A run would be stale" in page.inner_text("#renewal")
    assert (project.folder / "case.yaml").read_text() == before
    lab.case["system"]["agent"]["model"] = "next"
    lab.save()
    cost = safetycase.plan("case.yaml").cost
    assert cost > 0 and page.inner_text("[data-label=Cost]") == f"{cost:,.2f}"


def test_the_keyboard_alone_adds_a_claim(served, case):
    page = served.tab()

    def reach(text):
        for _ in range(60):
            page.keyboard.press("Tab")
            if text in page.evaluate(
                "(document.activeElement.labels?.[0] ?? document.activeElement).textContent"
            ):
                return
        raise AssertionError(f"{text} cannot be reached")

    for text, typed in (
        ("Leaks are rare", ""),
        ("More", ""),
        ("Add claim", ""),
        ("Claim", "Typed blind"),
        ("Add", ""),
    ):
        reach(text)
        if text == "More":
            page.keyboard.press("Enter")
        elif typed:
            page.keyboard.type(typed)
        else:
            with page.expect_navigation():
                page.keyboard.press("Enter")
    assert safetycase.load(case).nodes["low"].supported_by == ("trial", "typed-blind")


def test_no_page_is_wider_than_a_phone_and_each_is_dark_in_dark_mode(served, case, project):
    project.write(
        "rows.csv", "id,outcome,a long name,another long name,a third\n1,safe,a,b,c\n2,leaked,a,b,c\n"
    )
    page = served.tab(viewport={"width": 360, "height": 700}, color_scheme="dark")
    for path in (
        "",
        "new",
        "case",
        "node",
        "edit",
        "evidence",
        "measure",
        "runs",
        "review",
        "what-if",
        "settings",
    ):
        page.goto(f"{served.address}/{path}?case=case.yaml&node=trial&under=low&results=rows.csv")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        ink, paper = page.evaluate(
            "s => [s = getComputedStyle(document.body)].flatMap(s => [s.color, s.backgroundColor])"
        )
        assert int(re.findall(r"\d+", ink)[0]) > 180 and int(re.findall(r"\d+", paper)[0]) < 60, path
