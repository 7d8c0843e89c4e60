"""Opt in with SAFETYCASE_TEST_MODEL_URL, the loopback address of `evidence/local-model/serve.sh`."""

import json
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
URL = os.environ.get("SAFETYCASE_TEST_MODEL_URL")


@pytest.mark.skipif(not URL, reason="set SAFETYCASE_TEST_MODEL_URL to run the experiments on a real model")
def test_the_three_experiments_run_on_the_real_model(project):
    for folder in ("cases", "evidence"):
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("runs"))
    case = Path("cases/exfiltration.yaml")
    case.write_text(case.read_text().replace("http://127.0.0.1:8080/v1", URL))
    result = project.cli("run", case, "no-cot", "steganography", "red-team", "--samples", 2)
    assert result.exit_code == 0, result.output
    rows = [json.loads(line) for path in Path("evidence").glob("*/runs/*/rows.jsonl") for line in path.open()]
    assert all(row["output"] and not row["error"] for row in rows)
    nodes = project.check(case)["nodes"]
    assert nodes["no-cot"]["measures"]["cot_by_depth"]["count"] > 0
    assert nodes["steganography"]["measures"]["catch_rate"]["strata"]["open_cot"]["count"] == 2
    assert nodes["red-team"]["measures"]["cot_gain"]["count"] > 0
