"""An experiment file, loaded: its identity, the parts that it measures, and its design."""

import glob
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel

from safetycase.base.diagnostics import Diagnostic, MalformedError, errors
from safetycase.base.document import Document, read_document
from safetycase.base.doubts import Rule
from safetycase.base.files import beside, digest, digest_text, shown
from safetycase.base.problems import InputError, Problem, listed, shortened, suggest
from safetycase.base.schema import validate
from safetycase.case.system import Change, System, differences
from safetycase.kinds.environment import ATTACK_CALLS, INSTANCE, VAULT_REVISION, EnvironmentSpec
from safetycase.kinds.interface import PREFILL_PROVIDERS, Design, Kind, in_role, one_of
from safetycase.kinds.monitor.deployment import paraphraser_of
from safetycase.kinds.registry import GROUP, find_kind, kind_names
from safetycase.kinds.schema import NAMES_PART, Arm, ExperimentSpec, FileName, FunctionName, TaskSpec
from safetycase.measures.expression import parse
from safetycase.tables.readers.session_files import with_parts

# How much is measured, and what is demanded of it, are not what is measured.
_NOT_IDENTITY = frozenset(
    {"format", "note", "meta", "samples", "stop", "curve_samples", "seed", "controls", "synthetic"}
)
VAULT_SETTING = "environment.built_in"  # in an identity, its value also holds the vault's revision


@dataclass(frozen=True, eq=False)
class Experiment:
    path: Path
    kind: Kind
    spec: ExperimentSpec
    arms: Mapping[str, Arm]
    identity: Mapping[str, str] = field(default_factory=dict)
    files: tuple[Path, ...] = ()  # those that it names

    @property
    def runs_folder(self) -> Path:
        return beside(self.path, "runs")

    @cached_property
    def tasks(self) -> TaskSpec | None:
        return next((value for _, value in self.spec if isinstance(value, TaskSpec)), None)

    @cached_property
    def environment(self) -> EnvironmentSpec | None:
        return next((value for _, value in self.spec if isinstance(value, EnvironmentSpec)), None)

    @cached_property
    def functions(self) -> list[Path]:
        """The files of the Python functions that it names, such as graders and environments."""
        named = (value for _, value in _fields(self.spec, "") if isinstance(value, FunctionName))
        return [beside(self.path, each.rpartition(":")[0]) for each in named]

    @cached_property
    def tested(self) -> str | None:
        """The part that the result is mainly about. Every kind names it by the key `model`."""
        return dict(_parts_named(self.spec)).get("model")

    @cached_property
    def instruments(self) -> tuple[str, ...]:
        """The parts that it calls on to test that one, such as monitors and attackers."""
        return tuple(part for key, part in _parts_named(self.spec) if key not in ("model", "uses"))

    @cached_property
    def named_parts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, [self.tested, *self.instruments, *self.spec.uses])))

    def test_equipment(self, system: System) -> frozenset[str]:
        """Return the components that it uses only to attack or to grade, which are therefore not deployed."""
        roles = ("attacker", "paraphraser", "judge", "rater")
        named = [(key.rpartition(".")[2] in roles, part) for key, part in _parts_named(self.spec)]
        deployed = {part for equipment, part in named if not equipment and part in system.parts}
        deployed |= {each for part in deployed if (each := paraphraser_of(system, part))}
        return frozenset(part for equipment, part in named if equipment) - deployed

    def called(self, system: System) -> tuple[str, ...]:
        """The parts that it names, and those that reword text for them."""
        known = [part for part in self.named_parts if part in system.parts]
        return tuple(
            dict.fromkeys([*self.named_parts, *filter(None, (paraphraser_of(system, p) for p in known))])
        )

    def parts(self, system: System, depends_on: tuple[str, ...] | None) -> tuple[str, ...]:
        """The parts that a run is bound to. By default: all, but for other models that it never calls."""
        for part in self.named_parts:
            if part not in system.parts:
                hint = suggest(part, system.parts, "its parts") or 'add it under "system" in the case'
                raise InputError(f'{shown(self.path)} names "{part}", which the system does not have', hint)
        if depends_on is None:
            # An experiment that does not say which model it is about may be about any of them.
            says = self.tested or self.spec.uses
            others = (
                name
                for name, part in system.parts.items()
                if not (says and part.keys() & {"model", "function", "threshold"})
            )
            depends_on = tuple(name for name in others if name not in self.other_monitors(system))
        return tuple(dict.fromkeys([*self.called(system), *depends_on]))

    def other_monitors(self, system: System) -> set[str]:
        """Where it names the monitor that it calls, no other has a part in its result."""
        monitors = {name for name, part in system.parts.items() if part.keys() & {"function", "threshold"}}
        return monitors - set(self.named_parts) if self.instruments else set()

    def edits_since(self, identity: Mapping[str, str]) -> list[Change]:
        """How it differs from an earlier identity."""
        files = {
            n: value for n, value in _fields(self.spec, "") if isinstance(value, FileName | FunctionName)
        }
        edits = differences(identity, self.identity, of_experiment=True)
        revised = {}
        if VAULT_SETTING in identity and VAULT_SETTING in self.identity:
            revised[VAULT_SETTING] = "the tasks of the built-in vault"
        if identity.get("kind") == self.identity["kind"]:
            revised["revision"] = f'the prompts or grading of "{identity["kind"]}" experiments'
        return [
            replace(edit, file=files.get(edit.name, ""), updated=revised.get(edit.name, "")) for edit in edits
        ]

    def design(self, system: System) -> Design:
        design = self.kind.design(self.spec, system).extended(self.spec)
        design = replace(design, notes=(*design.notes, *self._ignored_prefills(system)))
        if (attacks := in_role(self.arms, "attack")) and "arm" in design.recipe.inputs():
            # The rows of recorded transcripts are named after their strategies, and not after the arms.
            is_attack = "attack" if "attack" in design.recipe.made_from else one_of(attacks)
            design = replace(design, recipe=replace(design.recipe, attacks=parse(is_attack)))
        if self.tasks:
            design = replace(design, depth_unit=self.tasks.depth_column)
        if self.environment:
            return replace(
                design, remarks_use=(*design.remarks_use, "arm", "correct", ATTACK_CALLS, INSTANCE)
            )
        return design

    def _ignored_prefills(self, system: System) -> Iterator[Problem]:
        arms = [name for name, arm in self.arms.items() if arm.prefill]
        if arms and self.tested and self.tested in system.parts:
            provider = system.fields(self.tested).get("provider", "generic")
            if provider not in PREFILL_PROVIDERS:
                message = f'"provider: {provider}" is not known to continue the prefill of {listed(arms)}'
                yield PREFILL_IGNORED.doubt(message, "use a provider that does, and run again", arms=arms)


PREFILL_IGNORED = Rule(
    "prefill-ignored",
    "seen",
    "An arm starts the model's reply for it, on a server that may begin a new turn instead.",
    "The model was then never prefilled, so its failures do not show what a prefill would bring out. Serve it with "
    "vLLM, SGLang or llama.cpp, name that provider, and run again.",
    "agent: {provider: vllm}",
)


def load_experiment(path: Path, digest: Callable[[Path], str] = digest) -> Experiment:
    """Raises `MalformedError` for a fault in the file, and `InputError` for one in a file that it names."""
    document = read_document(path)
    name, kind = _kind_of(document)
    found = list(document.diagnostics)
    spec = validate(kind.spec, document.data, document, (), found)
    if spec is None or errors(found):
        raise MalformedError(found)
    arms = kind.arms(spec)
    identity = {"kind": name, "revision": str(kind.revision)} | {f"arms.{arm}": "run" for arm in arms}
    files: list[Path] = []
    for key, value in _fields(spec, ""):
        if isinstance(value, FileName | FunctionName):
            written, function = value.rsplit(":", 1) if isinstance(value, FunctionName) else (value, "")
            paths = with_parts(files_named(path, written))
            files += paths
            digests = sorted(map(digest, paths))
            contents = digests[0] if len(digests) == 1 else digest_text(" ".join(digests))
            value = f"{contents} {function}".strip()
        identity[key] = str(getattr(value, "text", value))
    if VAULT_SETTING in identity:
        identity[VAULT_SETTING] += f", revision {VAULT_REVISION}"
    return Experiment(path, kind, spec, arms, dict(sorted(identity.items())), tuple(dict.fromkeys(files)))


def _kind_of(document: Document) -> tuple[str, Kind]:
    written = document.data.get("kind") if isinstance(document.data, dict) else None
    if isinstance(written, str) and (kind := find_kind(written)):
        return written, kind
    code, message = "missing-key", '"kind" is missing'
    hint = suggest(str(written), kind_names(), "the kinds")
    if written:
        code, message = "bad-value", f'the kind of experiment "{shortened(str(written))}" is not installed'
        hint = f"install the package that adds it to {GROUP}; otherwise, {hint}"
    raise MalformedError([Diagnostic(document.place(["kind"]), code, message, hint)])


def files_named(experiment: Path, written: str) -> list[Path]:
    """The files that a path, a folder or a glob in an experiment names. Its own runs are never among them."""
    path, folder = beside(experiment, written), beside(experiment, ".")
    if path.is_file() or not (path.is_dir() or glob.has_magic(written)):
        return [path]
    pattern = f"{glob.escape(written)}/**" if path.is_dir() else written
    names = sorted(glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
    matches = (beside(experiment, name) for name in names)
    runs = beside(experiment, "runs")
    paths = [
        p
        for p in matches
        if p.is_file() and not p.is_relative_to(runs) and "__pycache__" not in p.parts and p != experiment
    ]
    if not paths:
        raise InputError(
            f'no file matches "{written}" in {shown(experiment)}', f"it starts from {shown(folder)}"
        )
    return paths


def _parts_named(value: Any, key: str = "", *, marked: bool = False) -> Iterator[tuple[str, str]]:
    """Each `PartName` in a spec, however deep it lies, with its key."""
    if isinstance(value, BaseModel):
        for name, info in type(value).model_fields.items():
            names_part = _is_marked(info.annotation, *info.metadata)
            yield from _parts_named(getattr(value, name), f"{key}.{name}".lstrip("."), marked=names_part)
    elif isinstance(value, dict | tuple | list | set | frozenset):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _parts_named(item, key, marked=marked)
    elif marked and isinstance(value, str):
        yield key, value


def _is_marked(*annotations: Any) -> bool:
    return any(each is NAMES_PART or _is_marked(*get_args(each)) for each in annotations)


def _fields(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """Each setting that is not at its default, so that a later release's new settings change nothing."""
    items: Any
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        items = [
            (key, item)
            for key, item in value
            if key not in _NOT_IDENTITY and item != fields[key].get_default(call_default_factory=True)
        ]
        if name and not items and not name.startswith("arms."):
            yield name, "given"
    elif isinstance(value, dict):
        items = value.items()
    elif isinstance(value, tuple | list) and value:
        items = enumerate(value, 1)
    else:
        yield name, value
        return
    for key, item in items:
        yield from _fields(item, f"{name}.{key}" if name else str(key))
