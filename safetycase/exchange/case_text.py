"""Writes a settled draft as a case file."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from safetycase.base.graph import reachable
from safetycase.base.text import printable
from safetycase.base.tidy_yaml import WIDTH, as_written, dump
from safetycase.case.files import canonical, is_id
from safetycase.exchange import extras
from safetycase.exchange.draft import STEPS, Draft, Element
from safetycase.exchange.repairs import top_claims

HELD = "exported"  # the key under `meta` for what was carried but is not in force
_INITIALS = {
    "claim": "G", "strategy": "S", "evidence": "E", "defeater": "D",
    "context": "C", "assumption": "A", "justification": "J",
}  # fmt: skip
_LONGEST_SLUG = 40
_PLAIN_KEYS = ("title", "note", "owner", "url")


def name_elements(draft: Draft) -> dict[Element, str]:
    """Each element's id, in reading order. A label that is already an id is kept."""
    order = _reading_order(draft)
    ids: dict[str, Element] = {}
    for element in draft.elements:
        if is_id(element.label):
            ids.setdefault(canonical(element.label), element)
    named = {element: name for name, element in ids.items()}
    tried: Counter[str] = Counter()
    for element in (element for element in order if element not in named):
        name = slug = _slug(element.label)
        stem = f"{slug}-" if slug else _INITIALS[element.kind]
        while not name or name in ids:
            tried[stem] += 1
            name = f"{stem}{tried[stem] + 1 if slug else tried[stem]}"
        ids[name], named[element] = element, name
        if "/" in element.label and "id" in element.carried:
            draft.remarks.add(
                "Nodes of included files are now in this one, with a dot for the slash", element
            )
        elif name != slug and slug:
            draft.remarks.add("Names that were given twice now end in a number", element)
        elif slug and not element.title and element.label != element.text:
            element.title = element.label
    return {element: named[element] for element in order}


def _slug(label: str) -> str:
    if is_id(dotted := canonical(label).replace("/", ".")):
        return dotted
    slug = re.sub("-+", "-", "".join(char if is_id(char) else "-" for char in dotted[:200])).strip("-.")
    return slug if len(slug) <= _LONGEST_SLUG else slug[:_LONGEST_SLUG].rsplit("-", 1)[0]


def _reading_order(draft: Draft) -> list[Element]:
    """Depth first, so that a branch stands together with its context and its doubts."""
    doubts = defaultdict(list)
    for element in draft.elements:
        for target in element.challenges:
            doubts[target].append(element)
    used = draft.used()
    roots = [*top_claims(draft), *(e for e in draft.elements if e not in used and not e.challenges)]
    return reachable(roots, lambda element: [*element.below, *doubts[element]])


def case_text(draft: Draft, ids: Mapping[Element, str], sources: Sequence[str], *, restore: bool) -> str:
    """With `restore`, the rules that `export` carried are in force again. Without, they are kept under `meta`."""
    origins = {element.label: name for element, name in reversed(list(ids.items()))}
    nodes = [dump({name: _node(draft, element, ids, origins, restore)}, 2) for element, name in ids.items()]
    header = _header(draft, restore)
    comment = [
        *_wrapped(f"Imported from {', '.join(sources)}.", "# "),
        *_wrapped(
            'No evidence counts until you give it a source: "eval", "results", "counts", or an attested "document".',
            "# ",
        ),
        *(line for remark in draft.remarks.lines(ids) for line in _wrapped(remark, "# - ")),
    ]
    policy = "" if "policy" in header else "\n# policy:\n#   max_age: 90d  # how long evidence stays fresh\n"
    settings = dump(header) if header else ""
    return "\n".join(comment) + f"\n{settings}{policy}\nargument:\n" + "\n".join(nodes)


def _wrapped(text: str, first: str) -> list[str]:
    return textwrap.wrap(
        printable(text), WIDTH, initial_indent=first, subsequent_indent="#".ljust(len(first))
    )


def _header(draft: Draft, restore: bool) -> dict[str, Any]:
    if not draft.header:
        own = {"title": draft.title.strip(), "note": draft.note.strip()}
        return {key: value for key, value in own.items() if value}
    keys = {key: as_written(draft.header[key]) for key in extras.CASE_KEYS if key in draft.header}
    return keys if restore else {"meta": {HELD: keys}}


def _node(
    draft: Draft, element: Element, ids: Mapping[Element, str], origins: Mapping[str, str], restore: bool
) -> dict[str, Any]:
    if not (text := element.text.strip() or element.title.strip()):
        draft.remarks.add("Elements with no text show their id", element)
    if not draft.header:  # spaces at the ends of lines would force the text into quotes, with escapes
        text = "\n".join(line.rstrip() for line in text.split("\n"))
    keys = extras.node_keys(element.carried, element.kind)
    held = {key: keys.pop(key) for key in list(keys) if key in extras.VOUCHING or not restore}
    if any(key in extras.VOUCHING for key in held):
        remark = (
            f"Sources, attestations and accepted risks are under meta.{HELD}; move up those you stand behind"
        )
        draft.remarks.add(remark, element)
    if keys.get("needs") == "any":
        draft.remarks.add('These have "needs: any" again, which the other tool did not show', element)
    if isinstance(let := keys.get("let"), dict):
        keys["let"] = {name: _renamed(term, origins) for name, term in let.items()}
    if isinstance(assumption := keys.get("independent"), str):
        keys["independent"] = origins.get(assumption, assumption)
    own_meta = keys.pop("meta") if isinstance(keys.get("meta"), dict) else {}
    plain = {key: keys.pop(key, None) for key in _PLAIN_KEYS}
    notes = [note for note in dict.fromkeys([str(plain["note"] or ""), *element.notes]) if note.strip()]
    links = {
        "challenges": element.challenges,
        "in_context_of": element.context,
        "supported_by": element.support,
        "rebutted_by": element.rebuttals,
    }
    node = {
        element.kind: text or ids[element],
        "title": plain["title"] or (element.title.strip() if element.title.strip() != text else ""),
        **{key: _one_or_list([ids[other] for other in others]) for key, others in links.items()},
        "undeveloped": element.undeveloped and element.kind in STEPS,
        "owner": plain["owner"],
        "url": element.url.strip() or plain["url"],
        "note": "\n".join(notes),
    }
    meta = {**own_meta, **element.meta, **({HELD: held} if held else {})}
    return {key: value for key, value in node.items() if value} | keys | ({"meta": meta} if meta else {})


def _renamed(term: Any, origins: Mapping[str, str]) -> Any:
    evidence, _, measure = str(term).rpartition(".")
    return f"{origins[evidence]}.{measure}" if "/" in evidence and evidence in origins else term


def _one_or_list(names: list[str]) -> str | list[str]:
    return names[0] if len(names) == 1 else names
