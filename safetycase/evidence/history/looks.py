"""Turns the ledger's entries, the runs on disk and the present pin into each node's list of looks."""

import datetime as dt
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from pydantic import ValidationError

from safetycase.base.fields import FieldError
from safetycase.base.problems import InputError
from safetycase.case.evidence_schema import EvidenceSpec
from safetycase.case.model import Node
from safetycase.evidence.history.inheritance import Inherited
from safetycase.evidence.history.ledger import Ledger
from safetycase.evidence.history.questions import counting_keys, is_task_file, written
from safetycase.evidence.observation import Intended, Look, Observation
from safetycase.measures.requirement import parse_requirement
from safetycase.records.ledger import LookEntry

NOW = dt.datetime.max.replace(tzinfo=dt.UTC)  # the time of a pin that no command has recorded yet
CUT = "rows"  # among the keys that changed, it says that rows were taken out of the file


@dataclass(frozen=True)
class History:
    """All that is known of one node's past."""

    node: Node
    seen: Observation
    setting: Mapping[str, str]  # today's, as in `LookEntry.setting`
    ledger: Ledger
    inherited: Sequence[Inherited]
    as_of: dt.date

    @cached_property
    def own(self) -> dict[str, LookEntry]:
        """Return the node's entries, including those that it had under an earlier id."""
        parts = [self.ledger.by_node.get(self.node.id, {}), *(e.entries for e in self.inherited if e.renamed)]
        return self._visible(pair for part in parts for pair in part.items())

    def _visible(self, entries: Iterable[tuple[str, LookEntry]]) -> dict[str, LookEntry]:
        """A run did not exist before its day. A pin always counts, because its files may be older than it."""
        kept = (pair for pair in entries if pair[1].kind != "run" or pair[1].time.date() <= self.as_of)
        return dict(sorted(kept, key=lambda pair: pair[1].time))

    def looks(self) -> tuple[Look, ...]:
        """Return the looks, oldest first. Raises `InputError` for a recorded question that cannot be read."""
        draws = {key: entry for key, entry in self.own.items() if entry.kind == "draw"}
        looks = self._grouped({key: entry for key, entry in self.own.items() if key not in draws})
        looks = self._with_runs(looks) if self.seen.runs else self._with_present_pin(looks)
        looks = _with_draws(looks, self._grouped(draws))
        held = {look.data for look in looks}
        for each in (each for each in self.inherited if not each.renamed):
            others = self._grouped(self._visible(each.entries.items()))
            borrowed = [replace(look, borrowed=True) for look in others if look.data not in held]
            looks = _merged(looks, borrowed)
        return tuple(looks)

    def _grouped(self, entries: Mapping[str, LookEntry]) -> list[Look]:
        """The entries of one run are one look. So are those of one pin, until other data are pinned."""
        groups: list[dict[str, LookEntry]] = []
        open_groups: dict[str, dict[str, LookEntry]] = {}  # by a run's id, or by "" for the last pin
        for key, entry in entries.items():
            if entry.kind in ("comparison", "calibration"):
                continue
            slot = entry.data if entry.kind in ("run", "pilot") else ""
            if slot not in open_groups or next(iter(open_groups[slot].values())).data != entry.data:
                groups.append({})
                open_groups[slot] = groups[-1]
            open_groups[slot][key] = entry
        return [self._look(group) for group in groups]

    def _look(self, group: Mapping[str, LookEntry]) -> Look:
        first, *_ = group.values()
        standing = {key: entry for key, entry in group.items() if not self._is_excused(key, entry)}
        then = next((entry.setting for entry in reversed([*group.values()]) if entry.setting), None)
        return Look(
            first.data, first.time, standing or group, excused=not standing, changed=self._changed(then)
        )

    def _is_excused(self, key: str, entry: LookEntry) -> bool:
        reason = self.ledger.excused.get(key)
        return reason is not None and (entry.kind != "run" or reason.date <= self.as_of)

    def _changed(self, then: Mapping[str, str] | None) -> frozenset[str] | None:
        now = self.setting
        return frozenset(name for name in {*then, *now} if then.get(name) != now.get(name)) if then else None

    def _with_runs(self, recorded: list[Look]) -> list[Look]:
        """Runs keep the order that their own records give them, whatever a clock said."""
        by_data, looks = {look.data: look for look in recorded}, list[Look]()
        time = dt.datetime.min.replace(tzinfo=dt.UTC)
        for run in self.seen.runs:
            time = max(run.started, time + dt.timedelta.resolution)
            look = by_data.pop(run.id, Look(run.id, time))
            look = replace(look, time=time, run=run, changed=self._changed(run.setting))
            looks.append(self._deciding_run(look, looks) if run.id == self.seen.deciding else look)
        return _merged(looks, list(by_data.values()))

    def _deciding_run(self, look: Look, earlier: Sequence[Look]) -> Look:
        """Running the same system on the same tasks again does not free them of the question first asked of them."""
        alike = (
            each
            for each in earlier
            if each.is_try and not (each.excused or (each.run and each.run.withdrawn is not None))
            if all(map(is_task_file, each.changed or ()))
            and 2 * len(each.tasks & look.tasks) > len(each.tasks)
        )
        intended = []
        for each in (look, *alike):
            share = next((entry.question.share for entry in each.entries.values() if entry.question), None)
            intended += [replace(asked, share=share) for asked in (each.run.intended if each.run else ())]
        intended += self._questions_with_labels(look.entries)
        return replace(look, deciding=True, intended=tuple(intended))

    def _with_present_pin(self, looks: list[Look]) -> list[Look]:
        """Recording a look is not another look: if the ledger ends with today's data, that look decides."""
        if not (contents := self.seen.contents):
            return looks
        data = self.ledger.data_of(contents)
        if not (looks and looks[-1].data == data):
            looks = [*looks, Look(data, NOW, changed=frozenset())]
        try:
            intended = tuple(self._fixed_questions(data))
        except (FieldError, ValidationError) as error:
            message = f"the lock records a requirement that cannot be read: {error}"
            raise InputError(message, "restore it from version control") from None
        return [*looks[:-1], replace(looks[-1], deciding=True, intended=intended)]

    def _fixed_questions(self, data: str) -> Iterator[Intended]:
        """Yield the question of the first look at these data, and of each earlier look at some of their rows."""
        same = [entry for entry in self.own.values() if entry.data == data]
        cut_from = {each for entry in same for each in entry.cut_from}
        related = {data, *cut_from, *(each for entry in same for each in entry.overlaps)}
        first: dict[str, LookEntry] = {}
        for key, entry in self.own.items():
            if not entry.question or entry.data not in related or key in self.ledger.excused:
                continue
            # Live logs grow, so the newest window under a question says best how that question was going.
            # Until a window has been judged, the question may still be changed.
            earlier = first.setdefault(entry.data, entry)
            if earlier.question == entry.question or earlier.outcome == "unjudged":
                first[entry.data] = entry
        for entry in first.values():
            if entry.question and entry.outcome != "unjudged":
                yield self._intended(entry, cut=entry.data in cut_from)
        rest = {k: e for k, e in self.own.items() if e.data in related and e is not first.get(e.data)}
        yield from self._questions_with_labels(rest)

    def _questions_with_labels(self, entries: Mapping[str, LookEntry]) -> Iterator[Intended]:
        """Yield the last question under each earlier `labels`, so that deleting that key does not undo its checks."""
        last = {
            entry.question.keys["labels"]: entry
            for key, entry in entries.items()
            if entry.question and "labels" in entry.question.keys and key not in self.ledger.excused
        }
        return (each for each in map(self._intended, last.values()) if "labels" in each.changed)

    def _intended(self, entry: LookEntry, *, cut: bool = False) -> Intended:
        asked, spec = entry.question, self.node.spec
        assert asked and isinstance(spec, EvidenceSpec)
        now = counting_keys(spec)
        changed = sorted(name for name in {*now, *asked.keys} if now.get(name) != asked.keys.get(name))
        return Intended(
            tuple(map(parse_requirement, asked.required)),
            tuple(map(parse_requirement, asked.controls)),
            tuple(written(asked.formulas, entry.node, self.node.id)),
            changed=(*changed, *([CUT] if cut else [])),
            bounds=entry.bounds,
            share=asked.share,
        )


def _with_draws(looks: list[Look], draws: list[Look]) -> list[Look]:
    """Put each draw that was followed by another just before the look that was going on, which pays for it."""
    placed = []
    for number, each in enumerate(draws):
        start = max(
            (look.time for look in looks if look.is_try and look.time <= each.time), default=each.time
        )
        placed.append(replace(each, time=start - (len(draws) - number) * dt.timedelta.resolution))
    return _merged(looks, placed) if placed else looks


def _merged(looks: list[Look], others: list[Look]) -> list[Look]:
    """Put other looks among a node's own by time, but before the deciding one, which must pay for them all."""
    latest = next((look.time for look in looks if look.deciding), NOW) - dt.timedelta.resolution
    others = [replace(look, time=min(look.time, latest)) for look in others]
    return sorted([*others, *looks], key=lambda look: look.time)
