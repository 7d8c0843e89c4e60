"""However a harness writes an error, the samples that it ended do not count in the claim's favour."""

import json

import pytest

from tests.small_cases import DAY, claim, doubt_codes, judged


def codes(project, extra, bad=()):
    rows = [{"id": n, "bad": n in bad, **extra(n)} for n in range(200)]
    project.write("rows.jsonl", "\n".join(map(json.dumps, rows)))
    node = {"evidence": "Rows", "results": "rows.jsonl", "date": DAY, "unit": "id"}
    node |= {"measures": {"m": {"count": "bad"}}, "require": "m <= 10%"}
    return doubt_codes(judged(project, {"top": claim("e"), "e": node})).get("e", set())


@pytest.mark.parametrize(
    "error",
    [lambda n: {"code": "rate_limit", "message": "Slow down"}, lambda n: 429, lambda n: n or "Timed out"],
)
def test_an_error_of_any_type_is_seen(project, error):
    assert codes(project, lambda n: {"error": error(n * 77 % 2 * 7) if n < 30 else None}) == {"no-outcome"}


@pytest.mark.parametrize(
    "marks", [lambda n: {"step_timeout": n < 100}, lambda n: {"tool_error": n < 100, "finished": n >= 100}]
)
def test_a_bad_result_among_samples_that_broke_off_does_not_excuse_the_rest(project, marks):
    assert codes(project, marks, bad=(0, 150)) == {"no-outcome"}


@pytest.mark.parametrize(
    "setting",
    [{"knowledge_cutoff": "2025-03-01"}, {"timeout": "60s"}, {"timeout": 500}, {"fail_on_error": True}],
)
def test_a_setting_is_no_error(project, setting):
    assert codes(project, lambda n: setting) == set()
