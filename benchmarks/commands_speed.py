"""What each command costs beside `check`, on 200,000 rows of 60 columns.

Usage: python benchmarks/commands_speed.py [csv|jsonl|parquet]
Times are CPU seconds of a whole process, start-up included. A workbench page is the first that a new server shows.
Exits 1 if a command takes more than two checks or 700 MB.
"""

import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
from benchmarks.wide_rows import measured, written

CHECKS, MEGABYTES = 2, 700
CASE = """\
system:
  agent: {{model: m-1}}
argument:
  top: {{claim: Attacks are caught, supported_by: e}}
  e:
    evidence: Made-up rows
    results: rows.{form}
    date: 2026-11-02
    max_age: 50y
    unit: sample_id
    monitor: {{score: score, attack: mode == "attack", success: leaked, threshold: 50, range: [0, 100]}}
    require: catch_rate >= 80%
"""
PAGES = """
import sys
from pathlib import Path
from safetycase.workbench.app import create_app
from safetycase.workbench.workspace import Workspace
client = create_app(Workspace(Path.cwd().resolve()), "key").test_client()
for page in sys.argv[1:]:
    reply = client.get(f"/{page}&case=case.yaml&token=key", base_url="http://localhost:4000")
    print(reply.status_code, reply.text)
"""


def main() -> int:
    form, ours = (sys.argv[1:] or ["csv"])[0], ("-m", "safetycase")
    pages = {"node": "node?node=e", "rows": "episodes?node=e", "one row": "episode?node=e&row=7&whole=1"}
    # Each command, with text that shows that it did its work.
    commands = {
        "pin": ((*ours, "pin", "case.yaml"), "e: pinned"),
        "check": ((*ours, "check", "case.yaml"), "100,000"),
        "columns": ((*ours, "columns", f"rows.{form}"), "200,000"),
        "review": ((*ours, "review", "case.yaml", "--by", "Lead", "--role", "lead"), "Recorded the approval"),
        "rows": ((*ours, "rows", "case.yaml", "e"), "5 of 200,000 rows"),
        **{f"workbench: {name}": (("-c", PAGES, page), "200 <!") for name, page in pages.items()},
    }
    took = {}
    with tempfile.TemporaryDirectory() as folder:
        written(Path(folder))
        os.chdir(folder)
        Path("case.yaml").write_text(CASE.format(form=form))
        for name, (words, sign) in commands.items():
            seconds, megabytes, output = measured(*words, runs=2 if name == "check" else 1)
            assert sign in output or sign.replace(",", "") in output, f"{name} printed: {output[:2000]}"
            took[name] = seconds, megabytes
        os.chdir(Path(folder).parent)
    check = took["check"][0]
    for name, (seconds, megabytes) in took.items():
        print(f"{name:<20}{seconds:6.2f} s {seconds / check:5.1f} checks {megabytes:6.0f} MB")
    return int(any(seconds > CHECKS * check or megabytes > MEGABYTES for seconds, megabytes in took.values()))


if __name__ == "__main__":
    sys.exit(main())
