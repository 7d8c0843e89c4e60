"""Adds up the checks of a judge's labels over the strata of a measure."""

from collections.abc import Sequence
from dataclasses import astuple, replace

from safetycase.verdict.assessment import Bound, CheckedClass, LabelResult


def together(parts: Sequence[Bound]) -> LabelResult | None:
    """Return the sums of the parts' classes, and the widest of the bounds that the judge's labels give."""
    if not (found := [part.labels for part in parts if part.labels]):
        return None
    classes = [each for labels in found for each in labels.classes]
    return replace(
        found[0],
        columns=tuple(dict.fromkeys(name for each in found for name in each.columns)),
        checked=all(each.checked for each in found),
        classes=tuple(
            CheckedClass(
                name, *map(sum, zip(*(astuple(e)[1:] for e in classes if e.name == name), strict=True))
            )
            for name in dict.fromkeys(each.name for each in classes)
        ),
        judge_lower=min(each.judge_lower for each in found),
        judge_upper=max(each.judge_upper for each in found),
        refusal=next((each.refusal for each in found if each.refusal), ""),
    )
