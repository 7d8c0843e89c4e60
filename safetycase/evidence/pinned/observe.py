"""Observes evidence that was made elsewhere: compares it with its pin, and measures it."""

import datetime as dt
from contextlib import suppress
from dataclasses import replace

from safetycase.base import actions
from safetycase.base.activity import doing
from safetycase.base.doubts import Rule
from safetycase.base.fields import days_after
from safetycase.base.problems import InputError, Problem, command, counted, listed
from safetycase.case.evidence_schema import (
    CountsEvidence,
    DocumentEvidence,
    ReportedEvidence,
    ResultsEvidence,
    controls_of,
    stated_date,
    window_days,
)
from safetycase.case.guard_evidence import GuardLogEvidence, is_rolling
from safetycase.case.measured import measures_wanted, recipe_key
from safetycase.case.system import worded
from safetycase.evidence.case_records import lock_of
from safetycase.evidence.clues import Clues
from safetycase.evidence.doubts.ages import time_columns
from safetycase.evidence.doubts.scene import Setting
from safetycase.evidence.files.paths import Located
from safetycase.evidence.files.results import ResultSet
from safetycase.evidence.labels.judged import JudgedRows, labels_for
from safetycase.evidence.measurement import illustrated, measure_rows
from safetycase.evidence.models import other_models
from safetycase.evidence.observation import Measured, Observation
from safetycase.evidence.pinned.guard_rows import identified_parts, needs_pin
from safetycase.evidence.pinned.guard_windows import earlier_windows
from safetycase.evidence.pinned.live import look_on
from safetycase.evidence.pinned.log_ages import without_damage
from safetycase.evidence.pinned.named_models import named_models
from safetycase.evidence.pinned.shared_counts import SharedCounts, without_limits
from safetycase.evidence.pinned.sources import Pinnable
from safetycase.evidence.pinned.thresholds import other_threshold, written_threshold
from safetycase.measures.tally import Counted, RateTally
from safetycase.records.ledger import contents_digest
from safetycase.records.pins import Pin
from safetycase.stats.rounding import exact_percent


def observe_pinnable(source: Pinnable, as_of: dt.date, *, detail: bool) -> Observation:
    case, spec = source.case, source.spec
    seen = Observation(
        date=stated_date(spec),
        controls=controls_of(spec),
        synthetic=spec.synthetic,
    )
    try:
        pin = lock_of(case, source.cache).pins.get(source.node.id)
        files, absent = source.locate()
        if absent and not files and pin is None:
            return replace(seen, missing=absent[0])
        seen = replace(seen, invalid=tuple(absent), files=tuple(map(source.seen, files)))
        if not isinstance(spec, DocumentEvidence):
            seen = replace(seen, contents=contents_digest(source.contents(files)[0]))
        seen = _unpinned(source, seen) if pin is None else _pinned(source, pin, files, seen)
        if isinstance(spec, ResultsEvidence) and not absent:
            return (_with_look if spec.looks else _with_window)(source, files, seen, as_of, detail)
    except InputError as error:
        return replace(seen, invalid=(*seen.invalid, error.problem))
    if isinstance(spec, DocumentEvidence) and spec.attested:
        return replace(seen, method=f"A judgement by {spec.attested.by}, recorded in {spec.document}.")
    if isinstance(spec, ReportedEvidence):
        intervals = {name: Counted({"": each.tally}) for name, each in spec.reported.items()}
        said = (
            f"{name} from {exact_percent(each.lower)} to {exact_percent(each.upper)}, "
            f"at {exact_percent(each.confidence)} confidence"
            for name, each in spec.reported.items()
        )
        return replace(
            seen, measured=Measured(intervals), method=f"As its authors reported: {'; '.join(said)}."
        )
    if not isinstance(spec, CountsEvidence):
        return seen
    counts = {
        name: Counted({"": RateTally.of(c.events, c.total - c.events)}) for name, c in spec.counts.items()
    }
    method = f"Reported counts, taken as {'the whole population' if spec.census else 'independent samples'}."
    return replace(seen, measured=Measured(counts), method=method)


def observe_window(source: Pinnable, day: dt.date) -> Observation:
    """Return what live logs came to on a past day, whatever was pinned.

    A damaged line must not hide a failure, so a window that has one is judged on its other lines. Logs that
    still cannot be read give no measures.
    """
    spec = source.results_spec
    seen, observed = Observation(controls=spec.controls), _with_look if spec.looks else _with_window
    with suppress(InputError):
        files, absent = source.locate()
        if absent:
            return seen
        with suppress(InputError):
            return observed(source, files, seen, day, False)
        # These rows get a cache of their own, so that they can never stand in for the whole file.
        apart = source.cache.apart("intact logs")
        intact = [without_damage(file, spec.time or "") for file in files]
        return observed(replace(source, cache=apart), intact, seen, day, False)
    return seen


def _unpinned(source: Pinnable, seen: Observation) -> Observation:
    if not needs_pin(source.spec, source.case.system):
        return seen
    pin = command("pin", source.case.name, source.node.id)
    if source.case.system:
        hint = "if this is the system that was measured, pin it"
        return replace(
            seen,
            changed=(
                Problem("it is not pinned to the system", hint, pin, "unpinned").offering(actions.Pin()),
            ),
        )
    message = f'"{source.node.id}" is not pinned, so a changed file would go unnoticed'
    return replace(seen, warnings=(Problem(message, f"run: {pin}", code="unpinned"),)) if seen.files else seen


DROPPED_PART = Rule(
    "dropped-part",
    "seen",
    'A part has changed since the pin, and "depends_on" has stopped naming it.',
    "Narrowing depends_on after a change would carry old evidence over in silence. Measure the new system, or "
    "record why the part cannot matter with safetycase pin CASE ID --reason.",
)


def _pinned(source: Pinnable, pin: Pin, files: list[Located], seen: Observation) -> Observation:
    words = ("pin", source.case.name, source.node.id)
    explained = command(*words, "--reason", "...")
    seen = replace(seen, pinned=pin.date, rebindings=pin.rebindings, system=pin.system)
    contents, names = source.contents(files)
    kept = contents.keys() & pin.contents.keys()
    altered = {
        "changed": [
            key for key in kept if (contents[key], names.get(key)) != (pin.contents[key], pin.names.get(key))
        ],
        "gone": pin.contents.keys() - kept,
        "new": contents.keys() - kept,
    }
    if how := "; ".join(f"{verb}: {listed(sorted(keys), 4)}" for verb, keys in altered.items() if keys):
        hint = "restore what was pinned or, if this is new evidence, check its date and pin it"
        problem = Problem(
            f"it is not what was pinned ({how})", hint, command(*words), "not-as-pinned"
        ).offering(actions.Pin())
        seen = replace(seen, invalid=(*seen.invalid, problem))
    if changes := source.changes_since(pin):
        hint = "measure the new system or, if the change cannot matter, say why"
        if window_days(source.spec):
            hint = 'set "since" to the first day of the new system and pin again or, if the change cannot matter, say why'
        message = f"the system has changed since it was pinned: {worded(changes)}"
        return replace(
            seen,
            changed=(
                Problem(message, hint, explained, "system-changed").offering(actions.Pin(needs_reason=True)),
            ),
        )
    if not how and (redated := source.redated(pin)):
        hint = "restore the date and measure again or, if the old date was a mistake, say so"
        message = f"the results are those that were pinned, but {redated[0]}"
        return replace(
            seen,
            changed=(Problem(message, hint, explained, "redated").offering(actions.Pin(needs_reason=True)),),
        )
    if left_out := source.changes_left_out(pin):
        message = (
            f'"{source.node.id}" was pinned to a part that "depends_on" now leaves out, and {left_out[0]}'
        )
        return replace(
            seen,
            warnings=(
                DROPPED_PART.doubt(message, "if that cannot matter, say why", explained).offering(
                    actions.Pin(needs_reason=True),
                    plain="a part of the system has changed since the pin, and the evidence has stopped naming that part",
                ),
            ),
        )
    return seen


def _with_look(
    source: Pinnable, files: list[Located], seen: Observation, as_of: dt.date, detail: bool
) -> Observation:
    """Only a look can pass the evidence, but the newest window can fail it on any day."""
    look = _with_results(source, files, seen, as_of, detail)
    if look.missing or not look.date:
        return look
    rolling = replace(source, spec=source.spec.model_copy(update={"looks": None}))
    latest = _with_results(rolling, files, seen, as_of, detail=False)
    last_day = look_on(source.results_spec, look.date, as_of).last_day
    return replace(
        look,
        latest=latest.measured,
        changed=(*dict.fromkeys((*look.changed, *latest.changed)),),
        last_day=last_day,
    )


def _with_window(
    source: Pinnable, files: list[Located], seen: Observation, as_of: dt.date, detail: bool
) -> Observation:
    """Return the results and, for a guard's log whose window has rolled, what is known of the earlier windows."""
    spec, now = source.spec, _with_results(source, files, seen, as_of, detail)
    if not (isinstance(spec, GuardLogEvidence) and is_rolling(spec) and now.date) or now.missing:
        return now
    wanted = {*measures_wanted(source.case).get(source.node.id, ()), *(each.measure for each in spec.require)}
    if wanted <= spec.exact_measures:  # these spend no α
        return now
    if not (earlier := earlier_windows(spec, source.node.document.path, files, source.read, now.date)):
        return now
    first_end, now = days_after(now.date, -earlier), replace(now, earlier_windows=earlier)
    with suppress(InputError):  # old logs may have been deleted
        first = _with_results(source, files, seen, first_end, detail=False)
        return now if first.missing else replace(now, first_window=first.measured)
    return now


def _with_results(
    source: Pinnable, files: list[Located], seen: Observation, as_of: dt.date, detail: bool
) -> Observation:
    spec, system = source.results_spec, source.case.system
    changed = other_threshold(spec.monitor, system, source.parts)
    # Cases that share results, and ask the same of them, have them read and counted once.
    asked = (
        tuple(files),
        spec.results if isinstance(spec, GuardLogEvidence) else None,  # they say which lost files matter
        recipe_key(spec, system),
        (spec.rows, spec.explode, spec.decimal, spec.join, spec.reading, spec.time),
        (spec.window, spec.since, spec.looks, spec.every, source.case.max_age(spec), as_of)
        if spec.window
        else None,
    )

    def counting(*, texts: bool = False) -> tuple[ResultSet, str] | Problem:
        key = ("counting", *asked, texts)
        return source.cache.get(key, lambda: source.counting(files, as_of, detail=texts))

    if isinstance(found := counting(), Problem):
        return replace(seen, missing=found)
    rows, method = found
    labels = labels_for(source.case, rows, source.cache)

    def has_times() -> bool:
        counting()
        return bool(list(time_columns(Clues(rows.table))))

    setting = _setting(source, rows, as_of, timed=source.cache.get(("timed", *asked), has_times))

    def no_counts() -> SharedCounts:
        counting()  # tells the cache which files the counts rest on, so that they are made again when those change
        return SharedCounts()

    def count(setting: Setting) -> Measured:
        doing(f'checking {counted(rows.table.size, "row")} of "{source.node.id}"')
        judged = JudgedRows(rows, labels) if rows.recipe.labels else None
        return measure_rows(rows.table, rows.recipe, setting=setting, judged=judged)

    def with_examples() -> Measured:
        shown = counting(texts=True)
        return (
            measured if isinstance(shown, Problem) else illustrated(measured, shown[0], spec.require, labels)
        )

    key = (*asked, without_limits(setting), *(line.id for line in labels.lines))
    measured = source.cache.get(("counted", *key), no_counts).get(setting, count)
    if detail:
        measured = source.cache.get(("illustrated", *key, setting.required, spec.require), with_examples)
    # Results are as old as their oldest log; but before the newest one was written, they did not exist.
    newest = max(rows.dates, default=as_of)
    names = listed((file.name for file in seen.files), 3)
    return replace(
        seen,
        date=newest if newest > as_of else min(rows.dates, default=spec.date),
        measured=measured,
        changed=(*seen.changed, *other_models(rows.models, system, source.parts), *changed),
        method=method or f"{counted(measured.rows, 'row')} of results from {names}.",
        notes=rows.notes,
        named_models=named_models(rows, system, source.parts) | identified_parts(spec, system),
        warnings=(
            *seen.warnings,
            *rows.warnings,
            *written_threshold(spec.monitor, system, source.parts),
        ),
    )


def _setting(source: Pinnable, results: ResultSet, as_of: dt.date, *, timed: bool) -> Setting:
    case, spec = source.case, source.results_spec
    own_unit = results.summed or (isinstance(spec, GuardLogEvidence) and not spec.unit)
    setting = replace(Setting.of(case, source.node, spec, source.parts, source.cache), own_unit=own_unit)
    # Dates can raise a doubt only beside the rows' own times. Without them, more cases share one count.
    if not timed:
        return setting
    if results.dates:  # they take the place of the node's date
        first = days_after(min(results.dates), -(spec.window or 0))
        return setting.dated(first, None if spec.window else case.max_age(spec), as_of)
    return setting.dated(spec.date, case.max_age(spec), as_of)
