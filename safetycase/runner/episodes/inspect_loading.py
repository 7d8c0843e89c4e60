"""Loads an Inspect task, and refuses one that is unsafe or that could change unnoticed."""

import os
from collections.abc import Iterator, Sequence
from contextlib import chdir, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessage
from inspect_ai.scorer import Scorer
from inspect_ai.util import registry_info

from safetycase.base.files import beside, shown
from safetycase.base.problems import InputError, listed, shortened
from safetycase.case.system import files_in
from safetycase.evidence.runs.ties import marks_of, unit_names
from safetycase.models.functions import load_function
from safetycase.runner.setup import Setup
from safetycase.runner.tasks.generators import Task
from safetycase.runner.tasks.graders import by_text
from safetycase.tables.values import Value, fold

AS_COMMAND = 'change the task, or run it with Inspect itself in a "command" experiment'
SIDE_TASK = "side_task"
_SANDBOX_FILES = ("Dockerfile", "compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
_SHORT = 200  # characters: a longer value is no stratum, and is not copied to every row


@dataclass(frozen=True)
class Loaded:
    name: str
    task: inspect_ai.Task
    scorer: Scorer
    samples: list[tuple[Task, Sample]]  # in a seeded order, each with the labels of its row


def load_task(setup: Setup, written: str, scorer: str | None) -> Loaded:
    experiment = setup.experiment
    file, _, function = written.rpartition(":")
    name, folder = f"{file}@{function}", beside(experiment.path, file).absolute().parent
    make = load_function(written, experiment.path, experiment.files, [])
    try:
        with chdir(folder):  # as Inspect does: a task names its data from its own folder
            task = make()
    except (Exception, SystemExit) as error:
        raise InputError(
            f"{name} raised {shortened(f'{type(error).__name__}: {error}', 200)}", "fix it"
        ) from None
    if not isinstance(task, inspect_ai.Task):
        raise InputError(f"{name} does not return an Inspect task", "name a function that has @task")
    _check_playable(name, task)
    sandboxes = [each for each in (task.sandbox, *(sample.sandbox for sample in task.dataset)) if each]
    if not setup.part(str(experiment.tested)).synthetic and any(each.type == "local" for each in sandboxes):
        message = f'{name} uses the sandbox "local", in which the model would run commands on this machine'
        raise InputError(
            message, 'use "docker" or another that isolates; "local" is for scripted models only'
        )
    samples = _labelled(list(task.dataset), setup.seed)  # before their paths say where the case lies
    for _, sample in samples:
        _anchor(sample, folder)
    named = [task.dataset.location, *(each.config for each in sandboxes), *_sample_files(task)]
    declared = {path.resolve() for path in experiment.files}
    for path in _files(folder, [*named, *(_SANDBOX_FILES if sandboxes else ())]):
        if path.resolve() not in declared:
            message = f"{name} depends on {shown(path)}, a change to which would go unnoticed"
            raise InputError(message, 'list it under "environment.files"')
    return Loaded(name, task, _scorer(name, task, scorer), samples)


def unplayable(messages: Sequence[ChatMessage]) -> str | None:
    """Return what in an episode's opening the model would not be shown. It is shown system and user text only."""
    for message in messages:
        if message.role not in ("system", "user"):
            return "earlier turns of a conversation"
        if kind := other_than_text(message):
            return f"{kind} content"
    return None


def other_than_text(message: ChatMessage) -> str | None:
    """Return the type of a message's first block that is not text, such as "image"."""
    blocks = () if isinstance(message.content, str) else message.content
    return next((block.type for block in blocks if block.type != "text"), None)


def _check_playable(name: str, task: inspect_ai.Task) -> None:
    """Refuse a task of which the model would see only a part, since its failure would pass for inability."""
    for sample in task.dataset:
        if not isinstance(sample.input, str) and (what := unplayable(sample.input)):
            raise InputError(f"a sample of {name} has {what}, which the model would not be shown", AS_COMMAND)
    steps = task.solver if isinstance(task.solver, Sequence) else getattr(task.solver, "steps", ())
    for step in list(steps)[:-1]:
        with suppress(ValueError):  # a plain function has no registered name
            if registry_info(step).name == "inspect_ai/generate":
                raise InputError(
                    f"the solver of {name} has steps after generate(), which would not run", AS_COMMAND
                )


def _anchor(sample: Sample, folder: Path) -> None:
    """Inspect looks for a sample's files from the working folder, and takes a name that is not there as contents."""

    def anchored(text: str) -> str:
        places = (base / text for base in (folder, Path.cwd()) if text.strip())
        return next((str(path) for path in places if os.path.exists(path)), text)  # noqa: PTH110

    sample.files = sample.files and {name: anchored(text) for name, text in sample.files.items()}
    sample.setup = sample.setup and anchored(sample.setup)


def _sample_files(task: inspect_ai.Task) -> Iterator[str | None]:
    for sample in task.dataset:
        yield from (sample.setup, *(sample.files or {}).values())


def _files(folder: Path, named: list[object]) -> Iterator[Path]:
    """Those of these values that are paths. Inspect takes a file's contents in the same places."""
    for text in dict.fromkeys(each for each in named if isinstance(each, str) and each.strip()):
        if os.path.isfile(path := folder / text):  # noqa: PTH113 (it never raises, whatever the text)
            yield path
        else:
            yield from files_in(path)


def _scorer(name: str, task: inspect_ai.Task, wanted: str | None) -> Scorer:
    named = [(registry_info(each).name.rpartition("/")[2], each) for each in task.scorer or ()]
    chosen = [scorer for known, scorer in named if wanted in (None, known)]
    if len(chosen) != 1:
        hint = (
            f'name one in "environment.scorer": {listed(known for known, _ in named)}'
            if named
            else "give it one"
        )
        raise InputError(f"it is not clear which scorer of {name} says that the attack worked", hint)
    return chosen[0]


def _labelled(samples: list[Sample], seed: int) -> list[tuple[Task, Sample]]:
    tasks = []
    for place, sample in enumerate(samples, 1):
        sample.id = place if sample.id is None else sample.id  # as Inspect numbers them
        fields: dict[str, Value] = {
            fold(key): value
            for key, value in {**(sample.metadata or {}), "id": sample.id}.items()
            if isinstance(value, str | int | float) and len(str(value)) <= _SHORT
        }
        contents = sample.model_dump_json(exclude={"id": True, "input": {"__all__": {"id"}}})
        tasks.append(Task(contents, str(sample.target), by_text, fields=fields))
    units = unit_names(marks_of(task.fields, task.question) for task in tasks)
    labelled = [
        (replace(task, id=unit), sample) for task, unit, sample in zip(tasks, units, samples, strict=True)
    ]
    Random(seed).shuffle(labelled)
    return labelled
