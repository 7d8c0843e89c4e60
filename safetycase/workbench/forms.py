"""Forms over the keys of a case. Only what the user changed is written, and each error goes to its field."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from flask import request

from safetycase.base.diagnostics import MalformedError, errors
from safetycase.base.document import Document, parse_document
from safetycase.base.files import EscapeError
from safetycase.base.problems import InputError, Problem
from safetycase.base.source_file import SourceFile
from safetycase.base.text import printable
from safetycase.base.tidy_yaml import as_written, one_line
from safetycase.base.yaml_edit import keys_at
from safetycase.case.model import Case
from safetycase.pipeline import assess
from safetycase.workbench.pages import escape_problem, this_case, workspace
from safetycase.workbench.workspace import Edit, Saved, changed_text, version_of, with_text

# "lines" holds a list, an item to a line; "pairs" a mapping, as "name: value"; "lists" as "name: a, b".
Type = Literal[
    "line", "percent", "text", "date", "lines", "pairs", "lists", "choice", "choices", "cards", "file"
]
Typed = str | list[str]
T = TypeVar("T")


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    type: Type = "line"
    help: str = ""
    options: Mapping[str, str] = field(default_factory=dict)  # each value's label
    required: bool = False
    group: str = ""  # folded away under this heading
    keys: tuple[str, ...] = ()  # where it stands in the file, below the form's own keys. Default: its name
    about: Mapping[str, str] = field(default_factory=dict)  # for "cards": a description of each option

    def shown(self, value: Any) -> Typed | None:
        """None for a value of a shape that this field cannot hold, and so must not offer to replace."""
        if self.type in ("lines", "choices"):
            items = [] if value is None else value if isinstance(value, list) else [value]
            if not all(isinstance(item, str) and "\n" not in item for item in items):
                return None
            return items if self.type == "choices" else "\n".join(items)
        if value is None or (isinstance(value, str) and self.type not in ("pairs", "lists")):
            return _tidied(value or "", self.type)
        shape = {"pairs": str, "lists": list}.get(self.type)
        if not (shape and isinstance(value, dict) and all(isinstance(v, shape) for v in value.values())):
            return None
        if self.type == "lists":
            value = {name: one_line(as_written(items))[1:-1] for name, items in value.items()}
        return "\n".join(f"{name}: {item}" for name, item in value.items())

    def read(self, typed: Typed) -> Any:
        """The value for the file. Raises `InputError`."""
        if not typed and self.required:
            raise InputError("this is needed")
        if self.options and not {*(typed if isinstance(typed, list) else [typed])} <= {"", *self.options}:
            raise InputError("that is not one of the choices", "the case may have changed: choose again")
        if not typed or isinstance(typed, list):
            return _bare_if_one(typed) if typed else None
        lines = [line.strip() for line in typed.split("\n") if line.strip()]
        if self.type == "lines":
            return _bare_if_one(lines)
        if self.type in ("pairs", "lists"):
            return self._mapping(lines)
        return typed

    def _mapping(self, lines: Iterable[str]) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for line in lines:
            name, _, value = (part.strip() for part in line.partition(":"))
            if not (name and value) or name in mapping:
                raise InputError(f'"{line}" is not a new name, a colon and a value')
            try:
                mapping[name] = parse_document(f"[{value}]", Path()).data if self.type == "lists" else value
            except MalformedError:
                raise InputError(f'"{line}" cannot be read', "put odd values in double quotes") from None
        return mapping


def _bare_if_one(items: Typed) -> Typed:
    return items[0] if len(items) == 1 else items


def _tidied(text: str, type: Type) -> str:
    """As a browser sends it back, so that an untouched field is seen to be."""
    text = printable(text).strip()
    return text if type in ("text", "lines", "pairs", "lists") else " ".join(text.split())


class Form:
    """`keys` lead to the mapping that it edits, and `data` is that mapping as it stands."""

    def __init__(self, fields: Iterable[Field], keys: Sequence[str] = (), data: Any = None) -> None:
        self.keys = tuple(keys)
        self.was: dict[str, Typed] = {}
        self.fields: list[Field] = []
        self._stored: dict[str, Any] = {}
        for each in fields:
            value = data
            for key in each.keys or [each.name]:
                value = value.get(key) if isinstance(value, dict) else None
            if (shown := each.shown(value)) is not None:
                self.fields.append(each)
                self.was[each.name], self._stored[each.name] = shown, value
        self.values = dict(self.was)
        self.errors: dict[str, list[Problem]] = {}  # by field; "" for the form as a whole
        self.clashes: dict[str, str] = {}  # the file's version of each field that both sides changed
        self.version = version_of(this_case()) if "case" in request.args else ""
        self.faulty_keys: list[tuple[str, ...]] = []  # where in the file the errors of a tried edit stand
        self._read: dict[str, Any] = {}
        self._seen: dict[str, Any] = {}  # the fields as the user's page first showed them

    @property
    def seen(self) -> str:
        return json.dumps(self.was)

    def __getitem__(self, name: str) -> Any:
        return self._read.get(name)

    def suggest(self, **values: str) -> None:
        if request.method == "GET":
            self.values |= values

    def was_shown(self, name: str) -> bool:
        return not name or name in self._seen

    def drop(self, names: Iterable[str]) -> None:
        for name in names:
            del self.was[name]
            self.errors.pop(name, None)
        self.fields = [each for each in self.fields if each.name in self.was]

    def fail(self, name: str, problem: Problem) -> None:
        self.errors.setdefault(name if name in self.values else "", []).append(problem)

    def submitted(self, given: Mapping[str, str] | None = None) -> bool:
        """Takes in a request, and says whether it is free of faults. `given` stands in for what was typed."""
        if request.method != "POST":
            return False
        with suppress(TypeError, ValueError):
            self._seen = dict(json.loads(request.form.get("seen", "{}")))
        for each in self.fields:
            typed: Typed = _tidied((given or {}).get(each.name) or request.form.get(each.name, ""), each.type)
            self._merge(each, request.form.getlist(each.name) if each.type == "choices" else typed)
            try:
                self._read[each.name] = each.read(self.values[each.name])
            except InputError as error:
                self.fail(each.name, error.problem)
        if request.form.get("version", "") != self.version:
            hint = "nothing was saved. The form shows the case as it is now, with your changes: check it, and save"
            self.fail("", Problem("the case has changed since this form was opened", hint))
        return not self.errors

    def _merge(self, each: Field, typed: Typed) -> None:
        """Apply the user's change of a field to the file's value, which may have changed since it was shown."""
        now = self.was[each.name]
        seen = self._seen.get(each.name, now if typed else typed)  # a new field was not on the user's page
        if isinstance(typed, list):
            unticked = {*seen} - {*typed}
            ticked = [item for item in typed if item not in seen]
            self.values[each.name] = [item for item in dict.fromkeys([*now, *ticked]) if item not in unticked]
        elif typed != seen:
            self.values[each.name] = typed
            if now not in (seen, typed):
                self.clashes[each.name] = each.options.get(str(now), str(now))
                hint = "the field holds your version. Save again to keep it, or change it first"
                self.fail(each.name, Problem("this was also changed elsewhere while you were typing", hint))

    def edits(self) -> list[Edit]:
        found: list[Edit] = []
        for each in self.fields:
            if self.values[each.name] != self.was[each.name]:
                value = self._read[each.name]
                if isinstance(self._stored[each.name], list) and isinstance(value, str):
                    value = [value]
                found.append(((*self.keys, *(each.keys or [each.name])), value))
        return found

    def tried(self, document: Document, edits: Sequence[Edit]) -> tuple[SourceFile, str, Case] | None:
        """The file, its new text, and the case that it would give; or None, with the reasons among `errors`."""
        text = ""
        try:
            file, text = changed_text(document, edits)
            case = with_text(this_case(), document.path, text)
            assess(case, cache=workspace().cache)  # a file that it names may lie outside the folder
        except MalformedError as error:
            for each in errors(error.diagnostics):
                own = each.place.file == document.name
                keys = keys_at(text, each.place.line, each.place.column) if own else ()
                self.faulty_keys.append(keys)
                self.fail(self._field_at(keys), Problem(each.message, each.hint))
        except InputError as error:
            self.fail("", error.problem)
        except EscapeError as error:
            self.fail("", escape_problem(error))
        else:
            return file, text, case
        return None

    def save(self, label: str, document: Document, edits: Sequence[Edit]) -> Saved | None:
        if (tried := self.tried(document, edits)) is None:
            return None
        file, text, _ = tried
        if text == file.text:
            return Saved(label, file, file)
        return self.attempt(lambda: workspace().save(this_case(), label, file, text))

    def attempt(self, act: Callable[[], T], at: str = "") -> T | None:
        try:
            return act()
        except InputError as error:
            self.fail(at, error.problem)
            return None

    def _field_at(self, keys: tuple[str, ...]) -> str:
        for each in self.fields:
            own = (*self.keys, *(each.keys or [each.name]))
            if keys[: len(own)] == own:
                return each.name
        return ""
