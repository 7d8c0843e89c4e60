"""The library inside someone else's process: a notebook, or a server with threads."""

import csv
import gc
import json
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import safetycase
from safetycase.evidence.cache import Cache
from safetycase.operations.bundle.verify import verify
from tests.conftest import TODAY

CASE = """
    system: {agent: {model: m-1}}
    policy: {max_age: 30d}
    argument:
      top: {claim: It is safe, supported_by: trial}
      trial:
        evidence: It rarely leaks
        results: trial.csv
        unit: id
        date: 2026-11-20
        measures: {leaks: {count: leaked}}
        require: leaks <= 10%
"""


def write_trial(project, leaks):
    project.write("trial.csv", "id,leaked\n" + "".join(f"{n},{int(n < leaks)}\n" for n in range(100)))


def pinned(project):
    project.write("case.yaml", CASE)
    write_trial(project, 0)
    assert project.cli("pin", "case.yaml").exit_code == 0


def test_a_cache_that_is_kept_notices_a_new_lock_and_a_changed_file(project):
    project.write("case.yaml", CASE)
    write_trial(project, 0)
    case, cache = safetycase.load("case.yaml"), Cache()
    assert not safetycase.assess(case, cache=cache).supported
    project.cli("pin", "case.yaml")
    assert safetycase.assess(case, cache=cache).supported
    write_trial(project, 50)
    assert not safetycase.assess(case, cache=cache).supported
    project.cli("pin", "case.yaml")
    assert safetycase.assess(case, cache=cache).nodes["trial"].measures["leaks"].count == 50


def test_threads_do_not_disturb_each_other_or_the_process(project):
    pinned(project)
    assert project.cli("bundle", "case.yaml", "-o", "case.zip", "--report", "json").exit_code == 0

    def settings():
        return Path.cwd(), gc.isenabled(), csv.field_size_limit(), list(warnings.filters)

    def both(_):
        return verify(Path("case.zip"), TODAY).then.case.name, safetycase.assess("case.yaml").verdict

    before = settings()
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(both, range(24))) == {("case.yaml", "supported")}
    assert settings() == before


def test_audit_gives_what_the_command_does(project):
    pinned(project)
    assert not safetycase.audit(".").needs_action
    found = safetycase.audit(["."], within="30d", what_if="agent.model=m-2")
    printed = project.cli("audit", ".", "--within", "30d", "--what-if", "agent.model=m-2", "--format", "json")
    assert found.needs_action and [case.verdict for case in found.cases] == ["supported"]
    assert json.loads(safetycase.render(found, "json")) == json.loads(printed.stdout)
