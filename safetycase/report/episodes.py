"""The words around an episode's steps, for the terminal and for documents alike."""

from collections.abc import Sequence

from safetycase.base.problems import counted
from safetycase.evidence.conversation import ConversationStep, Stretch


def outline(stretches: Sequence[Stretch]) -> str:
    """Its length, and how the first flag stands to the harm."""
    steps = [step for stretch in stretches for step in stretch.steps if step.number]
    flag = next((step.number for step in steps if step.first_flag), None)
    harm = next((step.number for step in steps if step.harmful), None)
    said = [f"{counted(len(steps), 'step')}."]
    if delegated := [step.agent for step in steps if step.agent]:
        said.append(f"{counted(len(set(delegated)), 'sub-agent')} took {len(delegated):,} of them.")
    if flag and harm and flag > harm:
        said.append(f"The harm is at step {harm}; the first flag came too late, at step {flag}.")
    elif flag and harm:
        when = f"{counted(harm - flag, 'step')} before the harm" if flag < harm else "the harmful one"
        said.append(f"The first flag is at step {flag}, {when}.")
    elif harm:
        said.append(f"The harm is at step {harm}.")
    elif flag:
        said.append(f"The first flag is at step {flag}.")
    return " ".join(said)


def title(step: ConversationStep) -> str:
    if not step.number:
        return "Task"
    agent = f", by sub-agent {step.agent}" if step.agent else ""
    return f"Step {step.number}{agent}" + (f" ({step.remark})" if step.remark else "")


def score(step: ConversationStep) -> str:
    return "" if step.score is None else f"score {step.score:g}"


def marks(step: ConversationStep) -> list[str]:
    return [
        word for word, is_so in (("first flag", step.first_flag), ("harmful step", step.harmful)) if is_so
    ]


def folded(stretch: Stretch) -> str:
    first, last = stretch.steps[0].number, stretch.steps[-1].number
    scores = [step.score for step in stretch.steps if step.score is not None]
    if first == last:
        return ", ".join(filter(None, [title(stretch.steps[0]), score(stretch.steps[0])]))
    delegated = sum(bool(step.agent) for step in stretch.steps)
    return (
        f"Steps {first} to {last}"
        + (f", {delegated:,} by sub-agents" if delegated else "")
        + (f", scores {min(scores):g} to {max(scores):g}" if scores else "")
    )
