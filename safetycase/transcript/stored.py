"""Transcripts that are put aside while a file is read, so that only one at a time need be in memory."""

import hashlib
import json
import os
import threading
import weakref
from tempfile import SpooledTemporaryFile

from safetycase.base import limits
from safetycase.base.problems import InputError
from safetycase.transcript.turns import Transcript

_IN_MEMORY = 4 * limits.MIB  # compressed; the rest goes to a temporary file


class StoredTranscript(str):
    """A cell of the column `transcript`. As text it is a digest, so equal transcripts are equal cells."""

    steps: int
    characters: int
    missing: str
    _store: "TranscriptStore"
    _span: tuple[int, int]

    @property
    def digest(self) -> str:
        return str.__str__(self)

    def load(self) -> Transcript:
        return Transcript.from_json(json.loads(self._store.read(*self._span)))


class TranscriptStore:
    """It lasts for as long as any of its cells."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def add(self, transcript: Transcript) -> StoredTranscript:
        import zstandard  # late, so that a case without transcripts starts sooner

        data = json.dumps(transcript.to_json(), default=str).encode()
        packed = zstandard.compress(data, 1)
        cell = StoredTranscript(f"sha256:{hashlib.sha256(data).hexdigest()}")
        cell.steps, cell._store = len(transcript.steps), self
        cell.missing = transcript.missing
        cell.characters = sum(len(turn.reasoning) + len(turn.actions) for turn in transcript.turns)
        try:
            with self._lock:
                cell._span = self._file.seek(0, os.SEEK_END), len(packed)
                self._file.write(packed)
        except OSError as error:
            message = f"the transcripts cannot be put in a temporary file: {error.strerror}"
            raise InputError(message, "make room, or set TMPDIR to a folder that has some") from None
        return cell

    def read(self, start: int, size: int) -> bytes:
        import zstandard

        with self._lock:
            self._file.seek(start)
            return zstandard.decompress(self._file.read(size))
