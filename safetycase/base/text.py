"""Bytes to text, however the file was saved; and text that is safe to show."""

import codecs
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable
from itertools import dropwhile, islice
from pathlib import Path

from safetycase.base.files import read_bytes, shown
from safetycase.base.limits import RECORD_BYTES
from safetycase.base.placeholders import refuse_conflict
from safetycase.base.problems import InputError

LEGACY = "cp1252"  # which Excel saves
_ENCODINGS = (
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "utf-32-le",
    "utf-32-be",
    LEGACY,
)
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\0\u200b\u200e\u200f\u2060\ufeff]")
_CONTROLS = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


class EncodingError(InputError):
    def __init__(self, name: str, line: int, column: int) -> None:
        super().__init__(
            f"{name} has a byte that is not text at line {line}, column {column}",
            "retype that character, or save the file as UTF-8; if it is the last, the file was cut short",
        )
        self.line, self.column = line, column


def encoding_of(chunks: Callable[[], Iterable[bytes]], name: str) -> str:
    """Return the encoding in which all the bytes are text. `chunks` yields them afresh on each call."""
    # Plain ASCII says nothing of the encoding. Two chunks are taken, since one may end inside a character.
    telling = dropwhile(lambda chunk: chunk.isascii() and 0 not in chunk, chunks())
    sample = b"".join(islice(telling, 2))
    if not sample:
        return "utf-8"
    import chardet

    found = chardet.detect(sample, max_bytes=len(sample), include_encodings=_ENCODINGS, compat_names=False)
    encoding = found["encoding"] or "utf-8"
    _refuse_damage(chunks, encoding, name)
    return encoding


def _refuse_damage(chunks: Callable[[], Iterable[bytes]], encoding: str, name: str) -> None:
    """Raise `EncodingError` if any part of the file would be misread in this encoding."""
    # Nearly any bytes pass for Windows-1252. But a file that also has real UTF-8 in it is damaged UTF-8.
    if encoding == LEGACY and not all(map(str.isascii, codecs.iterdecode(chunks(), "utf-8", "ignore"))):
        raise EncodingError(name, *first_fault(chunks(), "utf-8") or (1, 1))
    try:
        deque(codecs.iterdecode(chunks(), encoding), maxlen=0)
    except UnicodeDecodeError:  # only a faulty file needs its lines counted
        raise EncodingError(name, *first_fault(chunks(), encoding) or (1, 1)) from None
    # UTF-16 or UTF-32 that is cut short can pass for a narrower encoding, with a NUL beside each letter.
    if "\0" in next(codecs.iterdecode(chunks(), encoding), "")[:2]:
        raise EncodingError(name, 1, 1)


def first_fault(chunks: Iterable[bytes], encoding: str) -> tuple[int, int] | None:
    """The line and column of the first byte that does not decode."""
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    try:
        for chunk in chunks:
            line += decoder.decode(chunk).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(encoding, "replace")
        return line + before.count("\n"), len(before) - before.rfind("\n")
    return None


def read_text(path: Path, limit: int = RECORD_BYTES) -> str:
    """A whole text file, with "\\n" for every kind of line end."""
    data = read_bytes(path, limit)
    text = unix_lines(data.decode(encoding_of(lambda: [data], shown(path))))
    if "<<<<<<< " in text:
        refuse_conflict(text.split("\n"), shown(path))
    return text


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """Users' text with nothing that could steer a terminal or break a document. Line breaks stay."""
    return _CONTROLS.sub("\ufffd", unix_lines(text).replace("\t", " "))


def fold(text: str) -> str:
    """Text as it is compared: without case, surrounding space or invisible marks."""
    if text.isascii() and text.isprintable():
        return text.strip().lower()
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).strip().casefold()
