"""Makes a run ready: its header and its work. This calls no model and writes nothing."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version

from safetycase.base import clock
from safetycase.base.problems import InputError, command, suggest
from safetycase.evidence.runs.analysis import analyses
from safetycase.evidence.runs.runnable import Runnable
from safetycase.kinds.adaptive import SELECTED
from safetycase.kinds.interface import Batch, Program, in_role
from safetycase.kinds.schema import MOST_SAMPLES
from safetycase.models.providers import key_for
from safetycase.monitors.measured import used_other_prompt
from safetycase.records.facts import HOST
from safetycase.records.runs import Header, StoredRun, new_id
from safetycase.runner.kinds.samplers import sampler_of
from safetycase.runner.ladder.choice import climbs, depths_of, levels_after, new_climb
from safetycase.runner.ladder.climb import Climb
from safetycase.runner.ladder.levels import Levels
from safetycase.runner.rescoring import rescored, run_to_rescore
from safetycase.runner.setup import Setup
from safetycase.runner.tasks.strata import check_strata_drawn
from safetycase.runner.tasks.supply import best_guess
from safetycase.tables.values import fold

_GROUPING = (
    "id",
    "item",
    "row",
    "arm",
    "depth",
    "target",
    "task",
    "channel",
    "served_model",
    "fingerprint",
    HOST,
)
Work = Sequence[Batch] | Program
PILOT_SAMPLES = 20  # a full-sized pilot would use up the tasks that the real run should be the first to see


@dataclass(frozen=True)
class Prepared:
    """A run that is ready to start or to go on."""

    runnable: Runnable
    setup: Setup
    work: Sequence[Batch] | Program
    header: Header
    resumes: StoredRun | None
    extends: StoredRun | None = None  # then the header is that of the extension
    climb: "Prepared | None" = None  # the pilot that must find its levels first; until then they are a guess

    @property
    def run_header(self) -> Header:
        return (self.extends and self.extends.header) or self.header

    @property
    def sizes(self) -> dict[str, int]:
        """The samples of each arm, less those that a run took before it was extended."""
        return {arm: max(0, size - self.header.first) for arm, size in self.header.sizes.items()}

    @property
    def probes(self) -> dict[str, bool]:
        """Each part that is called, and whether any request switches its thinking off."""
        off = {ask.part for batch in self.batches for ask in batch.asks if not ask.thinking}
        if any(arm.thinking is False for arm in self.runnable.experiment.arms.values()):
            off.add(str(self.runnable.experiment.tested))
        return {name: name in off for name in self.setup.clients}

    @property
    def batches(self) -> Sequence[Batch]:
        return () if isinstance(self.work, Program) else self.work

    @property
    def sized(self) -> bool:
        """A program that is not told how many samples to take may take any number."""
        return not isinstance(self.work, Program) or self.setup.asked is not None

    def lacks(self) -> Iterator[InputError]:
        """The keys that the run needs and that are not set."""
        for name, client in self.setup.clients.items():
            try:
                key_for(name, client.part)
            except InputError as error:
                yield error

    @property
    def seen_before(self) -> int:
        """How many of its tasks earlier runs have drawn."""
        header, pool = self.header, self.setup.pool
        if pool is None or self.extends:
            return 0
        return max(0, min(header.samples, header.offset + header.samples - pool))

    @property
    def planned(self) -> int:
        return sum(self.sizes.values())


def newest_run(runnable: Runnable, *, pilot: bool) -> StoredRun | None:
    """Return the last run of today's experiment and system, unless it was withdrawn or used an earlier prompt."""
    same = [
        run
        for run in runnable.runs
        if run.header and run.header.pilot == pilot and not runnable.changes(run.header)
    ]
    usable = same and not same[-1].withdrawal and not used_other_prompt(runnable, same[-1])
    return same[-1] if usable else None


def prepare(runnable: Runnable, samples: int | None, *, pilot: bool, more: int | None = None) -> Prepared:
    """Goes on with the newest run if that is unfinished and is this very run; otherwise plans a new one."""
    runnable.check_measures()
    spec, newest = runnable.experiment.spec, newest_run(runnable, pilot=pilot)
    last = newest and (newest, *newest.extensions)[-1]
    if last and (header := last.header) and not last.end and runnable.design.output is None:
        in_units = bool(header.stop or (pilot and spec.stop))
        depths = depths_of(runnable, header)
        setup, work = _set_up(
            runnable,
            header.samples,
            header.seed,
            header.offset,
            in_units=in_units,
            pilot=pilot,
            depths=depths,
        )
        if header.rescores:
            source = next((run for run in runnable.runs if run.id == header.rescores and run.end), None)
            source = None if source and used_other_prompt(runnable, source) else source
            work = (source and not isinstance(work, Program) and rescored(source, work)) or []
        size = depths.tasks if isinstance(depths, Climb) else header.samples
        if samples in (None, size) and [*_sizes(work).items()] == [*header.sizes.items()]:
            if more and not header.stop:
                raise _fixed_size(runnable, last)
            return Prepared(runnable, setup, work, header, last, None if last is newest else newest)
    if more:
        return _extension(runnable, newest, more)
    if not pilot and (again := _rescoring(runnable, samples)):
        return again
    # Each run takes tasks that no earlier one has seen, for as long as there are any.
    offset = max((run.header.offset + run.tasks for run in runnable.runs if run.header), default=0)
    asked = samples or (min(spec.samples or PILOT_SAMPLES, PILOT_SAMPLES) if pilot else spec.samples)
    if climbs(runnable):
        return _on_ladder(runnable, asked, offset, pilot=pilot)
    setup, work = _set_up(runnable, asked, runnable.seed, offset, in_units=bool(spec.stop), pilot=pilot)
    if spec.stop and not pilot:
        setup, work = _in_whole_units(runnable, setup, work)
    return Prepared(runnable, setup, work, _header(runnable, setup, work), None)


def _on_ladder(runnable: Runnable, asked: int | None, offset: int, *, pilot: bool) -> Prepared:
    """Prepare a pilot that climbs, or a run at the levels that the latest pilot of this system found."""
    depths: Climb | Levels
    first = None
    if pilot:
        depths = new_climb(runnable, asked or PILOT_SAMPLES)
    elif (last := newest_run(runnable, pilot=True)) and last.end:
        depths = levels_after(runnable, last, asked)
    else:
        first, depths = prepare(runnable, None, pilot=True), levels_after(runnable, None, asked)
    in_units = bool(runnable.experiment.spec.stop)
    setup, work = _set_up(
        runnable, depths.samples, runnable.seed, offset, in_units=in_units, pilot=pilot, depths=depths
    )
    if first:
        setup.remarks.append("a pilot will first climb to find the levels, so the size of the run is a guess")
    else:
        setup.remarks.append(str(depths))
    return Prepared(runnable, setup, work, _header(runnable, setup, work), None, climb=first)


def _rescoring(runnable: Runnable, samples: int | None) -> Prepared | None:
    if (run := run_to_rescore(runnable)) is None or (then := run.header) is None:
        return None
    setup, work = _set_up(
        runnable, samples or runnable.experiment.spec.samples, then.seed, then.offset, in_units=False
    )
    seeds = runnable.seed, runnable.experiment.spec.seed
    same = then.seed in seeds and [*_sizes(work).items()] == [*then.sizes.items()]
    if not same or isinstance(work, Program) or (batches := rescored(run, work)) is None:
        return None
    # Its samples are as old as the run that took them.
    setup.data_date = setup.data_date or then.data_date or then.started.date()
    setup.remarks.append(
        f"only a threshold has changed, so it takes the scores of run {run.id}, as a further try"
    )
    header = _header(runnable, setup, batches).model_copy(update={"rescores": run.id})
    return Prepared(runnable, setup, batches, header, None)


def _header(runnable: Runnable, setup: Setup, work: Work) -> Header:
    spec, pilot, sizes = runnable.experiment.spec, setup.pilot, _sizes(work)
    system = dict(runnable.identity)
    for part in runnable.case.system.parts.keys() - set(runnable.parts):
        with suppress(InputError):  # for the record only: this run is not bound to it
            system |= runnable.case.system.identity([part], runnable.cache.digest)
    started = clock.now()
    facts = {"guess": best_guess(setup.tasks)} if runnable.design.guessable else {}
    return Header(
        format=2,
        id=new_id(started),
        started=started,
        file=runnable.experiment.path.name,
        tool=f"safetycase {version('safetycase')}",
        experiment=dict(runnable.experiment.identity),
        system=dict(sorted(system.items())),
        parts=runnable.parts,
        samples=max(sizes.values()),
        sizes=sizes,
        seed=runnable.seed,
        offset=setup.offset,
        stop=None if pilot else spec.stop,
        pilot=pilot,
        synthetic=spec.synthetic
        or runnable.spec.synthetic
        or any(setup.part(p).synthetic for p in runnable.experiment.called(runnable.case.system)),
        required=tuple(each.text for each in runnable.spec.require),
        controls=tuple(each.text for each in runnable.controls),
        analyses=analyses(runnable),
        previous=tuple(run.id for run in runnable.runs),
        data_date=setup.data_date,
        facts=facts | (setup.depths.facts if setup.depths else {}),
        development=setup.development,
    )


def _extension(runnable: Runnable, run: StoredRun | None, more: int) -> Prepared:
    """Only the newest run can go on: to pick among several would be to try again at no cost."""
    name = runnable.node.id
    if run is None or run.header is None or not run.end:
        hint = f"start one: {command('run', runnable.case.name, name)}"
        current = [each for each in runnable.runs if each.header and not runnable.changes(each.header)]
        if current and used_other_prompt(runnable, current[-1]):
            raise InputError(f"run {current[-1].id} gave its monitor a prompt in an earlier layout", hint)
        raise InputError(f'"{name}" has no finished run of the system as it now stands', hint)
    if not run.header.stop:
        raise _fixed_size(runnable, run)
    if faulty := next((each for each in runnable.runs if each.fault and not each.withdrawal), None):
        raise InputError(f"run {faulty.id} cannot be trusted: {faulty.fault}", "restore it, or withdraw it")
    if (asked := run.tasks + more) > MOST_SAMPLES:
        raise InputError(f"the run would have over {MOST_SAMPLES:,} tasks", "ask for fewer")
    depths = depths_of(runnable, run.header)
    setup, work = _set_up(runnable, asked, run.header.seed, run.header.offset, in_units=True, depths=depths)
    setup, work = _in_whole_units(runnable, setup, work)
    sizes = _sizes(work)
    if list(sizes) != list(run.header.sizes):
        raise InputError(f"the arms are not in the order of run {run.id}", "restore their order")
    if max(sizes.values()) <= run.tasks:
        message = f"run {run.id} has taken all {run.tasks:,} of its tasks, and none is asked twice"
        raise InputError(message, "add tasks, and run it afresh")
    changes = {"id": f"more-{len(run.extensions) + 1}", "started": clock.now(), "previous": (run.id,)}
    changes |= {"first": run.tasks, "samples": max(sizes.values()), "sizes": sizes}
    return Prepared(runnable, setup, work, run.header.model_copy(update=changes), None, run)


def _fixed_size(runnable: Runnable, run: StoredRun) -> InputError:
    return InputError(
        f'run {run.id} of "{runnable.node.id}" has a fixed size, and adding samples would void its confidence',
        'put "stop: decided" in the experiment and run it afresh; that run can be extended',
    )


def _in_whole_units(runnable: Runnable, setup: Setup, work: Work) -> tuple[Setup, Work]:
    """A run that stops when decided starts at the first row of a unit, and its budget ends at the last of one."""
    if isinstance(work, Program):
        hint = 'remove "stop": a program takes all its samples at once'
        raise InputError(f'"{runnable.node.id}" cannot stop when decided', hint)
    recipe = runnable.design.recipe
    if computed := [name for name in recipe.unit if fold(name) in recipe.columns]:
        message = f'"{runnable.node.id}" cannot stop when decided, as its unit "{computed[0]}" is computed'
        raise InputError(message, 'make it a column of the tasks, or remove "stop"')
    if setup.order is None:
        return setup, work
    start, budget = setup.order.next_start(setup.offset), max(_sizes(work).values())
    end = setup.order.next_start(start + budget)
    if (start, end) == (setup.offset, setup.offset + budget):
        return setup, work
    return _set_up(runnable, end - start, setup.seed, start, in_units=True)


def _set_up(
    runnable: Runnable,
    samples: int | None,
    seed: int,
    offset: int,
    *,
    in_units: bool,
    pilot: bool = False,
    depths: Climb | Levels | None = None,
) -> tuple[Setup, Work]:
    experiment, design = runnable.experiment, runnable.design
    earlier = [run.header for run in runnable.runs if run.header]
    setup = Setup(
        runnable.case, experiment, samples, seed, offset, pilot=pilot, earlier=earlier, depths=depths
    )
    setup.until_decided = design.recipe if in_units else None
    work = sampler_of(experiment)(setup, experiment.spec)
    if isinstance(work, Program):
        return setup, work
    batches = list(work)
    if experiment.tasks:
        known = {*_GROUPING, *design.groups, *setup.tasks.task(0).fields, *design.recipe.columns}
        for name in (*design.recipe.by, *design.recipe.unit):
            if fold(name) not in known:
                hint = suggest(name, known, "the columns")
                raise InputError(f'the tasks have no column "{name}" to group by', hint)
        if not pilot:
            sizes = [setup.sizes[arm] for arm in in_role(experiment.arms, "attack") if arm != SELECTED]
            check_strata_drawn(
                setup.tasks, design.recipe, range(offset, offset + min(sizes or [max(setup.sizes.values())]))
            )
    return setup, batches


def _sizes(work: Sequence[Batch] | Program) -> dict[str, int]:
    return {each.arm: each.size for each in ([work] if isinstance(work, Program) else work)}
