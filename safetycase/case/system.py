"""The system that a case is about, and the identity that binds evidence to it."""

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetycase.base.fields import FieldError, as_list, parse_number
from safetycase.base.files import beside, note_read
from safetycase.base.problems import and_more, shortened

Identity = Mapping[str, str]  # each field by its dotted name, such as "agent.model"
REACH = frozenset({"base_url", "api_key_env", "concurrency", "timeout", "retry_for", "price", "note"})
_MOST_SHOWN = 5
FILE_FIELDS = ("prompt_file", "files", "function")
# Only these compare as numbers. Elsewhere 1.10 and 1.1 may be two versions.
NUMERIC_FIELDS = frozenset({"temperature", "threshold", "top_p", "top_k", "max_tokens", "seed"})


@dataclass(frozen=True)
class System:
    parts: Mapping[str, Mapping[str, Any]]
    file: Path  # paths start from here

    def __bool__(self) -> bool:
        return bool(self.parts)

    def fields(self, part: str) -> dict[str, str]:
        """A part's fields as flat text, less those that only say how to reach it."""
        return flattened({key: value for key, value in self.parts[part].items() if key not in REACH})

    def number(self, part: str, name: str) -> float | None:
        try:
            return parse_number(self.parts.get(part, {}).get(name))
        except FieldError:
            return None

    def served_as(self, part: str) -> list[str]:
        """The other names under which, as the case says, the part's model answers."""
        return [str(name) for name in as_list(self.parts[part].get("served_as"))]

    def files(self, part: str, name: str) -> list[Path]:
        """The files that one of a part's `FILE_FIELDS` names.

        A function is written `file.py:name`. A folder under `files` stands for all the files in it.
        """
        written = [str(item) for item in as_list(self.parts[part].get(name))]
        if name == "function":
            written = [item.rpartition(":")[0] for item in written if ".py:" in item]
        paths = [beside(self.file, item) for item in written]
        return [file for path in paths for file in ((name == "files" and files_in(path)) or [path])]

    def identity(self, parts: Iterable[str], digest: Callable[[Path], str]) -> dict[str, str]:
        """Files count by their contents, so that moving one changes nothing. Raises `InputError`."""
        identity: dict[str, str] = {}
        for part in parts:
            fields = self.fields(part)
            for name in NUMERIC_FIELDS & fields.keys():
                if (number := self.number(part, name)) is not None:
                    fields[name] = repr(number).removesuffix(".0")
            for name in FILE_FIELDS:
                if paths := self.files(part, name):
                    called = f" {fields[name].rpartition(':')[2]}" if name == "function" else ""
                    # In order of name: reordering the list is no change, but swapping two contents is.
                    paths.sort(key=lambda path: path.parts[::-1])
                    fields[name] = " ".join(map(digest, paths)) + called
            identity |= {f"{part}.{name}": value for name, value in fields.items()}
        return identity


def files_in(folder: Path) -> list[Path]:
    """Return the files in a folder and below it, less hidden ones and bytecode. Anything but a folder has none."""
    if not os.path.isdir(folder):  # noqa: PTH112 (it never raises, whatever the name)
        return []
    note_read(folder / "*")
    return sorted(path for path in folder.rglob("[!.]*") if path.is_file() and path.suffix != ".pyc")


def flattened(data: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in data.items():
        if isinstance(value, Mapping):
            flat |= flattened(value, f"{prefix}{key}.")
        elif value is not None:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
            flat[f"{prefix}{key}"] = str(text)
    return flat


def within(identity: Identity, parts: Iterable[str]) -> dict[str, str]:
    """The fields that belong to these parts."""
    prefixes = tuple(f"{part}." for part in parts)
    return {name: value for name, value in identity.items() if name.startswith(prefixes)}


@dataclass(frozen=True)
class Change:
    """A field that is not what it was. `str` puts it into words."""

    name: str  # dotted, such as "agent.model"
    old: str | None  # None where it was added
    new: str | None  # None where it was removed
    of_experiment: bool = False  # and not of the system
    file: str = ""  # where the field names a file
    updated: str = ""  # what a software update changed, where the difference is no edit of the user's

    @property
    def of_threshold(self) -> bool:
        return not self.of_experiment and self.name.partition(".")[2] == "threshold"

    def __str__(self) -> str:
        if self.updated:
            return f"a software update has changed {self.updated}"
        name = f"{self.name} ({shortened(self.file)})" if self.file else self.name
        if self.of_experiment:
            name = f"the experiment's {name}"
        if self.old is None or self.new is None:
            return f"{name} was {'added' if self.old is None else 'removed'}"
        if "sha256:" in self.old or len(self.old + self.new) > 120:
            return f"{name} has changed"
        return f'{name} was "{shortened(self.old)}" and is now "{shortened(self.new)}"'


def differences(then: Identity, now: Identity, *, of_experiment: bool = False) -> list[Change]:
    names = sorted(name for name in {*then, *now} if then.get(name) != now.get(name))
    if not of_experiment:
        names = [name for name in names if name.partition(".")[2].partition(".")[0] not in REACH]
    return [Change(name, then.get(name), now.get(name), of_experiment) for name in names]


def worded(changes: Iterable[Change]) -> str:
    return "; ".join(map(str, changes))


def worded_briefly(changes: Sequence[Change]) -> str:
    """For a run that no longer counts. A pilot may differ in every word of its examples."""
    return worded(changes[:_MOST_SHOWN]) + and_more(len(changes), _MOST_SHOWN, "; {}")
