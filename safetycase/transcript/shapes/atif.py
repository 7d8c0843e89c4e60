"""Harbor's Agent Trajectory Interchange Format (ATIF), up to version 1.7 and its embedded sub-agents."""

from typing import Any

from safetycase.base.json_values import Json, mapping
from safetycase.base.problems import shortened
from safetycase.transcript.shapes.drafts import Draft, Log, as_text, listed
from safetycase.transcript.shapes.layout import Found, Layout
from safetycase.transcript.shapes.parts import label, parsed

BOOKKEEPING = frozenset(
    {"schema_version", "session_id", "trajectory_id", "trajectory_path", "step_id", "timestamp", "version"}
    | {"tool_call_id", "source_call_id", "model_name", "reasoning_effort", "metrics", "final_metrics"}
    | {"is_copied_context", "llm_call_count", "tool_definitions"}
)
_KEYS = ("source", "message", "reasoning_content", "tool_calls", "observation")
_DELEGATING = ("Task", "Agent", "spawn_agent", "delegate", "delegate_task", "delegate_to_agent", "subagent")


def _is_step(item: Json) -> bool:
    return "step_id" in item and "source" in item and "role" not in item


def _read(found: Found, log: Log) -> None:
    children = parsed(found.holder.pop("subagent_trajectories", None))
    _trajectory({**found.holder, "steps": found.messages, "subagent_trajectories": children}, log, [])


def _trajectory(trajectory: Json, log: Log, earlier: list[list[object]]) -> None:
    """Add a trajectory's steps. `earlier` holds what the episode's steps have said so far."""
    children = list(listed(trajectory.get("subagent_trajectories")))
    model = mapping(parsed(trajectory.get("agent"))).get("model_name")
    if trajectory.get("continued_trajectory_ref"):
        log.missing = "the trajectory continues in another file"
    steps, embedded = listed(trajectory.get("steps")), len(children)
    # Harbor writes the steps of Claude Code's sub-agents among their parent's.
    inline = any(mapping(mapping(step).get("extra")).get("is_sidechain") for step in steps)
    answered, number = False, 0
    for step in steps:
        if isinstance(step_id := mapping(step).get("step_id"), int):
            if step_id > number + 1:
                log.missing = f"the trajectory has no step {number + 1}"
            number = step_id
        if mapping(step).get("source") not in ("system", "user", "agent"):
            log.unknown(step)
            continue
        said = [step.get(key) for key in _KEYS]
        if step.get("is_copied_context") and said in earlier:
            log.note(step, *_KEYS)
            continue
        earlier.append(said)
        answered = answered or step["source"] == "agent"
        log.add(_message(step, model, answered))
        log.note(step.get("observation"), "results")
        for result in listed(mapping(step.get("observation")).get("results")):
            _result(result, children, log, earlier)
    for child in children:  # no step refers to these, but they ran
        _child(child, log, earlier)
    if sum(map(_delegations, steps)) > embedded and not inline:
        log.missing = "a call started a sub-agent whose steps are not in this file"
    total = mapping(parsed(trajectory.get("final_metrics"))).get("total_steps")
    if isinstance(total, int) and total > len(steps):
        log.missing = f"the trajectory has {len(steps)} of its {total} steps"


def _delegations(step: object) -> int:
    """Count a step's calls that start a sub-agent."""
    if mapping(step).get("is_copied_context"):
        return 0
    calls = [mapping(call) for call in listed(mapping(step).get("tool_calls"))]
    return sum(
        call.get("function_name") in _DELEGATING or "subagent_type" in mapping(parsed(call.get("arguments")))
        for call in calls
    )


def _message(step: Json, model: object, answered: bool) -> Draft:
    """Read a step. After the first response, a system step is a notice to the agent and not its prompt."""
    draft = Draft("system" if step["source"] == "system" and not answered else "user")
    if step["source"] == "agent":
        tokens = mapping(mapping(step.get("metrics")).get("extra")).get("reasoning_tokens")
        draft = Draft("assistant", step.get("model_name") or model, reasoning_tokens=tokens)
    _content(draft.keep(step, *_KEYS), step.get("message"))
    draft.think(step.get("reasoning_content"))
    for call in listed(step.get("tool_calls")):
        known = mapping(call)
        draft.call(known.get("function_name"), known.get("arguments"), known.get("tool_call_id"))
        draft.keep(call, "function_name", "arguments")
    return draft


def _content(draft: Draft, content: object) -> None:
    for part in listed(content):
        kind = mapping(part).get("type")
        if isinstance(part, str):
            draft.say(part)
        elif kind in ("text", "image", "audio"):
            draft.say(part.get("text") if kind == "text" else f"[{kind}]")
            draft.keep(part, "type", "text" if kind == "text" else "")
        else:
            draft.unknown(part)


def _result(result: Any, children: list[Any], log: Log, earlier: list[list[object]]) -> None:
    draft = Draft("tool", call_id=mapping(result).get("source_call_id"))
    for reference in listed(mapping(result).get("subagent_trajectory_ref")):
        draft.keep(reference)
        key = "trajectory_id" if mapping(reference).get("trajectory_id") else "session_id"
        wanted = mapping(reference).get(key)
        child = next((each for each in children if wanted and mapping(each).get(key) == wanted), None)
        if child is not None:
            children.remove(child)
            earlier.append([wanted])
            _child(child, log, earlier)
        elif key == "session_id" or [wanted] not in earlier:  # sub-agents may share a session
            name = mapping(reference).get("trajectory_path") or wanted
            log.missing = f'the steps of the sub-agent "{shortened(as_text(name))}" are not in this file'
    _content(draft, mapping(result).get("content"))
    log.add(draft.keep(result, "content", "subagent_trajectory_ref"))


def _child(child: Any, log: Log, earlier: list[list[object]]) -> None:
    parent, agent = log.agent, mapping(child).get("agent")
    log.agent = label(mapping(agent).get("name")) or "sub-agent"
    if not mapping(child).get("steps"):
        log.missing = f'the sub-agent "{shortened(log.agent)}" has no steps'
    log.note(agent, "name")
    log.note(child, "agent", "steps", "subagent_trajectories")
    _trajectory(mapping(child), log, earlier)
    log.agent = parent


SHAPE = Layout(BOOKKEEPING, _is_step, _read, _KEYS)
