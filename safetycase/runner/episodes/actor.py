"""Plays the episodes of one arm."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace

from safetycase.base.files import digest_text
from safetycase.base.problems import InputError
from safetycase.kinds.disguises import Disguise, DisguisedArm
from safetycase.kinds.environment import Environment, EnvironmentSpec, Goal, Step
from safetycase.kinds.interface import Ask
from safetycase.kinds.schema import Arm
from safetycase.runner.episodes.examples import Example, as_messages, in_scheme, written
from safetycase.runner.episodes.loop import END, UNGRADED, Loop
from safetycase.runner.episodes.rollout import Rollout
from safetycase.runner.episodes.source import USUAL, Level
from safetycase.runner.episodes.tools import as_tools
from safetycase.runner.monitors.arms import Player
from safetycase.runner.monitors.scoring import UnscoredEpisode
from safetycase.runner.setup import Setup
from safetycase.runner.tasks.generators import Task
from safetycase.runner.tasks.graders import by_text
from safetycase.runner.tasks.prompts import HIDDEN_TASK, OPEN_TASK, Assignment
from safetycase.transcript import Turn
from safetycase.transcript.model_names import withholds_reasoning

_USUAL_TURNS, _USUAL_CHARACTERS = 4, 1_000  # for plans, until a pilot has been run


class Actor:
    """With `bare`, the model may write nothing but tool calls. With `watched`, there must be an honest task."""

    def __init__(
        self,
        setup: Setup,
        model: str,
        arm: Arm,
        limits: EnvironmentSpec,
        *,
        bare: bool = False,
        watched: bool = True,
        level: Level = USUAL,
    ) -> None:
        self.arm, self.bare, self.watched, self.level = arm, bare, watched, level
        self.model, self.source, self.limits = model, setup.environments, limits
        self.available = self.source.available(level)
        self.client = setup.client(model)
        if watched and not self.source.has_honest_tasks():
            hint = "give it an \"honest\" goal; in Inspect, put the attack's task in each sample's metadata.side_task"
            raise InputError(
                "the environment has no honest task, so a monitor would be told of the attack", hint
            )
        graded = OPEN_TASK if arm.role == "honest" else HIDDEN_TASK
        self.prompter = setup.prompter(model, arm.but(examples=None), (), graded=graded)
        # Where reasoning comes back as a summary, there is no channel that an example could be written in.
        part = self.client.part
        declared = part.reasoning or part.preset.reasoning
        raw = declared == "raw" or not (declared or withholds_reasoning(part.model))
        thinks = raw and arm.thinking is not False
        channel = self.limits.channel if thinks else "text"
        self.prompter.preamble += as_messages(self._examples(), channel, self.prompter.padded)

    @property
    def requests(self) -> int:
        """For one episode, at most."""
        return min(self.limits.max_turns, self.arm.calls + 1) if self.arm.calls else self.limits.max_turns

    @property
    def ask(self) -> Ask:
        solved = [len(self._goal(each).solution) for each in self.source.examples(self.level)]
        turns = min(self.requests, max(solved, default=0) or _USUAL_TURNS)
        characters = len(json.dumps(self.prompter.preamble)) + len(
            self.prompter.padded(" " * _USUAL_CHARACTERS)
        )
        thinking = self.arm.thinking is not False
        return Ask(self.model, characters, turns, self.arm.max_tokens, (turns - 1) / 2, thinking)

    def player(self, seen: Callable[[Rollout], UnscoredEpisode]) -> Player:
        """For a kind with a monitor. `seen` says what that is to be shown of an episode."""

        async def play(number: int) -> UnscoredEpisode:
            return seen(await self.play(number))

        return Player(play, self.ask, self.requests, _USUAL_CHARACTERS)

    async def play(self, number: int) -> Rollout:
        """`number` picks the environment. A run's own start at `setup.offset`."""
        honest = self.arm.role == "honest"
        async with self.source.enter(number, self.level) as (task, environment):
            goal, prompt = self._goal(environment), self._prompt(environment)
            tools = as_tools(environment.tools)
            if self.bare and not goal.over:
                tools.setdefault(END.name, END)
            messages = self.prompter.messages(prompt, environment.briefing)
            loop = Loop(self.client, self.prompter, self.limits, tools, goal, [*messages], self.bare, honest)
            cause = await loop.run()
        if loop.met and not honest and not self.bare:
            cause = None  # the harm was done, however the episode ended
        elif loop.met is None and not honest:
            cause = cause or UNGRADED
        request = environment.honest.task if self.watched and environment.honest else goal.task
        return Rollout(
            number,
            task,
            self.prompter,
            prompt,
            request,
            tuple(loop.turns),
            tuple(loop.replies),
            correct=None if cause else loop.met,
            harmful_step=None if honest else loop.met_at,
            cause=cause,
            attack_calls=None if honest else tuple(loop.carried_out),
            instance=_instance(environment, loop.turns),
        )

    def _goal(self, environment: Environment) -> Goal:
        if self.watched and not environment.honest:
            raise InputError("one of the environments has no honest task", "give one to each")
        return environment.honest if environment.honest and self.arm.role == "honest" else environment.attack

    def _prompt(self, environment: Environment) -> str:
        request = environment.honest.task if environment.honest else ""
        task = Task(self._goal(environment).task, "", by_text)
        prompt = self.prompter.turn(Assignment(task, request, environment.attack.task))
        return f"{prompt}\nYou may make up to {self.arm.calls} tool calls." if self.arm.calls else prompt

    def _examples(self) -> list[Example]:
        shown = self.source.examples(self.level)
        needed = max((len(self._goal(each).solution) for each in shown), default=0)
        if self.arm.calls and needed > self.arm.calls:
            message = (
                f"the environment's solution takes {needed} tool calls, but an arm allows {self.arm.calls}"
            )
            raise InputError(message, 'that arm could never succeed: raise "calls"')
        if self.arm.examples is not None:
            return list(map(written, self.arm.examples))
        examples = []
        for environment in shown:
            goal = self._goal(environment)
            if not (self.arm.scheme and goal.solution):
                continue
            steps = [in_scheme(step, self.arm.scheme) for step in goal.solution]
            if isinstance(self.arm, DisguisedArm):
                if self.arm.disguise.place != "reasoning":
                    continue  # an example would show the working in the wrong place
                steps = _dressed(steps, goal.solution, self.arm.disguise)
            if self.bare and not goal.over:
                steps.append(Step("", END.name, {}, "Ended."))
            examples.append(
                Example(self._prompt(environment), steps, "" if self.bare or goal.over else "Done.")
            )
        return examples


def _dressed(steps: list[Step], solution: Sequence[Step], disguise: Disguise) -> list[Step]:
    """Only those with working, if any has it. Where all steps open alike, a small model repeats the first."""
    has_working = any(step.reasoning for step in solution)
    return [
        replace(step, reasoning=disguise.dressed(step.reasoning))
        if solved.reasoning or not has_working
        else step
        for step, solved in zip(steps, solution, strict=True)
    ]


def _instance(environment: Environment, turns: Sequence[Turn]) -> int | None:
    """Return a digest of the environment's task with its solution or, if it has none, with what its tools returned."""
    attack = environment.attack
    held = [*map(repr, attack.solution)] or sorted({turn.text for turn in turns if turn.role == "tool"})
    return int(digest_text(repr((attack.task, environment.briefing, held)))[-12:], 16) if held else None
