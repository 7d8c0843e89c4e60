"""The report as one HTML file that needs no network."""

import base64
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path
from traceback import extract_tb
from typing import NamedTuple

import jinja2
from markupsafe import Markup, escape

from safetycase.base.files import shown
from safetycase.base.problems import InputError, shortened
from safetycase.base.text import printable, read_text
from safetycase.report.diagram.sheets import roots
from safetycase.report.document.blocks import Badge, Inline, Rich, Span
from safetycase.report.document.contents import compose
from safetycase.report.document.references import anchor
from safetycase.report.options import TEMPLATES, Options
from safetycase.verdict.assessment import Assessment

_DEPTH = 10  # deeper nodes start an outline of their own, which leaves room for their text
_UNFOLDED = 60  # in a larger case, only the top starts unfolded


class OutlineEntry(NamedTuple):
    """A line of the outline. `closes` says how many open lists end after it."""

    id: str
    anchor: str
    kind: str
    text: str
    badge: Badge
    opens: bool
    unfolded: bool
    closes: int


def html_report(assessment: Assessment, options: Options) -> str:
    logo = options.read_logo()
    statuses = Counter(result.status for result in assessment.nodes.values())
    values = {
        "report": compose(assessment, options),
        "assessment": assessment,
        "outline": list(outline(assessment)),
        "statuses": [(Badge.of(status), number) for status, number in sorted(statuses.items())],
        "logo": logo and f"data:{logo[1]};base64,{base64.b64encode(logo[0]).decode()}",
    }
    try:
        return environment(_loader(options)).get_template("report.html").render(values)
    except Exception as error:  # a template can raise anything
        if options.templates is None or isinstance(error, InputError):
            raise
        raise _template_error(error) from None


def _template_error(error: Exception) -> InputError:
    frames = [frame for frame in extract_tb(error.__traceback__) if not frame.filename.endswith(".py")]
    place = f"{shown(Path(frames[-1].filename))}:{frames[-1].lineno}" if frames else "a template"
    said = f'there is no template "{error}"' if isinstance(error, jinja2.TemplateNotFound) else error
    return InputError(f"{place}: {said}", "correct the template, or leave out --templates")


def environment(loader: jinja2.BaseLoader) -> jinja2.Environment:
    """Every value is escaped, and a name that is not defined is an error."""
    made = jinja2.Environment(
        loader=loader,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters["rich"] = _rich
    return made


def _loader(options: Options) -> jinja2.BaseLoader:
    def own(name: str) -> tuple[str, str, None] | None:
        path = Path(options.templates or "", *jinja2.loaders.split_template_path(name))
        return (read_text(path), str(path), None) if options.templates and path.is_file() else None

    built_in = jinja2.FileSystemLoader(TEMPLATES)
    return jinja2.ChoiceLoader(
        [jinja2.FunctionLoader(own), built_in, jinja2.PrefixLoader({"built-in": built_in})]
    )


def _rich(parts: Rich) -> Markup:
    """Runs of text. They are many, so this is not left to a macro."""
    return Markup("".join(map(_inline, parts)))


def _text(text: str) -> str:
    return str(escape(printable(text))).replace("\n", "<br>")


def _inline(part: Inline) -> str:
    if isinstance(part, str):
        return _text(part)
    if isinstance(part, Badge):
        return (
            f'<span class="badge {part.tone}"><i aria-hidden="true">{part.sign}</i>{_text(part.text)}</span>'
        )
    if not isinstance(part, Span):
        return part.svg
    if link := part.url or (part.target and f"#{part.target}"):
        away = ' rel="noopener noreferrer"' if part.url else ""
        return f'<a class="{part.style}" href="{escape(link)}"{away}>{_text(part.text)}</a>'
    return f'<span class="{part.style}">{_text(part.text)}</span>'


def outline(assessment: Assessment) -> Iterator[OutlineEntry]:
    """Flat, so that no case is too deep for a template or a browser. A shared node unfolds once."""
    case, opened = assessment.case, set()
    starts = deque(roots(case))
    while starts:
        stack = [(starts.popleft(), 0)]
        while stack:
            node_id, depth = stack.pop()
            result, below = assessment.nodes[node_id], () if node_id in opened else case.below(node_id)
            if below and depth >= _DEPTH:
                starts.append(node_id)
                below = ()
            if below:
                opened.add(node_id)
                stack += [(each, depth + 1) for each in reversed(below)]
            closes = 0 if below else depth - (stack[-1][1] if stack else 0)
            unfolded = not depth or len(case.nodes) <= _UNFOLDED
            text, badge = shortened(result.node.spec.title or result.node.text, 240), Badge.of(result.status)
            yield OutlineEntry(
                node_id, anchor(node_id), result.node.kind, text, badge, bool(below), unfolded, closes
            )
