"""The keys of a case file and of each kind of node. Those of evidence are in `evidence_schema`."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from safetycase.base.fields import (
    Date,
    Days,
    FieldError,
    Flag,
    Many,
    Positive,
    Text,
    Verbatim,
    parse_text,
    read_by,
)
from safetycase.base.problems import shortened, suggest
from safetycase.base.schema import OrText, Schema
from safetycase.case.evidence_schema import EvidenceSpec, evidence_keys
from safetycase.case.node_schema import NodeSpec
from safetycase.case.numbers import Confidence, Estimate
from safetycase.measures.definitions import MeasureName, conflict, distinct_keys
from safetycase.measures.requirement import RequireFormula

FORMAT = 2  # the highest number that a file may state. All of them mean the same
Kind = Literal["claim", "strategy", "evidence", "assumption", "context", "justification", "defeater"]


def parse_format(value: object) -> int:
    if (text := parse_text(value).removesuffix(".0")) not in map(str, range(1, FORMAT + 1)):
        message = f'this release reads formats 1 to {FORMAT}, not "{shortened(text)}"'
        raise FieldError(message, "upgrade safetycase, or correct the number", code="unknown-format")
    return int(text)


Format = Annotated[int, *read_by(parse_format, "integer")]


class AtLeast(Schema):
    """Some of the options are enough."""

    at_least: Positive
    """How many of the claims and strategies below must hold."""

    def __str__(self) -> str:
        return f"at least {self.at_least}"


def _needs(value: object) -> str:
    if (word := parse_text(value)) not in ("all", "any"):
        hint = f"write {{at_least: {word}}}" if word.isdigit() else suggest(word, ("all", "any"))
        raise FieldError(f'"{shortened(word)}" is not one of the choices', hint)
    return word


Needs = Annotated[Literal["all", "any"] | AtLeast, OrText(_needs, {"enum": ["all", "any"]})]
Binding = Annotated[str | Estimate, OrText(parse_text, {"type": ["string", "number"]})]


class StepSpec(NodeSpec):
    """What claims and strategies share."""

    supported_by: Many[Text] = ()
    """The claims, strategies and evidence that this rests on."""
    in_context_of: Many[Text] = ()
    """The assumptions, contexts and justifications under which this holds."""
    needs: Needs = "all"
    """Whether all the claims and strategies below must hold, any one, or `{at_least: k}`. Evidence always must."""
    undeveloped: Flag = False
    """This has no support yet, and that is known."""

    @property
    def enough(self) -> int | None:
        """How many of its options must hold. None if nothing below it is optional."""
        if isinstance(self.needs, AtLeast):
            return self.needs.at_least
        return 1 if self.needs == "any" else None


class ClaimSpec(StepSpec):
    """A statement that is true or false."""

    claim: Text
    """The statement."""
    let: Annotated[dict[MeasureName, Binding], BeforeValidator(distinct_keys)] = Field(default_factory=dict)
    """Names for `require`: each is a number, an estimate, `system.PART.FIELD`, or `ID.MEASURE` of evidence below."""
    require: Many[RequireFormula] = ()
    """A risk formula over the names of `let`, such as `silent + missed <= 10%`."""
    per: Text | None = None
    """What the formula's figure is for, such as `attempt` or `year`. It is shown, and converts nothing."""
    independent: Text | None = None
    """The id of the assumption that the rates which `require` multiplies are independent."""


class StrategySpec(StepSpec):
    """How a claim is split into others."""

    strategy: Text
    """The way of arguing."""


class ContextSpec(NodeSpec):
    """What assumptions, contexts and justifications share."""

    until: Date | None = None
    """The last day on which this may be relied on."""


class AssumptionSpec(ContextSpec):
    """Something taken as true without evidence."""

    assumption: Text
    """What is assumed."""
    date: Date | None = None
    """The day on which it was last judged to hold. A later one renews it for a changed system."""
    depends_on: Many[Text] | None = None
    """The components of `system` whose change makes it stale. Default: all of them."""


class BackgroundSpec(ContextSpec):
    """A definition or a fact that sets the scope."""

    context: Text
    """The definition or the fact."""


class JustificationSpec(ContextSpec):
    """Why a step of the argument is a fair one."""

    justification: Text
    """The reason."""


class Acceptance(Schema):
    """A decision to live with a risk until a stated date."""

    by: Text
    """The person or role that accepts the risk."""
    reason: Text
    """Why it is acceptable."""
    until: Date
    """The last day of the acceptance."""
    date: Date | None = None
    """The day of the decision."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.date and self.until < self.date:
            raise conflict("until", "the acceptance ends before it starts", "check the two dates")
        return self


class DefeaterSpec(NodeSpec):
    """An objection. Until it is rebutted or accepted, what it challenges does not hold."""

    defeater: Text
    """The objection."""
    challenges: Many[Text]
    """The nodes that it objects to."""
    doubt: Text | None = None
    """The code of a doubt that the tool raises on those nodes, and that this defeater answers."""
    supported_by: Many[Text] = ()
    """Claims or evidence that show the objection to be true."""
    rebutted_by: Many[Text] = ()
    """Claims or evidence that answer the objection."""
    accepted: Acceptance | None = None
    """A decision to live with the risk."""
    depends_on: Many[Text] | None = None
    """The components of `system` whose change ends the acceptance. Default: all of them."""


NODE_SPECS: dict[Kind, type[NodeSpec]] = {
    "claim": ClaimSpec,
    "strategy": StrategySpec,
    "evidence": EvidenceSpec,
    "assumption": AssumptionSpec,
    "context": BackgroundSpec,
    "justification": JustificationSpec,
    "defeater": DefeaterSpec,
}


def node_keys_of(kind: Kind) -> list[str]:
    """Return every key that a node of this kind may have."""
    return evidence_keys() if kind == "evidence" else list(NODE_SPECS[kind].model_fields)


class Policy(Schema):
    """The standard that the case is held to."""

    confidence: Confidence = 0.95
    """How sure each bound must be."""
    max_age: Days | None = None
    """How long evidence stays fresh: a number of d, w, mo or y."""
    review: Many[Text] = ()
    """The roles that must have approved the case."""
    signers: Text | None = None
    """An SSH allowed-signers file. With one, only an approval signed by a key that it lists counts."""

    @property
    def alpha(self) -> float:
        return round(1 - self.confidence, 15)


class CaseSpec(Schema):
    """A safety case."""

    format: Format = FORMAT
    """The version of the file format. It may be left out: 1 and 2 mean the same."""
    title: Text | None = None
    """What the case argues."""
    owner: Text | None = None
    """Who answers for the case."""
    note: Verbatim | None = None
    """What a reader should know first, such as the case's scope."""
    url: Text | None = None
    """Where to read more."""
    meta: dict[str, Any] = Field(default_factory=dict)
    """Fields of your own. They play no part in the verdict."""
    system: dict[Text, dict[str, Any]] = Field(default_factory=dict)
    """What the case is about, as named components with free fields. Evidence is bound to them."""
    policy: Policy = Field(default_factory=Policy)
    """The standard that the case is held to."""
    include: dict[Text, Text] = Field(default_factory=dict)
    """Other case files, by name. Their ids become `name/id`."""
    argument: dict[str, Any]
    """The nodes, by id."""
