import json

import pytest

from tests.records.pinned_case import upgraded


@pytest.fixture
def pinned(project):
    return upgraded(project)


def edit(project, name, old, new):
    path = project.folder / name
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def evidence(project):
    """A change to the system also reopens the accepted risk, which is not what these tests are about."""
    nodes = project.check()["nodes"]
    if nodes["ability/no-cot"]["status"] == "challenged" and nodes["sandbagging"]["status"] == "open":
        nodes["ability/no-cot"]["status"] = "passed"
    return [nodes[name]["status"] for name in ("red-team", "ability/no-cot", "inspection")]


def test_a_case_and_its_lock_in_format_1_are_supported_with_the_lines_that_check_asks_for(pinned):
    result = pinned.check()
    assert (result["verdict"], result["valid_until"], result["diagnostics"]) == (
        "supported",
        "2027-01-31",
        [],
    )
    assert "The same weights under a new name" in " ".join(pinned.cli("check", "case.yaml").stdout.split())


def test_pinning_again_changes_nothing(pinned):
    pinned.cli("pin", "case.yaml")
    before = {path: path.read_bytes() for path in pinned.folder.iterdir()}
    result = pinned.cli("pin", "case.yaml")
    assert (result.exit_code, result.stdout.count("already pinned")) == (0, 5)
    assert {path: path.read_bytes() for path in before} == before


def test_under_a_system_unpinned_evidence_is_stale(pinned):
    (pinned.folder / "case.lock").unlink()
    assert evidence(pinned) == ["stale"] * 3
    assert pinned.cli("pin", "case.yaml", "red-team").exit_code == 0
    assert evidence(pinned) == ["passed", "stale", "stale"]


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("red-team.csv", "a0,attack,60", "a0,attack,61", ["invalid", "passed", "passed"]),
        ("case.yaml", "november:", "december:", ["invalid", "passed", "passed"]),
        ("ability.yaml", "1/300", "0/300", ["passed", "invalid", "passed"]),
        ("case.yaml", "org/inspection", "org/other", ["passed", "passed", "invalid"]),
        ("case.yaml", "made-up-1.10", "made-up-1.1", ["stale", "stale", "stale"]),
        ("case.yaml", "temperature: 0.70, ", "", ["stale", "stale", "stale"]),
        ("case.yaml", "threshold: 50", "threshold: 51", ["stale", "passed", "stale"]),
        ("case.yaml", "system:\n", "system:\n  sandbox: {image: new}\n", ["stale", "passed", "stale"]),
        ("monitor.md", "100", "10", ["stale", "passed", "stale"]),
        ("case.yaml", "monitor.md", "absent.md", ["invalid", "passed", "invalid"]),
        ("case.yaml", "0.70", "0.7", ["passed"] * 3),
        (
            "case.yaml",
            '127.0.0.1:9/v1"',
            '127.0.0.1:7/v1", note: Moved, timeout: 5, concurrency: 2',
            ["passed"] * 3,
        ),
    ],
)
def test_what_a_change_does_to_pinned_evidence(pinned, name, old, new, expected):
    edit(pinned, name, old, new)
    assert evidence(pinned) == expected


def test_a_checkout_with_other_line_ends_changes_nothing(pinned):
    for path in pinned.folder.glob("[!.]*"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert evidence(pinned) == ["passed"] * 3


def test_a_pinned_set_that_loses_or_gains_a_file_is_invalid(pinned):
    edit(pinned, "case.yaml", "{november: red-team.csv}", '"*.csv"')
    extra = pinned.write("more.csv", "id,mode,suspicion,leaked\nx,honest,0,no\n")
    assert evidence(pinned)[0] == "invalid"
    pinned.cli("pin", "case.yaml")
    assert evidence(pinned)[0] == "passed"
    extra.unlink()
    assert "gone: more.csv" in pinned.check()["nodes"]["red-team"]["reasons"][0]
    (pinned.folder / "red-team.csv").unlink()
    assert evidence(pinned)[0] == "invalid"


def test_two_files_of_the_system_cannot_swap_contents_unnoticed(pinned):
    edit(pinned, "case.yaml", "prompt_file: monitor.md", "files: [a.md, b.md]")
    pinned.write("a.md", "one"), pinned.write("b.md", "two")
    pinned.cli("pin", "case.yaml", "--reason", "Split in two")
    edit(pinned, "case.yaml", "[a.md, b.md]", "[b.md, a.md]")
    assert evidence(pinned)[0] == "passed"
    pinned.write("a.md", "two"), pinned.write("b.md", "one")
    assert evidence(pinned)[0] == "stale"


@pytest.mark.parametrize("renamed", [False, True])
def test_the_same_evidence_is_bound_to_a_changed_system_only_with_a_reason(pinned, renamed):
    edit(pinned, "case.yaml", "made-up-small", "made-up-tiny")
    name = "audit" if renamed else "inspection"
    (
        edit(pinned, "case.yaml", "inspection:", f"{name}:"),
        edit(pinned, "case.yaml", "by: inspection", f"by: {name}"),
    )
    for reason in ([], ["--reason", "..."]):
        result = pinned.cli("pin", "case.yaml", name, *reason)
        assert result.exit_code == 2 and "--reason" in result.stderr
        assert pinned.check()["nodes"][name]["status"] == "stale"
    assert pinned.cli("pin", "case.yaml", name, "--reason", "Not about the monitor").exit_code == 0
    node = pinned.check()["nodes"][name]
    assert (node["status"], node["rebindings"][-1]["reason"]) == ("passed", "Not about the monitor")


def test_new_evidence_needs_no_reason(pinned):
    edit(pinned, "case.yaml", "made-up-small", "made-up-tiny")
    edit(pinned, "red-team.csv", "attack,6", "attack,9")
    assert pinned.cli("pin", "case.yaml", "red-team").exit_code == 0
    assert pinned.check()["nodes"]["red-team"]["rebindings"] == []


@pytest.mark.parametrize(
    ("content", "said"),
    [("", "damaged"), ('{"format": 1, "pins": {"x": 1}}', "damaged"), (json.dumps({"format": 3}), "upgrade")],
)
def test_a_damaged_lock_supports_nothing_and_is_not_overwritten(pinned, content, said):
    lock = pinned.write("case.lock", content)
    assert evidence(pinned) == ["invalid"] * 3
    result = pinned.cli("pin", "case.yaml")
    assert (result.exit_code, said in result.stderr, lock.read_text()) == (2, True, content)


def test_an_id_that_cannot_be_pinned_is_named(pinned):
    result = pinned.cli("pin", "case.yaml", "red_team")
    assert result.exit_code == 2 and 'did you mean "red-team"?' in result.stderr
