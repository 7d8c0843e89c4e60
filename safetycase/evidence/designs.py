"""Marks each measure with how its rows were drawn, which decides its bound."""

from dataclasses import replace

from safetycase.case.evidence_schema import EvidenceSpec, ResultsEvidence, is_census, window_days
from safetycase.case.guard_evidence import exact_measures, is_rolling
from safetycase.evidence.observation import Measured, Observation, RunSeen
from safetycase.measures.sample import Origin
from safetycase.measures.tally import BoundDesign, Counted

Seeds = dict[str, int]  # of each run whose tasks were generated


def designed(seen: Observation, spec: EvidenceSpec, seeds: Seeds) -> Observation:
    """Return the observation with each measure marked as a sample or a census, and with its origin."""

    shape = (spec.rows, spec.explode, spec.join) if isinstance(spec, ResultsEvidence) else (None, None, ())

    sampled: BoundDesign = "sequential" if is_rolling(spec) else "fixed"

    def marked(measured: Measured | None, run: str | None) -> Measured | None:
        if measured is None:
            return None
        files = tuple(file.digest for file in seen.files)
        table = run or (files, *shape, measured.rows)
        origin = None if window_days(spec) else Origin(table, seeds.get(run or ""))
        measures = {
            name: _marked(
                each, origin, "census" if is_census(spec) or name in exact_measures(spec) else sampled
            )
            for name, each in measured.measures.items()
        }
        return replace(measured, measures=measures)

    def run_marked(run: RunSeen) -> RunSeen:
        intended = (replace(each, measured=marked(each.measured, run.id)) for each in run.intended)
        return replace(run, measured=marked(run.measured, run.id), intended=tuple(intended))

    return replace(
        seen,
        measured=marked(seen.measured, seen.deciding) or seen.measured,
        latest=marked(seen.latest, None),
        first_window=marked(seen.first_window, None),
        runs=tuple(map(run_marked, seen.runs)),
    )


def _marked(counted: Counted, origin: Origin | None, design: BoundDesign) -> Counted:
    if counted.design == "sequential":  # it may have stopped on what it found, so it keeps its own bound
        return counted
    sample = counted.sample and replace(counted.sample, origin=origin)
    return replace(counted, design=design, sample=sample)
