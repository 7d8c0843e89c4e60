"""Remembers what was read, so that evidence shared by nodes or by cases is read once."""

from collections.abc import Callable, Hashable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

from safetycase.base.files import digest, stamp, stamping
from safetycase.base.limits import RESULTS_BYTES
from safetycase.base.problems import InputError

T = TypeVar("T")


class Cache:
    """Within one judgement each file is read once. After `look_again`, what has changed is read anew."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[Any, dict[str, object]]] = {}  # with the stamps of what was read
        self._current: dict[Hashable, tuple[Any, dict[str, object]]] = {}  # those known to be up to date
        self._making: list[dict[str, object]] = []
        self._apart: dict[str, Cache] = {}

    def look_again(self) -> None:
        self._current.clear()
        for other in self._apart.values():
            other.look_again()

    def apart(self, name: str) -> "Cache":
        """Return a second cache, for files that are read in another way under the same keys."""
        return self._apart.setdefault(name, Cache())

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` returns or raises."""
        if (kept := self._current.get(key)) is None:
            kept = self._kept.get(key)
            if kept is None or any(stamp(name) != old for name, old in kept[1].items()):
                kept = self._kept[key] = self._made(make)
            self._current[key] = kept
        value, stamps = kept
        if self._making:
            self._making[-1].update(stamps)
        if isinstance(value, InputError):
            raise value
        return cast(T, value)

    def _made(self, make: Callable[[], T]) -> tuple[T | InputError, dict[str, object]]:
        stamps: dict[str, object] = {}
        self._making.append(stamps)
        try:
            with stamping(stamps):
                return make(), stamps
        except InputError as error:
            return error, stamps
        finally:
            self._making.pop()

    def stamps(self) -> dict[str, object]:
        """Return the stamp that each file had when it was read."""
        found = [*(stamps for _, stamps in self._kept.values()), *map(Cache.stamps, self._apart.values())]
        return {name: each for stamps in found for name, each in stamps.items()}

    def kept(self, kind: str) -> Iterator[tuple[tuple[Any, ...], Any]]:
        """All that was made under a key which starts with `kind`: the rest of its key, and its value."""
        for key, (value, _) in self._kept.items():
            if isinstance(key, tuple) and key[0] == kind and not isinstance(value, InputError):
                yield key[1:], value

    def digest(self, path: Path, limit: int = RESULTS_BYTES) -> str:
        return self.get(("digest", path.absolute(), limit), lambda: digest(path, limit))
