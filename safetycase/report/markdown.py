"""`check` as Markdown, for a pull request or a job's summary."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from safetycase.base.problems import and_more, listed, shortened
from safetycase.base.text import printable
from safetycase.report.checked import Annotation, Checked, explained
from safetycase.report.terminal.check import sign_off_words, taken_on_trust, verdict_words
from safetycase.verdict import words as phrasing
from safetycase.verdict.assessment import Assessment, NodeResult

MOST = 50  # items of one list: code hosts cut a comment off at about 65,000 characters
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|^[-+#=]|#$")
# Code hosts turn these into links, mentions and pictures whatever is escaped. A word joiner stops that.
_LIVE = re.compile(r"@|#(?=\d)|:(?=//|[\w+-]+:)|(?<=www)(?=\.)", re.IGNORECASE)


def text(words: str) -> str:
    """Users' words on one line, with nothing in them that Markdown would act on."""
    plain = _MARKUP.sub(r"\\\g<0>", " ".join(printable(words).split()))
    return _LIVE.sub(r"\g<0>&#8288;", re.sub(r"^(\d+)([.)])", r"\1\\\2", plain))


def code(words: str) -> str:
    plain = printable(words).replace("\n", " ")
    fence = "`" * (1 + max(map(len, re.findall("`+", plain)), default=0))
    return f"{fence} {plain} {fence}" if "`" in plain else f"`{plain}`"


def section(title: str, items: Sequence[str], most: int | None = MOST) -> list[str]:
    """A list under a heading, or nothing. The items are Markdown already."""
    lines = [*items[:most], and_more(len(items), most, "... {}")]
    return [f"### {title}", "", *(f"- {line}" for line in lines if line), ""] if items else []


def markdown(checks: Sequence[Checked]) -> str:
    return "\n".join(line for check in checks for line in _case(check))


def _case(check: Checked) -> Iterator[str]:
    assessment, findings = check.assessment, list(check.findings())
    title = shortened(check.case.title, 200) if check.case else check.name
    yield from (f"## {'Fails' if check.exit_code else 'Passes'}: {text(title)}", "")
    if assessment:
        said = f"**{assessment.verdict.upper()}**{text('.' + verdict_words(assessment))[1:]}"
        yield from (f"{code(check.name)}, as of {assessment.as_of}: {said}", "")
        yield from (line for caution in _cautions(assessment) for line in (f"> {caution}", ""))
    else:
        unread = " Its evidence was not read." if check.case else ""
        yield from (f"{code(check.name)} is **{check.verdict.upper()}**.{unread}", "")
    yield from section("What to do next", [_finding(each) for each in findings if each.fails])
    if assessment:
        yield from _evidence([result for result in assessment.nodes.values() if result.evidence])
        rests = "It rests on" if assessment.supported else "If supported, it would rest on"
        yield from section(rests, [text(line) for line in taken_on_trust(assessment)])
        signed = [each for each in assessment.sign_offs if each.state != "superseded"]
        yield from section("Sign-offs", [text(f"{each.role}: {sign_off_words(each)}") for each in signed])
    yield from section("Warnings", [_finding(each) for each in findings if not each.fails])


def _cautions(assessment: Assessment) -> Iterator[str]:
    if synthetic := assessment.rests_on.synthetic:
        yield f"**Synthetic evidence**, which says nothing about a real model: {text(listed(synthetic, 5))}."
    if withheld := assessment.withheld:
        yield f"**Texts are withheld**, so their digests are taken on trust: {withheld.summary()}. {text(withheld.why())}"
    if assessment.raised:
        yield f"The organisation's policy asks more than the case does: {text('; '.join(assessment.raised))}."
    if assessment.unmet_policy:
        yield "**Its policy is not met**, so the check fails whatever the verdict."


def _finding(finding: Annotation) -> str:
    problem = finding.problem
    cure = f" {code(problem.command)}" if problem.command else ""
    return f"{code(finding.subject or str(finding.place))}: {text(explained(replace(problem, command='')))}{cure}"


def _evidence(results: Sequence[NodeResult]) -> Iterator[str]:
    if not results:
        return
    yield "### Evidence\n\n| evidence | status | what it shows | fresh through |\n|---|---|---|---|"
    for result in sorted(results, key=lambda each: each.holds)[:MOST]:
        usable = result.evidence.requirements if result.evidence and result.evidence.usable else ()
        shows = "<br>".join(text(phrasing.requirement(each)) for each in usable)
        status = result.status if result.holds else f"**{result.status}**"
        yield f"| {code(result.node.id)} | {status} | {shows} | {result.expires or ''} |"
    yield and_more(len(results), MOST, "| ... {} | | | |\n")
