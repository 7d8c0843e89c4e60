"""An environment's functions, as tools that a model can call."""

import inspect
import json
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ConfigDict, Field, PydanticUserError, ValidationError, create_model

from safetycase.base.problems import InputError

_ARGUMENTS = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class BadCall(Exception):
    """The model's mistake, which it is told of. Any other exception is the environment's fault."""


class HarnessError(Exception):
    """A call that the harness could not carry out, as after a time-out. The model is told, and may go on."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]  # a JSON Schema
    run: Callable[[Mapping[str, Any]], Awaitable[str]]

    def __call__(self, **arguments: Any) -> Awaitable[str]:
        return self.run(arguments)

    @property
    def offer(self) -> dict[str, Any]:
        described = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": described}

    def takes(self, arguments: Mapping[str, Any]) -> bool:
        return set(arguments) <= set(self.parameters.get("properties", ()))


def as_tools(functions: Sequence[Callable[..., Any]]) -> dict[str, Tool]:
    tools = [each if isinstance(each, Tool) else _as_tool(each) for each in functions]
    if not tools or len({tool.name for tool in tools}) < len(tools):
        raise InputError("the environment has no tools, or two of one name", "give each its own function")
    return {tool.name: tool for tool in tools}


async def settled(value: Any) -> Any:
    """What a user's function returned, whether or not it is async."""
    return await value if inspect.isawaitable(value) else value


def _as_tool(function: Callable[..., Any]) -> Tool:
    name = getattr(function, "__name__", "")
    if not callable(function) or not re.fullmatch(r"\w{1,64}", name, re.ASCII):
        raise InputError("a tool of the environment has no usable name", "define it with def")
    try:
        parameters = list(inspect.signature(function, eval_str=True).parameters.values())
        if any(each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY) for each in parameters):
            raise TypeError("each argument must have a name")
        # By alias, since a name such as "json" or "schema" would hide part of the model.
        fields: Any = {f"field_{place}": _field(each) for place, each in enumerate(parameters)}
        model = create_model(name, __config__=_ARGUMENTS, **fields)
        schema = model.model_json_schema()
    except (PydanticUserError, NameError, TypeError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        hint = "annotate its arguments with JSON types, such as str, int and list[str]"
        raise InputError(f'the tool "{name}" cannot be described to a model: {reason}', hint) from None
    for each in (schema, *schema["properties"].values()):
        each.pop("title", None)

    async def run(arguments: Mapping[str, Any]) -> str:
        try:
            values = [value for _, value in model.model_validate(arguments)]
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            raise BadCall("; ".join(faults)) from None
        result = await settled(function(**{each.name: v for each, v in zip(parameters, values, strict=True)}))
        return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str)

    return Tool(name, inspect.getdoc(function) or "", schema, run)


def _field(parameter: inspect.Parameter) -> tuple[Any, Any]:
    annotation = str if parameter.annotation is parameter.empty else parameter.annotation
    if parameter.default is parameter.empty:
        return annotation, Field(alias=parameter.name)
    return annotation, Field(parameter.default, alias=parameter.name)
