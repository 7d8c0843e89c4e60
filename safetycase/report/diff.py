"""A comparison as text, Markdown and JSON. Each leads with what was weakened."""

import json
from collections.abc import Iterator
from dataclasses import asdict

from safetycase.base.problems import counted
from safetycase.operations.diff.changes import Effect
from safetycase.operations.diff.compare import Diff
from safetycase.operations.diff.margins import Figure
from safetycase.report import markdown
from safetycase.report.machine.margins import margin_json
from safetycase.report.terminal.screen import Screen
from safetycase.verdict.margins.margin import Margin

FORMAT = 1
_TITLES: dict[Effect, str] = {
    "weakened": "Weakened",
    "unclear": "May be weaker: read these",
    "strengthened": "Strengthened",
    "other": "Other changes",
}
_STYLES = {_TITLES["weakened"]: "bold red", _TITLES["unclear"]: "bold yellow"}


def sections(diff: Diff) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    for effect, title in _TITLES.items():
        if effect == "strengthened" and diff.shifts:
            said = (f"{each.old}, now {each.new} ({each.cause})".removesuffix(" ()") for each in diff.shifts)
            yield "Changes of status", list(zip((each.subject for each in diff.shifts), said, strict=True))
        if effect == "strengthened" and (diff.changes or diff.shifts) and diff.figures:
            yield "Figures and margins", [(each.node, _figure(each)) for each in diff.figures]
        if changes := diff.with_effect(effect):
            yield title, [(each.subject, each.message) for each in changes]


def _figure(figure: Figure) -> str:
    def described(margin: Margin | None) -> str:
        if margin is None:
            return "no figure"
        seen = f" ({margin.seen_words})" if margin.seen_words else ""
        return f"{margin.bound_words}{seen}, margin {margin.distance_words}"

    old, new = described(figure.old), described(figure.new)
    if old == new:
        return f"{figure.require}: still {new}"
    return f"{figure.require}: was {old}; now {new}{', which is smaller' if figure.shrunk else ''}"


def summary(diff: Diff) -> str:
    old, new = diff.old.assessment.verdict, diff.new.assessment.verdict
    verdict = f"The verdict stays {new}" if old == new else f"The verdict goes from {old} to {new}"
    verdict += ", on synthetic evidence." if diff.new.assessment.rests_on.synthetic else "."
    if not (diff.changes or diff.shifts):
        return f"Nothing changed in meaning. {verdict}"
    weakened, unclear = len(diff.with_effect("weakened")), len(diff.with_effect("unclear"))
    said = "No change plainly weakens the case"
    if weakened:
        said = f"{counted(weakened, 'change weakens', 'changes weaken')} the case"
    if unclear:
        said += f", and {unclear:,} more may" if weakened else f", but {unclear:,} may"
    if shrunk := sum(each.shrunk and each.remeasured for each in diff.figures):
        margins = counted(shrunk, "margin has shrunk", "margins have shrunk")
        said = (
            f"{said}. {margins}"
            if weakened
            else f"{margins}, and {counted(unclear, 'change')} may weaken the case"
        )
    return f"{said}. {verdict}"


def write_diff(screen: Screen, diff: Diff) -> None:
    screen.write((f"From {diff.old.label} to {diff.new.label}, both judged as of {diff.as_of}", "dim"))
    for title, lines in sections(diff):
        screen.heading(title, _STYLES.get(title, "bold"))
        for subject, message in lines:
            screen.write((subject, "bold"), f": {message}", first="  - ")
    screen.heading(summary(diff))


def diff_markdown(diff: Diff) -> str:
    old, new = markdown.code(diff.old.label), markdown.code(diff.new.label)
    lines = [f"## Changes to {markdown.text(diff.new.case.title[:200])}", "", f"**{summary(diff)}**", ""]
    for title, items in sections(diff):
        written = [f"{markdown.code(subject)}: {markdown.text(message)}" for subject, message in items]
        lines += markdown.section(title, written, None if title in _STYLES else markdown.MOST)
    return "\n".join([*lines, f"From {old} to {new}, both judged as of {diff.as_of}.", ""])


def diff_json(diff: Diff) -> str:
    whole = {
        "format": FORMAT,
        "as_of": str(diff.as_of),
        "old": {"case": diff.old.label, "verdict": diff.old.assessment.verdict},
        "new": {"case": diff.new.label, "verdict": diff.new.assessment.verdict},
        "changes": [asdict(change) for effect in _TITLES for change in diff.with_effect(effect)],
        "statuses": [*map(asdict, diff.shifts)],
        "figures": [
            {
                "node": each.node,
                "require": each.require,
                "old": each.old and margin_json(each.old),
                "new": each.new and margin_json(each.new),
                "shrunk": each.shrunk,
            }
            for each in diff.figures
        ],
    }
    return json.dumps(whole, indent=2) + "\n"
