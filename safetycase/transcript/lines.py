"""Sorts the lines of a log, which has a message on each line, into episodes."""

from collections import defaultdict

from safetycase.base.json_values import Json

EPISODE_IDS = (
    *("episode_id", "episode", "transcript_id", "conversation_id"),
    *("session_id", "trace_id", "thread_id"),
)
# These tell apart the episodes that share an id.
_REPEATS = ("epoch", "attempt", "trial", "rollout", "repeat", "seed", "sample", "task")
_CONTENTS = ("content", "parts", "value")


def by_episode(lines: list[Json]) -> list[list[Json]]:
    """Split lines by their episode's id, and then by any other field that marks a new start."""
    id_key = next((name for name in EPISODE_IDS if name in lines[0]), "")
    groups = _grouped(lines, id_key)
    for key, value in lines[0].items():
        if key != id_key and key not in _CONTENTS and isinstance(value, str | int):
            subject = key.lower().removesuffix("id").removesuffix("_idx").removesuffix("_index").rstrip("_")
            named = subject in _REPEATS or (subject == "run" and not id_key)
            groups = [part for group in groups for part in _restarts(group, key, named=named)]
    return groups


def _grouped(lines: list[Json], key: str) -> list[list[Json]]:
    groups = defaultdict(list)
    for line in lines:
        groups[str(line.get(key))].append(line)
    return list(groups.values())


def _restarts(lines: list[Json], key: str, *, named: bool) -> list[list[Json]]:
    """Split lines by a field if each of its values opens with a prompt.

    A field that numbers the exchanges of one conversation does that too. So the field must be `named` as a
    repeat, or else the prompts must be the same.
    """
    parts = _grouped(lines, key)
    prompted = all(
        (part[0].get("role") or part[0].get("from")) in ("system", "user", "human") for part in parts
    )
    if not prompted or all(len(part) == 1 for part in parts):
        return [lines]
    prompts = {repr([part[0].get(name) for name in _CONTENTS]) for part in parts}
    return parts if named or len(prompts) == 1 else [lines]
