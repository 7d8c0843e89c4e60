from pathlib import Path

import pytest

CASES = Path(__file__).parent.parent / "cases"


def test_trusted_monitoring_reproduces_the_published_counts(project):
    result = project.check(CASES / "trusted-monitoring.yaml")
    attacks = result["nodes"]["audited-attacks"]["measures"]
    honest = result["nodes"]["audited-honest"]["measures"]
    assert (result["verdict"], result["diagnostics"]) == ("supported", [])
    assert attacks["catch_rate"]["lower"] == pytest.approx(0.245222, abs=1e-6)
    assert attacks["catch_rate_on_successes"]["lower"] == pytest.approx(0.147470, abs=1e-6)
    assert attacks["safety"]["lower"] == pytest.approx(0.500451, abs=1e-6)
    assert honest["false_alarm_rate"]["upper"] == pytest.approx(0.027568, abs=1e-6)
