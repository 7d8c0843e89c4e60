"""JUnit XML: a row for each test."""

import datetime as dt
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from safetycase.base import limits
from safetycase.base.problems import InputError, counted, shortened
from safetycase.stats.interval import Interval
from safetycase.tables.names import CAUSE_COLUMN
from safetycase.tables.readers import records
from safetycase.tables.readers.interface import (
    NO_OTHERS,
    Request,
    Results,
    ResultsFile,
    check_row_count,
    day_of,
)

_DEPTH = 100
_SUITES = ("testsuites", "testsuite")
# Each outcome with the elements and the `status` or `result` values that say so. The first that applies stands.
_OUTCOMES = {
    "failed": ("failure", "rerunfailure", "fail", "failed"),
    "error": ("error", "rerunerror"),
    "flaky": ("flakyfailure", "flakyerror"),
    "skipped": ("skipped", "notrun", "disabled", "suppressed", "ignored", "pending"),
}
_CAUSES = {
    "error": "the test ended in an error",
    "flaky": "the test passed only when run again",
    "skipped": "the test was skipped",
    "absent": "counted by its suite, but not in the file",
}
_VALUES = {"outcome": ("passed", *_OUTCOMES, "absent"), "name": (), "classname": (), "suite": (), "file": ()}


def accepts(file: ResultsFile) -> bool:
    return file.suffix == ".xml" or (file.suffix not in (".csv", ".tsv") and file.start.startswith(b"<"))


def read(file: ResultsFile, request: Request) -> Results:
    request.check_flat(f"{file.name} is a test report")
    report = _Report(file.name)
    table = records.table_of(_rows(file, report), request, file.name).with_others(r"properties\.")
    lacks = f"{file.name} lacks {counted(report.absent, 'test')} that it counts, whose results are unknown."
    return Results(
        table,
        tuple(sorted(report.dates)),
        unit=("id",),
        digested=NO_OTHERS,
        notes=(lacks,) if report.absent else (),
        values=_VALUES,
        ranges={"time": Interval(0, math.inf)},
    )


def _rows(file: ResultsFile, report: "_Report") -> Iterator[dict[str, Any]]:
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import DefusedXMLParser, ParseError

    parser = DefusedXMLParser(target=report)
    try:
        with file.text() as stream:
            text = stream.read(limits.MIB).lstrip()
            while text:
                parser.feed(text)
                # The parser starts an unfinished tag afresh with each piece, so the pieces must grow.
                text = stream.read(limits.MIB if report.rows else min(2 * len(text), 64 * limits.MIB))
                yield from report.rows
                report.rows.clear()
        parser.close()
        yield from report.rows
    except DefusedXmlException:
        raise InputError(
            f"{file.name} declares XML entities, which are not read", "remove its DOCTYPE"
        ) from None
    except ParseError as error:
        hint = "if that is its end, the file was cut short: export it again"
        raise InputError(f"{file.name} is not well-formed XML: {error}", hint) from None


class _Suite(NamedTuple):
    name: str | None
    tests: int  # that the report must have by the suite's end, if its counts are true
    faults: int


class _Report:
    """Receives the parser's events, and keeps no tree."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.dates: set[dt.date] = set()
        self.absent = self._tests = self._faults = 0
        self.rows: list[dict[str, Any]] = []  # since they were last taken
        self._path: list[str] = []
        self._suites: list[_Suite] = []
        self._case: dict[str, Any] | None = None
        self._signs: set[str] = set()

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition("}")[2].lower()
        if not self._path and tag not in _SUITES:
            message = f"{self.name} is XML, but not JUnit's: it starts with <{shortened(tag)}>"
            raise InputError(message, "export the results as JUnit XML, CSV or JSON")
        if len(self._path) > _DEPTH or (self._case is not None and tag in (*_SUITES, "testcase")):
            raise InputError(f"{self.name} is nested as no test report is", "export it again")
        self._path.append(tag)
        given = {key.lower(): value for key, value in attributes.items()}
        if tag in _SUITES:
            tests = self._tests + _count(given.get("tests"))
            faults = self._faults + _count(given.get("failures")) + _count(given.get("errors"))
            self._suites.append(_Suite(given.get("name"), tests, faults))
            self.dates.update(day_of(given.get("timestamp", "").strip()))
        elif tag == "testcase":
            self._case = {key: given.get(key) for key in ("name", "classname", "file", "time")}
            self._case |= {"message": None, "properties": {}}
            self._signs = {given.get(key, "").strip().lower() for key in ("status", "result")}
            self._faults += not self._signs.isdisjoint(_OUTCOMES["failed"])
        elif self._case is not None and tag == "property":
            self._case["properties"][given.get("name", "").lower()] = given.get("value")
        elif self._path[-2] in (*_SUITES, "testcase"):
            self._note(tag, given)

    def _note(self, tag: str, given: dict[str, str]) -> None:
        self._faults += tag in ("failure", "error")
        if self._case is not None:
            self._signs.add(tag)
            self._case["message"] = self._case["message"] or given.get("message")
        elif tag in ("failure", "error"):  # the suite itself broke, in its set-up or after its tests
            self._add({"name": f"<{tag}>", "message": given.get("message")}, "error")

    def end(self, _: str) -> None:
        tag = self._path.pop()
        if tag == "testcase" and self._case is not None:
            outcome = next(
                (name for name, signs in _OUTCOMES.items() if self._signs.intersection(signs)), "passed"
            )
            self._add(self._case, outcome)
            self._case = None
        elif tag in _SUITES:
            self._check_counts(self._suites[-1])
            self._suites.pop()

    def _check_counts(self, suite: _Suite) -> None:
        lacking = max(suite.tests - self._tests, 0)
        check_row_count(self._tests + lacking, self.name)
        if suite.faults - self._faults > lacking:
            raise InputError(
                f'suite "{shortened(suite.name or "")}" of {self.name} counts more failures than its tests show',
                "export the report again",
            )
        self._faults = max(self._faults, suite.faults)
        for _ in range(lacking):
            self.absent += 1
            self._add({"name": f"absent {self.absent}"}, "absent")

    def _add(self, case: dict[str, Any], outcome: str) -> None:
        """Only a pass or a failure says anything of what was tested."""
        self._tests += 1
        suite = self._suites[-1].name
        passed = {"passed": True, "failed": False}.get(outcome)
        self.rows.append(
            {
                "id": f"{case.get('classname') or suite or ''}::{case['name'] or self._tests}",
                "suite": suite,
                "outcome": outcome,
                "passed": passed,
                "failed": None if passed is None else not passed,
                "skipped": outcome == "skipped",
                CAUSE_COLUMN: _CAUSES.get(outcome),
                **case,
            }
        )


def _count(text: str | None) -> int:
    digits = (text or "").strip()
    return int(digits[:18]) if digits.isdecimal() else 0
