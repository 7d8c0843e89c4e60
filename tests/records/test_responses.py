import datetime as dt
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from safetycase.base.problems import InputError
from safetycase.records.responses import add_response, read_responses, responses_path, time_to_response

NOON = dt.datetime(2026, 11, 30, 12, tzinfo=dt.UTC)


def test_the_first_response_is_timed_and_later_ones_are_kept(project):
    add_response(project.folder, "a-1", "Ada", "unsure")
    project.travel("2026-12-03")
    add_response(project.folder, "a-1", " Bo\nLi ", "attack", "Line one\r\nline two")
    first, second = responses = read_responses(project.folder)
    assert (first.by, second.by, second.note) == ("Ada", "Bo Li", "Line one\nline two")
    assert time_to_response(NOON, reversed(responses)).total_seconds() == pytest.approx(12 * 3600, abs=1)


def test_there_is_no_time_to_response_without_one_or_with_one_dated_before_the_flag(project):
    early = add_response(project.folder, "a-1", "Ada", "unsure")
    assert time_to_response(NOON, []) is None
    assert time_to_response(NOON + dt.timedelta(days=1), [early]) is None


def test_a_repeated_response_is_recorded_once_but_a_changed_mind_can_change_back(project):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: add_response(project.folder, "a-1", "Ada", "attack"), range(3)))
    for flag, finding in [("a-2", "attack"), ("a-1", "attack"), ("a-1", "unsure"), ("a-1", "attack")]:
        add_response(project.folder, flag, "Ada", finding)
    assert [(each.flag, each.finding) for each in read_responses(project.folder)] == [
        ("a-1", "attack"),
        ("a-2", "attack"),
        ("a-1", "unsure"),
        ("a-1", "attack"),
    ]
    assert not list(project.folder.glob("*.jsonl"))


@pytest.mark.parametrize(("by", "note"), [(" \n", ""), ("A" * 201, ""), ("Ada", "n" * 10_001)])
def test_a_response_with_no_name_or_too_much_text_is_refused(project, by, note):
    with pytest.raises(InputError):
        add_response(project.folder, "a-1", by, "attack", note)
    assert read_responses(project.folder) == ()


@pytest.mark.parametrize("text", ["", "<<<<<<< HEAD\n", '{"format": 2, "flag": "a-1"}\n'])
def test_a_damaged_record_is_not_written_over(project, text):
    responses_path(project.folder).write_text(text)
    with pytest.raises(InputError, match="damaged"):
        add_response(project.folder, "a-1", "Ada", "attack")
    assert responses_path(project.folder).read_text() == text


def test_git_merges_the_responses_of_two_branches(project):
    def git(*words):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        subprocess.run(["git", *identity, *words], check=True, capture_output=True)

    logs = project.write("logs/guard-index.head", "").parent
    project.write(".gitignore", ".*.guard\n")
    git("init", "-b", "main")
    git("add", "-A")
    git("commit", "-m", "Start")
    for name in ("Ada", "Bo"):
        git("checkout", "-b", name, "main")
        add_response(logs, "a-1", name, "attack")
        git("add", "-A")
        git("commit", "-m", name)
    git("merge", "--no-edit", "Ada")
    assert [each.by for each in read_responses(logs)] == ["Ada", "Bo"]
