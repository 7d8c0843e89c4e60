"""What a kind of experiment works with: the system's parts, the tasks, and how many of them to draw."""

import datetime as dt
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeVar

from safetycase.base.problems import InputError
from safetycase.case.model import Case
from safetycase.kinds.experiment import Experiment
from safetycase.kinds.interface import Batch as Batch
from safetycase.kinds.schema import ArmSpec
from safetycase.measures.definitions import Recipe
from safetycase.models.client import Client
from safetycase.models.probes import Feature, arm_feature, check_prefill_offered
from safetycase.models.providers import Part
from safetycase.models.replies import Reply
from safetycase.monitors.components import Components
from safetycase.monitors.scorers import Scorer
from safetycase.records.runs import Header
from safetycase.runner.attempts import Attempt, attempt
from safetycase.runner.episodes.opening import open_source
from safetycase.runner.episodes.source import USUAL, EnvironmentSource
from safetycase.runner.ladder.climb import Climb
from safetycase.runner.ladder.levels import Levels
from safetycase.runner.tasks.generators import Task
from safetycase.runner.tasks.order import Labels, TaskOrder, unit_by_unit
from safetycase.runner.tasks.prompts import ANY_TASK, Assignment, Prompter
from safetycase.runner.tasks.supply import Tasks, open_tasks

T = TypeVar("T")
GENERATED_SAMPLES = 100


@dataclass
class Setup(Components):
    case: Case
    experiment: Experiment
    asked: int | None  # samples, when the file or the command line says
    seed: int
    offset: int
    earlier: Sequence[Header] = field(default=(), kw_only=True)  # of the experiment's runs
    folder: Path | None = field(default=None, kw_only=True)  # the run's, once it has started
    development: tuple[str, ...] = field(default=(), kw_only=True)  # marks of the tasks kept for searches
    pilot: bool = field(default=False, kw_only=True)
    depths: Climb | Levels | None = field(default=None, kw_only=True)  # where a pilot chooses them
    data_date: dt.date | Literal["unknown"] | None = None  # set by a kind whose inputs are older than the run
    pool: int | None = None  # how many tasks or transcripts there are, if there is an end to them
    remarks: list[str] = field(default_factory=list)  # on its inputs, to show before it starts
    until_decided: Recipe | None = None  # how its rows are counted, if it may stop at any task
    order: TaskOrder | None = None  # of such a run's file
    clients: dict[str, Client] = field(default_factory=dict)
    further_features: list[tuple[str, Feature]] = field(default_factory=list, init=False)  # that no arm shows
    _prompters: list[tuple[str, Prompter]] = field(default_factory=list, init=False)

    @property
    def features(self) -> list[tuple[str, Feature]]:
        """Each form of request that the kind has set up, with the part that will get it."""
        found = [*self.further_features]
        for name, prompter in self._prompters:
            feature = arm_feature(
                prompter.preamble,
                thinking=prompter.arm.thinking is not False,
                tools=bool(self.experiment.environment) and name == self.experiment.tested,
                prefill=bool(prompter.arm.prefill),
            )
            found.append((name, feature))
        return [each for each in dict.fromkeys(found) if each[0] in self.clients]

    def part(self, name: str) -> Part:
        if name not in self.experiment.called(self.case.system):
            message = f"the experiment uses system.{name}, a change to which would go unnoticed"
            raise InputError(message, 'list it under "uses", or give its key the type PartName')
        return super().part(name)

    def chat(self, name: str, instruction: str) -> Callable[[str], Awaitable[Reply]]:
        """Sends one text at a time to a part, each in a fresh chat, under its own prompt and this instruction."""
        client, system = self.client(name), "\n\n".join(filter(None, [self.prompt_of(name), instruction]))
        return lambda text: client.chat(
            [{"role": "system", "content": system}, {"role": "user", "content": text}]
        )

    def monitor(
        self, name: str, instruction: str | None = None, scale: tuple[float, float] | None = None
    ) -> Scorer:
        scorer = super().monitor(name, instruction, scale)
        if self.calls(name) and self.part(name).score == "logprobs":
            self.further_features.append((name, Feature(thinking=False, logprobs=True)))
        return scorer

    @cached_property
    def tasks(self) -> Tasks:
        if self.experiment.tasks is None:
            raise InputError("the experiment has no tasks", 'add "tasks"')
        return open_tasks(self.experiment.tasks, self.experiment.path, self.seed, self.in_order)

    @cached_property
    def environments(self) -> EnvironmentSource:
        if self.experiment.environment is None:
            raise InputError("the experiment has no environment", 'add "environment"')
        return open_source(self, self.experiment.environment)

    def in_order(self, items: Sequence[T], labels: Callable[[T], Labels]) -> Sequence[T]:
        """Shuffled tasks or transcripts, in the order to take them. `labels` are the columns that one gives its row."""
        if self.until_decided is None:
            return items
        self.order = unit_by_unit(list(map(labels, items)), self.until_decided, self.seed)
        return [items[place] for place in self.order.places]

    def task(self, number: int) -> Task:
        """The run's task of this number. Each run starts where the one before it ended."""
        return self.tasks.task(self.offset + number)

    def samples(self, available: int | None) -> int:
        """A file's tasks are not asked twice: a repeat would add rows, but no evidence."""
        self.pool = available
        if available is None:
            return self.asked or GENERATED_SAMPLES
        return min(self.asked or available, available)

    @cached_property
    def sizes(self) -> Mapping[str, int]:
        if self.experiment.environment:
            most = self.samples(self.environments.available(USUAL))
        else:
            most = self.samples(self.tasks.available if self.experiment.tasks else None)
        return {name: min(arm.samples or most, most) for name, arm in self.experiment.arms.items()}

    def prompter(
        self, model: str, arm: ArmSpec, examples: Iterable[Assignment], *, graded: Sequence[str] = ANY_TASK
    ) -> Prompter:
        if arm.prefill:
            check_prefill_offered(model, self.part(model))
        prompter = Prompter(
            arm, examples, self.experiment.path, deployed=self.prompt_of(model), graded=graded
        )
        self._prompters.append((model, prompter))
        return prompter

    def solver(self, model: str, arm: str) -> Callable[..., Awaitable[Attempt]]:
        """Puts one task at a time to a part, with the arm's instruction and worked examples."""
        client = self.client(model)
        prompter = self.prompter(model, self.experiment.arms[arm], map(Assignment, self.tasks.examples()))

        def solve(task: Task, *, prompt: str | None = None, bare: bool = False) -> Awaitable[Attempt]:
            return attempt(client, prompter, task, prompt or prompter.turn(Assignment(task)), bare=bare)

        return solve
