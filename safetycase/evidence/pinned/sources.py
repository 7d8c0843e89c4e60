"""Finds and reads evidence that was made elsewhere: results, counts and documents."""

import datetime as dt
import re
from dataclasses import dataclass
from functools import partial

from safetycase.base.files import digest_text, relative
from safetycase.base.problems import InputError, Problem
from safetycase.case.evidence_schema import (
    CountsEvidence,
    DocumentEvidence,
    EvidenceSpec,
    Pattern,
    ReportedEvidence,
    ResultsEvidence,
)
from safetycase.case.guard_evidence import GuardLogEvidence
from safetycase.case.measured import recipe_of
from safetycase.case.model import Case, Node
from safetycase.case.system import Change, differences, within
from safetycase.evidence.cache import Cache
from safetycase.evidence.examples import TEXT_COLUMNS
from safetycase.evidence.files.guard_logs import locate_logs
from safetycase.evidence.files.paths import Located, locate
from safetycase.evidence.files.results import ResultSet, read_set
from safetycase.evidence.history.questions import counting_keys, digested
from safetycase.evidence.models import MODEL_COLUMN
from safetycase.evidence.observation import FileSeen
from safetycase.evidence.pinned.guard_rows import guard_rows, identified_parts, reader_for
from safetycase.evidence.pinned.live import read_window
from safetycase.evidence.pinned.log_ages import file_ages
from safetycase.records.pins import Pin
from safetycase.tables.readers.interface import Request
from safetycase.tables.values import fold

LIVE = "live logs "  # starts the key of each place that a pin of live logs holds
_EMPTY = digest_text("")


@dataclass(frozen=True)
class Pinnable:
    """A node whose evidence was made elsewhere, as it stands on disk now."""

    case: Case
    node: Node
    spec: EvidenceSpec
    cache: Cache

    @property
    def results_spec(self) -> ResultsEvidence:
        """The node's keys, for code that reads its rows. Raises `InputError` for a source that has no rows."""
        if not isinstance(self.spec, ResultsEvidence):
            raise InputError(
                f'"{self.node.id}" is not evidence from results', "choose evidence that has rows"
            )
        return self.spec

    @property
    def parts(self) -> tuple[str, ...]:
        return tuple(self.case.system.parts) if self.spec.depends_on is None else self.spec.depends_on

    def identity(self) -> dict[str, str]:
        system = self.case.system
        return self.cache.get(
            ("identity", self.case, self.parts), lambda: system.identity(self.parts, self.cache.digest)
        )

    def setting(self) -> dict[str, str]:
        """Return today's system and counting keys, as the ledger stores them."""
        system = self.cache.get(("setting", self.case, self.parts), lambda: digested(self.identity()))
        return system | {f"key {name}": mark for name, mark in counting_keys(self.spec).items()}

    def changes_since(self, pin: Pin) -> list[Change]:
        then = pin.system if self.spec.depends_on is None else within(pin.system, self.parts)
        shown = identified_parts(self.spec, self.case.system)
        return [
            each for each in differences(then, self.identity()) if each.name.partition(".")[0] not in shown
        ]

    def changes_left_out(self, pin: Pin) -> list[Change]:
        """Changes to parts that it was pinned to, and that `depends_on` has since dropped."""
        system = self.case.system
        dropped = [part for part in system.parts if part not in self.parts and within(pin.system, [part])]
        return differences(within(pin.system, dropped), system.identity(dropped, self.cache.digest))

    def redated(self, pin: Pin) -> list[str]:
        """The same results cannot become younger."""
        date = self.spec.date if isinstance(self.spec, ResultsEvidence) and not self.spec.window else None
        later = date and pin.dated and date > pin.dated
        return [f"its date was {pin.dated} and is now {date}"] if later else []

    def locate(self) -> tuple[list[Located], list[Problem]]:
        match self.spec:
            case GuardLogEvidence() as spec:
                return locate_logs(
                    spec, self.node.document.path, reader_for(spec, self.case.system, self.cache)
                )
            case ResultsEvidence(results=patterns, reading=reading):
                return locate(patterns, self.node.document.path, sessions=reading is not None)
            case DocumentEvidence(document=document) if not re.match(r"\w{2,}://", document):
                return locate([Pattern(None, document)], self.node.document.path)
        return [], []

    def seen(self, file: Located) -> FileSeen:
        folder = self.case.path.parent
        return self.cache.get(
            ("seen", file.path.absolute(), file.path, folder),
            lambda: FileSeen(file.path, relative(file.path, folder), self.cache.digest(file.path)),
        )

    def _live_contents(self, spec: ResultsEvidence) -> dict[str, str]:
        """Return where the live logs are, and their schedule. They grow, so a pin cannot hold their bytes."""
        paths = (relative(self.node.path(each.path), self.case.path.parent) for each in spec.results)
        places = {LIVE + path: digest_text(LIVE + path) for path in paths}
        if spec.since:
            places["since"] = str(spec.since)
        if spec.looks:
            places["looks"] = f"{spec.looks} of {spec.window}d, every {spec.every or spec.window}d"
        return places

    def contents(self, files: list[Located]) -> tuple[dict[str, str], dict[str, str]]:
        """What a pin holds of the evidence itself: digests, and the names that files were given."""
        match self.spec:
            case ResultsEvidence() as spec if spec.window:
                return self._live_contents(spec), {}
            case CountsEvidence(counts=counts):
                return {f"counts.{name}": f"{c.events}/{c.total}" for name, c in counts.items()}, {}
            case ReportedEvidence(reported=reported):
                return {f"reported.{name}": str(each) for name, each in reported.items()}, {}
            case DocumentEvidence(document=document) if not files:
                return {"url": digest_text(document)}, {}
        seen = [(self.seen(file), file) for file in files]
        return {s.name: s.digest for s, _ in seen}, {s.name: file.label for s, file in seen if file.named}

    def read(self, files: list[Located], *, detail: bool = False, everything: bool = False) -> ResultSet:
        spec = self.results_spec
        request = Request(
            columns=frozenset([fold(spec.time)] if spec.time else ()),
            extra=frozenset([MODEL_COLUMN, *(TEXT_COLUMNS if detail else ())]),
            everything=everything,
            rows=spec.rows,
            explode=spec.explode,
            decimal=spec.decimal,
            join=spec.join,
            others=True,
            transcripts=spec.reading,
        )
        return read_set(files, recipe_of(spec, self.case.system), request, self.cache)

    def counting(
        self, files: list[Located], as_of: dt.date, *, detail: bool = False, everything: bool = False
    ) -> tuple[ResultSet, str] | Problem:
        """Return the rows that count on this day and, of live logs, how they were chosen; or why there are none."""
        spec, read = self.results_spec, partial(self.read, detail=detail, everything=everything)
        if isinstance(spec, GuardLogEvidence):
            return guard_rows(spec, self.node.document.path, files, read, self.case.max_age(spec), as_of)
        if not spec.window:
            return read(files), ""
        # Rotation leaves an empty file until the next row arrives.
        filled = [file for file in files if self.cache.digest(file.path) != _EMPTY]
        ages = file_ages(filled or files, spec, recipe_of(spec, self.case.system), self.cache)
        window = read_window(ages, read, spec, self.case.max_age(spec), as_of)
        return window if isinstance(window, Problem) else (window.rows, window.method)
