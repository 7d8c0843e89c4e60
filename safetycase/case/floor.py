"""An organisation's floor: the least that any case's policy may ask."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from safetycase.base.diagnostics import Diagnostic, MalformedError
from safetycase.base.document import read_document
from safetycase.base.fields import Days, Flag, Many, Text
from safetycase.base.files import beside
from safetycase.base.problems import listed
from safetycase.base.schema import Schema, validate
from safetycase.base.text import read_text
from safetycase.case.model import Case
from safetycase.case.numbers import Confidence
from safetycase.case.schema import FORMAT, Format
from safetycase.stats.rounding import exact_percent


class FloorSpec(Schema):
    """The least that an organisation asks of every case."""

    format: Format = FORMAT
    """The version of the file format. It may be left out: 1 and 2 mean the same."""
    confidence: Confidence | None = None
    """A case that asks for less is judged at this confidence."""
    max_age: Days | None = None
    """No evidence stays fresh for longer."""
    review: Many[Text] = ()
    """Roles that must have approved every case, besides those that it lists."""
    signers: Text | None = None
    """An SSH allowed-signers file, which replaces each case's own."""
    allow_synthetic: Flag = True
    """Whether a verdict may rest on made-up data or a scripted model."""


@dataclass(frozen=True)
class Floor:
    name: str
    spec: FloorSpec
    signers: str | None = None  # the text of its allowed-signers file


def load_floor(path: str | PathLike[str]) -> Floor:
    """Raises `InputError`. The keys may stand at the top or, as in a case, under `policy`."""
    document = read_document(Path(path))
    nested = isinstance(document.data, dict) and list(document.data) == ["policy"]
    data, keys = (document.data["policy"], ("policy",)) if nested else (document.data, ())
    found = [each for each in document.diagnostics if each.severity == "error"]
    if not data:
        hint = f"give any of {listed(FloorSpec.model_fields)}"
        raise MalformedError(
            [Diagnostic(document.place(), "missing-key", "the policy asks for nothing", hint)]
        )
    if (spec := validate(FloorSpec, data, document, keys, found)) is None or found:
        raise MalformedError(found)
    return Floor(
        document.name, spec, read_text(beside(document.path, spec.signers)) if spec.signers else None
    )


def held_to(case: Case, floor: Floor) -> tuple[Case, tuple[str, ...]]:
    """The case with the floor wherever its own policy is weaker, and each such place in words."""
    least, own, raised = floor.spec, case.policy, []
    policy, nodes, diagnostics = own, dict(case.nodes), case.diagnostics
    if least.confidence and least.confidence > own.confidence:
        policy = policy.model_copy(update={"confidence": least.confidence})
        raised.append(f"confidence {exact_percent(least.confidence)}, not {exact_percent(own.confidence)}")
    if (limit := least.max_age) is not None:
        longer = [
            (n, spec) for n, spec in case.evidence() if (age := case.max_age(spec)) is None or age > limit
        ]
        for node, spec in longer:
            nodes[node.id] = replace(node, spec=spec.model_copy(update={"max_age": limit}))
        if own.max_age is None or own.max_age > limit:
            policy = policy.model_copy(update={"max_age": limit})
        if longer:
            raised.append(f"max_age {limit}d for {listed((node.id for node, _ in longer), 5)}")
        diagnostics = tuple(each for each in diagnostics if each.code != "no-expiry")
    if added := [role for role in least.review if role.casefold() not in map(str.casefold, own.review)]:
        policy = policy.model_copy(update={"review": (*own.review, *added)})
        raised.append(f"approval by {listed(added)}")
    spec_at_floor = case.spec.model_copy(update={"policy": policy})
    return replace(case, spec=spec_at_floor, nodes=nodes, diagnostics=diagnostics), tuple(raised)
