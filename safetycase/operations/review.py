"""Records a decision on a case, as it now stands."""

import datetime as dt
from dataclasses import dataclass
from pathlib import Path

from safetycase.base.problems import InputError, command
from safetycase.base.text import printable
from safetycase.case.model import Case
from safetycase.evidence.cache import Cache
from safetycase.evidence.coverage import coverage
from safetycase.evidence.observe import observe
from safetycase.pipeline import allowed_signers
from safetycase.records import signatures
from safetycase.records.reviews import Decision, Review, append_review
from safetycase.verdict.judge import judge
from safetycase.verdict.reviewed_values import values_of
from safetycase.verdict.sign_offs import NOBODY

NAME_CHARACTERS, COMMENT_CHARACTERS = 200, 10_000


@dataclass(frozen=True)
class Decided:
    decision: Decision
    by: str
    role: str
    expires: dt.date | None = None
    comment: str = ""
    key: Path | None = None


def record_review(case: Case, decided: Decided, now: dt.datetime, cache: Cache) -> Review:
    """Raises `InputError`, and writes nothing, for a review that could not count."""
    by, role = plain_name("--by", decided.by), plain_name("--role", decided.role)
    if by == NOBODY:
        raise InputError(f'"{NOBODY}" only marks the place for a name', "give the name of whoever decides")
    _check(decided, now.date())
    signers = allowed_signers(case, None, cache)
    if signers is not None and decided.decision == "approve" and not decided.key:
        example = command("review", case.name, "--by", by, "--role", role, "--key", "KEY")
        raise InputError("the case names allowed signers, so an approval must be signed", f"run: {example}")
    seen = observe(case, now.date(), cache)
    assessment = judge(case, seen, now.date())

    def make(previous: str | None) -> Review:
        review = Review(
            decision=decided.decision,
            by=by,
            role=role,
            time=now.replace(microsecond=0),
            expires=decided.expires,
            comment=printable(decided.comment).strip(),
            verdict=assessment.verdict,
            covers=coverage(case, seen, cache),
            previous=previous,
        ).keeping(values_of(case, assessment, cache))
        if decided.key is None:
            return review
        review = review.model_copy(update={"signature": signatures.sign(review, decided.key)})
        if fault := signatures.verify(review, signers).fault:
            hint = (
                f'"{by}" must stand beside that key in {case.policy.signers}' if signers else "check the key"
            )
            raise InputError(f"the review was not recorded: {fault}", hint)
        return review

    return append_review(case.path, make)


def plain_name(option: str, written: str) -> str:
    """Return a person's name or role on one line. `option` is what an error calls it."""
    name = " ".join(written.split())
    if not any(map(str.isalnum, name)) or printable(name) != name or len(name) > NAME_CHARACTERS:
        raise InputError(f"{option} is not a name", f"give plain text, of up to {NAME_CHARACTERS} characters")
    return name


def _check(decided: Decided, today: dt.date) -> None:
    if decided.expires and decided.decision == "reject":
        hint = "it stands until its author decides again"
        raise InputError("a rejection cannot expire", hint)
    if decided.expires and decided.expires < today:
        raise InputError(f"the approval would have expired on {decided.expires}", "give a later day")
    if len(decided.comment) > COMMENT_CHARACTERS:
        raise InputError(f"the comment is over {COMMENT_CHARACTERS:,} characters", "link to the full text")
