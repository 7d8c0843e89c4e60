"""What the other formats have no place for. `export` leaves it on each element, and `import` takes it back."""

from collections.abc import Mapping
from typing import Any

from safetycase.base.problems import InputError
from safetycase.base.tidy_yaml import as_written
from safetycase.case.evidence_schema import SOURCES
from safetycase.case.files import canonical
from safetycase.case.model import LINKS, Case, Node, Term
from safetycase.case.schema import FORMAT, NODE_SPECS, Kind, node_keys_of
from safetycase.exchange.draft import Draft, Element

CARRIER = "safetycase"  # the name of the gsn2x layer, and the author of the TEA comment
CASE_KEYS = ("title", "owner", "note", "url", "meta", "system", "policy")
# These would make a node hold on the word of whoever last edited the exported file.
VOUCHING = (*SOURCES, "attested", "date", "accepted")
_SHAPE = (*LINKS, *NODE_SPECS, "undeveloped")


def keys_of(node: Node, *native: str) -> dict[str, Any]:
    """The node's keys as written, less its shape and those that the format holds natively."""
    written = node.document.data["argument"][node.key]
    keys = {key: as_written(value) for key, value in written.items() if key not in (*_SHAPE, *native)}
    for name in keys.get("let", ()):
        if isinstance(term := node.let.get(name.strip().casefold()), Term):
            keys["let"][name] = str(term)  # by its id in the whole case
        elif term := node.horizon_rates.get(name.strip().casefold()):
            keys["let"][name] = f"{term}.at"
    if "independent" in keys:  # by its id in the whole case
        keys["independent"] = node.id.removesuffix(canonical(node.key)) + keys["independent"]
    return keys


def header_of(case: Case) -> dict[str, Any]:
    written = case.document.data
    return {
        "format": FORMAT,
        **{key: as_written(written[key]) for key in CASE_KEYS if key in written},
    }


def node_keys(carried: Mapping[str, Any], kind: Kind) -> dict[str, Any]:
    """The carried keys that a node of this kind may have."""
    known = node_keys_of(kind)
    return {key: as_written(value) for key, value in carried.items() if key in known and key not in _SHAPE}


def rejoin(draft: Draft) -> None:
    """Undo what `export` did to fit the format: merge the copies of a node, and drop what it inserted."""
    for element in draft.elements:
        if isinstance(header := element.carried.get("case"), dict) and not draft.header:
            if str(header.get("format")) not in map(str, range(1, FORMAT + 1)):
                raise InputError(f"{element.place}: a later release exported this file", "upgrade safetycase")
            draft.header = header
    _merge_copies(draft)
    _drop_inserted(draft)


def _merge_copies(draft: Draft) -> None:
    copied = set()
    for element in draft.elements:
        if isinstance(origin := element.carried.get("id"), str):
            element.label, element.title = origin, ""
            copied.add(origin)
    firsts: dict[tuple[str, ...], Element] = {}
    originals = {}
    for element in draft.elements:
        # A copy whose text was edited says something else, so it stays a node of its own.
        key = (element.label, element.kind, element.text)
        if element.label in copied and firsts.setdefault(key, element) is not element:
            originals[element] = firsts[key]
    draft.merge(originals)


def _drop_inserted(draft: Draft) -> None:
    """An inserted claim stays if someone has since said anything about it."""
    spoken_of = {other for element in draft.elements for other in (*element.challenges, *element.context)}
    inserted = {
        element
        for element in draft.elements
        if element.carried.get("inserted") == element.text
        and element.support
        and element not in spoken_of
        and not (
            element.meta or element.context or element.counter or element.defeated or element.undeveloped
        )
    }
    used = {below for element in draft.elements for below in element.support}
    inserted -= {element for element in inserted & used if not inserted.isdisjoint(element.support)}
    for element in draft.elements:
        element.support = [
            each for below in element.support for each in (below.support if below in inserted else [below])
        ]
    draft.remove(inserted)
