"""What `explain` says of a word, a status, a diagnostic code or a doubt."""

import re
import textwrap

from safetycase.base.codes import CODES
from safetycase.base.doubts import Rule
from safetycase.base.glossary import SYNONYMS, WORDS
from safetycase.report.terminal.code_advice import ADVICE
from safetycase.report.terminal.doubt_examples import EXAMPLES
from safetycase.report.terminal.screen import Screen, mark
from safetycase.verdict.doubts.catalogue import rules

STATUSES = {
    "supported": "All that it needs holds, its formula (if any) is met, and no doubt about it is open.",
    "unsupported": "The claim has not been shown, because support is lacking or does not hold. It may still be true.",
    "refuted": "Evidence directly under it failed, or the bounds rule out its formula.",
    "challenged": "It would hold, but a doubt about it has no answer, or a defeater on it is open or sustained.",
    "passed": "It is fresh, it is about this system, and it shows all that is required of it.",
    "inconclusive": "The bounds neither meet a requirement nor rule it out. More samples may settle it.",
    "failed": "The bounds rule out a requirement. A failure does not expire, and a new run does not undo it.",
    "stale": "It is too old, or it is not bound to the system and the experiment as they now stand.",
    "missing": "There is nothing to read: no source, no file or no finished run, as of this day.",
    "invalid": "It cannot be trusted: it is unreadable or altered, or a control was not met.",
    "assumed": "It is taken as true without evidence, and the verdict holds only if it is.",
    "open": "The defeater has no answer that holds, so what it challenges does not hold.",
    "sustained": "The defeater is shown to be true, so what it challenges does not hold.",
    "rebutted": "All that answers the defeater holds. It reopens if any of that lapses.",
    "accepted": "Someone has decided to live with the risk until a stated date. It has not been rebutted.",
}
_SEVERITIES = {
    "error": "An error makes the case malformed: it gets no verdict, and check exits 2.",
    "warning": "A warning leaves the verdict as it is, but fails check --strict.",
}
_BLOCKS = "A doubt blocks its node until it is fixed or answered."
_ANSWER = """\
known-limit:
  defeater: What the doubt is, in your words
  challenges: ID
  doubt: {code}
  accepted: {{by: ROLE, date: YYYY-MM-DD, until: YYYY-MM-DD, reason: WHY}}"""


def terms() -> list[str]:
    """Return all that can be explained without a case, as it is typed."""
    return [*(CODES | rules()), *STATUSES, *(word.replace(" ", "-") for word in WORDS)]


def term_in(typed: str) -> str | None:
    """Return the word, code or status that is meant, also if it is plural or pasted as `error[cycle]:`."""
    term = re.sub(r"^(?:error|warning|doubt)?\[(.*)\]:?$", r"\1", typed.strip().lower()).replace("_", "-")
    names = {name: name for name in terms()} | {word.replace(" ", "-"): word for word in WORDS}
    names |= {name.replace(" ", "-"): word for name, word in SYNONYMS.items()}
    term = "-".join(term.split())
    return names.get(term) or names.get(term.removesuffix("s"))


def write_codes(screen: Screen) -> None:
    width = max(map(len, terms()))
    groups = [
        (
            f"{severity.capitalize()}s. ",
            effect,
            {c: each.meaning for c, each in CODES.items() if each.severity == severity},
        )
        for severity, effect in _SEVERITIES.items()
    ]
    groups.append(("Doubts. ", _BLOCKS, {code: rule.meaning for code, rule in rules().items()}))
    for heading, effect, meanings in groups:
        screen.write((heading, "bold"), effect)
        for code, meaning in sorted(meanings.items()):
            screen.row([[(code, "cyan")], [(meaning, "")]], [width, screen.width - width - 4], "  ")
        screen.gap()
    screen.write(("Statuses: ", "bold"), f"{', '.join(sorted(STATUSES))}.")
    screen.gap()
    screen.write(("Words: ", "bold"), f"{', '.join(sorted(WORDS))}.")
    screen.gap()
    screen.write("For more on any of these: safetycase\xa0explain\xa0WORD")
    screen.write("For why a node has its status: safetycase\xa0explain\xa0CASE\xa0ID")


def write_term(screen: Screen, term: str) -> None:
    if term in WORDS:
        screen.write((term, "bold"))
        screen.write(WORDS[term])
        screen.gap()
        screen.write(("For the other words and the codes: safetycase\xa0explain", "dim"))
    if term in STATUSES:
        screen.write((term, f"bold {mark(term)[1]}"), f" is a status. {STATUSES[term]}")
        screen.write("For why one node has it: safetycase\xa0explain\xa0CASE\xa0ID")
    if term in CODES:
        _write_code(screen, term)
    if term in rules():
        _write_doubt(screen, rules()[term])


def _write_code(screen: Screen, term: str) -> None:
    code, advice = CODES[term], ADVICE[term]
    screen.write((f"{code.severity}[{term}]", "bold red" if code.severity == "error" else "bold yellow"))
    screen.write(code.meaning)
    screen.gap()
    screen.write(advice.text)
    _example(screen, "This raises it:", advice.wrong)
    _example(screen, "This does not:", advice.right)
    screen.gap()
    screen.write((_SEVERITIES[code.severity], "dim"))


def _write_doubt(screen: Screen, rule: Rule) -> None:
    screen.gap()
    screen.write((f"doubt[{rule.code}]", "bold yellow"))
    screen.write(rule.meaning)
    if situation := EXAMPLES.get(rule.code):
        screen.heading("Example")
        screen.write(situation)
    screen.heading("Why it matters, and how to fix it")
    screen.write(rule.cure)
    _example(screen, "A fix looks like this:", rule.example)
    _example(
        screen,
        'If it cannot be fixed, answer it, with "accepted" or "rebutted_by":',
        _ANSWER.format(code=rule.code),
    )
    screen.gap()
    screen.write((_BLOCKS, "dim"))


def _example(screen: Screen, heading: str, example: str) -> None:
    if example:
        screen.heading(heading)
    for line in textwrap.dedent(example).splitlines():
        screen.unwrapped(f"    {line}")
