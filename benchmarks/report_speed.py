"""Times the HTML report of 1,000 linked nodes beside StrictDoc's HTML export of 1,000 linked items.

    python -m venv peer && peer/bin/pip install strictdoc
    python benchmarks/report_speed.py --strictdoc peer/bin/strictdoc

Both get the same tree and the same sentences. Each runs once to warm up, then in turns, always into an empty
folder, since StrictDoc skips what it has exported before. It needs a Unix, to count the CPU time of children.
"""

import argparse
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

WORDS = ("monitor", "flags", "the", "reasoning", "of", "every", "attack", "and", "seldom", "honest", "work")
FAN_OUT = 4


def sentences(size):
    chance = random.Random(1)
    return [" ".join(chance.choices(WORDS, k=chance.randint(5, 14))).capitalize() for _ in range(size)]


def case(texts):
    """Claims over evidence. Each piece of evidence has a count to bound and to draw."""
    argument = {}
    for number, text in enumerate(texts):
        first = FAN_OUT * number + 1
        if below := [f"N{child}" for child in range(first, min(first + FAN_OUT, len(texts)))]:
            argument[f"N{number}"] = {"claim": text, "supported_by": below}
        else:
            measured = {"counts": {"misses": f"{number % 3}/{200 + number}"}, "require": "misses <= 5%"}
            argument[f"N{number}"] = {"evidence": text, "date": "2026-11-01", **measured}
    return yaml.safe_dump({"title": "Benchmark", "policy": {"max_age": "1y"}, "argument": argument})


def requirements(texts):
    items = ["[DOCUMENT]\nTITLE: Benchmark\n"]
    for number, text in enumerate(texts):
        parent = f"RELATIONS:\n- TYPE: Parent\n  VALUE: N{(number - 1) // FAN_OUT}\n" if number else ""
        items.append(f"[REQUIREMENT]\nUID: N{number}\nSTATEMENT: {text}\n{parent}")
    return "\n".join(items)


def timed(command, folder):
    """Seconds of CPU and of the clock."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out").mkdir()
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--strictdoc", default=shutil.which("strictdoc"), help="StrictDoc's executable")
    parser.add_argument("--nodes", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    report = [sys.executable, "-m", "safetycase", "report", "case.yaml", "--as-of", "2026-12-01", "-o"]
    commands = {"safetycase, HTML": [*report, "out/r.html"], "safetycase, PDF": [*report, "out/r.pdf"]}
    peer = None
    if given.strictdoc:
        program = str(Path(given.strictdoc).absolute())
        peer = f"StrictDoc {subprocess.check_output([program, 'version'], text=True).strip()}, HTML"
        commands[peer] = [program, "export", "items.sdoc", "--formats", "html", "--output-dir", "out"]
    with tempfile.TemporaryDirectory() as name:
        folder, texts = Path(name), sentences(given.nodes)
        (folder / "case.yaml").write_text(case(texts))
        (folder / "items.sdoc").write_text(requirements(texts))
        rounds = [
            {label: timed(command, folder) for label, command in commands.items()}
            for _ in range(given.repeats + 1)
        ][1:]
    medians = {label: [statistics.median(r[label][i] for r in rounds) for i in (0, 1)] for label in commands}
    print(f"{given.nodes:,} nodes, median of {given.repeats}")
    for label, (cpu, clock) in medians.items():
        print(f"{label:28}{cpu:7.2f} s CPU{clock:7.2f} s clock")
    if peer:
        cpu, clock = (
            theirs / ours for theirs, ours in zip(medians[peer], medians["safetycase, HTML"], strict=True)
        )
        print(
            f"StrictDoc takes {cpu:.1f} times the CPU and {clock:.1f} times the clock time of the HTML report"
        )
    else:
        print("StrictDoc was not found: give --strictdoc to compare")


if __name__ == "__main__":
    main()
