"""Fuzzes case files and expressions for a bounded time. Each must be judged or refused: no traceback, and no hang.

Usage: python benchmarks/fuzz_cases.py [--seconds 60] [--seed 0]
Half of the processor time goes to each. A failing input is printed, and the exit code is then 1.
"""

import argparse
import copy
import datetime as dt
import json
import random
import shutil
import signal
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import yaml

from safetycase import MalformedError, assess, load, render
from safetycase.case.schema import NODE_SPECS, CaseSpec
from safetycase.measures.definitions import MonitorSpec
from safetycase.operations.pin import pin
from safetycase.report.terminal.screen import Screen, write_diagnostics

FIXTURE = Path(__file__).parent.parent / "tests/fixtures/format-1/case"
DECLARED = "  red-team:\n    unit: id\n    ranges: {suspicion: [0, 100]}\n"  # what the stored case lacks
DAY, HANG_SECONDS = dt.date(2026, 12, 1), 5
SCRAPS = [
    *"\t\n\r:-,[]{}&*!|>'\"%@`#?\\/.~=()", ": ", "\n  ", "- ", "<<: ", "&a ", "*a", "---\n", "\0", "\x85", "\xa0",
    "\u2028", "\ufeff", "é", "主", "٣", "²", '"\\ud800"', "!!binary ", "9" * 400,
]  # fmt: skip
VALUES = [
    None, "", " ", [], {}, [[]], [None], {"": None}, True, 0, -1, 1e308, "1e999", "nan", "100%", "0/0", "1/1", "0d",
    "999999y", "0001-01-01", "9999-12-31", ".", "..", "*", "[", "a\0b", "x" * 5000, "case.yaml", "ability.yaml",
    "red-team.csv", "safe", "row", "any", "controlarena", "system.", "system.monitor.threshold", "red-team.safety",
    {"count": "leaked", "given": "id"}, {"m": {"difference": "leaked", "between": ["true", "false"]}},
    {"m": {"count": "suspicion", "out_of": "100"}},
]  # fmt: skip
KEYS = sorted(
    {key for schema in (CaseSpec, MonitorSpec, *NODE_SPECS.values()) for key in schema.model_fields}
)
ATOMS = [
    "suspicion", "mode", "leaked", "id", "_row", "`mode`", "0", "1", "2", "0.5", "5%", "1e308", "1e-320", "true", '""',
    '"attack"', "[]", "[1, mode]",
]  # fmt: skip
SHAPES = [
    *(f"({{}} {sign} {{}})" for sign in ("+", "-", "*", "/", "^")), "-{}", "min({}, {})", "max({})",
    *(f"({{}} {sign} {{}})" for sign in ("==", "!=", "<", ">=", "in", "not in", "and", "or")),
    "(not {})", "len({})", "number({})", "after({}, {})", "contains({}, {})", "within({}, {}, {})", "[{}, {}]",
]  # fmt: skip


def garbled(text: str, draw: random.Random) -> str:
    start = draw.randrange(len(text) + 1)
    other = draw.randrange(len(text) + 1)
    patch = draw.choice(["", draw.choice(SCRAPS), text[other : other + draw.randrange(80)]])
    return text[:start] + patch + text[start + draw.choice([0, 1, draw.randrange(40)]) :]


def mappings(data: object) -> list[dict]:
    return (
        [data, *(each for value in data.values() for each in mappings(value))]
        if isinstance(data, dict)
        else []
    )


def fuzzed_case(sound: str, data: dict, draw: random.Random) -> str:
    """Either the text is garbled, or a key is set, moved or removed, which gets past the parser."""
    if draw.random() < 0.4:
        return garbled(garbled(sound, draw), draw)
    data = copy.deepcopy(data)
    for _ in range(draw.randint(1, 2)):
        mapping, donor = draw.choices(mappings(data), k=2)
        key = draw.choice([*mapping, draw.choice(KEYS)])
        mapping[key] = copy.deepcopy(
            draw.choice([draw.choice(VALUES), *donor.values()][: draw.choice([1, 99])])
        )
        if draw.random() < 0.15:
            del mapping[key]
    return json.dumps(data, indent=1)


def expression(atoms: list[str], shapes: list[str], draw: random.Random, depth: int = 4) -> str:
    if not depth or draw.random() < 0.25:
        return draw.choice(atoms)
    return draw.choice(shapes).format(*(expression(atoms, shapes, draw, depth - 1) for _ in range(3)))


def fuzzed_expression(sound: str, data: dict, draw: random.Random) -> str:
    """A measure over real rows, or a risk formula."""
    data = copy.deepcopy(data)
    if formula := draw.random() < 0.4:
        atoms = ["silent", "missed"] * 3 + ["0", "1", "2", "0.5", "1e308", "1e-320", "400"]
        sides = (expression(atoms, SHAPES[:8], draw, depth) for depth in (4, 1))
        text = draw.choice([" <= ", " > "]).join(sides)
    else:
        text = expression(ATOMS, SHAPES, draw)
    text = garbled(text, draw) if draw.random() < 0.2 else text
    if formula:
        data["argument"]["safe"]["require"] = text
    else:
        data["argument"]["red-team"]["measures"] = {"m": {"count": text}}
    return json.dumps(data, indent=1)


def answer(path: Path) -> str:
    try:
        assessment = assess(path, DAY, detail=True)
    except MalformedError as error:
        write_diagnostics(Screen(40, unicode=False, encoding="ascii"), error.diagnostics)
        return "malformed"
    render(assessment, "text")
    json.loads(render(assessment, "json"), parse_constant=_not_json)
    return assessment.verdict


def _not_json(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")


def _hung(*_: object) -> None:
    raise KeyboardInterrupt(f"no answer in {HANG_SECONDS} seconds")


def fuzz(make: Callable[[str, dict, random.Random], str], seconds: float, seed: int) -> Counter[str]:
    sound = (FIXTURE / "case.yaml").read_text().replace("  red-team:\n", DECLARED)
    draw, answers, seen = random.Random(seed), Counter(), set()
    data, end = yaml.load(sound, yaml.BaseLoader), time.process_time() + seconds
    with tempfile.TemporaryDirectory() as folder:
        path = shutil.copytree(FIXTURE, Path(folder, "case")) / "case.yaml"
        path.write_text(sound, "utf-8")
        pin(load(path), (), "Declared the unit and the range", DAY)
        assert answer(path) == "supported", "the inputs must start from a case that passes"
        while time.process_time() < end:
            path.write_text(text := make(sound, data, draw), "utf-8")
            signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
            try:
                answers[answer(path)] += 1
            except (Exception, KeyboardInterrupt) as error:
                if isinstance(error, KeyboardInterrupt) and not error.args:
                    raise
                answers["FAULT"] += 1
                if (place := str(traceback.extract_tb(error.__traceback__)[-1])) not in seen:
                    seen.add(place)
                    print(f"{traceback.format_exc(-4)}on this input: {text!a}\n")
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
    return answers


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    options, faults = parser.parse_args(), 0
    signal.signal(signal.SIGPROF, _hung)
    for name, make in (("cases", fuzzed_case), ("expressions", fuzzed_expression)):
        answers = fuzz(make, options.seconds / 2, options.seed)
        faults += answers["FAULT"]
        print(
            f"{name}: {answers.total():,} inputs, {answers['FAULT']} faults ({dict(answers.most_common())})"
        )
    return int(bool(faults))


if __name__ == "__main__":
    raise SystemExit(main())
