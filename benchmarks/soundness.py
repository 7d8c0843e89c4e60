"""How often a false case is called supported, and what the guarantee costs a true one.

Usage: python benchmarks/soundness.py [--trials 2000] [PART...]
Each trial draws results from a known truth, writes them to a file, and judges a case on them through `assess`. Three
common rules judge the same draw. They are given the right units and strata, but, as is usual, they drop rows with no
outcome and make no allowance for several options or several tries.
Exits 1 if the rate of false "supported" is shown to be above the promise, or a target is missed.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from soundness_author import false_pass
from soundness_horizons import CURVES, supported_share
from soundness_labels import TRUE_SETTINGS, false_settings
from soundness_over_time import run_until_decided, supported_in_a_year
from soundness_scenarios import ALPHA, EDGES, RERUNS, SCENARIOS, Draw, Scenario
from soundness_worst import SEARCHES

from safetycase import Assessment, assess, load
from safetycase.runner.execute import execute
from safetycase.runner.prepare import prepare
from safetycase.runner.selection import runnable_of
from safetycase.stats.bounds import lower
from safetycase.stats.sample_size import samples_needed

METHODS = ("safetycase", "estimate", "normal", "bootstrap")
Z, RESAMPLES, POWER, TRIES = 1.644854, 1000, 0.8, 10
# Units at which the tool must have that power. Power saws with size: for the formula it is 82.4% at 194, 79.6% at 200.
TARGETS = {"Risk formula": 194, "Clustered tasks": 500}


def rivals(draw: Draw, scenario: Scenario, random: np.random.Generator) -> list[bool]:
    """Whether a point estimate, a normal bound and a percentile bootstrap over units each pass the draw."""
    estimates, errors, resampled = [], [], []
    for bad, rows in draw.terms:
        bad, rows = bad[rows > 0].astype(float), rows[rows > 0].astype(float)
        if not rows.size:
            return [False] * 3
        estimates.append(rate := bad.sum() / rows.sum())
        errors.append(np.sqrt(((bad - rate * rows) ** 2).sum()) / rows.sum())
        kinds, numbers = np.unique([bad, rows], axis=1, return_counts=True)
        sums = random.multinomial(rows.size, numbers / rows.size, RESAMPLES) @ kinds.T
        resampled.append(sums[:, 0] / sums[:, 1])
    if scenario.combine is sum:
        estimates, errors, resampled = [sum(estimates)], [np.hypot.reduce(errors)], [sum(resampled)]
    bounds = (estimates, np.add(estimates, Z * np.array(errors)), np.quantile(resampled, 1 - ALPHA, axis=1))
    return [bool(scenario.combine(each) <= scenario.limit) for each in bounds]


def _check_judged(assessment: Assessment, scenario: Scenario, method: str) -> None:
    """A case that is blocked for another reason, or bounded in another way, would say nothing about the bound."""
    nodes = assessment.nodes.values()
    evidence = (each for each in nodes if each.evidence)
    if faults := [each.reasons for each in evidence if each.status in ("invalid", "missing", "challenged")]:
        raise SystemExit(f"{scenario.name}: it was not judged by its bounds: {faults}")
    formulas = assessment.nodes["top"].formulas
    used = {each.method for each in formulas or [m for node in nodes for m in node.measures.values()]}
    if method and method not in used and not any(each.outcome == "contradicted" for each in formulas):
        raise SystemExit(f"{scenario.name}: it was bounded by {used}")


@dataclass
class Setup:
    folder: Path
    random: np.random.Generator

    def verdicts(self, scenario: Scenario, truth: float, size: int, trials: int) -> Iterator[list[bool]]:
        """For each trial, whether each method says "supported"."""
        (self.folder / "case.yaml").write_text(json.dumps({"argument": scenario.argument()}))
        case, supported = load(self.folder / "case.yaml"), {}
        for _ in range(trials):
            draw = scenario.draw(self.random, truth, size)
            if (tallies := draw.tallies()) not in supported:
                (self.folder / "rows.csv").write_text(draw.csv())
                assessment = assess(case, "2026-12-01")
                _check_judged(assessment, scenario, scenario.method)
                # Options may disagree by chance. That doubt could be answered, so it does not count as a refusal.
                supported[tallies] = assessment.nodes["top"].status in ("supported", "challenged")
            yield [supported[tallies], *([] if scenario in EDGES else rivals(draw, scenario, self.random))]

    def rerun_rates(self, scenario: Scenario, trials: int) -> np.ndarray:
        """Someone runs a recorded experiment until it passes, up to ten times."""
        passes = np.zeros(len(METHODS))
        argument = scenario.argument()
        measures = argument["e"].pop("measures")
        argument["e"] = {
            "evidence": "Runs",
            "eval": "eval.yaml",
            "unit": "row",
            "require": argument["e"]["require"],
        }
        experiment = {"kind": "command", "command": ["cp", "rows.csv", "{out}"], "results": "{out}/rows.csv"}
        for _ in range(trials):
            draws = [scenario.draw(self.random, scenario.false, scenario.size) for _ in range(TRIES)]
            with tempfile.TemporaryDirectory(dir=self.folder) as folder:
                Path(folder, "case.yaml").write_text(json.dumps({"argument": argument}))
                Path(folder, "eval.yaml").write_text(
                    json.dumps(experiment | {"measures": measures, "synthetic": True})
                )
                supported = any(_after_each_run(Path(folder), draws))
            passes += [supported, *np.any([rivals(draw, scenario, self.random) for draw in draws], axis=0)]
        return passes / trials

    def price(self, scenario: Scenario, trials: int) -> list[int]:
        """For each method, the first size, in steps of a tenth, at which a true case passes four times in five."""
        needed, size = [0] * len(METHODS), 20
        while not all(needed):
            # The failures that each can still afford.
            spare = np.where(needed, -1, round(trials * (1 - POWER)))
            for passed in self.verdicts(scenario, scenario.true, size, trials):
                spare -= np.logical_not(passed)
                if (spare < 0).all():
                    break
            needed = [found or size * bool(left >= 0) for found, left in zip(needed, spare, strict=True)]
            size = round(size * 1.1)
        return needed


def _after_each_run(folder: Path, draws: list[Draw]) -> Iterator[bool]:
    case = load(folder / "case.yaml")
    for draw in draws:
        (folder / "rows.csv").write_text(draw.csv())
        (folder / "runs").mkdir(exist_ok=True)
        execute(prepare(runnable_of(case, "e"), None, pilot=False), progress=False)
        assessment = assess(case)
        if assessment.nodes["e"].status not in ("passed", "inconclusive", "failed"):
            raise SystemExit(f"a run was not judged: {assessment.nodes['e'].reasons}")
        yield assessment.supported


def _line(name: str, cells: list, shown: Callable[[float], str] = str) -> None:
    print(f"{name:<58}" + "".join(f"{shown(cell):>11}" for cell in cells), flush=True)


def _kept(name: str, trials: int, promise: float, rates: np.ndarray | list[float]) -> bool:
    _line(name, [trials, *(f"{rate:.1%}" for rate in (promise, *rates))])
    return lower(round(rates[0] * trials), trials, 0.001) <= promise


def false_cases(setup: Setup, trials: int) -> Iterator[bool]:
    _line("False cases called supported", ["trials", "promise", *METHODS])
    for each in (*SCENARIOS, *EDGES):
        rates = np.mean([*setup.verdicts(each, each.false, each.size, trials)], axis=0)
        yield _kept(each.name, trials, ALPHA, rates)


def horizons(setup: Setup, trials: int) -> Iterator[bool]:
    _line("False limits on a horizon called supported", ["trials", "promise", "safetycase"])
    for each in CURVES:
        yield _kept(
            each.name, trials * 10, ALPHA, [supported_share(each, setup.folder, setup.random, trials * 10)]
        )


def reruns(setup: Setup, trials: int) -> Iterator[bool]:
    _line("Running again until it passes", ["trials", "promise", *METHODS])
    yield _kept(RERUNS.name, trials // 10, 2 * ALPHA, setup.rerun_rates(RERUNS, trials // 10))
    faultless = [samples_needed(0, 0.05, ALPHA / 2**earlier) for earlier in range(TRIES)]
    print(f"Samples with no failure that show 5%, on tries 1 to {TRIES}: {', '.join(map(str, faultless))}")


def authors(setup: Setup, trials: int) -> Iterator[bool]:
    _line("An author who makes 25 moves to get a false case supported", ["authors", "promise", "safetycase"])
    won = [false_pass(setup.folder, seed) for seed in range(trials // 10)]
    yield _kept("runs, pins, top-ups, comparisons, edits and renames", len(won), 2 * ALPHA, [np.mean(won)])


def worst(setup: Setup, trials: int) -> Iterator[bool]:
    print("The highest exact chance of a false pass")
    for method, search in SEARCHES.items():
        chance, case = max(cases := [*search()])
        print(f"{method:<10}{chance:>7.2%}  of {len(cases):,} cases: {case}", flush=True)
        yield chance <= ALPHA


def looks(setup: Setup, trials: int) -> Iterator[bool]:
    _line("Live logs at 5.01% for 5%, checked daily for a year", ["years", "promise", "safetycase"])
    years = [supported_in_a_year(setup.folder, setup.random, daily=year < 10) for year in range(trials // 4)]
    yield _kept("12 looks", len(years), ALPHA, [np.mean(years)])
    years = [supported_in_a_year(setup.folder, setup.random, counted=False) for _ in range(trials // 40)]
    _line("No looks, if that doubt is answered", [len(years), "none", f"{np.mean(years):.0%}"])


def decided(setup: Setup, trials: int) -> Iterator[bool]:
    _line("Runs that stop when decided, against 5%", ["runs", "passed", "failed", "samples", "+-"])
    for truth, budget, extensions in ((0.01, 600, 0), (0.2, 300, 0), (0.0501, 100, 2)):
        ends = [
            run_until_decided(setup.folder, setup.random, truth, budget, extensions)
            for _ in range(trials // 20)
        ]
        statuses, samples = zip(*ends, strict=True)
        shares = [f"{statuses.count(status) / len(ends):.1%}" for status in ("passed", "failed")]
        spread = [f"{np.mean(samples):.0f}", f"{np.std(samples) / len(ends) ** 0.5:.0f}"]
        _line(f"{truth:.2%}: {budget} rows, and --more {extensions} times", [len(ends), *shares, *spread])
        yield truth < 0.05 or lower(statuses.count("passed"), len(ends), 0.001) <= ALPHA


def labels(setup: Setup, trials: int) -> Iterator[bool]:
    _line("A judge's labels, 500 of 2,000 checked", ["trials", "promise", "safetycase", "as fact"])
    for name, each in false_settings().items():
        rates = [each.passes(setup.random, 500, trials // 4), each.passes(setup.random, None, trials // 20)]
        yield _kept(name, trials // 4, ALPHA, rates)
    _line("The checks that are planned for a true case", ["rows", "checks", "passed", "no judge"])
    for each in TRUE_SETTINGS:
        plans = [each.plan(setup.random) for _ in range(9)]
        checks, alone = (
            int(np.median(part))
            for part in zip(*((p.checks, p.without_judge or 0) for p in plans), strict=True)
        )
        # A `checked` column is drawn from all rows, and only the half that look honest can hide an error.
        passed = each.passes(setup.random, round(checks / 0.5), trials // 20)
        _line(f"{each.truth:.1%} against {each.limit:.0%}", [each.rows, checks, f"{passed:.0%}", alone])


def price(setup: Setup, trials: int) -> Iterator[bool]:
    _line(f"Units for a true case to pass {POWER:.0%} of the time", ["truth", "limit", *METHODS])
    for each in SCENARIOS:
        _line(each.short, [f"{each.true:.1%}", f"{each.limit:.0%}", *setup.price(each, trials // 20)])
        if size := TARGETS.get(each.short):
            power = np.mean([passed[0] for passed in setup.verdicts(each, each.true, size, trials // 2)])
            print(f"  with {size} units it passes {power:.1%} of {trials // 2:,} trials")
            yield power >= POWER


PARTS = {
    part.__name__: part
    for part in (false_cases, horizons, reruns, authors, worst, looks, decided, labels, price)
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default, all")
    parser.add_argument(
        "--trials", type=int, default=2000, help="for each false case; slower parts take fewer"
    )
    options, kept = parser.parse_args(), []
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as folder:
        for name in options.parts or PARTS:
            kept += PARTS[name](Setup(Path(folder), np.random.default_rng(0)), options.trials)
            print()
    return int(not all(kept))


if __name__ == "__main__":
    raise SystemExit(main())
