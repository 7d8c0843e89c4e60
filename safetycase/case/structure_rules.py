"""Lint rules on the shape of the argument."""

import re
from collections.abc import Iterator

from safetycase.base.diagnostics import Diagnostic, Place
from safetycase.base.problems import listed
from safetycase.case.model import Case
from safetycase.case.schema import DefeaterSpec, StepSpec

_SECRET = re.compile(r"(.*[_-])?(api[_-]?key|password|secret|authorization|(access|auth|api)[_-]token)", re.I)


def support(case: Case) -> Iterator[Diagnostic]:
    for node in case.nodes.values():
        if not isinstance(spec := node.spec, StepSpec):
            continue
        kinds = [case.nodes[below].kind for below in node.supported_by]
        if spec.undeveloped and spec.supported_by:
            message, hint = f'"{node.id}" is marked undeveloped but has support', "remove one or the other"
            yield Diagnostic(
                node.place("undeveloped", of_key=True), "undeveloped-with-support", message, hint
            )
        elif node.whole and not (spec.undeveloped or spec.supported_by):
            hint = 'add "supported_by", or "undeveloped: true" if that is still to come'
            yield Diagnostic(node.place(), "no-support", f'"{node.id}" has no support', hint)
        elif node.whole and 0 < (offered := len(node.supported_by) - kinds.count("evidence")) < (
            spec.enough or 0
        ):
            message = f'"{node.id}" needs {spec.needs} of its options, and has {offered}'
            hint = 'add the others as claims, with "undeveloped: true" if they have no support yet'
            yield Diagnostic(node.place("needs"), "bad-value", message, hint)
        elif node.whole and (spec.enough or 0) > 1 and set(kinds) == {"evidence"}:
            message = (
                f'"{node.id}" needs {spec.needs} of its options, and has only evidence, which is no option'
            )
            yield Diagnostic(node.place("needs"), "bad-value", message, "give each option a claim of its own")
        elif spec.enough and set(kinds) == {"evidence"}:
            message = f'"{node.id}" has only evidence under it, and all of that must hold'
            yield Diagnostic(
                node.place("needs"), "no-options", message, "give each option a claim of its own"
            )


def strategies(case: Case) -> Iterator[Diagnostic]:
    for node in case.nodes.values():
        for index, below in enumerate(node.supported_by):
            if node.kind == "strategy" and (kind := case.nodes[below].kind) != "claim":
                message = f'the strategy "{node.id}" rests directly on the {kind} "{below}"'
                yield Diagnostic(
                    node.place("supported_by", index), "gsn-link", message, "put a claim between them"
                )


def defeaters(case: Case) -> Iterator[Diagnostic]:
    for node in case.nodes.values():
        if not isinstance(spec := node.spec, DefeaterSpec):
            continue
        if not spec.challenges:
            message, hint = f'"{node.id}" challenges nothing', "name the node that it puts in doubt"
            yield Diagnostic(node.place("challenges"), "missing-key", message, hint)
        answers = [key for key in ("supported_by", "rebutted_by", "accepted") if getattr(spec, key)]
        if len(answers) > 1:
            message, hint = f'"{node.id}" has {" and ".join(answers)}', "a defeater takes at most one of them"
            yield Diagnostic(node.place(answers[1], of_key=True), "conflicting-keys", message, hint)


def system_fields(case: Case) -> Iterator[Diagnostic]:
    for part in case.system.parts:
        for name in case.system.fields(part):
            if _SECRET.fullmatch(name.rpartition(".")[2]):
                at = case.document.place(("system", part, *name.split(".")), of_key=True)
                hint = 'put it in an environment variable, and name that in "api_key_env"'
                # The line itself is left out: it holds the secret.
                place = Place(at.file, at.line, at.column)
                yield Diagnostic(
                    place, "bad-value", f"system.{part}.{name} would put a secret in records", hint
                )
        if "threshold" in case.system.parts[part] and case.system.number(part, "threshold") is None:
            place = case.document.place(("system", part, "threshold"))
            yield Diagnostic(place, "bad-value", "the threshold is not a number", "write it like 50 or 0.5")


def overridden(case: Case) -> Iterator[Diagnostic]:
    hint = f"the root file governs: if this should apply, put it in {case.name}"
    return (Diagnostic(each.place, "overridden-setting", each.message, hint) for each in case.overrides)


def tops(case: Case) -> Iterator[Diagnostic]:
    if not case.tops:
        hint = "add a claim that states what the case argues, and that supports nothing"
        yield Diagnostic(case.document.place(["argument"]), "no-top-claim", "the case has no top claim", hint)
    elif len(case.tops) > 1:
        message = f"there are {len(case.tops)} top claims, and all must be supported: {listed(case.tops, 6)}"
        yield Diagnostic(
            case.nodes[case.tops[1]].place(), "several-top-claims", message, "put them under one claim"
        )


def unused(case: Case) -> Iterator[Diagnostic]:
    used = case.used
    for node in case.nodes.values():
        if case.tops and node.id not in used:
            message = f'no top claim rests on "{node.id}", so it plays no part in the verdict'
            yield Diagnostic(node.place(), "unused-node", message, "link it into the argument, or remove it")
