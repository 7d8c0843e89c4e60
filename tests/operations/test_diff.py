import hashlib
import json
import shutil

import pytest

ACCEPTED = "    accepted: {by: Risk board, until: 2027-03-01, reason: No better team yet}\n"
DEFEATER = f"  sandbagging:\n    defeater: The red team held back\n    challenges: red-team\n{ACCEPTED}"


def diff(project, *words):
    return json.loads(project.cli("diff", *(words or ("old.yaml", "case.yaml")), "--format", "json").stdout)


def said(found, effect):
    return [f"{each['subject']}: {each['message']}" for each in found["changes"] if each["effect"] == effect]


def keep_as_old(project):
    for suffix in ("yaml", "lock"):
        shutil.copy(f"case.{suffix}", f"old.{suffix}")


@pytest.mark.parametrize(
    ("old", "new", "words", "undone"),
    [
        (
            ">= 90%",
            ">= 80%",
            'red-team: the requirement was loosened from "catch_rate >= 90%"',
            "strengthened",
        ),
        (", false_alarm_rate <= 5%", "", '"false_alarm_rate <= 5%" was dropped', "strengthened"),
        ("95%", "90%", "policy: confidence went from 95% to 90%", "strengthened"),
        ("90d", "6mo", "policy: max_age went from 90d to 180d", "strengthened"),
        ("  max_age: 90d\n", "", "90d to no limit", "strengthened"),
        ("results:", "max_age: 1y\n    results:", "red-team: max_age went from 90d to 365d", "strengthened"),
        ("  review: [safety lead]\n", "", "approval as safety lead is no longer needed", "strengthened"),
        ("2027-03-01", "2028-03-01", "the last day of its acceptance", "strengthened"),
        ("    until: 2027-06-30\n", "", "proxy: its last day went from 2027-06-30 to no end", "strengthened"),
        ("[caught, quiet]", "[caught, quiet]\n    needs: any", "now needs any", "strengthened"),
        ("results:", "depends_on: monitor\n    results:", "agent no longer makes it stale", "strengthened"),
        ("results:", "synthetic: true\n    results:", "it is now synthetic", "unclear"),
        ("2026-11-02", "2026-11-30", "with the same data", "other"),
        (", temperature: 0.7", "", "agent.temperature is no longer stated", "other"),
        ("[caught, quiet]", "[quiet]", 'safe: it no longer needs "caught"', "other"),
    ],
)
def test_a_weakening_is_named_and_its_reverse_is_not_one(governed, old, new, words, undone):
    keep_as_old(governed)
    governed.edit(old, new)
    [weakened] = said(diff(governed), "weakened")
    assert words in weakened
    assert governed.cli("diff", "old.yaml", "case.yaml", "--strict").exit_code == 1
    back = diff(governed, "case.yaml", "old.yaml")
    assert said(back, undone) and not said(back, "weakened")


def test_a_doubt_that_was_fixed_is_named(governed):
    governed.edit("    unit: id\n", "")
    keep_as_old(governed)
    governed.edit("    results:", "    unit: id\n    results:")
    assert "red-team: the doubt undeclared-unit is no longer raised" in said(diff(governed), "other")


def test_a_removed_defeater_and_a_newly_accepted_risk(governed):
    keep_as_old(governed)
    governed.edit(ACCEPTED, "")
    back = diff(governed, "case.yaml", "old.yaml")
    assert "newly accepted, by Risk board until 2027-03-01" in said(back, "weakened")[0]
    assert back["statuses"][1] == {
        "subject": "red-team",
        "old": "challenged",
        "new": "passed",
        "cause": '"sandbagging" is now accepted',
    }
    governed.edit(DEFEATER.removesuffix(ACCEPTED), "")
    assert said(diff(governed), "weakened") == [
        'sandbagging: the defeater "The red team held back" was removed'
    ]
    assert "newly accepted" in said(diff(governed, "case.yaml", "old.yaml"), "weakened")[0]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("results:", 'where: id != "a0"\n    results:', '"where" was added (id != "a0")'),
        ("results:", "where: score >= 0\n    results:", '"where" was added'),
        ('mode == "attack"', 'mode == "attack" and score > 20', '"monitor" differs in attack'),
        ("0/500", "0/5000", "from 0/500 to 0/5000"),
        ("The agent is safe", "All agents are safe", 'now says "All agents are safe"'),
    ],
)
def test_what_only_a_reader_can_rank_is_put_before_them(governed, old, new, words):
    keep_as_old(governed)
    governed.edit(old, new)
    [unclear] = (each for each in said(diff(governed), "unclear") if "is now unknown" not in each)
    assert words in unclear


@pytest.mark.parametrize(
    ("old", "new", "effect"),
    [
        ("<= most", "<= 2 * most", "weakened"),
        ("most: 10%", "most: 20%", "weakened"),
        ("most: 10%", "most: 7%", "strengthened"),
        ("n: 10", "n: 2", "weakened"),
        ("n: 10", "n: 20", "strengthened"),
        ("n * p", "p / n", "unclear"),
    ],
)
def test_formulas_are_ranked_where_they_can_be(governed, old, new, effect):
    formula = "let: {n: 10, p: outages.dropped, most: 10%}\n    require: n * p <= most"
    governed.edit("supported_by: outages", f"supported_by: outages\n    {formula}")
    keep_as_old(governed)
    governed.edit(old, new)
    changes = diff(governed)["changes"]
    assert [each["effect"] for each in changes if "the doubt" not in each["message"]] == [effect]


def test_layout_is_no_change_and_a_new_name_hides_nothing(governed):
    keep_as_old(governed)
    governed.edit("[caught, quiet]", "  # both\n      - quiet\n      - caught")
    governed.edit(">= 90%", ">=0.9")
    shown = governed.cli("diff", "old.yaml", "case.yaml", "--strict")
    assert (shown.exit_code, "Nothing changed in meaning" in shown.stdout) == (0, True)
    governed.edit("red-team", "attacks")
    governed.edit("sandbagging", "holding-back")
    governed.edit(">=0.9", ">=0.8")
    [weakened] = said(diff(governed), "weakened")
    assert weakened.startswith("attacks: the requirement was loosened")


def test_a_removed_attack_arm_and_a_looser_control(project):
    case = "system: {agent: {model: m}}\nargument:\n  a: {claim: A, supported_by: b}\n"
    case += "  b: {evidence: B, eval: eval.yaml, require: success_rate <= 5%}"
    experiment = "kind: no-cot\ntasks: {generate: running-sum}\n"
    for folder, more in (("old", ""), ("new", "arms: [direct, repeat]\ncontrols: cot_rate >= 10%")):
        project.write(f"{folder}/case.yaml", case)
        project.write(f"{folder}/eval.yaml", experiment + more)
    assert said(diff(project, "old/case.yaml", "new/case.yaml"), "weakened") == [
        'b: the control was loosened from "cot_rate >= 50%" to "cot_rate >= 10%"',
        'b: the attack arm "filler" was removed',
    ]


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_it_leads_with_what_was_weakened_then_statuses_and_causes(governed, form):
    keep_as_old(governed)
    governed.edit("m-1", "m-2")
    governed.edit("95%", "90%")
    shown = governed.cli("diff", "old.yaml", "case.yaml", "--format", form)
    order = (
        "Weakened",
        "confidence",
        "May be weaker",
        "agent.model was",
        "Changes of status",
        "passed, now stale (the system has changed",
        "Figures and margins",
    )
    places = [shown.stdout.index(words) for words in order]
    assert (shown.exit_code, places) == (0, sorted(places))


def test_a_revision_is_judged_on_the_evidence_that_it_held(governed, git, monkeypatch):
    governed.review("--reject")
    git("add", ".")
    git("commit", "-m", "first")
    governed.edit("attack,90", "attack,20", "red.csv")
    governed.cli("pin", "case.yaml")
    (governed.folder / "case.reviews").unlink()
    found = diff(governed, "HEAD", "case.yaml")
    assert (found["old"]["verdict"], found["new"]["verdict"]) == ("supported", "unsupported")
    assert "but must be at least 90%" in found["statuses"][0]["cause"]
    margin, rejection = said(found, "weakened")
    assert "has shrunk" in margin
    assert "the rejection by Lead" in rejection
    git("commit", "-am", "second")
    (governed.folder / "below").mkdir()
    monkeypatch.chdir("below")
    for words in (("HEAD~1", "HEAD", "../case.yaml"), ("HEAD~1:case.yaml", "HEAD:../case.yaml")):
        assert diff(governed, *words)["statuses"] == found["statuses"]


@pytest.mark.parametrize("kept", ["ignored", "in LFS", "behind a link"])
def test_evidence_that_git_does_not_hold_itself_is_still_found(governed, git, kept):
    rows = (governed.folder / "red.csv").read_bytes()
    if kept == "ignored":
        governed.write(".gitignore", "*.csv")
    elif kept == "in LFS":
        digest = hashlib.sha256(rows).hexdigest()
        governed.write(f".git/lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}", rows)
        governed.write(
            "red.csv", f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 1\n"
        )
    else:
        (governed.folder / "red.csv").rename("real.csv")
        (governed.folder / "red.csv").symlink_to("real.csv")
    git("add", ".")
    git("commit", "-m", "first")
    assert diff(governed, "HEAD", "case.yaml")["old"]["verdict"] == "supported"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nowhere", "case.yaml"], "neither a file nor a revision"),
        (["--", "--output=x", "case.yaml"], "neither a file nor a revision"),
        (["HEAD", "HEAD"], "name the case too"),
        (["HEAD", "ignored.yaml"], "does not exist at HEAD"),
        (["HEAD:broken.yaml", "case.yaml"], "HEAD:broken.yaml is malformed"),
        (["absent.yaml", "case.yaml"], "does not exist"),
    ],
)
def test_a_version_that_cannot_be_had_is_refused(governed, git, words, message):
    governed.write("broken.yaml", "argument: 1")
    governed.write(".gitignore", "ignored.yaml")
    shutil.copy("case.yaml", "ignored.yaml")
    git("add", ".")
    git("commit", "-m", "first")
    shown = governed.cli("diff", *words)
    assert (shown.exit_code, message in shown.stderr) == (2, True)
