"""A case's lock and its checks of labels, each read once in a judgement."""

from functools import partial
from pathlib import Path

from safetycase.case.model import Case
from safetycase.evidence.cache import Cache
from safetycase.records.labels import Labels, read_labels
from safetycase.records.pins import Lock, read_lock


def lock_of(case: Case, cache: Cache, file: Path | None = None) -> Lock:
    """Return the lock of the case, or of a file that it includes."""
    return cache.get(("lock", case, file or case.path), partial(read_lock, file or case.path))


def labels_of(case: Case, cache: Cache) -> Labels:
    return cache.get(("labels", case), lambda: read_labels(case, partial(lock_of, case, cache)))
