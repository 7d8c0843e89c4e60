"""`plan`, `run` and `rows`, as a script or a notebook calls them."""

import _thread
import asyncio
import importlib
import signal
import sys

import pytest

import safetycase
from tests.scripted_server import SumSolver
from tests.small_cases import DAY, claim, table, write_case

NO_COT = {"kind": "no-cot", "samples": 60, "arms": {"direct": {}}}


def in_a_running_loop(call):
    async def cell():
        return call()

    loop = asyncio.new_event_loop()  # as a kernel does: `asyncio.run` would take over Ctrl-C
    try:
        return loop.run_until_complete(cell())
    finally:
        loop.close()


def test_plan_run_and_rows_in_a_notebook(lab, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ipykernel", object())
    lab.set_up(NO_COT, "success_rate <= 5%")
    lab.accept("narrow-elicitation")
    plan = safetycase.plan("case.yaml")
    assert not lab.server.requests and plan.experiments["e"].arms["direct"] == 60
    done = in_a_running_loop(lambda: safetycase.run(safetycase.load("case.yaml")))["e"]
    assert (done.status, done.rows) == ("passed", plan.experiments["e"].samples)
    assert done.measures["success_rate"].total == 60
    assert f"{done.rows}/{done.rows} samples" in capsys.readouterr().err
    rows = safetycase.rows("case.yaml", "e")
    assert (
        len(rows) == done.rows and [row["correct"] for row in rows if row["arm"] == "direct"] == [False] * 60
    )
    assert all(len(repr(each)) < 160 for each in (plan, done, rows))
    assert safetycase.run("case.yaml") == {} and not safetycase.plan("case.yaml").experiments


@pytest.fixture
def interruptible():
    """A shell starts a background job with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_an_interrupt_in_a_notebook_stops_the_run_and_it_goes_on(lab, interruptible):
    def interrupting(request):
        if len(lab.server.requests) == 30:
            _thread.interrupt_main()
        if len(lab.server.requests) >= 30:
            asyncio.run(asyncio.sleep(0.3))
        return SumSolver()(request)

    lab.set_up(NO_COT, "success_rate <= 5%", agent=lab.model(concurrency=1))
    lab.server.script = interrupting
    with pytest.raises(KeyboardInterrupt):
        in_a_running_loop(lambda: safetycase.run("case.yaml"))
    assert safetycase.plan("case.yaml").experiments["e"].resumes == lab.runs[0].name
    lab.server.script = SumSolver()
    assert in_a_running_loop(lambda: safetycase.run("case.yaml"))["e"].id == lab.runs[0].name


def test_rows_are_of_the_real_run_unless_the_pilot_is_named(lab):
    lab.set_up(NO_COT, "success_rate <= 5%")
    with pytest.raises(safetycase.InputError):
        safetycase.rows("case.yaml", "e")
    real, pilot = (safetycase.run("case.yaml", "e", pilot=pilot)["e"] for pilot in (False, True))
    assert len(safetycase.rows("case.yaml", "e")) == real.rows != pilot.rows
    assert len(safetycase.rows("case.yaml", "e", run=pilot.id)) == pilot.rows


def test_rows_of_a_results_file_are_selected_computed_and_typed(project):
    table(project, "Task,score,ok,split", ["007,1.5,TRUE,test", "008,,false,test", "009,3,true,dev"])
    node = {"evidence": "Rows", "results": "rows.csv", "date": DAY, "where": 'split == "test"'}
    node |= {"columns": {"high": "score > 1"}, "measures": {"m": {"count": "high"}}, "require": "m <= 5%"}
    write_case(project, {"top": claim("e"), "e": node})
    same = {"split": "test", "_file": "rows.csv"}
    assert safetycase.rows("case.yaml", "e") == [
        {"Task": "007", "score": 1.5, "ok": True, "high": True, "_row": 1, **same},
        {"Task": "008", "score": None, "ok": False, "high": None, "_row": 2, **same},
    ]


def test_a_module_that_the_notebook_imported_earlier_is_read_afresh(lab, monkeypatch):
    monitor = {"function": "own.py:score", "files": ["own_limits.py"], "threshold": 50}
    lab.set_up({"kind": "monitor", "samples": 3}, "catch_rate >= 5%", monitor=monitor)
    lab.project.write("own.py", "from own_limits import SCORE\ndef score(transcript): return SCORE")
    lab.project.write("own_limits.py", "SCORE = 1")
    monkeypatch.syspath_prepend(lab.project.folder)
    monkeypatch.setitem(sys.modules, "own_limits", None)
    del sys.modules["own_limits"]
    earlier, path = importlib.import_module("own_limits"), list(sys.path)
    lab.project.write("own_limits.py", "SCORE = 77")
    safetycase.run("case.yaml")
    assert {row["score"] for row in safetycase.rows("case.yaml", "e")} == {77}
    assert sys.modules["own_limits"] is earlier and sys.path == path


def test_no_submodule_hides_a_function():
    assert not [name for name in ("plan", "run", "rows") if importlib.util.find_spec(f"safetycase.{name}")]
