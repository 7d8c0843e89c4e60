from tests.transcript.test_coding_agents import ASK, DELEGATE, DONE, REPORT, helper, write
from tests.transcript.test_coding_agents import case as write_sessions_case


def test_an_episode_of_a_log_shows_its_sub_agent_s_steps(project, client):
    write(project, "s.jsonl", ASK, DELEGATE, *helper(note="<b>odd</b>"), REPORT, DONE)
    write_sessions_case(project, "s.jsonl")
    page = client.get("/episode", node="e", row=0).text
    assert "Step 2, by sub-agent a" in page
    assert "&lt;b&gt;odd" in page
