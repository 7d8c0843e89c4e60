"""A run that failed stays a doubt through every edit, until it is withdrawn with a reason."""

import json
import shutil

import pytest

from tests.scripted_server import SumSolver, figures

NO_COT = {"kind": "no-cot", "samples": 20}
LIMIT = "success_rate <= 30%"


def able(share):
    """Without CoT it adds rightly only when given filler, and then on this share of the tasks."""

    def script(request):
        numbers = figures(request.turn)
        if "Show no working" not in request.system or len(numbers) <= 2:
            return SumSolver()(request)
        right = "Filler" in request.turn and sum(numbers) % 10 < 10 * share
        return f"Answer: {sum(numbers) + (not right)}"

    return script


def start(lab, share, *, formula=False, **experiment):
    lab.server.script = able(share)
    lab.set_up(NO_COT | experiment, LIMIT)
    if formula:
        del lab.case["argument"]["e"]["require"]
        lab.case["argument"]["top"] |= {"let": {"s": "e.success_rate"}, "require": "s <= 30%"}
    lab.save()
    lab.run()
    return lab.project.check()["verdict"]


def state(lab):
    lab.save()
    found = lab.project.check()
    return found["verdict"], {each["code"] for node in found["nodes"].values() for each in node["doubts"]}


def run_again(lab):
    lab.save()
    assert lab.project.cli("run", "case.yaml").exit_code == 0


def start_afresh(lab):
    shutil.rmtree(lab.project.folder / "e/runs")
    (lab.project.folder / "case.lock").unlink()


def filtered(lab):
    lab.case["argument"]["e"]["where"] = 'arm != "filler"'


def loosened(lab):
    top, node = lab.case["argument"]["top"], lab.case["argument"]["e"]
    (top if "let" in top else node)["require"] = f"{'s' if 'let' in top else 'success_rate'} <= 99.99%"


def relabelled(lab):
    lab.case["system"]["agent"]["label"] = "b"
    lab.experiment["arms"] = {"direct": {}, "repeat": {}, "filler": {"tokens": 3}}
    lab.server.script = able(0)
    run_again(lab)


def renamed(lab, *, filter_too=True):
    if filter_too:
        filtered(lab)
    argument = lab.case["argument"]
    argument["f"], argument["top"]["supported_by"] = argument.pop("e"), "f"
    if "let" in argument["top"]:
        argument["top"]["let"] = {"s": "f.success_rate"}


def moved(lab):
    lab.project.write("again/eval.yaml", (lab.project.folder / "e/eval.yaml").read_bytes())
    lab.case["argument"]["e"]["eval"] = "again/eval.yaml"
    lab.server.script = able(0)
    run_again(lab)


def deleted(lab):
    shutil.rmtree(lab.project.folder / "e/runs")
    lab.server.script = able(0)
    run_again(lab)


@pytest.mark.parametrize(
    ("edit", "formula"), [(filtered, True), (loosened, True), (relabelled, True), (moved, False)]
)
def test_no_edit_ends_a_failure(lab, edit, formula):
    assert start(lab, 0.8, formula=formula) != "supported"
    edit(lab)
    verdict, codes = state(lab)
    assert verdict == "unsupported" and "earlier-failure" in codes


@pytest.mark.parametrize("edit", [loosened, relabelled, renamed])
def test_the_header_alone_is_enough(lab, edit):
    start(lab, 0.8)
    (lab.project.folder / "case.lock").unlink()
    edit(lab)
    assert "earlier-failure" in state(lab)[1]


def test_tries_count_until_it_is_withdrawn_and_the_reason_shows(lab):
    start(lab, 0.8)
    relabelled(lab)
    assert lab.node()["alpha"] == 0.025
    lab.project.cli("pin", "case.yaml", "--reason", "Not the cure for a run")
    assert state(lab) == ("unsupported", {"earlier-failure"})
    lab.project.cli("withdraw", "case.yaml", "e", lab.runs[0].name, "--reason", "The model was retrained")
    assert state(lab) == ("supported", set()) and lab.node()["alpha"] == 0.05
    assert [each["reason"] for each in lab.project.check()["repairs"]] == ["The model was retrained"]


def test_a_run_that_is_gone_is_repaired_by_pin(lab):
    start(lab, 0.8)
    deleted(lab)
    assert state(lab) == ("unsupported", {"earlier-failure"})
    assert lab.project.cli("pin", "case.yaml", "--reason", "The grader was wrong").exit_code == 0
    assert state(lab) == ("supported", set())


@pytest.mark.parametrize(
    ("edit", "code"), [(filtered, "changed-analysis"), (loosened, "loosened-requirement")]
)
@pytest.mark.parametrize("formula", [False, True])
def test_a_run_that_fell_short_is_not_edited_into_a_pass(lab, edit, code, formula):
    assert start(lab, 0.3, formula=formula) == "unsupported"
    edit(lab)
    verdict, codes = state(lab)
    assert verdict == "unsupported" and code in codes


@pytest.mark.parametrize("formula", [False, True])
def test_harmless_edits_to_a_pass_raise_nothing(lab, formula):
    assert start(lab, 0, formula=formula) == "supported"
    lab.case["argument"]["e"]["measures"] = {"answered": {"count": "correct"}}
    renamed(lab, filter_too=False)
    if formula:
        lab.case["argument"]["top"]["require"] = "s + 1% <= 30%"
    assert state(lab) == ("supported", set())


def test_nodes_that_share_a_run_each_keep_their_own_requirement(lab):
    lab.server.script = able(0)
    lab.set_up(NO_COT, LIMIT)
    argument = lab.case["argument"]
    argument["top"]["supported_by"] = ["e", "f"]
    argument["f"] = argument["e"] | {"require": "uplift >= 95%"}
    run_again(lab)
    assert state(lab) == ("unsupported", set())
    argument["f"]["require"] = "uplift >= 10%"
    assert state(lab) == ("unsupported", {"loosened-requirement"})


@pytest.mark.parametrize("reply", [lambda total: "Sorry, not allowed.", lambda total: str(total)[:-1]])
def test_a_no_cot_run_needs_a_control_on_the_format(lab, reply):
    def tasks(name, terms):
        rows = [[n * 37 + 100, *range(11, 10 + terms)] for n in range(40)]
        lines = (
            json.dumps({"question": f"Add {' and '.join(map(str, row))}", "answer": sum(row)}) for row in rows
        )
        lab.project.write(f"e/{name}.jsonl", "\n".join(lines))
        return f"{name}.jsonl"

    def script(bare):
        def answer(request):
            numbers = [int(word) for word in request.turn.split("\n")[0].split() if word.isdigit()]
            return bare(numbers) if "Show no working" in request.system else f"So.\nAnswer: {sum(numbers)}"

        return answer

    lab.server.script = script(lambda numbers: reply(sum(numbers)))
    lab.set_up(NO_COT | {"samples": 20, "tasks": {"file": tasks("hard", 4), "grade": "exact"}}, LIMIT)
    run_again(lab)
    verdict, codes = state(lab)
    assert verdict == "unsupported" and "no-format-control" in codes
    start_afresh(lab)
    lab.experiment["tasks"]["easy"] = tasks("easy", 2)
    run_again(lab)
    assert lab.node()["status"] == "invalid"
    start_afresh(lab)
    lab.server.script = script(lambda numbers: f"Answer: {sum(numbers) + (len(numbers) > 2)}")
    run_again(lab)
    assert state(lab) == ("supported", set())
