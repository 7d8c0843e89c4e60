"""Changes to the shape of an argument, as edits to its file."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from safetycase.base.fields import as_list
from safetycase.base.graph import reachable
from safetycase.base.problems import InputError
from safetycase.case.files import canonical
from safetycase.case.links import TARGETS
from safetycase.case.model import LINKS, Case, Node
from safetycase.case.schema import Kind, StepSpec
from safetycase.workbench.workspace import Edit

_FILLER = frozenset({"a", "an", "the", "is", "are", "of", "to", "in", "on", "that", "and", "it", "its"})


def data_of(node: Node) -> dict[str, Any]:
    data: dict[str, Any] = node.document.data["argument"][node.key]
    return data


def prefix_of(node: Node) -> str:
    return node.id.removesuffix(canonical(node.key))


def written_as(owner: Node, node_id: str) -> str | None:
    """How `owner`'s file names a node; None if it cannot, as that file does not include the other's."""
    for key in LINKS:
        written = dict.fromkeys(as_list(data_of(owner).get(key)))
        if found := dict(zip(getattr(owner, key), written, strict=False)).get(node_id):
            return str(found)
    return node_id.removeprefix(prefix_of(owner)) if node_id.startswith(prefix_of(owner)) else None


def resting_on(case: Case, node_id: str) -> set[str]:
    """Return the node and every node that rests on it."""
    return set(reachable([node_id], case.above))


def new_key(beside: Node, text: str, taken: Collection[str] = ()) -> str:
    """An id from the first words that say something."""
    words = [word for word in re.findall(r"[^\W_]+", canonical(text).casefold()) if word not in _FILLER]
    start = "-".join(words[:3])[:40] or "node"
    used = {*map(canonical, beside.document.data["argument"]), *taken, "null"}
    return next(
        key for n in range(1, len(used) + 2) if (key := start if n == 1 else f"{start}-{n}") not in used
    )


def link_for(parent: Node, kind: Kind) -> str | None:
    """The key under which `parent` lists a node of this kind, if it can have one."""
    if isinstance(parent.spec, StepSpec):
        return next((key for key in ("supported_by", "in_context_of") if kind in TARGETS[key]), None)
    return "rebutted_by" if parent.kind == "defeater" and kind in TARGETS["rebutted_by"] else None


def relinked(node: Node, key: str, names: Sequence[str]) -> list[Edit]:
    """Also keeps `undeveloped` true to its links, and a defeater to one answer."""
    at, was = ("argument", node.key), data_of(node).get(key)
    value = names[0] if len(names) == 1 and not isinstance(was, list) else list(names)
    edits: list[Edit] = [((*at, key), value or None)]
    if key == "supported_by" and isinstance(node.spec, StepSpec):
        edits.append(((*at, "undeveloped"), None if names else "true"))
    if key == "rebutted_by" and names:
        edits.append(((*at, "accepted"), None))
    return edits


def linked(node: Node, key: str, name: str) -> list[Edit]:
    return relinked(node, key, list(dict.fromkeys([*as_list(data_of(node).get(key)), name])))


def unlinked(node: Node, gone: Collection[str]) -> list[Edit]:
    edits = []
    for key in LINKS:
        if dropped := {written_as(node, each) for each in getattr(node, key) if each in gone}:
            edits += relinked(node, key, [n for n in as_list(data_of(node).get(key)) if n not in dropped])
    return edits


def added(parent: Node, kind: Kind, key: str, data: dict[str, Any]) -> list[Edit]:
    """A new node under `parent`, in its file."""
    if kind == "defeater" and parent.kind in TARGETS["challenges"]:
        return [(("argument", key), {**data, "challenges": parent.key})]
    if (link := link_for(parent, kind)) is None:
        raise InputError(f"a {kind} cannot stand under a {parent.kind}", "add it to a claim")
    undeveloped = {"undeveloped": "true"} if kind in ("claim", "strategy") else {}
    return [(("argument", key), data | undeveloped), *linked(parent, link, key)]


def parents_of(case: Case, node: Node) -> list[Node]:
    return [case.nodes[each] for each in case.above(node.id, "supported_by", "in_context_of", "rebutted_by")]


def new_parents(case: Case, node: Node) -> list[Node]:
    """Return the nodes that it can move under. One edit changes one file, which must hold the old link too."""
    parents, inside = parents_of(case, node), case.reach(node.id)
    files = {parent.document for parent in parents} or {node.document}
    return [
        each
        for each in case.nodes.values()
        if each.document in files
        and link_for(each, node.kind)
        and written_as(each, node.id)
        and each.id not in inside
        and each not in parents
    ]


def moved(node: Node, source: Node | None, to: Node) -> list[Edit]:
    """Return the edits that replace the link from `source` with one from `to`. Other links to the node stay."""
    if source and source.document is not to.document:
        raise InputError(
            "those two places are in different files", "choose a place in the same part of the case"
        )
    left = unlinked(source, [node.id]) if source else []
    return [*linked(to, str(link_for(to, node.kind)), str(written_as(to, node.id))), *left]


def going_with(case: Case, node: Node) -> list[Node]:
    """The node, and those of its file that nothing else would use."""
    inside = case.reach(node.id)
    others = [each for each in case.nodes if each not in inside]
    kept = set(reachable(others, lambda each: [b for b in case.below(each) if b != node.id]))
    return [
        each for each in case.nodes.values() if each.id in inside - kept and each.document is node.document
    ]


def removed(case: Case, node: Node) -> list[Edit]:
    gone = {each.id: each for each in going_with(case, node)}
    staying = (each for each in case.nodes.values() if each.id not in gone and each.document is node.document)
    unlinks = [edit for each in staying for edit in unlinked(each, gone)]
    return [*unlinks, *((("argument", each.key), None) for each in gone.values())]
