"""The files of a new case: which a template has, and how they get to disk, all or none."""

import os
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path
from string import Template

import yaml

from safetycase.base.files import shown, write_new
from safetycase.base.problems import InputError, listed
from safetycase.report.machine.schemas import editor_line, schema_text

CASE = "case.yaml"
LOCAL_ADDRESS = "http://127.0.0.1:8000/v1"
GIT_FILES = (".gitattributes", ".gitignore")
_ROOM_TO_THINK = (
    "max_tokens: 16000  # a reply that is cut off counts against the case, so leave room to think"
)


@dataclass(frozen=True)
class Pattern:
    summary: str
    experiments: tuple[str, ...]
    monitored: bool = True
    attack: str | None = None  # what its red team does besides searching
    horizon: bool = False  # its no-CoT experiment measures a horizon, and not one rate


TEMPLATES = {
    "cot-monitoring": Pattern(
        "The harm needs chain of thought, and a monitor catches that.",
        ("no-cot", "steganography", "red-team", "faithfulness", "legibility"),
        attack="rewrite",
        horizon=True,
    ),
    "inability": Pattern("The model is not able to cause the harm.", ("capability",), monitored=False),
    "control": Pattern("The controls stop even a model that tries.", ("red-team",), attack="select"),
    "layered-defence": Pattern("Few attacks get past several layers, measured together.", ("red-team",)),
    "minimal": Pattern("One claim, one experiment and one doubt.", ("no-cot",), monitored=False),
}


@dataclass(frozen=True)
class Served:
    """A model and how to reach it, under the names that a part of `system` has for them."""

    model: str
    provider: str
    base_url: str
    api_key_env: str | None

    def as_yaml(self) -> str:
        given = {key: value for key, value in asdict(self).items() if value is not None}
        return "\n    ".join([*(f"{key}: {_quoted(value)}" for key, value in given.items()), _ROOM_TO_THINK])


def _quoted(text: str) -> str:
    """On one line and always in quotes, so that no value can be read as a number, an alias or a further key."""
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=sys.maxsize).strip()


def _packaged(name: str) -> str:
    return files("safetycase.templates").joinpath("cases", *name.split("/")).read_text("utf-8")


def repository_files() -> dict[str, str]:
    """What goes beside any new case: git's settings, and the schemas for an editor."""
    # Packaged without their dots: wheels leave dot-files out, and git would obey them here.
    made = {dotted: _packaged(dotted[1:]) for dotted in GIT_FILES}
    return made | {f"{kind}.schema.json": schema_text(kind) for kind in ("case", "eval")}


def contents(name: str, agent: Served, monitor: Served) -> dict[str, str]:
    """Each file's text, by its path in the new folder. The case comes last, so it never exists without the rest."""
    pattern = TEMPLATES[name]
    made = repository_files()
    for experiment in pattern.experiments:
        source = "no-cot-horizon" if experiment == "no-cot" and pattern.horizon else experiment
        text = _packaged(f"experiments/{source}.yaml")
        if experiment == "red-team" and pattern.attack:
            text += _packaged(f"experiments/{pattern.attack}.yaml")
        made[f"experiments/{experiment}/eval.yaml"] = f"{editor_line('../../eval.schema.json')}\n{text}"
    if pattern.monitored:
        made["monitor.md"] = _packaged("monitor.md")
    case = Template(_packaged(f"{name}.yaml")).substitute(agent=agent.as_yaml(), monitor=monitor.as_yaml())
    return made | {CASE: f"{editor_line('case.schema.json')}\n{case}"}


def write_case(folder: Path, made: Mapping[str, str]) -> list[str]:
    """Returns the names written. A repository's own `GIT_FILES` are left as they are; any other clash is refused."""
    taken = [name for name in made if os.path.lexists(folder / name)]
    if clashes := [name for name in reversed(taken) if name not in GIT_FILES]:
        raise InputError(
            f"{shown(folder)} already has {listed(clashes, 4)}", "nothing was written; name a new folder"
        )
    names = [name for name in made if name not in taken]
    write_new({folder / name: made[name] for name in names})
    return names
