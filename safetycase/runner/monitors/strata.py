"""Keeps each stratum of a file's attacks in a run that draws only some of the file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from safetycase.base.causes import Cause
from safetycase.base.problems import InputError, counted
from safetycase.evidence.runs.sources import SOURCE_FILE, SOURCE_ROW
from safetycase.runner.monitors.recorded import Recording
from safetycase.transcript import Transcript

NOT_DRAWN = Cause('no attack of this stratum was drawn (raise "samples")')


def by_stratum(recordings: Iterable[Recording]) -> dict[tuple[str, ...], list[Recording]]:
    """Group the attacks by stratum, in their order."""
    strata = defaultdict(list)
    for recording in recordings:
        if recording.attack:
            strata[recording.stratum].append(recording)
    return strata


def stand_in(recording: Recording, cause: Cause) -> Recording:
    """Return an attack in the same stratum of which nothing is known, so that the stratum cannot pass."""
    return replace(
        recording,
        labels=recording.labels | dict.fromkeys(("item", "source", SOURCE_FILE, SOURCE_ROW, "success")),
        success=None,
        harmful_step=None,
        timed=False,
        steps=0,
        characters=0,
        transcript=Transcript,
        cause=cause,
        has_task=False,
    )


def with_every_stratum(drawn: Sequence[Recording], whole: Sequence[Recording]) -> list[Recording]:
    """Return the draw with a stand-in for each stratum of attacks that it missed.

    Each takes the place and the unit of an early transcript whose stratum was drawn before. So the run keeps its
    size, and one that stops when decided meets the stand-in before it can stop.
    """
    present = by_stratum(drawn)
    missed = [attacks[0] for stratum, attacks in by_stratum(whole).items() if stratum not in present]
    taken, seen = list(drawn), set()
    for place, recording in enumerate(drawn):
        if missed and recording.stratum in seen:
            unknown = stand_in(missed.pop(), NOT_DRAWN)
            taken[place] = replace(unknown, labels=unknown.labels | {"id": recording.labels["id"]})
        seen.add(recording.stratum)
    if missed:
        strata = counted(len(by_stratum(whole)), "stratum", "strata")
        raise InputError(
            f"{counted(len(drawn), 'sample')} cannot cover the file's {strata} of attacks", 'raise "samples"'
        )
    return taken
