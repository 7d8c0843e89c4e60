"""Each source of evidence has its own type, which refuses the keys of the others."""

import pytest

from safetycase.base.diagnostics import MalformedError
from safetycase.case import evidence_schema
from safetycase.case.loader import load_case
from safetycase.case.meaning import node_meaning

COUNTS = "counts: {missed: 1/100}, require: missed <= 10%"
DOCUMENT = "document: memo.pdf, attested: {by: Board, date: 2026-01-05}"
RESULTS = "results: rows.csv, measures: {missed: {count: missed}}, require: missed <= 10%"
REPORTED = "reported: {missed: {lower: 1%, upper: 2%, confidence: 95%}}, require: missed <= 10%"
EXPERIMENT = "eval: eval.yaml, require: missed <= 10%"


def evidence(folder, keys):
    path = folder / "case.yaml"
    top = "top: {claim: It is safe, supported_by: test}"
    path.write_text(f"policy: {{max_age: 90d}}\nargument:\n  {top}\n  test: {{evidence: A test, {keys}}}\n")
    return load_case(path).nodes["test"]


def errors(folder, keys):
    with pytest.raises(MalformedError) as raised:
        evidence(folder, keys)
    return [(each.code, each.message, each.hint) for each in raised.value.diagnostics]


@pytest.mark.parametrize(
    ("keys", "name"),
    [
        (EXPERIMENT, "ExperimentEvidence"),
        (RESULTS, "ResultsEvidence"),
        (RESULTS + ", window: 30d, time: at", "ResultsEvidence"),
        (RESULTS + ", counts: {}", "ResultsEvidence"),
        (COUNTS, "CountsEvidence"),
        (REPORTED, "ReportedEvidence"),
        (DOCUMENT, "DocumentEvidence"),
        ("counts: {}", "UnsourcedEvidence"),
        ("where: hard, census: true, require: missed <= 10%", "UnsourcedEvidence"),
    ],
)
def test_the_source_chooses_the_type(tmp_path, keys, name):
    assert type(evidence(tmp_path, keys).spec) is getattr(evidence_schema, name)


@pytest.mark.parametrize(
    ("keys", "key", "value", "source", "others"),
    [
        (COUNTS, "where", "hard", "counts", "results or eval"),
        (EXPERIMENT, "window", "30d", "eval", "results"),
        (EXPERIMENT, "date", "2026-01-05", "eval", "results or counts or reported"),
        (REPORTED, "census", "true", "reported", "results or counts"),
        (DOCUMENT, "require", "missed <= 1%", "document", "results or eval or counts or reported"),
        (RESULTS, "attested", "{by: Board, date: 2026-01-05}", "results", "document"),
    ],
)
def test_a_key_of_another_source_is_refused(tmp_path, keys, key, value, source, others):
    message = f'"{key}" has no meaning for evidence from {source}'
    hint = f"remove it; it goes with {others}"
    assert errors(tmp_path, f"{keys}, {key}: {value}") == [("conflicting-keys", message, hint)]


def test_two_sources_are_one_error(tmp_path):
    assert errors(tmp_path, f"{COUNTS}, {DOCUMENT}") == [
        ("conflicting-keys", '"test" has both counts and document', "give each source its own node")
    ]


def test_a_misspelt_source_is_suggested(tmp_path):
    assert errors(tmp_path, "reslts: rows.csv") == [
        ("unknown-key", '"reslts" is not a key here', 'did you mean "results"?')
    ]


def test_a_faulty_source_does_not_hide_other_faults(tmp_path):
    found = errors(tmp_path, "counts: {missed: 0.01}, depends_on: model")
    assert [code for code, _, _ in found] == ["bad-value", "unknown-part"]


def test_reviews_cover_the_written_keys_and_not_the_type(tmp_path):
    assert node_meaning(evidence(tmp_path, COUNTS + ", values: {arm: [a]}")) == {
        "evidence": "A test",
        "counts": {"missed": [1, 100]},
        "require": [["missed", "<=", 0.1]],
        "values": {"arm": ["a"]},
    }
