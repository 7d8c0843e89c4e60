import pytest

from tests.report.report_cases import HOSTILE, monitored, tangled
from tests.small_cases import claim, counts, defeater, write_case


@pytest.fixture
def visit(browser, project):
    """Opens a case's report. The test fails on any console message, dialog or request for another file."""
    faults, contexts = [], []

    def opened(case, fragment="", today="2026-12-01", **settings):
        assert project.cli("report", case, "-o", "r.html").exit_code == 0
        address = (project.folder / "r.html").as_uri()
        contexts.append(browser.new_context(offline=True, **settings))
        page = contexts[-1].new_page()
        page.clock.set_fixed_time(f"{today}T12:00:00Z")
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(str(fault)))
        page.on(
            "request",
            lambda request: request.url.startswith((address, "data:")) or faults.append(request.url),
        )
        page.goto(address + fragment)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []


def visible(page, selector):
    return set(page.locator(f"{selector}:visible").evaluate_all("all => all.map(each => each.dataset.id)"))


def test_click_search_filter_and_fold(visit, project):
    page = visit(monitored(project, HOSTILE))
    page.click('.stage a[data-id="scores"]')
    detail = page.inner_text("dialog")
    assert "57/60" in detail and "<script>alert(1)</script>" in detail and "{{ 7*191 }}" in detail
    page.click('dialog a[href="#node-caught"]')
    assert "javascript:alert(3)" in page.inner_text("dialog")
    assert page.locator('a[href^="javascript"], img, main script').count() == 0
    page.click("text=Show in the report")
    assert page.url.endswith("#node-caught") and not page.is_visible("dialog")

    page.fill("#search", "SANDBOX deployment")
    assert visible(page, "main article") == visible(page, ".stage .node:not(.dim)") == {"scope"}
    assert visible(page, ".tree li") == {"top", "scope"}
    page.fill("#search", "")
    page.select_option("#status", "passed")
    assert visible(page, "main article") == {"plain", "scores"}
    page.select_option("#status", "not-holding")
    assert page.inner_text("#found").startswith("0 of 8")
    page.select_option("#status", "")
    page.click("#fold")
    assert visible(page, ".tree li") == {"top"}


def test_the_keyboard_alone_opens_a_node_zooms_and_searches(visit, project):
    page = visit(monitored(project))
    page.focus(".stage")
    wide = page.locator(".stage svg").bounding_box()["width"]
    for key in ("+", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.locator(".stage svg").bounding_box()["width"] == pytest.approx(wide * 1.25, abs=1)
    assert visible(page, "dialog article") == {"top"}
    page.keyboard.press("Escape")
    assert page.evaluate("document.activeElement.dataset.id") == "top"
    page.keyboard.type("/stakes")
    assert visible(page, "main article") == {"sandbag"}


def test_dragging_pans_without_opening_a_node(visit, project):
    page = visit(monitored(project))
    for _ in range(4):
        page.click('[aria-label="Zoom in"]')
    page.hover('.stage a[data-id="quiet"]')
    box, before = (
        page.locator('.stage a[data-id="quiet"]').bounding_box(),
        page.evaluate("document.querySelector('.stage').scrollTop"),
    )
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2 + 60, steps=3)
    page.mouse.up()
    assert page.evaluate("document.querySelector('.stage').scrollTop") == pytest.approx(before - 60, abs=4)
    assert not page.is_visible("dialog")


def test_tabs_and_addresses_lead_to_figures(visit, project):
    page = visit(tangled(project, 60, seed=3), "#figure-2")
    assert page.is_visible("#figure-2") and not page.is_visible("#figure-1")
    page.select_option('[aria-label="Figure"]', "figure-1")
    tab = page.locator('#figure-1 svg a[href^="#figure"]').first
    target = tab.get_attribute("href")
    tab.click()
    assert page.is_visible(target) and not page.is_visible("#figure-1")
    page.emulate_media(media="print")
    assert page.locator(".diagrams figure:visible").count() == page.locator(".diagrams figure").count()


def test_a_dark_phone_has_no_sideways_scroll(visit, project):
    page = visit(monitored(project, "x" * 300), viewport={"width": 360, "height": 700}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(23, 23, 23)"


def test_without_scripts_everything_is_there_and_nodes_are_links(visit, project):
    page = visit(monitored(project), java_script_enabled=False)
    assert page.locator("main article:visible").count() == 8 and not page.is_visible("#search")
    page.click('.stage a[data-id="plain"]')
    assert page.url.endswith("#node-plain")


def on_screen(page, locator):
    box = locator.bounding_box()
    return box["y"] >= 0 and box["y"] + box["height"] <= page.viewport_size["height"]


@pytest.mark.parametrize("size", [(1280, 800), (375, 667)])
def test_the_first_screen_holds_the_whole_verdict_box(visit, project, size):
    page = visit(monitored(project), viewport={"width": size[0], "height": size[1]})
    assert on_screen(page, page.locator(".verdict"))
    said = " ".join(page.inner_text(".verdict").split())
    for each in ("at most 2.4%", "2027-01-15", "1 assumption and 1 accepted risk", "not the chance"):
        assert each in said


@pytest.mark.parametrize(("today", "headline"), [("2027-01-15", "Supported"), ("2027-01-16", "Expired")])
def test_a_page_opened_after_its_last_day_says_so(visit, project, today, headline):
    page = visit(monitored(project), today=today)
    assert page.inner_text(".headline").endswith(headline) and page.title().startswith(headline)
    assert page.inner_text("nav .standing").endswith(headline)
    assert ("has passed" in page.inner_text(".verdict")) == (headline == "Expired")


def test_a_node_has_an_address_and_back_retraces_each_step(visit, project):
    page = visit(monitored(project))
    start = page.url
    page.click('.stage a[data-id="scores"]')
    scrolled, copied = page.evaluate("scrollY"), page.url
    page.click('dialog a[href="#node-caught"]')
    assert (copied, page.url) == (f"{start}#node-scores", f"{start}#node-caught")
    page.go_back()
    assert visible(page, "dialog article") == {"scores"}
    page.go_back()
    assert page.url == start and not page.is_visible("dialog") and page.evaluate("scrollY") == scrolled
    page.go_forward()
    page.reload()
    assert visible(page, "dialog article") == {"scores"}
    page.keyboard.press("Escape")
    assert page.url == start and not page.is_visible("dialog")

    other = visit("case.yaml", "#node-scores")
    assert on_screen(other, other.locator("#node-scores > .tag"))


def test_a_transcript_has_an_address(visit, project):
    page = visit(monitored(project))
    page.click('.stage a[data-id="scores"]')
    page.click('dialog a[href="#worst-2-scores"]')
    assert page.url.endswith("#worst-2-scores") and not page.is_visible("dialog")
    for each in page, visit("case.yaml", "#worst-2-scores"):
        assert "plot 2" in each.inner_text("#worst-2-scores") and on_screen(
            each, each.locator("#worst-2-scores")
        )


def test_figures_and_filters_follow_back(visit, project):
    page = visit(tangled(project, 60, seed=3))
    page.select_option('[aria-label="Figure"]', "figure-2")
    page.locator("#figure-2 a.node").first.click()
    page.click("dialog button")
    assert page.url.endswith("#figure-2") and page.is_visible("#figure-2")
    page.select_option("#status", "open")
    page.locator("#search").press_sequentially("monitor")
    assert page.url.endswith("#outline?q=monitor&status=open")
    found = visible(page, "main article")
    assert found and found == visible(visit("case.yaml", "#outline?q=monitor&status=open"), "main article")
    page.go_back()
    assert (page.input_value("#search"), page.input_value("#status")) == ("", "open")
    page.go_back()
    assert len(visible(page, "main article")) == 60 and page.is_visible("#figure-2")
    for _ in range(3):
        page.go_back()
    assert page.is_visible("#figure-1") and page.input_value('[aria-label="Figure"]') == "figure-1"


def test_a_search_finds_causes_and_each_section_owns_up_to_what_it_hides(visit, project):
    argument = {
        "top": claim("old", "new"),
        "old": counts(date="2026-01-01"),
        "new": counts(),
        "d": defeater("new"),
    }
    page = visit(write_case(project, argument))
    for word, found in (("unanswered", {"d"}), ("expired", {"old"})):
        page.fill("#search", word)
        assert visible(page, "main article") == found
    assert "hides 1 of the 1 here" in page.inner_text("#defeaters")
    page.click("#defeaters >> text=Show all")
    assert len(visible(page, "main article")) == 4 and "Blocked by" in page.inner_text("#node-top")


def test_a_phone_has_a_menu_that_reaches_every_section(visit, project):
    page = visit(monitored(project), viewport={"width": 360, "height": 700})
    for name in ("method", "register"):
        page.click(".menu summary")
        page.click(f'.menu a[href="#{name}"]')
        heading, bar = page.locator(f"#{name} > h2"), page.locator("nav").bounding_box()
        assert on_screen(page, heading) and heading.bounding_box()["y"] >= bar["y"] + bar["height"]


def test_back_close_and_a_reload_keep_the_readers_place(visit, project):
    page = visit(monitored(project))
    page.focus('.stage a[data-id="scores"]')
    at_diagram = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    page.focus('dialog a[href="#worst-2-scores"]')
    in_panel = page.evaluate("detail.scrollTop")
    page.keyboard.press("Enter")
    page.evaluate("scrollBy(0, 40)")
    at_transcript = page.evaluate("scrollY")
    assert in_panel > 0 and at_transcript > at_diagram + 1000

    page.reload()
    assert "plot 2" in page.inner_text("#worst-2-scores")
    assert page.evaluate("scrollY") == pytest.approx(at_transcript, abs=2)

    page.go_back()
    assert visible(page, "dialog article") == {"scores"}
    assert page.evaluate("detail.scrollTop") == pytest.approx(in_panel, abs=2)
    assert page.evaluate("document.activeElement.hash") == "#worst-2-scores"

    page.click("dialog button")
    assert page.evaluate("scrollY") == pytest.approx(at_diagram, abs=2)
    assert page.evaluate("document.activeElement.matches('.stage a[data-id=scores]')")


def test_focus_follows_a_link_and_returns_with_back(visit, project):
    page = visit(monitored(project))

    def follow(link):
        page.focus(link)
        page.keyboard.press("Enter")

    def focus_is_in(selector):
        return page.evaluate("selector => Boolean(document.activeElement.closest(selector))", selector)

    follow('nav > ol a[href="#evidence"]')
    page.keyboard.press("Tab")
    assert focus_is_in("#evidence article")
    page.go_back()
    assert focus_is_in('nav a[href="#evidence"]') and page.evaluate("scrollY") == 0

    follow('.stage a[data-id="caught"]')
    follow("#in-place")
    assert focus_is_in("#node-caught")
