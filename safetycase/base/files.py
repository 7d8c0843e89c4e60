"""Opening, writing and digesting files, safely."""

import codecs
import hashlib
import os
import re
import secrets
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from safetycase.base.activity import doing, progress_paused
from safetycase.base.limits import MIB, RESULTS_BYTES, UNLIMITED
from safetycase.base.placeholders import WithheldError, placeholder
from safetycase.base.problems import InputError, nearest

_BINARY_STARTS = (b"\x1f\x8b", b"PK", b"%PDF")
_SECOND = 10**9  # nanoseconds
_RECORDS = (".lock", ".reviews", ".comments", ".guard")
_CONFINED: ContextVar[Path | None] = ContextVar("confined", default=None)
_SHOWN_FROM: ContextVar[Path | None] = ContextVar("shown_from", default=None)
_STAMPS: ContextVar[dict[str, object] | None] = ContextVar("stamps", default=None)
_HELD: ContextVar[dict[str, bytes] | None] = ContextVar("held", default=None)
_STAND_INS: ContextVar[dict[str, "StandIn"] | None] = ContextVar("stand_ins", default=None)


class StandIn(NamedTuple):
    """The digests of a file in a bundle, and of the withheld file whose place it takes."""

    own: str
    original: str


class EscapeError(Exception):
    """A path that leads out of the folder that reading is confined to. Not an `InputError`: nothing may pass over it."""


@contextmanager
def _meanwhile(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def confined(folder: Path) -> AbstractContextManager[None]:
    """Meanwhile, naming or opening a file outside `folder`, by its path or through a link, raises `EscapeError`."""
    return _meanwhile(_CONFINED, folder.resolve())


def shown_from(folder: Path) -> AbstractContextManager[None]:
    """Meanwhile, this thread's messages give paths as if `folder` were the working folder."""
    return _meanwhile(_SHOWN_FROM, folder)


def standing_in(files: Mapping[Path, StandIn]) -> AbstractContextManager[None]:
    return _meanwhile(_STAND_INS, {os.path.normpath(path.absolute()): each for path, each in files.items()})


def stamping(stamps: dict[str, object]) -> AbstractContextManager[None]:
    """Meanwhile, the stamp of each file that is read goes into `stamps`."""
    return _meanwhile(_STAMPS, stamps)


def dry_run() -> AbstractContextManager[None]:
    """Meanwhile, `write_whole` keeps its files in memory, where `read_bytes`, `is_there` and `stamp` find them."""
    return _meanwhile(_HELD, {})


def _held(path: str | Path) -> bytes | None:
    held = _HELD.get()
    return held.get(os.path.abspath(path)) if held else None  # noqa: PTH100


def is_there(path: Path) -> bool:
    """Return whether a file or a link has this path, or a dry run has written one."""
    return _held(path) is not None or os.path.lexists(path)


def stamp(name: str) -> tuple[int, ...] | None:
    """Return a value that differs once a file is written, or a folder gains or loses a file.

    A case's own records do not count as a change to their folder. Otherwise writing a lock would make a command
    read all the evidence beside it again.
    """
    if (content := _held(name)) is not None:
        return (hash(content),)
    try:
        status = os.stat(name)  # noqa: PTH116
        if stat.S_ISDIR(status.st_mode):
            added = [each.name for each in map(Path, _HELD.get() or ()) if each.parent.samefile(name)]
            return status.st_ino, _hash_without_records(
                names_in(name).union(added) if added else names_in(name)
            )
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


@lru_cache(maxsize=256)
def _hash_without_records(names: frozenset[str]) -> int:
    """Return a hash that is the same in every process, so that stamps can be compared between them."""
    kept = "/".join(sorted(name for name in names if not name.endswith(_RECORDS)))
    return int.from_bytes(hashlib.sha256(os.fsencode(kept)).digest()[:8])


def names_in(folder: str | Path) -> frozenset[str]:
    """Return the names in a folder, without listing again one that has not changed. Raises `OSError`."""
    status = os.stat(folder)  # noqa: PTH116  # paths are slow
    # A second change within one tick of the file system's clock would leave the same times.
    # Clocks that count whole seconds tick every one or two. Those that count fractions tick within 20 ms.
    tick = _SECOND // 10 if status.st_mtime_ns % _SECOND and status.st_ctime_ns % _SECOND else 2 * _SECOND
    settled = time.time_ns() - status.st_ctime_ns > tick
    version = status.st_dev, status.st_ino, status.st_mtime_ns, status.st_ctime_ns
    return (_listed if settled else _listed.__wrapped__)(os.fspath(folder), version)


@lru_cache(maxsize=256)
def _listed(folder: str, version: tuple[int, ...]) -> frozenset[str]:
    return frozenset(os.listdir(folder))  # noqa: PTH208


def note_read(path: Path) -> None:
    """Its folder is noted too, as a reader may have looked for a file beside it."""
    if (stamps := _STAMPS.get()) is not None:
        file = str(path.absolute())
        for name in (file, os.path.dirname(file)):  # noqa: PTH120  # paths are slow
            if name not in stamps:
                stamps[name] = stamp(name)


def _check_inside(path: Path, written: str = "") -> None:
    if (folder := _CONFINED.get()) and not Path(os.path.realpath(path)).is_relative_to(folder):
        raise EscapeError(written or path.as_posix())


def shown(path: Path) -> str:
    """A path as messages give it: from the working folder when it lies inside that."""
    absolute = Path(os.path.abspath(path))  # noqa: PTH100  # it folds "..", and follows no link
    try:
        return absolute.relative_to(_SHOWN_FROM.get() or Path.cwd()).as_posix()
    except ValueError:
        return absolute.as_posix()


def relative(path: Path, folder: Path) -> str:
    """A path as records give it, the same in every checkout."""
    return os.path.relpath(path, folder).replace(os.sep, "/")


def beside(file: Path, written: str) -> Path:
    """The path that `file` means by `written`. Backslashes count as separators, on every system."""
    folder = file.resolve().parent if file.is_symlink() else file.parent
    path = folder / re.sub(r"\\+", "/", written).replace("\0", "")
    tidy = Path(os.path.normpath(path))
    _check_inside(tidy, written)
    # Folding ".." changes the meaning when it follows a symbolic link.
    return tidy if ".." not in path.parts or os.path.realpath(tidy) == os.path.realpath(path) else path


def open_bytes(path: Path, limit: int = RESULTS_BYTES, *, stub: bool = False) -> BinaryIO:
    """Open a regular file. A pipe or a device could hang the reader, so it is refused.

    So is a placeholder. `stub` lets through the one that a bundle puts in place of a withheld file.
    """
    _check_inside(path)
    note_read(path)
    doing(f"reading {path.name}")
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{shown(path)} is not a regular file", "name a file, not a folder or a device")
        if status.st_size > limit:
            raise InputError(f"{shown(path)} is over the limit of {limit // MIB} MiB", "split the file")
        stream = path.open("rb")
        if (error := placeholder(stream.peek())) and not (stub and error is WithheldError):
            stream.close()
            raise error(shown(path))
        return stream
    except FileNotFoundError:
        raise InputError(f"{shown(path)} does not exist", where_is(path)) from None
    except OSError as error:
        raise InputError(f"{shown(path)} cannot be read: {error.strerror}", "check the path") from None


def read_bytes(path: Path, limit: int) -> bytes:
    if (content := _held(path)) is not None:
        note_read(path)
        return content
    with open_bytes(path, limit) as stream:
        return stream.read()


def where_is(path: Path) -> str:
    """A hint for a path that does not exist."""
    try:
        match = nearest(path.name, (sibling.name for sibling in path.parent.iterdir()))
    except OSError:
        match = None
    return f'did you mean "{match}"?' if match else "check the path; it starts from the file that names it"


def digest(path: Path, limit: int = RESULTS_BYTES, *, stub: bool = False) -> str:
    """SHA-256 of a file. In text, line ends and a byte-order mark are left out, as checkouts change them.

    A bundle's stand-in has the digest of the file that it stands for.
    """
    return stands_in(path) or _own_digest(path, limit, stub)


def stands_in(path: Path) -> str | None:
    """The digest of the original, if a bundle says that this very file stands in for one."""
    listed = _STAND_INS.get()
    if listed and (found := listed.get(os.path.normpath(path.absolute()))):
        if _own_digest(path, UNLIMITED, stub=True) != found.own:
            raise InputError(f"{shown(path)} is not what the bundle put there", "extract the bundle again")
        return found.original
    return None


def _own_digest(path: Path, limit: int, stub: bool) -> str:
    hashed = hashlib.sha256()
    with open_bytes(path, limit, stub=stub) as stream:
        chunk = stream.read(MIB)
        is_text = b"\0" not in chunk and not chunk.startswith(_BINARY_STARTS)
        chunk = chunk.removeprefix(codecs.BOM_UTF8) if is_text else chunk
        while chunk:
            following = stream.read(MIB)
            if is_text and b"\r" in chunk:
                if chunk.endswith(b"\r") and following.startswith(b"\n"):
                    chunk = chunk[:-1]
                chunk = chunk.replace(b"\r\n", b"\n")
            hashed.update(chunk)
            chunk = following
    return f"sha256:{hashed.hexdigest()}"


def digest_text(text: str) -> str:
    return f"sha256:{hashlib.sha256(text.encode('utf-8', 'surrogatepass')).hexdigest()}"


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a file so that a crash leaves the old content or the new, never a part."""
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    if (held := _HELD.get()) is not None:
        held[os.path.abspath(path)] = data  # noqa: PTH100
        return
    with replacing(path) as stream:
        stream.write(data)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A draft, which takes the place of `path` only if the block ends well."""
    draft = path.parent / f".{path.name[:100]}.{secrets.token_hex(4)}.tmp"
    try:
        if _is_stream(path):
            with progress_paused(), path.open("wb") as stream:
                yield stream
            return
        try:
            doing(f"writing {path.name}")
            with draft.open("wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{shown(path)} cannot be written: {error.strerror}",
            "check that its folder exists, may be written to, and has room",
        ) from None


def write_new(texts: Mapping[Path, str]) -> None:
    """Write all these files and their folders, or none. No file is replaced, even one that appears meanwhile."""
    created: list[Path] = []
    try:
        for path, text in texts.items():
            for parent in reversed(path.parents):
                if not parent.is_dir():
                    parent.mkdir()
                    created.append(parent)
            path.touch(exist_ok=False)
            created.append(path)
            write_whole(path, text)
    except BaseException as error:
        for made in reversed(created):
            with suppress(OSError):
                made.rmdir() if made.is_dir() else made.unlink()
        if not isinstance(error, OSError | InputError):
            raise
        fault = (
            f"{shown(path)} cannot be made: {error.strerror}" if isinstance(error, OSError) else str(error)
        )
        raise InputError(
            fault, "nothing was written; name a folder that may be written to and has room"
        ) from None


def _is_stream(path: Path) -> bool:
    """A pipe, or a device such as /dev/stdout: to replace it with a file would break it for everyone."""
    return path.exists() and (not path.is_file() or path.absolute().parent == Path("/dev"))
