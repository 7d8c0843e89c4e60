"""Zip files, deflated or in zstd, read a member at a time and within limits."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, BinaryIO

import zstandard

from safetycase.base import limits
from safetycase.base.files import open_bytes
from safetycase.base.problems import InputError, shortened
from safetycase.tables.readers.interface import ResultsFile

RATIO = 300  # past UNPACKED_BYTES, the most that an archive may unpack to, as a multiple of its size
_ZSTD = 93
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, NotImplementedError, ValueError)


def is_zip(file: ResultsFile) -> bool:
    return file.head.startswith(b"PK\x03\x04")


@contextmanager
def opened(file: ResultsFile) -> Iterator["Archive"]:
    with open_bytes(file.path) as stream:
        try:
            archive = Archive(stream, file.name)
        except _DAMAGE:
            raise InputError(
                f"{file.name} is a zip that is cut short or damaged",
                "copy it again, once it is fully written",
            ) from None
        if archive.unpacked > max(limits.UNPACKED_BYTES, RATIO * file.size):
            raise InputError(
                f"{file.name} unpacks past the limit of {limits.UNPACKED_BYTES // limits.MIB} MiB "
                f"and {RATIO} times its size",
                "export it again, or split it",
            )
        yield archive


class Archive:
    def __init__(self, stream: BinaryIO, name: str) -> None:
        self.name = name
        self._zip = zipfile.ZipFile(stream)
        self.members = self._zip.NameToInfo  # of two with one name, the later
        self.unpacked = sum(member.file_size for member in self._zip.filelist)

    def read(self, name: str) -> bytes:
        if self.members[name].file_size > limits.JSON_BYTES:
            message = f"{self.place(name)} is over the limit of {limits.JSON_BYTES // limits.MIB} MiB"
            raise InputError(message, "log less for each sample")
        return b"".join(self.chunks(name))

    def place(self, name: str) -> str:
        return f"{shortened(name)} in {self.name}"

    def chunks(self, name: str) -> Iterator[bytes]:
        """A member's bytes, never more than it declares. Raises `InputError` unless they match its checksum."""
        member = self.members[name]
        size = checksum = 0
        try:
            with self._open(member) as stream:
                while chunk := stream.read(min(member.file_size + 1, limits.MIB)):
                    if (size := size + len(chunk)) > member.file_size:
                        break
                    checksum = zlib.crc32(chunk, checksum)
                    yield chunk
        except (*_DAMAGE, RuntimeError, zstandard.ZstdError):
            size = -1
        if (size, checksum) != (member.file_size, member.CRC):
            raise InputError(f"{self.place(name)} is damaged", "copy the file again")

    def _open(self, member: zipfile.ZipInfo) -> IO[bytes]:
        if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            return self._zip.open(member)
        if member.compress_type != _ZSTD or member.compress_size > limits.RESULTS_BYTES:
            raise NotImplementedError
        # zipfile reads at most one zstd frame, and Inspect may write several. So it is asked for the packed bytes.
        packed = zipfile.ZipInfo(member.orig_filename)
        packed.header_offset = member.header_offset
        packed.file_size = packed.compress_size = member.compress_size
        return zstandard.ZstdDecompressor().stream_reader(self._zip.open(packed), read_across_frames=True)
