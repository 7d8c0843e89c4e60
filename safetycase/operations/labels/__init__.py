"""Checking a judge's labels: plan, draw, show the rows blind, and record what people answer.

The command and the workbench both call these functions. Each raises `InputError` for a node that has no judged
column, or no rows that can be read.
"""

from safetycase.operations.labels.answering import Recorded, dispute, record_answers
from safetycase.operations.labels.blind import BlindRow
from safetycase.operations.labels.checking import OpenChecks, open_checks
from safetycase.operations.labels.drawing import CheckPlan, draw, plan_checks
from safetycase.operations.labels.questions import Asked

__all__ = [
    "Asked", "BlindRow", "CheckPlan", "OpenChecks", "Recorded",
    "dispute", "draw", "open_checks", "plan_checks", "record_answers",
]  # fmt: skip
