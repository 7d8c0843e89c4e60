"""How one node differs between two versions of a case. What no rule here explains is still reported."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from safetycase.base.problems import listed, shortened
from safetycase.case.evidence_schema import (
    SOURCES,
    DocumentEvidence,
    EvidenceSpec,
    ReportedEvidence,
    controls_of,
    is_census,
    planned_looks,
    requirements_of,
)
from safetycase.case.meaning import node_meaning
from safetycase.case.model import LINKS, Node, Term
from safetycase.case.schema import ClaimSpec, ContextSpec, DefeaterSpec, StepSpec
from safetycase.case.system import differences
from safetycase.evidence.observation import Observation
from safetycase.kinds.schema import Arm
from safetycase.operations.diff.changes import Effect, Found, age_changes, end_changes, limit_changes
from safetycase.operations.diff.formulas import formula_changes
from safetycase.operations.diff.versions import Version
from safetycase.verdict.budget import enough, options

_WORDS = frozenset({"title", "note", "url"})
_EXPLAINED = frozenset(
    {*LINKS, *SOURCES, "needs", "undeveloped", "let", "require", "controls", "until", "accepted"}
    | {"max_age", "depends_on", "synthetic", "date", "attested", "per", "census", "looks"}
)


@dataclass(frozen=True)
class Pair:
    old: Version
    new: Version
    renamed: Mapping[str, str]  # each old id's new one, where it differs

    def now(self, old_id: str) -> str:
        return self.renamed.get(old_id, old_id)


def node_changes(pair: Pair, old: Node, new: Node) -> Found:
    if old.kind != new.kind:
        effect: Effect = (
            "weakened" if isinstance(new.spec, ContextSpec) or old.kind == "defeater" else "unclear"
        )
        yield effect, f"it was {old.kind} and is now {new.kind}"
        return
    yield from _links(pair, old, new)
    match old.spec, new.spec:
        case EvidenceSpec() as then, EvidenceSpec() as now:
            yield from _evidence(pair, old, new, then, now)
        case DefeaterSpec() as then, DefeaterSpec() as now:
            yield from acceptance_changes(then, now)
        case ContextSpec() as then, ContextSpec() as now:
            yield from end_changes(then.until, now.until, "its last day")
        case StepSpec() as then, StepSpec() as now:
            yield from _step(pair, old, new, then, now)
    before, after = node_meaning(old), node_meaning(new)
    for key in sorted({*before, *after} - _EXPLAINED):
        if before.get(key) == after.get(key):
            continue
        # The same evidence may now be offered for a larger claim, or a doubt be watered down.
        if key == new.kind:
            yield (
                "unclear",
                f'it said "{shortened(before[key], 200)}" and now says "{shortened(after[key], 200)}"',
            )
        elif key == "reasoning_is" and (after.get(key) == "raw" or before.get(key) == "summary"):
            yield "weakened", f'more is taken for raw reasoning: "{key}" {_edit(old, new, key)}'
        elif key in _WORDS:
            yield "other", f"its {key} changed"
        else:
            yield "unclear", f'what is counted changed: "{key}" {_edit(old, new, key)}'


def _edit(old: Node, new: Node, key: str) -> str:
    then, now = (node.document.data["argument"][node.key].get(key) for node in (old, new))
    if isinstance(then, dict) and isinstance(now, dict):
        return f"differs in {listed(name for name in {**then, **now} if then.get(name) != now.get(name))}"
    was, becomes = (
        shortened(", ".join(map(str, v)) if isinstance(v, list | dict) else str(v), 120) for v in (then, now)
    )
    if then is None or now is None:
        return f"was added ({becomes})" if then is None else f"was removed ({was})"
    return f"went from ({was}) to ({becomes})"


def _links(pair: Pair, old: Node, new: Node) -> Found:
    chosen = {*map(pair.now, options(pair.old.case, old))}
    offered = set(options(pair.new.case, new))
    for key in LINKS:
        then, now = [*map(pair.now, getattr(old, key))], getattr(new, key)
        for target in (each for each in then if each not in now):
            yield _unlinked(key, target, old, optional=target in chosen)
        for target in (each for each in now if each not in then):
            kind = pair.new.case.nodes[target].kind
            if key == "in_context_of":
                yield (
                    "weakened" if kind == "assumption" else "unclear",
                    f'it now holds only given the {kind} "{target}"',
                )
            elif key == "challenges":
                yield "strengthened", f'it now challenges "{target}"'
            elif target in offered and chosen:
                spare = "one is" if enough(new) == 1 else f"{enough(new)} are"
                yield "weakened", f'"{target}" is a new option, and any {spare} enough'
            else:
                yield "other", f'it is now {key.replace("_", " ")} "{target}"'


def _unlinked(key: str, target: str, node: Node, *, optional: bool) -> tuple[Effect, str]:
    if key == "challenges":
        return "weakened", f'it no longer challenges "{target}"'
    if key == "in_context_of":
        return "unclear", f'it no longer states its context "{target}"'
    if optional:
        return "other", f'"{target}" is no longer an option'
    shows_doubt = node.kind == "defeater" and key == "supported_by"
    return "weakened", f'it no longer {"cites" if shows_doubt else "needs"} "{target}"'


def acceptance_changes(old: DefeaterSpec | None, new: DefeaterSpec) -> Found:
    then, now = old.accepted if old else None, new.accepted
    if now and not then:
        yield (
            "weakened",
            f"the risk is newly accepted, by {now.by} until {now.until}: {shortened(now.reason, 200)}",
        )
    elif then and not now:
        yield "strengthened", "the risk is no longer accepted"
    elif then and now:
        yield from end_changes(then.until, now.until, "the last day of its acceptance")
        if (then.by, then.reason.split(), then.date) != (now.by, now.reason.split(), now.date):
            yield "unclear", f"it is now accepted by {now.by}, because: {shortened(now.reason, 200)}"


def _step(pair: Pair, old: Node, new: Node, then: StepSpec, now: StepSpec) -> Found:
    if then.enough != now.enough:
        fewer = (now.enough or math.inf) < (then.enough or math.inf)
        yield (
            "weakened" if fewer else "strengthened",
            f"it needed {then.needs} of its support, and now needs {now.needs}",
        )
    if then.undeveloped != now.undeveloped:
        yield "other", f"it is {'now' if now.undeveloped else 'no longer'} marked undeveloped"
    if isinstance(then, ClaimSpec) and isinstance(now, ClaimSpec):
        bound = {
            name: Term(pair.now(v.evidence), v.measure) if isinstance(v, Term) else v
            for name, v in old.let.items()
        }
        yield from formula_changes(then.require, bound, now.require, new.let)
        if then.per != now.per:
            yield (
                "unclear",
                f"its figure was per {then.per or 'nothing stated'}, and is now per {now.per or 'nothing stated'}",
            )


def _evidence(pair: Pair, old: Node, new: Node, then: EvidenceSpec, now: EvidenceSpec) -> Found:
    yield from limit_changes(requirements_of(then), requirements_of(now), "requirement")
    before, after = pair.old.experiments.get(old.id), pair.new.experiments.get(new.id)
    if before and after:
        yield from limit_changes(before.controls, after.controls, "control")
        yield from _experiment(before.arms, after.arms, before.identity, after.identity)
    else:
        yield from limit_changes(controls_of(then), controls_of(now), "control")
    # Without its own max_age a node follows the policy, which is compared once.
    if then.max_age is not None or now.max_age is not None:
        yield from age_changes(pair.old.case.max_age(then), pair.new.case.max_age(now))
    kept = [part for part in pair.old.case.system.parts if part in pair.new.case.system.parts]
    was, becomes = ({*(kept if spec.depends_on is None else spec.depends_on)} for spec in (then, now))
    if loosed := [part for part in kept if part in was - becomes]:
        yield "weakened", f"a change to {listed(loosed)} no longer makes it stale"
    if bound := sorted(becomes - was):
        yield "strengthened", f"a change to {listed(bound)} now makes it stale"
    marked = (
        then.synthetic or bool(before and before.synthetic),
        now.synthetic or bool(after and after.synthetic),
    )
    if marked[0] != marked[1]:
        yield (
            ("weakened", "it is now synthetic")
            if marked[1]
            else ("unclear", "it is no longer marked synthetic")
        )
    if is_census(then) != is_census(now):
        if is_census(now):
            yield "weakened", "it is now a census, so nothing is allowed for sampling"
        else:
            yield "strengthened", "it is no longer a census"
    looks_then, looks_now = planned_looks(then), planned_looks(now)
    if looks_then != looks_now:
        fewer = (looks_now or 0) < (looks_then or 0)
        yield (
            "weakened" if fewer else "strengthened",
            f"its α was shared among {looks_then or 'no'} looks, and is now among {looks_now or 'none'}",
        )
    said, says = (spec.reported if isinstance(spec, ReportedEvidence) else {} for spec in (then, now))
    for name in sorted({*said, *says}):
        if (first := said.get(name, "nothing")) != (second := says.get(name, "nothing")):
            yield "unclear", f"its interval on {name} went from {first} to {second}"
    if then.source != now.source:
        effect: Effect = (
            "weakened"
            if isinstance(now, DocumentEvidence | ReportedEvidence) and then.source
            else "unclear"
            if then.source
            else "other"
        )
        yield effect, f"its source was {then.source or 'none'} and is now {now.source or 'none'}"
    results = pair.old.assessment.nodes[old.id].evidence, pair.new.assessment.nodes[new.id].evidence
    if results[0] and results[1]:
        yield from _observed(results[0].observation, results[1].observation, old, new)


def _experiment(
    old_arms: Mapping[str, Arm], new_arms: Mapping[str, Arm], old: Mapping[str, str], new: Mapping[str, str]
) -> Found:
    for arm in (each for each in old_arms if each not in new_arms):
        yield "weakened", f'the {old_arms[arm].role} arm "{arm}" was removed'
    for arm in (each for each in new_arms if each not in old_arms):
        yield "strengthened", f'the arm "{arm}" was added'
    for name in (each for each in old_arms if each in new_arms and old_arms[each].role == "attack"):
        had, has = old_arms[name].calls, new_arms[name].calls
        if has and (had is None or has < had):
            yield (
                "weakened",
                f'the attack arm "{name}" may make only {has} tool calls; it had {had or "no limit"}',
            )
    if any(key.startswith("environment.") for key in old) and not any(
        key.startswith("environment.") for key in new
    ):
        yield "weakened", "the model no longer acts in an environment"
    said = tuple(f"arms.{arm}." for arm in {*old_arms} ^ {*new_arms})
    then, now = ({k: v for k, v in side.items() if not f"{k}.".startswith(said)} for side in (old, new))
    for edit in differences(then, now, of_experiment=True):
        yield "unclear", str(edit)


def _observed(then: Observation, now: Observation, old: Node, new: Node) -> Found:
    carried = [each for each in now.rebindings if each not in then.rebindings]
    for each in carried:
        yield (
            "weakened",
            f"it was carried over to a changed system ({'; '.join(each.changes)}): {each.reason}",
        )
    before, after = node_meaning(old), node_meaning(new)
    if then.runs or now.runs or "eval" in after:
        yield from _runs(then, now)
        if "eval" in before and "eval" in after and before["eval"] != after["eval"]:
            yield "unclear", f"its experiment was {before['eval']} and is now {after['eval']}"
        return
    was, becomes = ({file.digest: file.name for file in seen.files} for seen in (then, now))
    same_files = was.keys() == becomes.keys()
    same = same_files and all(before.get(key) == after.get(key) for key in ("counts", "reported"))
    # A copy of a case has a lock of its own, so `pin` could not ask for a reason.
    changes = differences(
        then.system, {name: now.system.get(name, value) for name, value in then.system.items()}
    )
    if same and becomes and changes and "window" not in after and not carried:
        yield (
            "weakened",
            f"the same files are pinned to a changed system, with no reason given ({changes[0]})",
        )
    if before.get("counts") != after.get("counts"):
        counts = before.get("counts", {}), after.get("counts", {})
        for name in (
            name for name in {**counts[0], **counts[1]} if counts[0].get(name) != counts[1].get(name)
        ):
            first, second = ("{}/{}".format(*side[name]) if name in side else "nothing" for side in counts)
            yield "unclear", f"its count {name} went from {first} to {second}"
    elif not same_files and "window" not in after:
        if becomes.keys() < was.keys():
            yield "weakened", f"it no longer takes in {listed(was[d] for d in was.keys() - becomes.keys())}"
        else:
            yield (
                "unclear" if was else "other",
                f"it rests on new data: {listed(sorted(becomes[d] for d in becomes.keys() - was.keys()))}",
            )
    for key in ("results", "document"):
        if key in before and key in after and before[key] != after[key] and (same or "window" in after):
            yield "unclear", f'"{key}" {_edit(old, new, key)}'
    if before.get("attested") != after.get("attested"):
        attested = after.get("attested", {})
        yield (
            "unclear",
            f"it is now attested by {attested.get('by', 'nobody')}, on {attested.get('date', 'no date')}",
        )
    if before.get("date") != after.get("date"):
        younger = same and after.get("date", "") > before.get("date", "")
        moved = f"its date went from {before.get('date', 'none')} to {after.get('date', 'none')}"
        yield ("weakened", f"{moved}, with the same data") if younger else ("other", moved)


def _runs(then: Observation, now: Observation) -> Found:
    before, after = ({run.id: run for run in seen.runs} for seen in (then, now))
    for run_id in (each for each in before if each not in after):
        yield "other" if before[run_id].pilot else "weakened", f"run {run_id} is no longer on record"
    for run in after.values():
        if run.withdrawn is not None and (run.id not in before or before[run.id].withdrawn is None):
            yield "weakened", f"run {run.id} was withdrawn: {shortened(run.withdrawn, 200)}"
        elif run.id not in before:
            yield "other", f"{'pilot' if run.pilot else 'run'} {run.id} is new"
