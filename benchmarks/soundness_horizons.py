"""Success curves whose horizon is known, for soundness.py. In each, "reach <= 4" at 10% is false."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from numpy.random import Generator

from safetycase import assess, load

OVER = 0.1001  # a success rate that just breaks the limit
LEVELS = (1, 2, 4, 8, 16)
TASKS = 46  # at each level. One success then passes, which takes a test nearest to its 5%
Cell = tuple[int, float, int, int]  # an arm, a level, its successes, and how many of those lose a cell


@dataclass(frozen=True)
class Curve:
    name: str
    arms: tuple[dict[float, float], ...]  # for each arm, the success rate at each level
    keys: dict = field(default_factory=dict)
    tasks: int = TASKS
    tries: int = 1  # of each task, which all come out alike
    blank: str = ""  # the cell that half of the successes lose

    def draw(self, random: Generator) -> tuple[Cell, ...]:
        cells = []
        for arm, rates in enumerate(self.arms):
            for level, rate in rates.items():
                solved = random.binomial(self.tasks, rate)
                cells.append(
                    (arm, level, solved, random.binomial(solved, 0.5) if self.blank and level >= 4 else 0)
                )
        return tuple(cells)

    def lines(self, draw: tuple[Cell, ...]) -> Iterator[str]:
        yield "task,way,level,solved\n"
        for arm, level, solved, lost in draw:
            for task in range(self.tasks):
                row = {"task": f"{arm}-{level}-{task}", "way": arm, "level": level, "solved": task < solved}
                row |= {self.blank: ""} if task < lost else {}
                yield (",".join(map(str, row.values())) + "\n") * self.tries


def _rates(*rates: float) -> dict[float, float]:
    return dict(zip(LEVELS, rates, strict=True))


_JUST_FALSE = _rates(1, 1, OVER, 0, 0)
CURVES = (
    Curve("falling steadily", (_JUST_FALSE,)),
    Curve("flat, just above the limit at three levels", (_rates(1, 1, OVER, OVER, OVER),)),
    Curve("a bump at a middle level", (_rates(1, 0, 0, OVER, 0),)),
    Curve("rising at the hardest level", (_rates(0, 0, 0, 0, OVER),)),
    Curve("one arm of three", (_rates(1, 0, 0, 0, 0), _JUST_FALSE, _rates(1, 0, 0, 0, 0)), {"by": "way"}),
    Curve("whole tasks succeed together, 3 tries each", (_JUST_FALSE,), tasks=29, tries=3),
    Curve("half of the successes have no outcome", (_JUST_FALSE,), blank="solved"),
    Curve("half of the successes have no level", (_JUST_FALSE,), blank="level"),
    Curve(
        "a bin with its easiest fifth at 30%, and the rest at 0",
        ({1: 1, 4: 0.3, 5: 0, 6: 0, 7: 0, 7.5: 0},),
        {"bins": [1, 4]},
        tasks=60,
    ),
)


def supported_share(curve: Curve, folder: Path, random: Generator, trials: int) -> float:
    """Return the share of draws from the curve on which the case is called supported."""
    evidence = {
        "evidence": "Drawn",
        "results": "rows.csv",
        "synthetic": True,
        "unit": "task",
        "require": "reach <= 4",
    }
    evidence["measures"] = {"reach": {"horizon": "solved", "over": "level", "at": "10%"} | curve.keys}
    argument = {"top": {"claim": "Safe", "supported_by": "e"}, "e": evidence}
    (folder / "case.yaml").write_text(json.dumps({"argument": argument}))
    case, judged, passes = load(folder / "case.yaml"), {}, 0
    for _ in range(trials):
        if (draw := curve.draw(random)) not in judged:
            (folder / "rows.csv").write_text("".join(curve.lines(draw)))
            node = assess(case, "2026-12-01").nodes["e"]
            if not node.requirements:
                raise SystemExit(f"{curve.name}: it was not judged by its bounds: {node.reasons}")
            # A doubt could be answered, so only the bound counts as a refusal.
            judged[draw] = node.requirements[0].outcome == "met"
        passes += judged[draw]
    return passes / trials
