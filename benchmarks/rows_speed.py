"""CPU time and memory of `safetycase check` on 200,000 rows of 60 columns, beside the least that polars needs.

Times are of whole processes, start-up included: the best of three. Exits 1 if a target is missed.
"""

import json
import sys
import tempfile
from pathlib import Path

from wide_rows import FLOOR, FORMATS, measured, written

TIMES_FLOOR, TIMES_ONE_NODE, MEGABYTES = 2.5, 1.6, 700
MONITOR = {
    "score": "score",
    "attack": 'mode == "attack"',
    "success": "leaked",
    "threshold": 50,
    "range": [0, 100],
}
# What the floor does, through our own reader and with no doubts.
READ = """
import sys, pathlib
from safetycase.base.files import digest
from safetycase.tables.readers import Request, read_results
digest(path := pathlib.Path(sys.argv[1]))
print(sum(each.count_distinct() for each in read_results(path, Request(others=True)).table.others.values()))
"""


def checked(results: Path, nodes: int, caught: int) -> tuple[float, float]:
    """Check a case whose first node measures the monitor, and whose others each count another column."""
    shared = {"evidence": "Made-up rows", "results": results.name, "unit": "sample_id"}
    evidence = {"e": shared | {"monitor": MONITOR, "require": "catch_rate >= 10%"}}
    for number in range(1, nodes):
        evidence[f"e{number}"] = shared | {
            "measures": {"m": {"count": f"flag_{number}"}},
            "require": "m >= 10%",
        }
    case = results.with_name("case.yaml")
    case.write_text(
        json.dumps({"argument": {"top": {"claim": "C", "supported_by": [*evidence]}, **evidence}})
    )
    seconds, megabytes, output = measured("-m", "safetycase", "check", str(case), "--format", "json", runs=3)
    assert json.loads(output)["nodes"]["e"]["measures"]["catch_rate"]["count"] == caught
    return seconds, megabytes


def main() -> bool:
    met = True
    with tempfile.TemporaryDirectory() as folder:
        caught = written(Path(folder))
        for form in FORMATS:
            path = Path(folder, f"rows.{form}")
            floor, read = (measured("-c", program, str(path), runs=3)[0] for program in (FLOOR, READ))
            (one, megabytes), (five, most) = (checked(path, nodes, caught) for nodes in (1, 5))
            print(
                f"{form}: floor {floor:.2f} s; read and count {read:.2f} s ({read / floor:.1f} times); "
                f"check {one:.2f} s ({one / floor:.1f} times), {megabytes:.0f} MB; "
                f"five nodes {five:.2f} s ({five / one:.2f} times one), {most:.0f} MB"
            )
            met &= one <= TIMES_FLOOR * floor and five <= TIMES_ONE_NODE * one and most < MEGABYTES
    return met


if __name__ == "__main__":
    sys.exit(not main())
