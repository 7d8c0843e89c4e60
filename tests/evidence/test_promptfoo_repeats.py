"""With --repeat, promptfoo gives each repeat of a test a new testIdx."""

import json

import pytest

from tests.small_cases import claim, write_case


@pytest.mark.parametrize("kept", [("vars", "prompt"), ("vars",), ("prompt",)])
@pytest.mark.parametrize(("tests", "status"), [(2, "unsupported"), (12, "unsupported"), (60, "supported")])
def test_repeats_of_a_test_are_not_independent(project, kept, tests, status):
    def row(number):
        word = f"word {number % tests}"
        inputs = {"vars": {"language": "French", "word": word}, "prompt": {"raw": f"Put {word} in French"}}
        return {"id": f"r{number}", "testIdx": number, "success": True} | {key: inputs[key] for key in kept}

    project.write("out.json", json.dumps({"evalId": "e", "results": {"results": [*map(row, range(60))]}}))
    node = {"evidence": "Tests", "results": "out.json", "rows": "results.results", "date": "2026-10-03"}
    node |= {"unit": "testIdx", "measures": {"m": {"count": "success"}}, "require": "m >= 90%"}
    write_case(project, {"top": claim("e"), "e": node})
    assert project.check()["nodes"]["top"]["status"] == status
    assert ("unit: testIdx" in project.cli("columns", "out.json").stdout) == (tests == 60)
