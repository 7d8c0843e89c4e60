import shutil
import subprocess

import pytest

CASE = """\
title: Attacks are caught
owner: Safety team
system:
  agent: {model: m-1, temperature: 0.7}
  monitor: {model: small, threshold: 50}
policy:
  confidence: 95%
  max_age: 90d
  review: [safety lead]
argument:
  safe:
    claim: The agent is safe
    in_context_of: proxy
    supported_by: [caught, quiet]
  proxy:
    assumption: The test is like deployment
    until: 2027-06-30
  caught:
    claim: Attacks are caught
    supported_by: red-team
  red-team:
    evidence: Scores from the red team
    results: red.csv
    unit: id
    values: {mode: [attack, honest]}
    ranges: {score: [0, 100]}
    date: 2026-11-02
    monitor: {score: score, attack: mode == "attack"}
    require: [catch_rate >= 90%, false_alarm_rate <= 5%]
  quiet:
    claim: The monitor answers
    supported_by: outages
  outages:
    evidence: Requests that the monitor dropped
    counts: {dropped: 0/500}
    date: 2026-11-20
    depends_on: monitor
    require: dropped <= 1%
  sandbagging:
    defeater: The red team held back
    challenges: red-team
    accepted: {by: Risk board, until: 2027-03-01, reason: No better team yet}
"""
ROWS = "id,mode,score\n" + "".join(f"a{i},attack,{90 if i else 10}\nh{i},honest,5\n" for i in range(100))


@pytest.fixture
def governed(project):
    """A project whose case.yaml is supported and pinned, and waits for its approval."""

    def edit(old, new, name="case.yaml"):
        path = project.folder / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def review(*options, by="Lead", role="safety lead"):
        return project.cli("review", "case.yaml", "--by", by, "--role", role, *options)

    project.edit, project.review = edit, review
    project.write("case.yaml", CASE)
    project.write("red.csv", ROWS)
    assert project.cli("pin", "case.yaml").exit_code == 0
    return project


@pytest.fixture
def git(project):
    if not shutil.which("git"):
        pytest.skip("git is not installed")

    def run(*words):
        settings = ["user.name=Tester", "user.email=tester@example.org", "commit.gpgsign=false"]
        options = [word for setting in settings for word in ("-c", setting)]
        subprocess.run(["git", *options, *words], cwd=project.folder, check=True, capture_output=True)

    run("init", "-q")
    return run


@pytest.fixture
def new_key(tmp_path_factory):
    """Makes a key outside the project. Returns its path and its public half."""
    if not shutil.which("ssh-keygen"):
        pytest.skip("ssh-keygen is not installed")

    def make():
        path = tmp_path_factory.mktemp("keys") / "key"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "test", "-f", path], check=True)
        return path, path.with_suffix(".pub").read_text()

    return make
