"""Reads a stream of server-sent events."""

from collections.abc import Iterator
from typing import NamedTuple


class Event(NamedTuple):
    name: str
    data: str


class EventReader:
    """Takes a stream's bytes in pieces of any size, and gives each event once it is whole."""

    def __init__(self) -> None:
        self.pending = 0  # bytes of the event that is still arriving
        self._line: list[bytes] = []
        self._data: list[str] = []
        self._name, self._after_return = "", False

    def feed(self, piece: bytes) -> Iterator[Event]:
        # A line may end in CR LF, and a piece may end between the two.
        lines = (piece.removeprefix(b"\n") if self._after_return else piece).splitlines(keepends=True)
        self._after_return = piece.endswith(b"\r")
        for part in lines:
            self.pending += len(part)
            self._line.append(part)
            if not part.endswith((b"\n", b"\r")):
                continue
            line = b"".join(self._line).decode(errors="replace").rstrip("\r\n").removeprefix("\ufeff")
            self._line.clear()
            field, _, value = line.partition(":")
            if field == "data":
                self._data.append(value.removeprefix(" "))
            elif field == "event":
                self._name = value.strip()
            elif not line:
                if self._data:
                    yield Event(self._name, "\n".join(self._data))
                self._name, self._data, self.pending = "", [], 0
