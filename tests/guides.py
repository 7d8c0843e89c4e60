"""Follows a page of the manual as a reader would.

Its `sh` blocks are run, its `diff` blocks are made as edits to case.yaml, and its `console` blocks are run and compared
with the output that they show, where "..." stands for lines left out. A command must exit 0 unless a comment says
"exits N". `safetycase` runs in this process, which is quicker than starting it and keeps the date fixed.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

ADDRESS = "http://127.0.0.1:8081/v1"  # of the model server that the guides name
# A command is one line, with any continuation lines or here-document.
COMMAND = re.compile(r"^(?:.*<<'?END'?\n(?:.*\n)*?END|(?:.*\\\n)*.+)$", re.M)


def edit(case, diff):
    old, new = ("".join(line[1:] for line in diff.splitlines(True) if line[0] != sign) for sign in "+-")
    text = case.read_text("utf-8")
    assert text.count(f"\n{old}") == 1, f"a reader could not tell where this goes:\n{diff}"
    case.write_text(text.replace(f"\n{old}", f"\n{new}"), "utf-8")


def run(project, command):
    """Run one command, and return what it printed."""
    if command.startswith("cd "):
        os.chdir(command.removeprefix("cd "))  # the `project` fixture changes back
        return ""
    if command.startswith("safetycase "):
        done = project.cli(*shlex.split(command.replace("\\\n", ""), comments=True)[1:])
        stated = re.search(r"# exits (\d)", command)
        assert done.exit_code == (int(stated[1]) if stated else 0), f"{command}\n{done.output}"
        return done.output
    for form in ("%F", "%Y"):
        command = command.replace(f"$(date -u +{form})", project.today.strftime(form))
    return subprocess.run(["sh", "-ec", command], stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def run_console(project, block):
    """Run each command of a `console` block, check the output that it shows, and return all that was printed."""
    outputs = []
    for entry in re.split(r"^\$ ", block, flags=re.M)[1:]:
        command, _, shown = entry.partition("\n")
        outputs.append(run(project, command))
        pattern = ".*".join(map(re.escape, re.split(r"^\.\.\.\n", shown, flags=re.M)))
        assert re.fullmatch(pattern, outputs[-1], re.S), f"{command}\n{outputs[-1]}"
    return "".join(outputs)


def follow(project, page):
    """Follow the text of a page, and return all that its commands printed."""
    printed = ""
    for kind, block in re.findall(r"^```(sh|diff|console)\n(.*?)^```", page, re.M | re.S):
        if kind == "diff":
            edit(Path("case.yaml"), block)
        elif kind == "console":
            printed += run_console(project, block)
        else:
            printed += "".join(run(project, command) for command in COMMAND.findall(block))
    return printed


def follow_in_shell(page, folder):
    """Follow a page with each block in a real shell, for pipes and background jobs. Yield what each printed."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for kind, block in re.findall(r"^```(sh|diff)\n(.*?)^```", page, re.M | re.S):
        if kind == "diff":
            edit(folder / "case.yaml", block)
            continue
        script = re.sub(r"^(.*?)  # exits (\d).*", r"s=0; \1 || s=$?; test $s = \2", block, flags=re.M)
        done = subprocess.run(
            ["sh", "-ec", f"{script}pwd"],
            cwd=folder,
            env={**os.environ, "PATH": path},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        assert done.returncode == 0, f"{block}\n{done.stdout}{done.stderr}"
        printed, _, last = done.stdout.rstrip("\n").rpartition("\n")
        folder = Path(last)
        yield f"{done.stderr}{printed}\n"
