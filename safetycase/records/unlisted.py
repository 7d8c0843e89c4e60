"""The files that a run depended on, and that its case did not list. A run with none has no such record."""

from collections.abc import Collection
from pathlib import Path

from safetycase.base.files import write_whole
from safetycase.base.text import printable, read_text

UNLISTED = "unlisted-inputs.txt"


def read_unlisted(run: Path) -> set[str]:
    """Return their paths from the case's folder. Raises `InputError`."""
    return set(read_text(run / UNLISTED).splitlines()) if (run / UNLISTED).exists() else set()


def add_unlisted(run: Path, names: Collection[str]) -> None:
    if names:
        every = read_unlisted(run) | set(map(printable, names))
        write_whole(run / UNLISTED, "".join(f"{name}\n" for name in sorted(every)))
