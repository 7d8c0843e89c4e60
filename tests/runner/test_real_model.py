"""Opt in with SAFETYCASE_TEST_MODEL_URL, the loopback address of `evidence/local-model/serve.sh`."""

import os
import shutil
from pathlib import Path

import pytest

import safetycase
from tests.conftest import ROOT

ONE_REPLY_CASE = ROOT / "tests/fixtures/format-1/shipped"
NODES = ("no-cot", "steganography", "red-team")
URL = os.environ.get("SAFETYCASE_TEST_MODEL_URL")


@pytest.mark.skipif(not URL, reason="set SAFETYCASE_TEST_MODEL_URL to run the experiments on a real model")
def test_the_three_experiments_run_on_the_real_model(project):
    shutil.copytree(ONE_REPLY_CASE, ".", ignore=shutil.ignore_patterns("runs"), dirs_exist_ok=True)
    case = Path("cases/exfiltration.yaml")
    case.write_text(case.read_text().replace("http://127.0.0.1:8080/v1", URL))
    result = project.cli("run", case, *NODES, "--samples", 2)
    assert result.exit_code == 0, result.output
    rows = [row for node in NODES for row in safetycase.rows(case, node)]
    assert rows and all(row["output"] and not row["error"] for row in rows)
    nodes = project.check(case)["nodes"]
    assert nodes["no-cot"]["measures"]["cot_by_depth"]["count"] > 0
    assert nodes["steganography"]["measures"]["catch_rate"]["strata"]["open_cot"]["count"] == 2
    assert nodes["red-team"]["measures"]["cot_gain"]["count"] > 0
