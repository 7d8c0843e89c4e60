"""`check` as JUnit XML: a suite for each case, with a test for its verdict and for each of its nodes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from safetycase.base.text import printable
from safetycase.report.checked import Annotation, Checked

_TOTALS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


class _Test(NamedTuple):
    name: str
    outcome: str | None  # the element that says how it did not pass
    message: str = ""
    detail: str = ""


def junit(checks: Sequence[Checked]) -> str:
    root = Element("testsuites", name="safetycase")
    for check in checks:
        suite = SubElement(root, "testsuite", name=printable(check.name))
        for test in _tests(check):
            name, message, detail = map(printable, (test.name, test.message, test.detail))
            element = SubElement(suite, "testcase", classname=printable(check.name), name=name)
            if test.outcome:
                SubElement(element, test.outcome, message=message).text = detail
            elif test.detail:
                SubElement(element, "system-out").text = detail
    for group in (root, *root):
        group.set("tests", str(len(group.findall(".//testcase"))))
        for total, tag in _TOTALS.items():
            if group is not root or total != "skipped":  # the common schema has no such total at the top
                group.set(total, str(len(group.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "us-ascii").decode()}\n'


def _tests(check: Checked) -> Iterator[_Test]:
    findings = list(check.findings())
    structure = [each for each in findings if not each.subject]
    if check.case is None:
        yield _Test("structure", "error", "malformed", _lines(structure))
    else:
        fails = any(each.fails for each in structure)
        yield _Test("structure", "failure" if fails else None, "warnings", _lines(structure))
    if (assessment := check.assessment) is None:
        return
    synthetic = ", on synthetic evidence" if assessment.rests_on.synthetic else ""
    said = f"{assessment.verdict}{synthetic}"
    yield _Test("verdict", None if assessment.supported else "failure", said, said)
    unmet = [each for each in findings if each.rule == "unmet-policy"]
    yield _Test("policy", "failure" if unmet else None, "not met", _lines(unmet))
    causes: dict[str, list[Annotation]] = {}
    for each in findings:
        causes.setdefault(each.subject if each.rule != "unmet-policy" else "", []).append(each)
    # A spare option may fail in a supported case, and must not turn the build red.
    not_holding = "skipped" if assessment.supported else "failure"
    for node_id, result in assessment.nodes.items():
        detail = _lines(causes.get(node_id, [])) or "\n".join(result.reasons)
        yield _Test(
            f"{result.node.kind} {node_id}", None if result.holds else not_holding, result.status, detail
        )


def _lines(findings: Sequence[Annotation]) -> str:
    return "\n".join(f"{each.place}: {each}" for each in findings)
