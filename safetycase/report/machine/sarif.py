"""`check` as SARIF 2.1.0, so that a code host can mark each finding on its line."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from safetycase import __version__
from safetycase.base.codes import CODES
from safetycase.base.files import digest_text
from safetycase.base.text import printable
from safetycase.report.checked import Annotation, Checked
from safetycase.verdict.doubts.catalogue import rules as doubt_rules


def sarif(checks: Sequence[Checked]) -> str:
    findings = [(check, finding) for check in checks for finding in check.findings()]
    rules = {rule: index for index, rule in enumerate(sorted({finding.rule for _, finding in findings}))}
    run = {
        "tool": {"driver": {"name": "safetycase", "version": __version__, "rules": [*map(_rule, rules)]}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(check, finding, rules[finding.rule]) for check, finding in findings],
        "properties": {"verdicts": {check.name: check.verdict for check in checks}},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: str) -> dict[str, Any]:
    if rule in CODES:
        meaning = CODES[rule].meaning
    elif rule in doubt_rules():
        meaning = doubt_rules()[rule].meaning
    elif rule == "unmet-policy":
        meaning = "The case lacks something that its policy asks for, such as an approval."
    else:
        meaning = "The {} is {}, so what rests on it does not hold.".format(*rule.split("-"))
    return {"id": rule, "shortDescription": {"text": meaning}}


def _result(check: Checked, finding: Annotation, index: int) -> dict[str, Any]:
    place = finding.place
    uri = Path(place.file).as_uri() if Path(place.file).is_absolute() else quote(place.file, errors="replace")
    region = {"startLine": place.line, "startColumn": place.column, "endColumn": place.column + place.width}
    # Square brackets would make a link of users' text.
    text = printable(str(finding)).replace("[", "\\[").replace("]", "\\]")
    same = f"{check.name} {finding.rule} {finding.subject or finding.problem.message}"
    return {
        "ruleId": finding.rule,
        "ruleIndex": index,
        "level": "error" if finding.fails else "warning",
        "message": {"text": text},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
        "partialFingerprints": {"safetycase/v1": digest_text(same)},
    }
