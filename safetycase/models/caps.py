"""Caps on what one call of `run` may spend. A request is sent only if its worst case fits."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from safetycase.base.problems import InputError


class PausedError(InputError):
    """The run stopped short as the user asked, and can go on."""


class Charge(NamedTuple):
    tokens: float = 0
    cost: float = 0


def money(amount: float) -> str:
    """In the currency of the prices, whatever that is."""
    return f"{amount:,.2f}" if amount >= 0.1 or not amount else f"{amount:.2g}"


@dataclass
class Caps:
    most: Charge
    spent: Charge = Charge()  # noqa: RUF009
    held: tuple[Charge, ...] = ()  # the worst case of each request in flight

    @staticmethod
    def of(max_tokens: int | None = None, max_cost: float | None = None) -> "Caps":
        for name, value in (("max_tokens", max_tokens), ("max_cost", max_cost)):
            if value is not None and not 0 <= value < math.inf:
                raise InputError(f"{name} cannot be {value}", "give a number that is not negative")
        return Caps(Charge(*(math.inf if each is None else each for each in (max_tokens, max_cost))))

    @property
    def on_cost(self) -> bool:
        return self.most.cost < math.inf

    @property
    def set(self) -> bool:
        return self.on_cost or self.most.tokens < math.inf

    def hold(self, worst: Charge, part: str) -> bool:
        """False if it must wait for those in flight. Raises `PausedError` if it would not fit even then."""
        if self._fit(worst, *self.held):
            self.held += (worst,)
            return True
        if self.held:
            return False
        if self.spent.tokens + worst.tokens > self.most.tokens:
            option, (most, spent, more) = "--max-tokens", (f"{x.tokens:,.0f}" for x in self._all(worst))
        else:
            option, (most, spent, more) = "--max-cost", (money(x.cost) for x in self._all(worst))
        raise PausedError(
            f"stopped short of {option} {most}: {spent} spent, and the next request could take {more}",
            f"run again to go on. A request counts in full, up to system.{part}.max_tokens, until its reply comes",
        )

    def settle(self, worst: Charge, actual: Charge) -> None:
        place = self.held.index(worst)
        self.held = self.held[:place] + self.held[place + 1 :]
        self.spent = Charge(self.spent.tokens + actual.tokens, self.spent.cost + actual.cost)

    def _all(self, worst: Charge) -> tuple[Charge, Charge, Charge]:
        return self.most, self.spent, worst

    def _fit(self, *charges: Charge) -> bool:
        tokens, cost = map(sum, zip(self.spent, *charges, strict=True))
        return bool(tokens <= self.most.tokens and cost <= self.most.cost)
