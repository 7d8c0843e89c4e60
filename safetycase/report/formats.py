"""Every way to render an assessment, behind one function. A format's libraries load only when it is used."""

import datetime as dt
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from safetycase.base.problems import InputError, suggest
from safetycase.report.checked import Checked
from safetycase.report.options import Options
from safetycase.verdict.assessment import Assessment

if TYPE_CHECKING:
    from safetycase.operations.audit.audit import Audit

# Functions of several checks, and functions of one assessment and its options.
_OF_CHECKS = {"markdown": "markdown:markdown", "sarif": "machine.sarif:sarif", "junit": "machine.junit:junit"}
_OF_ASSESSMENT = {
    "text": "terminal.check:assessment_text",
    "html": "document.html:html_report",
    "pdf": "document.pdf:pdf_report",
    "svg": "diagram.gsn:svg_picture",
    "png": "document.pdf:png_picture",
    "dot": "diagram.dot:dot_source",
}
FORMATS = ("json", *_OF_CHECKS, *_OF_ASSESSMENT)


def checks_as(form: str, checks: Sequence[Checked], as_of: dt.date) -> str:
    """What `check` prints in any format but text."""
    if form == "json":
        from safetycase.report.machine.assessment import checks_json

        return checks_json(checks, as_of)
    return str(resolve_name(f"{__package__}.{_OF_CHECKS[form]}")(checks))


def render(assessment: "Assessment | Audit", format: str = "text", **options: Any) -> bytes:
    """Render an assessment in one of `FORMATS`, or an audit in one of its command's formats. Text is UTF-8.

    `options` are the fields of `Options`. Plots of scores and the worst rows need `assess(..., detail=True)`.
    """
    if not isinstance(assessment, Assessment):
        return bytes(resolve_name(f"{__package__}.audit.formats:audit_as")(format, assessment, **options))
    if format not in FORMATS:
        raise InputError(f'"{format}" is not a format', suggest(format, FORMATS))
    chosen = Options(**options)
    content: str | bytes
    if format in _OF_ASSESSMENT:
        content = resolve_name(f"{__package__}.{_OF_ASSESSMENT[format]}")(assessment, chosen)
    else:
        content = checks_as(format, [Checked.of(assessment)], assessment.as_of)
    return content.encode("utf-8", "replace") if isinstance(content, str) else content
