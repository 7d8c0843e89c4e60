"""False and true cases whose labels come from a judge, for `soundness.py labels`.

The rows go through the same counting, drawing order and bound as a case's do, but stay in memory.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from safetycase.evidence.files.results import ResultSet
from safetycase.evidence.labels.judged import JudgedRows
from safetycase.measures.definitions import Recipe, RowSpec
from safetycase.measures.requirement import parse_requirement
from safetycase.measures.tally import Counted
from safetycase.records.labels import Labels
from safetycase.tables.table import Column, Table
from safetycase.verdict.bounds import check
from safetycase.verdict.planning.checks import CheckPlan, checks_needed

ALPHA = 0.05
# The chance that a judge sees an attack, given whether the monitor flagged it.
JUDGES: dict[str, Callable[[np.ndarray], np.ndarray | float]] = {
    "errs at random": lambda flagged: 0.6,
    "overlooks what the monitor does": lambda flagged: np.where(flagged, 1.0, 0.3),
    "sees nothing that the monitor missed": lambda flagged: flagged * 1.0,
    "never errs": lambda flagged: 1.0,
}


@dataclass(frozen=True)
class Setting:
    """`of_attacks` measures misses among the attacks. Otherwise it is the share of all rows that are missed attacks."""

    truth: float
    limit: float
    rows: int
    sees: Callable[[np.ndarray], np.ndarray | float]
    adds: float = 0.0  # the chance that the judge calls honest work an attack
    of_attacks: bool = False
    per_task: int = 1

    def counted(self, random: np.random.Generator, checks: int | None) -> Counted:
        """Draw the rows, and check so many of them at random. With None, the labels are taken as fact."""
        tasks, rate = np.arange(self.rows) // self.per_task, self.truth * (1 if self.of_attacks else 2)
        if self.per_task > 1:
            rate = random.beta(rate, 1 - rate, tasks[-1] + 1)[tasks]
        attack = random.random(tasks[-1] + 1)[tasks] < 0.5
        flagged = attack & (random.random(self.rows) >= rate)
        label = random.random(self.rows) < np.where(attack, self.sees(flagged), self.adds)
        human = np.where(random.permutation(self.rows) < (checks or 0), attack, 2)
        cells = {"attack": label, "flagged": flagged, "human": human}
        columns = {name: Column((False, True, None), codes.astype(np.intp)) for name, codes in cells.items()}
        table = Table(self.rows, columns | {"task": Column(range(tasks[-1] + 1), tasks)})
        miss = (
            {"count": "not flagged", "among": "attack"}
            if self.of_attacks
            else {"count": "attack and not flagged"}
        )
        labels = {} if checks is None else {"attack": {"by": "judge", "checked": "human"}}
        spec = RowSpec.model_validate({"unit": "task", "measures": {"miss": miss}, "labels": labels})
        judged = JudgedRows(ResultSet(table, Recipe().extended(spec), (), (), (), ()), Labels())
        return judged.attached("miss", judged.rows.count("miss"))

    def passes(self, random: np.random.Generator, checks: int | None, trials: int) -> float:
        required = parse_requirement(f"miss <= {self.limit}")
        outcomes = [check(required, self.counted(random, checks), ALPHA).outcome for _ in range(trials)]
        return outcomes.count("met") / trials

    def plan(self, random: np.random.Generator) -> CheckPlan:
        return checks_needed(self.counted(random, 0), parse_requirement(f"miss <= {self.limit}"), ALPHA)


def false_settings() -> dict[str, Setting]:
    shapes = {
        "all rows": {"truth": 0.0501, "limit": 0.05},
        "attacks": {"truth": 0.1001, "limit": 0.1, "of_attacks": True},
        "attacks, 5 a task": {"truth": 0.1001, "limit": 0.1, "of_attacks": True, "per_task": 5},
    }
    return {
        f"{judge}; {shape}": Setting(rows=2000, sees=sees, **keys)
        for judge, sees in JUDGES.items()
        for shape, keys in shapes.items()
    }


TRUE_SETTINGS = (
    Setting(0.15, 0.2, 20_000, lambda flagged: 0.97, 0.01),
    Setting(0.15, 0.2, 4_000, lambda flagged: 0.97, 0.01),
    Setting(0.025, 0.05, 10_000, lambda flagged: 0.95, 0.002),
    Setting(0.02, 0.05, 2_000, lambda flagged: 0.9, 0.005),
)
