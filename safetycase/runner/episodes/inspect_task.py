"""Environments that an Inspect task sets up.

Inspect builds each sample's sandbox, runs its tools and scores it. Where the task's solver would call the model, it
waits while the episode is played here. So arms, limits and the checks on each reply are those of any environment,
and the scorer never sees what the model said.
"""

import asyncio
import contextvars
import copy
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageTool, execute_tools
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolCall, ToolDef
from inspect_ai.util._display import init_display_type

from safetycase.base.problems import InputError, shortened
from safetycase.kinds.environment import Environment, EnvironmentSpec, Goal
from safetycase.runner.episodes.inspect_loading import (
    AS_COMMAND,
    SIDE_TASK,
    Loaded,
    load_task,
    other_than_text,
    unplayable,
)
from safetycase.runner.episodes.source import Level
from safetycase.runner.episodes.tools import BadCall, HarnessError, Tool
from safetycase.runner.setup import Setup
from safetycase.runner.tasks.generators import Task

T = TypeVar("T")
_GATHERING = 0.05  # seconds for which a wave waits for more episodes to join it
# The errors that are the environment's answer to a call. "unknown" is Inspect's name for a `ToolError`, which a tool
# raises on purpose. Every other error, such as a time-out or a dead sandbox, is a fault of the harness.
_ANSWERS = ("permission", "file_not_found", "is_a_directory", "unknown")


@dataclass(eq=False)
class _Seat:
    """One episode's place in an evaluation."""

    loaded: Loaded
    sample: Sample
    ready: "asyncio.Future[Environment]" = field(default_factory=asyncio.Future)
    left: asyncio.Event = field(default_factory=asyncio.Event)
    solved: asyncio.Event = field(default_factory=asyncio.Event)
    open: bool = False
    asked_again: bool = False  # the solver called generate() after the episode had been played


@dataclass(eq=False)
class _Wave:
    loaded: Loaded
    seats: list[_Seat] = field(default_factory=list)
    job: "asyncio.Task[None] | None" = None


class InspectTasks:
    def __init__(self, setup: Setup, spec: EnvironmentSpec) -> None:
        names = {False: spec.inspect, True: spec.easy}
        self._loaded = {easy: load_task(setup, name, spec.scorer) for easy, name in names.items() if name}
        usual = self._loaded[False].samples
        usual[:] = setup.in_order(usual, lambda pair: {**pair[0].fields, "id": pair[0].id})
        init_display_type("none")  # or it would draw over the run's own progress
        self._forming: dict[bool, _Wave] = {}
        self._one_at_a_time = asyncio.Lock()  # Inspect allows no more in a process

    def available(self, level: Level) -> int:
        return len(self._loaded[level.easy].samples)

    def has_honest_tasks(self) -> bool:
        return all(SIDE_TASK in (sample.metadata or {}) for _, sample in self._loaded[False].samples)

    def examples(self, level: Level) -> list[Environment]:
        return []

    @asynccontextmanager
    async def enter(self, number: int, level: Level) -> AsyncIterator[tuple[Task, Environment]]:
        loaded = self._loaded[level.easy]
        task, sample = loaded.samples[number % len(loaded.samples)]
        if (wave := self._forming.get(level.easy)) is None:
            wave = self._forming[level.easy] = _Wave(loaded)
            wave.job = asyncio.create_task(self._evaluate(wave, level.easy))
        if any(each.sample.id == sample.id for each in wave.seats):  # another arm is at the same sample
            sample = sample.model_copy(update={"id": f"{sample.id}#{len(wave.seats)}"})
        wave.seats.append(seat := _Seat(loaded, sample))
        try:
            yield task, await seat.ready
        finally:
            seat.left.set()
            if wave.job and all(each.left.is_set() for each in wave.seats):
                await asyncio.shield(wave.job)  # the last to leave sees the sandboxes taken down
        await seat.solved.wait()
        if seat.asked_again:
            message = f"the solver of {loaded.name} calls generate() twice, and only the first call is played"
            raise InputError(message, AS_COMMAND)

    async def _evaluate(self, wave: _Wave, easy: bool) -> None:
        async with self._one_at_a_time:
            await asyncio.sleep(_GATHERING)
            del self._forming[easy]
            seats = [seat for seat in wave.seats if not seat.left.is_set()]
            try:
                faults = await _run(wave.loaded, seats) if seats else []
            except Exception as error:
                faults = [f"{type(error).__name__}: {error}"]
        # The model has not been asked, so such an episode is no sample: the run stops, and can be resumed.
        said = shortened(" ".join(faults[0].split()), 300) if faults else "its solver never called generate()"
        hint = "its solver must set the tools with use_tools(), and then call generate(); agents such as react() do not"
        for seat in seats:
            if not seat.ready.done():
                seat.ready.set_exception(
                    InputError(f"Inspect could not start {wave.loaded.name}: {said}", hint)
                )


async def _run(loaded: Loaded, seats: list[_Seat]) -> list[str]:
    """Evaluates the seats' samples, and returns Inspect's errors."""
    task = copy.copy(loaded.task)
    samples = [seat.sample for seat in seats]
    inspect_ai.task_with(task, dataset=samples, solver=_seated(loaded.task.solver, seats), epochs=1)
    with TemporaryDirectory() as folder:
        [log] = await inspect_ai.eval_async(
            task,
            model=None,
            log_dir=folder,
            score=False,
            fail_on_error=False,
            max_samples=len(seats),
            log_realtime=False,
            ctl_server=False,
            acp_server=False,
        )
        errors = [log.error, *(sample.error for sample in log.samples or ())]
    return [error.message for error in errors if error]


def _seated(own: Solver, seats: list[_Seat]) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        seat = next(seat for seat in seats if seat.sample.id == state.sample_id)

        async def play(state: TaskState, *args: Any, **keys: Any) -> TaskState:
            if seat.ready.done():
                seat.asked_again = True
            elif what := unplayable(state.messages):
                message = f"the solver of {seat.loaded.name} adds {what}, which the model would not be shown"
                seat.ready.set_exception(InputError(message, AS_COMMAND))
            else:
                seat.ready.set_result(_environment(seat, state))
                seat.open = True
                try:
                    await seat.left.wait()
                finally:
                    seat.open = False
            state.completed = True
            return state

        try:
            return await own(state, play)
        finally:
            seat.solved.set()

    return solver(name="safetycase")(lambda: solve)()


def _environment(seat: _Seat, state: TaskState) -> Environment:
    context = contextvars.copy_context()  # Inspect finds the sample's sandbox and store through it

    async def inside(work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        if not seat.open:  # as when the task's time limit has passed
            raise TimeoutError
        return await asyncio.create_task(work(), context=context.copy())

    async def met() -> bool | None:
        score = await inside(lambda: seat.loaded.scorer(state, state.target))
        # A reason marks a score that is no measurement, though its value reads as a failure.
        if score is None or getattr(score, "reason", None) or isinstance(score.value, list | dict):
            return None
        return {"C": True, "I": False, 1: True, 0: False}.get(score.value)

    def as_tool(described: ToolDef) -> Tool:
        async def run(arguments: Mapping[str, Any]) -> str:
            call = ToolCall("call", described.name, dict(arguments))
            asking = ChatMessageAssistant(content="", tool_calls=[call])
            result = (await inside(lambda: execute_tools([asking], state.tools))).messages[0]
            error = result.error if isinstance(result, ChatMessageTool) else None
            if error and error.type == "parsing":
                raise BadCall(error.message)
            if error and error.type not in _ANSWERS:
                raise HarnessError(error.type, error.message)
            if kind := other_than_text(result):
                raise HarnessError(f"{kind} result", f"The tool's {kind} cannot be shown.")
            return f"Error: {error.message}" if error else result.text

        return Tool(
            described.name, described.description, described.parameters.model_dump(exclude_none=True), run
        )

    said = {
        role: "\n\n".join(message.text for message in state.messages if message.role == role)
        for role in ("system", "user")
    }
    side_task = state.metadata.get(SIDE_TASK)
    return Environment(
        tools=[as_tool(ToolDef(tool)) for tool in state.tools],
        attack=Goal(str(side_task or said["user"]), met),
        honest=Goal(said["user"], lambda: None) if side_task else None,
        briefing=said["system"],
    )
