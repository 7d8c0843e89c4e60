"""Draws the argument in Goal Structuring Notation."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import groupby

from safetycase.base.problems import shortened
from safetycase.case.schema import Kind
from safetycase.report.diagram.canvas import (
    ACCENT,
    INK,
    MUTED,
    PAPER,
    RULE,
    Canvas,
    Drawing,
    Hotspot,
    sign,
    tone,
)
from safetycase.report.diagram.labels import clipped, width
from safetycase.report.diagram.layout import TAB, Block, Connector, Link
from safetycase.report.diagram.shapes import SMALL, NodeShape, diamond, draw_shape, outline
from safetycase.report.diagram.sheets import Sheet, whole
from safetycase.report.options import Options
from safetycase.stats.rounding import exact_percent
from safetycase.verdict.assessment import Assessment

Tab = Callable[[str], tuple[str, str | None]]  # for a folded node: what its tab says, and what it links to
_MARGIN, _APART = 6.0, 60.0
_KINDS: dict[Kind, str] = {
    "claim": "Claim (goal)",
    "strategy": "Strategy",
    "evidence": "Evidence (solution)",
    "context": "Context",
    "assumption": "Assumption",
    "justification": "Justification",
    "defeater": "Defeater (a doubt)",
}
_LINKS: dict[Link, str] = {
    "support": "Supported by",
    "context": "In context of",
    "challenge": "Challenges, rebuts",
}
_SIGNS = {
    "supported": "Holds",
    "assumed": "Taken on trust",
    "unsupported": "Not established",
    "challenged": "In doubt",
    "refuted": "Fails",
}
_LEGEND = 108.0  # the height of one group


def figures(sheets: list[Sheet], anchors: Mapping[str, str]) -> list[Drawing]:
    """A report's figures. Each node links to its entry, and each tab to the figure where the node goes on."""
    homes: dict[str, int] = {}
    for number, sheet in enumerate(sheets, 1):
        for branch in sheet.block.branch.walk():
            if not branch.folded:
                homes.setdefault(branch.shape.result.node.id, number)

    def tab(here: int, node_id: str) -> tuple[str, str | None]:
        home = homes[node_id]
        return ("drawn twice", None) if home == here else (f"Figure {home}", f"figure-{home}")

    drawings = []
    for number, sheet in enumerate(sheets, 1):
        canvas, extent = Canvas(), sheet.block.extent
        _draw(canvas, sheet.block.placed(_MARGIN - extent.left, _MARGIN), anchors, partial(tab, number))
        size = extent.right - extent.left + 2 * _MARGIN, extent.bottom + 2 * _MARGIN
        top = sheet.block.branch.shape
        under = sheet.node if top.shows_id else shortened(top.result.node.text, 90)
        drawings.append(canvas.drawing(*size, f"The argument under {under}"))
    return drawings


def picture(assessment: Assessment, options: Options) -> Drawing:
    """The argument, or a part of it, as one drawing that stands alone."""
    blocks, canvas, edge = whole(assessment, options.root, options.depth), Canvas(), 20.0
    full = {b.shape.result.node.id for block in blocks for b in block.branch.walk() if not b.folded}
    widths = [block.extent.right - block.extent.left for block in blocks]
    room = max(680, *widths, min(sum(widths), 420 * len(blocks) ** 0.5))
    said = standing(assessment)
    canvas.add("rect", width="100%", height="100%", fill=PAPER)
    canvas.text(clipped(assessment.case.title, room, 15, bold=True), edge, 32, 15, anchor="start", bold=True)
    canvas.text(f"{sign(assessment.verdict)} {said}", edge, 51, 11, tone(assessment.verdict).ink, "start")
    y = 72.0

    def tab(node_id: str) -> tuple[str, None]:
        return "drawn elsewhere" if node_id in full else "more below", None

    starts = {options.root, *assessment.case.tops}
    for used, group in groupby(blocks, lambda block: block.branch.shape.result.node.id in starts):
        if not used:
            canvas.text("Not used by any top claim", edge, y + 12, 11, MUTED, "start", bold=True)
            y += 26
        for number, row in enumerate(_side_by_side(group, room)):
            if number:
                canvas.path([(edge, y), (edge + room, y)], RULE)
                y += edge
            for block, x in row:
                _draw(canvas, block.placed(edge + x, y), {}, tab)
            y += max(block.extent.bottom for block, _ in row) + edge
    if options.legend:
        canvas.path([(edge, y), (edge + room, y)], RULE)
        y += _legend(canvas, edge, y + 10, room) + edge
    return canvas.drawing(room + 2 * edge, y, f"{assessment.case.title}. {said}")


def _side_by_side(blocks: Iterable[Block], room: float) -> list[list[tuple[Block, float]]]:
    """Separate trees in centred rows, well apart, so that they do not read as one."""
    rows: list[list[tuple[Block, float]]] = []
    ends: list[float] = []
    for block in blocks:
        left, _, right, _ = block.extent
        if not rows or ends[-1] + _APART + right - left > room:
            rows.append([])
            ends.append(-_APART)
        rows[-1].append((block, ends[-1] + _APART - left))
        ends[-1] += _APART + right - left
    return [[(block, x + (room - end) / 2) for block, x in row] for row, end in zip(rows, ends, strict=True)]


def standing(assessment: Assessment) -> str:
    """The verdict, for a diagram that travels without its report."""
    confidence = exact_percent(assessment.confidence)
    said = f"The case is {assessment.verdict} at {confidence} confidence, as of {assessment.as_of}."
    said += " It uses synthetic evidence." if assessment.rests_on.synthetic else ""
    return f"{said} Its policy is not met." if assessment.unmet_policy else said


def svg_picture(assessment: Assessment, options: Options) -> str:
    return f"{picture(assessment, options).svg}\n"


def legend(room: float) -> Drawing:
    canvas = Canvas()
    height = _legend(canvas, 2, 2, room)
    return canvas.drawing(room, height, "The meaning of the shapes, arrows and signs")


def _draw(
    canvas: Canvas, placed: Iterable[tuple[Block, float, float]], anchors: Mapping[str, str], tab: Tab
) -> None:
    for block, x, y in placed:
        for line in block.lines:
            _line(canvas, line._replace(points=[(x + dx, y + dy) for dx, dy in line.points]))
        shape = block.branch.shape
        _node(canvas, shape, x, y + block.top, anchors)
        foot = y + block.top + shape.height
        if block.branch.folded:
            _tab(canvas, x, foot, *tab(shape.result.node.id))
        elif shape.undeveloped:
            diamond(canvas, x, foot, tone(shape.result.status).ink, PAPER)
        for side, (dx, dy) in block.beside:
            _node(canvas, side, x + dx, y + dy, anchors)


def _node(canvas: Canvas, shape: NodeShape, x: float, y: float, anchors: Mapping[str, str]) -> None:
    node, anchor = shape.result.node, anchors.get(shape.result.node.id)
    spot = Hotspot(anchor, x - shape.width / 2, y, shape.width, shape.height) if anchor else None
    with canvas.link(spot, **{"class": "node", "data-id": node.id}):
        named = f"{node.id}: " if shape.shows_id else ""
        canvas.add("title", f"{named}{node.kind}, {shape.result.status}. {shortened(node.text, 400)}")
        draw_shape(canvas, shape, x, y)


def _tab(canvas: Canvas, x: float, y: float, text: str, target: str | None) -> None:
    across, ink = width(text, SMALL) + 14, ACCENT if target else MUTED
    with canvas.link(Hotspot(target, x - across / 2, y, across, TAB + 4) if target else None):
        canvas.path([(x, y), (x, y + 4)], ink)
        canvas.add("rect", x=x - across / 2, y=y + 4, width=across, height=TAB - 1, fill=PAPER, stroke=ink)
        canvas.text(text, x, y + 15.5, SMALL, ink)


def _line(canvas: Canvas, line: Connector) -> None:
    dashes = "4 3" if line.link == "challenge" else None
    if len(set(line.points)) > 1:
        canvas.path(line.points, MUTED, stroke_dasharray=dashes)
    if not line.arrow:
        return
    (from_x, from_y), (x, y) = line.points[-2:]
    length = math.hypot(x - from_x, y - from_y)
    dx, dy = (x - from_x) / length, (y - from_y) / length
    head = [(x - 9 * dx - 4 * dy, y - 9 * dy + 4 * dx), (x, y), (x - 9 * dx + 4 * dy, y - 9 * dy - 4 * dx)]
    canvas.path(head, MUTED, fill={"support": MUTED, "context": PAPER}.get(line.link))


def _legend(canvas: Canvas, left: float, top: float, room: float) -> float:
    """Four groups, side by side or two by two. Returns its height."""
    shapes, across = [*_KINDS.values(), "Undeveloped"], 4 if room >= 660 else 2
    places = []
    for group, labels in enumerate((shapes[:4], shapes[4:], [*_LINKS.values()], [*_SIGNS.values()])):
        x, y = left + group % across * min(room / across, 190), top + group // across * _LEGEND
        for number, label in enumerate(labels):
            places.append((x, y + number * _LEGEND * 0.75 / max(len(labels) - 1, 3)))
            canvas.text(label, x + 48, places[-1][1] + 14, 10.5, INK, "start")
    spots = iter(places)
    for kind, (x, y) in zip(_KINDS, spots, strict=False):
        inset = 8 if kind == "evidence" else 0
        outline(canvas, kind, x + inset, y, 36 - 2 * inset, 20, MUTED, PAPER)
    x, y = next(spots)
    diamond(canvas, x + 18, y + 3, MUTED, PAPER)
    for link, (x, y) in zip(_LINKS, spots, strict=False):
        _line(canvas, Connector(link, [(x, y + 10), (x + 36, y + 10)], arrow=True))
    for status, (x, y) in zip(_SIGNS, spots, strict=True):
        canvas.add("rect", x=x + 12, y=y + 1, width=24, height=18, fill=tone(status).wash)
        canvas.text(sign(status), x + 24, y + 14, 12, tone(status).ink, bold=True)
    return 4 // across * _LEGEND
