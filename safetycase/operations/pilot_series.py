"""A series of pilots, one for each value of a field of the system, such as the checkpoints of a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from safetycase.base.diagnostics import MalformedError
from safetycase.base.document import read_document
from safetycase.base.problems import InputError, counted, suggest
from safetycase.case.evidence_schema import ExperimentEvidence
from safetycase.case.model import Case, chosen
from safetycase.case.system import flattened
from safetycase.evidence.runs.runnable import Runnable
from safetycase.kinds.monitor.deployment import paraphraser_of
from safetycase.models.caps import Caps
from safetycase.operations.audit.what_if import WhatIf, changed_case, check_settings
from safetycase.runner.estimates import total
from safetycase.runner.plan import ExperimentPlan, Plan, plan
from safetycase.runner.prepare import newest_run
from safetycase.runner.run import Run, run_each
from safetycase.runner.selection import runnable_of

_EXAMPLE = "write it like --over agent.model=step-1000,step-2000"


@dataclass(frozen=True)
class Variant:
    """The case as if its file gave one of the values."""

    label: str
    case: Case
    nodes: tuple[str, ...]  # those that still need a pilot

    def name(self, node: str) -> str:
        return f"{node} at {self.label}"


@dataclass(frozen=True)
class PilotSeries:
    case: Case
    variants: tuple[Variant, ...]
    samples: int | None
    plan: Plan
    notes: tuple[str, ...]  # on what is left out

    def run(self, caps: Caps) -> Iterator[Run]:
        """Yield each pilot as it ends. The caps hold for the whole series."""
        for each in self.variants:
            for done in run_each(
                each.case, each.nodes, self.samples, None, caps, pilot=True, written=self.case
            ):
                yield replace(done, node=each.name(done.node))
                if not done.finished:
                    return


def plan_series(
    case: Case, ids: Sequence[str], over: Sequence[str], *, samples: int | None, everything: bool
) -> PilotSeries:
    """Plan every pilot, so that a fault in the last is found before the first is paid for.

    A value that has its pilot already is left out, unless `everything` is set. So a series can be resumed or added to.
    """
    steps = _steps(case, over)
    labels = [", ".join(map(str, step)) for step in steps]
    cases = [_changed(case, step) for step in steps]
    nodes, notes = _affected(case, cases, ids)
    variants, plans = [], dict[str, ExperimentPlan]()
    for label, changed in zip(labels, cases, strict=True):
        due = [node for node in nodes if everything or not _has_pilot(runnable_of(changed, node), samples)]
        notes += (
            f"{node} has a pilot at {label} already; --all repeats it." for node in nodes if node not in due
        )
        if due:
            planned = plan(changed, *due, pilot=True, samples=samples).experiments
            variants.append(variant := Variant(label, changed, tuple(planned)))
            plans |= {
                variant.name(node): replace(each, node=variant.name(node)) for node, each in planned.items()
            }
    whole = Plan(experiments=plans, **vars(total(list(plans.values()))))
    return PilotSeries(case, tuple(variants), samples, whole, tuple(notes))


def _steps(case: Case, over: Sequence[str]) -> list[tuple[WhatIf, ...]]:
    """Return the settings of each pilot. Several fields vary together, value by value."""
    columns: dict[str, list[WhatIf]] = {}
    for text in over:
        written, _, values = text.partition("=")
        name = written.strip().removeprefix("system.")
        settings = [WhatIf(name, value.strip()) for value in values.split(",")]
        if not all(each.value for each in settings) or not all(name.split(".")):
            raise InputError(f'"{text}" is not a field with a list of values', _EXAMPLE)
        if not settings[0].part_in(case):
            hint = suggest(name, sorted(flattened(case.system.parts)), "its fields") or _EXAMPLE
            raise InputError(f'the system has no field "{name}"', hint)
        if name in columns:
            raise InputError(f'--over names "{name}" twice', _EXAMPLE)
        check_settings(settings[:1], [case])
        columns[name] = settings
    if len(sizes := {len(each) for each in columns.values()}) > 1:
        message = f"one --over has {counted(min(sizes), 'value')} and another has {max(sizes)}"
        raise InputError(message, "give each the same number: their values are taken together")
    return list(zip(*columns.values(), strict=True))


def _changed(case: Case, step: Sequence[WhatIf]) -> Case:
    try:
        return changed_case(case, step, read_document)
    except MalformedError as error:
        message = f"with {', '.join(map(str, step))} the case would be malformed: {error}"
        raise InputError(message, error.problem.hint) from None


def _affected(case: Case, variants: Sequence[Case], ids: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the nodes to pilot, one for each experiment, and why any other is left out."""
    nodes, notes = dict[object, str](), []
    for node, _ in chosen(case, ids, ExperimentEvidence):
        today, others = runnable_of(case, node.id), [runnable_of(each, node.id) for each in variants]
        if not (why := _why_not(today, others)):
            nodes.setdefault(today.experiment.path.resolve(), node.id)
        elif ids:
            raise InputError(f'"{node.id}" cannot be piloted over these values: {why}', _DIFFER)
        else:
            notes.append(f"{node.id} is left out: {why}.")
    if not nodes:
        raise InputError(
            " ".join(["no experiment can be piloted over these values.", *notes[:3]]).rstrip("."), _DIFFER
        )
    return list(nodes.values()), notes


_DIFFER = "give each value once, and vary a field of a component that the experiment calls, such as its model"


def _why_not(today: Runnable, others: Sequence[Runnable]) -> str:
    systems = {tuple(sorted(each.identity.items())) for each in others}
    if len(systems) < len(others):
        return "its runs would record the same system for different values"
    system = today.case.system
    scorers = {name for name, part in system.parts.items() if "threshold" in part}
    scorers |= {
        *today.experiment.instruments,
        *filter(None, (paraphraser_of(system, each) for each in scorers)),
    }
    changed = {
        part
        for part in today.parts
        for each in others
        if each.case.system.fields(part) != system.fields(part)
    }
    # Its pilots would say that the transcripts came from another agent, which makes today's run stale.
    if today.scores_recordings and changed - scorers:
        return f"it scores stored transcripts, which another {min(changed - scorers)} did not write"
    return ""


def _has_pilot(runnable: Runnable, samples: int | None) -> bool:
    run = newest_run(runnable, pilot=True)
    return bool(run and run.header and run.end and (samples or 0) <= run.header.samples)
