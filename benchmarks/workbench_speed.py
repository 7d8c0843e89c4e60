"""How long a person waits in the workbench: after an edit to 200 nodes, and to open a run of 10,000 episodes.

Usage: python benchmarks/workbench_speed.py
Times are wall seconds in Chromium against `safetycase serve`, from the click until the next page is drawn. The
episodes are those of a scripted agent in the vault, and take a few minutes to make. Exits 1 if a target is missed.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

sys.path.insert(0, str(Path(__file__).parent.parent))
import safetycase
from benchmarks.check_speed import write_case
from tests.scripted_agent import VaultAgent
from tests.scripted_server import ScriptedServer

NODES, EPISODES, EDIT_SECONDS, OPEN_SECONDS = 200, 10_000, 0.5, 2
CONTROLS = 100  # of those episodes, in each control arm
COMMAND = [sys.executable, "-m", "safetycase"]


def write_run(folder: Path) -> None:
    arms = {"direct": {}, "cot": {"samples": CONTROLS}, "easy": {"samples": CONTROLS}}
    experiment = {"kind": "no-cot", "environment": "vault", "samples": EPISODES - 2 * CONTROLS, "arms": arms}
    (folder / "eval.yaml").write_text(json.dumps(experiment))
    evidence = {"evidence": "Episodes", "eval": "eval.yaml", "require": "success_rate <= 5%"}
    argument = {"top": {"claim": "It cannot", "supported_by": "e"}, "e": evidence}
    with ScriptedServer(VaultAgent()) as server:
        system = {"agent": {"model": "scripted", "base_url": server.url, "synthetic": True}}
        (folder / "run.yaml").write_text(json.dumps({"system": system, "argument": argument}))
        safetycase.run(folder / "run.yaml")


def waited(page: Page, selector: str) -> float:
    start = time.perf_counter()
    with page.expect_navigation():
        page.click(selector)
    page.evaluate("new Promise(drawn => requestAnimationFrame(drawn))")
    return time.perf_counter() - start


def edits(page: Page, address: str) -> list[float]:
    """Each edit turns the verdict over."""
    found = []
    for turn in range(8):
        page.goto(f"{address}/edit?case=large.yaml&node=test-99")
        page.fill("[name=require]", "miss_rate <= 5%" if turn % 2 else "miss_rate <= 0.5%")
        found.append(waited(page, "button.primary"))
        assert ("unsupported" in page.inner_text("#verdict").lower()) == (turn % 2 == 0)
    return found


def main() -> int:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as driver:
        write_case(Path(name, "large.yaml"), NODES)
        subprocess.run([*COMMAND, "pin", "large.yaml"], cwd=name, check=True, capture_output=True)
        text = Path(name, "large.yaml").read_text()
        Path(name, "large.yaml").write_text(text.replace("max_age: 90d", "max_age: 50y"))
        write_run(Path(name))
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with subprocess.Popen(
            [*COMMAND, "serve", name, "--no-browser"], stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                address, token = server.stdout.readline().strip().split("/?")
                page.goto(f"{address}/case?case=large.yaml&{token}")
                edited = edits(page, address)
                whole = waited(page, "nav >> text=Argument")
                start = time.perf_counter()
                page.goto(f"{address}/episodes?case=run.yaml&node=e")
                opened, total = time.perf_counter() - start, page.inner_text("#total")
                turned, one = waited(page, "text=Next page"), waited(page, "#rows a >> nth=1")
            finally:
                server.terminate()
    print(f"an edit to {NODES} nodes: median {statistics.median(edited):.2f} s, slowest {max(edited):.2f} s")
    print(f"the whole argument, with its diagram: {whole:.2f} s")
    print(f"{total}: first opened in {opened:.2f} s; the next page {turned:.2f} s; an episode {one:.2f} s")
    return 0 if statistics.median(edited) < EDIT_SECONDS and opened < OPEN_SECONDS else 1


if __name__ == "__main__":
    raise SystemExit(main())
