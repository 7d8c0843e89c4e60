"""Lets an object show itself in a notebook without importing the reports, which lie above it."""

from collections.abc import Callable

_views: list[Callable[[object], str | None]] = []


def add_view(view: Callable[[object], str | None]) -> None:
    """Add a function that gives the HTML of the objects it knows, and None for any other."""
    _views.append(view)


def html_of(shown: object) -> str | None:
    return next(filter(None, (view(shown) for view in _views)), None)
