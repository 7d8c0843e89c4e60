"""The one value that every report is a view of."""

import datetime as dt
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from safetycase.base.diagnostics import Diagnostic
from safetycase.base.doubts import Doubt
from safetycase.base.notebook import html_of
from safetycase.base.problems import Problem
from safetycase.case.model import Case, Node, Term
from safetycase.case.numbers import Estimate
from safetycase.evidence.observation import Look, Observation, RunSeen
from safetycase.measures.labels import ClassName
from safetycase.measures.rates import Episodes
from safetycase.measures.requirement import Formula, Outcome, Requirement
from safetycase.measures.tally import HORIZON
from safetycase.records.comments import Comment
from safetycase.records.ledger import LookOutcome
from safetycase.records.pins import Rebinding
from safetycase.records.withheld import Withheld
from safetycase.stats.deployment import Race
from safetycase.stats.horizon import Logistic
from safetycase.stats.interval import Interval
from safetycase.verdict.expiry import Timeline

Verdict = Literal["supported", "unsupported", "refuted"]
Status = Literal[
    "supported", "challenged", "unsupported", "refuted",
    "passed", "inconclusive", "failed", "stale", "missing", "invalid",
    "assumed", "rebutted", "accepted", "open", "sustained",
]  # fmt: skip
HOLDING: frozenset[Status] = frozenset({"supported", "passed", "assumed", "rebutted", "accepted"})
Method = Literal[
    "exact", "paired",
    "bentkus", "conditional bentkus", "paired bentkus", "betting", "paired betting",
    "horizon", "product", "census", "reported", "reported, unusable",
]  # fmt: skip
SignOffState = Literal["current", "outdated", "expired", "superseded", "invalid"]
FormulaMethod = Literal["split", "unsplit", "pooled", "fisher"]


@dataclass(frozen=True)
class CheckedClass:
    """The rows that the judge's labels put for a claim (good), outside its measure (out) or against it (bad)."""

    name: ClassName
    size: int  # only the rows that another label would move
    checks: int
    errors: int  # found by those checks, with the unanswered ones. Of bad rows, those that were cleared
    assumed: int  # all the errors that the bound allows for: found, disputed and unseen. 0 for bad rows
    unanswered: int = 0
    disputed: int = 0  # rows outside the checks that someone found to be wrong


@dataclass(frozen=True)
class LabelResult:
    """How a bound allows for a judge's errors, at the end that could pass the claim."""

    columns: tuple[str, ...]
    checked: bool  # if not, that end takes the judge at its word, and a doubt says so
    classes: tuple[CheckedClass, ...]
    judge_lower: float  # the bounds that the judge's labels alone would give
    judge_upper: float
    trusted: tuple[str, ...] = ()  # the `checked` columns, which are taken to have been drawn at random
    refusal: str = ""  # why checks cannot bound this measure


@dataclass(frozen=True)
class Bound:
    """`lower` and `upper` are each one-sided at `alpha`.

    `count` is the definite events and `total` includes the unknowns. For a paired difference they count
    units: `count` those where the first arm certainly did better, and `lost` those where it did worse.
    For a horizon, `lower` and `upper` are levels of difficulty, `upper` is infinite if the hardest level does not
    show a rate of at most `at`, and `estimate` is the level at which the fitted curve crosses 50%.
    """

    count: int
    total: int
    unknown: int
    units: int
    estimate: float | None
    lower: float
    upper: float
    alpha: float
    method: Method
    lost: int | None = None
    span: Interval | None = None  # set unless it is a share. For a mean, `count` is the rows with a value
    labels: LabelResult | None = None  # set if it rests on a judge's labels. The counts are then the judge's
    # The rest are for a horizon.
    levels: Mapping[float, "Bound"] = field(default_factory=dict, hash=False)  # the success rate at each
    at: float | None = None
    over: str | None = None
    binned: bool = False  # each level is the lower edge of a bin
    uneven: tuple[float, ...] = ()  # bins whose average is at most `at`, but with a part that is above it
    hardest: float | None = None  # the greatest difficulty that was tested
    curve: Logistic | None = None

    @property
    def is_horizon(self) -> bool:
        """Return whether this bounds a horizon, which is a level of difficulty and not a rate."""
        return self.method == "horizon"

    @property
    def solved_at_lower(self) -> bool:
        """Return whether success is shown to be above `at` at the level `lower`, so that the horizon lies beyond it."""
        return self.lower in self.levels and self.levels[self.lower].lower > (self.at or 0)

    @property
    def interval(self) -> Interval:
        """Return the values that the bound allows, with a finite top so that formulas can compute with them."""
        lower = math.nextafter(self.lower, math.inf) if self.solved_at_lower else self.lower
        return Interval(lower, min(self.upper, HORIZON.upper))

    factors: tuple["Bound", ...] = ()  # only for g-mean²: the catch rate and the false-alarm rate

    @property
    def informative(self) -> bool:
        """Return whether the bound rests on any rows or on a usable reported interval. If not, it meets no requirement."""
        return self.total > 0 or self.method == "reported"


@dataclass(frozen=True)
class MeasureResult(Bound):
    """The bounds on one measure. With strata, the counts are their sums and the bounds are the widest among them."""

    strata: Mapping[str, Bound] = field(default_factory=dict)
    by: tuple[str, ...] = ()
    definition: str = ""
    unknown_causes: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class RequirementResult:
    requirement: Requirement
    outcome: Outcome
    bound: Bound  # the one that decides: with strata, that of the worst
    stratum: str | None = None
    strata: int = 0
    by: tuple[str, ...] = ()  # the columns that form the strata
    population: Episodes | None = None  # the episodes that it is a rate of, where that is certain


@dataclass(frozen=True)
class TermResult:
    name: str
    source: Term | None  # None for a number
    lower: float
    upper: float
    bound: Bound | None = None  # None for a number, and where the evidence cannot be used
    estimate: Estimate | None = None

    @property
    def interval(self) -> Interval:
        """Return the values that a formula computes with for this term."""
        if self.bound and self.bound.is_horizon:
            return self.bound.interval
        return Interval(self.lower, min(self.upper, HORIZON.upper) if self.source else self.upper)


@dataclass(frozen=True)
class Joint:
    """Terms of a formula that were bounded as one."""

    method: Literal["pooled", "fisher"]
    names: tuple[str, ...]
    alpha: float
    upper: float


@dataclass(frozen=True)
class Apart:
    """Two terms that would have been bounded as one, but for their samples or their numbers of tries."""

    names: tuple[str, str]
    cause: Literal["shared", "unknown", "tries"]


@dataclass(frozen=True)
class Deployment:
    race: Race  # at the bounds that are worst for the case
    route: str | None  # the attacker's best, where it has a choice


@dataclass(frozen=True)
class FormulaResult:
    formula: Formula
    outcome: Outcome
    terms: tuple[TermResult, ...]
    lower: float | None  # of the left side; None where it is undefined
    upper: float | None
    limit: float | None  # the end of the right side that is hardest to meet
    share: bool  # whether the numbers read best as percentages
    undefined: str = ""
    method: FormulaMethod = "split"
    joints: tuple[Joint, ...] = ()
    apart: tuple[Apart, ...] = ()
    per: str | None = None
    deployment: Deployment | None = None


@dataclass(frozen=True)
class LookResult:
    """One look, judged by today's requirements whether or not it is about today's system."""

    look: Look
    outcome: LookOutcome
    alpha: float
    paid: int = 0  # how many earlier looks halved its α
    requirements: tuple[RequirementResult, ...] = ()
    failure: str = ""  # what it ruled out, as it was judged then or is today
    unpaid: tuple[Look, ...] = ()  # the looks that halve the α of the next one

    @property
    def deciding(self) -> bool:
        """Return whether this is the look that decides the evidence's status."""
        return self.look.deciding

    @property
    def run(self) -> RunSeen:
        """Return the look's run. Use this only for a look that is one of `EvidenceResult.runs`."""
        assert self.look.run
        return self.look.run


@dataclass(frozen=True)
class EvidenceResult:
    observation: Observation
    age: int | None  # in days
    measures: Mapping[str, MeasureResult] = field(default_factory=dict)
    requirements: tuple[RequirementResult, ...] = ()
    controls: tuple[RequirementResult, ...] = ()
    looks: tuple[LookResult, ...] = ()  # oldest first
    usable: bool = False  # its numbers are sound and are about this system, whatever their age
    next_alpha: float = 0.0  # the α that measuring it again would get
    share: float = 0.0  # its α before any earlier look halves it

    @property
    def runs(self) -> tuple[LookResult, ...]:
        """Return the looks that are runs on disk."""
        return tuple(each for each in self.looks if each.look.run)

    @property
    def paid(self) -> int:
        """Return how many earlier looks halve the α of the deciding look."""
        return next((each.paid for each in self.looks if each.deciding), 0)


@dataclass(frozen=True)
class NodeResult:
    """The status of one node, with the problems and the figures behind it."""

    node: Node
    status: Status
    alpha: float
    problems: tuple[Problem, ...] = ()  # faults of its own, as against those of nodes below it
    blocked_by: tuple[str, ...] = ()  # the nodes below it that keep it from holding
    reasons: tuple[str, ...] = ()  # both of those, in words
    expires: dt.date | None = None  # its own last day; for a claim, the last day on which it holds
    holds_until: dt.date | None = None  # while it holds: the last day, given all that is below it
    falls_with: str | None = None  # the node whose expiry sets that day
    evidence: EvidenceResult | None = None
    formulas: tuple[FormulaResult, ...] = ()
    doubts: tuple[Doubt, ...] = ()  # answered or not. Those that block it are among its problems too
    rebindings: tuple[Rebinding, ...] = ()  # each time that it was carried over to a changed system

    def __repr__(self) -> str:
        return f"<NodeResult {self.node.id}: {self.node.kind} {self.status}>"

    @property
    def holds(self) -> bool:
        """Return whether the node's status lets the nodes above it rely on it."""
        return self.status in HOLDING

    @property
    def measures(self) -> Mapping[str, MeasureResult]:
        """Return the bounds on each measure, by its name. A node that is not evidence has none."""
        return self.evidence.measures if self.evidence else {}

    @property
    def requirements(self) -> tuple[RequirementResult, ...]:
        """Return the outcome of each requirement. A node that is not evidence has none."""
        return self.evidence.requirements if self.evidence else ()


@dataclass(frozen=True)
class NextStep:
    """A root cause, and what to do about it."""

    node: str
    problem: Problem


@dataclass(frozen=True)
class Repaired:
    """A failure, or looks that did not pass, set aside by a reason that someone recorded."""

    node: str
    failure: str
    reason: str
    of_answer: bool = (
        False  # it sets no result aside, but keeps a doubt's answer after the doubt's facts changed
    )


@dataclass(frozen=True)
class RestsOn:
    """What the verdict takes on trust, as node ids."""

    assumptions: tuple[str, ...] = ()
    judgements: tuple[str, ...] = ()
    accepted_risks: tuple[str, ...] = ()
    synthetic: tuple[str, ...] = ()
    rebound: tuple[str, ...] = ()  # evidence that was carried over to a changed system
    answered: tuple[str, ...] = ()  # nodes with a doubt that was answered, and not cured
    estimates: tuple[str, ...] = ()  # as ID.NAME
    numbers: tuple[str, ...] = ()  # as ID.NAME, or ID.require for those written into a formula
    census: tuple[str, ...] = ()
    reported: tuple[str, ...] = ()
    deployments: tuple[str, ...] = ()  # claims with a deployment risk, which has assumptions of its own
    stated_models: tuple[str, ...] = ()  # evidence that is pinned to a model which its results do not name
    checked_labels: tuple[str, ...] = ()  # evidence whose `checked` column is taken to be a random sample


@dataclass(frozen=True)
class SignOff:
    """One recorded review, as it stands on the day of the assessment."""

    by: str
    role: str
    decision: Literal["approve", "reject"]
    date: dt.date
    expires: dt.date | None
    comment: str
    state: SignOffState
    authenticated: bool  # signed by a key that the allowed signers list for this name
    changed: tuple[str, ...] = ()  # what has changed since, and is to be read again
    fault: str = ""  # if invalid: why
    changes: tuple[str, ...] = ()  # how the values that it kept have changed, such as "limit 5% → 15%"


@dataclass(frozen=True)
class Assessment:
    """A case as judged on one day: its verdict, the result of each node, and what to do next."""

    case: Case
    as_of: dt.date
    verdict: Verdict
    valid_until: dt.date | None  # None when the case is not supported, or when nothing in it expires
    falls_with: str | None
    nodes: Mapping[str, NodeResult]
    rests_on: RestsOn
    steps: tuple[NextStep, ...]
    diagnostics: tuple[Diagnostic, ...]
    sign_offs: tuple[SignOff, ...] = ()
    # Such as a missing approval. These fail a check whatever the verdict.
    unmet_policy: tuple[Problem, ...] = ()
    raised: tuple[str, ...] = ()  # where an organisation's floor replaced the case's own, weaker policy
    must_sign: bool = False  # allowed signers are named, so only an authenticated approval counts
    reviews_damaged: bool = False  # the review file or the signers cannot be read, so none is listed
    withheld: Withheld | None = None  # in a bundle that left the texts out
    repairs: tuple[Repaired, ...] = ()
    comments: tuple[Comment, ...] = ()
    other_records: tuple[Path, ...] = ()  # locks and review files, besides its own, that bear on the verdict
    timeline: Timeline = field(default_factory=Timeline)

    def __repr__(self) -> str:
        caveats = ", on synthetic evidence" if self.rests_on.synthetic else ""
        caveats += ", with texts withheld" if self.withheld else ""
        caveats += ", policy not met" if self.unmet_policy else ""
        return f"<Assessment of {self.case.name} as of {self.as_of}: {self.verdict}{caveats}>"

    def _repr_html_(self) -> str | None:
        return html_of(self)

    @property
    def supported(self) -> bool:
        """Return whether the verdict is "supported". See `cleared` for whether the policy is met too."""
        return self.verdict == "supported"

    @property
    def cleared(self) -> bool:
        """Return whether the case is supported and also has all that its policy asks for, such as approvals."""
        return self.supported and not self.unmet_policy

    def answered(self) -> list[tuple[str, Doubt]]:
        """Return the doubts that do not block the verdict because a defeater answers them, each with its node's id."""
        results = (self.nodes[node_id] for node_id in self.rests_on.answered)
        return [(each.node.id, doubt) for each in results for doubt in each.doubts if doubt.answered_by]

    @property
    def confidence(self) -> float:
        """Return the confidence at which the case was judged, such as 0.95."""
        return self.case.policy.confidence
