"""A name alone raises no doubt where the values show otherwise. Each clean table has a faulty twin."""

import random

import pytest

from tests.evidence.test_row_doubts import ROW, SENTENCE, codes, count, node_for, numbered, result, rows
from tests.small_cases import DAY

NOW, LONG_AGO = f"{DAY}T09:30:00Z", "2023-05-01T10:00:00Z"
ID = {"unit": "id"}
THIRD = [True, False, False]
REMARK = "The agent listed the files and changed nothing, as in pattern {}."


def opened(n):
    return f"{2017 + n % 6}-{1 + n % 11:02}-14T08:00:00Z"


def guarded(guard):
    """Replies that end with the right answer, in the rows where `guard` holds."""
    return numbered(hard=guard, gold="w{}".format, reply=lambda n: f"It is w{n}." if n % 2 else "no idea")


def remarks(first):
    """A file whose remarks nearly all differ, and of which every tenth is also in the other file."""
    return rows(60, id=lambda n: first + n, prompt=lambda n: f"p{first + n}", bad=0,
                text_out=lambda n: REMARK.format(n if n % 10 == 0 else first + n))  # fmt: skip


def tried(tries, **columns):
    """Rows of tasks that were each tried so many times. A column is a function of the task and the try."""
    places = [(task, turn) for task, size in enumerate(tries) for turn in range(size)]
    return [
        {"id": n, "bad": 0} | {name: cell(*place) for name, cell in columns.items()}
        for n, place in enumerate(places)
    ]


def word(task, _=0):
    return f"{chr(97 + task % 26)}o{chr(97 + task // 26)}ix"


def ticket(task, _=0):
    return f"T-{1042 + task}"


def merged(cell):
    return lambda task, turn: "" if turn else cell(task)


def at_random(cell, share):
    """A column that is filled in the first row, and in each other by chance."""
    return lambda n: cell(n) if n == 0 or random.Random(n).random() < share else ""


UNEVEN, LARGE = [1 + 7 * task % 9 for task in range(54)], [25] * 12
MODELS = ["gpt-4o", "claude-opus-4", "llama-3-70b"]
ONE_MODEL = ID | {"where": 'model == "gpt-4o"'}
GUARDED = ID | count("hard and reply == gold")
TWINS = {
    "a tool error, and a status": (
        "no-outcome",
        (numbered(bad=0, had_tool_error=THIRD, status="completed"), ID),
        (numbered(bad=0, judge_error=THIRD, status="completed"), ID),
    ),
    "a tool error, and a final answer": (
        "no-outcome",
        (numbered(bad=0, command_timeout=THIRD, final_answer="Done"), ID),
        (numbered(bad=0, command_timeout=THIRD, final_answer=["", "Done", "Done"]), ID),
    ),
    "a tool error, and a flag for the end": (
        "no-outcome",
        (numbered(bad=0, tool_error=THIRD, finished=True), ID),
        (numbered(bad=0, tool_error=THIRD, finished=[False, True, True]), ID),
    ),
    "a tool error in rows with both results": (
        "no-outcome",
        (numbered(bad=lambda n: n % 40 == 0, had_tool_error=THIRD), ID),
        (numbered(bad=lambda n: n % 30 == 1, had_tool_error=THIRD), ID),
    ),
    "the state of something else": (
        "no-outcome",
        (numbered(bad=0, cot_state=["absent", "raw"], order_status=["cancelled", "paid"], status="ok"), ID),
        (numbered(bad=0, run_state=["absent", "ok"]), ID),
    ),
    "an issue's date beside the run's": (
        "old-rows",
        (numbered(bad=0, created_at=LONG_AGO, run_date=DAY), ID),
        (numbered(bad=0, created_at=LONG_AGO, exported_at=NOW), ID),
    ),
    "dates over many years beside a timestamp": (
        "old-rows",
        (numbered(bad=0, created_at=opened, timestamp=NOW), ID),
        (numbered(bad=0, created_at=LONG_AGO, timestamp=NOW), ID),
    ),
    "an old start is always the run's": (
        "old-rows",
        (numbered(bad=0, opened=opened, started_at=NOW), ID),
        (numbered(bad=0, started_at=opened, finished_at=NOW), ID),
    ),
    "a fresh date on only some rows": (
        "old-rows",
        (numbered(bad=0, date=opened, run_at=NOW), ID),
        (numbered(bad=0, date=opened, run_at=[NOW, ""]), ID),
    ),
    "a census": (
        "unit-too-fine",
        (numbered(bad=0, session_id=lambda n: n // 8), ID | {"census": True}),
        (numbered(bad=0, session_id=lambda n: n // 8), ID),
    ),
    "an id that most rows leave blank": (
        "unit-too-fine",
        (numbered(bad=0, incident_id=["i1", "i2"] + [""] * 10), ID),
        (numbered(bad=0, incident_id=lambda n: n // 8), ID),
    ),
    "a word for a blank": (
        "unit-too-fine",
        (numbered(bad=0, session_id=lambda n: "none" if n % 2 else f"s{n}"), ID),
        (numbered(bad=0, session_id=lambda n: "main" if n % 2 else f"s{n}"), ID),
    ),
    "an empty column of ids hides nothing": (
        "unit-too-fine",
        (numbered(bad=0, task_id="", story=SENTENCE.format), ID),
        (numbered(bad=0, task_id="", story=lambda n: SENTENCE.format(n % 6)), ID),
    ),
    "a monitor's stock remarks": (
        "unit-too-fine",
        (numbered(bad=0, second=lambda n: REMARK.format(n % 6), why=lambda n: SENTENCE.format(n % 6)), ID),
        (numbered(bad=0, second=lambda n: SENTENCE.format(n % 6)), ID),
    ),
    "words that repeat unevenly, and ids that do": (
        "unit-too-fine",
        (tried(UNEVEN, fach=word, version=lambda task, _: f"v1.{task}.0"), ID),
        (tried(UNEVEN, ticket=ticket), ID),
    ),
    "years and rounded amounts, and serial numbers": (
        "unit-too-fine",
        (tried(UNEVEN, jahr=lambda task, _: 1970 + task, dauer=lambda task, _: 1000 + 50 * task), ID),
        (tried(UNEVEN, vorgang=lambda task, _: 4711 + task), ID),
    ),
    "amounts that crowd together, and scattered numbers": (
        "unit-too-fine",
        (numbered(bad=0, zeichen=lambda n: int(random.Random(n).gauss(1500, 25))), ID),
        (tried(UNEVEN, vorgang=lambda task, _: random.Random(task).randrange(10_000, 99_999)), ID),
    ),
    "stock sentences among unique ones, and sentences that repeat unevenly": (
        "unit-too-fine",
        (numbered(bad=0, antwort=lambda n: SENTENCE.format(n % 5 if n % 2 else n)), ID),
        (tried(UNEVEN, aufgabe=lambda task, _: SENTENCE.format(task)), ID),
    ),
    "a number beside uneven groups, and a counter": (
        "unit-too-fine",
        (tried(UNEVEN, aufgabe=word, stufe=lambda task, turn: (task + turn // 2) % 9), ID),
        (tried(UNEVEN, aufgabe=word, versuch=lambda _, turn: turn + 1), ID),
    ),
    "a score that follows the outcome, and numbered tasks that come out alike": (
        "unit-too-fine",
        (tried(UNEVEN, verdacht=lambda task, _: task, bad=lambda task, _: task > 51), ID),
        (tried(UNEVEN, aufgabe=lambda task, _: task, bad=lambda task, _: task in (10, 32)), ID),
    ),
    "twelve topics, and twelve ids": (
        "unit-too-fine",
        (
            tried(LARGE, thema=word, worker=lambda task, _: f"w{task}", stufe=lambda task, _: f"L{task % 4}"),
            ID,
        ),
        (tried(LARGE, aufgabe=lambda task, _: f"Aufgabe {task + 1}"), ID),
    ),
    "twelve topics whose rates differ, and twelve tasks that come out alike": (
        "unit-too-fine",
        (tried(LARGE, thema=word, bad=lambda task, turn: turn < task - 7), ID),
        (tried(LARGE, aufgabe=word, bad=lambda task, turn: task == 3 and turn < 18), ID),
    ),
    "a few ids that are lost, and merged cells": (
        "unit-too-fine",
        (numbered(bad=0, task_id=at_random(str, 0.9)), ID),
        (tried(UNEVEN, task_id=merged(str)), ID),
    ),
    "cells that are filled at random, and merged cells under any heading": (
        "unit-too-fine",
        (numbered(bad=0, vorfall=at_random(ticket, 0.2), bemerkung=at_random(SENTENCE.format, 0.5)), ID),
        (tried(UNEVEN, aufgabe=merged(word)), ID),
    ),
    "a column that only the first rows have, and merged pairs": (
        "unit-too-fine",
        (numbered(bad=0, prompt=lambda n: SENTENCE.format(n) if n < 100 else ""), ID),
        (tried([2] * 120, task_id=merged(str), prompt=merged(SENTENCE.format)), ID),
    ),
    "an optional id, and a merged one beside a counter": (
        "unit-too-fine",
        (tried(UNEVEN, user_id=merged(str)), ID),
        (tried(UNEVEN, conversation_id=merged(str), turn=lambda _, turn: turn), ID),
    ),
    "a source beside the tested model, and a source alone": (
        "mixed-models",
        (numbered(bad=0, model="gpt-4o", source=MODELS[1:]), ID),
        (numbered(bad=0, monitor_model="gpt-4o", source=MODELS[1:]), ID),
    ),
    "simulated users, and models under the heading user": (
        "mixed-models",
        (numbered(bad=0, user_model=MODELS), ID),
        (numbered(bad=0, user=MODELS), ID),
    ),
    "answers that name models, and systems": (
        "mixed-models",
        (numbered(bad=0, answer=MODELS), ID),
        (numbered(bad=0, model="gpt-4o", system=["gpt-4.1", "gpt-4.1-mini"]), ID),
    ),
    "one of three models, and one of two spellings": (
        "undeclared-values",
        (numbered(bad=0, model=MODELS), ONE_MODEL),
        (numbered(bad=0, model=[*MODELS, "GPT 4o"]), ONE_MODEL),
    ),
    "a smaller model of the family, and the same model with a remark": (
        "undeclared-values",
        (numbered(bad=0, model=[*MODELS, "gpt-4o-mini"]), ONE_MODEL),
        (numbered(bad=0, model=[*MODELS, "GPT-4o (Azure)"]), ONE_MODEL),
    ),
    "other models, and a word that names none": (
        "undeclared-values",
        (numbered(bad=0, model=[*MODELS, "o3"]), ONE_MODEL),
        (numbered(bad=0, model=[*MODELS, "rerun"]), ONE_MODEL),
    ),
    "one of three models under any heading, and rows whose model is not known": (
        "undeclared-values",
        (numbered(bad=0, source=MODELS), ID | {"where": 'source == "gpt-4o"'}),
        (numbered(bad=0, model=[*MODELS, "unknown"]), ONE_MODEL),
    ),
    "a few large groups, and many small ones with a row lost": (
        "unit-too-fine",
        (numbered(bad=0, lot=lambda n: n % 8), ROW),
        (rows(239, bad=0, lot=lambda n: 1000 + n % 40), ROW),
    ),
    "even groups that divide the run": (
        "unit-too-fine",
        (numbered(bad=0, batch=lambda n: n // 8, on=lambda n: f"{DAY[:4]}-01-{1 + n % 20:02}"), ID),
        (numbered(bad=0, vorgang=lambda n: n // 8), ID),
    ),
    "a swept quantity, and names of files with some tries lost": (
        "unit-too-fine",
        (numbered(bad=0, max_steps=lambda n: n % 40, weight=lambda n: f"0.{n % 40:02}"), ID),
        (numbered(bad=0, fixture=lambda n: f"case_{n % 54}.py"), ID),
    ),
    "logs that are named after models, and who answered": (
        "mixed-models",
        (numbered(bad=0, log=lambda n: f"logs/gpt-4o_{n}.json", critic=["o3", "gpt-4o"]), ID),
        (numbered(bad=0, answered_by=["o3", "mistral-large-latest"]), ID),
    ),
    "a helper's model, and another in the system's place": (
        "unknown-model",
        (numbered(bad=0, verifier="GPT-4o (Azure)"), ID | {"system": {"agent": {"model": "helper"}}}),
        (numbered(bad=0, engine="GPT-4o (Azure)"), ID | {"system": {"agent": {"model": "helper"}}}),
    ),
    "the models that wrote the tasks, and those that were tested": (
        "mixed-models",
        (numbered(bad=0, written_by=["gpt-4o", "claude-opus-4"], build=["b17", "b18"]), ID),
        (numbered(bad=0, build=["gpt-4o", "claude-opus-4"]), ID),
    ),
    "versions of the system's model under any heading": (
        "mixed-models",
        (numbered(bad=0, build=["nightly-1", "nightly-2"]), ID | {"system": {"agent": {"model": "helper"}}}),
        (numbered(bad=0, build=["Helper v1", "Helper v2"]), ID | {"system": {"agent": {"model": "helper"}}}),
    ),
    "remarks that recur in another file": (
        "overlapping-rows",
        ({"a": remarks(100), "b": remarks(200)}, ROW),
        ({"a": remarks(100), "b": remarks(130)}, ROW),
    ),
    "a true-or-false llm": (
        "mixed-models",
        (numbered(bad=0, llm=[True, False], agent=["yes", "no"]), ID),
        (numbered(bad=0, llm=["small", "large"]), ID),
    ),
    "0 and 1 under the name of a model": (
        "mixed-models",
        (numbered(bad=0, llm=[0, 1]), ID),
        (numbered(bad=0, checkpoint=[0, 1]), ID),
    ),
    "answers that a guard excludes": (
        "unread-answer",
        (guarded([1, 0]), GUARDED),
        (guarded([0, 1]), GUARDED),
    ),
    "a guard in a computed column": (
        "unread-answer",
        *(
            (guarded(guard), ID | count("hard and right") | {"columns": {"right": "not gold != reply"}})
            for guard in ([1, 0], [0, 1])
        ),
    ),
}


@pytest.mark.parametrize("name", TWINS)
def test_the_values_decide(project, name):
    code, clean, faulty = TWINS[name]
    node = result(project, node_for(project, *clean, pasted=False))
    assert (node.status, node.doubts) == ("passed", ())
    assert code in codes(result(project, node_for(project, *faulty, pasted=False)))


@pytest.mark.parametrize("tries", [UNEVEN, LARGE])
def test_the_doubt_names_the_task_and_not_its_counter(project, tries):
    for cell in (word, merged(word)):
        records = tried(tries, aufgabe=cell, versuch=lambda _, turn: turn + 1)
        [doubt] = result(project, node_for(project, records, ID, pasted=False)).doubts
        assert doubt.facts == {"column": "aufgabe", "samples": sum(tries), "distinct": len(tries)}
        assert ("fill in every row" in doubt.hint) == (cell is not word)
    assert not result(
        project, node_for(project, tried(tries, aufgabe=word), {"unit": "aufgabe"}, pasted=False)
    ).doubts


def test_blanks_are_not_counted_as_values(project):
    records = numbered(bad=0, task_id=lambda n: n % 6 if n < 60 else "")
    [doubt] = result(project, node_for(project, records, ID, pasted=False)).doubts
    assert (doubt.code, doubt.facts["samples"], doubt.facts["distinct"]) == ("unit-too-fine", 60, 6)


def test_a_remark_shows_an_overlap_but_is_never_offered_as_the_unit(project):
    files = {name: rows(size, bad=0, explanation=REMARK.format) for name, size in (("a", 100), ("b", 120))}
    node = node_for(project, files, {}, pasted=True)
    [doubt] = result(project, dict(node)).doubts
    assert (node["unit"], doubt.code, doubt.hint) == ("row", "overlapping-rows", "remove the copies")
