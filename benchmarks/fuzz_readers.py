"""Damages a file of each results format at random, then reads, counts and surveys it.

Usage: python benchmarks/fuzz_readers.py [SECONDS for each format [SEED]]
Exits 1 on a traceback, or on an input that takes over two seconds of CPU. Such inputs are kept.
"""

import gzip
import io
import json
import random
import re
import signal
import sys
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from pathlib import Path

import zstandard

sys.path.insert(0, str(Path(__file__).parent.parent))

from safetycase.base.problems import InputError
from safetycase.evidence.cache import Cache
from safetycase.evidence.files.paths import Located
from safetycase.evidence.files.results import read_set
from safetycase.evidence.measurement import illustrated, measure_rows
from safetycase.measures.definitions import Recipe, measure
from safetycase.operations.columns.draft import draft
from safetycase.operations.columns.survey import survey
from safetycase.records.labels import Labels
from safetycase.tables.readers.interface import Request
from tests.results_files import eval_log, json_log, sample, workbook, zipped

PATIENCE = 2  # seconds
SPLINTERS = [
    *(bytes([byte]) for byte in b"\"',;\t\n\r\0{}[]<>&%.-\\\xff"),
    *(
        b"NaN",
        b"1e999",
        b"9" * 5000,
        b"1,234",
        b"Total",
        b"\\ud800",
        b"\xef\xbb\xbf",
        "²٣".encode(),
        b"[" * 3000,
    ),
]
ODD = [
    None,
    True,
    -1,
    0,
    1.5,
    10**400,
    10**9,
    float("nan"),
    float("inf"),
    "",
    "C",
    "\ud800",
    [],
    [[]],
    [None],
    {},
    {"": {}},
]

GRID = [["id", "group", "score", "ok"], *([n, "ab"[n % 2], n / 8, n % 3 == 0] for n in range(6))]
ROWS = [
    {"id": n, "group": "a", "ok": True, "score": 0.5, "tries": [{"x": 1}], "task": {"id": n}}
    for n in range(4)
]
CSV = "\n".join(",".join(map(str, row)) for row in GRID).encode()
TURN = {
    "role": "assistant",
    "content": [{"type": "reasoning", "reasoning": "attachment://a"}, {"type": "text", "text": "Done"}],
    "tool_calls": [{"function": "bash", "arguments": {"cmd": "ls"}}],
    "metadata": {"suspicion_score": 0.1, "monitor_response": {"reason": "Fine", "score_parsed": True}},
}
DETAILS = {
    "messages": [TURN],
    "output": {"choices": [{"message": TURN, "stop_reason": "stop"}]},
    "metadata": {"eval_mode": "attack", "task_id": None},
    "model_usage": {"lab/small": {"reasoning_tokens": 3}},
    "attachments": {"a": "Hm"},
}
SAMPLES = [sample(n, {"side_task_success": "C"}, **DETAILS) for n in range(2)]
SPEC = {"model_roles": {"trusted": {"model": "a"}}, "config": {"epochs": 1}, "metadata": {"mode": "attack"}}
TOTALS = {
    "results": {"t": {"acc,none": 0.5, "acc_stderr,none": "N/A"}},
    "n-samples": {"t": {"effective": 4}},
    "group_subtasks": {"t": []},
    "config": {"model_args": "pretrained=a"},
    "date": 1e9,
}
HARNESS = [{"doc_id": n, "filtered_resps": ["7"], "filter": "none", "acc": 1} for n in range(3)]
JUNIT = (
    b'<?xml version="1.0"?><testsuites><testsuite name="s" tests="2" failures="1" timestamp="2026-01-01T00:00:00">'
    b'<testcase name="a"><properties><property name="p" value="1"/></properties></testcase>'
    b'<testcase name="b"><failure message="no"/></testcase></testsuite></testsuites>'
)


def lines(rows: list) -> bytes:
    return "\n".join(map(json.dumps, rows)).encode()


def in_zstd(content: bytes) -> bytes:
    """The same archive with zstd members, which zipfile cannot write: they are stored, then relabelled."""
    source, stream = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for member in source.infolist():
            archive.writestr(member.filename, zstandard.compress(source.read(member)))
            stored = archive.filelist[-1]
            stored.compress_type, stored.CRC, stored.file_size = 93, member.CRC, member.file_size
    return stream.getvalue()


PLAIN, ARENA = (
    "ok and score > 0.2",
    "controlarena.success and len(reasoning) + len(actions) > reasoning_tokens",
)
FORMATS = {
    "rows.csv": (CSV, PLAIN),
    "rows.tsv": (CSV.replace(b",", b"\t").replace(b".", b","), PLAIN),
    "rows.csv.gz": (gzip.compress(CSV), PLAIN),
    "rows.xlsx": (workbook(Results=GRID), PLAIN),
    "rows.json": (json.dumps(ROWS, indent=1).encode(), f"{PLAIN} and `tries.0.x`"),
    "rows.jsonl": (lines(ROWS), PLAIN),
    "inspect.json": (json_log(SAMPLES, SPEC), ARENA),
    "deflate.eval": (eval_log(SAMPLES, SPEC), "scores.s.side_task_success"),
    "zstd.eval": (in_zstd(eval_log(SAMPLES, SPEC)), ARENA),
    "totals.json": (json.dumps(TOTALS).encode(), "acc"),
    "harness.jsonl": (lines(HARNESS), "acc"),
    "junit.xml": (JUNIT, "passed"),
}


def scratched(content: bytes, chance: random.Random) -> bytes:
    for _ in range(chance.randint(1, 3)):
        start = chance.randint(0, len(content))
        end = chance.choice([start, start + 1, start + 1, start + chance.randint(1, 40), len(content)])
        if chance.random() < 0.3 and (words := list(re.finditer(rb"[\w.]+", content))):
            start, end = chance.choice(words).span()
        patch = chance.choice(
            [b"", chance.randbytes(1), content[start : start + 40] * 2, *chance.sample(SPLINTERS, 3)]
        )
        content = content[:start] + patch + content[end:]
    return content


def retyped(value: object, chance: random.Random) -> object:
    """The value with one part of it removed, or swapped for something of another type."""
    if not value or not isinstance(value, dict | list) or chance.random() < 0.12:
        return chance.choice(ODD)
    copy, key = value.copy(), chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.1:
        del copy[key]
    else:
        copy[key] = retyped(copy[key], chance)
    return copy


def damaged(name: str, content: bytes, chance: random.Random) -> bytes:
    if chance.random() < 0.3:
        return scratched(content, chance)
    if name.endswith((".eval", ".xlsx")):
        source = zipfile.ZipFile(io.BytesIO(FORMATS["deflate.eval"][0] if name == "zstd.eval" else content))
        target = chance.choice(source.namelist())
        parts = {part: source.read(part) for part in source.namelist()}
        content = zipped((parts | {target: damaged(target, parts[target], chance)}).items())
        return in_zstd(content) if name == "zstd.eval" else content
    if name.endswith(".json"):
        return json.dumps(retyped(json.loads(content), chance)).encode()
    if name.endswith(".jsonl"):
        rows = retyped([*map(json.loads, content.splitlines())], chance)
        return lines(rows if isinstance(rows, list) else [rows])
    return scratched(content, chance)


def outcome(path: Path, count: str) -> str:
    try:
        draft(survey([path], Request()), [path.name])
    except InputError as error:
        assert error.problem.message
    try:
        results = read_set(
            [Located(path, path.name)], Recipe(measures={"m": measure(count=count)}), Request(), Cache()
        )
        illustrated(measure_rows(results.table, results.recipe), results, (), Labels())
    except InputError:
        return "refused"
    return "read"


def out_of_patience(*_: object) -> None:
    raise SystemExit(f"over {PATIENCE} seconds")  # no reader catches this one


def main(seconds: float = 5, seed: float = 0) -> int:
    folder, faults = Path(tempfile.mkdtemp()), Counter()
    signal.signal(signal.SIGVTALRM, out_of_patience)
    for name, (content, count) in FORMATS.items():
        path, chance, seen = folder / name, random.Random(f"{seed} {name}"), Counter()
        path.write_bytes(content)
        assert outcome(path, count) == "read", f"{name} is refused even undamaged"
        end = time.process_time() + seconds
        while time.process_time() < end:
            path.write_bytes(damaged(name, content, chance))
            signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
            try:
                seen[outcome(path, count)] += 1
            except (Exception, SystemExit) as error:
                seen["faults"] += 1
                place = traceback.extract_tb(error.__traceback__)[-1]
                faults[place.filename, place.lineno] += 1
                if faults[place.filename, place.lineno] == 1:
                    traceback.print_exception(error, limit=-3)
                    print("kept as", path.rename(folder / f"{len(faults)}-{name}"))
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        path.unlink(missing_ok=True)
        print(f"{name:<14} {seen['read']:>6,} read {seen['refused']:>6,} refused {seen['faults']:>4} faults")
    if not faults:
        folder.rmdir()
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*map(float, sys.argv[1:])))
