"""JSON Schemas of the files that users write, for editors. They come from the classes that read those files."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema

from safetycase.case.schema import NODE_SPECS, CaseSpec, Policy, parse_format
from safetycase.report.assessment_schema import DRAFT, assessment_schema
from safetycase.source import fields

Json = dict[str, Any]
NAMES = ("case", "eval", "assessment")
_NUMBER = r"^\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\s*%?\s*$"
_TRUTH = "|".join(
    "".join(f"[{letter}{letter.upper()}]" for letter in word)
    for word in ("true", "yes", "on", "false", "no", "off")
)
_WHOLE = {"type": ["integer", "string"], "pattern": _NUMBER}
# What each parser takes as text. A pattern binds strings only, and is never stricter than its parser.
_SCALARS: Mapping[object, Json] = {
    fields.parse_number: {"pattern": _NUMBER},
    fields.parse_share: {"pattern": _NUMBER},
    fields.parse_whole: {**_WHOLE, "minimum": 0},
    fields.parse_positive: {**_WHOLE, "minimum": 1},
    fields.parse_flag: {"pattern": rf"^\s*({_TRUTH})\s*$"},
    fields.parse_date: {"pattern": r"^\s*\d{4}[-/]\d\d?[-/]\d\d?([T ].*)?\s*$"},
    fields.parse_days: {"pattern": r"^\s*\d+\s*[A-Za-z]+\s*$", "examples": ["90d", "6w", "3mo", "1y"]},
    parse_format: {"type": ["integer", "string"], "minimum": 1, "maximum": 1, "pattern": r"^\s*1(\.0)?\s*$"},
}
# Editors' regular expressions disagree about letters of other scripts, so only ASCII is ruled out.
_ID = {"pattern": r"^[^\x00-\x2c/:-@\[-^`{-\x7f]+$"}


class _Generator(GenerateJsonSchema):
    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        made = super().generate_inner(schema)
        if schema["type"] == "function-plain":
            return {**made, **_SCALARS.get(schema["function"]["function"], {})}
        return made

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])  # a key may be left out, but not left blank

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value


def schema_text(name: str) -> str:
    """The schema called "case", "eval" or "assessment", as the text of a file."""
    make = {"case": case_schema, "eval": eval_schema, "assessment": assessment_schema}[name]
    return json.dumps(make(), indent=2, ensure_ascii=False) + "\n"


def editor_line(schema_path: str) -> str:
    """The first line of a YAML file that tells editors where its schema is."""
    return f"# yaml-language-server: $schema={schema_path}"


def case_schema() -> Json:
    definitions = _definitions([CaseSpec, *NODE_SPECS.values()])
    case = definitions.pop(CaseSpec.__name__)
    for kind, spec in NODE_SPECS.items():
        node = definitions[spec.__name__]
        node["title"] = kind
        node["properties"] = {kind: node["properties"][kind], **node["properties"]}
    case["properties"]["argument"] |= {
        "propertyNames": _ID,
        "additionalProperties": {
            "description": f"A node. Its kind is the key that holds its text: {', '.join(NODE_SPECS)}.",
            "anyOf": [_reference(spec) for spec in NODE_SPECS.values()],
        },
    }
    case["properties"]["include"]["propertyNames"] = _ID
    definitions[Policy.__name__]["properties"]["confidence"]["pattern"] = _NUMBER
    evidence = definitions[NODE_SPECS["evidence"].__name__]["properties"]
    monitor = evidence["monitor"]
    monitor["anyOf"] = [
        {"$ref": monitor.pop("$ref")},
        {
            "type": "string",
            "examples": ["controlarena"],
            "pattern": r"^\s*[Cc](ontrol[Aa]rena|ONTROLARENA)\s*$",
        },
    ]
    return {"$schema": DRAFT, **case, "title": "safetycase case", "definitions": definitions}


def eval_schema() -> Json:
    from safetycase.experiments import KINDS

    specs: dict[str, type[BaseModel]] = {kind: module.Spec for kind, module in KINDS.items()}
    definitions = _definitions(specs.values())
    about = "The kind of experiment. It settles which other keys there are."
    cases = []
    for kind, spec in specs.items():
        own = definitions[spec.__name__]
        own["properties"] = {**own["properties"], "kind": {"description": about, "const": kind}}
        cases.append(
            {"if": {"properties": {"kind": {"const": kind}}, "required": ["kind"]}, "then": _reference(spec)}
        )
    return {
        "$schema": DRAFT,
        "title": "safetycase experiment",
        "description": "An experiment that `safetycase run` executes.",
        "type": "object",
        "properties": {"kind": {"description": about, "enum": list(specs)}},
        "required": ["kind"],
        "allOf": cases,
        "definitions": definitions,
    }


def _reference(model: type[BaseModel]) -> Json:
    return {"$ref": f"#/definitions/{model.__name__}"}


def _definitions(models: Iterable[type[BaseModel]]) -> Json:
    _, made = models_json_schema(
        [(model, "validation") for model in models],
        ref_template="#/definitions/{model}",
        schema_generator=_Generator,
    )
    definitions: Json = made["$defs"]
    for definition in definitions.values():
        definition.pop("title", None)
        for field in definition.get("properties", {}).values():
            # An editor fills in a default, and an empty one would leave the key blank.
            if field.get("default") in (None, [], {}, ""):
                field.pop("default", None)
            if {"type": "null"} in field.get("anyOf", ()):
                field["anyOf"].remove({"type": "null"})
    return definitions
