"""Every way to render an assessment, behind one function."""

import json

from safetycase.report.machine import assessment_json
from safetycase.report.screen import Screen
from safetycase.report.terminal import write_assessment
from safetycase.source.problems import InputError, suggest
from safetycase.verdict.assessment import Assessment


def _text(assessment: Assessment) -> bytes:
    screen = Screen()
    write_assessment(screen, assessment)
    return str(screen).encode()


def _json(assessment: Assessment) -> bytes:
    return json.dumps(assessment_json(assessment), indent=2).encode() + b"\n"


FORMATS = {"text": _text, "json": _json}


def render(assessment: Assessment, format: str = "text") -> bytes:
    """The assessment as a file of one of `FORMATS` would hold it. Text is UTF-8."""
    if format not in FORMATS:
        raise InputError(f'"{format}" is not a format', suggest(format, FORMATS))
    return FORMATS[format](assessment)
