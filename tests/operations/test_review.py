import json
import shutil
from pathlib import Path

import pytest
import yaml

from safetycase.records.reviews import Review, read_reviews, write_reviews

FIXTURE = Path(__file__).parent.parent / "fixtures" / "format-1" / "reviews"


def states(project, *options):
    return [each["state"] for each in project.check("case.yaml", *options)["sign_offs"]]


def passes(project, *options):
    return project.cli("check", "case.yaml", *options).exit_code == 0


def test_a_supported_case_fails_until_each_listed_role_approves(governed):
    governed.edit("[safety lead]", "[safety lead, legal]")
    assert governed.check()["verdict"] == "supported"
    assert "--role 'safety lead'" in governed.cli("check", "case.yaml").stdout
    assert "Still needed" in governed.review(role="Safety  Lead").stdout
    assert "not a role that the case asks for" in governed.review(role="legl").stdout
    assert not passes(governed)
    governed.review("--comment", "Read in full", by="Counsel", role="legal")
    shown = governed.cli("check", "case.yaml")
    assert shown.exit_code == 0
    assert "approved by Lead (unauthenticated) on 2026-12-01" in shown.stdout
    assert "Read in full" in shown.stdout


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("argument:\n", "# a comment\n\nargument:  # another\n"),
        ("\n", "\r\n"),
        ("claim: The agent is safe", "claim: >\n      The agent\n      is safe"),
        ("[caught, quiet]", "\n      - quiet\n      - 'caught'"),
        ("[catch_rate >= 90%, false_alarm_rate <= 5%]", "[false_alarm_rate<=0.05, 90% <= catch_rate]"),
        ('mode == "attack"', "(Mode=='attack')"),
        ("90d", "3mo"),
        ("0.7", "0.70"),
        ("red.csv", "./red.csv"),
        ("  confidence: 95%\n", ""),
        ("supported_by: outages", "supported_by: [outages]\n    needs: all\n    meta: {ticket: 7}"),
        ("model: m-1", "model: m-1, base_url: 'http://127.0.0.1:9/v1'"),
    ],
)
def test_another_way_of_writing_the_same_keeps_the_approval(governed, old, new):
    governed.review()
    governed.edit(old, new)
    assert states(governed) == ["current"]
    assert passes(governed)


def test_a_file_rewritten_by_a_yaml_library_keeps_the_approval(governed):
    governed.review()
    case = governed.folder / "case.yaml"
    case.write_text(yaml.safe_dump(yaml.safe_load(case.read_text()), width=20, indent=6))
    for name in ("red.csv", "case.reviews", "case.lock"):
        path = governed.folder / name
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert passes(governed)


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        (">= 90%", ">= 89%", ["red-team"]),
        ("The agent is safe", "The agent is very safe", ["safe"]),
        ("2027-03-01", "2027-03-02", ["sandbagging"]),
        ("2026-11-02", "2026-11-03", ["red-team"]),
        ('"attack"', '"attack" or id == "x"', ["red-team"]),
        ("m-1", "m-2", ["red-team", "system.agent.model"]),
        ("95%", "94%", ["the policy"]),
        ("title: Attacks", "title: All attacks", ["the heading"]),
        ("  sandbagging:", "  holding-back:", ["holding-back", "sandbagging (removed)"]),
    ],
)
def test_a_change_outdates_the_approval_and_names_what_to_read(governed, old, new, changed):
    governed.review()
    governed.edit(old, new)
    [sign_off] = governed.check()["sign_offs"]
    assert (sign_off["state"], sign_off["changed"]) == ("outdated", changed)
    assert not passes(governed)
    governed.edit(new, old)
    assert passes(governed)


def test_new_evidence_outdates_the_approval_even_once_it_is_pinned(governed):
    governed.review()
    governed.edit("a0,attack,10", "a0,attack,95", "red.csv")
    governed.cli("pin", "case.yaml")
    found = governed.check()
    assert (found["verdict"], found["sign_offs"][0]["changed"]) == ("supported", ["red-team"])


def test_an_approval_of_evidence_that_is_dated_ahead_is_current_when_that_day_comes(governed):
    governed.edit("2026-11-20", "2026-12-05")
    assert "an approval does not change that" in governed.review().stdout
    assert (states(governed), passes(governed)) == (["current"], False)
    assert passes(governed, "--as-of", "2026-12-05")


def test_an_approval_holds_from_its_day_through_its_last(governed):
    governed.review("--expires", "10d")
    assert states(governed, "--as-of", "2026-11-30") == []
    assert passes(governed, "--as-of", "2026-12-11")
    assert states(governed, "--as-of", "2026-12-12") == ["expired"]
    assert not passes(governed, "--as-of", "2026-12-12")


def test_a_rejection_stands_until_its_author_decides_again(governed):
    governed.review(by="First")
    governed.review("--reject", "--comment", "Too few attacks", by="Second")
    assert states(governed) == ["superseded", "current"]
    [unmet] = governed.check()["unmet_policy"]
    assert ("Too few attacks" in unmet["message"], unmet["command"]) == (True, "")
    governed.review(by="Third")
    assert not passes(governed)
    assert not passes(governed, "--as-of", "2027-01-20")
    governed.review(by="Second")
    assert passes(governed)


@pytest.mark.parametrize("role", ["safety-lead", "Safety_Lead", "safty lead", "legal"])
def test_a_rejection_blocks_in_any_role_until_its_author_approves(governed, role):
    governed.review()
    governed.review("--reject", role=role)
    assert not passes(governed)
    governed.review(by="Deputy")
    governed.review(by="Deputy", role=role)
    assert not passes(governed)
    governed.review()
    assert passes(governed)


def test_a_rejection_blocks_a_case_that_asks_for_no_review_and_outlasts_edits(governed):
    governed.review("--reject", "--comment", "Not like deployment")
    governed.edit("  review: [safety lead]\n", "")
    governed.edit("title: Attacks are caught", "title: Attacks are caught.")
    governed.review(by="Deputy")
    [unmet] = governed.check()["unmet_policy"]
    assert "Not like deployment" in unmet["message"] and "the heading" in unmet["hint"]
    assert not passes(governed)
    governed.review()
    governed.edit(">= 90%", ">= 91%")
    assert passes(governed)


def test_a_reviewer_is_shown_the_values_that_changed(governed):
    governed.review()
    governed.edit("dropped <= 1%", "dropped <= 15%")
    governed.edit("0/500", "7/500")
    governed.edit("a1,attack,90", "a1,attack,10", "red.csv")
    governed.edit("max_age: 90d", "max_age: 120d")
    governed.edit("until: 2027-03-01", "until: 2027-04-01")
    governed.cli("pin", "case.yaml")
    changes = governed.check()["sign_offs"][0]["changes"]
    expected = [
        "outages (dropped): limit 1% → 15%, results 0/500 → 7/500",
        "red-team (catch_rate): results 99/100 → 98/100",
        "red-team: the data changed",
        "sandbagging: accepted.until 2027-03-01 → 2027-04-01",
        "the policy: max_age 90d → 120d",
    ]
    assert set(expected) <= set(changes) and not any("false_alarm" in each for each in changes)
    for shown in (governed.cli("check", "case.yaml", "--all"), governed.review()):
        assert all(each in " ".join(shown.stdout.split()) for each in expected)
    assert [each["changes"] for each in governed.check()["sign_offs"]] == [[], []]


def test_a_reviewer_is_shown_changes_to_the_system_and_to_the_nodes(governed):
    governed.review()
    governed.edit("temperature: 0.7", f"temperature: 1, prompt: {'long ' * 50}")
    governed.edit("  sandbagging:", "  holding-back:")
    assert {
        "system.agent.temperature: 0.7 → 1",
        "system.agent.prompt: changed",
        "holding-back: added",
        "sandbagging (removed)",
    } <= set(governed.check()["sign_offs"][0]["changes"])


def test_undoing_a_change_brings_back_the_rejection_of_that_version(governed):
    governed.review("--reject", by="Second")
    governed.review(by="Third")
    governed.edit(">= 90%", ">= 92%")
    governed.review(by="Second")
    assert passes(governed)
    governed.edit(">= 92%", ">= 90%")
    assert not passes(governed)


def damaged_versions(text):
    lines = text.splitlines(keepends=True)
    yield from (text[:cut] for cut in range(0, len(text) - 2, 397))
    yield text.replace('"reject"', '"approve"')
    yield text.replace('"format": 2', '"format": 3')
    yield text.replace('"limit": "90%"', '"limit": "80%"')
    yield f"<<<<<<< ours\n{text}"
    for number in range(len(lines)):
        yield "".join(lines[:number])
        yield "".join(lines[:number] + lines[number + 1 :])
    yield "".join(lines[0::3] + lines[2::3])  # the rejection, with the line that lists it


def test_no_damage_to_the_file_reads_as_an_approval_or_is_written_over(governed):
    governed.review()
    governed.review("--reject")
    governed.review(role="legal")
    path = governed.folder / "case.reviews"
    for damaged in damaged_versions(path.read_text()):
        path.write_text(damaged)
        found = governed.check()
        assert found["sign_offs"] == []
        assert "no review can be trusted" in found["unmet_policy"][0]["message"]
        assert governed.review().exit_code == 2
        assert path.read_text() == damaged


@pytest.mark.parametrize(
    "options",
    [
        ["--reject", "--expires", "30d"],
        ["--expires", "2026-11-30"],
        ["--expires", "soon"],
        ["--approve", "--reject"],
        ["--by", " "],
        ["--by", "NAME"],
        ["--role", "a\x1b[31m"],
        ["--key", "absent"],
        ["--key", "red.csv"],
        ["--comment", "x" * 10_001],
    ],
)
def test_a_review_that_could_not_count_is_not_recorded(governed, options):
    assert governed.review(*options).exit_code == 2
    assert not (governed.folder / "case.reviews").exists()


@pytest.fixture
def signing(governed, new_key):
    governed.key, public = new_key()
    governed.write("signers", f'Lead namespaces="safetycase.safety-lead" {public}')
    governed.edit("  review:", "  signers: signers\n  review:")
    return governed


def forge(project, **changes):
    """Someone who knows the format edits the newest review, and mends the chain."""
    *earlier, last = read_reviews(project.folder / "case.yaml")
    last = Review(**{**dict(last), **changes})
    write_reviews(project.folder / "case.reviews", (*earlier, last))


def test_a_signed_approval_is_authenticated(signing):
    assert signing.review("--key", signing.key).exit_code == 0
    assert signing.check()["sign_offs"][0]["authenticated"]
    assert "signature verified" in signing.cli("check", "case.yaml").stdout
    assert passes(signing)


def test_review_refuses_a_name_a_role_or_a_key_that_the_signers_do_not_list(signing, new_key):
    assert "must be signed" in signing.review().stderr
    assert signing.review("--key", new_key()[0]).exit_code == 2
    assert signing.review("--key", signing.key, by="Other").exit_code == 2
    assert signing.review("--key", signing.key, role="legal").exit_code == 2
    assert not (signing.folder / "case.reviews").exists()


@pytest.mark.parametrize("changes", [{}, {"signature": None}, {"signature": "junk"}, {"signature": ""}])
def test_a_signed_rejection_cannot_be_turned_into_an_approval(signing, changes):
    signing.review("--reject", "--key", signing.key)
    forge(signing, decision="approve", **changes)
    assert states(signing) == ["invalid"]
    assert not passes(signing)


def test_the_signature_covers_the_values_that_a_review_keeps(signing):
    signing.review("--key", signing.key)
    [review] = read_reviews(signing.folder / "case.yaml")
    other = review.keeping(json.loads(json.dumps(review.values).replace("0/500", "9/500")))
    forge(signing, values=other.values, values_digest=other.values_digest)
    assert states(signing) == ["invalid"]


def test_an_approval_stops_counting_when_its_key_or_the_signers_are_gone(signing, monkeypatch):
    signing.review("--key", signing.key)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert "ssh-keygen is not installed" in signing.check()["sign_offs"][0]["fault"]
    signing.write("signers", "")
    assert states(signing) == ["invalid"]
    (signing.folder / "signers").unlink()
    assert not passes(signing)


def test_without_signers_a_signature_proves_no_name_but_must_still_be_sound(governed, new_key):
    governed.review("--key", new_key()[0])
    assert passes(governed)
    assert not governed.check()["sign_offs"][0]["authenticated"]
    forge(governed, comment="added later")
    assert not passes(governed)


def test_a_format_1_review_is_still_current(project):
    if not shutil.which("ssh-keygen"):
        pytest.skip("ssh-keygen is not installed")
    found = project.check(FIXTURE / "case.yaml")
    assert [(s["decision"], s["state"], s["authenticated"]) for s in found["sign_offs"]] == [
        ("reject", "superseded", False),
        ("approve", "current", True),
    ]
    assert found["unmet_policy"] == []
