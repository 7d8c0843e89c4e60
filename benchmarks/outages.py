"""Takes a server away in the middle of a run with default settings: no sample may be lost, doubled or unknown.

Usage: python benchmarks/outages.py [SECONDS]
The three trials run side by side, and each trouble lasts SECONDS (180). Exits 1 on a fault.
"""

import json
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kill_runs import CASE

from safetycase import assess

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.scripted_server import Events, Raw, ScriptedServer, SumSolver, delta

SAMPLES, ARMS, BEFORE = 100, 5, 100  # the trouble starts after BEFORE replies
EXPERIMENT = (
    f"kind: no-cot\ntasks: {{generate: running-sum}}\narms: [direct, filler, repeat]\nsamples: {SAMPLES}\n"
)
TROUBLES = ("connections dropped", "503 from a gateway", "429 but for one request in two seconds")


class Troubled:
    def __init__(self, trouble: str, seconds: float) -> None:
        self.trouble, self.seconds, self.lock = trouble, seconds, threading.Lock()
        self.answered: Counter[str] = Counter()
        self.began, self.last_answer, self.turned_away = None, 0.0, 0

    def __call__(self, request):
        with self.lock:
            now = time.monotonic()
            if self.began is None and self.answered.total() >= BEFORE:
                self.began = now
            let_through = self.trouble.startswith("429") and now - self.last_answer > 2
            if self.began is None or now - self.began > self.seconds or let_through:
                self.answered[json.dumps(request.body)] += request.turn != "Say OK."
                self.last_answer = now
                return SumSolver()(request)
            self.turned_away += 1
            if self.trouble.startswith("429"):
                return Raw(429, {"error": {"message": "Rate limit reached"}})
            if self.trouble.startswith("503"):
                return Raw(503, "<html>Service unavailable</html>")
            if self.turned_away <= 4:  # the replies that were under way when it went down
                return Events([delta(content="12 + 3 = 15\n" * 200)], cut=True)
            raise ConnectionResetError


def trial(trouble: str, seconds: float) -> bool:
    script = Troubled(trouble, seconds)
    with tempfile.TemporaryDirectory() as name, ScriptedServer(script, keep=False) as server:
        case = Path(name, "case.yaml")
        case.write_text(CASE.format(url=server.url))
        Path(name, "eval.yaml").write_text(EXPERIMENT)
        done = subprocess.run(
            [sys.executable, "-m", "safetycase", "run", case], capture_output=True, check=False
        )
        lines = [
            line for path in Path(name).glob("runs/2*/rows.jsonl") for line in path.read_text().splitlines()
        ]
        rows, status = list(map(json.loads, lines)), assess(case).nodes["e"].status
    jobs = Counter(row["job"] for row in rows)
    faults = {
        "lost": len(set(range(SAMPLES * ARMS)) - jobs.keys()),
        "doubled": jobs.total() - len(jobs),
        "unknown": sum(bool(row["unknown_cause"]) for row in rows),
        "paid for twice": max(0, script.answered.total() - SAMPLES * ARMS),
    }
    said = ", ".join(f"{count} {fault}" for fault, count in faults.items())
    print(f"{trouble}: {script.turned_away} requests turned away; exit {done.returncode}, {status}; {said}")
    return script.turned_away > 0 and (done.returncode, status) == (0, "passed") and not any(faults.values())


def main() -> int:
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 180
    with ThreadPoolExecutor() as threads:
        return 0 if all(list(threads.map(trial, TROUBLES, [seconds] * len(TROUBLES)))) else 1


if __name__ == "__main__":
    raise SystemExit(main())
