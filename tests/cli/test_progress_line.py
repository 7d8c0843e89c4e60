import io
import os
import sys
import time

import click
import pytest

from safetycase.base.activity import doing, progress_paused
from safetycase.cli import progress

pty = pytest.importorskip("pty")


@pytest.fixture
def on_terminal(monkeypatch):
    """Run a function as a slow command on a terminal, and return all that the terminal was sent."""
    monkeypatch.setattr(progress, "SILENCE", 0.05)
    monkeypatch.setattr(progress, "_REDRAW", 0.01)
    monkeypatch.setenv("TERM", "xterm")

    def run(work):
        screen, device = pty.openpty()
        with os.fdopen(device, "w") as terminal, monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", terminal)
            patch.setattr(sys, "stderr", terminal)
            with progress.showing_progress("check"):
                work()
            print("end", flush=True)
            sent = b""
            while not sent.endswith(b"end\r\n"):
                sent += os.read(screen, 65536)
        os.close(screen)
        return sent.decode()

    return run


def left_on_screen(sent):
    lines = []
    for line in sent.split("\n"):
        shown = ""
        for part in line.split("\r"):
            shown = part + shown[len(part) :]
        lines.append(shown.rstrip())
    return lines


def test_a_slow_command_shows_its_step_and_leaves_only_its_output(on_terminal):
    def work():
        doing("reading a\x1b.csv")
        time.sleep(0.4)
        click.echo(b"bytes")
        time.sleep(0.4)

    sent = on_terminal(work)
    assert "s: reading a?.csv" in sent
    assert left_on_screen(sent) == ["bytes", "end", ""]


def test_nothing_is_drawn_over_a_prompt_or_during_a_pause(on_terminal):
    def work():
        with progress_paused():
            time.sleep(0.2)
            print("Name? ", end="")
        time.sleep(0.2)

    assert on_terminal(work) == "Name? end\r\n"


def test_nothing_is_drawn_without_a_terminal(monkeypatch):
    monkeypatch.setattr(progress, "SILENCE", 0)
    monkeypatch.setattr(progress, "_REDRAW", 0.01)
    monkeypatch.setattr(sys, "stderr", log := io.StringIO())
    with progress.showing_progress("check"):
        time.sleep(0.1)
    assert log.getvalue() == ""
