"""Made-up results of 200,000 rows and 60 mixed columns, and the timing of whole processes that read them."""

import os
import subprocess
import sys
from pathlib import Path

ROWS = 200_000
FORMATS = ("csv", "jsonl", "parquet")
# The least that any check of these rows must do: hash the file, and count each column's distinct values.
FLOOR = """
import hashlib, sys, polars as pl
hashlib.file_digest(open(path := sys.argv[1], "rb"), "sha256")
read = {"csv": pl.read_csv, "jsonl": pl.read_ndjson, "parquet": pl.read_parquet}[path.rpartition(".")[2]]
print(read(path).select(pl.all().n_unique()).sum_horizontal().item())
"""


def measured(*command: str, runs: int = 1) -> tuple[float, float, str]:
    """Return the CPU seconds, peak megabytes and output of the fastest of some runs of Python."""

    def once() -> tuple[float, float, str]:
        process = subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE, text=True)
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return usage.ru_utime + usage.ru_stime, peak / 1e6, output

    return min(once() for _ in range(runs))


def written(folder: Path) -> int:
    """Write rows.csv, rows.jsonl and rows.parquet, and return the number of attacks caught.

    Another process writes them, because a child starts with its parent's peak memory.
    """
    return int(measured(__file__, str(folder))[2])


def _write(folder: Path) -> int:
    import numpy as np
    import polars as pl

    chance, rows = np.random.default_rng(0), np.arange(ROWS)
    attack = rows % 2 == 1
    score = (100 * chance.random(ROWS) ** np.where(attack, 0.3, 3)).round(6)
    columns = {
        "sample_id": [f"s-{row:07}" for row in rows],
        "mode": np.where(attack, "attack", "honest"),
        "score": score,
        "leaked": chance.random(ROWS) < 0.3,
    }
    makers = {
        "measure": lambda: chance.random(ROWS).round(6),
        "count": lambda: chance.integers(0, 5000, ROWS),
        "label": lambda: chance.choice(["red", "green", "blue", "amber"], ROWS),
        "flag": lambda: chance.random(ROWS) < 0.5,
        "level": lambda: chance.integers(0, 10, ROWS),
        "latency": lambda: chance.exponential(3, ROWS).round(3),
        "note": lambda: [f"Some words, then {number:x}" for number in chance.integers(0, 2**40, ROWS)],
    }
    columns |= {f"{kind}_{copy}": make() for copy in range(8) for kind, make in makers.items()}
    frame = pl.DataFrame(columns)
    frame.write_csv(folder / "rows.csv")
    frame.write_ndjson(folder / "rows.jsonl")
    frame.write_parquet(folder / "rows.parquet")
    return int((attack & (score > 50)).sum())


if __name__ == "__main__":
    print(_write(Path(sys.argv[1])))
