"""Chooses what each diagram holds: one tree to a depth, or a whole case split into figures that fit a page."""

from collections import Counter, deque
from dataclasses import dataclass
from itertools import accumulate

from safetycase.base.problems import InputError, shortened, suggest
from safetycase.case.model import Case
from safetycase.report.diagram.layout import Block, Branch, Link, lay_out
from safetycase.report.diagram.shapes import NodeShape, shape_of
from safetycase.verdict.assessment import Assessment

WIDTH, HEIGHT = 740.0, 900.0  # of a figure; on paper its text is then about 7 points or more
_BESIDE = 0.55 * HEIGHT  # of the context beside a node; any more goes below
_SMALL = 4  # a subtree of so few nodes is drawn whole, not in a figure of its own


@dataclass(frozen=True)
class Sheet:
    node: str
    block: Block
    part: int  # from 1; a node with many children takes several sheets
    parts: int


def roots(case: Case) -> list[str]:
    """The top claims, then any node that nothing rests on."""
    used = {below for node_id in case.nodes for below in case.below(node_id)}
    return list(dict.fromkeys([*case.tops, *(node_id for node_id in case.nodes if node_id not in used)]))


def levels(case: Case, root: str | None, depth: int | None) -> dict[str, int]:
    """Each node to draw, with its distance from the start. Context is on the level of what it qualifies."""
    if root is not None and root not in case.nodes:
        raise InputError(f'the case has no node "{shortened(root)}"', suggest(root, case.nodes, "its nodes"))
    found: dict[str, int] = {}
    waiting = deque((start, 0) for start in (roots(case) if root is None else [root]))
    while waiting:
        node_id, level = waiting.popleft()
        if node_id not in found and (depth is None or level <= depth):
            found[node_id] = level
            context = case.nodes[node_id].in_context_of
            waiting.extendleft((each, level) for each in reversed(context))
            waiting.extend((each, level + 1) for each in case.below(node_id) if each not in context)
    return found


class _Grower:
    def __init__(self, assessment: Assessment, lines: int, ids: bool = True) -> None:
        self.ids = ids
        self.case, self.results, self.lines = assessment.case, assessment.nodes, lines
        self.shapes: dict[str, NodeShape] = {}
        # Evidence that is drawn twice must not be taken for two pieces.
        self.uses = Counter(below for node_id in self.results for below in self.case.below(node_id))
        self.opened: set[str] = set()  # nodes whose links are drawn somewhere

    def shape(self, node_id: str) -> NodeShape:
        if node_id not in self.shapes:
            self.shapes[node_id] = shape_of(
                self.results[node_id], self.lines, self.uses[node_id] > 1, ids=self.ids
            )
        return self.shapes[node_id]

    def closed(self, node_id: str, link: Link = "support") -> Branch:
        return Branch(self.shape(node_id), link, folded=bool(self.case.below(node_id)))

    def open(self, branch: Branch) -> None:
        node = branch.shape.result.node
        plain = [each for each in node.in_context_of if not self.case.below(each)]
        heights = accumulate(self.shape(each).height + 8 for each in plain)
        beside = [each for each, height in zip(plain, heights, strict=True) if height <= _BESIDE]
        branch.folded, branch.beside = False, [*map(self.shape, beside)]
        branch.below = [
            *(self.closed(each, "challenge") for each in self.case.defeaters.get(node.id, ())),
            *(self.closed(each, "challenge") for each in node.rebutted_by),
            *(self.closed(each, "context") for each in node.in_context_of if each not in beside),
            *map(self.closed, node.supported_by),
        ]
        self.opened.add(node.id)

    def close(self, branch: Branch) -> None:
        self.opened -= {_id(each) for each in branch.walk() if not each.folded}
        branch.folded, branch.beside, branch.below = bool(self.case.below(_id(branch))), [], []

    def closed_below(self, root: Branch) -> list[Branch]:
        return [each for each in root.walk() if each.folded and _id(each) not in self.opened]

    def grow(self, root: Branch, waiting: list[Branch], most: int = 60) -> bool:
        """Opens these branches and those below, as far as the page allows. Says whether it opened all."""
        whole, rows = True, None
        for branch in waiting:
            if not branch.folded or _id(branch) in self.opened:
                continue
            rows = rows or _rows(lay_out(root, WIDTH))
            self.open(branch)
            block = lay_out(root, WIDTH) if len(root.walk()) <= most else None
            # Siblings that are pushed into different rows no longer read as siblings.
            if block and _fits(block) and rows.items() <= (grown := _rows(block)).items():
                waiting += branch.below
                rows = grown
            else:
                self.close(branch)
                whole = False
        return whole

    def sheets(self, node_id: str) -> list[Branch]:
        head = self.closed(node_id)
        self.open(head)
        parts = [Branch(head.shape, beside=head.beside)]
        # Support first, so that the first part is an overview.
        for child in sorted(
            head.below, key=lambda child: ("support", "context", "challenge").index(child.link)
        ):
            if not self.grow(child, [child], _SMALL):
                self.close(child)
            parts[-1].below.append(child)
            if _fits(lay_out(parts[-1], WIDTH)):
                continue
            if len(parts[-1].below) > 1:
                parts.append(Branch(head.shape, below=[parts[-1].below.pop()]))
            if not _fits(lay_out(parts[-1], WIDTH)):
                self.close(child)
        for part in parts:
            self.grow(part, self.closed_below(part))
        return parts


def _id(branch: Branch) -> str:
    return branch.shape.result.node.id


def _rows(block: Block) -> dict[Branch, int]:
    return {each.branch: each.rows for each, _, _ in block.placed(0, 0) if each.below}


def _fits(block: Block) -> bool:
    extent = block.extent
    return extent.right - extent.left <= WIDTH and extent.bottom <= HEIGHT


def split(assessment: Assessment, *, ids: bool = True) -> list[Sheet]:
    """The overview first; then each subtree that did not fit, in reading order."""
    grower, sheets = _Grower(assessment, lines=8, ids=ids), []
    waiting = roots(assessment.case)[::-1]
    while waiting:
        if (node_id := waiting.pop()) in grower.opened:
            continue
        parts = grower.sheets(node_id)
        sheets += [
            Sheet(node_id, lay_out(part, WIDTH), number, len(parts)) for number, part in enumerate(parts, 1)
        ]
        waiting += reversed([_id(branch) for part in parts for branch in grower.closed_below(part)])
    return sheets


def whole(assessment: Assessment, root: str | None, depth: int | None) -> list[Block]:
    """One tree for each start, however large."""
    grower, level = _Grower(assessment, lines=30), levels(assessment.case, root, depth)
    trees = [grower.closed(start) for start in (roots(assessment.case) if root is None else [root])]
    waiting = list(trees)
    for branch in waiting:
        if branch.folded and _id(branch) not in grower.opened:
            grower.open(branch)
            if level[_id(branch)] == depth:
                kept = [child for child in branch.below if child.link == "context"]
                branch.folded, branch.below = len(kept) < len(branch.below), kept
            waiting += branch.below
    return [lay_out(tree, max(1400, 260 * len(level) ** 0.5)) for tree in trees]
