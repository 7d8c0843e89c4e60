"""Reads the judged rows of an evidence node, for the commands that draw and check them."""

import datetime as dt

from safetycase.base.problems import InputError, Problem
from safetycase.case.evidence_schema import EvidenceSpec
from safetycase.case.model import Case, Node
from safetycase.evidence.cache import Cache
from safetycase.evidence.labels.judged import JudgedRows
from safetycase.evidence.observe import source_of
from safetycase.evidence.pinned.sources import Pinnable
from safetycase.evidence.runs.observe import observe_runs
from safetycase.evidence.runs.rows import read_run
from safetycase.records.labels import read_labels


def judged_rows(
    case: Case, node: Node, as_of: dt.date, cache: Cache, *, everything: bool = False
) -> JudgedRows:
    """Return the rows that decide a node. With `everything`, the table has the texts and all other columns too.

    Raises `InputError` if the node has no rows.
    """
    if not isinstance(node.spec, EvidenceSpec):
        raise InputError(f'"{node.id}" is not evidence', "choose evidence that has rows")
    source = source_of(case, node, node.spec, cache)
    if isinstance(source, Pinnable):
        files, absent = source.locate()
        found = (
            absent[0] if absent else source.counting(files, as_of, detail=everything, everything=everything)
        )
        if isinstance(found, Problem):
            raise InputError(found.message, found.hint)
        return JudgedRows(found[0], read_labels(case))
    deciding = observe_runs(source, as_of, detail=False).deciding
    if (run := next((each for each in source.runs if each.id == deciding), None)) is None:
        raise InputError(f'"{node.id}" has no finished run of this system', "run it first")
    results = read_run(source.design, run, cache, detail=everything, everything=everything)
    return JudgedRows(results, read_labels(case))
