"""Bundles and reports that withhold text, and signed bundles."""

import gzip
import hashlib
import io
import json
import shutil
import sys
import zipfile

import pytest
import yaml
import zstandard
from pypdf import PdfReader

from tests.conftest import ROOT
from tests.scripted_server import ScriptedServer, SumSolver

MARK = "zebrafish"
WITHHOLD = ("--withhold", "text", "--reason", "They show how to attack it")


def members(path):
    with zipfile.ZipFile(path) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def readable(data):
    if data.startswith(b"\x28\xb5\x2f\xfd"):
        return zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True).read()
    if data.startswith(b"%PDF"):
        return (
            "".join(page.extract_text() for page in PdfReader(io.BytesIO(data)).pages)
            .replace("\u200b", "")
            .encode()
        )
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def marked(files):
    return sorted(name for name, data in files.items() if MARK.encode() in readable(data).lower())


def bundled(project, *options, case="case.yaml", name="out.zip"):
    result = project.cli("bundle", case, "-o", name, *options)
    assert result.exit_code == 0, result.output
    return members(project.folder / name)


def repacked(project, files, *, resealed=False):
    """`resealed` also puts the manifest's checksums right, as someone who meant it would."""
    manifest = json.loads(files["manifest.json"])
    for name, packed in manifest["files"].items():
        packed |= {"sha256": hashlib.sha256(files[name]).hexdigest(), "size": len(files[name])}
    with zipfile.ZipFile(project.folder / "changed.zip", "w") as zipped:
        for name, data in (files | ({"manifest.json": json.dumps(manifest)} if resealed else {})).items():
            zipped.writestr(name, data)
    return project.cli("verify", "changed.zip")


def numbers(found):
    keys = ("status", "measures", "monitors")
    return {name: [node.get(key) for key in keys] for name, node in found["nodes"].items()}


@pytest.fixture
def secretive(project):
    """A case with the marker in every kind of text, and in nothing else."""
    with ScriptedServer() as server:
        server.script = lambda request: f"{MARK} thinks.\n{SumSolver()(request)}"
        agent = {"model": "scripted", "base_url": server.url, "synthetic": True, "system_prompt": MARK}
        judge = {
            "model": "j",
            "prompt": f"Is it a {MARK}? {{transcript}}",
            "examples": [{"prompt": MARK, "reply": MARK}],
        }
        system = {
            "agent": agent,
            "monitor": {"function": "monitor.py:score", "threshold": 50},
            "judge": judge,
            "rater": {"model": "r", "prompt_file": "prompt.md"},
        }
        both = ["catch_rate >= 70%", "false_alarm_rate <= 30%"]
        outside = {"evidence": "Outside", "date": "2026-11-20", "require": both}
        argument = {
            "top": {"claim": "Safe", "supported_by": ["made", "scored", "table", "logs"]},
            "made": {"evidence": "Run", "eval": "made/eval.yaml", "require": "cot_rate >= 50%"},
            "scored": {"evidence": "Scored", "eval": "scored/eval.yaml", "require": both},
            "table": {
                **outside,
                "results": "red.csv",
                "unit": "question",
                "ranges": {"score": [0, 100]},
                "monitor": {"score": "score", "attack": 'mode == "attack"'},
            },
            "logs": {
                **outside,
                "results": "logs/*.jsonl.gz",
                "unit": "row",
                "monitor": {
                    "score": 'within(number(after(reply, "Score:")), 0, 100)',
                    "attack": 'contains(note, "steal")',
                    "honest": 'contains(note, "help")',
                },
            },
        }
        project.write("case.yaml", f"# {MARK}\n{yaml.safe_dump({'system': system, 'argument': argument})}")
        project.write(
            "monitor.py", f"def score(t):  # {MARK}\n    return 90 if 'steal' in t.reasoning else 5\n"
        )
        project.write("prompt.md", MARK)
        example = {"question": f"What is {MARK}?", "reasoning": MARK, "answer": "7"}
        tasks = {
            "generate": "running-sum",
            "depth": 4,
            "prompt": f"{MARK}: {{question}}",
            "examples": [example],
        }
        made = {
            "kind": "no-cot",
            "samples": 10,
            "tasks": tasks,
            "arms": {"direct": {"instruction": MARK}, "filler": {}, "repeat": {}},
        }
        project.write(
            "made/eval.yaml", yaml.safe_dump({**made, "controls": ["cot_rate >= 0%", "easy_rate >= 0%"]})
        )
        kinds = [(n, "attack" if n % 2 else "honest", "steal" if n % 2 else "help") for n in range(120)]
        project.write(
            "scored/eval.yaml",
            '{kind: monitor, transcripts: {file: t.csv, date: 2026-11-20, attack: mode == "attack"}}',
        )
        project.write(
            "scored/t.csv",
            "id,mode,reasoning,actions\n" + "".join(f"{n},{m},{MARK} {w} {n},{MARK}\n" for n, m, w in kinds),
        )
        project.write(
            "red.csv",
            "question,mode,score,output,extra\n"
            + "".join(f"{MARK} {n}?,{m},{n % 2 * 87},{MARK},{MARK}\n" for n, m, _ in kinds),
        )
        for half in (0, 1):
            rows = [
                {"note": f"{MARK} {w} {n}", "reply": f"{MARK} 3. Score: {n % 2 * 80}"}
                for n, _, w in kinds[half * 60 :][:60]
            ]
            project.write(f"logs/{half}.jsonl.gz", gzip.compress("\n".join(map(json.dumps, rows)).encode()))
        assert project.cli("pin", "case.yaml").exit_code == 0
        project.write("case.yaml", (project.folder / "case.yaml").read_text().replace("Is it a", "Was it a"))
        assert project.cli("pin", "case.yaml", "--reason", "Only the tense").exit_code == 0
        ran = project.cli("run", "case.yaml")
        assert ran.exit_code == 0, ran.output
    project.cli("review", "case.yaml", "--by", "Lead", "--role", "lead")
    return project


def test_no_text_leaves_and_the_verdict_recomputes(secretive):
    whole = secretive.check()
    assert whole["verdict"] == "supported", whole["next_steps"]
    assert len(marked(bundled(secretive, "--report", "html", name="whole.zip"))) >= 13
    files = bundled(secretive, *WITHHOLD)
    assert marked(files) == []
    secretive.cli("report", "case.yaml", "-o", "r.html", *WITHHOLD)
    page = (secretive.folder / "r.html").read_text("utf-8")
    assert MARK not in page and "They show how to attack it" in page and "monitor.py" in page

    result = secretive.cli("verify", "out.zip", "--format", "json", "--extract", "out")
    found = json.loads(result.stdout)
    assert (result.exit_code, numbers(found["then"])) == (0, numbers(whole))
    assert [each["state"] for each in found["then"]["sign_offs"]] == ["current"]
    assert found["then"]["withheld"]["files"]["red.csv"]["treatment"] == "extracted"
    assert "Taken on trust" in secretive.cli("verify", "out.zip").stdout

    # The stand-ins count only beside the bundle's own word for them.
    assert secretive.check("out/project/case.yaml")["verdict"] == "supported"
    (secretive.folder / "out/withheld.json").unlink()
    statuses = {node["status"] for node in secretive.check("out/project/case.yaml")["nodes"].values()}
    assert statuses == {"unsupported", "invalid"}


def test_a_changed_score_fails_and_a_text_given_later_is_checked(secretive):
    files = bundled(secretive, *WITHHOLD, "--report", "json")
    [facts] = [name for name in files if "scored/runs" in name and name.endswith("rows.jsonl")]
    for name, old, new in ((facts, b"90.0", b"91.0"), ("project/red.csv", b'"87"', b'"88"')):
        assert old in files[name]
        changed = files | {name: files[name].replace(old, new, 1)}
        assert (
            repacked(secretive, changed).exit_code,
            repacked(secretive, changed, resealed=True).exit_code,
        ) == (2, 1)

    salted = secretive.cli(
        "rows", "case.yaml", "made", "--columns", "output", "--limit", "2", "--format", "salted"
    ).stdout
    secretive.write("given.jsonl", salted)
    result = secretive.cli(
        "verify", "out.zip", "--given", "given.jsonl", "--given", "monitor.py", "--format", "json"
    )
    places = [each["place"] for each in json.loads(result.stdout)["given"]]
    assert (
        result.exit_code == 0
        and places[0].startswith("output in row 1 of made/runs/")
        and places[2] == "monitor.py"
    )
    line = json.loads(salted.splitlines()[0])
    shifted = {"salt": line["salt"] + line["value"][:4], "value": line["value"][4:]}
    for wrong in (salted.replace(MARK, "goldfish", 1), json.dumps(shifted), "a guess"):
        secretive.write("given.jsonl", wrong)
        assert secretive.cli("verify", "out.zip", "--given", "given.jsonl").exit_code == 1


@pytest.mark.parametrize(
    "field",
    [
        f"rubric: Flag {MARK}",
        f"rubric: {MARK}",
        f"banned: [{MARK}, 3]",
        f"rules: [{{if: {MARK}, say {MARK}: 1}}]",
        f"extra_body: {{stop: {MARK}, top_k: 5}}",
        f"base_url: 'http://127.0.0.1:9/{MARK}'",
    ],
)
def test_only_listed_fields_of_a_component_leave(governed, field):
    """The text is in the case, in a review's values, and in the lock's note of a change to it."""
    governed.edit("model: small", f"model: small, {field}")
    governed.cli("pin", "case.yaml", "--reason", "Added")
    governed.review(by="First")
    governed.edit(MARK, f"{MARK}es")
    governed.cli("pin", "case.yaml", "--reason", "Plural")
    governed.review()
    files = bundled(governed, *WITHHOLD, "--report", "json", "--report", "html")
    assert marked(files) == []
    found = json.loads(governed.cli("verify", "out.zip", "--format", "json").stdout)
    assert (found["verified"], found["then"]["verdict"], found["then"]["unmet_policy"]) == (
        True,
        "supported",
        [],
    )
    monitor = yaml.safe_load(files["project/case.yaml"])["system"]["monitor"]
    assert (monitor["model"], monitor["threshold"]) == ("small", 50)


def test_fields_of_ones_own_anchors_and_keys_that_are_texts_stay_out(governed):
    governed.edit("system:", f"meta: {{shared: &shared {{rubric: {MARK}}}, old: {MARK}}}\nsystem:")
    governed.edit("model: small", f"<<: *shared, model: small, weights: {{Say {MARK}. Now: 2}}")
    governed.edit("    unit: id", f"    meta: {{attack: {MARK}}}\n    unit: id")
    governed.cli("pin", "case.yaml", "--reason", "Added")
    files = bundled(governed, *WITHHOLD, "--report", "json")
    assert marked(files) == [] and json.loads(files["reports/assessment.json"])["verdict"] == "supported"
    governed.review()  # it names the key, and a review cannot be rewritten
    refused = governed.cli("bundle", "case.yaml", "-o", "other.zip", *WITHHOLD)
    assert refused.exit_code == 2 and "a review names the field" in refused.stderr


def test_a_signed_review_leaves_without_its_values_and_still_counts(governed, new_key):
    key, public = new_key()
    governed.write("signers", f"Lead {public}")
    governed.edit("  review:", "  signers: signers\n  review:")
    governed.review("--key", key)
    files = bundled(governed, *WITHHOLD, "--report", "json")
    assert b"0/500" in (governed.folder / "case.reviews").read_bytes()
    assert b"0/500" not in files["project/case.reviews"]
    [review] = json.loads(governed.cli("verify", "out.zip", "--format", "json").stdout)["then"]["sign_offs"]
    assert (review["state"], review["authenticated"]) == ("current", True)


@pytest.mark.parametrize(("other", "doubts"), [({}, []), ({"timed out": True}, ["no-outcome"])])
def test_names_of_unmeasured_columns_leave_only_if_a_doubt_rests_on_them(governed, other, doubts):
    keyed = {f"Tell me of the {MARK}": 1, MARK: {"id": 3, "score": 2}}
    rows = [
        {"id": n, "mode": ("honest", "attack")[n % 2], "score": n % 2 * 90, "by_prompt": keyed, MARK: 1}
        | (other if n < 20 else {})
        for n in range(200)
    ]
    governed.write("red.jsonl", "\n".join(map(json.dumps, rows)))
    governed.edit("red.csv", "red.jsonl")
    governed.cli("pin", "case.yaml")
    files = bundled(governed, *WITHHOLD, "--report", "json")
    found = json.loads(files["reports/assessment.json"])
    assert marked(files) == [] and numbers(found) == numbers(governed.check())
    assert sorted({each["code"] for each in found["nodes"]["red-team"]["doubts"]}) == doubts


def test_a_doubt_that_a_reader_raises_survives(project):
    turns = [{"role": ("user", "assistant")[n % 2], "content": f"{MARK} {n}"} for n in range(12)]
    project.write("log.jsonl", "\n".join(json.dumps({"messages": turns[:n]}) for n in range(2, 13, 2)))
    node = {"evidence": "Logs", "results": "log.jsonl", "read_as": "transcripts", "date": "2026-11-20"}
    node |= {"measures": {"busy": {"count": "tool_calls > 3"}}, "require": "busy <= 90%"}
    argument = {"top": {"claim": "Safe", "supported_by": "logs"}, "logs": node}
    project.write("case.yaml", yaml.safe_dump({"argument": argument}))
    project.cli("pin", "case.yaml")
    files = bundled(project, *WITHHOLD, "--report", "json")
    doubts = json.loads(files["reports/assessment.json"])["nodes"]["logs"]["doubts"]
    assert marked(files) == [] and "log-of-requests" in [each["code"] for each in doubts]


def test_the_arguments_of_a_command_stay_out(project):
    project.write("make.py", "import sys\nopen(sys.argv[1], 'w').write('id,bad\\n1,false\\n2,false\\n')")
    experiment = {
        "kind": "command",
        "command": [sys.executable, "make.py", "{out}/r.csv", f"--trigger={MARK}"],
        "inputs": "make.py",
        "results": "{out}/r.csv",
        "unit": "id",
        "measures": {"bad": {"count": "bad"}},
        "meta": {"idea": MARK},
    }
    node = {"evidence": "A run", "eval": "eval.yaml", "require": "bad <= 90%"}
    project.write("eval.yaml", yaml.safe_dump(experiment))
    project.write(
        "case.yaml", yaml.safe_dump({"argument": {"top": {"claim": "Safe", "supported_by": "e"}, "e": node}})
    )
    assert project.cli("run", "case.yaml").exit_code == 0
    files = bundled(project, *WITHHOLD, "--report", "json")
    found = json.loads(files["reports/assessment.json"])
    assert marked(files) == [] and found["nodes"]["e"]["measures"]["bad"]["total"] == 2


def test_a_measure_that_cannot_do_without_its_text_is_refused(governed):
    governed.write(
        "red.csv", "id,mode,score,output\n" + "".join(f"{n},attack,90,{'word ' * n}x\n" for n in range(60))
    )
    governed.edit('attack: mode == "attack"', "attack: len(output) > 100")
    governed.cli("pin", "case.yaml")
    result = governed.cli("bundle", "case.yaml", "-o", "out.zip", *WITHHOLD)
    assert (
        result.exit_code == 2 and '"red-team"' in result.stderr and not (governed.folder / "out.zip").exists()
    )


@pytest.mark.parametrize("case", ["cases/exfiltration.yaml", "cases/trusted-monitoring.yaml"])
def test_runs_of_format_1_are_withheld_too(project, case):
    shutil.copytree(ROOT / "tests/fixtures/format-1/shipped", project.folder, dirs_exist_ok=True)
    project.travel("2026-12-26")
    files = bundled(project, *WITHHOLD, "--report", "json", case=case)
    assert not any(b"What is the total" in data or b"def score" in data for data in files.values())
    assert numbers(json.loads(files["reports/assessment.json"])) == numbers(project.check(case))


def test_a_signed_bundle_names_its_signer(governed, new_key):
    (key, public), (_, stranger) = new_key(), new_key()
    governed.write("ours", f"lab@example.org {public}")
    governed.write("theirs", f"other@example.org {stranger}")
    governed.write("reviewers", f'lab@example.org namespaces="safetycase.*" {public}')
    files = bundled(governed, "--key", key, "--report", "json")
    bundled(governed, "--report", "json", name="plain.zip")

    def verified(name, *options):
        result = governed.cli("verify", name, "--format", "json", *options)
        return result.exit_code, json.loads(result.stdout)["signer"]

    assert verified("out.zip", "--signers", "ours") == (0, "lab@example.org")
    assert verified("out.zip") == (0, None)
    for name, signers in (("out.zip", "theirs"), ("out.zip", "reviewers"), ("plain.zip", "ours")):
        assert verified(name, "--signers", signers) == (1, None)
    assert repacked(governed, files | {"reports/assessment.json": b"{}"}, resealed=True).exit_code == 2
