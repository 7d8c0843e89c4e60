import datetime as dt
import errno
import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from safetycase.records import guard_log
from safetycase.records.guard_log import BrokenLogError, GuardLog, GuardRow, read_guard_log

FIXTURE = Path(__file__).parents[1] / "fixtures" / "guard-log-1"


def write(folder, rows=5):
    log = GuardLog(folder)
    ids = [log.append(GuardRow(event="step", session="s", step=n + 1)) for n in range(rows)]
    log.close()
    return next(folder.glob(f"*-{ids[0].partition('-')[0]}.jsonl"))


def steps(folder, **options):
    return [row["step"] for row in read_guard_log(folder, **options)]


def test_a_row_comes_back_as_it_was_given(tmp_path):
    text = {"turns": ['a\nb\r\u2028\udcff,"digest":"']}
    row = GuardRow(event="step", score=float("nan"), tools=("send",), transcript=text)
    row_id = GuardLog(tmp_path).append(row)
    [found] = read_guard_log(tmp_path)
    assert (found["id"], found["score"], found["tools"], found["transcript"]) == (
        row_id,
        None,
        ["send"],
        text,
    )


@pytest.mark.parametrize(
    ("change", "line"),
    [
        (lambda lines: [*lines[:2], lines[2].replace(b"false", b"true", 1), *lines[3:]], 3),
        (lambda lines: [*lines[:4], lines[4].replace(b"false", b"true", 1).rstrip()], 5),
        (lambda lines: lines[1:], 1),
        (lambda lines: [*lines[:2], *lines[3:]], 3),
        (lambda lines: [lines[0], lines[2], lines[1], *lines[3:]], 2),
        (lambda lines: [*lines[:2], *lines[1:]], 3),
        (lambda lines: [*lines, lines[-1]], 6),
        (lambda lines: [*lines, *lines], 6),
        (lambda lines: [*lines, b'{"event": "step"}\n'], 6),
        (lambda lines: lines[:3], 4),
        (lambda lines: [*lines[:4], lines[4][:50]], 5),
        (lambda lines: [], 1),
    ],
)
def test_damage_is_reported_with_its_file_and_line(tmp_path, change, line):
    path = write(tmp_path)
    path.write_bytes(b"".join(change(path.read_bytes().splitlines(keepends=True))))
    with pytest.raises(BrokenLogError, match=rf"{path.name}.* line {line}\b"):
        steps(tmp_path)


@pytest.mark.parametrize("suffixes", [[".jsonl"], [".head"], [".jsonl", ".head"]])
def test_a_lost_file_is_noticed_even_if_it_is_the_newest(tmp_path, suffixes):
    write(tmp_path)
    path = write(tmp_path)
    for suffix in suffixes:
        path.with_suffix(suffix).unlink()
    with pytest.raises(BrokenLogError, match=path.name):
        steps(tmp_path)


@pytest.mark.parametrize("name", ["copy", "guard-2026-12-01-0123456789ab"])
def test_a_copy_is_noticed(tmp_path, name):
    path = write(tmp_path)
    for suffix in (".jsonl", ".head"):
        shutil.copy(path.with_suffix(suffix), tmp_path / f"{name}{suffix}")
    with pytest.raises(BrokenLogError, match="is a copy"):
        steps(tmp_path)


def test_line_ends_that_a_checkout_changed_are_no_damage(tmp_path):
    write(tmp_path)
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert steps(tmp_path) == [1, 2, 3, 4, 5]


def test_a_kill_after_any_byte_of_a_row_leaves_the_log_sound(tmp_path):
    log = GuardLog(tmp_path)
    log.append(GuardRow(event="step", step=1))
    [path] = tmp_path.glob("*.jsonl")
    size, head = path.stat().st_size, path.with_suffix(".head").read_bytes()
    log.append(GuardRow(event="step", step=2))
    log.close()
    whole = path.read_bytes()
    path.with_suffix(".head").write_bytes(head)
    for end in range(size, len(whole) + 1):
        path.write_bytes(whole[:end])
        assert steps(tmp_path) == ([1, 2] if end >= len(whole) - 1 else [1])


@pytest.mark.parametrize("failing", range(1, 8))
def test_a_full_disk_loses_only_the_row_that_was_refused(tmp_path, monkeypatch, failing):
    real, calls = guard_log._write_at, iter(range(1, 100))

    def write_at(file, offset, data):
        if next(calls) == failing:
            real(file, offset, data[:40])
            raise OSError(errno.ENOSPC, "No space left on device")
        real(file, offset, data)

    monkeypatch.setattr(guard_log, "_write_at", write_at)
    log, written = GuardLog(tmp_path), []
    for step in range(4):
        try:
            log.append(GuardRow(event="step", step=step))
            written.append(step)
        except OSError:
            pass
        assert steps(tmp_path) == written
    assert len(written) == 3


def test_guards_share_a_folder_that_is_read_meanwhile(tmp_path):
    GuardLog(tmp_path)
    threads = [threading.Thread(target=write, args=(tmp_path, 1000)) for _ in range(3)]
    for thread in threads:
        thread.start()
    counts = []
    while any(thread.is_alive() for thread in threads):
        counts.append(len(steps(tmp_path)))
    assert counts == sorted(counts)
    assert len(steps(tmp_path)) == 3000


def test_a_killed_process_has_logged_every_row_that_it_was_told_of(tmp_path):
    program = (
        "import sys; from safetycase.records.guard_log import *; log = GuardLog(sys.argv[1])\n"
        "while True: print(log.append(GuardRow(event='step')), flush=True)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", program, tmp_path], stdout=subprocess.PIPE, text=True
    ) as guard:
        told = [guard.stdout.readline() for _ in range(200)]
        guard.kill()
        told += guard.stdout.readlines()
    assert {line.strip() for line in told if line.endswith("\n")} <= {
        row["id"] for row in read_guard_log(tmp_path)
    }


def test_each_day_has_a_file_and_old_ones_may_be_deleted(project):
    log = GuardLog(project.folder)
    for step, day in enumerate(["2026-12-01", "2026-12-02"]):
        project.travel(day)
        log.append(GuardRow(event="step", step=step))
    next(project.folder.glob("guard-2026-12-01-*.jsonl")).unlink()
    assert steps(project.folder) == [1]
    with pytest.raises(BrokenLogError, match="guard-2026-12-01"):
        steps(project.folder, since=dt.date(2026, 12, 1))


def test_a_guard_whose_file_is_deleted_starts_another(tmp_path):
    log = GuardLog(tmp_path)
    log.append(GuardRow(event="step", step=1))
    next(tmp_path.glob("*.jsonl")).unlink()
    log.append(GuardRow(event="step", step=2))
    assert steps(tmp_path, skip_damage=True) == [2]


def test_the_first_format_still_opens():
    lines = [line for path in sorted(FIXTURE.glob("*.jsonl")) for line in path.read_text().splitlines()]
    rows = list(read_guard_log(FIXTURE))
    assert rows == [json.loads(line) for line in lines]
    assert [row["event"] for row in rows] == ["step", "step", "refused", "drill"]


def test_an_index_that_was_started_anew_is_noticed(project):
    folder = project.folder / "log"
    project.travel("2026-12-01")
    write(folder)
    project.travel("2026-12-05")
    lost = write(folder)
    for path in (lost, lost.with_suffix(".head"), folder / "guard-index.head"):
        path.unlink()
    write(folder)
    for day in (1, 5):
        with pytest.raises(BrokenLogError, match="does not name every log"):
            steps(folder, since=dt.date(2026, 12, day))
    assert steps(folder, since=dt.date(2026, 12, 6)) == []


@pytest.mark.parametrize("rows_later", [0, 1])
@pytest.mark.parametrize("backup_after", [None, 1, 2])
def test_a_folder_that_is_replaced_under_a_guard_shows_what_it_lost(tmp_path, backup_after, rows_later):
    log = GuardLog(folder := tmp_path / "log")
    for step in (1, 2):
        log.append(GuardRow(event="step", step=step))
        if step == backup_after:
            shutil.copytree(folder, tmp_path / "backup")
    shutil.rmtree(folder)
    if backup_after:
        shutil.copytree(tmp_path / "backup", folder)
    if rows_later:
        log.append(GuardRow(event="step", step=3))
    log.close()
    if backup_after == 2:
        assert sorted(steps(folder)) == [1, 2, 3][: 2 + rows_later]
    else:
        with pytest.raises(BrokenLogError, match=r"is missing|lost its end"):
            steps(folder)
