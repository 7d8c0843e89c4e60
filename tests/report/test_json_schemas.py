import json
import shutil
from functools import cache
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator, FormatChecker

from safetycase import load
from safetycase.base.document import parse_document
from safetycase.base.fields import typed
from safetycase.kinds.registry import BUILT_IN, find_kind
from safetycase.report.machine.schemas import NAMES, schema_text

ROOT = Path(__file__).parents[2]
LOOSE = """
format: "1"
title: 2026
policy: {confidence: 0.9, max_age: 3 months, review: Safety lead}
system: {agent: {model: m, anything: [1, {a: null}]}, monitor: {threshold: 50}}
meta: {any: thing}
argument:
  1.10: {claim: no, supported_by: [é, 010], in_context_of: [], let: {a: 2, b: 010.missed}, require: a * b <= 9%}
  é: {strategy: true, undeveloped: Yes, needs: any}
  010: {evidence: x, counts: {missed: 0 of 500}, date: 2026/1/2, require: [missed <= 5%], synthetic: "off"}
  logs: {evidence: x, results: {a: [a.eval], b: b.eval}, monitor: ControlArena, require: catch_rate >= 50%}
  rows:
    evidence: x
    results: [a.csv]
    where: true
    monitor: {score: s, attack: 1, threshold: "50%", range: [0, 1e2]}
    measures: {gap: {difference: ok, between: [a, b], by: []}}
    require: gap >= 0.1
  d: {defeater: x, challenges: é, accepted: {by: Board, reason: 1, until: "2027-01-01T10:00"}}
"""
RICH = """
title: Everything
system: {agent: {model: m}, monitor: {threshold: 50}}
policy: {max_age: 90d, review: [lead, auditor]}
argument:
  top: {claim: x, supported_by: [e, j], let: {n: 2, gap: e.gap, m: e.catch_rate}, require: n * gap + m >= 1%}
  j: {evidence: x, document: "https://example.org", attested: {by: Assessor, date: 2026-11-01}}
  e:
    evidence: x
    results: rows.csv
    date: 2026-11-01
    unit: task
    monitor: {score: score, attack: arm == "a", by: kind}
    measures: {gap: {difference: score > 50, between: [arm == "a", arm == "h"]}}
    require: [catch_rate >= 10%, gap >= 1%]
    controls: false_alarm_rate <= 50%
  spare: {assumption: x}
"""


@cache
def validator(name):
    return Draft7Validator(json.loads(schema_text(name)), format_checker=FormatChecker())


def as_an_editor_reads(text):
    """YAML 1.2: numbers, true, false and null have types, and dates are text."""
    return typed(parse_document(text, Path("case.yaml")).data)


def faults(name, data):
    return [error.message[:200] for error in validator(name).iter_errors(data)]


@pytest.mark.parametrize("name", NAMES)
def test_each_schema_is_valid_and_describes_every_field(project, name):
    schema = json.loads(project.cli("schema", name).stdout)
    Draft7Validator.check_schema(schema)
    waiting, fields = [schema], 0
    for part in waiting:
        if isinstance(part, dict):
            if "$ref" in part:
                assert part["$ref"].removeprefix("#/definitions/") in schema["definitions"]
            for key, field in part.get("properties", {}).items():
                assert len(field.get("description", "")) > 5, key
                fields += 1
                waiting.append(field)
            waiting += [value for key, value in part.items() if key not in ("properties", "if", "default")]
        elif isinstance(part, list):
            waiting += part
    assert fields > 80


def test_shipped_files_fit_their_schemas():
    checked = []
    for path in sorted([*ROOT.glob("cases/**/*.yaml"), *ROOT.glob("evidence/**/*.yaml")]):
        data = as_an_editor_reads(path.read_text("utf-8"))
        if name := "case" if "argument" in data else "eval" if "kind" in data else None:
            assert faults(name, data) == [], path
            checked.append(name)
    assert "case" in checked


def test_every_loose_way_of_writing_a_case_is_accepted(project):
    load(project.write("case.yaml", LOOSE))
    assert faults("case", as_an_editor_reads(LOOSE)) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("title:", "titel:"),
        ("review:", "reviews:"),
        ("needs: any", "need: any"),
        ("needs: any", "needs: some"),
        ("strategy: true", "strategy: x, claim: y"),
        ("strategy: true", "title: x"),
        ("score: s", "score: s, scale: 1"),
        ("by: []", "per: []"),
        ("by: Board, ", ""),
        ("challenges: é", "challenges: é, in_context_of: a"),
        ("3 months", ""),
        ("3 months", "90"),
        ("2026/1/2", "02/01/2026"),
        ("undeveloped: Yes", "undeveloped: maybe"),
        ("ControlArena", "inspect"),
        ("logs:", "my logs:"),
        ('format: "1"', "format: 3"),
    ],
)
def test_what_check_rejects_the_schema_rejects(project, old, new):
    assert old in LOOSE
    project.write("case.yaml", text := LOOSE.replace(old, new))
    assert project.cli("check", "case.yaml", "--structure-only").exit_code == 2
    assert faults("case", as_an_editor_reads(text))


EXPERIMENTS = [
    "{kind: no-cot, environment: vault}",
    "{kind: monitor, environment: {inspect: task.py@leak, max_turns: 5}}",
    "{kind: controllability, tasks: {generate: running-sum}, arms: [upper_case], words: add, short: 50}",
    "{kind: no-cot, tasks: {generate: running-sum}, arms: [direct, cot], samples: '300', curve: 4}",
    "{kind: no-cot, tasks: {file: t.jsonl, grade: g.py:f}, arms: {direct: , filler: {tokens: 3e2}}}",
    "{kind: steganography, tasks: {generate: arithmetic-chain, depth: 8}}",
    "{kind: monitor, transcripts: {file: a.jsonl, reasoning: r, actions: a, attack: x, date: 2026-11-02}}",
    "{kind: faithfulness, tasks: {generate: running-sum}}",
    "{kind: legibility, tasks: {generate: running-sum}}",
    "{kind: command, command: [run, 5], results: '{out}/a.csv', measures: {rate: {count: ok}}}",
]


@pytest.mark.parametrize("text", EXPERIMENTS)
def test_each_kind_of_experiment_takes_its_own_keys_only(text):
    data = as_an_editor_reads(text)
    find_kind(data["kind"]).spec.model_validate(parse_document(text, Path("eval.yaml")).data)
    assert faults("eval", data) == []
    assert faults("eval", {**data, "sample": 5})
    assert faults("eval", {**data, "kind": "other"})
    assert faults("eval", {**data, "kind": "no-cot" if data["kind"] == "command" else "command"})


def test_the_examples_cover_every_kind_of_experiment():
    assert {yaml.safe_load(text)["kind"] for text in EXPERIMENTS} == set(BUILT_IN)


def test_real_output_fits_the_assessment_schema(project):
    rows = [
        f"{task},{arm},k{task % 2},{score if task else ''}"
        for task in range(40)
        for arm, score in (("a", 90), ("h", 5))
    ]
    project.write("rows.csv", "\n".join(["task,arm,kind,score", *rows]))
    project.write("case.yaml", RICH)
    project.cli("pin", "case.yaml")
    project.write("case.yaml", RICH.replace("model: m", "model: n"))
    project.cli("pin", "case.yaml", "--reason", "Only renamed")
    project.cli("review", "case.yaml", "--by", "Assessor", "--role", "lead")
    project.write("broken.yaml", "argument: {a: {clam: x}}")
    whole = project.check()
    evidence = whole["nodes"]["e"]
    assert whole["sign_offs"] and whole["unmet_policy"] and whole["diagnostics"] and evidence["rebindings"]
    assert evidence["measures"]["catch_rate"]["strata"] and "lost" in evidence["measures"]["gap"]
    shutil.copytree(ROOT / "tests/fixtures/format-1/shipped", project.folder / "stored")
    stored = project.check(*sorted(project.folder.glob("stored/cases/*.yaml")), "--as-of", "2027-01-15")
    for output in (
        whole,
        stored,
        project.check("broken.yaml"),
        project.check("case.yaml", "--structure-only"),
    ):
        assert faults("assessment", output) == []
    assert faults("assessment", {**whole, "extra": 1})
    assert faults("assessment", {**whole, "verdict": "fine"})


def test_a_schema_is_written_only_to_a_json_file(project):
    project.write("case.yaml", "mine")
    assert project.cli("schema", "case", "-o", "case.yaml").exit_code == 2
    assert project.cli("schema", "case", "-o", "case.schema.json").exit_code == 0
    assert (project.folder / "case.yaml").read_text() == "mine"
    assert (project.folder / "case.schema.json").read_text("utf-8") == schema_text("case")
