"""Kills `run` at random moments and resumes it: no sample lost or doubled, no part read as the whole.

python benchmarks/kill_runs.py [--kills 100]
"""

import argparse
import json
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import safetycase.cli.run  # noqa: F401  # imported before forking, so that kills land in the work
from safetycase import assess
from safetycase.cli import cli

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.scripted_server import ScriptedServer, SumSolver

SAMPLES, ARMS = 15, 3
CASE = """
system: {{agent: {{model: m, base_url: "{url}", synthetic: true}}}}
argument:
  top: {{claim: It needs CoT, supported_by: e}}
  e: {{evidence: A run, eval: eval.yaml, require: success_rate <= 50%}}
"""
EXPERIMENT = f"kind: no-cot\ntasks: {{generate: running-sum, depth: 4}}\narms: [direct]\nsamples: {SAMPLES}\n"


def forked(work):
    if (pid := os.fork()) == 0:
        try:
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            work()
        finally:
            os._exit(0)
    return pid


def run(kill_after=None):
    """Returns the seconds from the first file written to the end; None if it was killed first."""
    pid = forked(lambda: cli(["run", "case.yaml"]))
    while not Path("runs").exists():
        time.sleep(0.001)
    started = time.perf_counter()
    if kill_after is not None:
        time.sleep(kill_after)
        os.kill(pid, signal.SIGKILL)
    return None if os.WIFSIGNALED(os.waitpid(pid, 0)[1]) else time.perf_counter() - started


def rows():
    lines = [
        line for path in Path("runs").glob("2*/rows.jsonl") for line in path.read_text().splitlines(True)
    ]
    return [json.loads(line) for line in lines if line.endswith("\n")]


def trial(url, kill_after):
    """Where the kill landed, how long an undisturbed run took, and whether all was well."""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("case.yaml").write_text(CASE.format(url=url))
        Path("eval.yaml").write_text(EXPERIMENT)
        if took := run(kill_after):
            return None, took, True
        kept, status = rows(), assess("case.yaml").nodes["e"].status
        sound = status == "missing" or (status == "passed" and len(kept) == SAMPLES * ARMS)
        run()
        final, result = rows(), assess("case.yaml").nodes["e"]
        sound &= final[: len(kept)] == kept and sorted(row["job"] for row in final) == list(
            range(SAMPLES * ARMS)
        )
        sound &= (result.status, result.alpha, len(result.evidence.runs)) == ("passed", 0.05, 1)
        where = (
            "before the first row"
            if not kept
            else "among the rows"
            if len(kept) < len(final)
            else "after the last row"
        )
        return where, None, sound


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--kills", type=int, default=100)
    kills, rng = parser.parse_args().kills, random.Random(0)
    server = ScriptedServer(SumSolver(), keep=False)
    serving = forked(server.serve_forever)
    try:
        span, landed, faults = trial(server.url, None)[1], Counter(), 0
        while landed.total() < kills:
            where, _, sound = trial(server.url, rng.uniform(0, span))
            landed.update([where] if where else [])
            faults += not sound
    finally:
        os.kill(serving, signal.SIGKILL)
    print(f"{kills} kills ({', '.join(f'{n} {where}' for where, n in landed.items())}): {faults} faults")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
