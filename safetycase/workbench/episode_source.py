"""The rows that the viewer shows: where they come from, their lasting addresses, and which must stay hidden."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from safetycase.base.clock import today
from safetycase.case.evidence_schema import ExperimentEvidence, ResultsEvidence, window_days
from safetycase.case.model import chosen
from safetycase.evidence.examples import Ranking, has_texts
from safetycase.evidence.history.cell_digests import Digests
from safetycase.evidence.labels.judged import JudgedRows, labels_for
from safetycase.evidence.labels.keys import RowKeys, contents_of
from safetycase.evidence.labels.nodes import judged_rows
from safetycase.evidence.observation import RunSeen
from safetycase.evidence.pinned.sources import Pinnable
from safetycase.evidence.runs.runnable import Runnable
from safetycase.evidence.runs.table import Unread
from safetycase.operations.rows import of_files, of_run, run_to_read
from safetycase.records.ledger import short_digest
from safetycase.tables.names import is_id
from safetycase.tables.table import Column, StoredColumn, Table
from safetycase.tables.values import as_number, as_text
from safetycase.workbench.pages import judged, this_case, this_node, workspace

T = TypeVar("T")
_FEW = 50  # rows, whose cells are quicker to read one by one


class EpisodeSource:
    """The rows of the evidence that the request is about: those of one run, or of its files as they are now."""

    def __init__(self, run: str | None) -> None:
        case, cache = this_case(), workspace().cache
        [(node, spec)] = chosen(case, [this_node().id], ExperimentEvidence, ResultsEvidence)
        self._result = judged().nodes[node.id]
        assert self._result.evidence
        self._seen, self.is_live = self._result.evidence.observation, bool(window_days(spec))
        self._runs = self._seen.runs
        if isinstance(spec, ExperimentEvidence):
            runnable = Runnable(case, node, spec, cache)
            self._runs = self._runs or tuple(  # evidence that is invalid lists none
                RunSeen(each.id, each.started, bool(each.end), each.tasks, pilot=each.header.pilot)
                for each in runnable.runs
                if each.header
            )
            self.run: str | None = run_to_read(runnable, run or self._seen.deciding).id
            results, self.version = of_run(runnable, self.run), self.run
            if self.run != self._seen.deciding:  # an earlier run may lack columns that today's experiment has
                table = results.table
                blanks = {name: table.column(name) for name in results.recipe.inputs()}
                results = replace(results, table=replace(table, columns={**table.columns, **blanks}))
        else:
            files = Pinnable(case, node, spec, cache)
            results, self.run = of_files(files, today(), detail=True), None
            digests = [cache.digest(file.path) for file in files.locate()[0]]
            keys = files.results_spec
            reading = (keys.rows, keys.explode, keys.join, keys.reading, self.is_live and today())
            self.version = short_digest([*digests, str(reading), str(results.table.size)], 12)
        self.judged = JudgedRows(results, labels_for(case, results, cache))
        if self.judged.labels.lines and not self.run and len(results.contents) != results.table.size:
            # The keys of joined rows depend on the columns that were read, so take those that a draw takes.
            self.judged.keys = judged_rows(case, node, today(), cache).keys
        self.rows = self.judged.rows
        self.ranking = Ranking(self.rows, spec.require)
        self._kept: dict[str, tuple[Hashable, Any]] = cache.get(("viewer", case.path, node.id), dict)

    def remembered(self, name: str, asked: Hashable, make: Callable[[], T]) -> T:
        """Return what `make` returns, reusing the last result of this name if the rows and `asked` are the same."""
        key = (self.version, self.rows.table.size, self.rows.recipe, asked)
        if name not in self._kept or self._kept[name][0] != key:
            self._kept[name] = key, make()
        return cast(T, self._kept[name][1])

    @cached_property
    def _keyed(self) -> dict[str, Column]:
        """The columns that a row's key is made from. A run's long texts are left out, as all would be read."""
        table = self.rows.table
        return {
            name: each
            for name, each in table.columns.items()
            if isinstance(each, StoredColumn) or not isinstance(each.values, Unread)
        }

    def _contents(self, rows: Sequence[int]) -> Digests:
        """Return the digests of a few rows, without working out those of the whole table."""
        places = np.arange(len(rows))
        columns = {name: Column([each[row] for row in rows], places) for name, each in self._keyed.items()}
        return contents_of(Table(len(rows), columns))

    def key(self, row: int) -> str:
        """Return the key by which a comment knows its row. It tells equal rows apart by their order."""
        alike = np.arange(row + 1)
        for name in sorted(self._keyed, key=lambda name: not is_id(name)):
            if len(alike) > _FEW:
                cells = contents_of(Table(self.rows.table.size, {name: self._keyed[name]}))
                alike = alike[cells[alike] == cells[row]]
        contents = self._contents(alike.tolist() if len(alike) <= _FEW else [row])
        return RowKeys(contents if len(alike) <= _FEW else contents.repeat(len(alike))).key(len(alike) - 1)

    def _first_key(self, row: int) -> str:
        """Return the key of the first row that has this row's cells."""
        return RowKeys(self._contents([row])).key(0)

    def address(self, row: int) -> dict[str, Any]:
        """Return the query that opens this episode for as long as it exists, and never another."""
        if self.run:
            return {"run": self.run, "row": row}
        return {"data": self.version, "row": row, "key": self._first_key(row)}

    def has_changed(self, query: Mapping[str, str]) -> bool:
        """Return whether an address was made for other data than these."""
        return query.get("run" if self.run else "data", self.version) not in ("", self.version) or bool(
            query.get("data" if self.run else "run")
        )

    def find(self, query: Mapping[str, str]) -> int | None:
        """Return the row that an address names. In changed files, it is found by its cells if those identify it."""
        typed, size, key = query.get("row", ""), self.rows.table.size, query.get("key", "")
        row = int(typed) if typed.isdecimal() and len(typed) < 12 and int(typed) < size else None
        if not self.has_changed(query):
            return row
        if not (key and (self.is_live or has_texts(self.rows) or any(map(is_id, self._keyed)))):
            return None
        if row is not None and self._first_key(row) == key:  # as in a file that has only grown
            return row
        return RowKeys(contents_of(Table(size, self._keyed))).row(key)

    def file(self, row: int) -> str:
        return "" if self.run else as_text(self.rows.table.column("_file")[row]) or ""

    def number(self, row: int) -> int:
        """Return the row's number as a spreadsheet shows it, which counts the header and blank rows."""
        table = self.rows.table
        sample = int(as_number(table.column("_row")[row]) or row + 1)
        file = as_text(table.column("_file")[row]) or ""
        return row + 1 if self.run and not table.skipped.get(file) else table.number_in_file(sample, file)

    def place(self, row: int) -> str:
        return f"row {self.number(row)} of {self.file(row) or self.run}"

    @cached_property
    def waiting(self) -> NDArray[np.bool_]:
        """For each row, whether it was drawn for a blind check that has not been answered."""
        waiting, labels = np.zeros(self.rows.table.size, bool), self.judged.labels
        if not labels.lines:
            return waiting
        keys = self.judged.keys
        for draw in labels.draws(keys.data):
            asked = set(draw.columns).intersection(self.judged.columns) or set(draw.columns)
            for key in draw.rows:
                checks = (c for c in labels.checks.get(key, ()) if c.data == keys.data and not c.disputed)
                answered = {name for check in checks for name in check.values}
                if not asked <= answered and (row := keys.row(key)) is not None:
                    waiting[row] = True
        return waiting

    def runs(self) -> dict[str, str]:
        """Return each finished run's id and its name in words, newest first."""
        finished = enumerate((each for each in self._runs if each.finished), 1)
        names = {
            each.id: f"Run {n} ({self._standing(each)[0]}), {each.started:%Y-%m-%d}" for n, each in finished
        }
        return dict(reversed(names.items()))

    def _standing(self, run: RunSeen) -> tuple[str, str]:
        """Return a run's bearing on the verdict in a word, and the notice that its rows carry."""
        if run.pilot:
            return "pilot", "These rows are from a pilot. A pilot does not count towards the claim."
        if run.withdrawn is not None:
            return "withdrawn", f"These rows are from a run that was withdrawn: {run.withdrawn}"
        if run.changes:
            changed = "experiment" if run.same_system else "system"
            return "stale", (
                f"These rows are from a stale run: the {changed} has changed since it was made. "
                "They are shown against today's limits and threshold."
            )
        if self._seen.deciding not in (None, run.id):
            return (
                "not the deciding run",
                "These rows are not from the run that gives this evidence its figures.",
            )
        return "current" if self._seen.deciding else "finished", ""

    def notice(self) -> str:
        """Return why these rows cannot support the claim today, or nothing if they can."""
        run = next((each for each in self._runs if each.id == self.run), None)
        if run and (said := self._standing(run)[1]):
            return said
        if self._seen.invalid:
            return "This evidence is invalid, so these rows do not support the claim. Its page says why."
        if self._seen.changed or self._result.status == "stale":
            return "This evidence is stale, so these rows do not support the claim. Its page says why."
        return ""
