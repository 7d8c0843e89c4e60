import pytest
from click.testing import CliRunner

from safetycase.cli import cli


@pytest.fixture
def complete(project):
    project.write(
        "sub/part.yaml", "include: {up: ../case.yaml}\nargument: {safe-too: {evidence: Test, eval: e.yaml}}"
    )
    project.write(
        "case.yaml",
        "include: {sub: sub/part.yaml, x: gone}\nargument: {safe: {claim: Top}, $(x): {claim: x}}",
    )

    def run(line, shell="bash"):
        words = f"safetycase {line}".split(" ")
        last = words[-1] if shell == "fish" else str(len(words) - 1)
        env = {"_SAFETYCASE_COMPLETE": f"{shell}_complete", "COMP_WORDS": " ".join(words), "COMP_CWORD": last}
        return CliRunner().invoke(cli, env=env, prog_name="safetycase", catch_exceptions=False).stdout.split()

    return run


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("exp", ["plain,explain", "plain,export"]),
        ("export case.yaml --t", ["plain,--to"]),
        ("export case.yaml --to ", ["plain,gsn2x", "plain,tea"]),
        ("schema a", ["plain,assessment"]),
        ("import su", ["file,su"]),
        ("explain ca", ["file,ca"]),
        ("explain unknown-n", ["plain,unknown-node"]),
        ("explain case.yaml ", ["plain,safe", "plain,sub/safe-too"]),
        ("explain case.yaml su", ["plain,sub/safe-too"]),
        ("explain gone.yaml ", []),
    ],
)
def test_bash_is_offered_commands_options_files_codes_and_ids(complete, line, expected):
    assert complete(line) == expected


def test_zsh_and_fish_are_told_what_a_node_says(complete):
    assert complete("explain case.yaml sa", "zsh") == ["plain", "safe", "Top"]
    assert complete("explain case.yaml sa", "fish") == ["plain,safe", "Top"]
