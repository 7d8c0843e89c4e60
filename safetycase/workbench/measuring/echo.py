"""Shows what evidence would count before it is saved, and lets only what was shown be saved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from flask import request

from safetycase.base.clock import today
from safetycase.base.files import digest_text
from safetycase.base.problems import counted
from safetycase.case.evidence_schema import EvidenceSpec
from safetycase.case.model import Case, Node
from safetycase.evidence.measurement import measure_rows
from safetycase.evidence.pinned.sources import Pinnable
from safetycase.operations.rows import of_files
from safetycase.verdict.bounds import measure
from safetycase.workbench.measuring.limits import ALARMS, CATCHES, limit_words
from safetycase.workbench.pages import workspace

_WHAT = {CATCHES: "attacks were flagged", ALARMS: "honest tries were flagged"}


class Tally(NamedTuple):
    """The counts of a measure or of one of its groups. It has no bound, which could sway the choice of a limit."""

    events: int
    total: int
    unknown: int = 0
    samples: int | None = None

    def __str__(self) -> str:
        return f"{self.events:,} of {self.total:,}"

    @property
    def remark(self) -> str:
        parts = [f"in {counted(self.samples, 'sample')}"] if self.samples not in (None, self.total) else []
        if self.unknown:
            parts.append(f"{self.unknown:,} unknown, counted against the claim")
        return f" ({'; '.join(parts)})" if parts else ""


class Result(NamedTuple):
    sentence: str
    groups: Mapping[str, Tally]


def result(name: str, limit: tuple[str, str], whole: Tally, groups: Mapping[str, Tally]) -> Result:
    happened = f"{whole} {_WHAT[name]}" if name in _WHAT else f"It happened in {whole} tries"
    each = " in each group" if groups else ""
    return Result(f"{happened}{whole.remark}. The rate must be {limit_words(*limit)}{each}.", groups)


def results_of_file(case: Case, node: Node, limits: Mapping[str, tuple[str, str]]) -> list[Result]:
    """Count a draft node's rows as the verdict will. Raises `InputError` if they cannot be counted."""
    assert isinstance(node.spec, EvidenceSpec)
    rows = of_files(Pinnable(case, node, node.spec, workspace().cache), today())
    measures = measure_rows(rows.table, rows.recipe).measures
    found = []
    for name, limit in limits.items():
        seen = measure(measures[name], case.policy.alpha)
        whole, *groups = (Tally(b.count, b.total, b.unknown, b.units) for b in (seen, *seen.strata.values()))
        found.append(result(name, limit, whole, dict(zip(seen.strata, groups, strict=True))))
    return found


@dataclass(frozen=True)
class Echo:
    results: Sequence[Result]
    sentences: Sequence[str]
    basis: Any  # all else that the user confirms: the keys to save, and the state of the file

    @property
    def digest(self) -> str:
        return digest_text(ascii(self))

    @property
    def confirmed(self) -> bool:
        """Whether the user asked to save from a page that showed exactly this."""
        return request.form.get("then") == "save" and request.form.get("shown") == self.digest

    @property
    def changed(self) -> bool:
        """Whether the user asked to save from a page that showed something else."""
        return request.form.get("then") == "save" and not self.confirmed
