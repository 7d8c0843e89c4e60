"""An evidence node with an experiment: what would be measured now, and which stored runs are about it."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from safetycase.base.files import relative, shown
from safetycase.base.problems import InputError
from safetycase.case.evidence_schema import ExperimentEvidence
from safetycase.case.measured import measures_wanted, out_of_range, undefined
from safetycase.case.model import Case, Node
from safetycase.case.system import Change, differences, within
from safetycase.evidence.cache import Cache
from safetycase.evidence.history.questions import digested
from safetycase.evidence.runs.rows import ranges
from safetycase.kinds.experiment import Experiment, load_experiment
from safetycase.kinds.interface import Design
from safetycase.measures.definitions import RowSpec
from safetycase.measures.g_mean import with_factors
from safetycase.measures.requirement import Requirement, parse_requirement
from safetycase.records.runs import Header, StoredRun, read_runs

_SCORING = ("threshold", "view", "sees")


@dataclass(frozen=True)
class Runnable:
    """Any of its properties may raise `InputError`."""

    case: Case
    node: Node
    spec: ExperimentEvidence
    cache: Cache

    @cached_property
    def experiment(self) -> Experiment:
        path = self.node.path(self.spec.eval)
        return self.cache.get(
            ("experiment", path.absolute()), lambda: load_experiment(path, self.cache.digest)
        )

    @cached_property
    def parts(self) -> tuple[str, ...]:
        return self.experiment.parts(self.case.system, self.spec.depends_on)

    @cached_property
    def identity(self) -> dict[str, str]:
        return self.case.system.identity(self.parts, self.cache.digest)

    @property
    def generates_tasks(self) -> bool:
        return bool((tasks := self.experiment.tasks) and tasks.generate)

    @property
    def seed(self) -> int:
        """For a new run. Experiments with one generator and one seed would share their tasks, so each has its own."""
        spec = self.experiment.spec
        if "seed" in spec.model_fields_set or not self.generates_tasks:
            return spec.seed
        return zlib.crc32(relative(self.experiment.path, self.case.path.parent).encode())

    @cached_property
    def design(self) -> Design:
        self.experiment.parts(self.case.system, ())
        return self.experiment.design(self.case.system).extended(self.spec)

    def design_then(self, header: Header | None, keys: RowSpec) -> Design:
        """With the threshold and view of that run, so that a monitor which failed is still seen to have."""
        system = self.case.system
        if header is None:
            return self.experiment.design(system).extended(keys)
        parts = {
            name: {k: v for k, v in part.items() if k not in _SCORING} for name, part in system.parts.items()
        }
        for name, key in product(parts, _SCORING):
            if f"{name}.{key}" in header.system:
                parts[name][key] = header.system[f"{name}.{key}"]
        return self.experiment.design(replace(system, parts=parts)).extended(keys)

    @cached_property
    def controls(self) -> tuple[Requirement, ...]:
        """A control of the user's replaces the kind's on that measure; so does a stricter requirement."""
        own = (*self.experiment.spec.controls, *self.spec.controls)
        built_in = (parse_requirement(text) for text in self.design.controls)
        replaced = {(each.measure, each.at_most) for each in own}
        kept = [
            control
            for control in built_in
            if (control.measure, control.at_most) not in replaced
            and not any(each.implies(control) for each in self.spec.require)
        ]
        return (*kept, *own)

    @cached_property
    def runs(self) -> list[StoredRun]:
        """Its runs, oldest first. Other experiments in the folder have their own; renaming the file loses none."""
        folder, name = self.experiment.runs_folder, self.experiment.path.name
        stored = self.cache.get(("runs", folder.absolute()), lambda: read_runs(folder, self.cache.digest))
        identity = self.experiment.identity

        def belongs(run: StoredRun) -> bool:
            if run.file in (name, None) or not run.header:
                return run.file in (name, None)
            renamed = (
                run.header.experiment.get("kind") == identity["kind"]
                and not (folder.parent / run.header.file).exists()
            )
            return renamed or run.header.experiment == identity

        own = {
            each
            for run in filter(belongs, stored)
            for each in (run.id, *(run.header.previous if run.header else ()))
        }
        return [run for run in stored if run.id in own]

    def changes(self, header: Header) -> list[Change]:
        """How the experiment and the system now differ from those of a run."""
        parts = list(self.parts)
        if self.spec.depends_on is None:
            parts += [part for part in header.parts if part not in self.case.system.parts]
        then = within(header.system, parts)
        return [*differences(then, self.identity), *self.experiment.edits_since(header.experiment)]

    def setting(self, header: Header | None = None) -> dict[str, str]:
        """Return the system and the experiment as the ledger stores them: today's, or those of a run."""
        setting = digested(self.identity) | digested(self.experiment.identity, "experiment ")
        for change in self.changes(header) if header else ():
            old = digested({change.name: change.old or ""}, "experiment " if change.of_experiment else "")
            setting = {k: v for k, v in setting.items() if k not in old} | ({} if change.old is None else old)
        return setting

    @property
    def scores_recordings(self) -> bool:
        """Whether the experiment scores transcripts that the user already has."""
        return any(name.startswith(self.design.recordings) for name in self.experiment.identity)

    def check_measures(self) -> None:
        """Only the experiment knows its measures, so the case's lint could not check their names."""
        known = ranges(self.design)
        wanted = self.cache.get(("wanted", self.case), lambda: measures_wanted(self.case))
        requirements = (*self.spec.require, *self.controls)
        names = [*(each.measure for each in requirements), *sorted(wanted.get(self.node.id, ()))]
        problems = [undefined(name, known) for name in names]
        problems += [
            out_of_range(each, known[each.measure]) for each in requirements if each.measure in known
        ]
        if problem := next(filter(None, problems), None):
            raise InputError(
                f'{problem.message} ("{self.node.id}", {shown(self.experiment.path)})', problem.hint
            )
        if self.spec.by:
            self._check_strata(names)

    def _check_strata(self, names: list[str]) -> None:
        """Refuse a `by` on the node that the kind's measures would ignore, as they take theirs from the experiment."""
        spec = self.experiment.spec.model_copy(update={"by": self.spec.by})
        split = self.experiment.kind.design(spec, self.case.system).recipe.measures
        for name in sorted(split.keys() & with_factors(names, self.design.recipe)):
            by = self.design.recipe.measures[name].by
            if by is not None and (ignored := {*(split[name].by or ())} - {*by}):
                raise InputError(
                    f'"by: {min(ignored)}" on "{self.node.id}" would not split its {name}',
                    f'move "by" to {shown(self.experiment.path)}',
                )
