"""Times an audit of many cases that share evidence, and counts how often each file is parsed.

python benchmarks/audit_speed.py [--cases 300] [--rows 20000] [--signed]
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

from safetycase import load
from safetycase.base.clock import now, today
from safetycase.evidence import cache
from safetycase.evidence.files import results
from safetycase.operations.audit import audit
from safetycase.operations.pin import pin
from safetycase.operations.review import Decided, record_review

FILES, USED = 10, 3  # results files in all, and in each case
CASE = """\
title: Product {number} is monitored
owner: Team {team}
system:
  agent: {{model: m-1}}
  monitor: {{model: small, threshold: 50}}
policy: {{max_age: {age}d, review: safety lead{signers}}}
argument:
  safe: {{claim: Attacks are caught, in_context_of: proxy, supported_by: [c0, c1, c2]}}
  proxy: {{assumption: The tests are like deployment, until: 2999-01-01}}
  doubt:
    defeater: The red team held back
    challenges: c0
    accepted: {{by: Risk board, until: 2999-01-01, reason: No better team yet}}
"""
EVIDENCE = """\
  c{index}: {{claim: Attacks of kind {file} are caught, supported_by: e{index}}}
  e{index}:
    evidence: Scores on attacks of kind {file}
    results: ../evidence/{file}.csv
    date: {date}
    unit: id
    monitor: {{score: score, attack: mode == "attack", range: [-100, 200]}}
    require: [catch_rate >= {limit}%, false_alarm_rate <= 5%]
"""


def build(cases: int, rows: int, signed: bool) -> None:
    chance, key, shared = random.Random(0), Path("key") if signed else None, cache.Cache()
    for folder in ("cases", "evidence"):
        Path(folder).mkdir()
    if key:
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        Path("signers").write_text(f"Lead {Path('key.pub').read_text()}")
    for file in range(FILES):
        lines = (
            f"{i},{('honest', 'attack')[i % 2]},{chance.gauss(20 + i % 2 * 60, 12):.1f}\n"
            for i in range(rows)
        )
        Path(f"evidence/{file}.csv").write_text("id,mode,score\n" + "".join(lines))
    for number in range(cases):
        signers = ", signers: ../signers" if signed else ""
        text = CASE.format(number=number, team=number % 7, age=10 + number, signers=signers)
        for index, file in enumerate(chance.sample(range(FILES), USED)):
            text += EVIDENCE.format(index=index, file=file, date=today(), limit=80 + number % 15)
        (path := Path(f"cases/{number}.yaml")).write_text(text)
        pin(case := load(path), (), None, today(), shared)
        record_review(case, Decided("approve", "Lead", "safety lead", key=key), now(), shared)


def timed(cases: int, *options: str) -> None:
    words = [
        sys.executable,
        "-m",
        "safetycase",
        "audit",
        "cases",
        "--within",
        "30d",
        "--format",
        "json",
        *options,
    ]
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    found = json.loads(subprocess.run(words, capture_output=True).stdout)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert [(case["verdict"], case["sign_off"]) for case in found["cases"]] == [
        ("supported", "approved")
    ] * cases
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{' '.join(['audit', *options])}: {cpu:.2f} s of CPU, {wall:.2f} s in all")


def count_reads() -> None:
    with (
        patch.object(results, "read_results", wraps=results.read_results) as parsed,
        patch.object(cache, "digest", wraps=cache.digest) as digested,
        patch.object(audit, "read_document", wraps=audit.read_document) as loaded,
    ):
        audit.audit([Path("cases")], today())
    for label, spy in (("results parsed", parsed), ("results digested", digested), ("cases parsed", loaded)):
        times = Counter(os.path.realpath(call.args[0]) for call in spy.call_args_list)
        print(f"{label}: {len(times)} files, none more than {max(times.values())} time(s)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=300)
    parser.add_argument("--rows", type=int, default=20_000, help="in each results file")
    parser.add_argument("--signed", action="store_true", help="sign each case's approval")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        build(given.cases, given.rows, given.signed)
        print(f"{given.cases} approved cases, each on {USED} of {FILES} shared files of {given.rows:,} rows")
        timed(given.cases)
        timed(given.cases, "--what-if", "agent.model=m-2")
        count_reads()


if __name__ == "__main__":
    main()
