"""Bytes to text, however the file was saved; and text that is safe to show."""

import codecs
import json
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from safetycase.base.files import read_bytes, shown
from safetycase.base.limits import RECORD_BYTES
from safetycase.base.placeholders import refuse_conflict
from safetycase.base.problems import InputError

LEGACY = "cp1252"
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
    # This recognises any form of Unicode, with or without a byte order mark.
    encoding: str = json.detect_encoding(next(iter(chunks()), b""))
    if encoding == "utf-8" and all(map(bytes.isascii, chunks())):
        return encoding
    with suppress(UnicodeDecodeError):  # only a faulty file needs its lines counted
        deque(codecs.iterdecode(chunks(), encoding), maxlen=0)
        return encoding
    fault = first_fault(chunks(), encoding)
    # Excel saves Windows-1252. But a file that also has real UTF-8 in it is damaged, and must not be misread.
    if fault and encoding == "utf-8" and all(chunk.decode("utf-8", "ignore").isascii() for chunk in chunks()):
        encoding, fault = LEGACY, first_fault(chunks(), LEGACY)
    if fault:
        raise EncodingError(name, *fault)
    return encoding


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
