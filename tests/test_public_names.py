import subprocess
import sys

import safetycase
from tests.conftest import ROOT


def test_every_public_name_resolves():
    assert all(callable(getattr(safetycase, name)) for name in safetycase.__all__)


def test_check_imports_nothing_that_it_does_not_need():
    heavy = {"openai", "matplotlib", "typst", "wasmtime", "jinja2", "openpyxl", "networkx", "scipy.stats"}
    heavy |= {
        "scipy.special",
        "numpy.f2py",
        "numpy.testing",
        "aiohttp",
        "asyncio",
        "filelock",
        "rich.console",
    }
    heavy |= {"safetycase.models", "safetycase.monitors"}
    heavy |= {"safetycase.runner", "safetycase.exchange", "safetycase.report.document"}
    script = (
        "import sys; from safetycase.cli import cli\n"
        "try: cli(['check', 'cases/trusted-monitoring.yaml', '--as-of', '2026-12-01'])\n"
        "finally: print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert "SUPPORTED" in done.stdout and not heavy & set(done.stderr.split())


def test_checking_stored_runs_imports_neither_the_runner_nor_a_client():
    script = (
        "import sys; from safetycase.cli import cli\n"
        "from safetycase.kinds.registry import all_kinds; all_kinds()\n"
        "try: cli(['check', 'cases/exfiltration.yaml', '--as-of', '2027-01-02'])\n"
        "finally: print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    loaded = set(done.stderr.split())
    assert "safetycase.evidence.runs.observe" in loaded
    assert not loaded & {"safetycase.runner", "safetycase.models", "safetycase.monitors", "aiohttp"}
