"""Checks parsed YAML against a schema, and turns every complaint into a placed diagnostic."""

import ast
import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    ValidationError,
    field_validator,
)
from pydantic_core import CoreSchema, ErrorDetails, core_schema

from safetycase.base import limits
from safetycase.base.diagnostics import Diagnostic, stop_if_too_many
from safetycase.base.document import Document, Keys
from safetycase.base.fields import FieldError
from safetycase.base.problems import listed, nearest, shortened, suggest


class Schema(BaseModel):
    """A mapping that users write. A field's docstring is its description in the JSON Schema."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @field_validator("*", mode="before")
    @classmethod
    def _not_blank(cls, value: object) -> object:
        # A key left blank must not pass for one that was left out: `max_age:` would mean "never expires".
        if value is None:
            raise FieldError("the value is empty", "give a value, or remove the key")
        return value

    @classmethod
    def suggested_keys(cls) -> list[str]:
        """Return the keys that a hint may offer in place of an unknown one."""
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def __get_pydantic_json_schema__(
        cls, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        # Pydantic's own `use_attribute_docstrings` reads the source on import, which slows every command.
        made = handler(schema)
        properties = handler.resolve_ref_schema(made).get("properties", {})
        for name, text in _docstrings(cls).items():
            if (field := cls.model_fields.get(name)) and (key := field.alias or name) in properties:
                properties[key]["description"] = text
        return made


def _docstrings(schema: type[Schema]) -> dict[str, str]:
    """Return the text under each field, in the class that last declares it."""
    bases = (base for base in reversed(schema.__mro__) if issubclass(base, Schema))
    return {name: text for base in bases for name, text in _own_docstrings(base).items()}


@cache
def _own_docstrings(schema: type[Schema]) -> dict[str, str]:
    found = {}
    for field, after in pairwise(ast.iter_child_nodes(ast.parse(inspect.getsource(schema)).body[0])):
        match field, after:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                found[name] = inspect.cleandoc(text)
    return found


@dataclass(frozen=True, eq=False)
class OrText:
    """Lets a key that takes a mapping take text too. A union would report each fault once for either."""

    parse: Callable[[object], object]
    json_schema: Mapping[str, Any]

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        mapping = _model_in(source)

        def read(value: object, validate: Callable[[object], object]) -> object:
            return validate(value) if isinstance(value, dict) else self.parse(value)

        return core_schema.no_info_wrap_validator_function(read, handler.generate_schema(mapping))

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        return {"anyOf": [dict(self.json_schema), handler(schema)]}


S = TypeVar("S", bound=BaseModel)


def validate(schema: type[S], data: Any, document: Document, keys: Keys, found: list[Diagnostic]) -> S | None:
    """`data` as a `schema`, or None; what is wrong with it goes to `found`."""
    try:
        return schema.model_validate(data)
    except ValidationError as error:
        _report(schema, error, document, keys, found)
        return None


def salvage(
    schema: type[S], data: Mapping[str, Any], document: Document, keys: Keys, found: list[Diagnostic]
) -> tuple[S | None, bool]:
    """As `validate`, but drops faulty keys so that the rest can still be checked. Says if it was whole."""
    try:
        return schema.model_validate(data), True
    except ValidationError as error:
        _report(schema, error, document, keys, found)
        faulty = {detail["loc"][0] for detail in error.errors() if detail["loc"]}
    return validate(schema, {k: v for k, v in data.items() if k not in faulty}, document, keys, []), False


def _report(
    schema: type[BaseModel], error: ValidationError, document: Document, keys: Keys, found: list[Diagnostic]
) -> None:
    for detail in error.errors(include_url=False)[: limits.ERRORS + 1]:
        path = [key for key in detail["loc"] if key != "[key]"]
        code, message, hint = _described(schema, detail, path)
        cause = detail.get("ctx", {}).get("error")
        if isinstance(cause, FieldError) and cause.key:
            path.append(cause.key)
        of_key = code in ("unknown-key", "conflicting-keys", "duplicate-key") or "[key]" in detail["loc"]
        found.append(Diagnostic(document.place([*keys, *path], of_key=of_key), code, message, hint))
    stop_if_too_many(found)


def _described(schema: type[BaseModel], detail: ErrorDetails, path: list[str | int]) -> tuple[str, str, str]:
    name = shortened(next((key for key in reversed(path) if isinstance(key, str)), "this"))
    kind, context = detail["type"], detail.get("ctx", {})
    if isinstance(cause := context.get("error"), FieldError):
        prefix = f"{name}: " if cause.code == "bad-value" and path and not cause.key else ""
        return cause.code, f"{prefix}{cause}", cause.hint
    if kind == "extra_forbidden":
        known = _keys_at(schema, path[:-1])
        if match := nearest(name, known):
            hint = f'did you mean "{match}"?'
        elif detail["input"] is None:
            hint = "inside { }, a comma starts a new key: put text that holds one in quotes"
        elif "meta" in known:
            hint = 'fields of your own go under "meta"'
        else:
            hint = f"the keys are {listed(known)}"
        return "unknown-key", f'"{name}" is not a key here', hint
    if kind == "missing":
        return "missing-key", f'"{name}" is missing', f'add "{name}:"'
    if kind == "literal_error":
        value, choices = shortened(str(detail["input"])), re.findall(r"'([^']*)'", context["expected"])
        return "bad-value", f'{name}: "{value}" is not one of the choices', suggest(value, choices)
    if kind in ("dict_type", "model_type", "model_attributes_type"):
        known = _keys_at(schema, path)
        hint = f"its keys are {listed(known)}" if known else "write it as indented `name: value` lines"
        return "bad-value", f"{name}: expected a mapping of keys to values", hint
    return "bad-value", f"{name}: {detail['msg']}", "see the format's reference in docs/"


def _keys_at(schema: type[BaseModel], path: Keys) -> list[str]:
    """The keys that the mapping at `path` may hold. Steps that are users' own names are passed over."""
    current: type[BaseModel] | None = schema
    for key in path:
        if current is not None and key in current.model_fields:
            current = _model_in(current.model_fields[str(key)].annotation)
    if current and issubclass(current, Schema):
        return current.suggested_keys()
    return [field.alias or name for name, field in current.model_fields.items()] if current else []


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
