"""From a path to a `Case`, or to every problem that keeps it from being one."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from os import PathLike
from pathlib import Path

from safetycase.base.diagnostics import Diagnostic, MalformedError, errors
from safetycase.base.document import read_document
from safetycase.case.files import ReadDocument, read_files
from safetycase.case.horizon_rates import resolve_horizon_rates
from safetycase.case.links import link
from safetycase.case.lint import lint
from safetycase.case.model import LINKS, Case
from safetycase.case.overrides import overrides
from safetycase.case.system import System


def load_case(path: str | PathLike[str], read: ReadDocument = read_document) -> Case:
    """Raises `MalformedError`. `read` lets the files come from somewhere other than the disk."""
    found: list[Diagnostic] = []
    files = read_files(Path(path), found, read)
    root = files[0]
    if root.spec is None:
        raise MalformedError(found)
    system = System(root.spec.system, root.document.path)
    nodes = link(files, system, found)
    found += resolve_horizon_rates(nodes, read)
    defeaters = defaultdict(list)
    for node in nodes.values():
        for target in node.challenges:
            defeaters[target].append(node.id)
    used = {target for node in nodes.values() for target in (*node.supported_by, *node.rebutted_by)}
    case = Case(
        root.document,
        root.spec,
        system,
        nodes,
        order=(),
        tops=tuple(node.id for node in nodes.values() if node.kind == "claim" and node.id not in used),
        defeaters={target: tuple(ids) for target, ids in defeaters.items()},
        files=tuple(file.document.path for file in files),
        overrides=tuple(overrides(files)),
    )
    try:
        order = TopologicalSorter({node_id: case.below(node_id) for node_id in nodes}).static_order()
        case = replace(case, order=tuple(order))
    except CycleError:
        found += _cycles(case)
    found += lint(case, linked=not errors(found))
    if "policy" in root.document.data and "policy" not in root.spec.model_fields_set:
        found = [each for each in found if each.code != "no-expiry"]  # an echo of the fault in the policy
    if errors(found):
        raise MalformedError(found)
    return replace(case, diagnostics=tuple(sorted(set(found))))


def _cycles(case: Case) -> Iterator[Diagnostic]:
    """One loop from each knot of nodes that rest on each other."""
    import networkx as nx  # it takes a quarter of a check to import, and a sound case has no need of it

    nodes = case.nodes
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_edges_from((node_id, below) for node_id in nodes for below in case.below(node_id))
    position = {node_id: index for index, node_id in enumerate(nodes)}
    for knot in nx.strongly_connected_components(graph):
        here = min(knot, key=position.__getitem__)
        if len(knot) == 1 and not graph.has_edge(here, here):
            continue
        edges = nx.find_cycle(graph.subgraph(knot), here)
        loop = [here := edges[0][0], *(edge[1] for edge in edges)]
        # A challenge is written on the defeater, against the direction of the loop.
        owner, target = (here, loop[-2]) if loop[-2] in nodes[here].challenges else (loop[-2], here)
        key = next(key for key in LINKS if target in getattr(nodes[owner], key))
        shown = " -> ".join(loop if len(loop) <= 8 else [*loop[:4], "...", *loop[-3:]])
        place = nodes[owner].place(key, getattr(nodes[owner], key).index(target))
        yield Diagnostic(place, "cycle", f'"{here}" rests on itself: {shown}', "remove one of these links")
