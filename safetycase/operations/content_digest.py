"""What evidence says, as against its bytes, so that saving a file again does not make it new evidence."""

import datetime as dt

import numpy as np

from safetycase.base import limits
from safetycase.base.files import digest_text, read_bytes
from safetycase.base.problems import InputError
from safetycase.case.evidence_schema import DocumentEvidence, stated_date, window_days
from safetycase.evidence.files.paths import Located
from safetycase.evidence.history.cell_digests import checksums
from safetycase.evidence.pinned.sources import Pinnable
from safetycase.tables.table import Table


def substance_of(source: Pinnable, files: list[Located]) -> tuple[dt.date | None, str | None]:
    """Its date and what it says. Logs need neither: they carry their own date, and name their model."""
    spec = source.spec
    date = stated_date(spec)
    if window_days(spec) or not files:
        return None, None
    try:
        if isinstance(spec, DocumentEvidence):
            words = b"".join(read_bytes(files[0].path, limits.RECORD_BYTES).split())
            return date, digest_text(words.decode("latin-1"))
        results = source.read(files)
    except InputError:
        return date, None
    if results.dates:
        return None, None
    return date, _digest_rows(results.table)


def _digest_rows(table: Table) -> str | None:
    """The same in any order of rows and columns, and however a spreadsheet spells the numbers."""

    columns = [column for name, column in sorted(table.columns.items()) if not name.startswith("_")]
    if not (columns and table.size):
        return None
    cells = np.array([checksums(each) for each in columns], "<u4")
    return digest_text(cells[:, np.lexsort(cells)].tobytes().hex())
