"""Reads the JSON of the Trustworthy and Ethical Assurance platform."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from safetycase.base.diagnostics import MalformedError
from safetycase.base.document import parse_document
from safetycase.base.fields import as_list
from safetycase.base.problems import InputError, listed, shortened
from safetycase.case.schema import Kind
from safetycase.exchange.draft import CONTEXT, Draft, Element, check_links
from safetycase.exchange.extras import CARRIER
from safetycase.exchange.tea.forms import LINK_KEYS, Record, records

DOUBT, ANSWER = "[DEFEATER]", "[REBUTTAL]"
PREFIX = re.compile(r"\[(DEFEATER|REBUTTAL)\]\s*", re.IGNORECASE)
_ELSEWHERE = ("MODULE", "AWAY_GOAL", "CONTRACT")
_KINDS: dict[str, Kind] = {
    "GOAL": "claim",
    "PROPERTY_CLAIM": "claim",
    "STRATEGY": "strategy",
    "EVIDENCE": "evidence",
    "CONTEXT": "context",
    "ASSUMPTION": "assumption",
    "JUSTIFICATION": "justification",
    **dict.fromkeys(_ELSEWHERE, "claim"),
}
_READ = {
    *("id", "type", "elementtype", "name", "description", "shortdescription", "longdescription", "url"),
    *("comments", "isdefeater", "defeatselementid", *CONTEXT, *LINK_KEYS),
}
_BOOKKEEPING = {"level", "role", "createddate", "createdat", "updatedat", "assurancecaseid", "claimtype"}


def attribute(kind: Kind, texts: Sequence[str]) -> list[str] | str:
    """TEA holds a list of contexts, but only one assumption and one justification."""
    return list(texts) if kind == "context" else "\n\n".join(texts)


def read(data: Any, name: str, draft: Draft) -> None:
    _Reader(draft).read(records(data, name))
    about = data["case"] if isinstance(data.get("case"), dict) else data
    draft.title = draft.title or _text(about.get("name"))
    draft.note = draft.note or _text(about.get("description"))


def _text(value: Any) -> str:
    """TEA's forms fill an empty field with "N/A"."""
    if value in (None, [], {}):
        return ""
    text = value if isinstance(value, str) else json.dumps(value)
    return "" if text.strip() == "N/A" else text.strip()


def _is_set(value: Any) -> bool:
    """Anything but a plain no is a yes: a doubt must not be lost to its spelling."""
    return bool(value) and str(value).strip().lower() not in ("false", "no", "0", "null")


def _context_text(entry: Any) -> str:
    if not isinstance(entry, dict):
        return _text(entry)
    text = _text(entry.get("text") or entry.get("description") or entry.get("short_description"))
    value = f" ({_text(entry['value'])})" if entry.get("value") else ""
    return ": ".join(filter(None, [_text(entry.get("name")), text])) + value


class _Reader:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.by_id: dict[str, list[Element]] = defaultdict(list)
        self.exported: dict[str, Element] = {}  # by the ids of the case that the file was exported from

    def read(self, found: Sequence[Record]) -> None:
        # Shared evidence is repeated under each claim, with one id.
        firsts: dict[object, Element] = {}
        elements = {}
        for record in found:
            element = self.element(record)
            key = (record.id, element.kind, element.text, element.counter) if record.id else record
            elements[record] = first = firsts.setdefault(key, element)
            first.defeated |= element.defeated
            if first is element:
                self.by_id[record.id].append(self.draft.add(element))
                self.exported.setdefault(str(element.carried.get("id", element.label)), element)
                self.attributes(record, element)
        links = 0
        for record, element in elements.items():
            parents = [elements[parent] for parent in record.parents]
            if element.counter:
                element.challenges += (targets := self.targets(record, element, parents))
                check_links(links := links + len(targets))
            else:
                for parent in parents:
                    (parent.context if element.kind in CONTEXT else parent.support).append(element)
            element.support += self.named(record, "citedelementid")[:1]

    def named(self, record: Record, key: str) -> list[Element]:
        wanted = _text(record.fields.get(key)).lower()
        return self.by_id.get(wanted, []) if wanted else []

    def element(self, record: Record) -> Element:
        fields = record.fields
        element_type = re.sub(r"[ -]|(?<=[a-z])(?=[A-Z])", "_", record.type.strip()).upper()
        if element_type not in _KINDS:
            message = f'{record.place} has the type "{shortened(record.type)}", which TEA does not'
            raise InputError(message, f"the types are {listed(_KINDS)}")
        kind, long = _KINDS[element_type], _text(fields.get("longdescription"))
        text = fields["description"].strip() if isinstance(fields.get("description"), str) else ""
        text = text or _text(fields.get("description")) or _text(fields.get("shortdescription"))
        text = text or (_text(fields.pop(kind, None)) if kind in CONTEXT else "") or long
        element = Element(_text(fields.get("name")), kind, text, record.place, url=_text(fields.get("url")))
        element.notes += [long] if long != text else []
        self.comments(element, as_list(fields.get("comments")))
        element.counter = _is_set(fields.get("isdefeater")) or _is_set(fields.get("defeatselementid"))
        # TEA's own import drops the two keys, and leaves only this prefix.
        if (marked := PREFIX.match(text)) and (element.counter or not element.carried.get("plain")):
            element.counter, element.text = True, text[marked.end() :]
        if not element.text and " " in element.label:
            element.text = element.label
        status = _text(fields.get("assertionstatus")).upper()
        element.defeated = status == "DEFEATED" or _is_set(fields.get("defeated") or fields.get("isdefeated"))
        element.undeveloped = status == "NEEDS_SUPPORT"
        for key in (key for key in fields if key not in _READ and key not in _BOOKKEEPING):
            if fields[key] and _text(fields[key]) not in ("", "ASSERTED"):
                element.meta[record.spelling[key]] = _text(fields[key])
                self.draft.remarks.add("Other fields are kept under meta", record.spelling[key])
        if element_type in _ELSEWHERE:
            self.draft.remarks.add(
                "Modules, contracts and away goals are claims; other cases were not read", element
            )
        return element

    def comments(self, element: Element, comments: Iterable[Any]) -> None:
        kept = []
        for comment in comments:
            fields = comment if isinstance(comment, dict) else {"content": comment}
            content = _text(fields.get("content"))
            if carried := _carried(str(fields.get("content"))):
                element.carried = carried
            elif content:
                by = ", ".join(
                    filter(None, [_text(fields.get("author")), _text(fields.get("createdAt"))[:10]])
                )
                kept.append(f"{by}: {content}" if by else content)
        if kept:
            element.meta["comments"] = kept
            self.draft.remarks.add("Comments are kept under meta", element)

    def attributes(self, record: Record, element: Element) -> None:
        """Context, assumptions and justifications are text on an element. Each becomes a node."""
        exported = [each for each in as_list(element.carried.get("in_context_of")) if isinstance(each, dict)]
        made: dict[int, Element] = {}
        for kind in CONTEXT:
            written = record.fields.get(kind) or attribute(kind, [])
            own = {index: each for index, each in enumerate(exported) if isinstance(each.get(kind), str)}
            if written == attribute(kind, [each[kind] for each in own.values()]):
                made |= {index: self.exported_context(kind, each, record) for index, each in own.items()}
                continue
            for text in filter(None, map(_context_text, as_list(written))):
                made[len(exported) + len(made)] = self.draft.add(Element("", kind, text, record.place))
        # An inserted root only lends a place to the contexts that no node uses.
        lent = {index for index in made if index < len(exported) and element.carried.get("inserted")}
        element.context += [made[index] for index in sorted(made) if index not in lent]

    def exported_context(self, kind: Kind, carried: Mapping[str, Any], record: Record) -> Element:
        name = str(carried.get("id"))
        known = self.exported.get(name)
        if known is None or (known.kind, known.text) != (kind, carried[kind]):
            known = self.exported[name] = self.draft.add(Element(name, kind, carried[kind], record.place))
            known.carried = carried
        return known

    def targets(self, record: Record, element: Element, parents: Sequence[Element]) -> Sequence[Element]:
        named = [each for each in self.named(record, "defeatselementid") if each is not element]
        meant = self.exported.get(str(element.carried.get("challenges")))
        if meant and "challenges" in element.carried and (not named or meant.kind in CONTEXT):
            return [meant]
        if not named and parents:
            self.draft.remarks.add("Defeaters with no known target challenge the element above them", element)
        return named or parents


def _carried(comment: str) -> dict[str, Any]:
    """What `export` left in a comment. TEA may change a comment's author, so its first line tells."""
    if not comment.startswith(f"{CARRIER}:"):
        return {}
    try:
        document = parse_document(comment, Path(CARRIER), values_left=50 * len(comment))
    except MalformedError:
        return {}
    carried = document.data.get(CARRIER) if isinstance(document.data, dict) else None
    return carried if isinstance(carried, dict) else {}
