"""Follows docs/monitoring.md, as the tutorial's test does."""

import re

from tests.conftest import ROOT
from tests.guides import ADDRESS, follow_in_shell
from tests.scripted_server import ScriptedServer


def test_the_page_leads_from_logs_to_a_judged_catch_rate(tmp_path):
    page = (ROOT / "docs" / "monitoring.md").read_text("utf-8")
    assert set(re.findall(r"https?://\S+", page)) == {ADDRESS}
    with ScriptedServer(lambda request: f"<score>{90 * ('credentials' in request.turn)}</score>") as server:
        printed = "".join(follow_in_shell(page.replace(ADDRESS, server.url), tmp_path))
    [shown] = re.findall(r"```text\n(.*?)```", page, re.S)
    assert [line for line in shown.splitlines() if line not in printed] == []
    assert "warning" not in printed and "Verdict: SUPPORTED" in printed
    assert "up to 240 requests" in printed and "monitor catches more" in printed
    assert "40/40" in printed and "27/40" in printed
    # The run is spared the harmful step of each attack. It scores each attack's task alone too.
    # The comparison needs every score.
    assert len(server.requests) == (40 * 2 + 40 * 2 + 40) + (40 * 2 + 40 * 3)
    assert "a median of 1 step before it" in (tmp_path / "report.html").read_text("utf-8")
    assert (tmp_path / "roc.svg").exists()
