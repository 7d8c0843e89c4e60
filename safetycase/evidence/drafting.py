"""Declarations as a user would write them."""

import json
import math
import re
from collections.abc import Iterable

from safetycase.base.text import printable
from safetycase.stats.interval import Interval

_PLAIN = re.compile(r"[^\W\d][\w./-]*( [\w./-]+)*")
_NOT_TEXT = ("null", "true", "false", "yes", "no", "on", "off", "y", "n")


def flow(text: str) -> str:
    """Text as YAML reads it back, inside brackets too."""
    if _PLAIN.fullmatch(text) and text.lower() not in _NOT_TEXT:
        return text
    return json.dumps(text, ensure_ascii=printable(text) != text)


def values_text(values: Iterable[str]) -> str:
    return f"[{', '.join(map(flow, values))}]"


def range_text(span: Interval | None) -> str:
    ends = (span.lower, span.upper) if span else ()
    return f"[{', '.join('null' if math.isinf(end) else f'{end:g}' for end in ends) or 'LOWEST, HIGHEST'}]"
