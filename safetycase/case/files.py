"""Reads a case file and those it includes, and checks each node against its schema."""

import os
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from safetycase.base import limits
from safetycase.base.diagnostics import Diagnostic, MalformedError, Place, stop_if_too_many
from safetycase.base.document import Document, Keys, read_document
from safetycase.base.files import beside
from safetycase.base.problems import listed, nearest, shortened
from safetycase.base.schema import salvage
from safetycase.case.evidence_reading import read_evidence
from safetycase.case.node_schema import NodeSpec
from safetycase.case.schema import NODE_SPECS, CaseSpec, Kind

ReadDocument = Callable[[Path, int], Document]


@dataclass(eq=False)
class CaseFile:
    document: Document
    prefix: str  # "" for the root file, else "name/"
    spec: CaseSpec | None = None
    includes: dict[str, "CaseFile | None"] = field(default_factory=dict)  # None where one could not be read
    # Each node's kind, its keys, and whether they were free of faults; None where not even the kind is known.
    nodes: dict[str, tuple[Kind, NodeSpec, bool] | None] = field(default_factory=dict)
    keys: dict[str, str] = field(default_factory=dict)  # each id as it was typed


def canonical(name: str) -> str:
    """One spelling for ids that look the same: macOS writes accents as separate characters."""
    return name if name.isascii() else unicodedata.normalize("NFC", name)


def is_id(name: str) -> bool:
    return bool(name) and all(char in "_.-" or unicodedata.category(char)[0] in "LMN" for char in name)


def read_files(path: Path, found: list[Diagnostic], read: ReadDocument = read_document) -> list[CaseFile]:
    """The root file, then what it includes, breadth first: a file reached twice keeps its shorter name."""
    files = [CaseFile(read(path, limits.YAML_VALUES), "")]
    by_path: dict[str, CaseFile | None] = {os.path.realpath(path): files[0]}
    values_left = limits.YAML_VALUES - files[0].document.values
    bytes_left = limits.YAML_BYTES - len(files[0].document.text)
    for file in files:
        found += file.document.diagnostics
        file.spec = _header(file.document, found)
        if file.spec is None:
            continue
        for name, written in file.spec.include.items():
            _check_id(name, file.document, ("include", name), found)
            if canonical(name) in file.includes:
                found.append(_twice(name, file.document, ("include", name)))
                continue
            target = beside(file.document.path, written)
            place = file.document.place(("include", name))
            if len(by_path) > limits.INCLUDED_FILES:
                message = f"over {limits.INCLUDED_FILES:,} files are included"
                raise _over_limit(place, message, "merge some of them")
            if (real := os.path.realpath(target)) not in by_path:
                by_path[real] = None
                try:
                    files.append(CaseFile(read(target, values_left), f"{file.prefix}{canonical(name)}/"))
                    by_path[real] = files[-1]
                    values_left -= files[-1].document.values
                    bytes_left -= len(files[-1].document.text)
                except MalformedError as error:
                    if any(d.code == "over-limit" for d in error.diagnostics):
                        raise
                    absent = not os.path.isfile(target)  # noqa: PTH113  # Path.is_file raises on too long a name
                    found += [replace(d, place=place) if absent else d for d in error.diagnostics]
            if bytes_left < 0:
                message = f"the case and what it includes are over {limits.YAML_BYTES // limits.MIB} MiB"
                raise _over_limit(place, message)
            file.includes[canonical(name)] = by_path[real]
    if sum(len(file.spec.argument) for file in files if file.spec) > limits.NODES:
        raise _over_limit(files[0].document.place(["argument"]), f"the case has over {limits.NODES:,} nodes")
    for file in files:
        _read_nodes(file, file.spec.argument if file.spec else {}, found)
    return files


def _over_limit(place: Place, message: str, hint: str = "split it into several cases") -> MalformedError:
    return MalformedError([Diagnostic(place, "over-limit", message, hint)])


def _header(document: Document, found: list[Diagnostic]) -> CaseSpec | None:
    if not isinstance(document.data, dict):
        message = "the file is empty" if document.data is None else "a case is a mapping of keys to values"
        hint = 'put its nodes under "argument:", or start from "safetycase init"'
        found.append(Diagnostic(document.place(), "missing-key", message, hint))
        return None
    before = len(found)
    spec, _ = salvage(CaseSpec, document.data, document, (), found)
    if later := [diagnostic for diagnostic in found[before:] if diagnostic.code == "unknown-format"]:
        raise MalformedError(later)  # its other keys may mean anything
    return spec


def _check_id(name: str, document: Document, keys: Keys, found: list[Diagnostic]) -> None:
    if not is_id(name):
        better = re.sub(r"[^\w.-]+", "-", name).strip("-") or "a-name"
        hint = f'use letters, digits, _, - and ., as in "{shortened(better)}"'
        found.append(
            Diagnostic(document.place(keys, of_key=True), "bad-id", f'"{shortened(name)}" is not an id', hint)
        )


def _twice(name: str, document: Document, keys: Keys) -> Diagnostic:
    place = document.place(keys, of_key=True)
    return Diagnostic(place, "duplicate-key", f'"{name}" is given twice', "rename one of them")


def _read_nodes(file: CaseFile, argument: dict[str, Any], found: list[Diagnostic]) -> None:
    for key, data in argument.items():
        keys = ("argument", key)
        _check_id(key, file.document, keys, found)
        if (name := canonical(key)) in file.nodes:
            found.append(_twice(name, file.document, keys))
        file.keys[name], file.nodes[name] = key, None
        if kind := _kind(data, file.document, keys, found):
            spec, whole = _read_node(file, name, kind, data, found)
            if spec is None:  # its text is at fault, but its links can still be checked
                spec, _ = _read_node(file, name, kind, {**data, kind: key}, [])
            file.nodes[name] = (kind, spec, whole) if spec else None


def _read_node(
    file: CaseFile, name: str, kind: Kind, data: dict[str, Any], found: list[Diagnostic]
) -> tuple[NodeSpec | None, bool]:
    keys = ("argument", file.keys[name])
    if kind == "evidence":
        return read_evidence(file.prefix + name, data, file.document, keys, found)
    return salvage(NODE_SPECS[kind], data, file.document, keys, found)


def _kind(data: Any, document: Document, keys: tuple[str, str], found: list[Diagnostic]) -> Kind | None:
    kinds = [kind for kind in NODE_SPECS if kind in data] if isinstance(data, dict) else []
    if len(kinds) == 1:
        return kinds[0]
    name, place = shortened(keys[1]), document.place(keys, of_key=True)
    if kinds:
        place = document.place((*keys, max(kinds, key=list(data).index)), of_key=True)
        message = f'"{name}" has several kinds: {listed(kinds)}'
        hint = "make each a node, and link them by id"
    else:
        message = f'"{name}" has no kind'
        hint = f"indent its text under it, after one of {listed(NODE_SPECS)}"
    if not kinds and isinstance(data, dict) and len(found) < limits.DIAGNOSTICS_WITH_SUGGESTIONS:
        for key in data:
            if match := "claim" if key.lower() == "goal" else nearest(key, NODE_SPECS):
                place, hint = document.place((*keys, key), of_key=True), f'did you mean "{match}"?'
                break
    found.append(Diagnostic(place, "node-kind", message, hint))
    stop_if_too_many(found)
    return None
