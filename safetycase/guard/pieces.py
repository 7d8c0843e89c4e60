"""Checks that a streamed message, as the monitor gets it, has each field as a client would join it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from safetycase.base.json_values import Json
from safetycase.models.streams import LABELS, well_formed

_Place = tuple[object, ...]  # the keys and the list positions that lead to a value


class Pieces:
    """Collects the values of a stream's deltas by the place at which a client puts them."""

    def __init__(self) -> None:
        self._values: dict[_Place, list[Any]] = defaultdict(list)
        self._lengths: dict[_Place, int] = defaultdict(int)
        self._in_order = True

    def add(self, value: Any, place: _Place = ()) -> None:
        if isinstance(value, dict):
            for key, each in value.items():
                if not (key == "index" and place and isinstance(place[-1], int)):
                    self.add(each, (*place, key))
        elif isinstance(value, list):
            for each in value:
                self.add(each, (*place, self._position(each, place)))
        elif value is not None and value != "":
            self._values[place].append(value)

    def _position(self, item: Any, place: _Place) -> int:
        index, length = item.get("index") if isinstance(item, dict) else None, self._lengths[place]
        if place == ("tool_calls",):  # their numbering has a check of its own
            return int(index or 0)
        if index is not None and not (type(index) is int and 0 <= index <= length):
            self._in_order, index = False, None  # some clients take it as a position, and others as a name
        position: int = length if index is None else index
        self._lengths[place] = max(length, position + 1)
        return position

    def agree_with(self, message: Json) -> bool:
        """Return whether the message has every value that a client would have, under the same keys."""
        shown = defaultdict(list)
        for keys, value in _leaves(message):
            shown[keys].append(value)
        return self._in_order and all(
            _is_shown(keys := tuple(key for key in place if isinstance(key, str)), pieces, shown[keys])
            for place, pieces in self._values.items()
        )


def _is_shown(keys: tuple[str, ...], pieces: list[Any], shown: list[Any]) -> bool:
    if keys[-1] in LABELS and keys[-1] != "name":  # a client would act on a name that it has doubled
        return all(piece in shown for piece in pieces)
    if all(isinstance(piece, str) for piece in pieces):
        text = "".join(pieces)
        return text in shown or any(isinstance(each, str) and well_formed(text) in each for each in shown)
    # Some clients add numbers up, and others keep the last.
    return (len(pieces) == 1 or not any(pieces)) and pieces[0] in shown


def _leaves(value: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _leaves(each, (*keys, key))
    elif isinstance(value, list):
        for each in value:
            yield from _leaves(each, keys)
    else:
        yield keys, value
