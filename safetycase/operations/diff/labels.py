"""How the checks of a judge's labels differ between two versions of a case."""

from collections import defaultdict
from collections.abc import Iterator

from safetycase.base.problems import counted
from safetycase.operations.diff.changes import Difference
from safetycase.operations.diff.node_changes import Pair
from safetycase.records.labels import LabelLine, Labels


def label_changes(pair: Pair) -> Iterator[Difference]:
    for node_id, said in _described(pair.old.labels, pair.new.labels):
        yield Difference("weakened", pair.now(node_id), f"it is no longer on record that {said}")
    for node_id, said in _described(pair.new.labels, pair.old.labels):
        yield Difference("other", pair.now(node_id), said)


def _described(these: Labels, others: Labels) -> Iterator[tuple[str, str]]:
    """Describe the lines that `others` lacks, with one sentence for all that one person did to one node."""
    known, rows = {line.id for line in others.lines}, defaultdict[tuple[str, str], set[str]](set)
    for line in (line for line in these.lines if line.id not in known):
        rows[line.node, _action(line)].update(line.rows, line.answers)
    for (node_id, action), keys in rows.items():
        yield node_id, f"{action} {counted(len(keys), 'row')}"


def _action(line: LabelLine) -> str:
    if line.kind == "draw":
        return "a draw to check its labels took"
    if line.kind == "answers":
        return f"{line.by} checked the labels of"
    return f"{line.by} {'disputed' if any(line.answers.values()) else 'commented on'}"
