"""The keys of an evidence node, with one type for each source of evidence."""

import datetime as dt
import re
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from safetycase.base import limits
from safetycase.base.fields import (
    Date,
    Days,
    FieldError,
    Flag,
    Many,
    Positive,
    Text,
    as_list,
    parse_days,
    parse_text,
    read_by,
    scalar,
)
from safetycase.base.problems import shortened
from safetycase.base.schema import Schema
from safetycase.case.node_schema import NodeSpec
from safetycase.case.numbers import ReportedSpec
from safetycase.case.transcript_keys import TranscriptKeys
from safetycase.measures.declarations import Range, Values
from safetycase.measures.definitions import MeasureName, MonitorSpec, RowSpec, distinct_keys
from safetycase.measures.oversight import OversightSpec
from safetycase.measures.requirement import Require, Requirement

Source = Literal["eval", "results", "counts", "reported", "document"]


class Count(NamedTuple):
    events: int
    total: int


class Pattern(NamedTuple):
    """A path or a glob under `results`, with its name if it was given one."""

    name: str | None
    path: str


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


def parse_patterns(value: Any) -> tuple[Pattern, ...]:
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


class Attestation(Schema):
    """Who stands behind a document."""

    by: Text
    """The person or role."""
    date: Date
    """The day of the judgement."""


class EvidenceSpec(NodeSpec):
    """A result or a judgement. It has at most one source: `eval`, `results`, `counts`, `reported` or `document`."""

    source: ClassVar[Source | None] = None

    evidence: Text
    """What the evidence is."""
    max_age: Days | None = None
    """How long the evidence stays fresh. Default: `policy.max_age`."""
    depends_on: Many[Text] | None = None
    """The components of `system` that the evidence is about. Default: all of them."""
    synthetic: Flag = False
    """The data are made up, or come from a scripted model."""

    @classmethod
    def suggested_keys(cls) -> list[str]:
        # The misspelt key may be the one that names the source.
        return evidence_keys()


class MeasuredEvidence(EvidenceSpec):
    """Evidence whose measures can be held to limits: all evidence but a document."""

    require: Many[Require] = ()
    """What the bounds must show, such as `catch_rate >= 90%`."""
    controls: Many[Require] = ()
    """Requirements that show that the experiment worked. If one is not met, the evidence is invalid."""


class DateKey(Schema):
    date: Date | None = None
    """When the results or counts were measured. A date inside a log takes precedence."""


class CensusKey(Schema):
    census: Flag = False
    """The rows are the whole population that the claim is about, such as a fixed suite, and no sample of it."""


class AttestedKey(Schema):
    attested: Attestation | None = None
    """Who stands behind the document, and since when."""


class ResultKeys(DateKey, CensusKey, TranscriptKeys, RowSpec):
    """The keys that say how files of results are read and counted."""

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


class _UnusedDeclarations(Schema):
    """A case may declare columns on evidence that has no rows. That has no effect on the verdict."""

    values: Annotated[dict[Text, Values], BeforeValidator(distinct_keys)] = Field(default_factory=dict)
    ranges: Annotated[dict[Text, Range], BeforeValidator(distinct_keys)] = Field(default_factory=dict)


class ExperimentEvidence(MeasuredEvidence, RowSpec):
    """Evidence from the runs of an experiment."""

    source = "eval"

    eval: Text
    """The file of an experiment that `safetycase run` executes."""


class ResultsEvidence(MeasuredEvidence, ResultKeys):
    """Evidence from files of results. With a `window`, the files are live logs."""

    source = "results"

    results: Annotated[tuple[Pattern, ...], *read_by(parse_patterns, "string", "array", "object")]
    """Per-sample results made elsewhere: a path, a glob, a list, or a mapping of names to paths."""


class CountsEvidence(MeasuredEvidence, DateKey, CensusKey, _UnusedDeclarations):
    """Evidence from counts that are written in the case."""

    source = "counts"

    counts: Annotated[
        dict[MeasureName, Annotated[Count, *read_by(_count, "string")]], BeforeValidator(distinct_keys)
    ]
    """Counts that someone reported, such as `catch_rate: 24/71`."""


class ReportedEvidence(MeasuredEvidence, DateKey, _UnusedDeclarations):
    """Evidence from intervals that someone published."""

    source = "reported"

    reported: Annotated[dict[MeasureName, ReportedSpec], BeforeValidator(distinct_keys)]
    """Intervals that someone published, each with `lower`, `upper` and `confidence`."""


class DocumentEvidence(EvidenceSpec, AttestedKey, _UnusedDeclarations):
    """Evidence from a person's judgement."""

    source = "document"

    document: Text
    """The path or URL of a judgement. It needs `attested`."""


class UnsourcedEvidence(MeasuredEvidence, ResultKeys, AttestedKey):
    """Evidence that has no source yet. It may already hold the keys that any source will need."""


EVIDENCE_SPECS: dict[Source, type[EvidenceSpec]] = {
    "eval": ExperimentEvidence,
    "results": ResultsEvidence,
    "counts": CountsEvidence,
    "reported": ReportedEvidence,
    "document": DocumentEvidence,
}
SOURCES = tuple(EVIDENCE_SPECS)


def evidence_keys() -> list[str]:
    """Return every key that evidence from some source may have."""
    return [*UnsourcedEvidence.model_fields, *SOURCES]


def requirements_of(spec: NodeSpec) -> tuple[Requirement, ...]:
    """Return the limits that an evidence node requires. A document has none."""
    return spec.require if isinstance(spec, MeasuredEvidence) else ()


def controls_of(spec: NodeSpec) -> tuple[Requirement, ...]:
    """Return the positive controls that an evidence node itself states."""
    return spec.controls if isinstance(spec, MeasuredEvidence) else ()


def stated_date(spec: NodeSpec) -> dt.date | None:
    """Return the day on which the case says that the evidence was measured or attested."""
    if isinstance(spec, DocumentEvidence):
        return spec.attested.date if spec.attested else None
    return spec.date if isinstance(spec, DateKey) else None


def is_census(spec: NodeSpec) -> bool:
    return isinstance(spec, CensusKey) and spec.census


def window_days(spec: NodeSpec) -> int | None:
    """Return the length of the window of live logs, or None for any other node."""
    return spec.window if isinstance(spec, ResultKeys) else None


def planned_looks(spec: NodeSpec) -> int | None:
    """Return how many looks at live logs share α, or None if the node plans none."""
    return spec.looks if isinstance(spec, ResultKeys) else None
