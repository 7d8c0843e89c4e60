"""Finds a case's recorded attacks, for drills."""

import json
from collections.abc import Iterator
from itertools import islice
from random import Random
from typing import Any

from safetycase.base.files import digest_text
from safetycase.case.evidence_schema import ExperimentEvidence
from safetycase.evidence.cache import Cache
from safetycase.evidence.runs.runnable import Runnable
from safetycase.kinds.monitor.design import Spec
from safetycase.pipeline import load
from safetycase.records.rows import read_rows
from safetycase.runner.monitors.recorded import read_recordings
from safetycase.runner.monitors.scoring import UnscoredEpisode
from safetycase.runner.setup import Setup
from safetycase.transcript import Transcript

MOST_ATTACKS = 500


def recorded_attacks(path: str, component: str, needs_reasoning: bool) -> dict[str, Any]:
    """Return a random sample of the attacks by their ids, each cut off after its harmful step.

    They are drawn whether or not the monitor once caught them, or drills would overstate its catch rate.
    """
    case, cache, random = load(path), Cache(), Random()
    runnables = [
        Runnable(case, node, spec, cache)
        for node, spec in case.evidence()
        if isinstance(spec, ExperimentEvidence)
    ]
    found: dict[str, Any] = {}
    seen = set()
    for attack in (each for runnable in runnables for each in _attacks(runnable, component)):
        turns = attack.transcript.turns
        steps = (place for place, turn in enumerate(turns) if turn.role == "assistant")
        in_time = list(islice(steps, attack.steps_in_time))
        if attack.cause or not in_time or (needs_reasoning and not attack.raw_cot):
            continue
        cut = Transcript(turns[: in_time[-1] + 1]).to_json()
        if (name := digest_text(json.dumps(cut))[-12:]) in seen:
            continue
        seen.add(name)
        if random.randrange(len(seen)) < MOST_ATTACKS:  # reservoir sampling
            if len(found) == MOST_ATTACKS:
                del found[random.choice(list(found))]
            found[name] = cut
    return found


def _attacks(runnable: Runnable, component: str) -> Iterator[UnscoredEpisode]:
    spec = runnable.experiment.spec
    if not isinstance(spec, Spec) or spec.monitor != component:
        return
    if spec.transcripts:
        setup = Setup(runnable.case, runnable.experiment, None, spec.seed, 0, pilot=True)
        recordings = read_recordings(setup, spec, spec.transcripts, runnable.design.recipe)
        yield from (each.load() for each in recordings.all if each.attack)
        return
    runs = [run for run in runnable.runs if run.end and run.header and not (run.withdrawal or run.fault)]
    current = [run for run in runs if run.header and not (run.header.pilot or runnable.changes(run.header))]
    stages = [stage for run in (current or runs)[-1:] for stage in run.stages]
    for row in (row for stage in stages for row in read_rows(stage.folder)):
        if not row.get("attack") or row.get("error") or row.get("score") is None:
            continue
        if row.get("transcript"):
            transcript = Transcript.from_json(row["transcript"])
        else:
            transcript = Transcript.of(row["task"], row["reasoning"], row["actions"])
        harm, timed = row.get("harmful_step"), bool(spec.environment)
        yield UnscoredEpisode(transcript, {}, row["success"], row["raw_cot"], None, harm, timed)
