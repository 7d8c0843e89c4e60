"""The shapes of Goal Structuring Notation, each sized to its text."""

import math
import re
from dataclasses import dataclass
from functools import partial

from safetycase.case.schema import Kind, StepSpec
from safetycase.report.diagram.canvas import INK, MUTED, Canvas, Point, sign, tone
from safetycase.report.diagram.labels import clipped, width, wrap
from safetycase.verdict.assessment import NodeResult
from safetycase.verdict.budget import enough

WIDTH, TEXT, SMALL, LEADING = 150.0, 10.5, 9.5, 13.5
DIAMOND = 14.0  # the height of the mark under an undeveloped node
_LEAN, _CHAMFER = 12.0, 10.0
_WORD = re.compile(r"\b[A-Za-zÀ-ӿ]{2,22}\b")
_ROUND = ("evidence", "assumption", "justification")
_PADDING = {"claim": 14, "strategy": 2 * _LEAN + 6, "context": 20, "defeater": 16}
_WIDER, _TALL = 215.0, 7  # the width of a box whose text would take more lines than this


@dataclass(frozen=True)
class NodeShape:
    result: NodeResult
    width: float
    height: float
    name: str
    lines: tuple[str, ...]
    asides: tuple[str, ...]
    shows_id: bool = True

    @property
    def undeveloped(self) -> bool:
        node = self.result.node
        return isinstance(node.spec, StepSpec) and not node.supported_by


def shape_of(result: NodeResult, most: int, shared: bool = False, *, ids: bool = True) -> NodeShape:
    """`most` limits the lines of its text. A text that does not fit gives way to the node's title.

    The shape is headed by the node's id or, without `ids`, by its kind.
    """
    node, asides = result.node, (*_asides(result), *["shared"] * shared)
    shape, whole = _fitted(result, node.text, asides, most, ids)
    return _fitted(result, node.spec.title, asides, most, ids)[0] if not whole and node.spec.title else shape


def _asides(result: NodeResult) -> tuple[str, ...]:
    if result.evidence and result.evidence.observation.synthetic:
        return ("synthetic",)
    if getattr(result.node.spec, "document", None):
        return ("a judgement",)
    if needed := enough(result.node):
        return ("any one suffices" if needed == 1 else f"any {needed} suffice",)
    return ()


def _fitted(
    result: NodeResult, text: str, asides: tuple[str, ...], most: int, ids: bool
) -> tuple[NodeShape, bool]:
    node, extra = result.node, 2 + len(asides)  # the id above the text, and the status below
    heading = node.id if ids else node.kind.capitalize()
    if node.kind not in _ROUND:
        full = WIDTH if wrap(text, WIDTH - _PADDING[node.kind], TEXT, _TALL)[1] else _WIDER
        lines, whole = wrap(text, full - _PADDING[node.kind], TEXT, most)
        lines = [] if text == heading else lines
        name = clipped(heading, full - _PADDING[node.kind], SMALL, bold=True)
        return NodeShape(
            result, full, (len(lines) + extra) * LEADING + 16, name, (*lines,), asides, ids
        ), whole
    foot = max(width(_status(result), SMALL, bold=True), *(width(aside, SMALL) for aside in ("", *asides)))
    head = min(width(heading, SMALL, bold=True), 122)
    for count in range(1, most + 1):
        half = (count + extra) * LEADING / 2
        ends = max(head, foot) / 2 + 4
        if node.kind == "evidence":
            across = down = max(46, math.hypot(half, ends) + 1, half * 1.3)
        else:
            across = WIDTH / 2 + 4 + max(0, count - 5) * 5
            down = max(half / math.sqrt(1 - (ends / across) ** 2) + 1, half * 1.25)
        lines, whole = wrap(text, partial(_chord, across, down, half), TEXT, count)
        # A shape grows rather than cut an ordinary word.
        if whole and set(_WORD.findall(text)) <= set(_WORD.findall(" ".join(lines))):
            break
    lines = [] if text == heading else lines
    name = clipped(heading, head + 0.1, SMALL, bold=True)
    return NodeShape(result, 2 * across, 2 * down, name, (*lines,), asides, ids), whole


def _chord(across: float, down: float, half: float, line: int) -> float:
    """The room for a line of text in an ellipse, at that line's edge that is furthest from the middle."""
    top = (line + 1) * LEADING - half
    far = min(max(abs(top), abs(top + LEADING)), half)
    return 2 * across * math.sqrt(1 - (far / down) ** 2) - 12


def _status(result: NodeResult) -> str:
    return f"{sign(result.status)} {result.status}"


def outline(canvas: Canvas, kind: Kind, x: float, y: float, w: float, h: float, ink: str, wash: str) -> None:
    """The bare shape, with its top left corner at (x, y)."""
    style = {"stroke_width": 1.2}
    if kind in _ROUND:
        canvas.add("ellipse", cx=x + w / 2, cy=y + h / 2, rx=w / 2, ry=h / 2, fill=wash, stroke=ink, **style)
        if kind != "evidence":
            canvas.text(kind[0].upper(), x + 0.93 * w + 6, y + 0.9 * h + 3, SMALL, ink, bold=True)
    elif kind in ("claim", "context"):
        corner = min(h / 2, 20) if kind == "context" else None
        canvas.add("rect", x=x, y=y, width=w, height=h, rx=corner, fill=wash, stroke=ink, **style)
    else:
        canvas.path(_corners(kind, x, y, x + w, y + h), ink, fill=wash, **style)


def _corners(kind: Kind, left: float, top: float, right: float, bottom: float) -> list[Point]:
    if kind == "strategy":
        lean = min(_LEAN, (bottom - top) / 3)
        return [(left + lean, top), (right, top), (right - lean, bottom), (left, bottom)]
    cut = min(_CHAMFER, (bottom - top) / 4)
    upper = [(left, top + cut), (left + cut, top), (right - cut, top), (right, top + cut)]
    return [*upper, *((x, top + bottom - y) for x, y in reversed(upper))]


def diamond(canvas: Canvas, x: float, y: float, ink: str, wash: str) -> None:
    half = DIAMOND / 2
    canvas.path([(x, y), (x + half, y + half), (x, y + DIAMOND), (x - half, y + half)], ink, fill=wash)


def side_inset(shape: NodeShape) -> float:
    """How far inside its box the outline lies, halfway down its side."""
    return _LEAN / 2 if shape.result.node.kind == "strategy" else 0


def bottom_inset(shape: NodeShape, off_centre: float) -> float:
    """How far above the bottom of its box the outline lies, at this distance from the middle."""
    if shape.result.node.kind not in _ROUND:
        return 0
    return shape.height / 2 * (1 - math.sqrt(1 - (2 * off_centre / shape.width) ** 2))


def draw_shape(canvas: Canvas, shape: NodeShape, middle: float, top: float) -> None:
    result, colours = shape.result, tone(shape.result.status)
    left = middle - shape.width / 2
    outline(canvas, result.node.kind, left, top, shape.width, shape.height, colours.ink, colours.wash)
    rows = [
        (shape.name, SMALL, INK, True),
        *((line, TEXT, INK, False) for line in shape.lines),
        (_status(result), SMALL, colours.ink, True),
        *((aside, SMALL, MUTED, False) for aside in shape.asides),
    ]
    first = top + (shape.height - len(rows) * LEADING) / 2 + 10.3
    for number, (text, size, ink, bold) in enumerate(rows):
        apart = -1.5 if not number else 1.5 if number > len(shape.lines) else 0
        canvas.text(text, middle, first + number * LEADING + apart, size, ink, bold=bold)
