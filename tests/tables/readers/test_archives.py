"""Members of a zip that are packed with zstd, as Inspect packs them."""

import io
import struct
import zipfile
import zlib

import pytest
import zstandard

from safetycase.base.problems import InputError
from safetycase.tables.readers.archive import Archive

NAME, PARTS = "samples/größe.json", (b"first frame, ", b"second frame")


def in_zstd(checksum):
    """Return an archive whose one member has a frame for each part. The offsets are those of the zip format."""
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr(NAME, b"".join(map(zstandard.compress, PARTS)))
    data = bytearray(stream.getvalue())
    entry = data.rindex(b"PK\x01\x02")
    struct.pack_into("<H", data, entry + 10, 93)
    struct.pack_into("<I", data, entry + 16, checksum)
    struct.pack_into("<I", data, entry + 24, sum(map(len, PARTS)))
    return Archive(io.BytesIO(data), "r.eval")


def test_every_frame_of_a_member_is_read():
    assert in_zstd(zlib.crc32(b"".join(PARTS))).read(NAME) == b"first frame, second frame"


def test_a_member_that_fails_its_checksum_is_damaged():
    with pytest.raises(InputError, match="is damaged"):
        in_zstd(0).read(NAME)
