"""YAML as a person would write it: short lists on one line, long text folded, nothing retyped."""

import re
import sys
from typing import Any

import yaml

from safetycase.base.document import Quoted

WIDTH = 100
_TAG = "tag:yaml.org,2002:"
_ODD = re.compile("[\r\t\x85\u2028\u2029]")
_SURROGATES = re.compile("[\ud800-\udfff]")


class _Bare(str):
    """A scalar that its author left unquoted, and that must not gain quotes: 0.7 is not "0.7"."""


class _OneLine(list[Any]):
    """A list in brackets, and so with all that it holds on one line."""


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: _Dumper, value: str) -> yaml.Node:
    text = _SURROGATES.sub("\ufffd", str(value))
    style = None
    if _ODD.search(text):
        style = '"'
    elif "\n" in text:
        style = "|"
    elif len(text) > WIDTH - 10 and " " in text:
        style = ">"
    return dumper.represent_scalar(f"{_TAG}str", text, style)


def _bare(dumper: _Dumper, value: str) -> yaml.Node:
    tag = dumper.resolve(yaml.ScalarNode, value, (True, False))
    return dumper.represent_scalar(tag, str(value))


def _list(dumper: _Dumper, items: list[Any]) -> yaml.Node:
    short = all(isinstance(item, str) and len(item) <= 40 and not re.search(r"\s", item) for item in items)
    return dumper.represent_sequence(f"{_TAG}seq", items, flow_style=short)


_Dumper.add_representer(str, _text)
_Dumper.add_representer(_Bare, _bare)
_Dumper.add_multi_representer(str, _text)
_Dumper.add_representer(list, _list)
_Dumper.add_representer(_OneLine, lambda dumper, items: dumper.represent_sequence(f"{_TAG}seq", items, True))
# YAML 1.2, which gsn2x and editors follow, reads these as numbers too.
_Dumper.add_implicit_resolver(
    f"{_TAG}float", re.compile(r"[-+]?(\d+(?:\.\d*)?|\.\d+)([eE][-+]?\d+)?$|0o[0-7]+$"), list("-+.0123456789")
)


def as_written(value: Any) -> Any:
    """Part of a parsed document, ready to be written with its numbers, dates and flags as they were."""
    if isinstance(value, dict):
        return {key: as_written(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_written(item) for item in value]
    if isinstance(value, str) and not isinstance(value, Quoted) and re.fullmatch(r"[-+]?\w[\w.+-]*", value):
        return _Bare(value)
    return value


def dump(value: Any, indent: int = 0) -> str:
    text = yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=WIDTH - 8 - indent)
    lines = text.removesuffix("...\n").split("\n") if text.endswith("\n...\n") else text.split("\n")
    return "\n".join(" " * indent + line if line else line for line in lines)


def one_line(value: Any) -> str:
    """As it may stand anywhere, inside brackets too."""
    text = yaml.dump(
        _OneLine([value]), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize
    )
    return text.strip()[1:-1]
