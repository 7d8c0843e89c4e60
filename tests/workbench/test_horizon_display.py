"""The workbench shows a horizon as a report does."""

from tests.report.test_horizon_report import assessed


def test_a_horizon_is_shown_in_its_unit(project, client):
    assessed(project)
    case, claim, evidence = (
        client.get(path, case="case.yaml", **node).text.replace("\xa0", " ")
        for path, node in (("/case", {}), ("/node", {"node": "top"}), ("/node", {"node": "e"}))
    )
    assert "at most 24 minutes" in case and "what the harm needs" in claim
    assert "The horizon is at most 8 minutes" in evidence and "4 to 8 minutes" in evidence
