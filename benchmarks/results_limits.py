"""How long `safetycase check` takes to refuse results that are past each stated limit, and in how much memory.

Times are CPU seconds of the whole process. Exits 1 if a refusal gives the wrong cause, or takes over two seconds.
"""

import gzip
import json
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

from wide_rows import measured

from safetycase.base import limits

SECONDS = 2
CASE = """argument:
  top: {claim: C, supported_by: e}
  e: {evidence: E, results: FILE, measures: {m: {count: ok}}, require: m >= 1%}
"""
LOG = b'{"version": 2, "status": "success", "eval": {"created": "", "task": ""}, "samples": [{"input": "'
LAUGHS = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(12))


def padded(start: bytes, filler: bytes, size: int) -> Iterator[bytes]:
    yield start
    for _ in range(size // limits.MIB + 1):
        yield filler * (limits.MIB // len(filler))


def plain(start: bytes, filler: bytes = b"", size: int = 0) -> Callable[[Path], None]:
    def write(path: Path) -> None:
        with gzip.open(path, "wb", 1) if path.suffix == ".gz" else path.open("wb") as file:
            file.writelines(padded(start, filler, size) if size else [start])

    return write


def bomb(member: str) -> Callable[[Path], None]:
    def write(path: Path) -> None:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open(member, "w") as file:
            file.writelines(padded(b"", b" ", limits.UNPACKED_BYTES))

    return write


def sparse(path: Path) -> None:
    with path.open("wb") as file:
        file.truncate(limits.RESULTS_BYTES + 1)


INPUTS = {
    "file-size.csv": (sparse, "over the limit of 2048 MiB"),
    "rows.csv": (plain(b"ok,a\n", b"1,x\n", 4 * limits.ROWS), "over 10,000,000 rows"),
    "rows.jsonl": (plain(b"", b'{"ok":1}\n', 9 * limits.ROWS + limits.MIB), "over 10,000,000 rows"),
    "line.csv": (plain(b"ok,a\n1,", b"x", limits.CELL_CHARACTERS + limits.MIB), "characters"),
    "columns.csv": (plain(b"ok,a\n1,", b",", 8 * limits.MIB), "100,000 columns"),
    "document.json": (plain(b'[{"ok": "', b"x", limits.JSON_BYTES), "limit of 256 MiB"),
    "sample.json": (plain(LOG, b"x", limits.JSON_BYTES), "limit of 128 MiB"),
    "nesting.json": (plain(b"", b"[", limits.MIB), "nested too deeply"),
    "bomb.csv.gz": (plain(b"ok\n", b" ", limits.UNPACKED_BYTES), "unpacks past"),
    "bomb.eval": (bomb("summaries.json"), "unpacks past"),
    "bomb.xlsx": (bomb("xl/workbook.xml"), "unpacks past"),
    "entities.xml": (
        plain(f'<!DOCTYPE t [<!ENTITY e0 "ha">{LAUGHS}]><testsuite name="&e12;"/>'.encode()),
        "entities",
    ),
}


def main() -> bool:
    met = True
    with tempfile.TemporaryDirectory() as folder:
        for name, (write, cause) in INPUTS.items():
            write(path := Path(folder, name))
            (case := path.with_name("case.yaml")).write_text(CASE.replace("FILE", name))
            seconds, megabytes, output = measured("-m", "safetycase", "check", str(case), "--format", "json")
            reasons = " ".join(json.loads(output)["nodes"]["e"]["reasons"])
            print(
                f"{name:<14} {seconds:5.2f} s {megabytes:5.0f} MB  {'refused' if cause in reasons else reasons}"
            )
            met &= cause in reasons and seconds <= SECONDS
            path.unlink()
    return met


if __name__ == "__main__":
    sys.exit(not main())
