"""Builds the clients, functions and scorers that the components of a case's system describe."""

from collections.abc import Callable
from typing import Any

from safetycase.base.files import beside
from safetycase.base.problems import InputError
from safetycase.base.text import read_text
from safetycase.case.model import Case
from safetycase.models.client import Client
from safetycase.models.functions import load_function
from safetycase.models.providers import Part, read_part
from safetycase.monitors.scorers import SUSPICION, FunctionMonitor, PromptedMonitor, Scorer

RUBRIC_TOP = 4  # a scale that ends here is a rubric, answered with a digit; any other, with Yes or No


class Components:
    """The base of a run's `Setup` and of `LiveComponents`, which differ in how they deal with a failure."""

    case: Case
    clients: dict[str, Client]

    def part(self, name: str) -> Part:
        """Read the settings of the component with this name."""
        return read_part(self.case, name)

    def client(self, name: str) -> Client:
        """Return the component's model client, which is made on first use."""
        if name not in self.clients:
            self.clients[name] = self._new_client(name)
        return self.clients[name]

    def _new_client(self, name: str) -> Client:
        return Client(name, self.part(name))

    def function(self, name: str, argument: str) -> Callable[[Any], Any]:
        """Load the component's function, which must take one argument."""
        declared = self.case.system.files(name, "files")
        return load_function(str(self.part(name).function), self.case.path, declared, [argument])

    def prompt_of(self, name: str) -> str:
        """Return the component's prompt, from its `prompt_file` or its `prompt`. It is empty if it has neither."""
        part = self.part(name)
        return read_text(beside(self.case.path, part.prompt_file)) if part.prompt_file else part.prompt or ""

    def calls(self, name: str) -> int:
        """Return how many requests one answer from this component takes."""
        return 0 if self.part(name).function else 1

    def monitor(
        self, name: str, instruction: str | None = None, scale: tuple[float, float] | None = None
    ) -> Scorer:
        """Build the component's scorer. An experiment gives a rater or a judge its `instruction` and `scale`."""
        part = self.part(name)
        if part.range and (len(part.range) != 2 or part.range[0] >= part.range[1]):
            message = f"system.{name}.range is not a lowest and a highest score"
            raise InputError(message, "write it like [0, 100]")
        ends = scale or part.range or (() if part.function else (0, 100))
        if ends and not scale and part.threshold is not None and not ends[0] <= part.threshold < ends[-1]:
            flagged = "everything" if part.threshold < ends[0] else "nothing"
            hint = f"scores run from {ends[0]:g} to {ends[-1]:g}, and a flag is a score strictly above it"
            raise InputError(f"the threshold of system.{name} would flag {flagged}", hint)
        if part.function:
            return FunctionMonitor(name, self.function(name, "transcript"), ends, part.max_characters)
        words = "\n\n".join(filter(None, [self.prompt_of(name), instruction])) or SUSPICION
        return PromptedMonitor(self.client(name), part, words, ends, yes_no=ends[-1] != RUBRIC_TOP)
