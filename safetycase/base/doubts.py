"""A doubt is an objection that the tool raises by itself. It blocks its node until it is fixed or answered.

Each kind of doubt is a `Rule`, defined beside the function that raises it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pkgutil import iter_modules
from typing import Generic, Literal, TypeVar

from safetycase.base.problems import Problem

Sort = Literal["undeclared", "seen"]
Fact = str | float | None | Sequence[str | float | None]
Subject = TypeVar("Subject")
Finding = TypeVar("Finding")

# The rules of every module that has been imported, by code. `verdict.doubts.catalogue` imports them all.
REGISTERED: dict[str, "Rule"] = {}


@dataclass(frozen=True)
class Rule:
    """One kind of doubt. Defining a rule registers it."""

    code: str  # stable, because cases answer it and scripts match on it
    sort: Sort  # whether the case left something unsaid, or the data show a mistake
    meaning: str  # one sentence
    cure: str  # why it matters and what to do, for `explain`
    example: str = ""  # YAML that shows the fix
    replaces: str = ""  # the code of a lint warning that says the same, and is dropped when this is raised

    def __post_init__(self) -> None:
        if REGISTERED.setdefault(self.code, self) != self:
            raise ValueError(f'two rules have the code "{self.code}"')

    def doubt(self, message: str, hint: str = "", command: str = "", **facts: Fact) -> "Doubt":
        """Create a doubt of this kind. An answer to it covers these `facts`, and lapses when they change."""
        return Doubt(message, hint, command, self.code, rule=self, facts=facts)


@dataclass(frozen=True, kw_only=True)
class Doubt(Problem):
    rule: Rule = field(repr=False)
    facts: Mapping[str, Fact] = field(default_factory=dict, compare=False)
    answered_by: str | None = None  # a defeater that names its code, and that is rebutted or accepted


class Checks(Generic[Subject, Finding]):
    """The functions in one package that look for doubts. Decorate a function with `add` to have it run."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._checks: list[Callable[[Subject], Iterable[Finding]]] = []
        self._loaded = False

    def add(self, check: Callable[[Subject], Iterable[Finding]]) -> Callable[[Subject], Iterable[Finding]]:
        """Register a check. Use this as a decorator."""
        self._checks.append(check)
        return check

    def run(self, subject: Subject) -> Iterator[Finding]:
        """Run every check in the package, in order of module name and then as written."""
        if not self._loaded:
            for module in iter_modules(import_module(self._package).__path__):
                import_module(f"{self._package}.{module.name}")
            self._checks.sort(key=lambda check: check.__module__)
            self._loaded = True
        for check in self._checks:
            yield from check(subject)
