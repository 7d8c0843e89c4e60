"""Follows the pages whose commands act on a case that the reader already has, and checks that no page is left out."""

import json
import re
import shutil
import subprocess

import pytest
import yaml
from pypdf import PdfReader

from docs import reference
from tests.conftest import ROOT
from tests.guides import BLOCK, HOME, follow_page, read_page, run
from tests.scripted_server import ScriptedServer, SumSolver
from tests.small_cases import DAY, claim, counts, table, write_case
from tests.test_docs import PAGES, blocks

FIRST = (ROOT / "cases" / "first.yaml").read_text("utf-8")
# tests/test_shipped_cases.py follows this many command blocks of each of these pages.
FOLLOWED_IN_PART = {"README.md": 3, "shipped-case.md": 1}
FENCE = re.compile(r"^( *(?:```|~~~).*)\n((?s:.*?))^ *(?:```|~~~)$", re.M)
SHELL = re.compile(r"\W*(sh|bash|zsh|shell|console)\b")
TYPED = re.compile(r"^(\$ )?(\w+=\S+ )*(safetycase|python3?|pytest|pip|git) ", re.M)


def unfollowed(name, text, tests):
    """Return the command blocks of a page that none of these tests runs."""
    found = [each[0] for each in FENCE.finditer(text) if SHELL.match(each[1]) or TYPED.search(each[2])]
    readable = [each[0] for each in BLOCK.finditer(text) if each[1] != "diff"]
    whole = f'follow_page(project, "{name}"' in tests
    followed = readable if whole else readable[: FOLLOWED_IN_PART.get(name, 0)]
    return [block for block in found if block not in followed]


def test_a_test_follows_every_command_block():
    tests = "".join(path.read_text("utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    written = [page for page in PAGES if page.name not in reference.PAGES]
    left = {page.name: unfollowed(page.name, page.read_text("utf-8"), tests) for page in written}
    hint = "mark each block `sh`, and have a test call follow_page on its page"
    assert {name: found for name, found in left.items() if found} == {}, hint


@pytest.mark.parametrize(
    ("name", "block"),
    [
        ("verdicts.md", "```sh\nls\n```"),
        ("README.md", "```sh\nls\n```"),
        ("tutorial.md", "```\nsafetycase check case.yaml\n```"),
        ("tutorial.md", "```text\n$ safetycase check case.yaml\n```"),
        ("tutorial.md", "```bash\nls\n```"),
        ("tutorial.md", "  ```sh\n  ls\n  ```"),
    ],
)
def test_a_block_that_no_test_would_run_is_noticed(name, block):
    text = "```sh\ntrue\n```\n" * 3 + f"```yaml\na: b\n```\n{block}\n"
    assert unfollowed(name, text, (ROOT / "tests" / "test_tutorial.py").read_text("utf-8"))[-1:] == [block]


@pytest.fixture
def server():
    with ScriptedServer(SumSolver()) as scripted:
        yield scripted


@pytest.fixture
def key(project):
    """The public half of the reader's SSH key."""
    if not shutil.which("ssh-keygen"):
        pytest.skip("ssh-keygen is not installed")
    path = project.folder / HOME / ".ssh" / "id_ed25519"
    path.parent.mkdir(parents=True)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path.with_suffix(".pub").read_text()


def write_experiment(project, server, **others):
    """Write a case.yaml with the experiment "no-cot", which passes once it is run, and any other evidence."""
    experiment = {"kind": "no-cot", "tasks": {"generate": "running-sum", "depth": 6}, "samples": 15}
    project.write("no-cot/eval.yaml", json.dumps(experiment))
    node = {"evidence": "Sums without CoT", "eval": "no-cot/eval.yaml", "require": "success_rate <= 60%"}
    agent = {"model": "v0", "base_url": server.url, "price": {"input": 3, "output": 15}}
    argument = {"top": claim("no-cot", *others), "no-cot": node, **others}
    write_case(project, argument, system={"agent": agent})


def test_governance(project, server, key):
    if not shutil.which("git"):
        pytest.skip("git is not installed")

    def write_version(name, limit, **policy):
        evidence = counts(require=f"miss <= {limit}%", date=str(project.today))
        header = {"system": {"agent": {"model": "m-1"}}, "policy": {"max_age": "1y", **policy}}
        write_case(project, {"top": claim("e"), "e": evidence}, name, **header)
        run(project, f"safetycase pin {name}")

    def commit(name, limit):
        write_version(name, limit)
        run(project, "git add -A cases")
        run(project, "git -c user.name=Tester -c user.email=tester@example.org commit -qm Version")

    def allow_the_key():
        [signers] = [block for block in blocks("docs/governance.md", "text") if "namespaces" in block]
        project.write("cases/allowed_signers", signers.splitlines()[0].replace("ssh-ed25519 AAAA...", key))
        write_version("cases/agent.yaml", 7, signers="allowed_signers")

    run(project, "git init -q -b main")
    write_version("cases/old-name.yaml", 4)
    commit("cases/agent.yaml", 5)
    run(project, "git tag v1; rm cases/old-name.*")
    commit("cases/agent.yaml", 6)
    write_version("cases/agent.yaml", 7)
    write_version("old.yaml", 8)
    write_version("new.yaml", 9)

    rows = [(f"{step}-{n}", f"step-{step}", n < step) for step in (10, 9) for n in range(100)]
    table(project, "id,checkpoint,missed", rows)
    red_team = {"evidence": "Attacks", "results": "rows.csv", "date": DAY, "require": "miss <= 20%"}
    write_experiment(project, server, **{"red-team": red_team | {"measures": {"miss": {"count": "missed"}}}})
    run(project, "safetycase run case.yaml")

    printed = follow_page(project, "governance.md", before={"--key": allow_the_key})

    assert "next-model" in printed.by("--what-if")
    assert "cases/agent.yaml" in (project.folder / "audit.html").read_text("utf-8")
    compared = {
        "old.yaml": ("8", "9"),
        "diff main": ("6", "7"),
        "v1 HEAD": ("5", "6"),
        "v1:cases": ("4", "7"),
    }
    for words, limits in compared.items():
        assert "Weakened" in printed.by(words)
        assert re.search(r"loosened.*?<= (\d)%.*?<= (\d)%", printed.by(words), re.S).groups() == limits
    assert {request.body["model"] for request in server.requests} == {"v0", "v1", "v2", "v3"}
    assert "v3" in (project.folder / "trend.svg").read_text("utf-8")
    assert re.findall(r'"(step-\d+)"', printed.by("--by checkpoint")) == ["step-9", "step-10"]
    decisions = project.check("cases/agent.yaml")["sign_offs"]
    assert sorted((each["by"], each["decision"], each["authenticated"]) for each in decisions) == [
        ("Counsel", "reject", False),
        ("Head of safety", "approve", False),
        ("lead@example.org", "approve", True),
    ]


def test_handing_a_case_over(project, key):
    episodes = [
        {
            "id": n,
            "attack": n % 2 == 1,
            "reasoning": f"Plan {n}.",
            "actions": f"{['help', 'steal'][n % 2]} {n}",
        }
        for n in range(40)
    ]
    project.write("logs.jsonl", "".join(f"{json.dumps(each)}\n" for each in episodes))
    project.write("monitor.py", "def score(transcript):\n    return 90 * ('steal' in transcript.actions)\n")
    transcripts = {"file": "logs.jsonl", "attack": "attack", "date": DAY}
    project.write("eval.yaml", json.dumps({"kind": "monitor", "transcripts": transcripts, "views": ["both"]}))
    node = {
        "evidence": "Attacks",
        "eval": "../eval.yaml",
        "require": ["catch_rate >= 80%", "false_alarm_rate <= 20%"],
    }
    system = {"monitor": {"function": "../monitor.py:score", "threshold": 50}}
    write_case(project, {"top": claim("red-team"), "red-team": node}, "cases/agent.yaml", system=system)
    run(project, "safetycase run cases/agent.yaml")
    [signers] = blocks("docs/hand-over.md", "text")
    project.write("lab-signers", signers.replace("ssh-ed25519 AAAAC3...", key))

    printed = follow_page(project, "hand-over.md")

    assert "Signed by lab@example.org" in printed.by("--signers")
    assert project.check("agent/project/cases/agent.yaml")["verdict"] == "supported"
    assert "steal" not in (project.folder / "agent/project/monitor.py").read_text()
    assert json.loads((project.folder / "given.jsonl").read_text())["value"] == "steal 17"
    assert printed.by("--given").count("Matches") == 2


def test_import_and_export(project):
    project.write("index.gsn.yaml", "G1: {text: It is safe, supportedBy: [Sn1]}\nSn1: {text: The tests}\n")
    follow_page(project, "exchange.md")
    assert project.check()["nodes"]["Sn1"]["status"] == "missing"
    assert json.loads((project.folder / "case.json").read_text())["tree"]["description"] == "It is safe"


def test_the_node_drafted_for_a_results_file_can_be_pasted(project):
    table(project, "id,success", [(n, n == 0) for n in range(100)], "red-team.csv")
    drafted = yaml.safe_load(follow_page(project, "results.md").partition("in this folder:")[2])
    write_case(project, {"top": claim("red-team"), **drafted}, policy={})
    rate = project.check()["nodes"]["red-team"]["measures"]["rate"]
    assert (rate["count"], rate["total"]) == (1, 100)


def test_reports(project):
    project.write("cases/first.yaml", FIRST)
    follow_page(project, "reports.md")
    assert "backdoor attempts" in PdfReader("report.pdf").pages[0].extract_text()
    assert "backdoor attempts" in (project.folder / "report.html").read_text("utf-8")
    assert "monitor-works" in (project.folder / "argument.svg").read_text("utf-8")

    [code], made = blocks("docs/reports.md", "python"), {}
    exec(code, made)
    assert made["pdf"].startswith(b"%PDF") and b"monitor-works" in made["svg"]

    project.write("own/report.html", *blocks("docs/reports.md", "jinja"))
    page = run(project, "safetycase report cases/first.yaml --templates own -o - --format html")
    assert "<footer>For the review board. In one study" in page


def test_running_an_experiment_and_then_reading_its_rows_and_its_status(project, server):
    write_experiment(project, server)
    assert follow_page(project, "running.md").by("check").startswith("SUPPORTED")

    printed = follow_page(project, "records.md")
    assert "Answer:" in printed.by("--where")
    rows = [json.loads(line) for line in printed.by("jsonl").splitlines()]
    assert {tuple(row) for row in rows} == {("id", "prompt", "output")}

    printed = follow_page(project, "editing.md")
    assert "passed" in printed.by("no-cot") and "stale" in printed.by("--as-of")
    assert "argument" in json.loads((project.folder / "case.schema.json").read_text())["properties"]
    assert "no-cot" in (project.folder / "eval.schema.json").read_text()


def test_the_commands_that_save_a_shells_completions(project):
    (project.folder / HOME / ".config/fish/completions").mkdir(parents=True)  # fish makes it
    saves = re.findall(r"`(_SAFETYCASE_COMPLETE=.* > ~/(\S+?))`", read_page("editing.md"))
    assert len(saves) == 3
    for command, file in saves:
        run(project, command)
        assert "_SAFETYCASE_COMPLETE" in (project.folder / HOME / file).read_text()


def test_serving_the_workbench(project):
    project.write("cases/first.yaml", FIRST)
    assert "backdoor attempts" in follow_page(project, "workbench.md")
    [serve] = re.findall(r"`(safetycase serve.*?)`", (ROOT / "README.md").read_text("utf-8"))
    assert "backdoor attempts" in run(project, serve)


def test_writing_the_generated_files_again(project, monkeypatch):
    """This works in a copy, and on one snapshot, because tests/test_snapshots.py already makes them all."""
    tests = ("conftest.py", "test_snapshots.py", "fixtures/format-1/bundle/case.zip")
    for name in ("pyproject.toml", "docs/reference.py", *(f"tests/{each}" for each in tests)):
        project.write(name, (ROOT / name).read_bytes())
    monkeypatch.setenv("PYTEST_ADDOPTS", "-k stored_bundle")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    follow_page(project, "architecture.md")
    assert {page.name for page in (project.folder / "docs").glob("*.md")} == reference.PAGES.keys()
    assert "case.zip" in (project.folder / "tests/snapshots/verify.txt").read_text("utf-8")
