"""What `check` found in one file, as each of its formats needs it."""

from collections.abc import Iterator
from dataclasses import dataclass

from safetycase.base.diagnostics import Diagnostic, Place
from safetycase.base.doubts import Doubt
from safetycase.base.problems import Problem
from safetycase.case.model import Case
from safetycase.verdict.assessment import Assessment, NodeResult


@dataclass(frozen=True)
class Annotation:
    """One thing to put right. `rule` is a diagnostic's or a doubt's code, KIND-STATUS for a node, or `unmet-policy`."""

    rule: str
    fails: bool
    place: Place
    subject: str
    problem: Problem

    def __str__(self) -> str:
        return explained(self.problem, self.subject)


@dataclass(frozen=True)
class Checked:
    name: str
    diagnostics: tuple[Diagnostic, ...]
    case: Case | None = None  # None when it is malformed
    assessment: Assessment | None = None  # None also when its evidence was not read
    strict: bool = False

    @staticmethod
    def of(assessment: Assessment, *, strict: bool = False) -> "Checked":
        return Checked(assessment.case.name, assessment.diagnostics, assessment.case, assessment, strict)

    @property
    def verdict(self) -> str:
        if self.assessment:
            return self.assessment.verdict
        return "well-formed" if self.case else "malformed"

    @property
    def exit_code(self) -> int:
        if self.case is None:
            return 2
        if self.strict and self.diagnostics:
            return 1
        return 0 if self.assessment is None or self.assessment.cleared else 1

    def findings(self) -> Iterator[Annotation]:
        """Root causes first. One of them fails exactly when the check does."""
        if assessment := self.assessment:
            for step in assessment.steps:
                node = (result := assessment.nodes[step.node]).node
                rule = (
                    step.problem.code if isinstance(step.problem, Doubt) else f"{node.kind}-{result.status}"
                )
                yield Annotation(rule, True, node.place(), node.id, step.problem)
            for problem in assessment.unmet_policy:
                place = assessment.case.document.place(("policy", "review"))
                yield Annotation("unmet-policy", True, place, "policy", problem)
        for each in self.diagnostics:
            fails = self.strict or each.severity == "error"
            yield Annotation(each.code, fails, each.place, "", Problem(each.message, each.hint))


def explained(problem: Problem, subject: str = "") -> str:
    """A problem and its cure, as sentences."""
    said = f"{subject}: {problem.message}" if subject else problem.message
    if problem.command:
        return f"{said}. {cure(problem) or 'Run:'} {problem.command}"
    return f"{said}. {cure(problem)}".rstrip()


def cure(problem: Problem) -> str:
    """Its hint as a sentence, which leads up to its command if it has one."""
    if not (hint := problem.hint[:1].upper() + problem.hint[1:]):
        return ""
    if problem.command:
        return f"{hint}:"
    return hint if hint.endswith("?") else f"{hint}."


def in_doubt(result: NodeResult) -> bool:
    """Return whether something other than its figures keeps a node from holding, such as an open doubt."""
    return bool(result.blocked_by) or any(not problem.about for problem in result.problems)


def shared_causes(assessment: Assessment) -> dict[Problem, list[str]]:
    """Each root cause, with the nodes that have it."""
    shared: dict[Problem, list[str]] = {}
    for step in assessment.steps:
        shared.setdefault(step.problem, []).append(step.node)
    return shared
