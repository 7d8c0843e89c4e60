import shlex

import pytest

from safetycase.base.glossary import SYNONYMS, WORDS
from safetycase.cli import COMMANDS, cli
from safetycase.report.terminal.doubt_examples import EXAMPLES
from safetycase.verdict.doubts.catalogue import rules


def said(project, *words):
    result = project.cli(*words)
    assert result.exit_code == 0, result.output
    return " ".join(result.stdout.split())


def test_every_word_is_listed_and_defined_without_a_case(project):
    listing = said(project, "explain")
    assert {"defeater", "doubt", "pin", "unit", "look", "horizon"} <= set(WORDS)
    for word, meaning in WORDS.items():
        assert word in listing and meaning in said(project, "explain", word)
    for other, word in SYNONYMS.items():
        assert WORDS[word] in said(project, "explain", other)


@pytest.mark.parametrize("typed", [["False", "alarms"], ["false-alarm"], ["false_alarm_rate"]])
def test_a_word_is_found_however_it_is_typed(project, typed):
    assert "honest work" in said(project, "explain", *typed)


def test_a_misspelt_word_gets_a_suggestion(project):
    result = project.cli("explain", "defeeter")
    assert result.exit_code == 2 and 'did you mean "defeater"' in result.output


def test_every_doubt_has_an_example_before_its_fix(project):
    assert set(EXAMPLES) == set(rules())
    shown = said(project, "explain", "unmarked-repeats")
    assert shown.index("Example Each task_id appears") < shown.index("unit: task_id")


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_examples_that_it_accepts(project, name):
    project.write("cases/agent.yaml", "")
    lines = project.cli(name, "--help").stdout.partition("  Example")[2].splitlines()
    examples = [shlex.split(line)[1:] for line in lines if line.startswith("    safetycase ")]
    assert examples and max(map(len, lines)) <= 80
    for command, *words in examples:
        assert command == name
        cli.get_command(None, name).make_context(name, words)  # raises on an unknown or a missing option
