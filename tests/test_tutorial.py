"""Follows docs/tutorial.md: its `sh` blocks are run, and its `diff` blocks are made as edits to the case."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from pypdf import PdfReader

from tests.scripted_server import ScriptedServer, SumSolver

PAGE = Path(__file__).parent.parent / "docs" / "tutorial.md"
ADDRESS = "http://127.0.0.1:8081/v1"


def edit(case, diff):
    old, new = ("".join(line[1:] for line in diff.splitlines(True) if line[0] != sign) for sign in "+-")
    text = case.read_text("utf-8")
    assert text.count(f"\n{old}") == 1, f"a reader could not tell where this goes:\n{diff}"
    case.write_text(text.replace(f"\n{old}", f"\n{new}"), "utf-8")


def follow(page, folder):
    """Yields what each block of commands printed."""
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


def test_the_tutorial_leads_from_init_to_a_pdf(tmp_path):
    page = PAGE.read_text("utf-8")
    assert set(re.findall(r"https?://\S+", page)) == {ADDRESS}
    with ScriptedServer(SumSolver()) as server:
        printed = "".join(follow(page.replace(ADDRESS, server.url), tmp_path))
    assert "warning" not in printed
    assert "To answer it" in printed
    assert "no-cot: evidence passed" in printed
    assert "latent-reasoning: defeater rebutted" in printed
    assert "Verdict: UNSUPPORTED" in printed

    case = tmp_path / "my-case"
    tasks = (case / "tasks.csv").read_text() + (case / "easy.csv").read_text()
    assert len(server.requests) == 5 * 2 + 4 * 15 + 8
    assert all(request.turn.splitlines()[0] in tasks for request in server.requests)
    runs = [json.loads(path.read_text()) for path in sorted(case.glob("experiments/no-cot/runs/*/run.json"))]
    assert sorted(run["pilot"] for run in runs) == [False, True]
    text = " ".join(" ".join(sheet.extract_text() for sheet in PdfReader(case / "case.pdf").pages).split())
    assert "A review of the model" in text
    assert "smollm3-3b" in text
