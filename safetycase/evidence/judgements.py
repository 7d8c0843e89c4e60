"""Binds accepted risks and assumptions to the system that they were made for."""

import datetime as dt
from contextlib import suppress
from dataclasses import dataclass, replace

from safetycase.base import actions
from safetycase.base.files import digest_text
from safetycase.base.problems import InputError, Problem, command
from safetycase.case.model import Case, Node
from safetycase.case.schema import AssumptionSpec, DefeaterSpec
from safetycase.case.system import Change, differences, within, worded
from safetycase.evidence.cache import Cache
from safetycase.evidence.case_records import lock_of
from safetycase.evidence.observation import Observation
from safetycase.records.pins import Lock, Pin

STATEMENT = "statement"  # among a pin's contents, it marks the pin of a judgement


@dataclass(frozen=True)
class Judgement:
    """An assumption, or a defeater whose risk is accepted."""

    case: Case
    node: Node
    spec: AssumptionSpec | DefeaterSpec

    @property
    def parts(self) -> tuple[str, ...]:
        return tuple(self.case.system.parts) if self.spec.depends_on is None else self.spec.depends_on

    def contents(self) -> dict[str, str]:
        """Its words, by which it is known under another id, and its dates."""
        accepted = self.spec.accepted if isinstance(self.spec, DefeaterSpec) else None
        words = {STATEMENT: self.node.text, **({"reason": accepted.reason} if accepted else {})}
        dates = {key: str(day) for key in ("date", "until") if (day := getattr(accepted or self.spec, key))}
        return {key: digest_text(" ".join(text.split())) for key, text in words.items()} | dates

    def pin(self, today: dt.date, cache: Cache) -> Pin:
        return Pin(
            date=today, contents=self.contents(), system=self.case.system.identity(self.parts, cache.digest)
        )

    def changes_since(self, pin: Pin, cache: Cache) -> list[Change]:
        """Also in parts that `depends_on` has dropped since: narrowing it after a change needs a reason."""
        system = self.case.system
        parts = [part for part in system.parts if part in self.parts or within(pin.system, [part])]
        return differences(pin.system, system.identity(parts, cache.digest))

    def renewed_since(self, pin: Pin) -> bool:
        """Moving `until` alone extends a dated decision, and does not take it again."""
        now = self.contents()
        key = "date" if "date" in now or "date" in pin.contents else "until"
        return now.get(key, "") > pin.contents.get(key, "")


def judgements(case: Case) -> dict[str, Judgement]:
    """Return the assumptions and accepted risks, by id. A case with no system has none to bind."""
    found = {}
    for node in case.nodes.values():
        spec = node.spec
        if not (isinstance(spec, AssumptionSpec) or (isinstance(spec, DefeaterSpec) and spec.accepted)):
            continue
        if case.system:
            found[node.id] = Judgement(case, node, spec)
    return found


def renewed(case: Case, lock: Lock, today: dt.date, cache: Cache) -> dict[str, Pin]:
    """The lock's pins, with each judgement that has a later date bound to today's system.

    A later date is enough to renew one. Unless that is noted, it would serve for the next system too.
    """
    pins = dict(lock.pins)
    for node_id, judgement in judgements(case).items():
        if (pin := pins.get(node_id)) and STATEMENT in pin.contents and judgement.renewed_since(pin):
            with suppress(InputError):  # a file of the system is unreadable, which `check` reports
                pins[node_id] = judgement.pin(today, cache)
    return pins


def observe_judgement(judgement: Judgement, cache: Cache) -> Observation:
    case, node = judgement.case, judgement.node
    pin_it = command("pin", case.name, node.id)
    try:
        pin = lock_of(case, cache).pins.get(node.id)
        if pin is None or STATEMENT not in pin.contents:
            return Observation(changed=(_unpinned(pin_it),) if judgement.parts else ())
        changes = judgement.changes_since(pin, cache)
    except InputError as error:
        return Observation(changed=(error.problem.coded("unreadable"),))
    seen = Observation(pinned=pin.date, system=pin.system, rebindings=pin.rebindings)
    if judgement.renewed_since(pin):
        message = (
            f'"{node.id}" has a later date than its pin, so the next change to the system would not reopen it'
        )
        return replace(
            seen, warnings=(Problem(message, f"run: {pin_it}", code="unpinned").offering(actions.Pin()),)
        )
    if not changes:
        return seen
    message = f"it was {'assumed of' if node.kind == 'assumption' else 'accepted for'} another system: {worded(changes)}"
    hint = 'decide again and give it a later "date" or, if the change cannot matter, say why'
    explained = command("pin", case.name, node.id, "--reason", "...")
    return replace(
        seen,
        changed=(
            Problem(message, hint, explained, "system-changed").offering(actions.Pin(needs_reason=True)),
        ),
    )


def _unpinned(pin_it: str) -> Problem:
    message = "it is not pinned to the system"
    return Problem(
        message, "if this is the system that it was decided for, pin it", pin_it, "unpinned"
    ).offering(actions.Pin())
