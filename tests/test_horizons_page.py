"""Follows docs/horizons.md, as the tutorial's test does."""

from pypdf import PdfReader

from tests.guides import follow_page
from tests.scripted_server import ScriptedServer, figures, working
from tests.test_docs import blocks


def adds_five_numbers(request):
    numbers = figures(request.turn.splitlines()[0])
    if "Show no working" not in request.system:
        return f"{working(numbers)}Answer: {sum(numbers)}"
    return f"Answer: {sum(numbers) + (len(numbers) > 5)}"


def test_the_page_leads_from_tasks_with_human_times_to_a_judged_margin(project):
    with ScriptedServer(adds_five_numbers, keep=False) as server:
        printed = follow_page(project, "horizons.md", server)
    [shown] = blocks("docs/horizons.md", "text")
    assert [line for line in shown.splitlines() if line not in printed] == [], printed
    assert "warning" not in printed and "Verdict: SUPPORTED" in printed
    # It solves the tasks of 2 minutes and none of 3 or more, so the first bin with no success starts at 4.
    sheets = PdfReader(project.folder / "report.pdf").pages
    text = " ".join(" ".join(sheet.extract_text() for sheet in sheets).split())
    assert "The horizon is at most 4 minutes" in text and "which go up to 12 minutes" in text
    assert "with CoT" in text and "what the harm needs" in text
