"""Shows one line of progress on a terminal, for any command that has been silent for two seconds."""

import os
import stat
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO, cast

from safetycase.base.activity import CURRENT

SILENCE, _REDRAW = 2.0, 0.2  # seconds
_FRAMES = "|/-\\"


class _Line:
    """The line is erased before anything else is written, so it never mixes with a command's own output."""

    def __init__(self, command: str, terminal: TextIO) -> None:
        self._command, self._terminal = command, terminal
        self._started = self._last_output = time.monotonic()
        self._width = 0
        self._line_is_free = True  # not after a prompt, or while a run draws its own bar
        self.stopped = threading.Event()

    def keep_drawing(self) -> None:
        turn = 0
        while not self.stopped.wait(_REDRAW):
            with CURRENT.drawing, suppress(OSError):
                silent = time.monotonic() - self._last_output >= SILENCE
                if silent and self._line_is_free and not (CURRENT.pauses or self.stopped.is_set()):
                    self._draw(turn := turn + 1)

    def _draw(self, turn: int) -> None:
        terminal = self._terminal.fileno()
        if hasattr(os, "tcgetpgrp"):
            with suppress(OSError):  # it is not the terminal that controls this process
                if os.tcgetpgrp(terminal) != os.getpgrp():  # a job in the background must not draw
                    return
        what = ", ".join(filter(None, [CURRENT.item, CURRENT.step])) or "working"
        text = f"{_FRAMES[turn % len(_FRAMES)]} {self._command}, {time.monotonic() - self._started:.0f} s: {what}"
        # Plain ASCII has a known width, so the line never wraps and can always be erased.
        text = "".join(each if " " <= each <= "~" else "?" for each in text)
        self._put(text[: (os.get_terminal_size(terminal).columns or 80) - 1])

    def _put(self, text: str) -> None:
        self._terminal.write(f"\r{text.ljust(self._width)}\r")
        self._terminal.flush()
        self._width = len(text)

    def erase(self) -> None:
        if self._width:
            with suppress(OSError):
                self._put("")

    def make_way(self, written: str | bytes) -> None:
        self.erase()
        self._last_output = time.monotonic()
        self._line_is_free = written[-1:] in ("\n", b"\n")


class _Watched:
    """A stream that tells the line when it is written to."""

    def __init__(self, stream: Any, line: _Line) -> None:
        self._stream, self._line = stream, line
        self._on_terminal, self._piped = stream.isatty(), False
        with suppress(OSError):
            self._piped = stat.S_ISFIFO(os.fstat(stream.fileno()).st_mode)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._stream, name)
        return _Watched(found, self._line) if name == "buffer" else found

    def write(self, written: str | bytes) -> Any:
        with CURRENT.drawing:
            if written and (self._on_terminal or self._piped):
                self._line.make_way(written)
                if self._piped:  # the program that reads it, such as a pager, may now use the terminal
                    self._line.stopped.set()
            return self._stream.write(written)


@contextmanager
def showing_progress(command: str) -> Iterator[None]:
    """Show progress on standard error while the block runs, if that is a terminal."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield
        return
    line = _Line(command, sys.stderr)
    CURRENT.erase, CURRENT.item, CURRENT.step = line.erase, "", ""
    stdout, stderr = (cast(TextIO, _Watched(stream, line)) for stream in (sys.stdout, sys.stderr))
    threading.Thread(target=line.keep_drawing, daemon=True).start()
    try:
        with redirect_stdout(stdout), redirect_stderr(stderr):
            yield
    finally:
        with CURRENT.drawing:
            line.stopped.set()
            line.erase()
