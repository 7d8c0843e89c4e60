"""What the program is doing now. The command line shows it when a command is slow."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class Activity:
    item: str = ""  # which of several things is being worked on, such as "case 3 of 300"
    step: str = ""
    pauses: int = 0
    erase: Callable[[], None] = lambda: None
    drawing: threading.RLock = field(default_factory=threading.RLock)


CURRENT = Activity()


def doing(step: str) -> None:
    CURRENT.step = step


def working_on(noun: str, number: int, total: int) -> None:
    CURRENT.item = f"{noun} {number:,} of {total:,}" if total > 1 else ""


@contextmanager
def progress_paused() -> Iterator[None]:
    """Keep the progress line off the terminal, while another program uses it or the command only waits."""
    with CURRENT.drawing:
        CURRENT.pauses += 1
        CURRENT.erase()
    try:
        yield
    finally:
        with CURRENT.drawing:
            CURRENT.pauses -= 1
