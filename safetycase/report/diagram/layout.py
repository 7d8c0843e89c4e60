"""Lays a tree of shapes out as GSN is drawn: context at the side, the rest below, in rows that fit a page.

A general graph layout can neither keep to a page's width nor say how large a drawing will be before making
it, and splitting a case into figures needs both. A node on several paths is repeated, so no line crosses a shape.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from safetycase.report.diagram.canvas import Point
from safetycase.report.diagram.shapes import DIAMOND, NodeShape, bottom_inset, side_inset

Link = Literal["challenge", "context", "support"]
TAB = 17.0  # the height of the tab that says where a node continues
_GAP, _SIDE_GAP, _DROP, _ASIDE = 14.0, 26.0, 34.0, 26.0
_DETAIL = 16  # rectangles that describe the outline of a subtree


@dataclass(eq=False)
class Branch:
    shape: NodeShape
    link: Link = "support"  # to its parent
    beside: list[NodeShape] = field(default_factory=list)
    below: list["Branch"] = field(default_factory=list)
    folded: bool = False  # there is more to it than is drawn here

    def walk(self) -> list["Branch"]:
        """Itself and all below it, level by level."""
        found = [self]
        for branch in found:
            found += branch.below
        return found


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def moved(self, x: float, y: float) -> "Box":
        return Box(self.left + x, self.top + y, self.right + x, self.bottom + y)


class Connector(NamedTuple):
    link: Link
    points: list[Point]
    arrow: bool = False  # at its last point


@dataclass
class Block:
    """A laid-out branch. The middle of its box's top edge is at (0, 0)."""

    branch: Branch
    top: float  # of its own shape, which is level with the middle of those beside it
    boxes: list[Box]
    beside: list[tuple[NodeShape, Point]] = field(default_factory=list)
    below: list[tuple["Block", Point]] = field(default_factory=list)
    lines: list[Connector] = field(default_factory=list)
    rows: int = 1  # of its own children

    @property
    def extent(self) -> Box:
        return _around(self.boxes)

    def placed(self, x: float, y: float) -> Iterator[tuple["Block", float, float]]:
        """Itself and all below it in reading order, each with its place."""
        waiting = [(self, x, y)]
        while waiting:
            block, x, y = waiting.pop()
            yield block, x, y
            waiting += [(child, x + dx, y + dy) for child, (dx, dy) in reversed(block.below)]


Row = list[tuple[Block, float]]


def lay_out(root: Branch, room: float) -> Block:
    """Children that would be wider than `room` go on in further rows."""
    blocks: dict[Branch, Block] = {}
    for branch in reversed(root.walk()):
        block = blocks[branch] = _head(branch)
        if branch.below:
            children = sorted(branch.below, key=lambda child: child.link != "challenge")
            _hang(block, _rows([blocks.pop(child) for child in children], room - 2 * _GAP))
    return blocks[root]


def _around(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def _simplified(boxes: list[Box]) -> list[Box]:
    if len(boxes) <= _DETAIL:
        return boxes
    boxes = sorted(boxes, key=lambda box: box.top)
    return [*boxes[: _DETAIL // 2], _around(boxes[_DETAIL // 2 :])]


def _head(branch: Branch) -> Block:
    """The node with its context."""
    shape = branch.shape
    stack = sum(side.height + 8 for side in branch.beside) - 8
    top, half = max(0, (stack - shape.height) / 2), shape.width / 2
    hanging = TAB + 4 if branch.folded else DIAMOND if shape.undeveloped else 0
    block = Block(branch, top, [Box(-half, 0, half, top + shape.height + hanging)])
    y, level, start = max(0, (shape.height - stack) / 2), top + shape.height / 2, half + _SIDE_GAP
    for side in branch.beside:
        block.beside.append((side, (start + side.width / 2, y)))
        block.boxes.append(Box(half, y, start + side.width, y + side.height))
        turn, middle = half + 8, y + side.height / 2
        middle = level if abs(middle - level) < 5 else middle  # so small a step would look like a flaw
        points = [(half - side_inset(shape), level), (turn, level), (turn, middle), (start, middle)]
        block.lines.append(Connector("context", points, arrow=True))
        y += side.height + 8
    return block


def _rows(children: list[Block], room: float) -> list[Row]:
    """Each child as close to the one before as their outlines allow."""
    rows: list[Row] = []
    taken: list[Box] = []
    for child in children:
        x = max(
            (
                old.right + _GAP - new.left
                for old in taken
                for new in child.boxes
                if old.top < new.bottom + _GAP and new.top < old.bottom + _GAP
            ),
            default=0,
        )
        moved = [box.moved(x, 0) for box in child.boxes]
        span = _around(taken + moved)
        if not rows or span.right - span.left > room:
            rows.append([])
            x, taken, moved = 0, [], child.boxes
        rows[-1].append((child, x))
        taken = _simplified(taken + moved)
    return rows


def _hang(block: Block, rows: list[Row]) -> None:
    """Puts the rows under the node. Further rows are reached by a line down the margin."""
    spans = [_around([child.extent.moved(x, 0) for child, x in row]) for row in rows]
    block.rows = len(rows)
    doubts = [x for child, x in rows[0] if child.branch.link == "challenge"]
    mixed = 0 < len(doubts) < len(rows[0])
    shifts = [(span.left + span.right) / 2 for span in spans]
    if len(rows) == 1:
        shifts = [(rows[0][0][1] + rows[0][-1][1]) / 2]
    if mixed:  # the node stays to the right of its defeaters, so that their lines cross none of its own
        shifts = [shift + max(0, doubts[-1] + _ASIDE - shifts[0]) for shift in shifts]
    left = min(span.left - shift for span, shift in zip(spans, shifts, strict=True)) - _GAP
    right = max(span.right - shift for span, shift in zip(spans, shifts, strict=True)) + _GAP
    y = block.extent.bottom
    # For defeaters, then for the rest: the height of each row's crossbar, and where lines drop from it.
    bars: dict[bool, list[tuple[float, list[float]]]] = {True: [], False: []}
    two_kinds = len({child.branch.link == "challenge" for row in rows for child, _ in row}) == 2
    first = y
    for row, span, shift in zip(rows, spans, shifts, strict=True):
        y += _DROP + 8 * two_kinds
        for against in (True, False):
            chosen = [(child, x - shift) for child, x in row if (child.branch.link == "challenge") == against]
            height = y - (26 if two_kinds and against == mixed else 18)
            bars[against] += [(height, [x for _, x in chosen])] if chosen else []
            for child, x in chosen:
                block.below.append((child, (x, y)))
                block.boxes += [box.moved(x, y) for box in child.boxes]
                block.lines.append(
                    Connector(child.branch.link, [(x, height), (x, y + child.top)], not against)
                )
        y += span.bottom
    level = first + _DROP + 8 * two_kinds
    for against, margin in ((True, left), (False, right)):
        if bars[against]:
            top = level - (26 if two_kinds and against == mixed else 18)
            _join(block, against, bars[against], top, margin, beside_support=two_kinds)
    reach = [x for line in block.lines for x, height in line.points if height > first]
    block.boxes.append(Box(min(reach), first, max(reach), y if len(rows) > 1 else level))
    block.boxes = _simplified([*block.boxes, Box(-_ASIDE, 0, 0, first)])


def _join(
    block: Block,
    against: bool,
    bars: list[tuple[float, list[float]]],
    top: float,
    margin: float,
    *,
    beside_support: bool,
) -> None:
    """Joins the crossbars of one kind to the node. A challenge points up at it."""
    shape = block.branch.shape
    stem = -_ASIDE if against and (beside_support or shape.undeveloped) else 0
    foot = block.top + shape.height - bottom_inset(shape, stem)
    further = [(height, drops) for height, drops in bars if height > top]
    ends = [stem, *(bars[0][1] if bars[0][0] <= top else ()), *([margin] if further else ())]
    lines = [[(min(ends), top), (max(ends), top)]]
    lines += [[(margin, top), (margin, further[-1][0])]] if further else []
    lines += [
        [(margin, height), (max(drops) if against else min(drops), height)] for height, drops in further
    ]
    kind: Link = "challenge" if against else "support"
    block.lines += [Connector(kind, points) for points in lines]
    block.lines.append(Connector(kind, [(stem, top), (stem, foot)], against))
