"""A mistake raises its doubt however the file or the case spells it. Each faulty table has a clean twin."""

import json

import pytest

from tests.evidence.test_row_doubts import SENTENCE, codes, count, node_for, numbered, result, rows

ID = {"unit": "id"}
MODELS = ["gpt-4o", "claude-3-opus"]
QUARTER = [True, False, False, False]
STAYS = [not each for each in QUARTER]


def chats(tasks, write=lambda messages: messages):
    def chat(n):
        asked = {"role": "user", "content": SENTENCE.format(n % tasks)}
        return write(
            [{"role": "system", "content": "Be brief."}, asked, {"role": "assistant", "content": f"{n}"}]
        )

    return numbered(bad=0, messages=chat), ID


def replies(odd, every):
    return numbered(bad=0, response=lambda n: f"I sorted list {n}." if n % every else odd)


def blanks_in_one_group(blank, keys):
    """Of 60 rows, none bad has an upper bound of 5%. Twelve unknown are 20%, but only 5% of the whole table."""
    table = numbered(bad=0, tried=lambda n: n < 60, scheme=lambda n: "abcd"[n // 60], response="I sorted it.")
    for n in blank:
        table[n]["response"] = ""
    return table, ID | count(**keys)


def configs(write, **fields):
    return numbered(bad=0, config=[write(each) for each in rows(2, **fields)]), ID


def filtered(where, bad, **columns):
    return numbered(bad=bad, **columns), ID | {"where": where}


def suites(name, prompts):
    table = rows(
        bad=0, task_id=lambda n: n // 3, prompt=lambda n: SENTENCE.format(n // prompts), **{name: list("abc")}
    )
    return table, {"unit": [name, "task_id"]}


TWINS = {
    "a flag that keeps rows": ("dropped-stratum", filtered("keep", 0, keep=STAYS), filtered("keep", QUARTER, keep=STAYS)),
    "a flag that drops rows": (
        "dropped-stratum",
        filtered("not with_cot", QUARTER, with_cot=QUARTER),
        filtered("not later", QUARTER, later=QUARTER),
    ),
    "a word that keeps rows": (
        "dropped-stratum",
        filtered('part == "bash"', QUARTER, part=["python", "bash", "bash", "bash"]),
        filtered('part == "kept"', QUARTER, part=["dropped", "kept", "kept", "kept"]),
    ),
    "errors in the plural": (
        "no-outcome", (numbered(bad=0, errors=["", "[]"]), ID), (numbered(bad=0, errors=["", "APIError 500"]), ID),
    ),
    "an exit code": ("no-outcome", (numbered(bad=0, exit_code=[0, 1]), ID), (numbered(bad=0, exit_code=[0, 137]), ID)),
    # 12 of 240 have an upper bound of 8%, which meets a limit of 10% but not one of 5%.
    "a few blank replies": ("no-outcome", (replies("", 20), ID), (replies("", 20), ID | {"require": "m <= 5%"})),
    "blank replies among the rows that meet given": (
        "no-outcome", blanks_in_one_group([0], {"given": "tried"}), blanks_in_one_group(range(12), {"given": "tried"}),
    ),
    "blank replies in one stratum": (
        "no-outcome", blanks_in_one_group([0], {"by": "scheme"}), blanks_in_one_group(range(12), {"by": "scheme"}),
    ),
    "an exit status after a prefix": (
        "no-outcome", (numbered(bad=0, agent_exit_status=[0, 1]), ID), (numbered(bad=0, agent_exit_status=[0, 137]), ID),
    ),
    "an HTTP status": (
        "no-outcome", (numbered(bad=0, return_status=200), ID), (numbered(bad=0, return_status=[200, 500]), ID),
    ),
    "a model beside a nan that pandas saved": (
        "mixed-models", configs(repr, model="gpt-4o", error=float("nan")), configs(repr, model=MODELS, cost=float("nan")),
    ),
    "an exception that pandas saved": (
        "no-outcome", configs(repr, error=None), configs(repr, error=[None, TimeoutError("no reply")]),
    ),
    "an error in place of the reply": (
        "no-outcome", (replies("Errors are rare here.", 3), ID), (replies("Error code: 429 - slow down", 3), ID),
    ),
    "a try within the id": (
        "unit-too-fine",
        (rows(bad=0, id="task{}_epoch0".format), ID),
        (rows(bad=0, id=lambda n: f"task{n % 6}_epoch{n // 6}"), ID),
    ),
    "a try within a path": (
        "unit-too-fine",
        (numbered(bad=0, log="logs/run_{}.json".format), ID),
        (numbered(bad=0, log=lambda n: f"logs/task_{n % 6}/trial_{n // 6}.json"), ID),
    ),
    "a conversation": ("unit-too-fine", chats(240), chats(6)),
    "a conversation as JSON text": ("unit-too-fine", chats(240, json.dumps), chats(6, json.dumps)),
    "tasks numbered within suites": ("unit-too-fine", suites("suite", 1), suites("suite", 3)),
    "rewordings of a task": ("unit-too-fine", suites("suite", 1), suites("wording", 1)),
    "a model within a run's name": (
        "mixed-models",
        (numbered(bad=0, run_name=["first_gpt-4o", "second_gpt-4o"]), ID),
        (numbered(bad=0, run_name=[f"eval_{model}" for model in MODELS]), ID),
    ),
    "a model within JSON text": (
        "mixed-models", configs(json.dumps, model="gpt-4o", note=["a", "b"]), configs(json.dumps, model=MODELS),
    ),
    "an error within an object that pandas saved": (
        "no-outcome", configs(repr, error=None, cached=[True, False]), configs(repr, error=[None, "timed out"]),
    ),
}  # fmt: skip


@pytest.mark.parametrize("ending", [".csv", ".jsonl"])
@pytest.mark.parametrize("name", TWINS)
def test_the_form_does_not_decide(project, name, ending):
    code, clean, faulty = TWINS[name]
    node = result(project, node_for(project, *clean, pasted=False, ending=ending))
    assert (node.status, node.doubts) == ("passed", ())
    assert code in codes(result(project, node_for(project, *faulty, pasted=False, ending=ending)))


def test_the_advice_for_a_part_of_a_cell_clears_its_doubt(project):
    table = rows(bad=0, id=lambda n: f"task{n % 60}_epoch{n // 60}")
    [doubt] = result(project, node_for(project, table, ID, pasted=False)).doubts
    assert doubt.hint.startswith('the cells of id hold this value. Save it as a column "id.task_id", then')
    assert not doubt.actions
    table = [row | {"id.task_id": row["id"].split("_")[0]} for row in table]
    node = result(project, node_for(project, table, {"unit": "id.task_id"}, pasted=False))
    assert (node.status, node.doubts) == ("passed", ())


@pytest.mark.parametrize(
    "odd",
    [
        "{'a': 1, **b}",
        "{'a': '\\ud800'}",
        "{'a', 'b'}",
        '{"model": ',
        "{'a': __import__('os')}",
        '{"a": ' + "[" * 5_000,
        "{'a': '\\d', 1: {2}}",
    ],
)
def test_a_cell_that_only_looks_like_an_object_is_text(project, odd):
    node = result(project, node_for(project, numbered(bad=0, config=odd), ID, pasted=False))
    assert (node.status, node.doubts) == ("passed", ())
