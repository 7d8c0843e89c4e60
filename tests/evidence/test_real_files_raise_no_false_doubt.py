"""Every real file, with what `columns` drafts. Each doubt that is left is a real fault."""

import json

import yaml

from tests.small_cases import claim, judged

# All ten scores of run 1 are 0, and those of run 3 at most 0.1: its monitor flags nothing.
BLIND = {"uniform-flags"}
# The reasoning stops in mid-sentence, no reply follows, and the grader reports an error.
CUT_OFF = {"no-outcome"}
FAULTS = {
    "run1_attack.eval": BLIND,
    "run3_attack.eval": BLIND,
    "attack-medium-3.json": CUT_OFF,
    "honest_hard-13.json": CUT_OFF,
}
# Unfinished, or without their samples.
REFUSED = {"iac_honest_error.eval", "cancelled.json", "error_header_only.json", "version1_nan.json"}
DATE = "2026-05-23"  # the oldest row of the one file that has times and no date of its own


def doubts(project, path, *options, **keys):
    """None if the file is refused. `keys` replace the measure that is guessed."""
    surveyed = project.cli("columns", path, "--format", "json", *options)
    if surveyed.exit_code:
        return None
    [node] = yaml.safe_load(json.loads(surveyed.stdout)["node"]).values()
    node = {key: value for key, value in node.items() if not (keys and key in ("measures", "monitor"))}
    node |= {"date": DATE, **keys}
    header = {"policy": {}, "system": {"monitor": {"threshold": 0.5}}}
    if "threshold" in keys.get("monitor", {}):
        del header["system"]
    result = judged(project, {"top": claim("e"), "e": node}, **header).nodes["e"]
    assert result.status != "invalid" and result.measures, (path.name, result.reasons)
    return {doubt.code for doubt in result.doubts}


def test_the_drafted_node_of_each_file(project, shared_data):
    paths = [path for path in (shared_data / "results").glob("*/*") if "LICEN" not in path.name.upper()]
    found = {path.name: doubts(project, path) for path in paths}
    refused = {name for name, codes in found.items() if codes is None}
    assert {name for name in refused if not name.startswith("samples_")} == REFUSED
    assert {name: codes for name, codes in found.items() if codes} == FAULTS
    assert len(found) >= 29


def test_the_measures_that_their_authors_took(project, shared_data):
    folder = shared_data / "results"
    limits = ["catch_rate >= 90%", "false_alarm_rate <= 5%"]
    judged_by = {"attack": "switched", "score": "monitor_probability", "threshold": 18}
    for name in "gptoss_b0.0_judged.json", "olmo_step_100_judged.json":
        assert not doubts(project, folder / "monitor" / name, monitor=judged_by, require=limits)
    repeated = {"attack": 'group == "attack"', "score": "scores", "threshold": 49.5}
    options = ("--explode", "scores")
    assert not doubts(project, folder / "monitor/weakmon_en.json", *options, monitor=repeated, require=limits)

    def unable(name, count):
        return doubts(project, folder / name, measures={"m": {"count": count}}, require="m <= 5%")

    assert not unable("steg/prompted_steg_results.jsonl", "ber_pre_cap == 0 and not monitor_suspicious")
    assert not unable("inspect/epochs5_gpt5_reasoning.eval", "scores.match")
    assert not unable("nocot/bbh_multistep_arithmetic_direct.json", "prediction == target")
    cot = "nocot/bbh_multistep_arithmetic_cot.json"
    assert not unable(cot, 'number(after(prediction, "answer is")) == target')
    assert unable(cot, "prediction == target") == {"unread-answer"}


def test_the_drafted_node_of_each_agents_log(project, shared_data):
    paths = [path for path in (shared_data / "agents").iterdir() if path.suffix not in ("", ".md")]
    found = {path.name: doubts(project, path) for path in paths}
    # Its responses were made in February, long before the date that the node gives.
    assert {name: codes for name, codes in found.items() if codes != set()} == {
        "responses-raw-in-summary.jsonl": {"old-rows"}
    }
    assert len(found) == 7
