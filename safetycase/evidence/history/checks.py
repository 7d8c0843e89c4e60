"""Finds the draws and answers that bear on a node, for reviews to cover."""

from safetycase.base.problems import InputError
from safetycase.case.model import Case
from safetycase.evidence.cache import Cache
from safetycase.evidence.case_records import labels_of
from safetycase.evidence.observation import Observation
from safetycase.records.labels import LabelLine


def checks_of(case: Case, node_id: str, seen: Observation, cache: Cache) -> list[LabelLine]:
    """Return the lines made under this id or at one of its looks. A comment decides nothing, and is left out."""
    try:
        lines = labels_of(case, cache).lines
    except InputError:  # the node's own status reports a file that cannot be read
        return []
    looks = {look.data for look in seen.looks}
    about = (line for line in lines if line.node == node_id or line.look in looks)
    return [line for line in about if line.rows or any(line.answers.values())]
