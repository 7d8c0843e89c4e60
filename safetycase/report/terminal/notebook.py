"""What `check --tree` prints, as HTML for a notebook. It has no script, and no style that could reach the page."""

import io

from rich.console import Console

from safetycase.report.terminal.check import write_assessment
from safetycase.report.terminal.screen import Screen
from safetycase.verdict.assessment import Assessment


def notebook_html(assessment: object) -> str | None:
    if not isinstance(assessment, Assessment):
        return None
    screen, console = Screen(width=100), Console(file=io.StringIO(), record=True, force_jupyter=False)
    write_assessment(screen, assessment)
    console.print(*screen.lines, sep="\n", soft_wrap=True)
    return console.export_html(inline_styles=True, code_format='<pre style="line-height:1.25">{code}</pre>')
