"""Finds the function that takes an experiment's samples."""

from collections.abc import Callable, Iterable
from pkgutil import resolve_name
from typing import Any

from safetycase.base.problems import InputError
from safetycase.kinds.experiment import Experiment
from safetycase.kinds.interface import Batch, Program
from safetycase.runner.kinds import command, faithfulness, legibility, monitor, no_cot, steganography
from safetycase.runner.setup import Setup

Sampler = Callable[[Setup, Any], Iterable[Batch] | Program]
_BUILT_IN: dict[str, Sampler] = {
    "command": command.program,
    "faithfulness": faithfulness.batches,
    "legibility": legibility.batches,
    "monitor": monitor.batches,
    "no-cot": no_cot.batches,
    "steganography": steganography.batches,
}


def sampler_of(experiment: Experiment) -> Sampler:
    """Return the kind's own `sample`, or else the runner's sampler for that built-in kind."""
    name, own = experiment.identity["kind"], experiment.kind.sample
    sampler = resolve_name(own) if isinstance(own, str) else own or _BUILT_IN.get(name)
    if sampler is None:
        raise InputError(
            f'the kind "{name}" cannot take samples', 'its package must give the Kind a "sample"'
        )
    return sampler
