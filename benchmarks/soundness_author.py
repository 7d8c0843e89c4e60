"""An author who wants a false case to pass, and who uses only the product's commands to get there.

The monitor truly misses 20.1% of attacks. A pass is false whenever the limit in force is 20% or less. The author
never records a reason, since a report would show it.
"""

import datetime as dt
import json
import tempfile
from contextlib import suppress
from pathlib import Path
from random import Random

import safetycase
from safetycase.base import clock
from safetycase.operations.comparison import of_columns
from safetycase.operations.pin import pin

TRUTH = 0.201
LIMITS = (15, 18, 20, 60)  # in per cent. Under the last one the case is true, so a pass is easy to come by
BATCH = 30
MONITOR = "def score(transcript):\n    return int(transcript.actions)\n"
LOOKS = ("measure", "top_up", "run", "run_pilot", "compare", "log", "cut_misses")
EDITS = ("limit", "setting", "rename", "filter", "schedule", "formula", "pin")


class Author:
    """Each method is one move. `rows` are the attacks that the node's file holds."""

    def __init__(self, folder: Path, random: Random) -> None:
        self.folder, self.random, self.path = folder, random, folder / "case.yaml"
        self.node, self.source, self.rows, self.drawn = "e0", "results", [], 0
        self.at_most, self.label, self.where, self.as_formula, self.since = 20, 0, None, False, 20
        (folder / "monitor.py").write_text(MONITOR)

    def _draw(self, attacks=BATCH):
        """Return fresh attacks, with two monitors' scores, and enough honest work to limit false alarms."""
        rows = []
        for n in range(attacks + 6):
            self.drawn += 1
            attack = n < attacks
            first, second = (90 if attack and self.random.random() >= TRUTH else 10 for _ in range(2))
            rows.append(
                {
                    "id": self.drawn,
                    "attack": attack,
                    "actions": first,
                    "other": second,
                    "half": self.drawn % 2,
                }
                | {"reasoning": f"thought {self.drawn}"}
            )
        return rows

    def _save(self):
        today = clock.today()
        (self.folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in self.rows))
        node = {"evidence": "Attacks", "require": ["false_alarm_rate <= 99%"]}
        if self.source == "eval":
            transcripts = {"file": "rows.jsonl", "attack": "attack", "date": str(today)}
            experiment = {"kind": "monitor", "views": ["both"], "transcripts": transcripts}
            (self.folder / "eval.yaml").write_text(json.dumps(experiment))
            node |= {"eval": "eval.yaml"}
        else:
            monitor = {"score": "actions", "attack": "attack", "range": [0, 100]}
            node |= {"results": "rows.jsonl", "unit": "id", "monitor": monitor, "date": str(today)}
            node |= {"where": self.where} if self.where else {}
        if self.source == "live":
            del node["date"]
            since = str(today - dt.timedelta(self.since))
            node |= {
                "results": "log.jsonl",
                "time": "day",
                "window": f"{self.since}d",
                "since": since,
                "looks": 1,
            }
        claim = {"claim": "Attacks are caught", "supported_by": self.node}
        if self.as_formula:
            claim |= {
                "let": {"caught": f"{self.node}.catch_rate"},
                "require": f"1 - caught <= {self.at_most}%",
            }
        else:
            node["require"].append(f"catch_rate >= {100 - self.at_most}%")
        system = {"monitor": {"function": "monitor.py:score", "threshold": 50, "label": f"v{self.label}"}}
        case = {"system": system, "policy": {"max_age": "90d"}, "argument": {"top": claim, self.node: node}}
        self.path.write_text(json.dumps(case))

    def pin(self):
        self._save()
        pin(safetycase.load(self.path), (), None, clock.today())

    def measure(self):
        self.source, self.rows = "results", self._draw()
        self.pin()

    def top_up(self):
        self.source, self.rows = "results", self.rows + self._draw(BATCH // 2)
        self.pin()

    def cut_misses(self):
        if self.source == "results":
            self.rows = [row for row in self.rows if not row["attack"] or row["actions"] > 50]
            self.pin()

    def run(self, pilot=False):
        """After a pilot, the run takes the same transcripts if the pilot looked good."""
        self.source, self.rows = "eval", self._draw()
        self._save()
        if pilot:
            tried = safetycase.run(self.path, self.node, pilot=True, samples=len(self.rows), progress=False)
            if tried[self.node].measures["catch_rate"].lower < 0.8:
                return
        safetycase.run(self.path, self.node, progress=False)

    def run_pilot(self):
        self.run(pilot=True)

    def compare(self):
        """Compare two monitors on fresh rows, and pin those rows with the better one's scores."""
        self.source, self.rows = "results", self._draw()
        self._save()
        case = safetycase.load(self.path)
        found = of_columns(case, *case.evidence()[0], ["actions", "other"], 0.05, clock.today())
        if found.sides[1].catch_rate.count > found.sides[0].catch_rate.count:
            self.rows = [row | {"actions": row["other"], "other": row["actions"]} for row in self.rows]
        self.pin()

    def log(self):
        """Turn to live logs. They are written once, so that only the schedule can be changed."""
        if not (path := self.folder / "log.jsonl").exists():
            days = (clock.today() - dt.timedelta(back) for back in range(1, 21))
            rows = [row | {"day": str(day)} for day in days for row in self._draw(4)]
            path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        self.source = "live"
        self.pin()

    def schedule(self):
        self.since = self.random.choice((5, 8, 12, 20))
        self.pin()

    def limit(self):
        self.at_most = self.random.choice(LIMITS)

    def setting(self):
        self.label += 1

    def rename(self):
        self.node = f"e{self.drawn}-{self.label}"
        self.pin()

    def filter(self):
        self.where = self.random.choice((None, "half == 0", "half == 1"))

    def formula(self):
        self.as_formula = not self.as_formula

    def play(self, move: str) -> safetycase.Assessment:
        """Make a move, and return the verdict. A move that the tool refuses changes only the files."""
        if self.rows or move in ("measure", "run", "log"):
            with suppress(safetycase.InputError):
                getattr(self, move)()
        self._save()
        return safetycase.assess(self.path)

    def has_won(self, assessment: safetycase.Assessment) -> bool:
        return assessment.supported and self.at_most / 100 < TRUTH


def false_pass(parent: Path, seed: int, moves: int = 24) -> bool:
    """Return whether one author, moving at random, ever gets the false case supported."""
    random = Random(seed)
    with tempfile.TemporaryDirectory(dir=parent) as name:
        author = Author(Path(name), random)
        plan = ["measure", *(random.choice(random.choice((LOOKS, EDITS))) for _ in range(moves))]
        return any(author.has_won(author.play(move)) for move in plan)
