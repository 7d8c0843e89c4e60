"""Waits until a file that a case reads is saved. It polls, which works on every system and network drive."""

import glob
import os
import time
from collections.abc import Iterable
from itertools import filterfalse
from pathlib import Path

from safetycase.base.document import Document, read_document
from safetycase.base.files import stamp
from safetycase.case.evidence_schema import ExperimentEvidence
from safetycase.case.model import Case
from safetycase.operations.inputs import files_read
from safetycase.pipeline import load
from safetycase.verdict.assessment import Assessment

_PAUSE = 0.25  # seconds


class FileWatcher:
    def __init__(self, case_path: Path, others: Iterable[Path], outputs: Iterable[Path]) -> None:
        self._case_path = case_path
        self._paths = {case_path, *others}  # it only grows, as the cure for an error may be in any file
        self._outputs = {os.path.abspath(path) for path in outputs}  # noqa: PTH100
        self._started = time.time_ns()
        self._seen = self._stamps()

    def load(self) -> Case:
        """Notes each file that the case includes, also one that is absent or malformed."""
        asked = []

        def read(path: Path, values: int) -> Document:
            asked.append(path)
            return read_document(path, values)

        try:
            return load(self._case_path, read)
        finally:
            self._add(asked)

    def follow(self, assessment: Assessment) -> None:
        case = assessment.case
        runs = [node.path(spec.eval).parent / "runs" for node, spec in case.evidence_of(ExperimentEvidence)]
        self._add([*files_read(assessment), *runs])

    def _add(self, paths: Iterable[Path]) -> None:
        """A file first met in this build counts as seen, unless it was saved while the build ran."""
        self._paths.update(paths)
        for name, found in self._stamps().items():
            if not self._started <= found[0] <= time.time_ns():
                self._seen.setdefault(name, found)

    def wait(self) -> None:
        """Returns once something has changed and then held still, so that a save is not read half done."""
        while (now := self._stamps()) == self._seen:
            time.sleep(_PAUSE)
        while now != self._seen:
            self._seen = now
            time.sleep(_PAUSE)
            now = self._stamps()
        self._started = time.time_ns()

    def _stamps(self) -> dict[str, tuple[int, ...]]:
        names = {os.path.abspath(name) for path in self._paths for name in _expanded(path)}  # noqa: PTH100
        files = filterfalse(os.path.isdir, names - self._outputs)
        return {name: found for name in files if (found := stamp(name))}


def _expanded(path: Path) -> Iterable[str]:
    """A file itself, all in a folder, or a glob's matches. Hidden files, such as editors' drafts, are passed over."""
    if os.path.isfile(path):  # noqa: PTH113
        return [str(path)]
    pattern = f"{glob.escape(str(path))}/**" if os.path.isdir(path) else str(path)  # noqa: PTH112
    return glob.glob(pattern, recursive=True)  # noqa: PTH207
