"""Follows a page of the manual as a reader would.

Its `sh` blocks are run, its `diff` blocks are made as edits to case.yaml, and its `console` blocks are run and compared
with the output that they show, where "..." stands for lines left out. A command must exit 0 unless a comment says
"exits N". `safetycase` runs in this process, which is quicker than starting it, unless it needs a shell around it. Either
way the date is the test's, and `~` is a folder inside the project.
"""

import os
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution
from pathlib import Path
from unittest.mock import patch
from urllib.request import ProxyHandler, build_opener

from tests.conftest import ROOT

ADDRESS = "http://127.0.0.1:8081/v1"  # of the model server that the guides name
HOME = ".home"
BLOCK = re.compile(r"^```(sh|diff|console)\n(.*?)^```", re.M | re.S)
# A command is one line, with any continuation lines or here-document.
COMMAND = re.compile(r"^(?:.*<<'?END'?\n(?:.*\n)*?END|(?:.*\\\n)*.+)$", re.M)
# What a shell finds as `safetycase`. Its clock starts at noon, which is after all that ran in this process.
PROGRAM = """#!/usr/bin/env python3
import datetime as dt
from safetycase.base import clock
from safetycase.cli import main

offset = dt.datetime.fromisoformat("{today}T12:00Z") - dt.datetime.now(dt.UTC)
clock._now = lambda: dt.datetime.now(dt.UTC) + offset
main()
"""


class Printed(str):
    """All that a page's commands printed."""

    def __new__(cls, steps):
        printed = super().__new__(cls, "".join(output for _, output in steps))
        printed.steps = steps
        return printed

    def by(self, words):
        """Return what the one command that contains these words printed."""
        [output] = [output for command, output in self.steps if words in command]
        return output


def edit(case, diff):
    old, new = ("".join(line[1:] for line in diff.splitlines(True) if line[0] != sign) for sign in "+-")
    text = case.read_text("utf-8")
    assert text.count(f"\n{old}") == 1, f"a reader could not tell where this goes:\n{diff}"
    case.write_text(text.replace(f"\n{old}", f"\n{new}"), "utf-8")


def _shell(project, script):
    program = project.write(f"{HOME}/bin/safetycase", PROGRAM.format(today=project.today))
    program.chmod(0o755)
    path = os.pathsep.join([str(program.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    for form in ("%F", "%Y"):
        script = script.replace(f"$(date -u +{form})", project.today.strftime(form))
    done = subprocess.run(
        ["sh", "-ec", script],
        env={**os.environ, "PATH": path, "HOME": str(project.folder / HOME)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )
    return done.returncode, done.stdout


def _serve(project, words):
    """Run `serve` with a browser that fetches its page, after which the reader presses Ctrl+C."""

    def browse(address):
        try:
            with build_opener(ProxyHandler({})).open(address, timeout=60) as page:
                return page.read().decode()
        finally:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    pages = []
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        with (
            ThreadPoolExecutor() as browser,
            patch("webbrowser.open", lambda address: pages.append(browser.submit(browse, address))),
        ):
            done = project.cli(*words)
    finally:
        signal.signal(signal.SIGINT, handler)
    return done.exit_code, done.output + "".join(page.result() for page in pages)


def _in_process(project, command):
    arguments, file = re.fullmatch(r"safetycase (.*?)(?: > (\S+))?", command, re.S).groups()
    code, expanded = _shell(project, f"printf '%s\\0' {arguments}")  # for quotes, globs, `~` and comments
    assert code == 0, f"{command}\n{expanded}"
    words = expanded.split("\0")[:-1]
    if words[0] == "serve":
        return _serve(project, words)
    done = project.cli(*words)
    if file:
        Path(file).write_bytes(done.stdout_bytes)
    return done.exit_code, done.stderr if file else done.output


def run(project, command):
    """Run one command, and return what it printed. For `serve`, add the page that it opened."""
    if command.startswith("cd "):
        os.chdir(command.removeprefix("cd "))  # the `project` fixture changes back
        return ""
    if command.startswith("pip install "):  # a test installs nothing, so it must be installed already
        return distribution(command.removeprefix("pip install ")).name
    plain = command.startswith("safetycase ") and " &\n" not in command
    code, output = (_in_process if plain else _shell)(project, command)
    stated = re.search(r"# exits (\d)", command)
    assert code == (int(stated[1]) if stated else 0), f"{command}\n{output}"
    return output


def run_console(project, block):
    """Run each command of a `console` block, check the output that it shows, and return all that was printed."""
    outputs = []
    for entry in re.split(r"^\$ ", block, flags=re.M)[1:]:
        command, _, shown = entry.partition("\n")
        outputs.append(run(project, command))
        pattern = ".*".join(map(re.escape, re.split(r"^\.\.\.\n", shown, flags=re.M)))
        assert re.fullmatch(pattern, outputs[-1], re.S), f"{command}\n{outputs[-1]}"
    return "".join(outputs)


def follow(project, text, before=None):
    """Follow the text of a page, and return all that its commands printed.

    `before` maps some words to a function, which is called before the first command that contains them. It does what
    the page takes for granted there.
    """
    steps, waiting = [], dict(before or {})
    for kind, block in BLOCK.findall(text):
        if kind == "diff":
            edit(Path("case.yaml"), block)
        elif kind == "console":
            steps.append((block, run_console(project, block)))
        else:
            # A block that starts a background job needs one shell for all its lines.
            for command in [block] if " &\n" in block else COMMAND.findall(block):
                for words in [each for each in waiting if each in command]:
                    waiting.pop(words)()
                steps.append((command, run(project, command)))
    assert not waiting, f"no command contains {list(waiting)}"
    return Printed(steps)


def read_page(name, server=None):
    """Return a page of the manual. With a server, that takes the place of the only one that the page may name."""
    text = (ROOT / "docs" / name).read_text("utf-8")
    commands = "".join(block for _, block in BLOCK.findall(text))
    assert set(re.findall(r"https?://[^\s\"]+", commands)) == ({ADDRESS} if server else set())
    return text.replace(ADDRESS, server.url) if server else text


def follow_page(project, name, server=None, before=None):
    """Follow a whole page of the manual. tests/test_guides.py looks for a call of this for each page with commands."""
    return follow(project, read_page(name, server), before)
