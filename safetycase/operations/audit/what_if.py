"""What a change to the system would void. The changed case is really judged, so the forecast is exact."""

import copy
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetycase.base.document import Document
from safetycase.base.fields import FieldError, parse_number
from safetycase.base.problems import InputError, Problem, nearest, suggest
from safetycase.case.evidence_schema import EvidenceSpec, ExperimentEvidence, requirements_of, window_days
from safetycase.case.files import ReadDocument
from safetycase.case.model import Case, Node
from safetycase.case.system import NUMERIC_FIELDS, flattened
from safetycase.evidence.cache import Cache
from safetycase.operations.audit.figures import ChangedFigure, changed_figures, numbers_in
from safetycase.operations.audit.items import source_of
from safetycase.pipeline import load
from safetycase.verdict.assessment import Assessment, NodeResult
from safetycase.verdict.expiry import renewal
from safetycase.verdict.planning.planner import Need, need

if TYPE_CHECKING:
    from safetycase.operations.audit.renewal_cost import Repeat
    from safetycase.runner.plan import ExperimentPlan


@dataclass(frozen=True)
class WhatIf:
    name: str  # PART.FIELD; or for a number in `let`, ID.NAME or NAME
    value: str  # empty to remove the field

    def __str__(self) -> str:
        return f"{self.name}={self.value}"

    def part_in(self, case: Case) -> str | None:
        return max((p for p in case.system.parts if self.name.startswith(f"{p}.")), key=len, default=None)

    def numbers_in(self, case: Case) -> list[tuple[Node, str]]:
        """The names in `let` that it sets. A field of the system comes first, where both are spelt alike."""
        if self.name in flattened(case.system.parts):
            return []
        wanted = self.name.casefold()
        return [
            (node, name)
            for node, name in numbers_in(case)
            if wanted in (name, f"{node.id}.{name}".casefold())
        ]

    def touches(self, case: Case) -> bool:
        return bool(self.numbers_in(case) or self.part_in(case))


@dataclass(frozen=True)
class Voided:
    case: str
    node: str
    status: str  # what it would become
    action: Problem
    needs: tuple[Need, ...]
    samples: int | None  # the most that any of them takes
    source: Hashable  # equal for evidence that several cases use
    alpha: float  # what its next measurement would get; `needs` are planned at this
    repeat: "Repeat | None" = None  # of its last run
    plan: "ExperimentPlan | None" = None  # of the run that would follow the change


@dataclass(frozen=True)
class Forecast:
    verdict: str
    voided: tuple[Voided, ...] = ()
    claims: tuple[str, ...] = ()  # those that would stop holding
    approvals: tuple[str, ...] = ()  # the roles whose approval would be outdated
    reopened: tuple[str, ...] = ()  # the accepted risks and assumptions that would have to be decided again
    figures: tuple[ChangedFigure, ...] = ()
    error: str = ""  # why the changed case would be malformed

    @property
    def harms(self) -> bool:
        return bool(self.voided or self.claims or self.approvals or self.reopened or self.error)


def parse_setting(text: str) -> WhatIf:
    name, equals, value = text.partition("=")
    if not equals or not all(name.strip().split(".")):
        raise InputError(
            f'"{text}" is not a change', "write it like agent.model=new-model, or safe.tasks=5000"
        )
    value = value.strip()
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
    return WhatIf(name.strip().removeprefix("system."), value[1:-1] if quoted else value)


def check_settings(settings: Sequence[WhatIf], cases: Sequence[Case]) -> None:
    """A misspelt part would void nothing, and a misspelt field everything: neither is a forecast."""
    known = {name for case in cases for name in flattened(case.system.parts)}
    numbers = {f"{node.id}.{name}" for case in cases for node, name in numbers_in(case)}
    for setting in settings:
        if any(setting.numbers_in(case) for case in cases):
            try:
                parse_number(setting.value)
            except FieldError as error:
                raise InputError(f"{setting.name}: {error}", error.hint) from None
            continue
        of_claim = any(setting.name.rpartition(".")[0] in case.nodes for case in cases)
        if "." not in setting.name or (of_claim and not any(setting.part_in(case) for case in cases)):
            hint = (
                suggest(setting.name, sorted(numbers), "their numbers")
                or "write it like agent.model=new-model"
            )
            raise InputError(f'no case has a number "{setting.name}" in a "let"', hint)
        if not any(setting.part_in(case) for case in cases):
            hint = suggest(setting.name, sorted(known), "their fields") or 'none of them has a "system"'
            raise InputError(f'no case has a system with the part "{setting.name.partition(".")[0]}"', hint)
        parent, _, last = setting.name.rpartition(".")
        siblings = [name.removeprefix(f"{parent}.") for name in known if name.startswith(f"{parent}.")]
        match = None if setting.name in known or last in NUMERIC_FIELDS else nearest(last, siblings)
        if match:
            raise InputError(f'no case has the field "{setting.name}"', f'did you mean "{parent}.{match}"?')


def changed_case(case: Case, settings: Sequence[WhatIf], read: ReadDocument) -> Case:
    """The case as if its file had been edited. It is loaded again, because formulas may use these fields."""
    documents = {case.path: case.document}

    def set_in(document: Document, keys: Sequence[str], value: str) -> None:
        latest = documents.get(document.path, document)
        documents[document.path] = replace(latest, data=_with(latest.data, keys, value))

    for setting in settings:
        for node, name in (numbers := setting.numbers_in(case)):
            written = node.document.data["argument"][node.key]["let"]
            key = next(each for each in written if each.strip().casefold() == name)
            set_in(node.document, ["argument", node.key, "let", key], setting.value)
        if not numbers and (part := setting.part_in(case)):
            set_in(case.document, ["system", part, *setting.name[len(part) + 1 :].split(".")], setting.value)

    def edited(path: Path, values_left: int) -> Document:
        return documents.get(path) or read(path, values_left)

    return load(case.path, edited)


def _with(data: Any, keys: Sequence[str], value: str) -> Any:
    changed = copy.copy(data) if isinstance(data, dict) else {}
    if len(keys) > 1:
        changed[keys[0]] = _with(changed.get(keys[0]), keys[1:], value)
    elif value:
        changed[keys[0]] = value
    else:
        changed.pop(keys[0], None)
    return changed


def forecast(before: Assessment, after: Assessment, cache: Cache) -> Forecast:
    fallen = [each for node_id, each in after.nodes.items() if before.nodes[node_id].holds and not each.holds]
    approvals = (
        old.role
        for old, new in zip(before.sign_offs, after.sign_offs, strict=False)
        if (old.decision, old.state) == ("approve", "current") and new.state != "current"
    )
    return Forecast(
        after.verdict,
        tuple(_voided(before, after, cache)),
        tuple(each.node.id for each in fallen if each.node.kind == "claim"),
        tuple(dict.fromkeys(approvals)),
        tuple(
            each.node.id
            for each in fallen
            if any(p.code == "system-changed" for p in each.problems) and not each.evidence
        ),
        tuple(changed_figures(before, after)),
    )


def _voided(before: Assessment, after: Assessment, cache: Cache) -> Iterator[Voided]:
    for node, spec in after.case.evidence():
        old, new = before.nodes[node.id], after.nodes[node.id]
        if not (old.evidence and new.evidence and new.problems):
            continue
        changes = new.evidence.observation.changed
        if old.problems and (not changes or changes == old.evidence.observation.changed):
            continue
        alpha, measures, again, plan = new.evidence.next_alpha, old.measures, None, None
        if isinstance(spec, ExperimentEvidence):
            # Imported here because it brings in the code for runs, which many audits do not need.
            from safetycase.operations.audit.renewal_cost import next_run, repeat

            alpha, plan = next_run(after, node, spec, cache)
            finished = [each.run.id for each in old.evidence.runs if each.run.finished and not each.run.pilot]
            again = repeat(after.case, node, spec, finished[-1], cache, plan) if finished else None
        needs = (
            *(need(each, measures[each.requirement.measure], alpha) for each in old.evidence.requirements),
            *(
                need(each, measures[each.requirement.measure], after.case.policy.alpha)
                for each in old.evidence.controls
            ),
        )
        # Evidence that only a formula uses has no limit of its own to plan by.
        sizes = (
            [each.samples for each in needs]
            if requirements_of(spec)
            else [m.units for m in old.measures.values()]
        )
        action = replace(_cure(after.case, new, spec), message=(changes or new.problems)[0].message)
        yield Voided(
            after.case.name,
            node.id,
            new.status,
            action,
            needs,
            max(sizes, default=0) or None,
            source_of(new),
            alpha,
            again,
            plan,
        )


def _cure(case: Case, result: NodeResult, spec: EvidenceSpec) -> Problem:
    return (
        Problem("", 'set "since" to the first day of the new system, and pin it')
        if window_days(spec)
        else renewal(case, result.node).problem("", code="")
    )
