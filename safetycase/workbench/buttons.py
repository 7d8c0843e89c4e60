"""The buttons of a problem: its actions, each with its words and its address."""

from collections.abc import Sequence
from typing import NamedTuple

from flask import url_for

from safetycase.base import actions
from safetycase.base.doubts import Doubt
from safetycase.base.files import digest_text
from safetycase.base.problems import Problem, listed, shortened
from safetycase.case.evidence_schema import ExperimentEvidence, ResultsEvidence, UnsourcedEvidence
from safetycase.case.guard_evidence import GuardLogEvidence
from safetycase.verdict.assessment import NodeResult


class Button(NamedTuple):
    label: str
    address: str


def mark_of(problem: Problem) -> str:
    """Return what names a problem in an address. It changes when the problem does."""
    return digest_text(f"{problem.code} {problem.message}")[-12:]


def actions_of(result: NodeResult, problem: Problem) -> list[actions.Action]:
    """Return the problem's own actions, or else those that suit its node. Any doubt can be answered too."""
    found = list(problem.actions or _general(result, problem))
    if actions.ChangeSettings() in found and isinstance(result.node.spec, ResultsEvidence):
        # When the rows and the system disagree, the wrong rows may have been chosen.
        found.insert(found.index(actions.ChangeSettings()), actions.CorrectMeasure())
    return list(dict.fromkeys([*found, *([actions.Answer()] if isinstance(problem, Doubt) else [])]))


def _general(result: NodeResult, problem: Problem) -> list[actions.Action]:
    found: list[actions.Action] = []
    if isinstance(result.node.spec, UnsourcedEvidence):
        found.append(actions.AddSupport())
    if result.node.kind == "defeater":
        found.append(actions.Answer())
    if isinstance(result.node.spec, ExperimentEvidence):
        found.append(actions.PlanRun())
    if any(each.labels for each in result.measures.values()):
        found.append(actions.CheckLabels())
    if isinstance(result.node.spec, ResultsEvidence) and result.measures:
        # More samples or newer ones are no correction of what is counted.
        corrects = isinstance(problem, Doubt) or problem.code == "no-rows"
        return [*found, actions.CorrectMeasure() if corrects else actions.Change(), actions.ReadRows()]
    return [*found, actions.Change()]


def buttons(result: NodeResult, problem: Problem) -> list[Button]:
    return [
        Button(label_of(action, result), _address(action, result, problem, number))
        for number, action in enumerate(actions_of(result, problem))
    ]


class Group(NamedTuple):
    problems: list[Problem]
    buttons: list[Button]


def grouped(result: NodeResult, problems: Sequence[Problem]) -> list[Group]:
    """Put together the problems that share a button, so that no button is offered twice."""
    found: list[tuple[list[Problem], dict[object, tuple[Button, Problem]]]] = []
    for problem in problems:
        members = [problem]
        offered: dict[object, tuple[Button, Problem]] = {}
        if problem in result.problems:
            for action, button in zip(actions_of(result, problem), buttons(result, problem), strict=True):
                # One answer covers every doubt of one kind.
                offered[button.address if action == actions.Answer() else action] = button, problem
        sharing = [n for n, (_, others) in enumerate(found) if others.keys() & offered.keys()]
        for number in reversed(sharing):
            earlier, others = found.pop(number)
            members = [*earlier, *members]
            offered = others | {key: each for key, each in offered.items() if key not in others}
        found.insert(sharing[0] if sharing else len(found), (members, offered))
    return [Group(members, _told_apart(members, list(offered.values()))) for members, offered in found]


def _told_apart(problems: list[Problem], offered: list[tuple[Button, Problem]]) -> list[Button]:
    """Return the buttons, with the number of its problem on each that reads like another. Those come last."""
    labels = [button.label for button, _ in offered]
    return [
        button
        if labels.count(button.label) == 1
        else button._replace(label=f"{button.label} ({problems.index(problem) + 1})")
        for button, problem in sorted(offered, key=lambda each: labels.count(each[0].label) > 1)
    ]


def label_of(action: actions.Action, result: NodeResult) -> str:
    match action:
        case actions.UseAsTask("row"):
            return "Count each row as a different task"
        case actions.UseAsTask("independent"):
            return "Count every sample as independent"
        case actions.UseAsTask(column):
            return f"Use {_quoted(column)} as the task"
        case actions.JudgeEach(column):
            return f"Judge each {_quoted(column)} by itself"
        case actions.KeepOnly(column, value, spellings):
            also = f" (also written {listed(map(_quoted, spellings), 3)})" if spellings else ""
            return f"Keep only the rows whose {_quoted(column)} is {_quoted(value)}{also}"
        case actions.KeepAllRows():
            return "Remove that filter"
        case actions.TreatAsUnknown(column, values):
            marks = listed(("blank" if each is None else _quoted(each) for each in values), 3)
            return f"Treat the rows whose {_quoted(column)} is {marks} as unknown"
        case actions.RealValues(column):
            return f"Say which values of {_quoted(column)} are real"
        case actions.RealRange(column):
            return f"Give the scale of {_quoted(column)}"
        case actions.HonestValues(column):
            return f"Say which {_quoted(column)} is honest work"
        case actions.CountAsAttack(_, value):
            return f"Count {_quoted(value)} as an attack"
        case actions.GivenByJudge(column):
            return f"Say that a model gave {_quoted(column)}"
        case actions.Pin(needs_reason, node):
            if node:
                return "Say why the earlier answer still holds"
            return "Record a reason" if needs_reason else "Pin it to today’s files and system"
        case actions.Withdraw():
            return "Withdraw that run, with a reason"
        case actions.CheckLabels():
            return "Have people check the labels"
        case actions.PlanRun():
            return "Plan a new run"
        case actions.AddSupport() if result.node.kind == "evidence":
            return "Add results or a document"
        case actions.AddSupport():
            return "Support it with evidence"
        case actions.Answer():
            return "Answer the doubt"
        case actions.Review():
            return "Go to the review"
        case actions.Change():
            renews = result.node.kind == "evidence" and result.status in ("stale", "inconclusive", "failed")
            typed_in = result.measures and not isinstance(
                result.node.spec, ExperimentEvidence | GuardLogEvidence
            )
            return "Enter newer results" if renews and typed_in else f"Change the {result.node.kind}"
        case actions.AddSource():
            return "Give it results or a document"
        case actions.CorrectMeasure():
            return "Correct the measure"
        case actions.ChangeSettings():
            return "Correct the description of the system"
        case actions.ReadRows():
            return "Read the rows"


def _quoted(text: str) -> str:
    return f"“{shortened(text, 40)}”"


def _address(action: actions.Action, result: NodeResult, problem: Problem, number: int) -> str:
    node = result.node.id
    match action:
        case actions.CheckLabels():
            return url_for("checks.start", node=node)
        case actions.PlanRun():
            return url_for("runs.experiments")
        case actions.AddSupport() if result.node.kind == "evidence":
            return url_for("evidence.add", node=node)
        case actions.AddSupport():
            return url_for("evidence.add", under=node)
        case actions.AddSource():
            return url_for("evidence.add", node=node)
        case actions.CorrectMeasure():
            return url_for("fixes.correct", node=node)
        case actions.Answer():
            doubt = problem.code if isinstance(problem, Doubt) else None
            return url_for("answers.answer", node=node, doubt=doubt)
        case actions.Review():
            return url_for("review.decide")
        case actions.Change():
            return url_for("argument.edit", node=node)
        case actions.ChangeSettings():
            return url_for("argument.settings")
        case actions.ReadRows():
            return url_for("episodes.listing", node=node)
    return url_for("fixes.fix", node=node, problem=mark_of(problem), choice=number)
