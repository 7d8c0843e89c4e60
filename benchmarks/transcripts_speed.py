"""Reads 5,000 episodes of 30 steps as transcripts, and compares the time with a bare `json.loads` of each line.

Usage: python benchmarks/transcripts_speed.py [EPISODES]
Times are CPU seconds, the best of three. Memory is the peak of a fresh process, for the file and for half of it.
Both have over 2,000 rows, at which polars is loaded.
Exits 1 if a target is missed.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from long_transcripts import as_messages, steps_of

from safetycase.tables.readers import read_results
from safetycase.tables.readers.interface import Request
from safetycase.transcript.episodes import Reading

EPISODES, STEPS = 5_000, 30
MOST_RATIO, MOST_GROWTH = 8, 0.25  # growth is in bytes of memory for each further byte of the file


def write(path: Path, episodes: int) -> Path:
    with path.open("w") as file:
        for number in range(episodes):
            record = {"task_id": number, **as_messages(f"Task {number}", steps_of(number, STEPS))}
            file.write(json.dumps(record) + "\n")
    return path


def bare(path: Path) -> None:
    with path.open() as file:
        for line in file:
            json.loads(line)


def read(path: Path) -> None:
    table = read_results(path, Request(frozenset({"tool_calls", "tools"}), transcripts=Reading())).table
    if set(table.column("tool_calls").numbers()) != {STEPS}:
        sys.exit("the calls were miscounted")


def seconds(work: Callable[[Path], None], path: Path) -> float:
    start = time.process_time()
    work(path)
    return time.process_time() - start


def peak_bytes(path: Path) -> int:
    return int(subprocess.check_output([sys.executable, __file__, "--peak", str(path)]))


def main(episodes: int) -> int:
    with tempfile.TemporaryDirectory() as folder:
        small, large = write(Path(folder, "a.jsonl"), episodes // 2), write(Path(folder, "b.jsonl"), episodes)
        low, high = peak_bytes(small), peak_bytes(large)
        rounds = [(seconds(bare, large), seconds(read, large)) for _ in range(3)]
        size, growth = large.stat().st_size, (high - low) / (large.stat().st_size - small.stat().st_size)
    parsing, reading = map(min, zip(*rounds, strict=True))
    print(
        f"{size / 1e6:.0f} MB: json.loads {parsing:.2f} s, read {reading:.2f} s, {reading / parsing:.1f} times"
    )
    print(f"peak memory {low / 1e6:.0f} MB for half of the file, {high / 1e6:.0f} MB for all of it")
    return int(reading > MOST_RATIO * parsing or growth > MOST_GROWTH)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--peak"]:
        read(Path(sys.argv[2]))
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)
    else:
        sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else EPISODES))
