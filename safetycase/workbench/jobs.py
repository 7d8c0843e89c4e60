"""A run in a process of its own, so that a run can be stopped, and cannot bring the server down."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from safetycase.base.problems import Problem

if TYPE_CHECKING:
    from safetycase.workbench.run_progress import ProgressReader

GRACE = 10  # seconds to stop tidily. A run that is killed loses nothing either


class Order(BaseModel, frozen=True):
    """What the user asked to run. `samples` and `more` are for each arm."""

    node: str
    pilot: bool = False
    samples: int | None = None
    more: int | None = None
    max_tokens: int | None = None
    max_cost: float | None = None


class Ending(BaseModel, frozen=True):
    how: Literal["finished", "capped", "stopped", "failed"]
    problem: Problem | None = None


class Job:
    def __init__(self, folder: Path, case: Path, order: Order, progress: "ProgressReader") -> None:
        self.order, self.progress = order, progress
        self._scratch = tempfile.TemporaryDirectory()
        self._log, self._report = Path(self._scratch.name, "log"), Path(self._scratch.name, "ending")
        self._stopped = False
        # -P keeps files of the folder from standing in for modules.
        words = [sys.executable, "-P", "-m", "safetycase.workbench.worker"]
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [*words, str(case), order.model_dump_json(), str(self._report)],
                cwd=folder,
                stdin=subprocess.PIPE,  # the worker stops when this closes
                stdout=log,
                stderr=log,
                env={"OPENBLAS_NUM_THREADS": "1", **os.environ, "PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1"},
                start_new_session=True,  # or Ctrl+C would reach it twice, and cut its clean-up short
            )

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    @property
    def output(self) -> str:
        return self._log.read_text("utf-8", "replace")[-20_000:]

    @property
    def ending(self) -> Ending:
        """How it ended. Ask only when it is no longer running."""
        try:
            return Ending.model_validate_json(self._report.read_bytes())
        except (OSError, ValueError):  # it was killed, or it crashed
            return Ending(how="stopped" if self._stopped else "failed")

    def stop(self) -> None:
        self._stopped |= self.running
        assert self._process.stdin
        self._process.stdin.close()
        try:
            self._process.wait(GRACE + 1)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
