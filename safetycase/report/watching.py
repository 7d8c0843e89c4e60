"""Waits until a file that a case reads is saved. It polls, which works on every system and network drive."""

import glob
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from safetycase.case.system import FILE_FIELDS
from safetycase.records.pins import lock_path
from safetycase.source.diagnostics import MalformedError
from safetycase.source.problems import InputError
from safetycase.verdict.assessment import Assessment

_PAUSE = 0.25  # seconds
Stamp = tuple[int, int, int]


def files_read(assessment: Assessment) -> Iterator[Path]:
    """Every file that the case names or that was read for it, whether or not it exists. Some are globs."""
    case = assessment.case
    yield from (*case.files, lock_path(case.path))
    for part in case.system.parts:
        for name in FILE_FIELDS:
            yield from case.system.files(part, name)
    for node, spec in case.evidence():
        yield from map(
            node.path, filter(None, (spec.eval, spec.document, *(each.path for each in spec.results)))
        )
        if evidence := assessment.nodes[node.id].evidence:
            yield from (file.path for file in evidence.observation.files)


class Watch:
    def __init__(self, case_path: Path, others: Iterable[Path], outputs: Iterable[Path]) -> None:
        self._always = {case_path, *others}
        self._outputs = {os.path.abspath(path) for path in outputs}  # noqa: PTH100
        self._paths: set[Path] = set()
        self._started = time.time_ns()
        self._seen = self._stamps()

    def follow(self, outcome: Assessment | InputError) -> None:
        """Learns what to watch. After an error nothing is forgotten, as the cure may be in any file."""
        if isinstance(outcome, Assessment):
            case = outcome.case
            runs = (node.path(spec.eval).parent for node, spec in case.evidence() if spec.eval)
            self._paths = {
                *files_read(outcome),
                *runs,
                *case.path.parent.glob(f"{glob.escape(case.path.stem)}.*"),
            }
        elif isinstance(outcome, MalformedError):
            files = [Path(each.place.file) for each in outcome.diagnostics]
            self._paths |= {*files, *(file.parent / "**" / "*.y*ml" for file in files)}
        # A file first met in this build counts as seen, unless it was saved while the build ran.
        now = self._stamps()
        self._seen = {
            name: self._seen.get(name, stamp)
            for name, stamp in now.items()
            if name in self._seen or not self._started <= stamp[0] <= time.time_ns()
        }

    def wait(self) -> None:
        """Returns once something has changed and then held still, so that a save is not read half done."""
        while (now := self._stamps()) == self._seen:
            time.sleep(_PAUSE)
        while now != self._seen:
            self._seen = now
            time.sleep(_PAUSE)
            now = self._stamps()
        self._started = time.time_ns()

    def _stamps(self) -> dict[str, Stamp]:
        stamps = {}
        for path in self._always | self._paths:
            for name in map(os.path.abspath, _expanded(path)):
                try:
                    status = os.stat(name)  # noqa: PTH116
                except (OSError, ValueError):
                    continue
                if name not in self._outputs and not os.path.isdir(name):  # noqa: PTH112
                    stamps[name] = (status.st_mtime_ns, status.st_size, status.st_ino)
        return stamps


def _expanded(path: Path) -> Iterable[str]:
    """A file itself, all in a folder, or a glob's matches. Hidden files, such as editors' drafts, are passed over."""
    if os.path.isfile(path):  # noqa: PTH113
        return [str(path)]
    pattern = f"{glob.escape(str(path))}/**" if os.path.isdir(path) else str(path)  # noqa: PTH112
    return glob.glob(pattern, recursive=True)  # noqa: PTH207
