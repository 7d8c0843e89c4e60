"""Makes a copy of a case's project that holds no prompt, transcript or monitor's source, and gives the same result.

Bundles and reports are then made from the copy, so neither can hold what the copy does not.
"""

import datetime as dt
import json
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from safetycase.base.files import EscapeError, confined, digest, digest_text, shown_from
from safetycase.base.limits import UNLIMITED
from safetycase.base.problems import InputError, shortened
from safetycase.base.text import fold, printable, read_text
from safetycase.case.evidence_schema import DocumentEvidence, ExperimentEvidence, ResultsEvidence
from safetycase.case.floor import Floor
from safetycase.case.guard_evidence import GuardLogEvidence
from safetycase.case.measured import recipe_of
from safetycase.case.model import Case
from safetycase.case.system import FILE_FIELDS
from safetycase.evidence.cache import Cache
from safetycase.evidence.coverage import coverage
from safetycase.evidence.name_hints import is_telling
from safetycase.evidence.pinned.sources import Pinnable
from safetycase.evidence.runs.inputs import log_of
from safetycase.evidence.runs.runnable import Runnable
from safetycase.operations.bundle.cells import Extractor, is_plain_name
from safetycase.operations.bundle.contents import Content, contents_of
from safetycase.operations.bundle.manifest import Finding
from safetycase.operations.bundle.prompts import Redactor, vocabulary
from safetycase.operations.bundle.scratch import scratch_folder
from safetycase.operations.inputs import LABELS
from safetycase.pipeline import assess, load
from safetycase.records.comments import comments_path
from safetycase.records.journal import write_lines
from safetycase.records.labels import lines_of
from safetycase.records.pins import Lock, lock_path, read_lock, write_lock
from safetycase.records.reviews import read_reviews, reviews_path, write_reviews
from safetycase.records.rows import DIGESTS, ROWS, read_facts
from safetycase.records.runs import END, HEADER, LEDGER, OUT, withdrawal_path
from safetycase.records.stored import write_record
from safetycase.records.withheld import PROJECT, WITHHELD, Treatment, Withheld, WithheldFile, withholding
from safetycase.tables.names import is_id
from safetycase.tables.readers.extract import shape_of, stub
from safetycase.tables.readers.interface import Request, Results
from safetycase.tables.readers.session_files import link_of
from safetycase.verdict.assessment import Assessment

REASON_CHARACTERS = 2_000


@contextmanager
def without_text(
    case: Case, day: dt.date, project: Path, reason: str, floor: Floor | None = None
) -> Iterator[tuple[Assessment, list[Content]]]:
    """The copy's assessment and its files. Meanwhile, messages give paths from the copy's top."""
    if len(reason := " ".join(printable(reason).split())) > REASON_CHARACTERS:
        raise InputError(f"the reason is over {REASON_CHARACTERS:,} characters", "shorten it")
    whole = assess(case, day, cache=(cache := Cache()), policy=floor)
    if whole.withheld:
        raise InputError("its texts are withheld already", "pass on the bundle that it came in")
    contents = contents_of(whole, project)
    edition = digest_text("".join(cache.digest(each.path, UNLIMITED) for each in contents))[-8:]
    with scratch_folder() as scratch:
        top = scratch / PROJECT
        for needed in _unmeasured_columns(whole):
            shutil.rmtree(top, ignore_errors=True)
            record = Withheld(
                format=1, reason=reason, files=_Copier(whole, cache, top, edition, needed).copy(contents)
            )
            copy = _judged(top, contents[0].name, record, day, floor)
            if whole.sign_offs and (reviewed := _moved(_covered(case, whole), _covered(copy.case, copy))):
                copy = _judged(
                    top, contents[0].name, record.model_copy(update={"reviewed": reviewed}), day, floor
                )
            if Finding.of(whole, counts=True) == Finding.of(copy, counts=True):
                break
        else:
            raise _difference(whole, copy)
        copies = [replace(each, path=top / each.name) for each in contents if (top / each.name).exists()]
        with shown_from(top):
            yield copy, [replace(each, size=each.path.stat().st_size) for each in copies]


def _unmeasured_columns(whole: Assessment) -> Iterator[Callable[[str], bool]]:
    """Yield ever wider choices among the columns that nothing measures. The first that gives the same result is used."""
    doubts = [doubt for result in whole.nodes.values() for doubt in result.doubts]
    said = fold(" ".join(f"{doubt.message} {doubt.hint}" for doubt in doubts))

    def is_row_id(name: str) -> bool:
        return is_id(name) and "." not in name

    yield is_row_id
    yield lambda name: is_row_id(name) or re.search(rf"(?<!\w){re.escape(name)}(?!\w)", said) is not None
    yield lambda name: is_telling(name) or name in said or "." not in name


def _judged(top: Path, name: str, record: Withheld, day: dt.date, floor: Floor | None) -> Assessment:
    write_record(record, top.with_name(WITHHELD))
    try:
        with shown_from(top), confined(top):
            return assess(load(top / name), day, detail=True, policy=floor)
    except EscapeError as error:
        hint = "texts can be withheld only if each path in the case is relative"
        raise InputError(f'the case names "{shortened(str(error), 200)}"', hint) from None


def _covered(case: Case, assessment: Assessment) -> dict[tuple[str, str], str]:
    seen = {node_id: each.evidence.observation for node_id, each in assessment.nodes.items() if each.evidence}
    with withholding(case.path):
        return {
            (part, key): mark for part, marks in coverage(case, seen, Cache()) for key, mark in marks.items()
        }


def _moved(old: Mapping[tuple[str, str], str], new: Mapping[tuple[str, str], str]) -> dict[str, str]:
    return {mark: old[key] for key, mark in new.items() if old.get(key, mark) != mark}


def _difference(whole: Assessment, copy: Assessment) -> InputError:
    expected, found = Finding.of(whole, counts=True), Finding.of(copy, counts=True)
    astray = [node_id for node_id, mark in expected.counts.items() if found.counts.get(node_id) != mark]
    said = f'"{astray[0]}" does not come out the same' if astray else expected.differences(found)[0]
    if (
        astray
        and (problems := copy.nodes[astray[0]].problems)
        and copy.nodes[astray[0]].status != whole.nodes[astray[0]].status
    ):
        said += f" ({problems[0].message})"
    return InputError(
        f"the texts cannot be withheld: without them, {said}",
        "if a measure works on a text, put its outcome in a column of its own; or hand the case over whole",
    )


class _Copier:
    """Copies the files, and the parts of files, that may leave. A stub takes the place of any other file."""

    def __init__(
        self, whole: Assessment, cache: Cache, top: Path, edition: str, needed: Callable[[str], bool]
    ) -> None:
        self.case, self.top, self.needed = whole.case, top, needed
        self.words: set[str] = set()
        self.readings: dict[Path, list[tuple[Request, Results]]] = defaultdict(list)
        # A live window leaves old logs unread, but a stub in their place could not show that they are old.
        for node, live in self.case.evidence_of(ResultsEvidence):
            with suppress(InputError):
                if live.window:
                    source = Pinnable(self.case, node, live, cache)
                    for file in source.locate()[0]:
                        with suppress(InputError):
                            source.read([file])
        for (path, request, _), results in cache.kept("results"):
            self.readings[path.resolve()].append((request, results))
        # The files to withhold, each with a description of what it holds.
        self.secret = {comments_path(self.case.path).resolve(): "comments on the case"}
        self.plain: set[Path] = set()
        records = (lock_path(self.case.path), reviews_path(self.case.path), *whole.other_records)
        self.records = {path.resolve() for path in records}
        self.headers: set[Path] = set()
        self.identities: dict[Path, Mapping[str, str]] = {}  # of experiments
        system, recipes = self.case.system, []
        for part in system.parts:
            for path in (path for name in FILE_FIELDS for path in system.files(part, name)):
                self.secret[path.resolve()] = f"the prompt or the source of {part}"
        for node, spec in self.case.evidence():
            with suppress(InputError):  # what cannot be read is left out, and the caller sees what that does
                if isinstance(spec, DocumentEvidence) and (evidence := whole.nodes[node.id].evidence):
                    self.plain |= {file.path.resolve() for file in evidence.observation.files}
                elif isinstance(spec, ExperimentEvidence):
                    self._sort(runnable := Runnable(self.case, node, spec, cache))
                    recipes.append(runnable.design.recipe)
                    recipes += [log.labels] if (log := log_of(runnable)) else []
                elif isinstance(spec, ResultsEvidence):
                    recipes.append(recipe_of(spec, system))
                    if isinstance(spec, GuardLogEvidence):  # its heads hold only names, counts and digests
                        files = Pinnable(self.case, node, spec, cache).locate()[0]
                        self.plain |= {each.path.resolve() for each in files if each.path.suffix == ".head"}
        self.extractor = Extractor(recipes)
        self.redactor = Redactor(edition, system.parts, self.words)

    def _sort(self, runnable: Runnable) -> None:
        experiment = runnable.experiment
        self.identities[experiment.path.resolve()] = experiment.identity
        self.words |= vocabulary(experiment)
        for path in experiment.files:
            self.secret.setdefault(path.resolve(), "an experiment's tasks, transcripts or code")
        self.plain.add((experiment.runs_folder / LEDGER).resolve())
        for run in runnable.runs:
            self.plain.add(withdrawal_path(run.folder).resolve())
            for path in (path for path in run.files if path.is_relative_to(run.folder)):
                own = not path.is_relative_to(run.folder / OUT)
                if own and path.name == HEADER:
                    self.headers.add(path.resolve())
                elif own and (path.name == END or (path.name == ROWS and self._facts_suffice(path))):
                    self.plain.add(path.resolve())
                    self.readings.pop(path.resolve(), None)
                else:
                    self.secret[path.resolve()] = "a run's prompts and replies"

    def _facts_suffice(self, path: Path) -> bool:
        measured = {
            name.partition(".")[0]
            for asked, _ in self.readings.get(path.resolve(), ())
            for name in asked.columns
        }
        with suppress(InputError):
            return all(
                DIGESTS in row
                and measured.isdisjoint(map(fold, row[DIGESTS]))
                and all(fold(name) in measured or is_plain_name(name) for name in (*row, *row[DIGESTS]))
                for row in read_facts(path.parent)
            )
        return False

    def copy(self, contents: list[Content]) -> dict[str, WithheldFile]:
        files = {}
        for content in contents:
            (target := self.top / content.name).parent.mkdir(parents=True, exist_ok=True)
            if not (done := self._copy(content, target)):
                shutil.copyfile(content.path, target)
            elif target.exists():
                marks = {
                    "digest": digest(content.path, UNLIMITED),
                    "stand_in": digest(target, UNLIMITED, stub=True),
                }
                if marks["digest"] != marks["stand_in"]:
                    files[content.name] = WithheldFile(what=done[0], treatment=done[1], **marks)
        return files

    def _copy(self, content: Content, target: Path) -> tuple[str, Treatment] | None:
        """What the file held and what was done about it; None if it may go as it is."""
        path, case = content.path.resolve(), self.case
        is_record = path in self.records
        if path in self.secret or path in self.readings:
            return self._stub(path, target)
        if path in self.plain or content.why == "its allowed signers":
            return None
        if is_record and path.suffix == ".reviews":
            return self._reviews(path, target)
        if content.why == LABELS:
            return self._labels(path, target)
        if is_record and path.suffix == ".lock":
            lock = self.redactor.lock(read_lock(path).model_dump(mode="json"))
            write_lock(target, Lock.model_validate_json(json.dumps(lock)))
            return "prompts that pins record, and earlier pins", "redacted"
        if path in self.headers:
            with suppress(ValueError):
                header = json.loads(read_text(path))
                if (redacted := self.redactor.record(header)) == header:
                    return None
                target.write_text(json.dumps(redacted, indent=2), "utf-8")
                return "prompts that a run records", "redacted"
        elif path in self.identities:
            target.write_text(self.redactor.experiment(read_text(path), self.identities[path]), "utf-8")
            return "an experiment's prompts and comments", "redacted"
        elif any(path == each.resolve() for each in case.files):
            target.write_text(self.redactor.case(read_text(path)), "utf-8")
            return "prompts and comments in the case", "redacted"
        return self._stub(path, target)

    def _reviews(self, path: Path, target: Path) -> tuple[str, Treatment] | None:
        """Copy reviews without the values that they keep. The rest is signed, so it cannot be changed."""
        try:
            reviews = read_reviews(path)
        except InputError:
            return self._stub(path, target)
        for name in (name for review in reviews for name in review.covers.system):
            if self.redactor.system_key(name) != name:
                raise InputError(
                    f'the texts cannot be withheld: a review names the field "{shortened(name)}", which reads as text',
                    "hand the case over whole; in a new case, keep such texts in a file that the component names",
                )
        if not any(review.values for review in reviews):
            return None
        write_reviews(target, [review.model_copy(update={"values": None}) for review in reviews])
        return "the earlier values that reviews keep", "redacted"

    def _labels(self, path: Path, target: Path) -> tuple[str, Treatment] | None:
        """Copy the checks of labels without their notes, which may quote a transcript."""
        try:
            lines = lines_of(path)
        except InputError:
            return self._stub(path, target)
        write_lines((line.model_copy(update={"notes": {}}) for line in lines), target)
        return "notes on checked rows", "redacted"

    def _stub(self, path: Path, target: Path) -> tuple[str, Treatment] | None:
        if not path.stat().st_size:
            return None
        readings: dict[str, Results] = {}
        for request, results in self.readings.get(path, ()):
            extract = self.extractor.extract(results, request, self.needed)
            old, new = readings.get(shape_of(request), extract).table, extract.table
            table = replace(new, columns={**old.columns, **new.columns}, others={**old.others, **new.others})
            readings[shape_of(request)] = replace(extract, table=table)
        what = self.secret.get(path, "results, with any transcripts in them")
        target.write_bytes(stub(what, readings, link_of(path)))
        return what, "extracted" if readings else "left out"
