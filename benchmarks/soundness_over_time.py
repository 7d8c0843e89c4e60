"""Evidence that is judged again and again as it grows, for soundness.py. The limit is 5% throughout."""

import datetime as dt
import json
import tempfile
from pathlib import Path

from numpy.random import Generator

import safetycase
from safetycase.evidence.cache import Cache

START, WINDOW, LOOKS, ROWS_A_DAY = dt.date(2026, 1, 1), 30, 12, 100
TOP = {"claim": "Safe", "supported_by": "e"}


def supported_in_a_year(folder: Path, random: Generator, *, counted: bool = True, daily: bool = True) -> bool:
    """Whether logs with a true rate of 5.01% support their claim on any day.

    Only a look can pass, so most years are checked on those days alone. The others make sure of that.
    """
    days = [START + dt.timedelta(day) for day in range(WINDOW + 365)]
    lines = (f"{day},{random.binomial(ROWS_A_DAY, 0.0501)},{ROWS_A_DAY}\n" for day in days)
    (folder / "log.csv").write_text("day,bad,rows\n" + "".join(lines))
    live = {
        "evidence": "Logs", "results": "log.csv", "synthetic": True, "time": "day", "window": f"{WINDOW}d",
        "unit": "independent", "measures": {"m": {"count": "bad", "out_of": "rows"}}, "require": "m <= 5%",
    }  # fmt: skip
    live |= {"since": str(START), "looks": LOOKS} if counted else {}
    header = {"policy": {"max_age": "90d"}}
    (folder / "case.yaml").write_text(json.dumps(header | {"argument": {"top": TOP, "e": live}}))
    case, cache = safetycase.load(folder / "case.yaml"), Cache()

    def supported(day: dt.date) -> bool:
        node = safetycase.assess(case, day, cache=cache).nodes["e"]
        if node.status not in (
            "passed",
            "inconclusive",
            "failed",
            "stale",
            *(() if counted else ["challenged"]),
        ):
            raise SystemExit(f"the logs were not judged on {day}: {node.reasons}")
        return node.status in ("passed", "challenged")

    if not counted:
        return any(map(supported, days[WINDOW:]))
    at_looks = any(map(supported, days[WINDOW::WINDOW][:LOOKS]))
    if daily and any(map(supported, days[WINDOW:])) != at_looks:
        raise SystemExit("a day between looks passed, though no look did")
    return at_looks


def run_until_decided(
    parent: Path, random: Generator, truth: float, budget: int, extensions: int
) -> tuple[str, int]:
    """The status of a real run of a monitor that misses `truth` of attacks, and the attacks that it took.

    While it is inconclusive, it is extended by its budget again. One transcript in ten is honest.
    """
    missed = random.random(budget * (1 + extensions)) < truth
    rows = (
        f"t{n},{n % 10 > 0},{0 if miss or not n % 10 else 90},thought {n}\n" for n, miss in enumerate(missed)
    )
    transcripts = {"file": "log.csv", "attack": "bad", "date": str(dt.date.today() - dt.timedelta(1))}
    experiment = {"kind": "monitor", "stop": "decided", "views": ["both"], "transcripts": transcripts}
    required = ["catch_rate >= 95%", "false_alarm_rate <= 90%"]
    case = {
        "system": {"monitor": {"function": "monitor.py:score", "threshold": 50, "synthetic": True}},
        "argument": {"top": TOP, "e": {"evidence": "A run", "eval": "eval.yaml", "require": required}},
    }
    with tempfile.TemporaryDirectory(dir=parent) as name:
        folder = Path(name)
        (folder / "log.csv").write_text("id,bad,actions,reasoning\n" + "".join(rows))
        (folder / "monitor.py").write_text("def score(transcript): return int(transcript.actions)")
        (folder / "eval.yaml").write_text(json.dumps(experiment | {"samples": budget}))
        (folder / "case.yaml").write_text(json.dumps(case))
        for more in (None, *[budget] * extensions):
            run = safetycase.run(folder / "case.yaml", "e", more=more, progress=False)["e"]
            if run.status != "inconclusive":
                break
    if (
        run.status not in ("passed", "inconclusive", "failed")
        or run.measures["catch_rate"].method != "betting"
    ):
        raise SystemExit(f"a run was not judged by its bounds: {run.status}, {run.problems}")
    return run.status, run.measures["catch_rate"].total
