"""Compares polars with DuckDB as a holder of rows: reading and counting, start-up and installed size.

Needs `pip install duckdb`. Times are CPU seconds of a whole process.
"""

import tempfile
from importlib.metadata import distribution
from pathlib import Path

from wide_rows import FLOOR, FORMATS, measured, written

DUCKDB = """
import hashlib, sys, duckdb
hashlib.file_digest(open(path := sys.argv[1], "rb"), "sha256")
duckdb.sql("set enable_progress_bar = false")
duckdb.sql(f"create table rows as from '{path}'")
print(sum(duckdb.sql("select count(distinct columns(*)) from rows").fetchall()[0]))
"""
LIBRARIES = {"polars": (FLOOR, ("polars", "polars-runtime-32")), "duckdb": (DUCKDB, ("duckdb",))}

with tempfile.TemporaryDirectory() as folder:
    written(Path(folder))
    for name, (program, packages) in LIBRARIES.items():
        size = sum(file.size or 0 for package in packages for file in distribution(package).files)
        print(
            f"{name}: {size / 1e6:.0f} MB installed, {measured('-c', f'import {name}', runs=3)[0]:.2f} s to start"
        )
        for form in FORMATS:
            seconds, megabytes, count = measured("-c", program, f"{folder}/rows.{form}")
            print(f"  {form}: {seconds:.2f} s, {megabytes:.0f} MB, {count.strip()} distinct values")
