"""What each error in a case file means, for a reader who has never seen the file."""

from safetycase.base.diagnostics import Diagnostic

_MEANINGS = {
    "unreadable-file": "a file that the case needs is missing, or cannot be read",
    "yaml-syntax": "the punctuation or the indentation is broken, on this line or just before it",
    "over-limit": "the file is larger or more tangled than can be read",
    "duplicate-key": "the same thing is stated twice",
    "unknown-key": "a word is not one that a case can use here, and may be misspelt",
    "missing-key": "something that must be stated is missing",
    "bad-value": "a value is not of the kind that belongs here",
    "bad-expression": "a limit, a condition or a formula cannot be understood",
    "unknown-format": "the file was written for a later release of this program",
    "bad-id": "the short name of a part of the argument has a character that is not allowed",
    "node-kind": "it is not clear whether this part is a claim, evidence or something else",
    "conflicting-keys": "two things are stated that do not go together",
    "unknown-node": "a link leads to a part of the argument that does not exist",
    "bad-link": "a link joins two parts of the argument that cannot be joined in that way",
    "cycle": "the argument goes round in a circle",
    "no-top-claim": "the case has no main claim",
    "undeveloped-with-support": "a claim is marked as not yet argued, but has support",
    "missing-requirement": "some evidence has no limit, so any result would pass",
    "unknown-measure": "a limit is about something that the evidence does not measure",
    "unknown-part": "a name matches no component or setting of the system",
    "bad-formula": "a formula uses a name that stands for no number and no evidence",
    "impossible-limit": "a limit is outside the possible range, as when 5 is written for 5%",
}


def meaning_of(error: Diagnostic) -> str:
    return _MEANINGS.get(error.code, "this line has a mistake")
