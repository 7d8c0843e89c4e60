"""Checks a stranger's bundle. Nothing in it is run, and nothing outside it is read."""

import datetime as dt
import hashlib
import io
import shutil
import stat
import struct
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

from safetycase.base import limits
from safetycase.base.diagnostics import MalformedError
from safetycase.base.files import EscapeError, confined, open_bytes, shown, shown_from
from safetycase.base.problems import InputError, listed, shortened
from safetycase.case.floor import Floor
from safetycase.evidence.cache import Cache
from safetycase.operations.bundle.given import Given, check_given
from safetycase.operations.bundle.manifest import (
    MANIFEST,
    MOST_BYTES,
    SIGNATURE,
    Finding,
    Manifest,
    check_names,
    check_size,
)
from safetycase.operations.bundle.older import contradictions
from safetycase.operations.bundle.scratch import scratch_folder
from safetycase.pipeline import assess, load
from safetycase.records.earlier_formats import judged_by_earlier_rules
from safetycase.records.signatures import bundle_signer
from safetycase.records.stored import read_record
from safetycase.records.withheld import PROJECT, withholding
from safetycase.tables.readers.archive import RATIO, Archive
from safetycase.verdict.assessment import Assessment

_AGAIN = "do not rely on it; ask its sender for a new copy"
_DAMAGE = (zipfile.BadZipFile, struct.error, EOFError, OSError, NotImplementedError, ValueError)


@dataclass(frozen=True)
class Verified:
    """A bundle whose every file is as its manifest says."""

    sha256: str
    manifest: Manifest
    # Today's rules, on the bundle's own day and today. None if they refuse the case of an older bundle.
    then: Assessment | None
    now: Assessment | None
    differences: tuple[str, ...]  # why it does not verify
    signed: bool
    signer: str | None  # if an allowed signer signed it
    given: tuple[Given, ...]
    older: bool  # an earlier release packed it, under other rules
    rule_changes: tuple[str, ...]  # where today's rules judge an older bundle otherwise than it records


def verify(
    path: Path,
    today: dt.date,
    *,
    floor: Floor | None = None,
    keep: Path | None = None,
    name: str = "",
    signers: str | None = None,
    given: Sequence[Path] = (),
) -> Verified:
    """Raises `InputError` unless it is intact. `floor` applies to today's verdict; `keep` gets the files.

    `signers` is the text of an allowed-signers file, and `given` holds texts that were withheld.
    """
    name = name or shown(path)
    if keep and (keep.is_symlink() or (keep.exists() and (not keep.is_dir() or any(keep.iterdir())))):
        raise InputError(f"{shown(keep)} is in use", "name a new or an empty folder")
    with open_bytes(path, MOST_BYTES) as stream, scratch_folder() as folder:
        sha256 = hashlib.file_digest(cast(io.BufferedReader, stream), "sha256").hexdigest()
        try:
            with confined(folder):  # in place of any folder that the caller is confined to
                manifest = _unpack(stream, folder)
            signed, signer = (folder / SIGNATURE).exists(), None
            if signed:
                texts = (
                    (folder / each).read_bytes().decode(errors="replace") for each in (MANIFEST, SIGNATURE)
                )
                signer = bundle_signer(next(texts), next(texts), signers)
            older, then, now = judged_by_earlier_rules(manifest.format), None, None
            try:
                then, now = _judged(manifest, folder / PROJECT, today, floor)
                differences = manifest.finding.differences(Finding.of(then, counts=True))
            except MalformedError as error:
                differences = [f"its case is malformed: {error}"]
                if not older:
                    raise InputError(differences[0], error.problem.hint) from None
        except InputError as error:
            raise InputError(f"{name} is refused: {error}", error.problem.hint) from None
        rule_changes: list[str] = []
        if older:
            rule_changes, differences = differences, list(contradictions(manifest, folder, then))
        if signers is not None and signer is None:
            differences.append("its key is not an allowed signer's" if signed else "it is not signed")
        with withholding(folder / PROJECT / manifest.case) as withheld:
            checked = tuple(each for file in given for each in check_given(file, folder / PROJECT, withheld))
        differences += [f"{each.name} matches no digest in it" for each in checked if each.place is None]
        if keep and not differences:
            try:
                shutil.copytree(folder, keep, dirs_exist_ok=True)
            except OSError:
                raise InputError(
                    f"{shown(keep)} cannot be written", "check that it may be, and has room"
                ) from None
    return Verified(
        sha256, manifest, then, now, tuple(differences), signed, signer, checked, older, tuple(rule_changes)
    )


def _members(stream: BinaryIO) -> tuple[Archive, list[zipfile.ZipInfo]]:
    try:
        archive, members = Archive(stream, "the zip"), zipfile.ZipFile(stream).infolist()
    except _DAMAGE:
        raise InputError("it is not a zip, or it is cut short or damaged", _AGAIN) from None
    check_size(len(members), archive.unpacked)
    if archive.unpacked > max(limits.UNPACKED_BYTES, RATIO * stream.seek(0, io.SEEK_END)):
        raise InputError(f"it unpacks to over the limit of {RATIO} times its size", _AGAIN)
    check_names(member.orig_filename.removesuffix("/") for member in members)
    for member in members:
        if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
            raise InputError(f'"{shortened(member.filename)}" is a link or a device, not a file', _AGAIN)
    return archive, [member for member in members if not member.is_dir()]


def _unpack(stream: BinaryIO, folder: Path) -> Manifest:
    archive, members = _members(stream)
    if MANIFEST not in archive.members:
        raise InputError(f"it has no {MANIFEST}", 'a bundle is made by "safetycase bundle"')
    if archive.members[MANIFEST].file_size > limits.RECORD_BYTES:
        raise InputError(f"its manifest is over the limit of {limits.RECORD_BYTES // limits.MIB} MiB", _AGAIN)
    if archive.unpacked > shutil.disk_usage(folder).free // 2:
        raise InputError(
            f"it unpacks to {archive.unpacked // limits.MIB:,} MiB, more than there is room for",
            "set TMPDIR to a larger disk",
        )
    _extract(archive, MANIFEST, folder)
    if SIGNATURE in archive.members:
        if archive.members[SIGNATURE].file_size > limits.MIB:
            raise InputError("its signature is too large to be one", _AGAIN)
        _extract(archive, SIGNATURE, folder)
    try:
        with shown_from(folder):
            manifest = read_record(Manifest, folder / MANIFEST)
    except InputError as error:
        raise InputError(str(error), _AGAIN if "damaged" in str(error) else error.problem.hint) from None
    sizes = {
        member.filename: member.file_size
        for member in members
        if member.filename not in (MANIFEST, SIGNATURE)
    }
    if missing := manifest.files.keys() - sizes.keys():
        raise InputError(f"it lacks {listed(sorted(missing), 3)}", _AGAIN)
    if extra := sizes.keys() - manifest.files.keys():
        raise InputError(f"its manifest does not list {listed(sorted(extra), 3)}", _AGAIN)
    for name, packed in manifest.files.items():
        if sizes[name] != packed.size or _extract(archive, name, folder) != packed.sha256:
            raise InputError(f"{shortened(name, 200)} is not the file that was packed", _AGAIN)
    if f"{PROJECT}/{manifest.case}" not in manifest.files:
        raise InputError("it does not hold the case that its manifest names", _AGAIN)
    return manifest


def _extract(archive: Archive, name: str, folder: Path) -> str:
    hashed, path = hashlib.sha256(), folder / name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as stream:
            for chunk in archive.chunks(name):
                hashed.update(chunk)
                stream.write(chunk)
    except OSError as error:
        raise InputError(f"{shortened(name)} cannot be unpacked: {error.strerror}", _AGAIN) from None
    return hashed.hexdigest()


def _judged(
    manifest: Manifest, project: Path, today: dt.date, floor: Floor | None
) -> tuple[Assessment, Assessment]:
    try:
        with shown_from(project), confined(project):
            case, cache = load(project / manifest.case), Cache()
            then = assess(case, manifest.as_of, cache=cache)
            same = today == manifest.as_of and floor is None
            return then, then if same else assess(case, today, cache=cache, policy=floor)
    except EscapeError as error:
        hint = "a case can be handed over only if each path in it is relative, and stays inside its project"
        raise InputError(f'its case names a file outside it, "{shortened(str(error), 200)}"', hint) from None
