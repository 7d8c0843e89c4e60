import datetime as dt
import gc
import json
import shutil
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from safetycase.cli import cli

ROOT = Path(__file__).parent.parent
TODAY = dt.date(2026, 12, 1)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Collect garbage as seldom as the command does. With every test module loaded, each collection is slow."""
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture(autouse=True)
def fixed_date(monkeypatch):
    """No test depends on the day it is run. A test of a subprocess passes --as-of instead."""
    monkeypatch.setattr("safetycase.base.clock._now", Project.clock)
    monkeypatch.setattr(Project, "today", TODAY)
    monkeypatch.setattr(Project, "ticks", 0)


@pytest.fixture
def shared_data():
    """Real files that other people made. They are not part of the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the folder of real public files is not beside this checkout")
    return folder


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@dataclass
class Project:
    """An empty working folder, and the command line as a user would type it there."""

    folder: Path
    today = TODAY
    ticks = 0

    @classmethod
    def clock(cls):
        cls.ticks += 1
        return dt.datetime.combine(cls.today, dt.time(), dt.UTC) + dt.timedelta(milliseconds=10 * cls.ticks)

    def travel(self, day):
        type(self).today = dt.date.fromisoformat(day)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return path

    def cli(self, *words):
        return CliRunner().invoke(cli, [str(word) for word in words], catch_exceptions=False)

    def check(self, case="case.yaml", *options):
        return json.loads(self.cli("check", case, "--format", "json", *options).stdout)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)
