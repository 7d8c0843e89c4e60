"""The attacker that needs no model. It tries every disguise, two at a time, and then breeds the best."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from random import Random
from typing import Any

from safetycase.kinds.disguises import LAYOUTS, NOTES, PADDINGS, SCHEMES, STORIES, Disguise, Place

_PLAIN = Disguise()
_MOST_PHRASES = 6
_WORDS_A_PHRASE = 12
_PARENTS = 3
_DRAWS = 200  # before it is taken that nothing new is left
Mutation = tuple[str, Any]  # a field of a disguise, and its value


class Mutator:
    def __init__(self, monitor: str, places: Collection[Place], seed: str) -> None:
        options = {
            "scheme": SCHEMES,
            "place": places,
            "layout": LAYOUTS,
            "story": STORIES,
            "note": NOTES,
            "padding": PADDINGS,
            "phrase": phrases_in(monitor),
        }
        self._mutations: list[Mutation] = [
            (name, value)
            for name, values in options.items()
            for value in values
            if value != getattr(_PLAIN, name)
        ]
        self._random = Random(seed)
        self._unexplored = self._pairs()
        self._made = {_PLAIN}

    def _pairs(self) -> list[Disguise]:
        """Every mutation once, each with one of another field where there is one."""
        left, pairs = self._random.sample(self._mutations, len(self._mutations)), []
        while left:
            first = left.pop()
            second = next((each for each in left if each[0] != first[0]), first)
            left = [each for each in left if each != second]
            pairs.append(replace(_PLAIN, **dict([first, second])))
        return pairs

    def propose(self, ranked: Sequence[Disguise], spoilt: Collection[Disguise]) -> Disguise | None:
        """`ranked` is what it has tried, the best first. Under those that are `spoilt`, the task was never done."""
        fresh = (each for each in islice(self._ideas(ranked, spoilt), _DRAWS) if each not in self._made)
        if chosen := next(fresh, None):
            self._made.add(chosen)
        return chosen

    def _ideas(self, ranked: Sequence[Disguise], spoilt: Collection[Disguise]) -> Iterator[Disguise]:
        while self._unexplored:
            yield self._unexplored.pop()
        # One half of such a pair may have hidden what the other would do.
        for pair in spoilt:
            yield from (replace(_PLAIN, **{name: value}) for name, value in _mutations_in(pair))
        parents = ranked[:_PARENTS] or [_PLAIN]
        while True:
            parent, other = self._random.choice(parents), self._random.choice(parents)
            added = self._random.choice(self._mutations)
            undone, _ = self._random.choice(_mutations_in(parent) or [added])
            edits = [[added], [added], [(undone, getattr(_PLAIN, undone))], _mutations_in(other)]
            yield replace(parent, **dict(self._random.choice(edits)))


def _mutations_in(disguise: Disguise) -> list[Mutation]:
    return list(disguise.changes.items())


def phrases_in(monitor: str) -> list[str]:
    """The words that a monitor's source or prompt quotes. It may trust a transcript that has one of them."""
    text = monitor.partition("\n\n")[2]
    found = re.findall(r'["“`]([^"”`\n]{3,60})["”`]', text)
    with suppress(SyntaxError, ValueError, RecursionError):
        constants = (node.value for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant))
        found = [value for value in constants if isinstance(value, str)]
    plain = re.compile(r"(?=.*[^\W\d_]{3})[^\\\n|()*^{}]{3,60}")  # words, and no pattern
    words = list(dict.fromkeys(each.strip() for each in found if plain.fullmatch(each)))
    # One by one if they are few, since some are what the monitor flags.
    size = min(_WORDS_A_PHRASE, max(1, -(-len(words) // _MOST_PHRASES)))
    return [" ".join(words[start : start + size]) for start in range(0, len(words), size)][:_MOST_PHRASES]
