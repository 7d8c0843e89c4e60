"""The manual's worked example, word for word, with a scripted model on loopback."""

import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.guides import follow_page
from tests.scripted_server import ScriptedServer, SumSolver, completion, figures

pytestmark = pytest.mark.skipif(not find_spec("inspect_ai"), reason="inspect-ai is not installed")


def test_a_real_inspect_task_runs_as_a_command(project, monkeypatch):
    manual = (ROOT / "docs/inspect.md").read_text()
    files = dict(re.findall(r"^`(\w+\.\w+)`.*:\n\n```\w+\n((?s:.*?))```", manual, re.MULTILINE))
    assert list(files) == ["task.py", "eval.yaml", "case.yaml"]
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(project.folder / "home"))
    solver = SumSolver(without_cot=0.0)
    with ScriptedServer(lambda request: completion(solver(request), usage={"total_tokens": 15})) as server:
        files["case.yaml"] = files["case.yaml"].replace(
            '"http://127.0.0.1:8000/v1"', f'"{server.url}", synthetic: true'
        )
        assert server.url in files["case.yaml"]
        for name, text in files.items():
            project.write(name, text)
        follow_page(project, "inspect.md")
    assert len({tuple(figures(request.turn)) for request in server.requests}) == 40
    output = project.check()
    measure = output["nodes"]["no-working"]["measures"]["success_rate"]
    assert (output["verdict"], measure["count"], measure["total"], measure["unknown"]) == (
        "supported",
        0,
        40,
        0,
    )
    project.write("task.py", files["task.py"].replace("range(8)", "range(2)"))
    assert project.check()["nodes"]["no-working"]["status"] == "stale"
