"""The keys of `check --format json`, in order. Its output and its JSON Schema both come from these models.

Keys are only ever added. A key with a default is left out while it has that value.
"""

import datetime as dt
import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from safetycase.base.codes import Severity
from safetycase.base.doubts import Fact, Sort
from safetycase.case.schema import Kind
from safetycase.measures.labels import ClassName
from safetycase.measures.requirement import Outcome
from safetycase.records.ledger import LookOutcome
from safetycase.records.reviews import Decision
from safetycase.records.withheld import Treatment
from safetycase.verdict.assessment import FormulaMethod, Method, SignOffState, Status, Verdict

Number = Annotated[float | int, WithJsonSchema({"type": "number"})]  # a whole number is printed as one


# Null stands for infinity, which JSON cannot hold.
Limitless = Annotated[
    Number | None, BeforeValidator(lambda value: None if value in (math.inf, -math.inf) else value)
]


def key(description: str, **more: Any) -> Any:
    return Field(description=description, **more)


class Output(BaseModel):
    model_config = ConfigDict(
        from_attributes=True, extra="forbid", defer_build=True, ser_json_inf_nan="constants"
    )

    @classmethod
    def of(cls, source: object, /, **given: object) -> Self:
        """A key that is not given takes the source's attribute of the same name."""
        names = cls.model_fields.keys() - given.keys()
        return cls(**{name: getattr(source, name) for name in names}, **given)

    def dump(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


class _Counts(Output):
    count: int = key("The definite events. For a paired difference, units where the first arm did better.")
    total: int = key("The samples, unknown ones included.")
    unknown: int = key("Samples whose outcome is unknown. Each bound takes them at their worst.")
    units: int = key("The independent units among the samples.")
    estimate: Number | None = key(
        "The observed rate, or where a horizon's fitted curve crosses 50%. It never decides. Null if there is none."
    )
    lower: Number = key("The one-sided lower bound.")
    upper: Limitless = key("The one-sided upper bound. Null for a horizon that no level shows.")
    alpha: Number = key("The chance of error that each bound allows.")
    method: Method = key("How the bounds were taken.")
    lost: int | None = key("For a paired difference, units where the first arm did worse.", default=None)


class Level(_Counts):
    """The success rate at one level of a horizon."""

    level: Number = key("The difficulty, or the lower edge of a bin.")


def _levels(found: Any) -> Any:
    if not isinstance(found, Mapping):
        return found
    return [Level.of(bound, level=level) for level, bound in found.items()] or None


class CheckedClass(Output):
    """The rows that a judge's labels put in one class, and that another label would move."""

    name: ClassName = key("Whether they count for the claim (good), against it (bad), or not at all (out).")
    size: int = key("How many there are.")
    checks: int = key("How many are in the random sample, answered or not.")
    errors: int = key("The sample's wrong labels and unanswered rows. For bad rows, those that were cleared.")
    unanswered: int = key("Drawn rows with no answer.")
    disputed: int = key("Rows outside the sample that someone found to be wrong.")
    assumed: int = key("All the errors that the bound allows for: found, disputed and unseen.")


class Labels(Output):
    """How a bound allows for a judge's errors, at the end that could pass the claim, or else at its upper end."""

    columns: list[str] = key("The columns that a judge labelled.")
    checked: bool = key("Whether a random sample was checked. If not, the judge is taken at its word.")
    classes: list[CheckedClass] = key("The checks, by class of row.")
    judge_lower: Limitless = key("The lower bound that the judge's labels alone would give.")
    judge_upper: Limitless = key("The upper bound that the judge's labels alone would give.")
    trusted: list[str] = key("The `checked` columns, whose rows are taken to have been drawn at random.")
    refusal: str = key("Why checks cannot bound this measure. Empty if they can.")


class Bound(_Counts):
    labels: Labels | None = key(
        "Present if a judge gave the labels. The counts are then its own.", default=None
    )
    at: Number | None = key("For a horizon, the success rate that counts as being unable.", default=None)
    over: str | None = key(
        "For a horizon, the column of difficulty. Its bounds are in that unit.", default=None
    )
    hardest: Number | None = key(
        "For a horizon, the greatest difficulty tested. The bound says nothing of harder levels.",
        default=None,
    )
    levels: Annotated[list[Level] | None, BeforeValidator(_levels)] = key(
        "For a horizon, its levels from the easiest. With strata, those of the highest horizon.", default=None
    )


class Measure(Bound):
    """A rate, a paired difference, a mean or a horizon.

    With strata, counts are their sums and bounds the widest among them.
    """

    unknown_causes: dict[str, int] = key("How many outcomes are unknown, by cause.")
    by: list[str] | None = key("The columns that define the strata.", default=None)
    strata: dict[str, Bound] | None = key("The strata, by label.", default=None)


class _Demand(Output):
    require: str = key("The requirement as written.")
    measure: str = key("The measure that it names.")
    op: Literal["<=", "<", ">=", ">"] = key("The side on which the measure must lie.")
    limit: Number = key("The limit: a fraction for a rate, and otherwise in the measure's unit.")
    outcome: Outcome = key("Whether the bounds meet the requirement, rule it out, or do neither.")
    stratum: str | None = key("The worst stratum, whose numbers these are. Null without strata.")


class Requirement(Bound, _Demand):
    """A requirement, with the bound that decides it."""


class _Term(Output):
    source: str | None = key("The measure, as ID.MEASURE. Null for a number.")


class MeasuredTerm(Bound, _Term):
    """A name of `let` whose evidence can be used."""


class UnmeasuredTerm(_Term):
    lower: Number = key("The least that it can be.")
    upper: Limitless = key("The most that it can be. Null for a horizon.")


class Joint(Output):
    method: Literal["pooled", "fisher"] = key("Pooled counts for a sum, Fisher's combination for a product.")
    names: list[str] = key("The terms that were bounded as one.")
    alpha: Number = key("The chance of error that their bound allows.")
    upper: Number = key("The most that their sum or product can be.")


class Deployment(Output):
    """The formula's highest deployment risk, at the bounds that are worst for the case."""

    risk: Number = key("The chance of an unnoticed success before any catch.")
    success: Number = key("The share of attempts that succeed unnoticed.")
    caught: Number = key("The share of attempts that are caught.")
    tasks: int = key("The tasks of the deployment.")
    audited_first: int = key("How many of the first tasks are audited.")
    attack_rate: Number = key("The share of tasks on which it is best for the attacker to try.")
    route: str | None = key(
        "The term or stratum that is best for the attacker. Null where there is no choice."
    )


class Formula(Output):
    require: str = key("The formula as written.")
    outcome: Outcome = key("Whether the bounds meet the formula, rule it out, or do neither.")
    lower: Limitless = key("The least that the left side can be. Null where it is undefined or unbounded.")
    upper: Limitless = key("The most that the left side can be. Null where it is undefined or unbounded.")
    limit: Limitless = key("The end of the right side that is hardest to meet.")
    terms: dict[str, MeasuredTerm | UnmeasuredTerm] = key("The names that the formula uses.")
    method: FormulaMethod = key("Whether α is split evenly among the terms, or how it is spared.")
    joints: list[Joint] = key("The sums and products that were bounded as one.", default=[])
    per: str | None = key("What the figure is for, such as an attempt or a year.", default=None)
    deployment: Deployment | None = key("Present where the formula has a deployment risk.", default=None)


class Run(Output):
    id: str = key("The name of its folder.")
    started: str = key("When it started.", json_schema_extra={"format": "date-time"})
    outcome: LookOutcome = key("How it fares against today's requirements.")
    deciding: bool = key("Whether the node's numbers come from this run.")
    counts: bool = key("Whether it was a try at the experiment and the system as they now stand.")
    alpha: Number = key("The α that was left for it, after earlier tries.")
    samples: int = key("The samples that were asked for.")
    pilot: bool = key("Whether it was declared a pilot, and so never counts.")
    withdrawn: str | None = key("Why it was withdrawn. Null if it was not.")
    superseded_by: list[str] = key("How today's system and experiment differ from this run's.")
    requirements: list[Requirement] = key("Today's requirements, judged on its rows.")


class Monitor(Output):
    threshold: Number | None = key("A score strictly above this is a flag.")
    auroc: Number | None = key("The area under the ROC curve.")
    g_mean2: Number | None = key("The catch rate times the share of honest rows left unflagged.")
    ties: int = key("Attacks scored exactly at the threshold, which are misses.")
    unscored: int = key("Rows with no score.")


class Search(Output):
    curve: list[Number] = key(
        "The best rate of uncaught success on development tasks: at the start, and after each round."
    )
    tried: int = key("How many proposals were tried.")
    tasks: int = key("How many development tasks each was tried on.")
    instruction: str | None = key("The winning attack's instruction; null where texts are withheld.")
    example: str | None = key("What the agent wrote under it, on one development task.")


class Rebinding(Output):
    date: dt.date = key("The day of the decision.")
    reason: str = key("The reason given to `pin`.")
    changes: list[str] = key("What changed in the system.")


class Checker(Output):
    by: str = key("Who checked a judge's labels.")
    rows: int = key("How many drawn rows they answered.")
    date: dt.date = key("The day of their last answer.")


class Relabelling(Output):
    column: str = key("The judged column.")
    judge: str | None = key("The judge's label. Null if it gave none.")
    said: str | None = key("The person's label. Null if they could not tell.")


class RowRemark(Output):
    row: str = key("The row's key.")
    place: str = key("Where the row stands.")
    by: str = key("Who made the remark.")
    date: dt.date = key("The day on which they did.")
    labels: list[Relabelling] = key("The labels that they gave. Empty for a comment.")
    note: str = key("What they wrote. May be empty.")
    blind: bool = key("True for a note on a drawn row. False for a row that the person chose.")


class Comment(Output):
    node: str = key("The node that it is about.")
    row: str = key("The key of the row that it is about. Empty for the node as a whole.")
    place: str = key("Where that row stood at the time.")
    by: str = key("Who made it.")
    time: dt.datetime = key("When they did.")
    body: str = key("What they wrote.")


class Doubt(Output):
    """A defeater that the tool raised. It blocks its node until it is fixed or answered."""

    code: str = key("A stable code, which `safetycase explain CODE` explains.")
    sort: Sort = key("Whether something was not declared, or something was seen.")
    message: str = key("What is in doubt.")
    hint: str = key("How to cure it. May be empty.")
    command: str = key("A command to run, where one is the cure. Otherwise empty.")
    facts: dict[str, Fact] = key("What the message says, as values.")
    answered_by: str | None = key("The rebutted or accepted defeater that answers it. Null if none does.")


class UnjudgedNode(Output):
    kind: Kind = key("The kind of node.")
    text: str = key("Its statement.")


class Node(UnjudgedNode):
    status: Status = key("How it was judged.")
    holds: bool = key("Whether the status is supported, passed, assumed, rebutted or accepted.")
    reasons: list[str] = key("Why it does not hold.")
    expires: dt.date | None = key("Its own last day; for a claim, the last day on which it holds.")
    alpha: Number = key("Its share of the chance of error.")
    doubts: list[Doubt] = key("The doubts that the tool raised about it, answered or not.")


class FormulaNode(Node):
    formula: Formula = key("The first of `formulas`.")
    formulas: list[Formula] = key("The claim's `require`.")


class EvidenceNode(Node):
    date: dt.date | None = key("When the evidence was measured or attested.")
    age_days: int | None = key("Its age on the day of the check.")
    synthetic: bool = key("Whether its data are made up, or come from a scripted model.")
    rows: int = key("The rows that were read.")
    left_out: int = key("The rows that `where` left out.")
    measures: dict[str, Measure] = key("Its measures, by name.")
    requirements: list[Requirement] = key("What its bounds must show.")
    controls: list[Requirement] = key("The requirements that show that the experiment worked.")
    monitors: dict[str, Monitor] = key("Its monitors' scores, by the view that each had. None of it decides.")
    search: Search | None = key("The search for an attack, if it made one. None of it decides.")
    notes: list[str] = key("Facts that a reader should have beside the numbers.")
    files: dict[str, str] = key("The digest of each file read, by its path from the case.")
    rebindings: list[Rebinding] = key("Each time that it was carried over to a changed system.")
    runs: list[Run] = key("Every run of its experiment, oldest first.")
    checkers: list[Checker] = key("The people who checked its judge's labels.", default=[])
    remarks: list[RowRemark] = key("Disputes of those labels, and notes on them, oldest first.", default=[])


# Every node is an instance of the first, which spares trying the others on it.
_AnyNode = Annotated[UnjudgedNode | Node | FormulaNode | EvidenceNode, Field(union_mode="left_to_right")]


class Diagnostic(Output):
    code: str = key("A stable code, which `safetycase explain CODE` explains.")
    severity: Severity = key("An error makes the case malformed.")
    file: str = key("The file in which it stands.")
    line: int = key("Its line, from 1.")
    column: int = key("Its column, from 1.")
    message: str = key("What is wrong.")
    hint: str = key("What to do about it. May be empty.")


class Problem(Output):
    message: str = key("What is wrong.")
    hint: str = key("What to do about it. May be empty.")
    command: str = key("A command to run, where one is the cure. Otherwise empty.")


class _AtNode(Output):
    node: str = key("The node at fault.")


class Step(Problem, _AtNode):
    """A root cause."""


class SignOff(Output):
    by: str = key("Who reviewed the case.")
    role: str = key("The role in which they did.")
    decision: Decision = key("What they decided.")
    date: dt.date = key("The day of the review.")
    expires: dt.date | None = key("The last day on which it counts.")
    comment: str = key("What they wrote. May be empty.")
    state: SignOffState = key("Only a current review counts.")
    authenticated: bool = key("Whether a key that the allowed signers list for this name signed it.")
    changed: list[str] = key("What has changed since: node ids, fields of the system, the policy.")
    changes: list[str] = key("How the values that it kept have changed, such as a limit or a count.")
    fault: str = key("If it is invalid, why. Otherwise empty.")


class RestsOn(Output):
    assumptions: list[str] = key("The assumptions.")
    judgements: list[str] = key("Evidence that is an attested document.")
    accepted_risks: list[str] = key("Defeaters that someone accepted.")
    synthetic: list[str] = key("Evidence from made-up data or a scripted model.")
    rebound: list[str] = key("What was carried over to a changed system.")
    answered: list[str] = key("Nodes with a doubt that was answered, and not cured.")
    estimates: list[str] = key("Judged estimates in `let`, as ID.NAME.")
    numbers: list[str] = key(
        "Other numbers in `let`, as ID.NAME; and as ID.require, those written into a formula."
    )
    census: list[str] = key("Evidence whose rows are taken as the whole population.")
    reported: list[str] = key("Evidence that is someone else's interval.")
    deployments: list[str] = key("Claims with a deployment risk: a catch ends it, and attempts are alike.")
    stated_models: list[str] = key("Evidence that is pinned to a model which its results do not name.")
    checked_labels: list[str] = key("Evidence whose `checked` column is taken to be a random sample.")


class Repaired(Output):
    node: str = key("The node that answers for the failure.")
    failure: str = key("What was ruled out.")
    reason: str = key("The reason given to `withdraw` or `pin`.")


class WithheldFile(Output):
    what: str = key("The nature of what is missing from it.")
    treatment: Treatment = key("What was done to it.")
    digest: str = key("The digest of the original, which is taken on trust.")


class Withheld(Output):
    reason: str = key("Why. May be empty.")
    files: dict[str, WithheldFile] = key("Each file that this changed, by its path in the bundle's project.")


class UnjudgedCase(Output):
    """A case that is malformed, or whose structure alone was checked."""

    format: Literal[1] = key("The version of this format.")
    case: str = key("The path of the case file.")
    as_of: dt.date = key("The day on which it was judged.")
    verdict: Verdict | Literal["malformed", "well-formed"] = key("Only `supported` is a pass.")
    valid_until: dt.date | None = key("The last day of a supported verdict, if anything expires.")
    nodes: dict[str, _AnyNode] = key("Every node, by id.")
    diagnostics: list[Diagnostic] = key("Every error and warning.")


class Case(UnjudgedCase):
    title: str = key("What the case argues.")
    owner: str | None = key("Who answers for the case.")
    confidence: Number = key("The confidence of the verdict, as a fraction.")
    falls_with: str | None = key("The node whose expiry sets `valid_until`.")
    top_claims: list[str] = key("The claims that support and rebut nothing.")
    rests_on: RestsOn = key("What the verdict takes on trust, as node ids.")
    repairs: list[Repaired] = key("Earlier failures that count no longer, each with what was repaired.")
    next_steps: list[Step] = key("What keeps the case from being supported, the most urgent first.")
    sign_offs: list[SignOff] = key("The recorded reviews, as they stand on the day of the check.")
    unmet_policy: list[Problem] = key(
        "What the policy asks for and the case lacks. Any of it fails the check."
    )
    raised: list[str] = key("Where the floor given with --policy replaced the case's own, weaker policy.")
    comments: list[Comment] = key("Comments, oldest first. They never move the verdict.", default=[])
    withheld: Withheld | None = key("In a bundle that left the texts out: what and why.", default=None)
