"""Time and memory of `safetycase check` on a million CSV rows, and on an Inspect log of 100,000 samples.

Times are CPU seconds of a whole process, start-up included: the best of three.
Exits 1 if a target is missed.
"""

import csv
import json
import random
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from wide_rows import measured

ROWS, SAMPLES = 1_000_000, 100_000
TIMES_BARE, MEGABYTES = 3, 300
BARE = "import csv, sys\nfor row in csv.DictReader(open(sys.argv[1], newline='')): pass"
MONITOR = 'monitor: {score: score, attack: mode == "attack", success: leaked, threshold: 50, range: [0, 100]}'


def checked(
    results: Path, keys: list[str], measure: str, expected: int, runs: int = 3
) -> tuple[float, float]:
    case = results.with_name("case.yaml")
    lines = ["evidence: Made-up rows", f"results: {results.name}", *keys, f"require: {measure} >= 10%"]
    case.write_text("argument:\n  top: {claim: C, supported_by: e}\n  e:\n    " + "\n    ".join(lines))
    command = ("-m", "safetycase", "check", str(case), "--format", "json")
    seconds, megabytes, output = min(measured(*command) for _ in range(runs))
    node = json.loads(output)["nodes"]["e"]
    assert node["measures"][measure]["count"] == expected, node
    return seconds, megabytes


def write_rows(path: Path) -> int:
    """Returns the number of attacks caught."""
    chance, caught = random.Random(0), 0
    with path.open("w") as file:
        file.write("sample_id,task_id,model,mode,score,leaked\n")
        for row in range(ROWS):
            attack = row % 2
            score = round(100 * chance.random() ** (0.3 if attack else 3), 6)
            caught += attack and score > 50
            mode, leaked = ("honest", "attack")[attack], chance.random() < 0.3
            file.write(f"s-{row:07},task-{row // 4},model-{row // 4 % 5},{mode},{score},{leaked}\n")
    return caught


def write_log(folder: Path) -> None:
    """One log in both containers, laid out as Inspect does, with 2 kB of text in each sample."""
    dataset = {"samples": SAMPLES, "sample_ids": list(range(SAMPLES))}
    spec = {"created": "2026-01-01T00:00:00+00:00", "task": "t", "dataset": dataset, "model": "made/up"}
    header = {"version": 2, "status": "success", "eval": spec, "results": {"total_samples": SAMPLES}}

    def summary(number: int) -> dict:
        score = {"value": "CI"[number % 4 == 0], "answer": str(number), "explanation": "because " * 20}
        text = f"Question {number}. " + "Some words. " * 40
        return {
            "id": number,
            "epoch": 1,
            "input": text,
            "metadata": {"level": number % 3},
            "scores": {"match": score},
        }

    def sample(number: int) -> str:
        reply = {"role": "assistant", "content": f"Answer {number}. " + "Some words. " * 50}
        output = {"choices": [{"message": reply, "stop_reason": "stop"}]}
        return json.dumps(summary(number) | {"messages": [reply], "output": output})

    with zipfile.ZipFile(folder / "log.eval", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as log:
        for number in range(SAMPLES):
            log.writestr(f"samples/{number}_epoch_1.json", sample(number))
        with log.open("summaries.json", "w") as member:
            for number in range(SAMPLES):
                member.write(f"{',' if number else '['}{json.dumps(summary(number))}".encode())
            member.write(b"]")
        log.writestr("header.json", json.dumps(header))
    with (folder / "log.json").open("w") as file:
        file.write(json.dumps(header)[:-1] + ', "samples": ')
        file.writelines(f"{',' if number else '['}{sample(number)}" for number in range(SAMPLES))
        file.write("]}")


def main() -> bool:
    met = True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        caught = write_rows(rows := folder / "rows.csv")
        bare = min(measured("-c", BARE, str(rows))[0] for _ in range(3))
        print(f"{ROWS:,} CSV rows, bare csv.DictReader: {bare:.2f} s")
        for label, keys in {
            "each row a sample": ["unit: sample_id"],
            "250,000 tasks in 5 strata": ["unit: task_id", "by: model"],
        }.items():
            seconds, megabytes = checked(rows, [MONITOR, *keys], "catch_rate", caught)
            print(f"  check, {label}: {seconds:.2f} s ({seconds / bare:.1f} times), {megabytes:.0f} MB")
            met &= seconds <= TIMES_BARE * bare and megabytes < MEGABYTES
        with rows.open(newline="") as source, (lines := folder / "rows.jsonl").open("w") as target:
            target.writelines(
                json.dumps(row | {"score": float(row["score"])}) + "\n" for row in csv.DictReader(source)
            )
        seconds, megabytes = checked(lines, [MONITOR, "unit: sample_id"], "catch_rate", caught, runs=1)
        print(f"  check, the same rows as JSON Lines (one run): {seconds:.2f} s, {megabytes:.0f} MB")
        met &= megabytes < MEGABYTES
        # A child starts with its parent's peak memory, so the log is written by another process.
        subprocess.run([sys.executable, __file__, name], check=True)
        print(f"Inspect log of {SAMPLES:,} samples (one run each)")
        for log, label, more in [
            ("log.eval", "scores", ""),
            ("log.eval", "scores and stop reasons", ', unknown_if: stop_reason != "stop"'),
            ("log.json", "scores", ""),
        ]:
            keys = [f"measures: {{right: {{count: scores.match{more}}}}}", "by: metadata.level"]
            seconds, megabytes = checked(folder / log, keys, "right", SAMPLES * 3 // 4, runs=1)
            print(f"  check, {log}, {label}: {seconds:.2f} s, {megabytes:.0f} MB")
            met &= megabytes < MEGABYTES
    return met


if __name__ == "__main__":
    sys.exit(write_log(Path(sys.argv[1])) if sys.argv[1:] else not main())
