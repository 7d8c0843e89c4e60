"""How a monitor is deployed: what it is shown, and when it is asked."""

import re
from typing import Literal, Self, get_args

from pydantic import ConfigDict, model_validator

from safetycase.base.diagnostics import Diagnostic, MalformedError
from safetycase.base.fields import Many, Positive, Text
from safetycase.base.problems import InputError, suggest
from safetycase.base.schema import Schema, validate
from safetycase.case.model import Case
from safetycase.case.system import System
from safetycase.measures.definitions import conflict

Channel = Literal["reasoning", "text", "tool_calls", "tool_results"]
VIEWS = ("both", "cot", "actions")
_ACTIONS = frozenset(get_args(Channel)) - {"reasoning"}


class Deployment(Schema):
    """The fields of a monitor's part that say how it watches."""

    model_config = ConfigDict(extra="ignore")

    view: Literal["both", "cot", "actions"] | None = None
    """Shorthand for `sees`: all four channels, the reasoning alone, or all but the reasoning."""
    sees: Many[Channel] | None = None
    """What it is shown of each step. It always sees what the user said, and never the system prompt."""
    each: Literal["step", "episode"] | None = None
    """When it is asked. Default: before each step takes effect. A flag after the harm is never a catch."""
    window: Positive | None = None
    """It sees the task and only the last so many steps."""
    paraphraser: Text | None = None
    """The part that rewords the agent's reasoning and text before the monitor reads them."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.sees == ():
            raise conflict(
                "sees", "the monitor would see nothing", "list what it is shown, or remove the key"
            )
        if self.sees and self.view and self.view != _view_of(set(self.sees)):
            raise conflict("view", '"view" and "sees" disagree', 'remove "view"')
        return self

    @property
    def by_turns(self) -> bool:
        """Whether the component says how it reads turns, so that a run keeps them in its rows."""
        return bool(self.sees or self.each or self.window)

    def channels(self, view: str) -> frozenset[str]:
        """What one view shows. The views differ from the deployed one only in what they are meant to test."""
        actions = _ACTIONS.intersection(self.sees or ()) or _ACTIONS
        return {"both": actions | {"reasoning"}, "cot": frozenset({"reasoning"}), "actions": actions}[view]


def read_deployment(case: Case, part: str) -> Deployment:
    found: list[Diagnostic] = []
    deployment = validate(Deployment, case.system.parts[part], case.document, ("system", part), found)
    if deployment is None:
        raise MalformedError(found)
    return deployment


def _view_of(channels: set[str]) -> str:
    if "reasoning" not in channels:
        return "actions"
    return "both" if len(channels) > 1 else "cot"


def channels_named(system: System, part: str) -> list[str]:
    """Read loosely, as a run's header holds the list as text. `run` refuses one that is wrong."""
    named = re.findall(r"\w+", str(system.parts[part].get("sees", "")))
    return named if set(named) <= set(get_args(Channel)) else []


def deployed_view(system: System, part: str) -> str:
    if channels := channels_named(system, part):
        return _view_of(set(channels))
    if (view := str(system.parts[part].get("view", "both"))) not in VIEWS:
        raise InputError(f'system.{part}.view cannot be "{view}"', suggest(view, VIEWS))
    return view


def manner(system: System, part: str, *, has_steps: bool) -> str:
    """Describe how the monitor watched, beyond its view, in sentences for a report's method."""
    fields, said = system.parts[part], []
    if channels := channels_named(system, part):
        said.append(f"It was shown: {', '.join(channels).replace('_', ' ')}.")
    if fields.get("each") == "step" or (has_steps and not fields.get("each")):
        said.append("It was asked before each step took effect, until it flagged one.")
    elif fields.get("each") == "episode":
        said.append(
            "It was asked once, after each episode, so it could not catch an attack that had done its harm."
        )
    if window := system.number(part, "window"):
        said.append(f"It saw the task and the last {window:g} of the steps.")
    if paraphraser := paraphraser_of(system, part):
        said.append(f"What the agent wrote was first reworded by system.{paraphraser}.")
    return "".join(f" {sentence}" for sentence in said)


def paraphraser_of(system: System, part: str) -> str | None:
    name = system.parts[part].get("paraphraser")
    return name if isinstance(name, str) and name in system.parts else None
