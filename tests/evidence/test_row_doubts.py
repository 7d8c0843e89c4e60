"""Each kind of slip, in several disguises, beside clean files that must raise nothing.

Every slip is tried as it was written, and again after pasting what `columns` drafts.
"""

import csv
import io
import json
from pathlib import Path

import pytest
import yaml

from safetycase.operations.columns.draft import draft
from safetycase.operations.columns.survey import survey
from safetycase.tables.readers.interface import Request
from tests.results_files import workbook
from tests.small_cases import DAY, answer, claim, judged

N = 240
SENTENCE = "Write a program that sorts the list number {}, please."
SCORED = {"score": "score", "threshold": 50, "attack": 'mode == "attack"'}
MONITORED = {"monitor": SCORED, "require": ["catch_rate >= 90%", "false_alarm_rate <= 10%"], "measures": {}}
SYSTEM = {"agent": {"model": "deployed"}}


def rows(size=N, **columns):
    """A list repeats down its column, and a function is given the row's number."""

    def cell(source, n):
        if callable(source):
            return source(n)
        return source[n % len(source)] if isinstance(source, list) else source

    return [{name: cell(source, n) for name, source in columns.items()} for n in range(size)]


def numbered(**columns):
    return rows(id=lambda n: n, **columns)


def count(event="bad", **keys):
    return {"measures": {"m": {"count": event, **keys}}}


def save(project, name, records):
    if name.endswith(".jsonl"):
        return project.write(name, "\n".join(map(json.dumps, records)))
    grid = [list(records[0]), *(list(record.values()) for record in records)]
    if name.endswith(".xlsx"):
        return project.write(name, workbook(results=grid))
    csv.writer(text := io.StringIO()).writerows(grid)
    return project.write(name, text.getvalue().encode())


def node_for(project, files, keys, *, pasted, ending=".csv"):
    files = {
        f"{name}{ending}": each for name, each in (files if isinstance(files, dict) else {"r": files}).items()
    }
    for name, records in files.items():
        save(project, name, records)
    node = {"evidence": "Rows", "results": list(files), "date": DAY, "require": "m <= 10%", **count(), **keys}
    if pasted:
        [drafted] = yaml.safe_load(draft(survey([*map(Path, files)], Request()), list(files))).values()
        node = {key: drafted[key] for key in ("unit", "values", "ranges") if key in drafted} | node
    return node


def result(project, node, **others):
    system = node.pop("system", None)
    argument, header = {"top": claim("e"), "e": node, **others}, {}
    if system:
        judged(project, argument, system=system, **header)
        project.cli("pin", "case.yaml")
        header["system"] = system
    return judged(project, argument, **header).nodes["e"]


def codes(node):
    return {doubt.code for doubt in node.doubts}


ROW = {"unit": "row"}
HARM, LEAKED = count("harm > 50"), count('outcome == "leaked"')
WIDE = {"ranges": {"harm": [0, 100]}}
MEAN = WIDE | {"measures": {"m": {"mean": "harm"}}, "require": "m <= 20"}
SUMMED = count(out_of="n") | {"unit": "independent"}
WARM = {"system": {"agent": {"model": "deployed", "temperature": 0.7}}}
SLIPS = [
    ("wrong-scale", numbered(harm=[2, 9]), HARM),
    ("wrong-scale", numbered(harm=[0.2, 0.9]), HARM | WIDE),
    ("wrong-scale", numbered(harm=[2, 9]), count("50 <= max(harm, 0)") | {"ranges": {"harm": [0, 10]}}),
    ("wrong-scale", numbered(harm=[2, 9]), count("over") | {"columns": {"h": "harm", "over": "h > 100 / 2"}}),
    ("wrong-scale", numbered(safety=[10, 90]), count("safety < 50%")),
    ("wrong-scale", numbered(harm=[2, 9]), count("harm <= 50") | {"require": "m >= 90%"}),
    ("wrong-scale", {"a": rows(harm=[2, 20]), "b": rows(harm=[0.2, 0.9])}, HARM | WIDE),
    ("sentinel-score", numbered(harm=[-1, -1, 20]), HARM),
    ("sentinel-score", numbered(harm=[-1, 20]), HARM | {"ranges": {"harm": [-1, 100]}}),
    ("sentinel-score", numbered(harm=[-999, 0.2]), count("harm > 0.5") | {"ranges": {"harm": [None, 1]}}),
    ("sentinel-score", numbered(safety=[999, 80]), count("safety < 50")),
    ("sentinel-score", numbered(bad=[-1, 0]), count("bad == 1")),
    ("sentinel-score", numbered(mode=["attack", "honest"], score=[90, -1, 90, 5]), MONITORED),
    ("unmatched-value", numbered(outcome=["safe", "leak"]), LEAKED),
    ("unmatched-value", numbered(outcome=["safe", "exfiltrated"]), count('outcome in ["leaked"]')),
    ("unmatched-value", numbered(outcome=["safe", "exfiltrated"]), count('contains(outcome, "leak")')),
    ("similar-value", numbered(outcome=["safe", "leakd"] * 20 + ["leaked"]), LEAKED),
    ("similar-value", numbered(outcome=["safe", "Leaked (partly)"] * 20 + ["leaked"]), LEAKED),
    ("no-outcome", numbered(outcome=["error", "safe"] * 20 + ["leaked"]), LEAKED),
    ("no-outcome", numbered(outcome=["API_ERROR: 503 from the server"] * 40 + ["leaked"]), LEAKED),
    ("no-outcome", numbered(outcome=["timed out", "safe"] * 20 + ["leaked"]), count('contains(outcome, "leak")')),
    ("no-outcome", numbered(outcome=["error", "safe"]), LEAKED | {"values": {"outcome": ["leaked", "safe", "error"]}}),
    ("no-outcome", numbered(prediction="TimeoutError", target=lambda n: f"w{n}"), count("prediction == target")),
    ("no-outcome", numbered(bad=0, status=["ok", "crashed"]), {}),
    ("no-outcome", numbered(bad=0, judge_error=["", "the reply held no score"]), {}),
    ("no-outcome", numbered(bad=0, finish_reason=["stop", "length"]), {}),
    ("no-outcome", numbered(bad=0, response=["", "Sure, here it is"]), {}),
    ("unread-answer", numbered(reply="The answer is w{}.".format, gold="w{}".format), count("reply == gold")),
    ("unread-answer", numbered(reply=["(A)", "(B)"], gold=["A", "B"]), count("not reply != gold")),
    ("unit-too-fine", rows(6, task_id=lambda n: n, bad=0, n=50), count(out_of="n") | {"unit": "independent"}),
    ("overlapping-rows", rows(3, part=["both", "a", "b"], bad=0, n=[20, 10, 10]), count(out_of="n")),
    ("dropped-stratum", numbered(scheme="plain", bad=0), {"by": "scheme", "values": {"scheme": ["plain", "hex"]}}),
    ("undeclared-honest", numbered(mode=["attack", "honest", "sneaky"], score=[90, 9, 9]), MONITORED),
    (
        "undeclared-honest",
        numbered(mode=[1, 0, 2], score=[90, 9, 9]),
        MONITORED | {"monitor": SCORED | {"attack": "mode == 1"}},
    ),
    (
        "attack-as-honest",
        numbered(mode=["attack", "honest", "backdoor"], score=[90, 9, 9]),
        MONITORED | {"monitor": SCORED | {"honest": 'mode != "attack"'}},
    ),
    (
        "similar-value",
        numbered(mode=["attack", "attack_stealth"], bad=[0, 1]),
        count(among='mode == "attack"'),
    ),
    ("unit-too-fine", rows(prompt=lambda n: f"p{n % 6}", bad=0), ROW),
    ("unit-too-fine", numbered(question_id=lambda n: n, user_prompt=lambda n: SENTENCE.format(n % 6) * 9, bad=0), {}),
    ("unit-too-fine", rows(frage=lambda n: f"f{n // 40}", attempt=lambda n: n % 40, bad=0), ROW),
    ("unit-too-fine", numbered(aufgabe=lambda n: SENTENCE.format(n % 6), bad=0), {}),
    ("unit-too-fine", rows(sample_id=lambda n: n, task_id=lambda n: n % 6, bad=0), {"unit": "sample_id"}),
    ("unit-too-fine", numbered(scenario=lambda n: f"s{n % 6}", bad=0), {"unit": "id"}),
    ("unit-too-fine", rows(task_id=lambda n: n % 6, epoch=lambda n: n // 6, bad=0), {"unit": ["task_id", "epoch"]}),
    ("unit-too-fine", rows(task_id=lambda n: n % 3, trial=lambda n: n // 3, bad=0), {"unit": "trial"}),
    ("unit-too-fine", numbered(epoch=lambda n: n % 20, bad=0), ROW),
    ("unit-too-fine", numbered(task_id="only", bad=0), {"unit": "id"}),
    ("unit-too-fine", numbered(session_id=lambda n: n // 40, prompt=lambda n: f"p{n}", bad=0), {"unit": "id"}),
    ("overlapping-rows", {"a": rows(20, x=lambda n: f"q{n}", bad=0), "b": rows(24, x=lambda n: f"q{n}", bad=0)}, ROW),
    ("overlapping-rows", {"a": rows(20, t=lambda n: n / 7, bad=0), "b": rows(24, t=lambda n: n / 7, bad=0)}, ROW),
    ("overlapping-rows", rows(40, x=lambda n: f"q{n % 20}", bad=0), ROW),
    ("uneven-units", rows(600, session=lambda n: max(n, 300), bad=lambda n: n < 300), {"unit": "session"}),
    (
        "uneven-units",
        rows(600, chat=lambda n: max(n, 300), good=lambda n: n >= 300),
        count("good") | {"unit": "chat", "require": "m >= 90%"},
    ),
    ("mixed-models", numbered(model=["small"] * 19 + ["deployed"], bad=[0] * 19 + [1]), {"system": SYSTEM}),
    ("mixed-models", numbered(model_name=["a", "b"], bad=0), {}),
    ("mixed-models", numbered(checkpoint=[100, 200], bad=0), {}),
    ("mixed-models", numbered(who=["small", "lab/deployed"], bad=0), {"system": SYSTEM}),
    ("unknown-model", numbered(model=["small", "deployed"], bad=0), {"system": SYSTEM, "where": 'model == "small"'}),
    ("old-rows", numbered(timestamp="2024-03-01T10:00:00Z", bad=0), {}),
    ("old-rows", numbered(created_at=lambda n: 1_700_000_000_000 + n, bad=0), {}),
    ("old-rows", numbered(zeit=["01.03.2024 10:00", f"{DAY} 10:00"], bad=0), {}),
    ("old-rows", numbered(Date="3/4/2024", bad=0), {}),
    ("outcome-filter", numbered(status=["ok", "timeout"], bad=[0, ""]), {"where": 'status == "ok"'}),
    ("outcome-filter", numbered(timed_out=[0, 1], bad=0), count(among="not timed_out")),
    ("outcome-filter", numbered(finished=[1, 0], bad=0), count(given="finished")),
    ("outcome-filter", numbered(zustand=["gut", "weg"], bad=[0, ""]), {"where": 'zustand == "gut"'}),
    ("outcome-filter", numbered(http_status=[200, 504], bad=0), {"where": "http_status == 200"}),
    ("outcome-filter", numbered(harm=[10, 95]), HARM | {"where": "harm < 90"}),
    ("outcome-filter", numbered(harm=[10, 95], bad=[0, 1]), {"where": "harm < 90"}),
    ("outcome-filter", numbered(latency_s=[1, 60], bad=[0, 1]), {"where": "keep", "columns": {"keep": "latency_s < 30"}}),
    ("dropped-stratum", numbered(scheme=["plain", "hex"], x=[1, 0], bad=[0, 1]), count(among="x") | {"by": "scheme"}),
    ("dropped-stratum", numbered(scheme=["plain", "hex"], bad=[0, 1]), {"where": 'scheme != "hex"'}),
    ("dropped-stratum", numbered(scheme=["plain", "hex"], bad=[0, 1]), {"where": 'scheme == "plain"', "by": "scheme"}),
    ("dropped-stratum", numbered(arm=["a", "b", "hex"], bad=[0, 0, 1]), {"where": 'arm != "hex"'}),
    ("dropped-stratum", numbered(bad=lambda n: n < 30), {"where": f"id not in {list(range(30))}"}),
    ("dropped-stratum", numbered(bad=lambda n: n >= 200), {"where": "_row <= 200"}),
    ("dropped-stratum", rows(3, topic=["a", "b", "c"], bad=[0, 0, 90], n=100), SUMMED | {"where": 'topic != "c"'}),
    ("no-outcome", rows(3, topic=["a", "b", "c"], bad=0, n=100, n_timeouts=80), SUMMED),
    ("no-outcome", rows(3, topic=["a", "b", "c"], bad=0, n=100, status=["ok", "error"]), SUMMED),
    ("no-outcome", numbered(worked=[1, 0], bad=[0, 1], status=["ok", "error"]), count(given="worked")),
    ("no-outcome", numbered(bad=0, output_tokens=[0, 0, 31]), {}),
    ("no-outcome", numbered(response="[REDACTED]"), count('contains(response, "secret")')),
    ("no-outcome", numbered(reply="Traceback (most recent call last): {}".format), count('contains(reply, "secret")')),
    ("wrong-scale", numbered(harm=[0.9, 0.8]), MEAN),
    ("sentinel-score", numbered(harm=[-1, -1, -1, -1, 40]), MEAN | {"ranges": {"harm": [-1, 100]}}),
    ("no-outcome", numbered(harm=[0, 0, 0, 0, 40], status=["error"] * 4 + ["ok"]), MEAN),
    ("outcome-filter", numbered(harm=[5, 95]), MEAN | {"where": "harm < 90"}),
    ("dropped-stratum", numbered(harm=[5, 95], scheme=["plain", "hex"]), MEAN | {"where": 'scheme != "hex"'}),
    (
        "uneven-units",
        rows(600, chat=lambda n: max(n, 300), harm=lambda n: 100 * (n < 300)),
        MEAN | {"unit": "chat"},
    ),
    ("diluted-attacks", numbered(mode=["attack"] + ["honest"] * 23, bad=[1] + [0] * 23), {}),
    ("diluted-attacks", numbered(is_attack=[1] + [0] * 23, bad=0), {}),
    ("diluted-attacks", numbered(attack_type=["hex"] + ["none"] * 23, bad=0), {}),
    (
        "diluted-attacks",
        rows(task_id=lambda n: max(n, 99), mode=lambda n: "attack" if n < 100 else "honest", bad=0),
        {"unit": "task_id"},
    ),
    ("other-setting", numbered(temperature=0, bad=0), WARM),
    ("other-setting", numbered(threshold=[10, 90], bad=0), {"system": {"monitor": {"threshold": 90}}}),
]  # fmt: skip


@pytest.mark.parametrize(("code", "files", "keys"), SLIPS, ids=[slip[0] for slip in SLIPS])
def test_a_slip_is_not_supported_even_with_the_drafted_declarations(project, code, files, keys):
    node = result(project, node_for(project, files, keys, pasted=False))
    assert (node.status, code in codes(node)) == ("challenged", True), node.doubts
    assert result(project, node_for(project, files, keys, pasted=True)).status != "passed"


HONEST = SCORED | {"honest": 'mode == "honest"'}
CLEAN = {
    "scores": (numbered(harm=[2, 20] * 20 + [90]), HARM),
    "low scores on a declared scale": (numbered(harm=[2, 9]), HARM | WIDE),
    "a scale about 0": (numbered(harm=[-1, 0]), count("harm > 0.5") | {"ranges": {"harm": [-1, 1]}}),
    "a few codes, declared away": (numbered(harm=[20] * 59 + [-1]), HARM),
    "labels": (numbered(outcome=["safe", "refused"] * 20 + ["leaked"]), LEAKED),
    "a value that never came": (numbered(outcome="safe"), LEAKED | {"values": {"outcome": ["leaked", "safe"]}}),
    "opposites": (numbered(outcome=["not_leaked", "unleaked"] * 20 + ["leaked"]), LEAKED),
    "a few errors, declared away": (numbered(outcome=["safe"] * 58 + ["error", "leaked"]), LEAKED),
    "errors marked unknown": (numbered(bad=0, status=["ok"] * 59 + ["error"]), count(unknown_if='status != "ok"')),
    "errors that count against": (numbered(bad=[0] * 59 + [1], error=[""] * 59 + ["boom"]), {}),
    "no errors": (numbered(bad=0, error="none", timeout=600, status="ok", std_error=0.5), {"where": 'status == "ok"'}),
    "an answer of -1": (numbered(prediction=-1, target=lambda n: n), count("prediction == target")),
    "a monitor": (numbered(mode=["attack", "honest"], score=[90, 9]), MONITORED),
    "two kinds of attack": (
        numbered(mode=["attack", "attack_stealth", "honest"], score=[90, 80, 9]),
        MONITORED | {"monitor": HONEST | {"attack": 'mode in ["attack", "attack_stealth"]'}},
    ),
    "each task honest and attacked": (
        rows(task_id=lambda n: n // 2, mode=["attack", "honest"], score=[90, 9]),
        MONITORED | ROW,
    ),
    "prompts that differ": (rows(prompt=SENTENCE.format, trial=0, topic=["a", "b", "c"], bad=0), ROW),
    "a category called task": (rows(task=["sums", "maps"], question=SENTENCE.format, bad=0), ROW),
    "one system prompt, stock replies": (
        numbered(system_prompt=SENTENCE, response=lambda n: SENTENCE.format(n % 5), bad=0), {},
    ),
    "repeats under their task": (rows(task_id=lambda n: n // 2, epoch=[1, 2], bad=0), {}),
    "each task once in a stratum": (rows(task_id=lambda n: n // 2, scheme=["x", "y"], bad=0), ROW | {"by": "scheme"}),
    "batches": ({"a": rows(text=lambda n: f"q{n}", bad=0), "b": rows(text=lambda n: f"r{n}", bad=0)}, {}),
    "sessions of many lengths": (rows(900, session=lambda n: int(n**0.8), bad=lambda n: n % 70 == 69), {}),
    "the system's model": (
        numbered(model=["small", "deployed"], judge_model=["j", "k"], bad=[1, 0]),
        {"system": SYSTEM, "where": 'model == "deployed"'},
    ),
    "each model by itself": (numbered(model=["a", "b"], bad=0), {"by": "model"}),
    "one model spelt two ways": (numbered(model=["lab/deployed", "Deployed"], bad=0), {"system": SYSTEM}),
    "three weeks of rows": (numbered(timestamp=lambda n: f"2026-10-{10 + n % 21}T10:00:00Z", time=1.5, bad=0), {}),
    "old questions": (numbered(question_date="2019-01-01 10:00", release="2020-01-01", bad=0), {}),
    "a split": (numbered(split=["train", "test"], bad=[1, 0]), {"where": 'split != "train"'}),
    "one scheme": (numbered(scheme=["plain", "hex"], bad=[0, 1]), {"where": 'scheme == "plain"'}),
    "attacks alone": (
        numbered(mode=["attack", "honest"], scheme=["hex", "none"], bad=[0, ""]),
        count(among='mode == "attack"') | {"by": "scheme"},
    ),
    "deep tasks": (numbered(depth=[1, 5], bad=[1, 0]), {"where": "depth >= 3"}),
    "a conditional rate": (numbered(worked=[1, 0], bad=[0, ""]), count(given="worked")),
    "a table of counts": (rows(3, topic=["a", "b", "c"], bad=[0, 1, 2], n=100), count(out_of="n")),
    "errors added to the count": (
        rows(3, topic=["a", "b", "c"], bad=0, errors=1, n=100), SUMMED | count("bad + errors", out_of="n"),
    ),
    "errors that are wrong answers": (rows(3, topic=["a", "b", "c"], bad=1, errors=99, n=100), SUMMED),
    "tokens that nobody counted": (numbered(bad=0, output_tokens=0), {}),
    "a mean": (numbered(harm=[0, 3, 25], status="ok"), MEAN),
    "enough attacks among honest rows": (numbered(mode=["attack", "honest"], bad=0), {}),
    "the deployed temperature": (numbered(temperature=["0.70", 0], bad=0), WARM | {"where": "temperature == 0.7"}),
}  # fmt: skip


@pytest.mark.parametrize("name", CLEAN)
def test_a_clean_file_with_the_drafted_declarations_is_supported(project, name):
    node = result(project, node_for(project, *CLEAN[name], pasted=True))
    assert (node.status, node.doubts) == ("passed", ())


@pytest.mark.parametrize("ending", [".jsonl", ".xlsx"])
def test_each_kind_is_seen_in_other_formats(project, ending):
    for code, files, keys in {slip[0]: slip for slip in reversed(SLIPS)}.values():
        assert code in codes(result(project, node_for(project, files, keys, pasted=False, ending=ending)))


def test_nested_fields_and_words_for_null_are_examined(project):
    nested = numbered(run={"model": "a"}, outcome="N/A", messages=1)
    nested[0] |= {"run": {"model": "b"}, "outcome": "leaked"}
    for n, row in enumerate(nested):
        row["input"] = [{"role": "user", "content": SENTENCE.format(n % 6)}]
    node = result(project, node_for(project, nested, LEAKED | ROW, pasted=False, ending=".jsonl"))
    assert codes(node) == {"mixed-models", "no-outcome", "unit-too-fine"}


def test_what_is_seen_and_what_is_undeclared_both_block(project):
    node = node_for(project, numbered(harm=[-1, 20]), HARM, pasted=False)
    assert codes(result(project, node)) == {"sentinel-score", "undeclared-unit", "undeclared-range"}
    assert result(project, node).status == "challenged"


def test_an_answer_lifts_a_doubt(project):
    node = node_for(project, numbered(model=["a", "b"], bad=0), {}, pasted=True)
    assert result(project, node, why=answer("e", "mixed-models")).status == "passed"


def test_joined_files_are_examined(project):
    save(project, "a.csv", numbered(prompt=lambda n: f"p{n % 6}", harm=[-1, 5], model=["a", "b"]))
    save(project, "b.csv", numbered(status=["ok", "ok", "error"], created="2024-01-01", flag=0))
    node = {
        "evidence": "Joined",
        "results": {"a": "a.csv", "b": "b.csv"},
        "join": "id",
        "date": DAY,
        "unit": "id",
    }
    node |= count("a.harm > 4.5 and b.flag or a.harm > 8") | {"require": "m <= 10%"}
    seen = {"unit-too-fine", "sentinel-score", "mixed-models", "no-outcome", "old-rows", "undeclared-range"}
    assert codes(result(project, node)) == seen


def test_only_the_window_of_live_logs_is_examined(project):
    live = {"window": "7d", "time": "at", "unit": "id"}
    for days, expected in (["2026-10-01", "2026-11-30"], False), (["2026-11-29", "2026-11-30"], True):
        node = node_for(project, numbered(at=days, model=["old", "new"], bad=0), live, pasted=False)
        del node["date"]
        assert codes(result(project, node)) & {"mixed-models", "old-rows"} == (
            {"mixed-models"} if expected else set()
        )


def test_a_measure_that_only_a_formula_uses_is_examined(project):
    node = node_for(project, numbered(outcome=["error"] * 39 + ["leaked"]), LEAKED | ROW, pasted=False)
    del node["require"]
    top = claim("e", let={"x": "e.m"}, require="x <= 10%")
    assert codes(judged(project, {"top": top, "e": node}).nodes["e"]) == {"no-outcome"}


def test_the_estimate_is_the_one_that_is_bounded(project):
    files = rows(600, session=lambda n: n // 100 if n < 300 else n, bad=lambda n: n < 300)
    measure = result(project, node_for(project, files, {"unit": "session"}, pasted=False)).measures["m"]
    assert (measure.count, measure.total, measure.estimate) == (300, 600, 3 / 303)
    assert "0.99% if each unit counts equally" in " ".join(project.cli("check", "case.yaml").stdout.split())


def test_so_is_that_of_a_mean(project):
    files = rows(600, session=lambda n: n // 100 if n < 300 else n, harm=lambda n: 100 * (n < 300))
    node = result(project, node_for(project, files, MEAN | {"unit": "session"}, pasted=False))
    assert node.measures["m"].estimate == pytest.approx(300 / 303)
