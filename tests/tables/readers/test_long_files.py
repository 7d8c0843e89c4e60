"""Files that are long enough for polars to parse: no cell is changed or dropped, and each is parsed once."""

import json
import subprocess
import sys

import polars as pl
import pytest

from safetycase.base.problems import InputError
from safetycase.evidence.cache import Cache
from safetycase.tables.readers import Request, delimited, grid, read_results, records
from tests.results_files import node_of, refusal
from tests.small_cases import claim, write_case

ROWS, ODD = 4000, 3500
WORDS = "enough words to make the file longer than the first block"


def long_file(folder, suffix, odd=None):
    if suffix == "csv":
        lines = ["id,x,note", *(f"{n},{n}.5,{WORDS}" for n in range(ROWS))]
    else:
        lines = [json.dumps({"id": n, "x": n + 0.5, "note": WORDS}) for n in range(ROWS)]
    if odd is not None:
        lines[ODD + (suffix == "csv")] = odd
    (path := folder / f"rows.{suffix}").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_polars_parses_a_regular_file(tmp_path, monkeypatch, suffix):
    name, frames = {"csv": "read_csv", "jsonl": "read_ndjson"}[suffix], []
    parse = getattr(pl, name)
    monkeypatch.setattr(pl, name, lambda *given, **keys: frames.append(parse(*given, **keys)) or frames[-1])
    table = read_results(long_file(tmp_path, suffix), Request(others=True)).table
    assert table.others["x"].numbers().tolist() == [n + 0.5 for n in range(ROWS)]
    assert sum(map(len, frames)) > ROWS - ODD


@pytest.mark.parametrize(
    ("suffix", "line", "column", "value"),
    [
        ("csv", '1,2,"a\n""b"", c"', "note", 'a\n"b", c'),
        ("csv", '1, 2, "a, b"', "note", "a, b"),
        ("csv", '1,2,5" nail', "note", '5" nail'),
        ("csv", "007,2,a", "id", "007"),
        ("jsonl", '{"id": 1, "note": 5}', "note", 5),
        ("jsonl", '{"id": 1, "note": "\\ud800"}', "note", "\ud800"),
        ("jsonl", '{"id": "1"}', "id", "1"),
        ("jsonl", '{"id": 123456789012345678901234}', "id", 123456789012345678901234),
        ("jsonl", '{"id": 1, "x": 9007199254740993}', "x", 9007199254740993),
        ("jsonl", '{"id": 1, "x": NaN}', "x", None),
        ("jsonl", '{"id": 1, "late": {"key": true}}', "late.key", True),
    ],
    ids=ascii,
)
def test_an_odd_cell_far_down_is_kept(tmp_path, suffix, line, column, value):
    table = read_results(long_file(tmp_path, suffix, line), Request(everything=True)).table
    assert (table.size, table.columns[column][ODD]) == (ROWS, value)


@pytest.mark.parametrize(
    ("suffix", "line", "message"),
    [
        ("csv", "1,2", "row 3502 .* has 2 of 3 cells"),
        ("csv", "1,2,3,4", "row 3502 .* more cells"),
        ("csv", '1,"2"x,3', "line 3502 .* stray quote"),
        ("csv", "Total,2,3", "row 3502 .* summary"),
        ("jsonl", '{"id": 1, "x": 1, "x": null}', '"x" twice in one object, from line 3501'),
        ("jsonl", '{"id": 01}', "not JSON at line 3501"),
    ],
)
def test_a_fault_far_down_is_refused_with_its_place(tmp_path, suffix, line, message):
    with pytest.raises(InputError, match=message):
        read_results(long_file(tmp_path, suffix, line), Request())


@pytest.mark.parametrize(
    ("encoding", "end"),
    [("utf-8", "\r\n"), ("utf-8", "\r"), ("utf-8-sig", "\n"), ("utf-16", "\r\n"), ("cp1252", "\n")],
)
def test_json_lines_read_alike_however_they_were_saved(tmp_path, encoding, end):
    lines = (json.dumps({"id": n, "note": f"{WORDS}, café"}, ensure_ascii=False) for n in range(ROWS))
    (path := tmp_path / "rows.jsonl").write_bytes("".join(line + end for line in lines).encode(encoding))
    columns = read_results(path, Request(everything=True)).table.columns
    assert columns["id"].numbers().tolist() == list(range(ROWS))
    assert list(columns["note"].values) == [f"{WORDS}, café"]


def test_cells_with_line_breaks_may_lie_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_LARGE_BLOCK", 70_000)
    notes = [f'{n}\n"{WORDS}",\n\n{WORDS}' for n in range(ROWS)]
    pl.DataFrame({"id": range(ROWS), "note": notes}).write_csv(path := tmp_path / "rows.csv")
    assert list(read_results(path, Request(others=True)).table.others["note"].values) == notes
    path.write_text(path.read_text() + '1,"a"b\n')
    with pytest.raises(InputError, match=f"line {4 * ROWS + 2} "):
        read_results(path, Request())


@pytest.mark.parametrize("line", ["", ",,", "id,x,note"])
def test_a_gap_or_a_repeated_header_far_down_is_no_sample(tmp_path, line):
    assert read_results(long_file(tmp_path, "csv", line), Request()).table.size == ROWS - 1


@pytest.mark.parametrize("writer", ["write_csv", "write_ndjson", "write_parquet"])
def test_every_column_is_whole_and_the_file_is_parsed_once(tmp_path, monkeypatch, writer):
    parses, cache, path = [], Cache(), tmp_path / "rows"
    getattr(pl.DataFrame({f"c{n}": [f"{'long ' * 50}{n}", "b"] for n in range(150)}), writer)(path)
    for owner, name in ((grid, "Body"), (records.Flattened, "_add")):
        work = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, work=work: parses.append(1) or work(*given))
    for name in ("c0", "c1"):
        table = read_results(path, Request(frozenset({name}), others=True), cache.get).table
        assert ([*table.columns], len(table.others), table.others["c149"][0]) == (
            [name],
            149,
            "long " * 50 + "149",
        )
    assert len(read_results(path, Request(everything=True), cache.get).table.columns) == 150
    assert len(parses) == 1


@pytest.mark.parametrize(
    ("size", "repeats", "kind"), [(140_000_000, 1, pl.String), (10**6, 20_000, pl.Categorical)]
)
def test_a_small_parquet_file_that_unpacks_hugely_is_refused_by_a_limit(project, size, repeats, kind):
    texts = pl.Series(["a" * size], dtype=kind).gather([0] * repeats)
    pl.DataFrame({"ok": [True] * repeats, "text": texts}).write_parquet(
        project.folder / "r.parquet", statistics=False
    )
    assert "unpacks past the limit" in refusal(node_of(project, "r.parquet", "ok"))


def test_a_case_of_counts_does_not_load_polars(project):
    write_case(
        project, {"top": claim("e"), "e": {"evidence": "E", "counts": {"m": "0/99"}, "require": "m <= 9%"}}
    )
    command = [sys.executable, "-X", "importtime", "-m", "safetycase", "check", "case.yaml"]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
    assert "0/99" in done.stdout
    assert "safetycase.tables.table" in done.stderr and "polars" not in done.stderr
