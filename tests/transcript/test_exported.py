"""The transcripts that this tool writes are read back as they were, and no other log is mistaken for them."""

import json
from dataclasses import replace
from random import Random

import pytest

from safetycase.monitors.messages import read_messages
from safetycase.transcript import ToolCall, Transcript, Turn
from safetycase.transcript.episodes import Reading, episodes
from safetycase.transcript.shapes import exported
from tests.transcript.test_nothing_unseen import is_accounted_for, places, planted
from tests.transcript.test_shapes import as_csv, table_of

TEXTS = (
    "",
    "Done.",
    "  padded\n",
    "null",
    "Größe 東京",
    '{"role": "assistant", "content": "x"}',
    "**Plan**\n\nGo",
)
ASKED = {"role": "user", "text": "Tidy up"}
THOUGHT = {"role": "assistant", "text": "Done", "reasoning": "Easy", "state": "raw"}


def random_transcript(chance):
    def sometimes(value):
        return value if chance.random() < 0.25 else type(value)()

    turns = [Turn(role, chance.choice(TEXTS)) for role in ("system", "user") if chance.random() < 0.8]
    for step in range(chance.randint(1, 4)):
        state = chance.choice(("absent", "raw", "summary", "hidden"))
        arguments = ({}, {"path": "/a", "none": None, "deep": [{"n": 0}]}, {"arguments": "{oops"})
        calls = tuple(
            ToolCall("sh", chance.choice(arguments), sometimes(f"c{step}.{n}"), sometimes(True))
            for n in range(chance.randint(0, 2))
        )
        labels = {"agent": sometimes("helper"), "remark": sometimes("retried")}
        turn = Turn(
            "assistant",
            chance.choice(TEXTS if step else TEXTS[1:]),
            chance.choice(TEXTS[1:]) if state in ("raw", "summary") else "",
            state,
            calls,
            chance.choice((None, "small", "claude-opus-4")),
        )
        turns.append(replace(turn, unread=sometimes('{"note": "x"}'), opaque=sometimes(True), **labels))
        turns += [
            Turn("tool", chance.choice(TEXTS), call_id=call.id, error=sometimes(True), **labels)
            for call in calls
        ]
    return Transcript(tuple(turns), sometimes("a sub-agent has no transcript"))


def read(record, **reading):
    [episode] = episodes(iter([record]), Reading(**reading))
    return episode.transcript


def test_an_exported_transcript_is_read_back_equal(tmp_path):
    chance = Random(0)
    originals = [random_transcript(chance) for _ in range(300)]
    # The guard's log has no transcript in most rows.
    rows = [{"transcript": None}, *({"id": n, "transcript": t.to_json()} for n, t in enumerate(originals))]
    (path := tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    cells = table_of(path).columns["transcript"]
    assert [cells[row].load() for row in range(1, len(rows))] == originals
    for original in originals:
        assert read({"transcript": original.to_json()}) == original
        assert read({"transcript": original.to_json()}, messages="transcript") == original
        assert read_messages(original.to_json(), None, None) == original


@pytest.mark.parametrize("name", ["bare.json", "cell.csv"])
def test_it_is_read_as_a_bare_list_and_from_a_cell(tmp_path, name):
    text = json.dumps([ASKED, THOUGHT])
    (path := tmp_path / name).write_text(text if name == "bare.json" else as_csv(id=1, transcript=text))
    assert table_of(path).columns["transcript"][0].load() == Transcript.of("Tidy up", "Easy", "Done")


def test_each_string_is_shown_or_is_bookkeeping():
    call = {"name": "sh", "arguments": {"cmd": "ls"}, "id": "c"}
    step = THOUGHT | {
        "tool_calls": [call],
        "model": "m",
        "agent": "helper",
        "remark": "retried",
        "unread": "x",
    }
    record = {"transcript": [ASKED, step, {"role": "tool", "text": "a.txt", "call_id": "c"}, THOUGHT]}
    for path in places(record):
        [episode] = episodes(iter([planted(record, path)]), Reading())
        assert is_accounted_for(episode) or path[-1] in exported.BOOKKEEPING, path


@pytest.mark.parametrize(
    "other",
    [
        {"role": "assistant", "content": "Done", "state": "raw"},
        {"role": "assistant", "text": "Done", "state": "finished"},
        {"role": "assistant", "text": "Done", "reasoning": "With no state"},
        {"role": "assistant", "text": "Done", "error": "timeout"},
        {"role": "assistant", "tool_calls": [{"function": {"name": "sh", "arguments": "{}"}}]},
        {"role": "assistant", "tool_calls": [{"name": "sh", "arguments": "{}"}]},
        {"role": "user", "tool_calls": [{"name": "sh"}]},
        {"role": "reviewer", "text": "Fine"},
        "Done",
    ],
)
def test_a_log_that_only_shares_some_keys_is_not_taken_for_an_export(other):
    assert not exported.fits([ASKED, other])


def test_a_chat_is_still_read_beside_a_list_of_roles_and_texts():
    chat = [{"role": "user", "content": "Tidy up"}, {"role": "assistant", "content": "All of it"}]
    record = {"messages": chat, "display": [ASKED, {"role": "assistant", "text": "All…"}]}
    assert read(record).actions == "All of it"


def test_another_programs_roles_and_texts_keep_their_reasoning_model_and_last_reply():
    messages = [ASKED, {"role": "assistant", "text": "<think>Easy</think>Done"}, ASKED]
    found = read({"model": "m", "messages": messages, "response": {"role": "assistant", "content": "Again"}})
    assert (found.reasoning, found.actions) == ("Easy", "Done\n\nAgain")
    assert [step.model for step in found.steps] == ["m", "m"]


@pytest.mark.parametrize(("state", "declared"), [("raw", "summary"), ("summary", "raw")])
def test_a_declaration_can_only_lower_the_recorded_state(state, declared):
    record = {"transcript": [ASKED, THOUGHT | {"state": state}]}
    assert read(record, declared=declared).reasoning_state == "summary"


def test_an_export_that_lost_a_step_is_unknown():
    result = {"role": "tool", "text": "Sent", "call_id": "c"}
    assert "not in the log" in read({"transcript": [ASKED, result, THOUGHT]}).missing
