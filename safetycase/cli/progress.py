"""Shows how far a run has got, on standard error: a bar on a terminal, and now and then a line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from safetycase.records.rows import RowLog

_LOG_EVERY = 30  # seconds


def _spent(log: RowLog) -> str:
    return f"{log.tokens:,} tokens" + (f", {log.errors:,} failed" if log.errors else "")


@contextmanager
def progress(name: str, planned: int, *, shown: bool) -> Iterator[Callable[[RowLog], None]]:
    if shown and sys.stderr.isatty():
        label, spent = TextColumn("{task.description}", markup=False), TextColumn("{task.fields[spent]}")
        columns = label, BarColumn(), MofNCompleteColumn(), spent, TimeRemainingColumn()
        with Progress(
            *columns, console=Console(stderr=True), transient=True, speed_estimate_period=300
        ) as bar:
            task = bar.add_task(name, total=planned, spent="")
            yield lambda log: bar.update(task, completed=log.rows, spent=_spent(log))
        return
    last = time.monotonic()

    def report(log: RowLog) -> None:
        nonlocal last
        if time.monotonic() - last >= _LOG_EVERY:
            last = time.monotonic()
            print(f"{name}: {log.rows:,}/{planned:,} samples, {_spent(log)}", file=sys.stderr, flush=True)

    yield report
