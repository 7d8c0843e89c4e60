"""Observes evidence that was made elsewhere: results, counts and documents."""

import datetime as dt
import re
from dataclasses import dataclass, replace

from safetycase.case.measured import recipe_of, threshold_of
from safetycase.case.model import Case, Node
from safetycase.case.schema import EvidenceSpec, Pattern
from safetycase.case.system import differences, within
from safetycase.evidence.cache import Cache
from safetycase.evidence.locating import Located, locate
from safetycase.evidence.measuring import measure_rows
from safetycase.evidence.models import other_models
from safetycase.evidence.observation import FileSeen, Measured, Observation
from safetycase.evidence.readers.interface import Request
from safetycase.evidence.results import ResultSet, read_set
from safetycase.measures.tally import Counted, RateTally
from safetycase.records.pins import Pin, read_lock
from safetycase.source.files import digest_text, relative
from safetycase.source.problems import InputError, Problem, command, counted, listed


@dataclass(frozen=True)
class Outside:
    """One node of outside evidence, as it stands on disk now."""

    case: Case
    node: Node
    spec: EvidenceSpec
    cache: Cache

    @property
    def parts(self) -> tuple[str, ...]:
        return tuple(self.case.system.parts) if self.spec.depends_on is None else self.spec.depends_on

    def identity(self) -> dict[str, str]:
        system = self.case.system
        return self.cache.get(
            ("identity", self.case, self.parts), lambda: system.identity(self.parts, self.cache.digest)
        )

    def changes_since(self, pin: Pin) -> list[str]:
        return differences(
            pin.system if self.spec.depends_on is None else within(pin.system, self.parts), self.identity()
        )

    def locate(self) -> tuple[list[Located], list[Problem]]:
        document = self.spec.document
        patterns = (
            [Pattern(None, document)]
            if document and not re.match(r"\w{2,}://", document)
            else self.spec.results
        )
        return locate(patterns, self.node.document.path) if patterns else ([], [])

    def seen(self, file: Located) -> FileSeen:
        return FileSeen(file.path, relative(file.path, self.case.path.parent), self.cache.digest(file.path))

    def contents(self, files: list[Located]) -> tuple[dict[str, str], dict[str, str]]:
        """What a pin holds of the evidence itself: digests, and the names that files were given."""
        if self.spec.counts:
            return {f"counts.{name}": f"{c.events}/{c.total}" for name, c in self.spec.counts.items()}, {}
        if self.spec.document and not files:
            return {"url": digest_text(self.spec.document)}, {}
        seen = [(self.seen(file), file) for file in files]
        return {s.name: s.digest for s, _ in seen}, {s.name: file.label for s, file in seen if file.named}

    def read(self, files: list[Located]) -> ResultSet:
        spec = self.spec
        request = Request(rows=spec.rows, explode=spec.explode, decimal=spec.decimal, join=spec.join)
        return read_set(files, recipe_of(self.spec, self.case.system), request, self.cache)


def observe_outside(outside: Outside, as_of: dt.date, *, detail: bool) -> Observation:
    case, spec = outside.case, outside.spec
    seen = Observation(
        date=spec.attested.date if spec.attested else spec.date,
        controls=spec.controls,
        synthetic=spec.synthetic,
    )
    try:
        pin = outside.cache.get(("lock", case), lambda: read_lock(case.path)).pins.get(outside.node.id)
        files, absent = outside.locate()
        if absent and not files and pin is None:
            return replace(seen, missing=absent[0])
        seen = replace(seen, invalid=tuple(absent), files=tuple(map(outside.seen, files)))
        seen = _unpinned(outside, seen) if pin is None else _pinned(outside, pin, files, seen)
        if spec.results and not absent:
            return _with_results(outside, outside.read(files), seen, as_of, detail)
    except InputError as error:
        return replace(seen, invalid=(*seen.invalid, error.problem))
    if spec.attested:
        return replace(seen, method=f"A judgement by {spec.attested.by}, recorded in {spec.document}.")
    counts = {
        name: Counted({"": RateTally.of(c.events, c.total - c.events)}) for name, c in spec.counts.items()
    }
    method = "Reported counts, taken as independent samples." if counts else ""
    return replace(seen, measured=Measured(counts), method=method)


def _unpinned(outside: Outside, seen: Observation) -> Observation:
    pin = command("pin", outside.case.name, outside.node.id)
    if outside.case.system:
        problem = Problem(
            "it is not pinned to the system", "if this is the system that was measured, pin it", pin
        )
        return replace(seen, changed=(problem,))
    problem = Problem(
        f'"{outside.node.id}" is not pinned, so a changed file would go unnoticed', f"run: {pin}"
    )
    return replace(seen, warnings=(("unpinned", problem),)) if seen.files else seen


def _pinned(outside: Outside, pin: Pin, files: list[Located], seen: Observation) -> Observation:
    words = ("pin", outside.case.name, outside.node.id)
    seen = replace(seen, pinned=pin.date, rebindings=pin.rebindings, system=pin.system)
    contents, names = outside.contents(files)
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
        seen = replace(
            seen,
            invalid=(*seen.invalid, Problem(f"it is not what was pinned ({how})", hint, command(*words))),
        )
    if changes := outside.changes_since(pin):
        hint = "measure the new system or, if the change cannot matter, say why"
        message = f"the system has changed since it was pinned: {'; '.join(changes)}"
        seen = replace(seen, changed=(Problem(message, hint, command(*words, "--reason", "...")),))
    return seen


def _with_results(
    outside: Outside, results: ResultSet, seen: Observation, as_of: dt.date, detail: bool
) -> Observation:
    spec, system = outside.spec, outside.case.system
    changed = [*seen.changed, *other_models(results.models, system, outside.parts)]
    if spec.monitor and not spec.monitor.flagged:
        used, deployed = threshold_of(spec.monitor, system), system.number("monitor", "threshold")
        if used is None:
            hint = 'set "threshold" in system.monitor; "safetycase calibrate" finds one'
            raise InputError("the monitor has scores but no threshold", hint)
        if deployed is not None and used != deployed:
            message = f"it uses the threshold {used:g}, but system.monitor.threshold is {deployed:g}"
            changed.append(Problem(message, 'remove "threshold" from the evidence, to use the deployed one'))
    # Results are as old as their oldest log; but before the newest one was written, they did not exist.
    newest = max(results.dates, default=as_of)
    return replace(
        seen,
        date=newest if newest > as_of else min(results.dates, default=spec.date),
        measured=measure_rows(results.table, results.recipe, spec.require, detail=detail),
        changed=tuple(changed),
        method=f"{counted(results.table.size, 'row')} of results from {listed((f.name for f in seen.files), 3)}.",
        notes=results.notes,
        warnings=(*seen.warnings, *results.warnings),
    )
