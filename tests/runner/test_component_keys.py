"""A misspelt key of a component is refused, and a field of the user's own is not."""

import pytest

from safetycase.case.component_keys import KEYS, misspellings
from safetycase.kinds.monitor.deployment import Deployment
from safetycase.models.providers import Part

MONITOR = {"function": "monitor.py:score"}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("windows", "window"),
        ("Window", "window"),
        ("window_size", "window"),
        ("treshold", "threshold"),
        ("threshhold", "threshold"),
        ("eaches", "each"),
        ("eahc", "each"),
        ("see", "sees"),
        ("veiw", "view"),
        ("views", "view"),
        ("file", "files"),
        ("paraphrase", "paraphraser"),
        ("prompt-file", "prompt_file"),
        ("maxTokens", "max_tokens"),
        ("temprature", "temperature"),
        ("reasoning_of", "reasoning_off"),
    ],
)
def test_a_near_miss_gets_its_right_spelling(written, meant):
    assert misspellings(MONITOR | {written: 1}) == [(written, meant)]


def test_fields_of_the_users_own_are_allowed():
    own = "weights version scaffold tools mode role rules scope top_k min_p quantization context_window owner notes"
    assert misspellings(MONITOR | dict.fromkeys(own.split(), 1) | {"meta": {"windows": 1}}) == []
    assert misspellings(MONITOR | {"threshold": 50, "thresholds": [40, 60]}) == []
    assert misspellings({"image": "desktop", "windows": 11}) == []
    assert misspellings({"modle": "m", "windows": 1}) == [("modle", "model"), ("windows", "window")]


def test_every_key_that_is_read_is_known():
    assert {*Part.model_fields, *Deployment.model_fields} <= set(KEYS)


@pytest.mark.parametrize("command", ["check", "run"])
def test_check_and_run_refuse_it_with_its_place(lab, command):
    lab.set_up(
        {"kind": "monitor", "samples": 2},
        "catch_rate >= 50%",
        monitor=MONITOR | {"threshold": 50, "windows": 1},
    )
    line = (lab.project.folder / "case.yaml").read_text().splitlines().index("    windows: 1") + 1
    result = lab.project.cli(command, "case.yaml")
    said = " ".join(result.output.split())
    assert (result.exit_code, lab.server.requests) == (2, [])
    assert f"case.yaml:{line}:5" in said and 'did you mean "window"?' in said
