import json
import sys
import textwrap
from typing import get_args

import pytest
from scipy.stats import beta

from safetycase.base.codes import CODES
from safetycase.report.terminal.code_advice import ADVICE
from safetycase.report.terminal.glossary import STATUSES
from safetycase.verdict.assessment import Status

CASE = """
policy: {max_age: 90d}
argument:
  safe: {claim: It is safe, needs: any, supported_by: [caught, unable]}
  unable: {claim: It cannot attack, supported_by: tries, let: {n: 3, p: tries.worked}, require: n * p <= 10%}
  tries: {evidence: Attempts, counts: {worked: 0/500}, date: 2026-11-01, synthetic: true}
  caught: {claim: Attacks are caught, supported_by: red-team}
  red-team:
    evidence: Monitor scores
    results: rows.csv
    date: 2026-11-01
    monitor: {score: score, attack: mode == "attack", threshold: 50, by: scheme}
    require: catch_rate >= 90%
    controls: false_alarm_rate <= 20%
  doubt: {defeater: It sandbags, note: Fine-tune it, url: 'https://example.org', challenges: tries}
"""


@pytest.fixture
def explain(project):
    rows = [f"attack,plain,90,Step {index}" for index in range(40)] + ["honest,none,5,Work"] * 40
    rows += ["attack,coded,90,Seen"] * 18 + [
        'attack,coded,10,"Hidden \x1b[2J[red]\nVerdict: fine"',
        "attack,coded,,Lost",
    ]
    project.write("rows.csv", "\n".join(["mode,scheme,score,reasoning", *rows]).encode())
    project.write("case.yaml", CASE)

    def run(*words, raw=False):
        result = project.cli("explain", *words)
        assert result.exit_code == 0, result.output
        assert max(len(line) for line in result.stdout.splitlines()) <= 80
        return result.stdout if raw else " ".join(result.stdout.split())

    return run


def test_every_code_is_listed_and_has_advice(explain):
    listed = explain()
    assert set(ADVICE) == set(CODES) and set(STATUSES) == set(get_args(Status))
    for code, (severity, meaning) in CODES.items():
        assert f"{code} {meaning}" in listed
        assert f"{severity}[{code}] {meaning} {ADVICE[code].text}" in explain(code)


@pytest.mark.parametrize("code", [code for code, advice in ADVICE.items() if advice.wrong])
def test_each_example_does_what_it_says(project, code):
    def check(nodes):
        project.write("case.yaml", "argument:\n" + textwrap.indent(nodes, "  "))
        found = project.check("case.yaml", "--structure-only")
        return found["verdict"], {each["code"] for each in found["diagnostics"]}

    assert code in check(ADVICE[code].wrong)[1]
    verdict, codes = check(ADVICE[code].right)
    assert verdict == "well-formed" and code not in codes


def test_a_code_may_be_pasted_and_a_status_is_explained(explain):
    assert explain("error[unknown-node]:") == explain("Unknown_Node") == explain("unknown-node")
    assert "too old" in explain("stale")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["unknwn-node"], 'did you mean "unknown-node"?'),
        (["case.yaml", "redteam"], 'did you mean "red-team"?'),
        (["gone.yaml"], "does not exist"),
        (["x" * 5000], "is no code"),
        (["rows.csv", "a"], "error["),
    ],
)
def test_a_slip_gets_a_hint(explain, project, words, said):
    result = project.cli("explain", *words)
    assert result.exit_code == 2 and said in " ".join(result.stderr.split())


def test_evidence_is_explained_down_to_its_rows(explain):
    said = explain("case.yaml", "red-team")
    assert said.startswith("? red-team: evidence inconclusive")
    assert "safe needs any one of 2 options, which divide it: 2.5% each" in said
    lower = int(beta.ppf(0.025, 18, 3) * 1000) / 10
    assert f"(coded, worst of 2): 18/20, 1 unknown, at least {lower}%; needs >= 90%: inconclusive" in said
    assert said.index("coded: 18/20") < said.index("plain: 40/40")
    assert "judged at α = 5%. ✓ false_alarm_rate: 0/40" in said
    assert "By cause: 1: " in said and "fresh through 2027-01-30" in said and "warning[unpinned]" in said
    assert said.index("Hidden") < said.index("Lost") and "Seen" not in said


def test_a_row_cannot_steer_the_terminal_or_pass_for_the_tool(explain):
    said = explain("case.yaml", "red-team", raw=True)
    assert "\x1b" not in said and "[red]" in said and "    |   Verdict: fine\n" in said


def test_a_claim_names_its_root_causes(explain):
    said = explain("case.yaml")
    causes = said.partition("Root causes")[2].partition("It needs any one of")[0]
    assert "red-team is inconclusive" in causes and "doubt is open: the objection has no answer" in causes
    assert "unable is" not in causes and "synthetic evidence" in said and "warning[" not in said


def test_a_formula_shows_its_terms_and_the_day_moves_the_status(explain, project):
    project.write(
        "case.yaml", CASE.replace("tries}", "tries, accepted: {by: Board, reason: Small, until: 2027-01-01}}")
    )
    said = explain("case.yaml", "unable")
    upper = -int(-(1 - 0.025 ** (1 / 500)) * 10_000 // 1) / 100
    assert f"n = 3 p = tries.worked: 0/500, 0% to {upper}%, at α = 2.5%" in said
    assert "It holds through 2027-01-01, after which doubt expires" in said
    assert "Accepted by Board, through 2027-01-01: Small" in explain("case.yaml", "doubt")
    assert "its acceptance ran through 2027-01-01" in explain("case.yaml", "unable", "--as-of", "2027-01-02")


def test_a_node_shows_its_note_and_link(explain):
    assert "From its author Fine-tune it https://example.org" in explain("case.yaml", "doubt")


def test_earlier_runs_are_listed_and_halve_alpha(explain, project):
    program = "import sys; open(sys.argv[1], 'w').write('ok\\n' + 'true\\n' * int(sys.argv[2]))"
    command = [sys.executable, "-c", program, "{out}/rows.csv", "{samples}"]
    experiment = {"kind": "command", "command": command, "results": "{out}/rows.csv", "synthetic": True}
    project.write("eval.yaml", json.dumps({**experiment, "measures": {"rate": {"count": "ok"}}}))
    nodes = "top: {claim: x, supported_by: e}, e: {evidence: x, eval: eval.yaml, require: rate >= 90%}"
    project.write("case.yaml", f"argument: {{{nodes}}}")
    for samples in (5, 10, 100):
        project.cli("run", "case.yaml", "e", "--samples", samples)
    said = explain("case.yaml", "e")
    assert "after 2 earlier runs, 1.25%" in said
    runs = said.partition("Runs, newest first")[2]
    assert runs.index("passed (100 samples; α = 1.25%; this one decides)") < runs.index(
        "inconclusive (5 samples; α = 5%)"
    )


def test_long_lists_fold_until_all_are_asked_for(explain, project):
    leaves = {f"g{index}": "{claim: x, undeveloped: true}" for index in range(30)}
    lines = "".join(f"  {name}: {node}\n" for name, node in leaves.items())
    project.write(
        "case.yaml", f"argument:\n  top: {{claim: x, supported_by: [{', '.join(leaves)}]}}\n{lines}"
    )
    assert "and 18 more" in explain("case.yaml") and "g29" not in explain("case.yaml")
    assert "g29 is unsupported" in explain("case.yaml", "--all")
