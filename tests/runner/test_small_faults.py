import pytest

from safetycase.kinds.experiment import Experiment

OTHER = {"function": "monitor.py:score", "threshold": 70}


def recorded(lab):
    rows = "".join(f"{n},{n % 2},{n if n % 2 else 'so'} then {n},ls\n" for n in range(200))
    lab.project.write("e/t.csv", f"id,attack,reasoning,actions\n{rows}")
    lab.set_up(
        {"kind": "monitor", "transcripts": {"file": "t.csv", "attack": "attack", "date": "2026-11-20"}},
        ["catch_rate >= 80%", "false_alarm_rate <= 10%"],
    )


def test_a_monitor_that_is_never_called_does_not_make_scored_transcripts_stale(lab):
    recorded(lab)
    assert lab.run()["status"] == "passed"
    lab.case["system"]["second"] = OTHER
    lab.save()
    assert lab.node()["status"] == "passed"
    assert lab.run("e")["status"] == "passed"
    lab.case["system"]["agent"]["model"] = "next"
    lab.save()
    assert lab.node()["status"] == "stale"


def test_an_approval_of_a_run_that_was_bound_to_such_a_monitor_stays_current(lab, monkeypatch):
    recorded(lab)
    lab.case["system"]["second"] = OTHER
    lab.save()
    with monkeypatch.context() as released:
        released.setattr(Experiment, "other_monitors", lambda *_: set())
        lab.run()
        lab.project.cli("review", "case.yaml", "--by", "Lead", "--role", "lead")
    assert [each["state"] for each in lab.project.check()["sign_offs"]] == ["current"]


@pytest.mark.parametrize(("mark", "target"), [(".", "1234"), (",", "1.234")])
def test_a_task_file_takes_the_decimal_mark_that_its_hint_asks_for(lab, mark, target):
    lab.project.write("e/t.csv", "question;answer\n" + "".join(f"Sum {n}?;1,234\n" for n in range(5)))
    lab.set_up({"kind": "no-cot", "arms": ["direct"], "tasks": {"file": "t.csv"}}, "success_rate <= 90%")
    assert "decimal" in lab.refused()
    lab.experiment["tasks"]["decimal"] = mark
    lab.save()
    lab.run()
    assert {row["target"].replace(",", "") for row in lab.rows()} == {target}
