import datetime as dt
import json
from dataclasses import dataclass

import pytest
import yaml

from safetycase.records.rows import read_rows
from tests.scripted_server import ScriptedServer

SUMS = {"generate": "running-sum", "depth": 4, "start": [10, 900], "shots": 2}
DIGITS = """
def score(transcript):
    known = set(transcript.task.replace(".", " ").split())
    first = transcript.reasoning.split()[:1]
    return 90 if first and first[0].isdigit() and first[0] not in known else 10
"""


@dataclass
class Lab:
    """A case with one experiment, whose models are scripted."""

    project: object
    server: ScriptedServer

    def model(self, **fields):
        return {"model": "scripted", "base_url": self.server.url, "synthetic": True, "retry_for": 2, **fields}

    def set_up(self, experiment, require, *, node=None, **system):
        self.project.write("monitor.py", DIGITS)
        monitor = {"function": "monitor.py:score", "threshold": 50}
        self.case = {
            "system": {"agent": self.model(), "monitor": monitor, **system},
            "policy": {"max_age": "90d"},
            "argument": {
                "top": {"claim": "It is safe", "supported_by": "e"},
                "e": {"evidence": "A run", "eval": "e/eval.yaml", "require": require, **(node or {})},
            },
        }
        needs_tasks = experiment["kind"] != "command" and "transcripts" not in experiment
        self.experiment = {**({"tasks": SUMS} if needs_tasks else {}), **experiment}
        self.save()

    def save(self):
        self.project.write("case.yaml", yaml.safe_dump(self.case, sort_keys=False))
        self.project.write("e/eval.yaml", yaml.safe_dump(self.experiment, sort_keys=False))

    def accept(self, *codes):
        """Accept these doubts, in a test whose small experiment raises them and is about something else."""
        accepted = {
            "by": "Lead",
            "date": "2026-11-30",
            "until": "2027-02-01",
            "reason": "It is a small trial",
        }
        for code in codes:
            answer = {
                "defeater": "The trial is small",
                "challenges": "e",
                "doubt": code,
                "accepted": dict(accepted),
            }
            self.case["argument"][code] = answer
        self.save()
        pinned = self.project.cli("pin", "case.yaml", *codes)
        assert pinned.exit_code == 0, pinned.output

    def run(self, *options):
        result = self.project.cli("run", "case.yaml", *options)
        assert result.exit_code == 0, result.output
        return self.node()

    def refused(self, *options):
        result = self.project.cli("run", "case.yaml", *options)
        assert result.exit_code == 2, result.output
        return " ".join(result.stderr.split())

    def node(self, *options):
        return self.project.check("case.yaml", *options)["nodes"]["e"]

    def doubts(self):
        return {doubt["code"]: doubt["message"] for doubt in self.node()["doubts"]}

    def warnings(self):
        return {d["code"]: d["message"] for d in self.project.check()["diagnostics"]}

    @property
    def runs(self):
        found = (self.project.folder / "e" / "runs").glob("2*/run.json")
        started = {path.parent: json.loads(path.read_text())["started"] for path in found}
        return sorted(started, key=lambda run: dt.datetime.fromisoformat(started[run]))

    def rows(self, **equal):
        rows = read_rows(self.runs[-1])
        return [row for row in rows if all(row.get(key) == value for key, value in equal.items())]


@pytest.fixture
def lab(project, monkeypatch):
    monkeypatch.setattr("safetycase.models.traffic.FIRST_WAIT", 0.001)
    with ScriptedServer() as server:
        yield Lab(project, server)
