import signal
import subprocess
import sys
import time

import pytest

from tests.small_cases import DAY, claim, table, write_case


@pytest.mark.skipif(sys.platform == "win32", reason="it is stopped with a Unix signal")
def test_watch_follows_includes_and_results_and_survives_a_malformed_save(project):
    node = {"evidence": "First", "results": "logs/*.csv", "date": DAY, "measures": {"r": {"count": "won"}}}
    part = {"sub": claim("e"), "e": node | {"require": "r <= 50%"}}
    write_case(project, {"top": claim("part/sub")}, include={"part": "parts/part.yaml"})
    table(project, "won", ["0"] * 20, "parts/logs/a.csv")
    report, log = project.folder / "case.html", project.folder / ".log"

    def until(path, said):
        deadline = time.monotonic() + 60
        while not (path.exists() and said in path.read_text("utf-8")):
            assert time.monotonic() < deadline and process.poll() is None, log.read_text("utf-8")
            time.sleep(0.05)

    command = [
        sys.executable,
        "-m",
        "safetycase",
        "report",
        "case.yaml",
        "-o",
        report,
        "--as-of",
        "2026-12-01",
    ]
    with log.open("w") as stream:
        process = subprocess.Popen(
            [*command, "--watch"],
            stdout=stream,
            stderr=stream,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        )
    try:
        until(log, "Still watching")
        write_case(project, part, "parts/part.yaml")
        until(report, "0/20")
        table(project, "won", ["1"] * 5, "parts/logs/b.csv")
        until(report, "5/25")
        project.write("parts/part.yaml", "argument: [")
        until(log, "error[yaml-syntax]")
        assert "5/25" in report.read_text("utf-8")
        write_case(project, part | {"sub": claim("e", note="Mended")}, "parts/part.yaml")
        until(report, "Mended")
        time.sleep(0.8)  # its own output must not set it off
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
        assert log.read_text("utf-8").count("Wrote") == 3 and "Traceback" not in log.read_text("utf-8")
    finally:
        process.kill()
