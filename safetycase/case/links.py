"""Resolves the names that nodes use: links to other nodes, and the bindings of `let`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from safetycase.base import limits
from safetycase.base.diagnostics import Diagnostic, stop_if_too_many
from safetycase.base.fields import FieldError, parse_number
from safetycase.base.problems import nearest, shortened, suggest
from safetycase.case.files import CaseFile, canonical
from safetycase.case.model import LINKS, Node, Term
from safetycase.case.node_schema import NodeSpec
from safetycase.case.numbers import Estimate
from safetycase.case.schema import ClaimSpec, Kind
from safetycase.case.system import System, flattened

_VERBS = {
    "supported_by": "is supported by",
    "in_context_of": "is in the context of",
    "challenges": "challenges",
    "rebutted_by": "is rebutted by",
}
_SUPPORT: tuple[Kind, ...] = ("claim", "strategy", "evidence")
_CONTEXT: tuple[Kind, ...] = ("assumption", "context", "justification")
TARGETS = {
    "supported_by": _SUPPORT,
    "rebutted_by": _SUPPORT,
    "in_context_of": _CONTEXT,
    "challenges": _SUPPORT + _CONTEXT,
}


def link(files: Sequence[CaseFile], system: System, found: list[Diagnostic]) -> dict[str, Node]:
    """Every node whose kind is known, by its full id. A link that makes no sense is reported and left out."""
    linker = _Linker(files, system, found)
    nodes = (linker.node(file, name, *entry) for file in files for name, entry in file.nodes.items() if entry)
    return {node.id: node for node in nodes}


@dataclass
class _Linker:
    files: Sequence[CaseFile]
    system: System
    found: list[Diagnostic]

    @cached_property
    def all_ids(self) -> list[str]:
        return [file.prefix + name for file in self.files for name in file.nodes]

    def node(self, file: CaseFile, name: str, kind: Kind, spec: NodeSpec, whole: bool) -> Node:
        links, let, rates = {}, {}, {}
        for key in LINKS:
            if written := spec.__dict__.get(key):
                links[key] = self.targets(file, name, key, written)
                whole = whole and len(links[key]) == len(set(written))
        if isinstance(spec, ClaimSpec):
            rates = {each: term for each, text in spec.let.items() if (term := self.horizon(file, text))}
            bound = {  # the loader fills in the rates, once every node is known
                each: 0.0 if each in rates else self.binding(file, name, each, text)
                for each, text in spec.let.items()
            }
            let = {each: value for each, value in bound.items() if value is not None}
            whole = whole and len(let) == len(bound)
            if spec.independent and (assumption := self.assumption(file, name, spec.independent)):
                links["in_context_of"] = tuple(dict.fromkeys([*links.get("in_context_of", ()), assumption]))
        node_id, text = file.prefix + name, getattr(spec, kind)
        return Node(
            node_id,
            kind,
            text,
            spec,
            file.document,
            file.keys[name],
            **links,
            let=let,
            horizon_rates=rates,
            whole=whole,
        )

    def report(self, file: CaseFile, name: str, keys: tuple[str | int, ...], *words: str) -> None:
        self.found.append(Diagnostic(file.document.place(("argument", file.keys[name], *keys)), *words))
        if self.found[-1].severity == "error":
            stop_if_too_many(self.found)

    def resolve(self, file: CaseFile, written: str) -> tuple[str, Kind | None] | None:
        """The full id and the kind. The kind is None where a fault that was already reported hides it."""
        *steps, name = canonical(written).split("/")
        for step in steps:
            if step not in file.includes:
                return None
            if (included := file.includes[step]) is None or included.spec is None:
                return written, None
            file = included
        if name not in file.nodes:
            return None
        entry = file.nodes[name]
        return file.prefix + name, entry[0] if entry else None

    def hint_for(self, file: CaseFile, written: str) -> str:
        if "," in written:
            return "several ids go in square brackets: [a, b]"
        if len(self.found) < limits.DIAGNOSTICS_WITH_SUGGESTIONS:
            reachable = [
                full.removeprefix(file.prefix) for full in self.all_ids if full.startswith(file.prefix)
            ]
            included = (full for full in reachable if full.endswith(f"/{written}"))
            if match := next(included, None) or nearest(written, reachable):
                return f'did you mean "{match}"?'
        return "add a node with that id, or remove the link"

    def targets(self, file: CaseFile, name: str, key: str, written: Sequence[str]) -> tuple[str, ...]:
        targets: dict[str, None] = {}
        for index, text in enumerate(written):
            target, kind = self.resolve(file, text) or ("", None)
            if kind in TARGETS[key] and target not in targets:
                targets[target] = None
                continue
            at, said = (key, index), f'"{name}" {_VERBS[key]} "{shortened(text)}"'
            if not target:
                hint = self.hint_for(file, text)
                self.report(file, name, at, "unknown-node", f"{said}, which does not exist", hint)
            elif target in targets:
                self.report(file, name, at, "repeated-link", f"{said} twice", "remove one")
            elif kind:
                self.report(file, name, at, "bad-link", f"{said}, which is {_a(kind)}", _link_hint(key, kind))
        return tuple(targets)

    def assumption(self, file: CaseFile, name: str, written: str) -> str | None:
        """What `independent` names. It joins the claim's context, so that it must hold and is listed."""
        target, kind = self.resolve(file, written) or ("", None)
        said = f'"independent" names "{shortened(written)}"'
        if not target:
            hint = self.hint_for(file, written)
            self.report(file, name, ("independent",), "unknown-node", f"{said}, which does not exist", hint)
        elif kind and kind != "assumption":
            hint = "state the independence in an assumption, and give its id"
            self.report(file, name, ("independent",), "bad-link", f"{said}, which is {_a(kind)}", hint)
        return target if kind == "assumption" else None

    def horizon(self, file: CaseFile, text: str | Estimate) -> Term | None:
        """Return the measure that a binding of the form `ID.MEASURE.at` names."""
        if not (isinstance(text, str) and text.endswith(".at")):
            return None
        whole = text.removesuffix(".at")
        written, _, measure = whole.rpartition(".")
        target, kind = self.resolve(file, written) or ("", None)
        is_an_id = self.resolve(file, whole)  # an id may have a dot in it, and a measure may be called "at"
        return Term(target, measure.casefold()) if kind == "evidence" and not is_an_id else None

    def binding(
        self, file: CaseFile, name: str, bound: str, text: str | Estimate
    ) -> Term | Estimate | float | None:
        if isinstance(text, Estimate):
            return text
        try:
            return parse_number(text)
        except FieldError:
            at, (written, _, measure) = ("let", bound), text.rpartition(".")
        target, kind = self.resolve(file, written) or ("", None)
        if kind == "evidence":
            return Term(target, measure.casefold())
        if text.startswith("system.") and not target:
            fields = flattened(self.system.parts, "system.")
            try:
                return parse_number(fields[text])
            except KeyError:
                self.report(file, name, at, "unknown-part", f'there is no "{text}"', suggest(text, fields))
            except FieldError as error:
                self.report(file, name, at, "bad-formula", f"{text}: {error}", error.hint)
        elif kind or not written:
            hint = "bind a number, system.PART.FIELD, or ID.MEASURE of an evidence node"
            self.report(
                file, name, at, "bad-formula", f'"{shortened(text)}" is not a measure of evidence', hint
            )
        elif not target:
            message = f'"{bound}" is bound to "{shortened(written)}", which does not exist'
            self.report(file, name, at, "unknown-node", message, self.hint_for(file, written))
        return None


def _a(kind: Kind) -> str:
    return {"evidence": "evidence", "assumption": "an assumption"}.get(kind, f"a {kind}")


def _link_hint(key: str, kind: Kind) -> str:
    if kind == "defeater":
        if key == "challenges":
            return 'a defeater is answered with "rebutted_by" or "accepted", not challenged'
        return 'a defeater points at its target, with "challenges"'
    if key == "in_context_of":
        return 'list it under "supported_by"'
    return 'only claims, strategies and evidence give support; this goes under a claim\'s "in_context_of"'
