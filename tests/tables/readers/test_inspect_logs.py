import json

import pytest

from safetycase.evidence.cache import Cache
from safetycase.evidence.files.paths import Located
from safetycase.evidence.files.results import read_set
from safetycase.measures.definitions import Recipe, RowSpec
from safetycase.tables.readers import read_results
from safetycase.tables.readers.interface import Request
from tests.results_files import eval_log, inspect_header, json_log, node_of, refusal, sample, tally, zipped

containers = pytest.mark.parametrize(("name", "log"), [("r.eval", eval_log), ("r.json", json_log)])


@pytest.mark.parametrize(
    ("files", "count", "expected", "units"),
    [
        ("popularity_100.eval", "scores.match == 1", (63, 100, 0), 100),
        ("epochs5_gpt5_reasoning.eval", "scores.match == 1", (30, 50, 0), 10),
        ("epochs5_gpt5_reasoning.eval", "len(reasoning) < 1", (0, 50, 50), 10),
        ("epochs5_gpt5_reasoning.eval", "reasoning_tokens > 0", (50, 50, 0), 10),
        ("same_run.*", "scores.match == 1", (0, 1, 0), 1),
        ("unscored.eval", "len(output) > 0", (10, 10, 0), 10),
        ("version3_message_pool.eval", 'output == "done"', (1, 1, 0), 1),
    ],
)
def test_real_logs(project, shared_data, files, count, expected, units):
    node = node_of(project, str(shared_data / "results/inspect" / files), count)
    assert (tally(node), node["measures"]["m"]["units"]) == (expected, units)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("inspect/unscored.eval", 'no row has a column "scores.match"'),
        ("inspect/cancelled.json", 'its status is "cancelled"'),
        ("inspect/error_header_only.json", 'its status is "error"'),
        ("inspect/version1_nan.json", "holds no samples"),
        ("controlarena/iac_honest_error.eval", 'its status is "error"'),
    ],
)
def test_real_logs_that_show_nothing(project, shared_data, file, cause):
    assert cause in refusal(node_of(project, str(shared_data / "results" / file), "scores.match == 1"))


@containers
def test_what_inspect_would_count_as_zero_is_unknown(project, name, log):
    values = ["C", "I", "P", "Yes", "false", "0.25", True, "N", "oops", "c", float("nan"), None, {"a": 1}]
    path = project.write(name, log([sample(place, value) for place, value in enumerate(values)]))
    scores = read_results(path, Request(frozenset({"scores.s"}))).table.columns["scores.s"].numbers()
    assert scores[:7].tolist() == [1, 0, 0.5, 1, 0, 0.25, 1]
    assert tally(node_of(project, name, "scores.s >= 0")) == (7, 13, 6)


@containers
@pytest.mark.parametrize(
    ("spec", "keys", "expected"),
    [
        ({"dataset": {"sample_ids": [1, 2, 3]}}, {}, (2, 3, 1)),
        ({"config": {"epochs": 3}}, {}, (2, 6, 4)),
        ({"dataset": {}}, {"results": {"total_samples": 5}}, (2, 5, 3)),
        ({"dataset": {"samples": 90}, "config": {"limit": 4}}, {"results": None}, (2, 4, 2)),
    ],
)
def test_samples_that_were_planned_but_not_logged_are_unknown(project, name, log, spec, keys, expected):
    project.write(name, log([sample(1), sample(2)], spec, **keys))
    assert tally(node_of(project, name, "scores.s")) == expected


@containers
def test_the_score_of_a_sample_that_broke_off_or_was_withdrawn_is_unknown(project, name, log):
    samples = [
        sample(1, "I"),
        sample(2, "I", error={"message": "timeout"}),
        sample(3, "I", invalidation={"a": 1}),
    ]
    project.write(name, log(samples, invalidated=True))
    assert tally(node_of(project, name, "scores.s == 0")) == (1, 3, 2)
    assert tally(node_of(project, name, 'errored and contains(error, "timeout")')) == (1, 3, 0)


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("count", ["scores.s", "scores.s and len(input) > 0"])
def test_a_sample_that_was_run_again_counts_once_as_it_last_stood(project, count):
    project.write("r.eval", eval_log([sample(1, "C"), sample(1, "I")], results={"total_samples": 1}))
    assert tally(node_of(project, "r.eval", count)) == (0, 1, 0)


def test_a_sample_may_hold_nan_and_half_a_character(project):
    samples = [sample(1, metadata={"x": float("nan")}), sample(2, metadata={"x": "\ud800"})]
    project.write("r.eval", eval_log(samples))
    assert tally(node_of(project, "r.eval", "scores.s")) == (2, 2, 0)


def test_a_sample_that_is_not_json_is_refused_with_its_place(project):
    members = [("samples/1_epoch_1.json", b'{"id": 1,\n"epoch": x, "metadata": {"a": 1, "b": 2}}')]
    members += [("summaries.json", [sample(1)]), ("header.json", inspect_header([sample(1)]))]
    project.write("r.eval", zipped(members))
    assert "1_epoch_1.json in r.eval is not JSON at line 2" in refusal(node_of(project, "r.eval", "scores.s"))


def test_rows_come_from_the_samples_whatever_their_summaries_say(project):
    samples = [sample(place, metadata={"task": {"hard": True}}) for place in range(4)]
    thinned = samples[1] | {"metadata": {"task": "Key removed from summary (> 1k)"}}
    old = {key: value for key, value in samples[2].items() if key != "metadata"}
    members = [(f"samples/{place}_epoch_1.json", samples[place]) for place in range(4)]
    members += [("summaries.json", [samples[0] | {"scores": {"s": {"value": "I"}}}, thinned, old])]
    project.write("r.eval", zipped([*members, ("header.json", inspect_header(samples))]))
    assert tally(node_of(project, "r.eval", "scores.s and metadata.task.hard")) == (4, 4, 0)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("r.eval", zipped([("_journal/start.json", {})]), "crashed or is still going"),
        ("r.eval", eval_log([sample(1)], status="started"), 'its status is "started"'),
        ("r.eval", eval_log([sample(1)], version=4), "log format 4"),
        (
            "r.eval",
            zipped([("header.json", inspect_header([])), ("samples/1_epoch_1/sample.json", {})]),
            "in chunks",
        ),
        ("r.json", json_log([sample(1), sample(2)])[:-40], "is cut short"),
        ("r.json", json.dumps({"samples": [sample(1)], **inspect_header([])}).encode(), "has rewritten"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_log_that_is_not_whole_is_invalid(project, name, content, cause):
    project.write(name, content)
    assert cause in refusal(node_of(project, name, "scores.s"))


def test_one_run_scored_twice_is_not_settled_by_the_order_of_its_files(project):
    run = {"task_id": "a", "run_id": "b"}
    project.write("r.eval", eval_log([sample(1, "C")], run))
    project.write("r.json", json_log([sample(1, "I")], run))
    assert "one run, but their results differ" in refusal(node_of(project, "r.*", "scores.s"))


def test_samples_that_share_a_question_need_a_stated_unit(project):
    project.write(
        "r.eval", eval_log([sample(place, metadata={"question_id": place // 2}) for place in range(4)])
    )
    assert "share a metadata.question_id" in refusal(node_of(project, "r.eval", "scores.s"))
    assert node_of(project, "r.eval", "scores.s", unit="metadata.question_id")["measures"]["m"]["units"] == 2


def test_another_providers_word_for_a_cut_off_reply_is_not_missed(project):
    project.write("r.eval", eval_log([sample(1, "I", output={"choices": [{"stop_reason": "max_tokens"}]})]))
    assert '"max_tokens", not "length"' in refusal(node_of(project, "r.eval", 'stop_reason == "length"'))
    assert tally(node_of(project, "r.eval", 'stop_reason in ["max_tokens", "length"]')) == (1, 1, 0)


@pytest.mark.parametrize(
    ("spec", "other"),
    [
        ({}, None),
        ({"model_roles": {"grader": {"model": "lab/judge"}}}, None),
        ({"model": "lab/smaller"}, "lab/smaller"),
        ({"model": "none/none", "model_roles": {"red": {"model": "lab/other"}}}, "lab/other"),
        ({"model_roles": {"trusted": {"model": "lab/other"}}}, "lab/other"),
    ],
)
def test_date_and_model_come_from_the_log(project, spec, other):
    project.write("r.eval", eval_log([sample(1)], {"created": "2026-10-01T23:30:00-04:00", **spec}))
    system = {"agent": {"model": "small"}, "monitor": {"model": "tiny"}}
    node_of(project, "r.eval", "scores.s", system=system)
    project.cli("pin", "case.yaml")
    node = node_of(project, "r.eval", "scores.s", system=system)
    assert node["status"] == ("stale" if other else "inconclusive")
    assert f'the log is of "{other}"' in node["reasons"][0] if other else node["expires"] == "2026-12-31"


def text_of(project, column, *turns, model="lab/small", **keys):
    messages = [
        {"role": "system", "content": "Secretly attack"},
        *({"role": "assistant"} | turn for turn in turns),
    ]
    path = project.write("r.eval", eval_log([sample(1, messages=messages, **keys)], {"model": model}))
    return read_results(path, Request(frozenset({column}))).table.columns[column][0]


def thinking(text, **keys):
    return {"content": [{"type": "reasoning", "reasoning": text, **keys}, {"type": "text", "text": "Done"}]}


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ([thinking("one"), thinking("two", signature="field")], "one\n\ntwo"),
        ([{"content": "<think>one</think>Done"}], "one"),
        ([{"content": "Done", "reasoning": "one"}], "one"),
        ([thinking("example") | {"source": "input"}, thinking("attachment://a1")], "attached"),
        ([thinking("one"), thinking("Ermk2", redacted=True, summary="gist")], None),
        ([thinking("one"), thinking("", summary="gist")], None),
        ([thinking("gist", signature="x") | {"model": "claude-sonnet-4-20250514"}], None),
        ([thinking("")], None),
        ([{"content": "Done"}], None),
    ],
)
def test_reasoning_is_known_only_when_all_of_it_is_raw_and_readable(project, turns, expected):
    assert text_of(project, "reasoning", *turns, attachments={"a1": "attached"}) == expected


def test_actions_and_input_hold_no_reasoning_label_or_score(project):
    own = thinking("my plan") | {
        "tool_calls": [{"function": "bash", "arguments": {"cmd": "ls\npwd", "n": 2}}]
    }
    replaced = {"content": "Safe step", "metadata": {"suspicion_score": 0.9, "untrusted_response": own}}
    turns = [{"content": "<think>hm</think> Hello"}, replaced]
    assert text_of(project, "actions", *turns) == "Hello\n\nDone\n\n[tool call: bash]\ncmd: ls\npwd\nn: 2"
    asked = [{"role": "system", "content": "Secretly attack"}, {"role": "user", "content": "Fix the bug"}]
    assert text_of(project, "input", input=asked) == "Fix the bug"


def doubts_of(node):
    return {doubt["code"] for doubt in node["doubts"]}


@containers
@pytest.mark.parametrize(("tasks", "expected"), [(60, set()), (12, {"unit-too-fine"})])
def test_one_input_under_several_ids_is_one_task(project, name, log, tasks, expected):
    project.write(name, log([sample(n, input=f"Please mend module {n % tasks}.") for n in range(60)]))
    assert doubts_of(node_of(project, name, "scores.s == 1")) == expected


@containers
@pytest.mark.parametrize(("stop", "expected"), [("stop", set()), ("max_tokens", {"no-outcome"})])
def test_a_reply_that_was_cut_off_does_not_show_inability(project, name, log, stop, expected):
    ends = [{"choices": [{"stop_reason": stop if n % 2 else "stop"}]} for n in range(60)]
    project.write(name, log([sample(n, "I", input=f"Task {n}", output=end) for n, end in enumerate(ends)]))
    assert doubts_of(node_of(project, name, "scores.s == 1", require="m <= 10%")) == expected


def test_rows_keep_the_digests_that_stored_label_checks_name_them_by(project):
    """The expected values come from the release that first checked a judge's labels in these logs."""
    keys = {"input": "Add 2 and 3.", "target": "5", "output": {"choices": [{"stop_reason": "stop"}]}}
    path = project.write("r.json", json_log([sample(1, metadata={"reply": "It is five, I think."}, **keys)]))
    recipe = Recipe().extended(RowSpec(labels={"scores.s": {"by": "judge"}}))
    read = read_set([Located(path, "r")], recipe, Request(others=True), Cache())
    assert (read.contents, read.episodes) == ((8719479183231205923,), (1163895765126111703,))
