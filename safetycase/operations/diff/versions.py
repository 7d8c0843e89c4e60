"""One version of a case, from a file or a git revision, with all that a comparison needs of it."""

import datetime as dt
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from safetycase.base.diagnostics import MalformedError
from safetycase.base.files import shown, shown_from
from safetycase.base.problems import InputError
from safetycase.case.evidence_schema import ExperimentEvidence
from safetycase.case.model import Case
from safetycase.evidence.cache import Cache
from safetycase.evidence.coverage import system_identity
from safetycase.evidence.runs.runnable import Runnable
from safetycase.kinds.schema import Arm
from safetycase.measures.requirement import Requirement
from safetycase.operations.diff.revisions import checked_out, repository_of, tree_of
from safetycase.pipeline import allowed_signers, assess, load
from safetycase.records.labels import Labels, read_labels
from safetycase.verdict.assessment import Assessment


@dataclass(frozen=True)
class Planned:
    """An experiment, as its file stood."""

    identity: Mapping[str, str]
    arms: Mapping[str, Arm]
    controls: tuple[Requirement, ...]  # all that are in force: the kind's, the file's and the node's
    synthetic: bool


@dataclass(frozen=True)
class Version:
    label: str
    assessment: Assessment
    system: Mapping[str, str]
    experiments: Mapping[str, Planned]  # by node; one that cannot be read is left out
    signers: frozenset[str]  # the lines of the allowed-signers file
    labels: Labels

    @property
    def case(self) -> Case:
        return self.assessment.case


def versions(old: str, new: str, case: Path | None, as_of: dt.date) -> tuple[Version, Version]:
    """Each side is a file, REVISION:FILE, or a bare revision of `case` or of the other side's file."""
    sides = [_side(old), _side(new)]
    fallback = case or next((path for _, path in reversed(sides) if path), None)
    if fallback is None:
        hint = "name the case too, as in: safetycase diff main HEAD cases/agent.yaml"
        raise InputError(f'neither "{old}" nor "{new}" is a file', hint)

    def version(revision: str | None, path: Path) -> Version:
        return _at_revision(revision, path, as_of) if revision else _version(shown(path), path, as_of)

    first, second = (version(revision, path or fallback) for revision, path in sides)
    return first, second


def _side(written: str) -> tuple[str | None, Path | None]:
    revision, colon, name = written.partition(":")
    is_file = os.path.lexists(written) or (not colon and written.lower().endswith((".yaml", ".yml")))
    if is_file or not revision:
        return None, Path(written)
    return revision, Path(name) if name else None


def _at_revision(revision: str, path: Path, as_of: dt.date) -> Version:
    repository = repository_of(path)
    tree = tree_of(repository, revision)
    # Git itself starts such a path from the top of the repository, so that is tried too.
    names = [Path(os.path.relpath(path.parent.resolve() / path.name, repository)), path]
    label = f"{revision}:{path.as_posix()}"
    with checked_out(repository, tree) as folder, shown_from(folder):
        # A case that git ignores would be the working copy's, and so be compared with itself.
        for file in (folder / name for name in names):
            if file.resolve().is_relative_to(folder) and file.is_file():
                return _version(label, file, as_of)
    hint = "if it was renamed, give REVISION:OLD-NAME"
    raise InputError(f"{names[0].as_posix()} does not exist at {revision}", hint)


def _version(label: str, path: Path, as_of: dt.date) -> Version:
    try:
        case = load(path)
    except MalformedError as error:
        if label == shown(path):
            raise
        raise InputError(f"{label} is malformed: {error}", error.problem.hint) from None
    cache, experiments, signers = Cache(), {}, ""
    assessment = assess(case, as_of, cache=cache)
    for node, spec in case.evidence():
        if isinstance(spec, ExperimentEvidence):
            with suppress(InputError):  # the node is then invalid, and says why
                runnable = Runnable(case, node, spec, cache)
                experiment = runnable.experiment
                experiments[node.id] = Planned(
                    experiment.identity, experiment.arms, runnable.controls, experiment.spec.synthetic
                )
    with suppress(InputError):
        signers = allowed_signers(case, None, cache) or ""
    labels = Labels()
    with suppress(InputError):
        labels = read_labels(case)
    lines = frozenset(
        " ".join(line.split()) for line in signers.splitlines() if line.strip()[:1] not in ("", "#")
    )
    return Version(label, assessment, system_identity(case, cache), experiments, lines, labels)
