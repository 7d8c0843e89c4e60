"""Finds the files that evidence depends on and is not bound to. It runs none of the case's code."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from safetycase.base.doubts import Doubt, Rule
from safetycase.base.files import beside, relative
from safetycase.base.problems import InputError, listed
from safetycase.base.python_source import inputs_of, is_installed, module_files
from safetycase.case.model import Case
from safetycase.case.system import FILE_FIELDS, files_in
from safetycase.evidence.cache import Cache
from safetycase.records.unlisted import UNLISTED, read_unlisted

if TYPE_CHECKING:
    from safetycase.evidence.runs.runnable import Runnable

UNLISTED_INPUT = Rule(
    "unlisted-input",
    "seen",
    "A function or a command depends on a file that the case does not list.",
    'A change to that file would leave old evidence current. List it under "files", beside the key that names the '
    'function, or under "inputs" for a command. Then measure again. If the file has no bearing on the result, as with '
    "a file that holds a key, answer this doubt instead.",
    "monitor: {function: monitor.py:score, files: [words.txt]}",
)


def component_doubts(case: Case, components: Iterable[str], cache: Cache) -> Iterator[Doubt]:
    """Yield a doubt if the function of one of these components names a file that none of them lists."""
    components = list(components)
    if named := _named_by(_functions(case, components), case.path.parent, cache):
        yield from _doubts(_names(case, _outside(named, _listed(case, components))))


def run_doubts(runnable: "Runnable") -> Iterator[Doubt]:
    """Yield a doubt if the experiment's code names an unlisted file, or was seen to read one in a run."""
    names = unlisted_inputs(runnable)
    for run in runnable.runs:
        # A run at another threshold had the same code, and may have lent its scores to this one.
        if run.header and all(change.of_threshold for change in runnable.changes(run.header)):
            for stage in run.stages:
                try:
                    names |= read_unlisted(stage.folder)
                except InputError:  # a bundle may withhold the names
                    names.add(f"the files in {UNLISTED} of run {run.id}")
    return _doubts(names)


def sources_of(runnable: "Runnable") -> list[Path]:
    """Return the files of the functions that a run is bound to."""
    return [*_functions(runnable.case, runnable.parts), *runnable.experiment.functions]


def unlisted_inputs(runnable: "Runnable", read: Iterable[Path] = ()) -> set[str]:
    """Return the unlisted files among those that the experiment's code names, and those that it has `read`."""
    case, experiment, cache = runnable.case, runnable.experiment, runnable.cache
    arguments = set(_arguments(experiment.path, getattr(experiment.spec, "command", ())))
    scripts = [path for path in arguments if path.suffix == ".py"]
    found = {*read, *arguments, *_named_by(sources_of(runnable), case.path.parent, cache)}
    found |= _named_by(scripts, beside(experiment.path, "."), cache)
    return _names(case, _outside(found, [experiment.path, *experiment.files, *_listed(case, runnable.parts)]))


def _functions(case: Case, components: Iterable[str]) -> list[Path]:
    return [path for name in components for path in case.system.files(name, "function")]


def _listed(case: Case, components: Iterable[str]) -> list[Path]:
    return [path for name in components for key in FILE_FIELDS for path in case.system.files(name, key)]


def _named_by(sources: Iterable[Path], folder: Path, cache: Cache) -> set[Path]:
    def named(source: Path) -> set[Path]:
        return cache.get(("inputs", source.absolute(), folder.absolute()), lambda: inputs_of(source, folder))

    return {path for source in sources for path in named(source)}


def _arguments(experiment: Path, command: Iterable[str]) -> Iterator[Path]:
    """Yield the files and folders that a command's words name, also as `--key=FILE`, `FILE@task` or `-m MODULE`."""
    folder, previous = beside(experiment, "."), ""
    for word in command:
        texts = {word, word.rpartition("=")[2], word.partition("@")[0], word.partition("::")[0]}
        paths = [Path(os.path.normpath(folder / text)) for text in texts if text and not os.path.isabs(text)]  # noqa: PTH117
        if previous == "-m":
            paths += module_files(folder, f"{word}.__main__")
        for path in filter(os.path.exists, paths):
            if not (folder.resolve().is_relative_to(path.resolve()) or is_installed(path.absolute())):
                yield path
        previous = word


def _outside(paths: Iterable[Path], listed_files: Iterable[Path]) -> set[Path]:
    """Return the paths that are not listed. A folder is listed if all of its files are."""
    known = {path.resolve() for path in listed_files}

    def is_listed(path: Path) -> bool:
        return all(each.resolve() in known for each in (files_in(path) if path.is_dir() else [path]))

    return {path for path in paths if not is_listed(path)}


def _names(case: Case, paths: Iterable[Path]) -> set[str]:
    return {relative(path.resolve(), case.path.parent.resolve()) for path in paths}


def _doubts(names: set[str]) -> Iterator[Doubt]:
    if files := sorted(names):
        yield UNLISTED_INPUT.doubt(
            f"its code depends on {listed(files, 3)}, which the case does not list, so a change would go unnoticed",
            'list each file under "files" beside the function, or under "inputs" for a command; then measure again',
            files=files,
        )
