"""What a case says, apart from how it is written: the same for any layout, order, comment or spelling.

Reviews are bound to digests of these forms, so a change to one would outdate every recorded review.
A key at its default is left out, so that a key which a later release adds changes nothing.
"""

import datetime as dt
import json
import posixpath
import unicodedata
from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import BaseModel

from safetycase.base.files import digest_text
from safetycase.case.evidence_schema import Pattern
from safetycase.case.model import LINKS, Case, Node, Term
from safetycase.measures.expression import Constant, Expression, Name, Tree
from safetycase.measures.requirement import Formula, Requirement
from safetycase.tables.values import fold

Meaning = dict[str, Any]
_CLERICAL = frozenset({"meta", "owner"})  # they are no part of the argument
_UNORDERED = frozenset({"require", "controls", "depends_on", "results", "review"})
_PATHS = frozenset({"eval", "signers"})


def node_meaning(node: Node) -> Meaning:
    meaning = meaning_of(node.spec)
    meaning |= {key: sorted(getattr(node, key)) for key in LINKS if key in meaning}
    if node.let:
        meaning["let"] = {name: str(v) if isinstance(v, Term) else _plain(v) for name, v in node.let.items()}
    return meaning


def heading_meaning(case: Case) -> Meaning:
    return {key: _plain(value) for key in ("title", "note", "url") if (value := getattr(case.spec, key))}


def meaning_of(spec: BaseModel, without: frozenset[str] = frozenset()) -> Meaning:
    meaning = {}
    written = spec.model_fields_set - without
    for key, default in _defaults(type(spec)).items():
        if key in written and (value := getattr(spec, key)) != default:
            plain = _path(value) if key in _PATHS else _plain(value)
            meaning[key] = sorted(plain, key=json.dumps) if key in _UNORDERED else plain
    return meaning


@cache
def _defaults(schema: type[BaseModel]) -> dict[str, Any]:
    """Return the default of each key that has a meaning."""
    fields = schema.model_fields.items()
    return {
        key: field.get_default(call_default_factory=True) for key, field in fields if key not in _CLERICAL
    }


def fingerprint(meaning: object) -> str:
    return digest_text(json.dumps(meaning, sort_keys=True, separators=(",", ":")))


def tree_meaning(tree: Tree) -> Any:
    if isinstance(tree, Name):
        return {"name": fold(tree.name)}
    if isinstance(tree, Constant):
        return tree.value
    return [tree.op, *map(tree_meaning, tree.args)]


def _path(written: str) -> str:
    return posixpath.normpath(written.replace("\\", "/"))


def _plain(value: Any) -> Any:
    match value:
        case str():
            return " ".join(unicodedata.normalize("NFC", value).split())
        case dt.date():
            return value.isoformat()
        case Expression():
            return tree_meaning(value.tree)
        case Requirement():
            return [value.measure, value.op, value.limit]
        case Formula():
            return [value.op, tree_meaning(value.left), tree_meaning(value.right)]
        case Pattern():
            return [value.name, _path(value.path)]
        case BaseModel():
            return meaning_of(value)
        case Mapping():
            return {key: _plain(item) for key, item in value.items()}
        case tuple() | list():
            return [_plain(item) for item in value]
    return value
