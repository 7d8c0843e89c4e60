import os
import subprocess
import sys

import pytest
from rich.cells import cell_len

from tests.small_cases import claim, counts, defeater, from_rows, write_case

TEXTS = ["これは空白のない日本語です。" * 9, "https://example.org/" + "x" * 150, "Агент не крадёт файл. " * 9]
WORDY = {
    "top": claim("a0", "a1", "a2"),
    "e": counts(),
    **{f"a{n}": claim("e", claim=text) for n, text in enumerate(TEXTS)},
}


def shown(project, argument, *options):
    write_case(project, argument)
    return project.cli("check", "case.yaml", "--tree", *options).stdout


def test_the_tree_gives_each_status_bound_and_age(project):
    argument = {
        "top": claim(
            "sub", "e", in_context_of="a", let={"x": "e.miss", "y": "none.miss"}, require="x + y <= 9%"
        ),
        "a": {"assumption": "Two\nlines"},
        "sub": claim("e", "none"),
        "e": counts("0/58"),
        "none": {"evidence": "To come"},
        "d": defeater("e"),
    }
    assert shown(project, argument).split("\n\n")[1].splitlines() == [
        "? top: unsupported",
        "│ A claim",
        "│ ? x + y <= 9%: not bounded yet",
        "│   x: 0/58, 0% to 6.2%",
        "│   y: unknown, as none is missing",
        "│   The formula needs x at 97.5% confidence, to allow for other terms or earlier",
        "│   tries. So it reaches 6.2% here, but 5.1% in its evidence alone.",
        "├─~ a: assumption assumed",
        "│   Two",
        "│   lines",
        "├─? sub: unsupported",
        "│ │ A claim",
        "│ ├─? e: evidence inconclusive (29 days old; fresh through 2027-01-31)",
        "│ │ │ Counts",
        "│ │ │ ? miss: 0/58, at most 5.1% (needs <= 5%)",
        "│ │ └─! d: defeater open",
        "│ │     A doubt",
        "│ └─? none: evidence missing",
        "│     To come",
        "│     it has no source",
        "└─? e: evidence inconclusive (see above)",
    ]


def test_text_without_spaces_wraps_and_loses_nothing(project):
    text = shown(project, WORDY)
    assert max(map(cell_len, text.splitlines())) <= 80
    assert all(each.replace(" ", "") in "".join(text.replace("│", "").split()) for each in TEXTS)


def test_users_text_cannot_steer_the_terminal(project):
    text = shown(project, {"top": claim(claim="[red]a[/red] \x1b[2J\u202eb", undeveloped=True)})
    assert "[red]a[/red]" in text and "\x1b" not in text and "\u202e" not in text


def test_a_large_case_folds_what_holds_unless_asked(project):
    parts = {f"c{n}": claim(f"e{n}") for n in range(500)}
    argument = {
        "top": claim(*parts),
        **parts,
        **{f"e{n}": counts("0/58" if n == 321 else "0/59") for n in range(500)},
    }
    text = shown(project, argument)
    assert len(text.splitlines()) < 25 and "? e321: evidence" in text and "496 more hold" in text
    assert shown(project, argument, "--all").count("evidence passed") == 499


def test_a_deep_case_continues_in_trees_of_its_own(project):
    text = shown(project, {**{f"n{n}": claim(f"n{n + 1}") for n in range(50)}, "n50": counts()})
    assert max(map(cell_len, text.splitlines())) <= 80 and text.count("│ A claim") == 50


def test_all_lists_each_stratum(project):
    from_rows(project, "model,bad", ["a,0"] * 10 + ["b,0"] * 100, {"count": "bad"}, by="model")
    assert "m (a, worst of 2): 0/10, at most 25.9%" in project.cli("check", "case.yaml", "--tree").stdout
    assert "b: 0/100, 0% to 3.0%" in project.cli("check", "case.yaml", "--all").stdout


@pytest.mark.parametrize("encoding", ["ascii", "cp1251"])
def test_on_a_console_that_is_not_utf_8(project, encoding):
    write_case(project, WORDY)
    words = [sys.executable, "-m", "safetycase", "check", "case.yaml", "--tree", "--as-of", "2026-12-01"]
    env = {key: value for key, value in os.environ.items() if key not in ("COLUMNS", "FORCE_COLOR")}
    done = subprocess.run(words, capture_output=True, env=env | {"PYTHONIOENCODING": encoding}, check=False)
    text = done.stdout.decode(encoding)
    assert (done.returncode, done.stderr, "\x1b" in text) == (0, b"", False)
    assert "`-+ a2: supported" in text and ("Агент" in text) == (encoding == "cp1251")
    assert max(map(len, text.splitlines())) <= 80


def test_colour_adds_nothing_to_the_words(project, monkeypatch):
    from rich.text import Text

    plain = shown(project, WORDY)
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("FORCE_COLOR", "1")
    coloured = shown(project, WORDY)
    assert "\x1b[32m" in coloured and Text.from_ansi(coloured).plain.strip() == plain.strip()
