"""Each figure and its margin in two versions of a case, and which margins have shrunk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from safetycase.base.problems import listed
from safetycase.case.evidence_schema import EvidenceSpec, requirements_of
from safetycase.operations.diff.changes import Difference
from safetycase.operations.diff.node_changes import Pair
from safetycase.verdict.assessment import NodeResult
from safetycase.verdict.margins.erosion import moved, worsened
from safetycase.verdict.margins.margin import Margin, Reading, margin_of, seen_words


@dataclass(frozen=True)
class Figure:
    node: str
    require: str  # as the new version writes it
    old: Margin | None
    new: Margin | None

    @property
    def shrunk(self) -> bool:
        return bool(self.old and self.new and self.new.distance < self.old.distance - 1e-12)

    @property
    def remeasured(self) -> bool:
        """Whether the data differ. If they do not, only a limit, a stated number or α has moved the margin."""
        return bool(self.old and self.new and _data(self.old) != _data(self.new))


def _data(margin: Margin) -> list[object]:
    def counts(reading: Reading) -> object:
        bound = reading.bound
        if not reading.counted:
            return bound.lower, bound.upper
        levels = {level: (each.count, each.total) for level, each in bound.levels.items()}
        return bound.count, bound.total, bound.unknown, bound.units, bound.lost, bound.estimate, levels

    return [counts(each) for each in margin.readings.values()]


def _margins(result: NodeResult) -> dict[str, tuple[object, Margin | None]]:
    """Return each requirement's margin by its text, with what it limits. Evidence that cannot be used has none."""
    found: dict[str, tuple[object, Margin | None]] = {}
    if isinstance(spec := result.node.spec, EvidenceSpec):
        usable = result.evidence and result.evidence.usable
        judged = {each.requirement: margin_of(each) for each in result.requirements if usable}
        found = {
            each.text: ((each.measure, each.at_most), judged.get(each)) for each in requirements_of(spec)
        }
    for each in result.formulas:
        found[each.formula.text] = (frozenset(each.formula.names), each.formula.at_most), margin_of(each)
    return found


def _paired(pair: Pair) -> Iterator[tuple[NodeResult | None, NodeResult]]:
    before = {pair.now(node_id): result for node_id, result in pair.old.assessment.nodes.items()}
    return ((before.get(node_id), result) for node_id, result in pair.new.assessment.nodes.items())


def figures_of(pair: Pair) -> Iterator[Figure]:
    for old, new in _paired(pair):
        earlier = _margins(old) if old else {}
        for text, (subject, margin) in _margins(new).items():
            alike = (each for other, each in earlier.values() if other == subject)
            before = earlier[text][1] if text in earlier else next(alike, None)
            if before or margin:
                yield Figure(new.node.id, text, before, margin)


def margin_changes(pair: Pair, figures: Sequence[Figure]) -> Iterator[Difference]:
    for figure in figures:
        if figure.old and figure.new and figure.remeasured:
            yield from _remeasured(figure, figure.old, figure.new)
        elif figure.old and not figure.new:
            said = f'the margin of "{figure.require}" was {figure.old.distance_words}, and is now unknown'
            yield Difference("unclear", figure.node, said)
    for old, new in _paired(pair):
        if old:
            yield from _horizons(old, new)


def _remeasured(figure: Figure, old: Margin, new: Margin) -> Iterator[Difference]:
    subject = f'the margin of "{figure.require}"'
    shrunk = f"{subject} has shrunk from {old.distance_words} to {new.distance_words}"
    # A looser limit must not hide a worse result, so both are held to the new one.
    if worse := worsened(replace(old, limit=new.limit), new):
        still = ", although it is still met" if new.outcome == "met" else ""
        said = (
            shrunk if figure.shrunk else f'{listed(worse)} has moved towards the limit of "{figure.require}"'
        )
        yield Difference("weakened", figure.node, said + still)
    elif figure.shrunk:
        cause = "chance or a smaller sample" if old.limit == new.limit else "the new limit"
        yield Difference("unclear", figure.node, f"{shrunk}, which {cause} could explain")


def _horizons(old: NodeResult, new: NodeResult) -> Iterator[Difference]:
    """A model's reach can grow below the one level that a rate is required at, which leaves that margin as it was."""
    required = {each.requirement.measure for each in new.requirements}
    for name, after in new.measures.items():
        before = old.measures.get(name)
        if (
            after.is_horizon
            and name not in required
            and before
            and moved(Reading(before, 1), Reading(after, 1))
        ):
            said = f"its {name} has risen: from {seen_words(before)} to {seen_words(after)}"
            yield Difference("unclear", new.node.id, said)
