import json
import threading
from html.parser import HTMLParser

import pytest
from werkzeug.serving import make_server

from safetycase.workbench.app import create_app
from safetycase.workbench.workspace import Workspace
from tests.runner.conftest import lab  # noqa: F401

TOKEN = "a-token-for-tests"
CASE = """\
# A remark at the top
title: The agent seldom leaks
system:
  agent: {model: m-1}   # the one in use
policy:
  max_age: 90d
  review: Safety lead

argument:
  top:
    claim: The agent seldom leaks
    supported_by: [low, watched]

  # Two legs
  low:
    claim: Leaks are rare   # as measured
    supported_by: trial
  watched:
    claim: Leaks are noticed
    supported_by: drill
  trial:
    evidence: A trial
    counts: {leak: 0/100}
    date: 2026-11-20
    require: leak <= 5%
  drill:
    evidence: A drill
    counts: {catch: 99/100}
    date: 2026-11-20
    require: catch >= 90%
"""


@pytest.fixture
def case(project):
    path = project.write("case.yaml", CASE)
    assert project.cli("pin", "case.yaml").exit_code == 0
    return path


class _Hidden(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.values = {}
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        if found.get("type") == "hidden":
            self.values[found["name"]] = found["value"]


class Client:
    """The workbench without a browser."""

    def __init__(self, folder, allow_run=False):
        self.workspace = Workspace(folder.resolve(), allow_run)
        self.raw = create_app(self.workspace, TOKEN).test_client()
        self.raw.get("/workbench.js", base_url="http://localhost:4000", query_string={"token": TOKEN})

    def get(self, path, **query):
        return self.send("GET", path, query)

    def send(self, method, path, query, **more):
        query = {"case": "case.yaml", **query}
        return self.raw.open(
            path,
            method=method,
            base_url="http://localhost:4000",
            query_string=query,
            follow_redirects=True,
            **more,
        )

    def form(self, path, **query):
        """Opens a form. Calling the result sends it, with some fields typed over."""
        hidden = _Hidden(self.get(path, **query).text).values
        shown = hidden | json.loads(hidden.get("seen", "{}"))
        return lambda **typed: self.send("POST", path, query, data=shown | typed)


@pytest.fixture
def client(project):
    return Client(project.folder)


class Served:
    """A workbench on loopback, and tabs on it."""

    def __init__(self, browser, folder):
        self.browser, self.folder, self.faults, self.contexts = browser, folder, [], []
        self.server = self.workspace = self.address = None

    def start(self, token=TOKEN, port=0, allow_run=False):
        self.workspace = Workspace(self.folder.resolve(), allow_run)
        self.server = make_server("127.0.0.1", port, create_app(self.workspace, token), threaded=True)
        self.address, self.token = f"http://127.0.0.1:{self.server.port}", token
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        for job in self.workspace.jobs.values():
            job.stop()
        self.server.shutdown()
        self.server.server_close()

    def tab(self, path="/case?case=case.yaml", **settings):
        if self.address is None:
            self.start()
        if settings or not self.contexts:
            self.contexts.append(self.browser.new_context(**settings))
        page = self.contexts[-1].new_page()
        page.set_default_timeout(20_000)
        for event in ("pageerror", "dialog"):
            page.on(event, lambda fault: self.faults.append(str(fault)))
        page.on(
            "request",
            lambda sent: sent.url.startswith((self.address, "data:")) or self.faults.append(sent.url),
        )
        page.on("response", lambda got: got.status < 500 or self.faults.append(got.url))
        page.goto(f"{self.address}{path}{'&' if '?' in path else '?'}token={self.token}")
        return page


@pytest.fixture
def served(browser, project):
    """The test fails on any script error, dialog, server error or request to another address."""
    yield (made := Served(browser, project.folder))
    for context in made.contexts:
        context.close()
    if made.server:
        made.stop()
    assert made.faults == []
