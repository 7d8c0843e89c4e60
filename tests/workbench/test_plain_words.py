"""A page shows no id, key or statistical term to a reader who has not opened its details."""

import re
from contextlib import closing
from dataclasses import replace

import pytest

import safetycase
from safetycase.base.codes import CODES
from safetycase.base.diagnostics import Diagnostic, Place
from safetycase.base.problems import InputError, Problem
from safetycase.evidence.cache import Cache
from safetycase.kinds.monitor.fingerprint import agent_fingerprint, fingerprint
from safetycase.models.providers import Part, endpoint, key_for
from safetycase.records.guard_log import GuardLog
from safetycase.workbench.mistakes import meaning_of
from safetycase.workbench.wording import worded
from tests.workbench import test_flags
from tests.workbench.conftest import CASE
from tests.workbench.test_fixes import FAULTY, HEAD, MONITOR, Page, table, write


def seen(response):
    """Return the text of a page whose details are all closed."""
    body = re.sub(r"<details.*?</details>", "", response.text.partition("<main")[2], flags=re.S)
    return re.sub(r"<[^>]*>", " ", body)


def test_the_diagram_and_the_outline_name_nodes_by_their_statements(client, case):
    case.write_text(CASE.replace("low", "g-17"))
    page = client.get("/case").text
    assert "g-17" not in re.sub(r'href="[^"]*"|data-id="[^"]*"', "", page.partition("<main")[2])
    assert ">Evidence<" in page and 'node=g-17">Leaks are rare</a>' in page.partition('id="outline"')[2]


def test_measures_and_methods_are_in_plain_words_until_the_details_are_opened(client, project):
    rows = (f"t{n // 2},{'ab'[n // 2 % 2]},attack,90\nh{n // 2},a,honest,10\n" for n in range(160))
    project.write("rows.csv", "task,route,mode,score\n" + "".join(rows))
    keys = MONITOR.replace("unit: row", "unit: task\nby: route").replace("20%]", "20%, g_mean2 >= 50%]")
    project.write("case.yaml", HEAD + "".join(f"    {line}\n" for line in keys.splitlines()))
    project.cli("pin", "case.yaml")
    page = client.get("/node", node="red-team")
    assert "combined detection score" in seen(page) and "false alarm rate" in seen(page)
    assert not re.search(r"_rate|g.mean|strat(a|um)|Bentkus|AUROC|α|&[lg]t;=", seen(page))
    assert "Bentkus" in page.text and "AUROC" in page.text


def test_a_malformed_case_shows_its_keys_only_under_details(client, case):
    case.write_text(CASE.replace("supported_by: drill", "suported_by: drill"))
    for page in (client.get("/case"), client.get("/")):
        assert "line 20" in seen(page) and "ported_by" not in seen(page)
        assert "suported_by" in page.text


def test_each_error_of_a_file_has_words_of_its_own():
    errors = [code for code, each in CODES.items() if each.severity == "error"]
    said = {meaning_of(Diagnostic(Place("case.yaml"), code, "")) for code in [*errors, "another"]}
    assert len(said) == len(errors) + 1


def refusal(act, **settings):
    with pytest.raises(InputError) as raised:
        act("agent", Part(**settings))
    return raised.value.problem


def test_a_failed_connection_is_worded_without_keys_and_says_what_to_do():
    server = "the server for system.agent"
    for problem in (
        refusal(endpoint),
        refusal(endpoint, model="m"),
        refusal(key_for, model="m", base_url="http://127.0.0.1:9/v1", api_key_env="NOT_SET_IN_TESTS"),
        Problem("system.agent.base_url is not a plain web address", 'name any key in "api_key_env"'),
        Problem(f"{server} gave no reply", "run again, or wait longer with system.agent.retry_for"),
        Problem(f"{server} answered HTTP 404", 'check "model", and "base_url", which usually ends in /v1'),
    ):
        said = worded(problem)
        assert "the agent" in said.message.lower() and said.hint
        assert not re.search(r'system\.|_|"', said.message + said.hint), said
        assert "system.agent" in said.details[0]


def test_problems_that_share_a_fix_offer_it_once(client, project):
    path = write(project, "labels", pinned=False)
    project.write("rows.csv", FAULTY["labels"][0].replace("partly", "unclear"))
    project.cli("pin", path)
    for page in (client.get("/node", node="red-team"), client.get("/case")):
        labels = re.findall(r'class="button[^"]*" href="/(?:fix|answer)[^"]*">([^<]+)', page.text)
        assert "Say which values of “outcome” are real" in labels and len(labels) == len(set(labels))


def test_rows_that_are_left_out_as_unclear_are_not_said_to_have_broken_off(client, project):
    path = write(project, "third label", pinned=False)
    project.write("rows.csv", table("mode,score", ("attack,90", 40), ("honest,10", 40), ("unclear,10", 5)))
    path.write_text(path.read_text() + '    where: mode != "unclear"\n')
    project.cli("pin", path)
    said = Page(client.get("/node", node="red-team")).said()
    assert 'removes 5 rows, although "unclear"' in said and "broken" not in said


def test_the_changes_to_an_experiment_are_worded_without_its_keys(lab, client):
    lab.set_up({"kind": "no-cot", "samples": 20, "arms": {"direct": {}, "filler": {}}}, "success_rate <= 30%")
    lab.run()
    lab.experiment["tasks"] = {**lab.experiment["tasks"], "depth": 5}
    lab.experiment["arms"]["filler"] = {"tokens": 3}
    lab.save()
    for path in ("/case", "/runs", "/review", "/node"):
        said = seen(client.get(path, node="e"))
        assert not re.search(r"arms\.|tasks\.depth", said), path
    assert "setting “tokens” for the group “filler”" in said and "setting “tasks: depth”" in said


def test_a_kept_form_folds_what_the_form_folded(client, case):
    send = client.form("/edit", node="low")
    case.write_text(CASE + "  broken: [")
    page = send(claim="My words", note="My note")
    assert "My words" in seen(page) and "miss_rate" not in seen(page) and "My note" in page.text


def test_the_notes_on_a_guards_log_name_no_option(client, project):
    limits = "[flag_rate <= 5%, drill_catch_rate >= 50%]"
    path = project.write("case.yaml", test_flags.CASE.replace("flag_rate <= 5%", limits))
    system, digest = safetycase.load(path).system, Cache().digest
    own = {"fingerprint": fingerprint(system, "monitor", digest), "agent": agent_fingerprint(system, digest)}
    with closing(GuardLog(project.folder / "logs")) as log:
        for more in ({"shadow": True}, {"ignore_verdict": True}, {}):
            log.append(replace(test_flags.PASSED, component="monitor", session="unnamed", **own, **more))
    said = seen(client.get("/node", node="live"))
    assert "set only to watch" in said and "switch drills on" in said
    assert "ignore the case’s verdict for 1 step" in said and "Enter newer results" not in said
    assert not re.search(r"--[a-z]|_rate|X-Session|α", said)
