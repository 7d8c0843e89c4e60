"""Finds misspelt keys in the components of a system.

A component may have fields of the user's own, so an unknown key is no error in itself. A key that is very close to one
that the tool reads is an error, because the setting would be ignored and another system would be measured.
"""

from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any

from safetycase.base.diagnostics import Diagnostic
from safetycase.base.problems import shortened
from safetycase.case.model import Case

_READ_OF_ANY = ("model", "function", "threshold", "files", "prompt_file")
# These mean something only where one of the first three above makes the component a model or a monitor.
_SETTINGS = (
    "provider", "served_as", "base_url", "api_key_env", "concurrency", "timeout", "retry_for", "price", "temperature",
    "top_p", "max_tokens", "seed", "reasoning_effort", "reasoning", "reasoning_off", "extra_body", "prompt",
    "examples", "score", "range", "max_characters", "synthetic", "view", "sees", "each", "window", "paraphraser",
)  # fmt: skip
KEYS = (*_READ_OF_ANY, *_SETTINGS)
# Words that are close to a key, and have a meaning of their own. Like the next table, they are written without "_".
_OTHER_WORDS = frozenset(
    {
        "mode",
        "modes",
        "modal",
        "topk",
        "topa",
        "topn",
        "scope",
        "store",
        "core",
        "cores",
        "scorer",
        "speed",
        "feed",
    }
    | {"need", "seen", "sets", "fees", "reach", "review", "provides", "provided", "seeded", "ranger", "tiles"}
)
_OTHER_NAMES = {
    "windowsize": "window",
    "windowlength": "window",
    "temp": "temperature",
    "maxchars": "max_characters",
}


def misspelt_keys(case: Case) -> Iterator[Diagnostic]:
    for component, fields in case.system.parts.items():
        for written, meant in misspellings(fields):
            yield Diagnostic(
                case.document.place(("system", component, written), of_key=True),
                "unknown-key",
                f'"{shortened(written)}" is not a key of system.{component}, so it would have no effect',
                f'did you mean "{meant}"? If it is a field of your own, put it under "meta"',
            )


def misspellings(fields: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Return each misspelt key with its right spelling. Beside the right key, a similar one is the user's own."""
    meant = {written: key for written in fields if (key := _key_meant(written))}
    is_called = not {*meant.values()}.isdisjoint(_READ_OF_ANY[:3])
    return [
        (written, key)
        for written, key in meant.items()
        if key not in fields and (is_called or key in _READ_OF_ANY)
    ]


def _key_meant(written: str) -> str | None:
    if written in KEYS:
        return written
    letters = "".join(filter(str.isalnum, written[:100].casefold()))
    if letters in _OTHER_WORDS:
        return None
    edits, _, key = min((_edits(letters, key.replace("_", "")), key != f"{letters}s", key) for key in KEYS)
    return key if edits <= (2 if len(key) >= 8 else 1) else _OTHER_NAMES.get(letters)


def _edits(written: str, key: str) -> int:
    """Count the letters that were added, dropped or changed. A swap of two neighbours, or a plural, counts as one."""
    swaps = (key[:at] + key[at + 1] + key[at] + key[at + 2 :] for at in range(len(key) - 1))
    if written != key and written in (f"{key}es", *swaps):
        return 1
    if abs(len(written) - len(key)) > 2:
        return len(key)
    changes = SequenceMatcher(None, written, key).get_opcodes()
    return sum(max(a2 - a1, b2 - b1) for tag, a1, a2, b1, b2 in changes if tag != "equal")
