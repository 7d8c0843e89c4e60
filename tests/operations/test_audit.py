import csv
import io
import json
import math
import re
import shlex

import pytest

from tests.planned_sizes import steady_size


def audit(project, *options, path="."):
    return json.loads(project.cli("audit", path, "--format", "json", *options).stdout)


def copy(project, name, *edits):
    text = (project.folder / "case.yaml").read_text()
    for old, new in edits:
        text = text.replace(old, new)
    project.write(name, text)
    project.cli("pin", name)


def test_a_case_in_order_needs_nothing_until_the_look_ahead_reaches_its_last_day(governed):
    governed.review("--expires", "2027-05-01")
    assert governed.cli("audit", ".", "--within", "60d").exit_code == 0
    assert governed.cli("audit", ".", "--within", "61d").exit_code == 1
    found = audit(governed, "--within", "61d")
    [case] = found["cases"]
    assert (case["owner"], case["verdict"], case["sign_off"]) == ("Safety team", "supported", "approved")
    first = case["first_expiry"]
    assert (first["name"], first["expires"], first["claims"]) == (
        "red-team",
        "2027-01-31",
        ["safe", "caught"],
    )
    assert case["next_action"]["command"] == "safetycase pin case.yaml red-team"
    assert [(item["kind"], item["expires"], item["state"]) for item in found["items"]] == [
        ("evidence", "2027-01-31", "due"),
        ("evidence", "2027-02-18", "fresh"),
        ("accepted risk", "2027-03-01", "fresh"),
        ("review", "2027-05-01", "fresh"),
        ("assumption", "2027-06-30", "fresh"),
    ]


def test_every_kind_of_lapse_is_reported(governed):
    governed.review("--expires", "2027-05-01")
    found = audit(governed, "--as-of", "2027-07-01")
    assert [item["state"] for item in found["items"]] == ["lapsed"] * 5
    assert found["cases"][0]["sign_off"] == "expired"
    assert {item["name"]: item["claims"] for item in found["items"]}["sandbagging"] == ["safe", "caught"]


def test_a_claim_with_another_option_does_not_fall(governed):
    governed.edit("[caught, quiet]", "[caught, quiet]\n    needs: any")
    for day, states in (("2026-12-01", "fresh"), ("2027-02-01", "lapsed")):
        claims = {
            item["name"]: (item["state"], item["claims"]) for item in audit(governed, "--as-of", day)["items"]
        }
        assert claims["red-team"] == (states, ["caught"])
        assert claims["outages"] == ("fresh", ["safe", "quiet"])


def test_the_next_action_is_a_command_that_cures_it(governed):
    (governed.folder / "case.lock").unlink()
    (governed.folder / "case.yaml").rename("it's a case.yaml")
    for _ in range(5):  # the evidence, the assumption and the risk are pinned, then comes the approval
        command = audit(governed)["cases"][0]["next_action"]["command"]
        assert governed.cli(*shlex.split(command.replace("NAME", "Lead"))[1:]).exit_code == 0
    assert governed.cli("audit", ".").exit_code == 0


@pytest.mark.parametrize("required", [True, False])
def test_a_rejection_an_outdated_approval_and_damage_need_action(governed, required):
    if not required:
        governed.edit("  review: [safety lead]\n", "")

    def state():
        found = audit(governed)
        return found["cases"][0]["sign_off"], found["needs_action"]

    governed.review("--reject")
    assert state() == ("rejected", True)
    governed.review()
    governed.edit("is safe", "is harmless")
    assert state() == ("outdated", True)
    governed.write("case.reviews", "{")
    assert state() == ("damaged", True)


def test_shared_evidence_is_listed_and_read_once(governed, monkeypatch):
    copy(governed, "team/other.yaml", ("red.csv", "../red.csv"), ("90d", "40d"), ("red-team", "attacks"))
    from safetycase.evidence.files import results

    reads, read = [], results.read_results
    monkeypatch.setattr(results, "read_results", lambda *given: reads.append(given) or read(*given))
    found = audit(governed, "--what-if", "agent.model=m-2")
    assert len(reads) == 1
    [shared] = [item for item in found["items"] if len(item["uses"]) > 1]
    assert [(use["case"], use["name"], use["expires"]) for use in shared["uses"]] == [
        ("team/other.yaml", "attacks", "2026-12-12"),
        ("case.yaml", "red-team", "2027-01-31"),
    ]
    assert len(found["to_renew"]) == 1


def test_broken_and_ageless_cases_are_shown_and_other_yaml_is_named(project):
    ageless = (
        "argument:\n  a: {claim: A, supported_by: b}\n  b: {evidence: B, counts: {r: 0/99}, require: r <= 5%}"
    )
    project.write("ageless.YML", ageless)
    project.write("syntax.yaml", "argument:\n  a: [")
    project.write("misspelt.yaml", "argumnet:\n  a: {claim: A}")
    project.write("emptied.yaml", "")
    project.write("wide.yaml", "argument: [".encode("utf-16"))
    project.write("cut.yaml", "title: A")
    project.write("cut.lock", "{}")
    project.write("eval.yaml", "kind: no-cot")
    project.write(".github/ci.yaml", "argument: 1")
    (project.folder / "loop").symlink_to(".")
    (project.folder / "dangling.yaml").symlink_to("absent")
    found = audit(project)
    broken = ("syntax", "misspelt", "emptied", "wide", "cut", "dangling")
    assert {case["case"]: case["verdict"] for case in found["cases"]} == {
        "ageless.YML": "supported",
        **{f"{name}.yaml": "malformed" for name in broken},
    }
    assert found["other_files"] == ["eval.yaml"]
    shown = project.cli("audit", ".")
    assert shown.exit_code == 1
    assert re.search(r"ageless.YML +supported +none +never", shown.stdout)


def test_an_included_file_is_judged_within_its_case_but_never_lost(project):
    part = "argument:\n  b: {evidence: B, counts: {r: 0/99}, require: r <= 5%}"
    project.write("part.yaml", part)
    project.write("top.yaml", "include: {p: part.yaml}\nargument:\n  a: {claim: A, supported_by: p/b}")
    for name, other in ("xy", "yx"):
        project.write(f"{name}.yaml", f"include: {{o: {other}.yaml}}\nargument:\n  a: {{claim: A}}")
    found = audit(project)
    assert sorted(case["case"] for case in found["cases"]) == ["top.yaml", "x.yaml", "y.yaml"]
    assert found["included_files"] == ["part.yaml"]


@pytest.mark.parametrize("words", [["."], ["absent"]])
def test_an_audit_of_nothing_is_not_a_clean_one(project, words):
    assert project.cli("audit", *words).exit_code == 2


@pytest.mark.parametrize(
    ("setting", "old", "new", "voided"),
    [
        ("agent.model=m-2", "m-1", "m-2", ["red-team"]),
        ("monitor.threshold=60", "50}", "60}", ["red-team", "outages"]),
        ("agent.tools.shell=yes", "0.7}", "0.7, tools: {shell: yes}}", ["red-team"]),
        ("agent.temperature=", ", temperature: 0.7", "", ["red-team"]),
        ("agent.temperature=0.70", "0.7", "0.70", []),
        ("agent.timeout=5", "0.7}", "0.7, timeout: 5}", []),
    ],
)
def test_what_if_foretells_what_the_edit_then_does(governed, setting, old, new, voided):
    governed.review()
    before = governed.check()["nodes"]
    forecast = audit(governed, "--what-if", setting)["cases"][0]["what_if"]
    assert governed.cli("audit", ".", "--what-if", setting).exit_code == bool(voided)
    governed.edit(old, new)
    after = governed.check()
    fallen = {name: node for name, node in after["nodes"].items() if node["status"] != before[name]["status"]}
    changed = [name for name, node in fallen.items() if node["status"] in ("stale", "open")]
    assert forecast["voided"] == voided == [name for name in changed if fallen[name]["kind"] == "evidence"]
    assert forecast["reopened"] == [name for name in changed if name not in voided]
    assert forecast["claims"] == [name for name, node in fallen.items() if node["kind"] == "claim"]
    assert forecast["verdict"] == after["verdict"]
    assert bool(forecast["approvals"]) == bool(after["unmet_policy"])


def test_what_if_reaches_a_formula_that_uses_the_field(governed):
    governed.edit("0.7}", "0.7}\n  use: {calls: 10}")
    governed.edit("results:", "depends_on: agent\n    results:")
    formula = "let: {n: system.use.calls, p: outages.dropped}\n    require: n * p <= 10%"
    governed.edit("supported_by: outages", f"supported_by: outages\n    {formula}")
    governed.cli("pin", "case.yaml", "proxy", "sandbagging", "red-team", "--reason", "Only a count was added")
    assert governed.check()["verdict"] == "supported"
    forecast = audit(governed, "--what-if", "use.calls=1000")["cases"][0]["what_if"]
    assert (forecast["voided"], forecast["claims"]) == ([], ["safe", "caught", "quiet"])
    assert forecast["reopened"] == ["proxy", "sandbagging"]  # so "caught" falls; "quiet" falls by its formula
    assert "not a number" in audit(governed, "--what-if", "use.calls=many")["cases"][0]["what_if"]["error"]


def test_what_if_gives_the_samples_to_renew(governed):
    [renew] = audit(governed, "--what-if", "agent.model=m-2")["to_renew"]
    by_rule = [math.ceil(math.log(0.05) / math.log(1 - limit)) for limit in (0.10, 0.05)]
    assert [need["fewest"] for need in renew["needs"]] == by_rule == [29, 59]
    assert [need["at_last_rate"] for need in renew["needs"]] == [steady_size(0.01, 0.1, 0.05), 59]
    assert renew["samples"] == 59


@pytest.mark.parametrize("setting", ["agnet.model=x", "agent.modle=x", "agent=x", "agent.model"])
def test_a_misspelt_what_if_is_refused(governed, setting):
    assert governed.cli("audit", ".", "--what-if", setting).exit_code == 2


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "a;=1", 'a;"=1', "a\n;  =1", "＝1"])
def test_no_cell_becomes_a_formula(governed, text):
    governed.edit("Safety team", json.dumps(text, ensure_ascii=False))
    data = governed.cli("audit", ".", "--format", "csv", "--as-of", "2027-02-03").stdout_bytes
    assert data.startswith(b"\xef\xbb\xbf") and data.count(b"\r\n") == data.count(b"\n") == 2
    for separator in ",;":
        cells = [
            cell
            for row in csv.reader(io.StringIO(data.decode("utf-8-sig")), delimiter=separator)
            for cell in row
        ]
        assert not [cell for cell in cells if cell.lstrip(' "').startswith(tuple("=+-@＝"))]
    [row] = csv.DictReader(io.StringIO(data.decode("utf-8-sig")))
    assert (row["first_expiry"], row["days_overdue"], row["cause"]) == (
        "2027-01-31",
        "3",
        "evidence red-team",
    )


def test_the_dashboard_is_one_inert_file_with_a_mark_for_each_last_day(governed):
    governed.edit("Safety team", "<script src=x></script>")
    governed.edit("safety lead", "'\"><img src=x>'")
    governed.review("--expires", "2027-05-01", role='"><img src=x>')
    governed.write("broken.yaml", "argument: 3")
    options = ("--within", "70d", "--what-if", "agent.model=<b>")
    assert governed.cli("audit", ".", "-o", "audit.html", *options).exit_code == 1
    page = (governed.folder / "audit.html").read_text()
    assert not re.search(r"<(script|img|link)|https?://|model=<b>", page)
    assert "&lt;script" in page and "malformed" in page
    marks = re.findall(r'class="mark (\w+)" style="left:([\d.]+)%" role="img" title="([\d-]+)', page)
    marks.sort(key=lambda mark: float(mark[1]))
    assert [(day, state) for state, _, day in marks] == [
        ("2027-01-31", "due"),
        *((day, "fresh") for day in ("2027-02-18", "2027-03-01", "2027-05-01", "2027-06-30")),
    ]


@pytest.mark.parametrize("name", ["case.yaml", "red.csv", "case.reviews"])
def test_an_audit_is_not_written_over_a_case_or_its_evidence(governed, name):
    governed.review()
    before = (governed.folder / name).read_bytes()
    assert governed.cli("audit", ".", "-o", name).exit_code == 2
    assert (governed.folder / name).read_bytes() == before


def test_the_table_fits_a_narrow_terminal_and_keeps_paths_whole(governed, monkeypatch):
    name = "safety-cases/coding-agent/backdoors.yaml"
    copy(governed, name, ("red.csv", "../../red.csv"), ("Safety team", "安全チーム" * 4))
    monkeypatch.setenv("COLUMNS", "60")
    lines = governed.cli("audit", ".", "--all").stdout.splitlines()
    assert f"! {name}" in lines
    assert max(len(line) for line in lines if not line.lstrip().startswith("safetycase ")) <= 60
