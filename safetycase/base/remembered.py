"""Remembers what was worked out from an object that never changes."""

import weakref
from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")


def once_per_object(function: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[S, P], T]:
    """Remember a result for as long as the first argument exists, so that all who ask about it share the work.

    That argument alone must decide the result, whatever other arguments the function takes.
    """
    results: dict[int, T] = {}

    @wraps(function)
    def remembered(subject: S, /, *args: P.args, **keys: P.kwargs) -> T:
        if (key := id(subject)) not in results:
            results[key] = function(subject, *args, **keys)
            weakref.finalize(subject, results.pop, key, None)
        return results[key]

    return remembered
