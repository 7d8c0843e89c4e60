"""The keys of a case file and of each kind of node."""

import re
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from safetycase.base import limits
from safetycase.base.fields import (
    Date,
    Days,
    FieldError,
    Flag,
    Many,
    Positive,
    Text,
    Verbatim,
    as_list,
    parse_days,
    parse_text,
    read_by,
    scalar,
)
from safetycase.base.problems import shortened, suggest
from safetycase.base.schema import OrText, Schema
from safetycase.case.numbers import Confidence, Estimate, ReportedSpec
from safetycase.measures.definitions import MeasureName, MonitorSpec, RowSpec, conflict, distinct_keys
from safetycase.measures.oversight import OversightSpec
from safetycase.measures.requirement import Require, RequireFormula
from safetycase.tables.transcript_keys import TranscriptKeys

FORMAT = 2  # the highest number that a file may state. All of them mean the same
Kind = Literal["claim", "strategy", "evidence", "assumption", "context", "justification", "defeater"]
Source = Literal["eval", "results", "counts", "reported", "document"]
SOURCES: tuple[Source, ...] = ("eval", "results", "counts", "reported", "document")


class Count(NamedTuple):
    events: int
    total: int


class Pattern(NamedTuple):
    """A path or a glob under `results`, with its name if it was given one."""

    name: str | None
    path: str


def parse_format(value: object) -> int:
    if (text := parse_text(value).removesuffix(".0")) not in map(str, range(1, FORMAT + 1)):
        message = f'this release reads formats 1 to {FORMAT}, not "{shortened(text)}"'
        raise FieldError(message, "upgrade safetycase, or correct the number", code="unknown-format")
    return int(text)


def _window(value: object) -> int:
    if not (days := parse_days(value)):
        raise FieldError("a window of no days holds no rows", "write it like 30d")
    return days


def _count(value: object) -> Count:
    text = scalar(value, "a count such as 24/71")
    number = r"(\d{1,3}(?:[,_ ]\d{3}){1,4}|\d{1,13})"
    if not (found := re.fullmatch(rf"\s*{number}\s*(?:/|of|out of)\s*{number}\s*", text)):
        hint = "write events/samples, like 24/71; a rate without its sample size cannot be bounded"
        raise FieldError(f'"{shortened(text)}" is not a count', hint)
    count = Count(*(int(re.sub("[,_ ]", "", part)) for part in found.groups()))
    if count.events > count.total:
        raise FieldError(f"{text} has more events than samples", "write events/samples, like 24/71")
    if count.total > limits.COUNT:
        raise FieldError(f"{text} is over the limit of {limits.COUNT:,} samples", code="over-limit")
    return count


def _patterns(value: Any) -> tuple[Pattern, ...]:
    named = distinct_keys(value).items() if isinstance(value, dict) else [(None, value)]
    patterns = tuple(
        Pattern(name, parse_text(path)) for name, paths in named for path in as_list(paths or "")
    )
    if not patterns:
        raise FieldError("no file is named", "give a path or a glob")
    return patterns


def _monitor(value: object) -> object:
    if isinstance(value, str) and value.strip().lower() == "controlarena":
        return CONTROLARENA
    return value


# The Inspect reader supplies these columns for a ControlArena log.
CONTROLARENA = MonitorSpec.model_validate(
    {key: f"controlarena.{key}" for key in ("score", "attack", "success")}
)
Format = Annotated[int, *read_by(parse_format, "integer")]


class NodeSpec(Schema):
    """What every node may have."""

    title: Text | None = None
    """A short label."""
    note: Verbatim | None = None
    """Anything more that a reader should know."""
    owner: Text | None = None
    """Who answers for this node."""
    url: Text | None = None
    """Where to read more."""
    meta: dict[str, Any] = Field(default_factory=dict)
    """Fields of your own. They play no part in the verdict."""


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


class Attestation(Schema):
    """Who stands behind a document."""

    by: Text
    """The person or role."""
    date: Date
    """The day of the judgement."""


class EvidenceSpec(NodeSpec, TranscriptKeys, RowSpec):
    """A result or a judgement. It has at most one source: `eval`, `results`, `counts`, `reported` or `document`."""

    evidence: Text
    """What the evidence is."""
    eval: Text | None = None
    """The file of an experiment that `safetycase run` executes."""
    results: Annotated[tuple[Pattern, ...], *read_by(_patterns, "string", "array", "object")] = ()
    """Per-sample results made elsewhere: a path, a glob, a list, or a mapping of names to paths."""
    counts: Annotated[
        dict[MeasureName, Annotated[Count, *read_by(_count, "string")]], BeforeValidator(distinct_keys)
    ] = Field(default_factory=dict)
    """Counts that someone reported, such as `catch_rate: 24/71`."""
    reported: Annotated[dict[MeasureName, ReportedSpec], BeforeValidator(distinct_keys)] = Field(
        default_factory=dict
    )
    """Intervals that someone published, each with `lower`, `upper` and `confidence`."""
    document: Text | None = None
    """The path or URL of a judgement. It needs `attested`."""
    attested: Attestation | None = None
    """Who stands behind the document, and since when."""
    date: Date | None = None
    """When the results or counts were measured. A date inside a log takes precedence."""
    require: Many[Require] = ()
    """What the bounds must show, such as `catch_rate >= 90%`."""
    controls: Many[Require] = ()
    """Requirements that show that the experiment worked. If one is not met, the evidence is invalid."""
    max_age: Days | None = None
    """How long the evidence stays fresh. Default: `policy.max_age`."""
    depends_on: Many[Text] | None = None
    """The parts of `system` that the evidence is about. Default: all of them."""
    census: Flag = False
    """The rows are the whole population that the claim is about, such as a fixed suite, and no sample of it."""
    synthetic: Flag = False
    """The data are made up, or come from a scripted model."""
    monitor: Annotated[MonitorSpec, BeforeValidator(_monitor)] | None = None
    """Shorthand for a monitor's measures, or `controlarena` for that tool's logs."""
    oversight: OversightSpec | None = None
    """Shorthand for the share of traffic that is monitored, and the share of flags that are met in time."""
    rows: Text | None = None
    """In JSON, the list that holds the rows, or "*" for an object's values. In a workbook, the sheet."""
    explode: Text | None = None
    """In JSON, a list in each row: each of its items becomes a row."""
    join: Many[Text] = ()
    """Columns on which named files are joined side by side, not stacked. Their columns become `NAME.COLUMN`."""
    decimal: Literal[".", ","] | None = None
    """In CSV, the decimal mark, for a file that does not settle it."""
    window: Annotated[int, *read_by(_window, "string")] | None = None
    """Makes `results` live: logs that keep growing, of which only the latest days count, such as `30d`."""
    time: Text | None = None
    """In live logs, the column that says when each row happened."""
    since: Date | None = None
    """In live logs, the first day on which all rows come from this system. Earlier rows are left out."""
    looks: Positive | None = None
    """In live logs, how many times the window is judged. They share α, and the first comes one window after `since`."""
    every: Annotated[int, *read_by(_window, "string")] | None = None
    """The time between looks. Default: `window`."""

    @property
    def source(self) -> Source | None:
        return next((source for source in SOURCES if getattr(self, source)), None)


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
    """The parts of `system` whose change makes it stale. Default: all of them."""


class BackgroundSpec(ContextSpec):
    """A definition or a fact that sets the scope."""

    context: Text
    """The definition or the fact."""


class JustificationSpec(ContextSpec):
    """Why a step of the argument is a fair one."""

    justification: Text
    """The reason."""


class Acceptance(Schema):
    """A decision to live with a doubt, for a time."""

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
    """A doubt. Until it is rebutted or accepted, what it challenges does not hold."""

    defeater: Text
    """The doubt."""
    challenges: Many[Text]
    """The nodes that it puts in doubt."""
    doubt: Text | None = None
    """The code of a doubt that the tool raises on those nodes, and that this defeater answers."""
    supported_by: Many[Text] = ()
    """Claims or evidence that show the doubt to be real."""
    rebutted_by: Many[Text] = ()
    """Claims or evidence that answer the doubt."""
    accepted: Acceptance | None = None
    """A decision to live with the doubt."""
    depends_on: Many[Text] | None = None
    """The parts of `system` whose change ends the acceptance. Default: all of them."""


NODE_SPECS: dict[Kind, type[NodeSpec]] = {
    "claim": ClaimSpec,
    "strategy": StrategySpec,
    "evidence": EvidenceSpec,
    "assumption": AssumptionSpec,
    "context": BackgroundSpec,
    "justification": JustificationSpec,
    "defeater": DefeaterSpec,
}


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
    """What the case is about, as named parts with free fields. Evidence is bound to them."""
    policy: Policy = Field(default_factory=Policy)
    """The standard that the case is held to."""
    include: dict[Text, Text] = Field(default_factory=dict)
    """Other case files, by name. Their ids become `name/id`."""
    argument: dict[str, Any]
    """The nodes, by id."""
