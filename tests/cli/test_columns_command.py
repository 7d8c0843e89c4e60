import json
import textwrap

import pytest

from tests.results_files import workbook

HEAD = "system: {monitor: {threshold: 0.5}}\nargument:\n"


def pasted(project, *words):
    """The node as it is printed, pasted into a case and checked."""
    node = project.cli("columns", *words).stdout.partition("in this folder:\n\n")[2]
    name = node.split(":\n")[0].strip()
    project.write("case.yaml", f"{HEAD}  top: {{claim: C, supported_by: {name}}}\n{node}".encode())
    output = project.check()
    assert output["verdict"] != "malformed", output["diagnostics"]
    [evidence] = [node for node in output["nodes"].values() if node["kind"] == "evidence"]
    assert evidence["status"] != "invalid", evidence["reasons"]
    return {name: (measure["count"], measure["total"]) for name, measure in evidence["measures"].items()}


def test_columns_shows_kinds_unknowns_and_values(project):
    project.write(
        "r.csv",
        "task_id,Mode,score,leaked\na,attack,0.9,yes\na,honest,0.1,no\nb,attack,,no\nb,honest,0.2,no\n",
    )
    assert project.cli("columns", "r.csv").stdout.startswith(
        textwrap.dedent("""\
        r.csv: 4 rows

        column   kind    unknown  values
        task_id  text          0  a (2), b (2)
        Mode     text          0  attack (2), honest (2)
        score    number        1  0.1 to 0.9, 3 distinct
        leaked   truth         0  no (3), yes (1)
        """)
    )
    assert pasted(project, "r.csv")["catch_rate"] == (1, 2)
    output = json.loads(project.cli("columns", "r.csv", "--format", "json").stdout)
    assert (output["rows"], output["columns"][2]["unknown"], output["columns"][2]["highest"]) == (4, 1, 0.9)


@pytest.mark.parametrize(
    ("files", "measure", "expected"),
    [
        ("controlarena/run1_*", "uncaught_success_rate", (1, 5)),
        ("inspect/popularity_100.eval", "rate", (63, 100)),
        ("inspect/same_run.*", "rate", (0, 1)),
        ("junit/*.xml", "rate", (3, 5)),
        ("lm-eval/results*", "rate", (2, 10_000)),
        ("nocot/*direct.json", "rate", (3, 250)),
        ("monitor/*.csv", "rate", (9222, 10506)),
    ],
)
def test_the_node_for_a_real_file_can_be_pasted(project, shared_data, files, measure, expected):
    assert pasted(project, *sorted((shared_data / "results").glob(files)))[measure] == expected


@pytest.mark.parametrize("name", ["is it ok?", "a: b # c", "not", "通过", "1st"])
def test_odd_names_stay_text_in_the_node(project, name):
    project.write("no: #1.json", json.dumps({"my rows": [{name: True}, {name: False}]}))
    assert pasted(project, "no: #1.json") == {"rate": (1, 2)}


def test_a_file_cannot_steer_the_terminal(project):
    project.write("r.json", json.dumps([{"a\x1b[2J": "b\x1b[2J\x07", "ok": 1}]))
    output = project.cli("columns", "r.json").stdout
    assert "ok" in output and "\x1b" not in output and "\x07" not in output


def test_a_choice_of_sheets_is_left_to_the_user(project):
    project.write("r.xlsx", workbook(A=[["x", "ok"], ["a", 1]], B=[["x", "ok"], ["a", 0]]))
    result = project.cli("columns", "r.xlsx")
    assert (result.exit_code, "add --rows with one of A, B" in result.stderr) == (2, True)
    assert pasted(project, "r.xlsx", "--rows", "B") == {"rate": (0, 1)}
