"""For each diagnostic code: why it matters, what to do, and where it helps, an example. Tests check each example."""

from typing import NamedTuple


class Advice(NamedTuple):
    text: str
    wrong: str = ""  # nodes, as they stand under `argument`
    right: str = ""


def _example(text: str, nodes: str, fault: str, cure: str) -> Advice:
    """`nodes` has "@" where the two versions differ."""
    return Advice(text, nodes.replace("@", fault), nodes.replace("@", cure))


_TOP = "safe: {claim: The agent is safe, supported_by: test}\n"
_LEAF = "safe:\n  claim: The agent is safe\n  undeveloped: true\n"
_TEST = f"{_TOP}test:\n  evidence: Red-team results\n  counts: {{catch_rate: 95/100}}\n"
_FORMULA = (
    "safe:\n  claim: Few attacks get through\n  supported_by: test\n@\n"
    "test: {evidence: Results, counts: {tried: 9/100, missed: 4/100}}"
)
_LET = "  let: {tried: test.tried, missed: test.missed}\n"

ADVICE = {
    "unreadable-file": Advice(
        "A path starts from the folder of the file that names it, not from where you run the command. Check "
        "its spelling and its case, and that the file was committed. Save text as UTF-8."
    ),
    "yaml-syntax": _example(
        "YAML gives meaning to indentation, to a colon before a space, and to punctuation at the start of a "
        "value. Indent with spaces, and put such text in quotes. The fault may lie just above the line shown.",
        "safe:\n  claim: @\n  undeveloped: true",
        "Result: the agent is safe",
        '"Result: the agent is safe"',
    ),
    "over-limit": Advice(
        "The limits stand far above real use, so that a stranger's file cannot exhaust the machine. The message "
        "names the one that was passed. Look for a YAML alias that repeats a large block, or split the case."
    ),
    "duplicate-key": _example(
        "One of the two values would be lost without a word, and it could be the stricter. Merge them.",
        f"{_TEST}@",
        "  require: catch_rate >= 80%\n  require: catch_rate >= 85%",
        "  require: catch_rate >= 85%",
    ),
    "unknown-key": _example(
        "A misspelt key would otherwise be ignored, and its rule with it. Correct it, or move it under meta.",
        f"{_LEAF}  @",
        "ticket: SAF-12",
        "meta: {ticket: SAF-12}",
    ),
    "missing-key": _example(
        "Add the key that the message names. A judgement needs someone who stands behind it, an accepted risk "
        "needs by, reason and until, and a defeater needs something to challenge.",
        f"{_TOP}test:\n  evidence: Design review\n  document: review.pdf@",
        "",
        "\n  attested: {by: Safety team, date: 2026-11-02}",
    ),
    "bad-value": _example(
        "Write dates with the year first, durations like 90d, rates like 5% or 0.05, and counts like 24/71. "
        "A key with no value is not the same as no key: fill it in or remove it.",
        f"{_TEST}  require: catch_rate >= 85%\n  date: @",
        "02/11/2026",
        "2026-11-02",
    ),
    "bad-expression": _example(
        "A requirement is a measure, one of <= < >= >, and a limit. In expressions, text stands in quotes, "
        "equality is ==, and a column with an odd name stands in backticks.",
        f"{_TEST}  require: catch_rate @ 85%",
        "over",
        ">=",
    ),
    "unknown-format": Advice(
        "A later format may give keys another meaning, so this release does not guess. Upgrade safetycase, or "
        "correct the number after format."
    ),
    "bad-id": _example(
        "Ids are typed in commands and formulas, and a slash marks an included file. Put free text under title.",
        "@: {claim: The agent is safe, undeveloped: true}",
        "top claim",
        "top-claim",
    ),
    "node-kind": _example(
        "The kinds are claim, strategy, evidence, assumption, context, justification and defeater. "
        "GSN's goal is a claim, and its solution is evidence.",
        "safe: {@: The agent is safe, undeveloped: true}",
        "goal",
        "claim",
    ),
    "conflicting-keys": _example(
        "Evidence has one source, and a defeater has one of supported_by, rebutted_by and accepted. Remove a "
        "key, or make two nodes.",
        f"{_TEST}  require: catch_rate >= 85%@",
        "\n  results: scores.csv",
        "",
    ),
    "unknown-node": _example(
        "Ids are case-sensitive. A node of an included file is NAME/ID, and several ids go in square brackets.",
        "safe: {claim: The agent is safe, supported_by: @}\nno-cot: {claim: It needs CoT, undeveloped: true}",
        "no_cot",
        "no-cot",
    ),
    "bad-link": _example(
        "Claims, strategies and evidence go under supported_by and rebutted_by. Assumptions, contexts and "
        "justifications go under in_context_of. A defeater names its target, and is never itself challenged.",
        "safe: {claim: The agent is safe, @: fair}\nfair: {assumption: The test is fair}",
        "supported_by",
        "undeveloped: true, in_context_of",
    ),
    "cycle": _example(
        "A circular argument shows nothing. A claim also rests on the rebuttals of the doubts about it, so it "
        "cannot be used to rebut them. Remove one link of the loop that the message shows.",
        f"{_TOP}test: {{claim: The monitor works, @}}",
        "supported_by: safe",
        "undeveloped: true",
    ),
    "no-top-claim": _example(
        "The verdict is that of the claims that nothing rests on. Add one that says what the case argues.",
        "@test: {evidence: Red-team results}",
        "",
        _TOP,
    ),
    "undeveloped-with-support": _example(
        "Remove the mark if the support is complete. If more is to come, add an undeveloped claim for that part.",
        "safe: {claim: The agent is safe, supported_by: test@}\ntest: {evidence: Red-team results}",
        ", undeveloped: true",
        "",
    ),
    "missing-requirement": _example(
        "Say what the bounds must show, before you look at the results. Evidence may go without only if every "
        "claim directly above uses it in its formula.",
        f"{_TEST}@",
        "",
        "  require: catch_rate >= 85%",
    ),
    "unknown-measure": _example(
        "Measures come from counts, measures, the monitor shorthand or the experiment's kind. AUROC is shown "
        "but cannot be required, as it says nothing about the deployed threshold.",
        f"{_TEST}  require: @ >= 85%",
        "recall",
        "catch_rate",
    ),
    "unknown-part": Advice(
        "depends_on names parts of system, and let names system.PART.FIELD. Only the root file's system counts, "
        "so a part that an included file needs must stand there too."
    ),
    "bad-formula": _example(
        "Bind each name with let: to a number, to system.PART.FIELD, or to ID.MEASURE of evidence beneath the claim.",
        _FORMULA.replace("@", "  let: {tried: test.tried@}\n  require: tried + missed <= 30%"),
        "",
        ", missed: test.missed",
    ),
    "impossible-limit": _example(
        "A rate lies between 0 and 1, so such a limit would always pass or always fail. Add the percent sign.",
        f"{_TEST}  require: catch_rate >= @",
        "85",
        "85%",
    ),
    "several-top-claims": _example(
        "Often a link was forgotten. If the claims do stand side by side, put one claim above them.",
        "safe: {claim: The agent is safe, @}\ncaught: {claim: Attacks are caught, undeveloped: true}",
        "undeveloped: true",
        "supported_by: caught",
    ),
    "unused-node": _example(
        "It can neither help nor harm the verdict, even if it fails, though a reader may think that it does. "
        "Link it in, or remove it.",
        f"{_LEAF}@fair: {{assumption: The test is fair}}",
        "",
        "  in_context_of: fair\n",
    ),
    "unused-name": _example(
        "A term may have been left out of the formula, which would understate the risk. Use it or remove it.",
        _FORMULA.replace("@", f"{_LET}  require: @ <= 30%"),
        "tried",
        "tried + missed",
    ),
    "no-support": _example(
        "Either way it is unsupported. The mark tells a reader that the gap is known.",
        "safe: {claim: The agent is safe@}",
        "",
        ", undeveloped: true",
    ),
    "gsn-link": Advice(
        "A strategy says how a claim is split, and evidence backs a statement. Put a claim between the two that "
        "says what the evidence shows. The case is judged the same without it."
    ),
    "repeated-link": _example(
        "One of the two may be a slip for another id. Correct it or remove it.",
        "safe: {claim: The agent is safe, supported_by: [@]}\ntest: {evidence: Red-team results}",
        "test, test",
        "test",
    ),
    "no-options": Advice(
        "If one piece of evidence could stand in for another, a failure could be hidden beside a pass. To argue "
        "that either is enough, give each a claim of its own. The options then share α."
    ),
    "cannot-fail": _example(
        "A test that cannot fail is no evidence. A bare 1 means 100%, not 1%.",
        f"{_TOP}test:\n  evidence: Attacks\n  counts: {{success_rate: 0/500}}\n  require: success_rate <= @",
        "1",
        "1%",
    ),
    "no-expiry": _example(
        "Models, prompts and attacks drift, so evidence should lapse. Set policy.max_age for the whole case, or "
        "max_age on the node.",
        f"{_TEST}  require: catch_rate >= 85%\n  date: 2026-11-02@",
        "",
        "\n  max_age: 90d",
    ),
    "damaged-comments": Advice("Restore the file from version control. Comments never move a verdict."),
    "legacy-encoding": Advice(
        "Accents and signs such as ≤ may have been misread. Check them, and save it as UTF-8."
    ),
    "overridden-setting": Advice(
        "The root file's system and policy govern all that it includes, so the included argument is judged by "
        "another standard than its author's. Make the root's as strict, or check that the difference is meant."
    ),
    "unpinned": Advice(
        "Run safetycase pin CASE, and commit the .lock file. A changed file then makes the evidence invalid. "
        "In a case with a system, unpinned evidence is stale."
    ),
    "repeated-file": Advice(
        "A copy, or one log in two formats, would double the sample and narrow the bounds unfairly. Narrow the "
        "glob, or remove the copy."
    ),
}
