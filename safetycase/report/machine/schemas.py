"""JSON Schemas of the files that users write, and of `check`'s output. They come from the classes that handle those."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema

from safetycase.base import fields
from safetycase.case.evidence_schema import EVIDENCE_SPECS
from safetycase.case.schema import NODE_SPECS, CaseSpec, Policy, parse_format
from safetycase.report.machine.models import Case, UnjudgedCase

Json = dict[str, Any]
DRAFT = "http://json-schema.org/draft-07/schema#"
NAMES = ("case", "eval", "assessment")
_NUMBER = r"^\s*[+-]?(\d+(?:\.\d*)?|\.\d+)([eE][+-]?\d+)?\s*%?\s*$"


def _any_case(*words: str) -> str:
    spelled = ("".join(f"[{letter}{letter.upper()}]" for letter in word) for word in words)
    return rf"^\s*({'|'.join(spelled)})\s*$"


_WHOLE = {"type": ["integer", "string"], "pattern": _NUMBER}
# What each parser takes as text. A pattern binds strings only, and is never stricter than its parser.
_SCALARS: Mapping[object, Json] = {
    fields.parse_number: {"pattern": _NUMBER},
    fields.parse_share: {"pattern": _NUMBER},
    fields.parse_whole: {"minimum": 0},
    fields.parse_positive: {"minimum": 1},
    fields.parse_flag: {"pattern": _any_case("true", "yes", "on", "false", "no", "off")},
    fields.parse_date: {"pattern": r"^\s*\d{4}[-/]\d\d?[-/]\d\d?([T ].*)?\s*$"},
    fields.parse_days: {"pattern": r"^\s*\d+\s*[A-Za-z]+\s*$", "examples": ["90d", "6w", "3mo", "1y"]},
    parse_format: {"minimum": 1, "maximum": 2, "pattern": r"^\s*[12](\.0)?\s*$"},
}
# Editors' regular expressions disagree about letters of other scripts, so only ASCII is ruled out.
_ID = {"pattern": r"^[^\x00-\x2c/:-@\[-^`{-\x7f]+$"}


class _Generator(GenerateJsonSchema):
    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        made = super().generate_inner(schema)
        while schema["type"] in ("function-before", "function-after"):
            schema = schema["schema"]
        if schema["type"] != "function-plain":
            return made
        whole = _WHOLE if made.get("type") == ["integer"] else {}
        return {**made, **whole, **_SCALARS.get(schema["function"]["function"], {})}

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
    nodes = {str(kind): spec for kind, spec in NODE_SPECS.items()}
    sources = {f"evidence from {source}": spec for source, spec in EVIDENCE_SPECS.items()}
    definitions = _definitions({"case": CaseSpec, **nodes, **sources})
    # Editors offer the keys of every source, because a node may be written before its source is chosen.
    for name in sources:
        for key, field in definitions.pop(name)["properties"].items():
            definitions["evidence"]["properties"].setdefault(key, field)
    case = definitions.pop("case")
    for kind in NODE_SPECS:
        node = definitions[kind]
        node["title"] = kind
        node["properties"] = {kind: node["properties"][kind], **node["properties"]}
    case["properties"]["argument"] |= {
        "propertyNames": _ID,
        "additionalProperties": {
            "description": f"A node. Its kind is the key that holds its text: {', '.join(NODE_SPECS)}.",
            "anyOf": [_reference(kind) for kind in NODE_SPECS],
        },
    }
    case["properties"]["include"]["propertyNames"] = _ID
    definitions[Policy.__name__]["properties"]["confidence"]["pattern"] = _NUMBER
    monitor = definitions["evidence"]["properties"]["monitor"]
    shorthand = {"type": "string", "pattern": _any_case("controlarena"), "examples": ["controlarena"]}
    monitor["anyOf"] = [{"$ref": monitor.pop("$ref")}, shorthand]
    return {"$schema": DRAFT, "title": "safetycase case", **case, "definitions": definitions}


def eval_schema() -> Json:
    from safetycase.kinds.registry import all_kinds

    kinds = all_kinds()
    definitions = _definitions({name: kind.spec for name, kind in kinds.items()})
    for kind in kinds:
        if arms := definitions[kind]["properties"].get("arms"):
            # A list of names, or a name with nothing after it, takes the arm's defaults.
            arm = {"anyOf": [arms.pop("additionalProperties"), {"type": "null"}]}
            arms |= {"type": ["object", "array"], "additionalProperties": arm, "items": {"type": "string"}}
    about = "The kind of experiment. It settles which other keys there are."
    return {
        "$schema": DRAFT,
        "title": "safetycase experiment",
        "description": "An experiment that `safetycase run` executes.",
        "type": "object",
        "properties": {"kind": {"description": about, "enum": list(kinds)}},
        "required": ["kind"],
        "allOf": [
            {"if": {"properties": {"kind": {"const": kind}}, "required": ["kind"]}, "then": _reference(kind)}
            for kind in kinds
        ],
        "definitions": definitions,
    }


def assessment_schema() -> Json:
    one = Case | UnjudgedCase
    made = TypeAdapter(one | list[Case | UnjudgedCase]).json_schema(ref_template="#/definitions/{model}")
    return {
        "$schema": DRAFT,
        "title": "safetycase assessment",
        "description": "What `safetycase check --format json` prints: an object, or a list for several cases.",
        "anyOf": made["anyOf"],
        "definitions": made["$defs"],
    }


def _reference(name: str) -> Json:
    return {"$ref": f"#/definitions/{name}"}


def _definitions(models: Mapping[str, type[BaseModel]]) -> Json:
    """These models under these names, with every model that they use."""
    references, made = models_json_schema(
        [(model, "validation") for model in models.values()],
        ref_template="#/definitions/{model}",
        schema_generator=_Generator,
    )
    given = {
        name: references[model, "validation"]["$ref"].rpartition("/")[2] for name, model in models.items()
    }
    definitions: Json = {name: made["$defs"][key] for name, key in given.items()}
    # pydantic also defines what values are parsed into, which no file refers to.
    while used := [
        name for name in made["$defs"] if json.dumps(_reference(name)["$ref"]) in json.dumps(definitions)
    ]:
        definitions |= {name: made["$defs"].pop(name) for name in used}
    for definition in definitions.values():
        definition.pop("title", None)
        for field in definition.get("properties", {}).values():
            if "description" not in field and "$ref" in field:  # left out where it repeats its target's
                field["description"] = definitions[field["$ref"].rpartition("/")[2]]["description"]
            # An editor fills in a default, and an empty one would leave the key blank.
            if field.get("default") in (None, [], {}, ""):
                field.pop("default", None)
            if {"type": "null"} in field.get("anyOf", ()):
                field["anyOf"].remove({"type": "null"})
    return definitions
