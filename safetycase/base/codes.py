"""Every diagnostic code, with its severity and its meaning. Codes are stable: scripts may match on them."""

from functools import partial
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]


class Code(NamedTuple):
    severity: Severity
    meaning: str


_error, _warning = partial(Code, "error"), partial(Code, "warning")
CODES: dict[str, Code] = {
    "unreadable-file": _error("The file does not exist, cannot be opened, or is not text."),
    "yaml-syntax": _error("The text is not YAML. Quote a value that holds `: ` or starts with punctuation."),
    "over-limit": _error("The input is past a stated limit on size, nesting, aliases or nodes."),
    "duplicate-key": _error("A key stands twice in one mapping. YAML would silently keep only the last."),
    "unknown-key": _error("The key is not part of the format. Fields of your own go under `meta`."),
    "missing-key": _error("A required key is absent."),
    "bad-value": _error("The value has the wrong type or form for its key."),
    "bad-expression": _error("An expression or a requirement cannot be parsed."),
    "unknown-format": _error("The file was written for a later release."),
    "bad-id": _error("An id holds something other than letters, digits, `_`, `-` and `.`."),
    "node-kind": _error("A node needs exactly one key that holds its text, such as `claim` or `evidence`."),
    "conflicting-keys": _error("Two keys exclude each other, or one has no meaning without another."),
    "unknown-node": _error("A link names a node that does not exist."),
    "bad-link": _error("A link joins kinds of node for which it has no meaning."),
    "cycle": _error("A node rests on itself, through support, context, challenge or rebuttal."),
    "no-top-claim": _error("Every claim supports or rebuts something, so there is nothing to judge."),
    "undeveloped-with-support": _error("A node is marked `undeveloped` and also has support."),
    "missing-requirement": _error("Measured evidence has no `require`, so any result would pass."),
    "unknown-measure": _error("A requirement names a measure that the evidence does not define."),
    "unknown-part": _error("A name does not match any part or field of `system`."),
    "bad-formula": _error("A formula uses a name that `let` does not bind to a number or to evidence below."),
    "impossible-limit": _error("A limit lies outside what its measure can be: often 5 written for 5%."),
    "several-top-claims": _warning("More than one claim supports nothing. All of them must be supported."),
    "unused-node": _warning("No top claim rests on the node, so it plays no part in the verdict."),
    "unused-name": _warning("`let` binds a name that `require` does not use."),
    "no-support": _warning("A claim or strategy has no support and is not marked `undeveloped`."),
    "gsn-link": _warning("Goal Structuring Notation puts a claim between a strategy and what is under it."),
    "repeated-link": _warning("A list names one node twice. It counts once."),
    "no-options": _warning("`needs: any` chooses among claims and strategies. Evidence must always hold."),
    "cannot-fail": _warning("Every possible result meets the requirement."),
    "no-expiry": _warning("No `max_age` applies, so the evidence never goes stale."),
    "damaged-comments": _warning("The comments file beside the case cannot be read, so none is shown."),
    "overridden-setting": _warning(
        "An included file has a stricter policy, or another system, than the root."
    ),
    "legacy-encoding": _warning("The file is not UTF-8, and was read as Windows-1252."),
    "unpinned": _warning("Nothing binds the evidence to its bytes, so a swapped file would go unnoticed."),
    "repeated-file": _warning("Two results files hold the same results. They count once."),
}
