"""Notices the same results reached twice, which must count once."""

import hashlib
from collections.abc import Sequence

from safetycase.base.files import shown, stands_in
from safetycase.base.problems import InputError, Problem
from safetycase.evidence.cache import Cache
from safetycase.evidence.files.paths import Located
from safetycase.tables.names import is_id
from safetycase.tables.readers.interface import Results, ResultsFile
from safetycase.tables.table import TRUE, Table, combined

Read = tuple[Located, Results]


def without_repeats(read: Sequence[Read], cache: Cache, *, arms: bool) -> tuple[list[Read], list[Problem]]:
    """`arms` says that the recipe tells named files apart: two arms may really have the same results."""
    if len(read) < 2:
        return list(read), []
    # Guards that were killed before their first row leave empty logs, which repeat nothing.
    read = [each for each in read if each[1].table.size or not each[0].reader] or read[:1]
    unpack = any(file.path.suffix.lower() == ".gz" for file, _ in read)
    kept: list[Read] = []
    seen: dict[tuple[str, str], Read] = {}
    warnings, look_alikes = [], []
    for file, results in read:
        arm = file.label if file.named and arms else ""
        content = _unpacked_digest(file) if unpack else cache.digest(file.path)
        keys = [("", str(file.path.resolve())), (arm, content)]
        if results.origin:
            keys.append(("", f"run {results.origin}"))
        if not (earlier := next((seen[key] for key in keys if key in seen), None)):
            seen |= dict.fromkeys(keys, (file, results))
            kept.append((file, results))
            continue
        first, name = earlier[0], shown(file.path)
        if keys[0] not in seen:
            if keys[1] not in seen and not _agree(results.table, earlier[1].table):
                message = f"{name} and {shown(first.path)} are one run, but their results differ"
                raise InputError(message, "name only the one that is meant")
            if not results.origin and not any(map(is_id, results.table.columns)):
                look_alikes.append((arm, f"{name} is the same as {shown(first.path)}"))
        if keys[0] not in seen or first.label != file.label:
            message = f"{name} repeats {shown(first.path)}, and counts once"
            warnings.append(Problem(message, "name only one of them", code="repeated-file"))
    for arm, message in look_alikes:
        # Two batches that failed alike are the same bytes too. Among other files, dropping one shifts the rate.
        if sum(not arm or file.label == arm for file, _ in kept) > 1:
            raise InputError(
                f"{message}, and with no id column it may be a copy or more samples",
                "remove it if it is a copy; otherwise give the rows an id",
            )
    return kept, warnings


def _unpacked_digest(file: Located) -> str:
    if original := stands_in(file.path):
        return original
    hashed = hashlib.sha256()
    for chunk in ResultsFile(file.path).chunks():
        hashed.update(chunk.replace(b"\r", b""))
    return hashed.hexdigest()


def _agree(first: Table, second: Table) -> bool:
    return (first.size, first.columns.keys()) == (second.size, second.columns.keys()) and all(
        (combined(lambda a, b: a == b, [column, second.columns[name]]).truths() == TRUE).all()
        for name, column in first.columns.items()
    )
