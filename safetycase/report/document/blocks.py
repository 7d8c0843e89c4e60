"""The parts of a report, free of any format. HTML and PDF set the same blocks, so they say the same things.

A template tells them apart by `type`. Every string in them is plain text, except a drawing's `svg`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from safetycase.evidence.conversation import ConversationStep, Passage
from safetycase.evidence.observation import Example
from safetycase.report import episodes
from safetycase.report.diagram.canvas import Drawing, sign, tone


class _Typed:
    @property
    def type(self) -> str:
        return self.__class__.__name__.lower()


@dataclass(frozen=True)
class Span(_Typed):
    text: str
    # An "item" is a link that looks like plain text, for a whole statement in the opening.
    style: Literal["plain", "strong", "muted", "code", "digest", "id", "item"] = "plain"
    target: str | None = None  # an anchor in the report
    url: str | None = None  # only ever http or https


@dataclass(frozen=True)
class Badge(_Typed):
    """A status, by sign and word as well as by colour."""

    text: str
    sign: str
    tone: str

    @staticmethod
    def of(status: str, text: str | None = None) -> "Badge":
        return Badge(status if text is None else text, sign(status), tone(status).name)


Inline: TypeAlias = str | Span | Badge | Drawing
Rich: TypeAlias = Sequence[Inline]


@dataclass(frozen=True)
class Paragraph(_Typed):
    text: Rich
    style: Literal["plain", "aside", "warning"] = "plain"


@dataclass(frozen=True)
class Heading(_Typed):
    text: str


@dataclass(frozen=True)
class Facts(_Typed):
    rows: Sequence[tuple[str, Rich]]


@dataclass(frozen=True)
class Table(_Typed):
    head: Sequence[Inline]  # may be empty
    widths: Sequence[float]  # in proportion
    rows: Sequence[Sequence[Rich]]
    minor: Sequence[int] = ()  # rows that subdivide the one above


@dataclass(frozen=True)
class Gauge(_Typed):
    """A requirement in words, beside its bound drawn against its limit."""

    badge: Badge
    title: Rich
    detail: Rich
    drawing: Drawing | None


@dataclass(frozen=True)
class Figure:
    drawing: Drawing
    caption: Rich
    anchor: str | None = None


@dataclass(frozen=True)
class Plots(_Typed):
    figures: Sequence[Figure]
    wide: bool = False  # each takes the whole width, and not half of it


@dataclass(frozen=True)
class Diagrams(_Typed):
    figures: Sequence[Figure]
    legend: Drawing
    narrow_legend: Drawing


@dataclass(frozen=True)
class StepShown:
    title: str
    score: str
    marks: Sequence[str]
    harmful: bool
    passages: Sequence[Passage]


@dataclass(frozen=True)
class Steps:
    """A part of an episode. One that is `folded` goes by those words, and a page can open it."""

    folded: str
    steps: Sequence[StepShown]


@dataclass(frozen=True)
class Transcript(_Typed):
    place: str
    why: str
    fields: Sequence[tuple[str, str]]
    outline: str = ""
    conversation: Sequence[Steps] = ()
    anchor: str = ""

    @staticmethod
    def of(example: Example, anchor: str = "") -> "Transcript":
        def shown(step: ConversationStep) -> StepShown:
            return StepShown(
                episodes.title(step), episodes.score(step), episodes.marks(step), step.harmful, step.passages
            )

        parts = [
            Steps(episodes.folded(stretch) if stretch.folded else "", [shown(step) for step in stretch.steps])
            for stretch in example.conversation
        ]
        outline = episodes.outline(example.conversation) if parts else ""
        return Transcript(example.place, example.why, example.fields, outline, parts, anchor)


@dataclass(frozen=True)
class Entry(_Typed):
    """All that the report says of one node."""

    anchor: str
    id: str
    kind: str
    badge: Badge
    title: str | None
    text: str
    blocks: Sequence["Block"]
    cause: str = ""  # why it has its status, in a word that a reader would search for


@dataclass(frozen=True)
class Section(_Typed):
    anchor: str
    number: str
    title: str
    blocks: Sequence["Block"]
    appendix: bool = False
    repeats_summary: bool = False  # the long summary says all of it, so pages that hold that leave it out


Block: TypeAlias = (
    Paragraph | Heading | Facts | Table | Gauge | Plots | Diagrams | Transcript | Entry | Section
)


@dataclass(frozen=True)
class Lapse:
    """What a page says in place of its verdict when it is opened after `last_day`."""

    last_day: str
    headline: str
    text: str


@dataclass(frozen=True)
class Verdict:
    badge: Badge
    meaning: Rich
    warnings: Sequence[Rich]
    facts: Sequence[tuple[str, Rich]]
    lapses: Sequence[Lapse]


@dataclass(frozen=True)
class Report:
    title: str
    byline: str
    as_of: str
    version: str
    verdict: Verdict
    # Each starts with the verdict's facts, so that a template which knows nothing of those still shows them.
    summary: Sequence[Block]
    short_summary: Sequence[Block]  # for pages that cannot hold the other
    sections: Sequence[Section]


def joined(parts: Sequence[Inline], separator: str = ", ") -> list[Inline]:
    return chained([[part] for part in parts], separator)


def chained(runs: Sequence[Rich], separator: str = "\n") -> list[Inline]:
    return [part for run in runs for part in (separator, *run)][1:]
