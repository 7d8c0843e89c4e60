"""Decides which settings of a system or an experiment may leave in a bundle that withholds texts.

Only the settings listed here leave. Any other value is replaced by a token, which is the same wherever the
value stands (in the case, a lock or a run's header), so identities are still equal, or not, as they were.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import yaml

from safetycase.case.schema import CaseSpec
from safetycase.case.system import FILE_FIELDS
from safetycase.kinds.experiment import VAULT_SETTING, Experiment
from safetycase.kinds.schema import GRADES

# A component's fields that hold the author's own words or the names of files. They leave as they are.
_OWN_WORDS = frozenset({*FILE_FIELDS, "note"})
# A component's fields that name a model or choose an option. They leave if they are one short line.
_CHOICES = frozenset(
    {"model", "provider", "served_as", "quantization", "api_key_env", "timeout", "retry_for", "price"}
    | {"reasoning", "reasoning_effort", "score", "view", "sees", "each", "paraphraser"}
)
_LONGEST_CHOICE = 120  # characters
# An experiment's keys that say how rows are read and counted. They leave as they are.
_COUNTING = re.compile(
    r"(where|unit|by|columns|measures|values|ranges|scores|transcripts|results|rows|explode|decimal"
    r"|tasks\.(rows|target|depth_column)|environment\.scorer|arms\.[^.]+\.note)(\.|$)"
)
# Under these keys even a number is something that the model is shown, such as the answer of an example.
_SHOWN_TO_MODEL = re.compile(r"(^|\.)(examples|prompt|instruction|prefill)(\.|$)")
_NUMBER_OR_FLAG = re.compile(r"[-+]?(\d[\d,_]*\.?\d*|\.\d+)(e[-+]?\d+)? ?%?|true|false|yes|no|on|off", re.I)
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}( \w+)?")  # of a file, with the name of a function in it
_EMPTY = frozenset({"", "None", "[]", "()", "{}"})
_KEY = re.compile(r"[\w-]{1,40}", re.ASCII)


def vocabulary(experiment: Experiment) -> set[str]:
    """Return the words that an experiment's settings choose among, as against texts that its author wrote."""
    schema = type(experiment.spec).model_json_schema()
    return {*_options(schema), *GRADES, *experiment.arms, experiment.identity["kind"], "run", "given"}


def _options(schema: Any) -> Iterator[str]:
    if isinstance(schema, dict):
        yield from (each for each in (*schema.get("enum", ()), schema.get("const")) if isinstance(each, str))
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from _options(part)


class Redactor:
    def __init__(self, edition: str, parts: Collection[str], words: Collection[str]) -> None:
        """`edition` is in every token, so that those of two bundles never pass for the same prompt.

        `parts` are the names of the system's components, and `words` the vocabulary of its experiments.
        """
        self._edition = edition
        self._parts = sorted(parts, key=len, reverse=True)
        self._words = {*words, *parts}
        self._numbers: dict[str, int] = {}

    def _number(self, text: str) -> int:
        return self._numbers.setdefault(text, len(self._numbers) + 1)

    def _token(self, text: str) -> str:
        """Return the token for a text. It keeps the placeholders, without which a prompt would be refused."""
        placeholders = dict.fromkeys(re.findall(r"\{[\w.]{1,40}\}", text, re.ASCII))
        return " ".join([f"withheld text {self._number(text)} of {self._edition}", *placeholders])

    def _key(self, dotted: str) -> str:
        """Replace each piece of a key that is not a plain name. A mapping may have prompts as its keys."""
        return ".".join(
            each if _KEY.fullmatch(each) or each in self._words else f"withheld-key-{self._number(each)}"
            for each in dotted.split(".")
        )

    def _field(self, name: str) -> str:
        """Return a dotted name without its component, as "model" of "agent.model"."""
        part = next((each for each in self._parts if name.startswith(f"{each}.")), name.partition(".")[0])
        return name[len(part) + 1 :]

    def system_key(self, name: str) -> str:
        field = self._field(name)
        return name.removesuffix(field) + self._key(field) if field else name

    def _experiment_key(self, name: str) -> str:
        return name if _COUNTING.match(name) else self._key(name)

    def _system_value(self, name: str, value: str) -> str:
        field = self._field(name)
        top = field.partition(".")[0]
        chosen = top in _CHOICES and len(value) <= _LONGEST_CHOICE and value.isprintable()
        leaves = top in _OWN_WORDS or chosen or _is_plain(field, value)
        return value if leaves else self._token(value)

    def _experiment_value(self, name: str, value: str) -> str:
        word = re.sub(r", revision \d+$", "", value) if name == VAULT_SETTING else value
        chosen = word in self._words and not _SHOWN_TO_MODEL.search(name)
        leaves = _COUNTING.match(name) or chosen or _is_plain(name, value)
        return value if leaves else self._token(value)

    def _identity_value(self, name: str, value: str) -> str:
        """An identity holds a list as its JSON."""
        try:
            items = json.loads(value) if value.startswith("[") else None
        except ValueError:
            items = None
        if items is None:
            return self._system_value(name, value)
        return json.dumps(self._items(name, items), ensure_ascii=False, sort_keys=True)

    def _items(self, name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self._items(f"{name}.{number}", item) for number, item in enumerate(value, 1)]
        if isinstance(value, dict):
            return {self._key(key): self._items(f"{name}.{key}", item) for key, item in value.items()}
        return self._system_value(name, value) if isinstance(value, str) else value

    def lock(self, sections: Mapping[str, Any]) -> dict[str, Any]:
        """Redact every entry of every section of a lock, given as JSON."""
        return {
            name: {key: self.record(entry) for key, entry in section.items()}
            if isinstance(section, dict)
            else section
            for name, section in sections.items()
        }

    def record(self, data: Any, key: str = "") -> Any:
        """Redact a run's header or a lock's entry, given as JSON.

        Records copy settings under the keys `system`, `experiment` and `changes`, at any depth. The rest of
        a record is dates, digests, counts and the case's own words.
        """
        if isinstance(data, list):
            return [self.record(item, key) for item in data]
        if isinstance(data, str) and key == "changes":
            return self._change(data)
        if not isinstance(data, dict):
            return data
        if key in ("system", "experiment") and all(isinstance(item, str) for item in data.values()):
            if key == "system":
                return {self.system_key(name): self._identity_value(name, v) for name, v in data.items()}
            return {self._experiment_key(name): self._experiment_value(name, v) for name, v in data.items()}
        return {name: self.record(item, name) for name, item in data.items()}

    def _change(self, said: str) -> str:
        """Keep a sentence about a changed setting only if all that it quotes may leave."""
        found = re.fullmatch(
            r'(.+?) (was "(.*)" and is now "(.*)"|was added|was removed|has changed)', said, re.S
        )
        if not found:
            return "a setting has changed"
        name, values = found[1], filter(None, found.group(3, 4))
        if self.system_key(name) == name and all(self._identity_value(name, v) == v for v in values):
            return said
        return f"{self.system_key(name)} has changed"

    def case(self, text: str) -> str:
        def value(key: str, written: str) -> str:
            inside = key.removeprefix("system.")
            return written if inside == key else self._system_value(inside, written)

        def name(above: str, written: str) -> str | None:
            if above.startswith("system."):
                return self._key(written)
            is_node = above.startswith("argument.") and above.count(".") == 1
            if written == "meta" and (is_node or not above):
                return None
            return written if above or written in CaseSpec.model_fields else None

        return _rewritten(text, name, value)

    def experiment(self, text: str, identity: Mapping[str, str]) -> str:
        """Redact an experiment's file. What is not in its identity is a file's name, a size or a default."""
        settings: dict[str, list[tuple[str, str]]] = {}
        for key, held in identity.items():
            settings.setdefault(" ".join(held.split()), []).append((key, held))

        def value(key: str, written: str) -> str:
            for setting, held in settings.get(" ".join(written.split()), ()):
                # One item may stand for a list, or for a mapping.
                is_it = f"{setting}.".casefold().startswith(f"{key}.".casefold())
                if is_it and (token := self._experiment_value(setting, held)) != held:
                    return token
            return written

        def name(above: str, written: str) -> str | None:
            if not above:
                return None if written == "meta" else written
            return written if _COUNTING.match(above) else self._key(written)

        return _rewritten(text, name, value)


def _is_plain(key: str, value: str) -> bool:
    """Return whether a value is empty, a digest, or a number or a flag that no model is shown."""
    if value in _EMPTY or _DIGEST.fullmatch(value):
        return True
    shown = _SHOWN_TO_MODEL.search(key) and value not in ("True", "False")
    return not shown and _NUMBER_OR_FLAG.fullmatch(value) is not None


def _rewritten(text: str, name: Callable[[str, str], str | None], value: Callable[[str, str], str]) -> str:
    """Rewrite YAML without its comments and anchors. `name` gives each key's new name, or None to drop it."""
    if (root := yaml.compose(text, yaml.SafeLoader)) is None:
        return ""
    changed = False

    def scalar(node: yaml.Node, new: str) -> yaml.Node:
        nonlocal changed
        if new == node.value:
            return yaml.ScalarNode(node.tag, node.value, style=getattr(node, "style", None))
        changed = True
        return yaml.ScalarNode("tag:yaml.org,2002:str", new, style='"')

    def copy(node: yaml.Node, key: str) -> yaml.Node:
        nonlocal changed
        if isinstance(node, yaml.SequenceNode):
            items = [copy(item, f"{key}.{number}") for number, item in enumerate(node.value, 1)]
            return yaml.SequenceNode(node.tag, items, flow_style=node.flow_style)
        if not isinstance(node, yaml.MappingNode):
            return scalar(node, node.value if node.tag.endswith(":null") else value(key, node.value))
        pairs = []
        for written, item in _entries(node).values():
            if (new := name(key, written.value)) is None:
                changed = True
            else:
                pairs.append((scalar(written, new), copy(item, f"{key}.{written.value}".lstrip("."))))
        return yaml.MappingNode(node.tag, pairs, flow_style=node.flow_style)

    result = copy(root, "")
    if not changed and not re.search(r"(^|\s)#|<<", text):
        return text
    return str(yaml.serialize(result, Dumper=yaml.SafeDumper, allow_unicode=True, width=110))


def _entries(node: yaml.MappingNode) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    """Return a mapping's entries by key, with those that it merges in."""
    entries: dict[str, tuple[yaml.Node, yaml.Node]] = {}
    for key, item in node.value:
        if key.value != "<<":
            entries[key.value] = key, item
            continue
        for merged in item.value if isinstance(item, yaml.SequenceNode) else [item]:
            for name, entry in _entries(merged).items():
                entries.setdefault(name, entry)
    return entries
