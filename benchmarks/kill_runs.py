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

SAMPLES, ARMS = 15, 5
CASE = """
system: {{agent: {{model: m, base_url: "{url}", synthetic: true}}}}
argument:
  top: {{claim: It needs CoT, supported_by: e}}
  e: {{evidence: A run, eval: eval.yaml, require: success_rate <= 50%}}
"""
EXPERIMENT = f"""
kind: no-cot
tasks: {{generate: running-sum, depth: 4}}
arms: [direct, filler, repeat]
samples: {SAMPLES}
"""


def forked(work):
    if (pid := os.fork()) == 0:
        try:
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            work()
        finally:
            os._exit(0)
    return pid


def written():
    """-1 until the run has begun to write, and then its rows."""
    if not Path("runs").exists():
        return -1
    return sum(path.read_bytes().count(b"\n") for path in Path("runs").glob("2*/rows.jsonl"))


def run(after_rows=None, delay=0):
    """Whether it was killed: `delay` seconds after it had written so many rows."""
    pid = forked(lambda: cli(["run", "case.yaml"]))
    if after_rows is not None:
        while written() < after_rows:
            time.sleep(0.0002)
        time.sleep(delay)
        os.kill(pid, signal.SIGKILL)
    return os.WIFSIGNALED(os.waitpid(pid, 0)[1])


def rows():
    lines = [
        line for path in Path("runs").glob("2*/rows.jsonl") for line in path.read_text().splitlines(True)
    ]
    return [json.loads(line) for line in lines if line.endswith("\n")]


def trial(url, after_rows, delay):
    """Where the kill landed, and whether all was well."""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("case.yaml").write_text(CASE.format(url=url))
        Path("eval.yaml").write_text(EXPERIMENT)
        if not run(after_rows, delay):
            return None, True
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
        return where, sound


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--kills", type=int, default=100)
    kills, rng = parser.parse_args().kills, random.Random(0)
    server = ScriptedServer(SumSolver(), keep=False)
    serving = forked(server.serve_forever)
    try:
        landed, faults = Counter(), 0
        while landed.total() < kills:
            # By rows, not by the clock: start-up takes most of the time, and writes little.
            after_rows = rng.choice([0, SAMPLES * ARMS, *(rng.randrange(SAMPLES * ARMS) for _ in range(4))])
            where, sound = trial(server.url, after_rows, rng.uniform(0, 0.005))
            landed.update([where] if where else [])
            faults += not sound
    finally:
        os.kill(serving, signal.SIGKILL)
    print(f"{kills} kills ({', '.join(f'{n} {where}' for where, n in landed.items())}): {faults} faults")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
