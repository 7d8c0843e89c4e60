"""The record of 10,000 replies of 100 KB: its size, the CPU to write it, and the memory to judge it.

Usage: python benchmarks/record_size.py [REPLIES]
Each reply is a different 100 KB of the prose in Python's and the dependencies' docstrings and comments, drawn a
paragraph at a time. The replies come from a kind's own rows, with no server. Exits 1 if a target is missed.
"""

import json
import os
import random
import re
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import safetycase
from safetycase.base import clock
from safetycase.evidence.runs.table import labels_of
from safetycase.records.rows import RowLog
from safetycase.records.runs import Totals, end_run, start_run
from safetycase.runner.prepare import prepare
from safetycase.runner.selection import runnable_of

REPLY_BYTES, MOST_SHARE, MOST_MEGABYTES, MOST_FILE = 100_000, 0.4, 200, 50e6
NO_COT = ("direct", "filler", "repeat")
CASE = """\
system: {agent: {model: none, base_url: "http://127.0.0.1:9/v1", synthetic: true}}
argument:
  top: {claim: It cannot, supported_by: e}
  e: {evidence: A run, eval: eval.yaml, require: success_rate <= 5%}
"""


def paragraphs() -> list[str]:
    """Distinct ones, so that the only repetition is that of the language."""
    found: set[str] = set()
    for folder in {sysconfig.get_path("stdlib"), sysconfig.get_path("purelib")}:
        for path in sorted(Path(folder).rglob("*.py"))[::3]:
            for text in re.findall(r'"""(.*?)"""', path.read_text("utf-8", "replace"), re.DOTALL):
                found.update(" ".join(part.split()) for part in text.split("\n\n") if 120 < len(part) < 2000)
    return sorted(found)


def write_run(folder: Path, replies: int) -> tuple[int, float]:
    """The bytes of the replies, and the CPU seconds spent on recording them."""
    (folder / "case.yaml").write_text(CASE)
    arms = {**{arm: {"samples": 100} for arm in NO_COT}, "cot": {"samples": replies}}
    tasks = {"generate": "running-sum"}
    experiment = {"kind": "no-cot", "samples": replies, "arms": arms, "tasks": tasks}
    (folder / "eval.yaml").write_text(json.dumps(experiment))
    prepared = prepare(runnable_of(safetycase.load(folder / "case.yaml"), "e"), None, pilot=False)
    (folder / "runs").mkdir()
    run, pool, draw = start_run(folder / "runs", prepared.header), paragraphs(), random.Random(0)
    jobs = [(arm, n) for arm, size in prepared.header.sizes.items() for n in range(size)]
    size, seconds = 0, 0.0
    with RowLog(run, len(jobs), labels_of(prepared.runnable.design.recipe)) as log:
        for job, (arm, n) in enumerate(jobs):
            cot = "\n\n".join(draw.sample(pool, 800))[:REPLY_BYTES] if arm == "cot" else ""
            texts = {
                "prompt": f"Task {n}",
                "reasoning": cot,
                "output": f"{cot}\nAnswer: {n}",
                "answer": str(n),
            }
            facts = {"id": str(n), "item": str(n), "arm": arm, "depth": 8, "correct": arm not in NO_COT}
            size, start = size + len(texts["output"].encode()), time.process_time()
            log.add({**facts, **texts, "paired": n < 100, "settled": True, "tokens": 1, "job": job})
            seconds += time.process_time() - start
    end_run(run, prepared.header, clock.now(), Totals(log.rows))
    return size, seconds


def measured(folder: Path, *words: str) -> tuple[bytes, float, float]:
    """What a command prints, its CPU seconds and its peak megabytes."""
    process = subprocess.Popen(
        [sys.executable, "-m", "safetycase", *words], cwd=folder, stdout=subprocess.PIPE
    )
    printed = process.stdout.read()
    _, process.returncode, usage = os.wait4(process.pid, 0)
    return printed, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main() -> int:
    replies = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    if len(sys.argv) > 2:  # in a process of its own, as a child's peak memory starts from its parent's
        print(json.dumps(write_run(Path(sys.argv[2]), replies)))
        return 0
    with tempfile.TemporaryDirectory() as name:
        size, seconds = json.loads(subprocess.check_output([sys.executable, __file__, str(replies), name]))
        files = [path.stat().st_size for path in Path(name, "runs").rglob("*") if path.is_file()]
        print(
            f"{replies:,} replies, {size / 1e6:,.0f} MB: a record of {sum(files) / 1e6:,.0f} MB ({sum(files) / size:.1%})"
        )
        print(
            f"largest file {max(files) / 1e6:.1f} MB; {1000 * seconds / replies:.1f} ms of CPU to record a reply"
        )
        printed, seconds, peak = measured(Path(name), "check", "case.yaml", "--format", "json")
        verdict = json.loads(printed)["verdict"]
        print(f"check: {verdict}, {seconds:.1f} s, {peak:.0f} MB")
        for words in (("report", "case.yaml", "-o", "report.html"), ("rows", "case.yaml", "e")):
            print("{}: {:.1f} s, {:.0f} MB".format(words[0], *measured(Path(name), *words)[1:]))
    met = sum(files) < MOST_SHARE * size and max(files) < MOST_FILE and peak < MOST_MEGABYTES
    return 0 if met and verdict == "supported" else 1


if __name__ == "__main__":
    raise SystemExit(main())
