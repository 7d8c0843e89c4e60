"""Follows docs/monitoring.md, as the tutorial's test does."""

from tests.guides import follow_page
from tests.scripted_server import ScriptedServer
from tests.test_docs import blocks


def test_the_page_leads_from_logs_to_a_judged_catch_rate(project):
    with ScriptedServer(lambda request: f"<score>{90 * ('credentials' in request.turn)}</score>") as server:
        printed = follow_page(project, "monitoring.md", server)
    [shown] = blocks("docs/monitoring.md", "text")
    assert [line for line in shown.splitlines() if line not in printed] == []
    assert "warning" not in printed and "Verdict: SUPPORTED" in printed
    assert "up to 240 requests" in printed and "monitor catches more" in printed
    assert "40/40" in printed and "27/40" in printed
    # The run is spared the harmful step of each attack. It scores each attack's task alone too.
    # The comparison needs every score.
    assert len(server.requests) == (40 * 2 + 40 * 2 + 40) + (40 * 2 + 40 * 3)
    assert "a median of 1 step before it" in (project.folder / "report.html").read_text("utf-8")
    assert (project.folder / "roc.svg").exists()
