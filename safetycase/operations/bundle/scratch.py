"""A temporary folder for files that may hold transcripts."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Make a temporary folder, and remove it afterwards, even if an interrupt arrives during the removal."""
    folder = tempfile.TemporaryDirectory(prefix="safetycase-")
    try:
        with folder:
            yield Path(folder.name).resolve()
    finally:
        shutil.rmtree(folder.name, ignore_errors=True)
