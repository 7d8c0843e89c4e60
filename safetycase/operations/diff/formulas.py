"""How a claim's formulas, and the numbers that they use, differ between two versions of a case."""

from safetycase.base.problems import listed
from safetycase.case.formula_limits import Let, as_limit
from safetycase.case.model import Term
from safetycase.case.numbers import Estimate
from safetycase.measures.requirement import Formula
from safetycase.measures.tally import RATE
from safetycase.operations.diff.changes import Effect, Found, limit_changes
from safetycase.stats.interval import Interval
from safetycase.verdict.formulas.shares import Shape


def formula_changes(old: tuple[Formula, ...], old_let: Let, new: tuple[Formula, ...], new_let: Let) -> Found:
    then = {as_limit(each, old_let): each for each in old}
    now = {as_limit(each, new_let): each for each in new}
    gone = [each for each in then if all(each.measure != other.measure for other in now)]
    come = [each for each in now if all(each.measure != other.measure for other in then)]
    for before, after in zip(gone, come, strict=False):
        rebound = (f"{n} from {old_let[n]} to {v}" for n, v in new_let.items() if old_let.get(n, v) != v)
        how = f'went from "{before.text}" to "{after.text}"' if before.text != after.text else "binds"
        effect = _effect(then.pop(before), old_let, now.pop(after), new_let)
        yield effect, f"its formula {how} {listed(rebound)}".rstrip()
    yield from limit_changes([*then], [*now], "formula")
    for name, value in new_let.items():
        was = old_let.get(name)
        if (
            isinstance(value, Estimate)
            and isinstance(was, Estimate)
            and was.span == value.span
            and was != value
        ):
            yield "unclear", f"its estimate {name} is now by {value.by}, on {value.date}"


def _effect(old: Formula, old_let: Let, new: Formula, new_let: Let) -> Effect:
    """Where only the values of names changed: whether any moved so as to help the formula."""
    if (old.left, old.op, old.right) != (new.left, new.op, new.right):
        return "unclear"
    then, now = ({name: let[name.casefold()] for name in new.names} for let in (old_let, new_let))
    changed = [name for name in now if then[name] != now[name]]
    if any(isinstance(then[name], Term) and not isinstance(now[name], Term) for name in changed):
        return "weakened"  # what was measured is now merely stated
    sides = Shape(new, {name: _span(value) for name, value in now.items()}, frozenset()).sides()
    effects: set[Effect] = set()
    for name in changed:
        was, becomes = _span(then[name]), _span(now[name])
        if isinstance(now[name], Term) or not sides[name]:
            effects.add("unclear")
        elif becomes.upper < was.upper if sides[name] > 0 else becomes.lower > was.lower:
            return "weakened"
        else:
            moved = becomes.upper != was.upper if sides[name] > 0 else becomes.lower != was.lower
            effects.add("strengthened" if moved else "unclear")
    return "strengthened" if effects == {"strengthened"} else "unclear"


def _span(value: Term | Estimate | float) -> Interval:
    if isinstance(value, Term):
        return RATE
    return value.span if isinstance(value, Estimate) else Interval(value, value)
