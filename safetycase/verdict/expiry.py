"""What it means for one thing in a case to expire: its last day, and how to renew it."""

import datetime as dt
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from safetycase.base.fields import days_after
from safetycase.base.problems import Problem, command
from safetycase.case.evidence_schema import (
    DocumentEvidence,
    EvidenceSpec,
    ExperimentEvidence,
    ReportedEvidence,
    window_days,
)
from safetycase.case.model import Case, Node
from safetycase.case.numbers import Estimate
from safetycase.case.schema import ClaimSpec, DefeaterSpec
from safetycase.evidence.doubts.ages import OLD_ROWS
from safetycase.evidence.observation import Observation


@dataclass(frozen=True)
class Renewal:
    """How to give something a later last day."""

    hint: str  # for the author of the case
    task: str  # for an owner who does not edit the file
    command: str = ""

    def problem(self, message: str, code: str = "expired") -> Problem:
        """Return a problem with this message, and this renewal as its fix."""
        return Problem(message, self.hint, self.command, code)


@dataclass(frozen=True)
class Expiry:
    """One thing that counts through `last_day` and no longer."""

    last_day: dt.date
    # "evidence", "look", "estimate", "accepted risk", "approval", or the kind of a context node
    kind: str
    name: str  # a node's id, ID.NAME for an estimate, or the role of an approval
    node: str | None  # None for an approval
    renewal: Renewal
    first_day: dt.date | None = None  # when it was measured or decided, if that is known
    relied_on: bool = True  # False inside an option that does not hold and is not needed
    live: bool = False  # it renews itself for as long as logs arrive
    find_claims: Callable[[], tuple[str, ...]] = field(default=tuple, compare=False, repr=False)

    @cached_property
    def claims(self) -> tuple[str, ...]:
        """Return the claims that do not outlive it, the highest first.

        They are found on demand, because listing them all takes quadratic time in a deep argument.
        """
        return self.find_claims()


@dataclass(frozen=True)
class Timeline:
    """Everything in a case that expires, the earliest first."""

    expiries: tuple[Expiry, ...] = ()
    lapsed: tuple[Expiry, ...] = ()  # those that block the verdict by having expired
    # The last day on which the case was supported, if age is all that blocks it. None if it never held.
    expired_after: dt.date | None = None

    def __iter__(self) -> Iterator[Expiry]:
        return iter(self.expiries)

    @property
    def relied_on(self) -> list[Expiry]:
        """Return the approvals, and the expiries of what the verdict relies on."""
        return [each for each in self.expiries if each.relied_on]

    @property
    def approvals(self) -> list[Expiry]:
        """Return the expiries of the approvals."""
        return [each for each in self.expiries if each.node is None]

    def ending_on(self, day: dt.date | None) -> list[Expiry]:
        """Return what the case relies on that has this last day."""
        return [each for each in self.relied_on if each.last_day == day]


FURTHER_LOOKS = Renewal(
    'start a further series by moving "since": it is a new test, with a chance of error of its own',
    "Have a further series of looks at its logs started.",
)


def renewal(case: Case, node: Node) -> Renewal:
    """Return how to renew a node. For a claim, that is how to renew its estimates."""
    match spec := node.spec:
        case EvidenceSpec():
            return _evidence_renewal(case, node, spec)
        case DefeaterSpec() if spec.accepted:
            return Renewal(
                f'rebut it, or ask {spec.accepted.by} to decide again and move "until"',
                f"Ask {spec.accepted.by} whether the risk is still acceptable, and until when.",
            )
        case ClaimSpec():
            return Renewal(
                'have it judged again, then update its "date"',
                "Have the estimate judged again, and the new date recorded.",
            )
    return Renewal(
        'check that it still holds, then move "until"',
        "Check that it is still true, and have a new last day recorded.",
    )


def _evidence_renewal(case: Case, node: Node, spec: EvidenceSpec) -> Renewal:
    pin = command("pin", case.name, node.id)
    if isinstance(spec, ExperimentEvidence):
        run = command("run", case.name, node.id)
        return Renewal("run the experiment again", "Have the experiment run again.", run)
    if window_days(spec):
        return Renewal(
            "check that the monitor still runs and that its logs still arrive",
            "Make sure that its logs keep arriving.",
        )
    if isinstance(spec, DocumentEvidence) and spec.attested:
        return Renewal(
            f'ask {spec.attested.by} to judge it again, then update "attested" and pin it',
            f"Ask {spec.attested.by} to judge it again, and have the new date recorded.",
            pin,
        )
    if isinstance(spec, ReportedEvidence):
        hint = 'find a newer interval, then update "date" and pin it'
        return Renewal(hint, "Have a newer interval found and recorded.", pin)
    hint = 'measure it again, then update "date" and pin it'
    return Renewal(hint, "Have it measured again, and the new results recorded.", pin)


def evidence_last_day(case: Case, node: Node, spec: EvidenceSpec, seen: Observation) -> dt.date | None:
    """Return the last day on which evidence is fresh or, if that is earlier, on which its look decides.

    Results are as old as their oldest row, unless a defeater answers the doubt about that.
    """
    max_age, date = case.max_age(spec), seen.date
    if date and seen.measured.oldest_row:
        defeaters = (case.nodes[each].spec for each in case.defeaters.get(node.id, ()))
        if not any(isinstance(each, DefeaterSpec) and each.doubt == OLD_ROWS.code for each in defeaters):
            date = min(date, seen.measured.oldest_row)
    fresh_through = None if date is None or max_age is None else days_after(date, max_age)
    return min(filter(None, (fresh_through, seen.last_day)), default=None)


def estimate_last_days(case: Case, node: Node) -> dict[str, dt.date]:
    """Return the last day of each estimate that a claim's formulas use, by its name."""
    if not isinstance(node.spec, ClaimSpec) or (max_age := case.policy.max_age) is None:
        return {}
    used = {name.casefold() for formula in node.spec.require for name in formula.names}
    return {
        name: days_after(value.date, max_age)
        for name, value in node.let.items()
        if name in used and isinstance(value, Estimate)
    }
