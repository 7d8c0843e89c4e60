"""Who may talk to the workbench, and what it may touch."""

import io
import re

import pytest

from safetycase.workbench.app import create_app
from safetycase.workbench.pages import assets
from safetycase.workbench.workspace import Workspace
from tests.report.report_cases import HOSTILE, monitored
from tests.workbench.conftest import CASE, TOKEN, Client

HERE = "http://localhost:4000"


def test_no_address_answers_without_the_token(project, case):
    app = create_app(Workspace(project.folder), TOKEN)
    rules = list(app.url_map.iter_rules())
    assert len(rules) > 20
    for rule in rules:
        for method in rule.methods:
            for token in ({}, {"token": "wrong"}, {"token": "é"}):
                query = {"case": "case.yaml", "node": "top", **token}
                path = rule.rule.replace("<form>", "pdf")
                got = app.test_client().open(path, method=method, base_url=HERE, query_string=query)
                assert (got.status_code, "leaks" in got.text, "Set-Cookie" in got.headers) == (
                    403,
                    False,
                    False,
                )


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example:4000"},
        {"Host": "localhost:4001"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://localhost:4001"},
        {"Origin": "null"},
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_token(client, case, headers):
    query = {"node": "top", "token": TOKEN}
    got = client.send("POST", "/comment", query, data={"by": "A", "text": "B"}, headers=headers)
    assert got.status_code == 403
    assert not case.with_suffix(".comments").exists()


@pytest.fixture
def inner(project):
    """A served folder, beside a secret."""
    project.write("secret.csv", "id,leak\nSECRET-1,true\n")
    project.write("outer.yaml", CASE.replace("seldom leaks", "SECRET"))
    project.write("served/case.yaml", CASE)
    (project.folder / "served/link.csv").symlink_to(project.folder / "secret.csv")
    (project.folder / "served/link.yaml").symlink_to(project.folder / "outer.yaml")
    (project.folder / "served/up").symlink_to(project.folder)
    return Client(project.folder / "served")


def test_no_case_outside_the_folder_is_opened(inner, project):
    for name in ("../outer.yaml", str(project.folder / "outer.yaml"), "link.yaml", "up/outer.yaml"):
        got = inner.get("/case", case=name)
        assert (got.status_code, "SECRET" in got.text) == (403, False)
    overview = inner.get("/")
    assert (overview.status_code, "SECRET" in overview.text) == (200, False)


@pytest.mark.parametrize("name", ["../secret.csv", "link.csv", "up/secret.csv", "up/*.csv"])
def test_no_results_outside_the_folder_are_read(inner, project, name):
    got = inner.get("/measure", under="top", results=name)
    assert got.status_code in (403, 422) and "SECRET" not in got.text
    rows = f'results: "{name}"\n    measures: {{leak: {{count: leak}}}}'
    project.write("served/case.yaml", CASE.replace("counts: {leak: 0/100}", rows))
    for path in ("/case", "/node", "/episodes", "/download/zip"):
        got = inner.get(path, node="trial")
        assert (got.status_code, b"SECRET" in got.data) == (403, False)
    assert "outside the folder" in inner.get("/").text


def test_an_upload_stays_in_the_folder_and_replaces_nothing(client, case, project):
    for content in (b"id,x\n1,0\n", b"id,x\n1,1\n", b"id,x\n1,0\n"):
        client.form("/evidence", under="low")(**{"results-upload": (io.BytesIO(content), "../../a b.csv")})
    assert {path.name: path.read_bytes()[-2:] for path in project.folder.glob("files/*")} == {
        "a-b.csv": b"0\n",
        "a-b-2.csv": b"1\n",
    }


def test_nothing_of_a_case_runs_without_allow_run(lab, project):
    lab.set_up({"kind": "monitor", "samples": 4}, "catch_rate >= 50%")
    project.write("monitor.py", "open('ran', 'w').close()\ndef score(transcript): return 1\n")
    client = Client(project.folder)
    for path in ("/", "/case", "/runs", "/review", "/what-if", "/download/html"):
        assert client.get(path).status_code == 200
    assert client.form("/what-if")(setting="agent.model", value="next").status_code == 200
    assert client.send("POST", "/runs/start", {"node": "e"}).status_code == 403
    assert (list(project.folder.rglob("ran")), lab.server.requests) == ([], [])

    Client(project.folder, allow_run=True).get("/runs")
    assert list(project.folder.rglob("ran"))


def test_users_text_stays_text_on_every_page(client, project):
    name = monitored(project, HOSTILE)
    client.send(
        "POST", "/comment", {"case": name, "node": "top"}, data={"by": HOSTILE[:150], "text": HOSTILE}
    )
    pages = [
        "/",
        "/case",
        "/review",
        "/settings",
        "/what-if",
        "/episodes",
        "/episode",
        "/edit",
        "/remove",
        "/node",
    ]
    for path in pages:
        for node in ("scores", "top") if "episode" not in path else ("scores",):
            got = client.get(path, case=name, node=node, row=0, whole=1)
            assert got.status_code == 200
            assert re.findall(r"<script[^>]*>|<img|1337", got.text) == [
                f'<script type="module" src="/{name}.js">' for name in assets("js")
            ]
