"""The only pipeline: load, observe, judge."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

from safetycase.base.activity import doing
from safetycase.base.clock import today
from safetycase.base.diagnostics import Diagnostic, MalformedError
from safetycase.base.document import read_document
from safetycase.base.fields import parse_date
from safetycase.base.files import beside
from safetycase.base.problems import InputError, Problem, listed
from safetycase.base.text import read_text
from safetycase.case.files import ReadDocument
from safetycase.case.floor import Floor, held_to, load_floor
from safetycase.case.loader import load_case
from safetycase.case.model import Case
from safetycase.evidence.cache import Cache
from safetycase.evidence.coverage import coverage
from safetycase.evidence.history.ledger import read_ledger
from safetycase.evidence.observation import Observation
from safetycase.evidence.observe import observe
from safetycase.past_windows import past_windows
from safetycase.records.comments import read_comments
from safetycase.records.pins import orphans_beside
from safetycase.records.reviews import read_reviews
from safetycase.records.signatures import verify
from safetycase.records.withheld import Withheld, withholding
from safetycase.verdict.assessment import Assessment, SignOff
from safetycase.verdict.doubts.catalogue import unknown_codes
from safetycase.verdict.doubts.reviews import one_approver, orphaned_reviews
from safetycase.verdict.judge import judge
from safetycase.verdict.reviewed_values import values_of
from safetycase.verdict.sign_offs import sign_offs, unapproved
from safetycase.verdict.timeline import with_timeline


def load(path: str | PathLike[str], read: ReadDocument = read_document) -> Case:
    """Read a case and all that it includes. Raises `MalformedError`, which lists every problem."""
    case = load_case(path, read)
    if unknown := list(unknown_codes(case)):
        raise MalformedError([*case.diagnostics, *unknown])
    return case


def assess(
    case: Case | str | PathLike[str],
    as_of: dt.date | str | None = None,
    *,
    detail: bool = False,
    cache: Cache | None = None,
    policy: Floor | str | PathLike[str] | None = None,
) -> Assessment:
    """Judge a case on a day, by default today. It runs none of the case's code and uses no network.

    `detail` also gathers scores and the worst rows, for reports. One `cache` passed to several calls
    reads the evidence that their cases share only once, unless it changes. `policy` is the file of an
    organisation's floor, at which the case is judged wherever it asks for less.
    """
    written = case if isinstance(case, Case) else load(case)
    day = today() if as_of is None else parse_date(as_of)
    cache = cache or Cache()
    cache.look_again()
    floor = policy if policy is None or isinstance(policy, Floor) else load_floor(policy)
    held, raised = held_to(written, floor) if floor else (written, ())
    with withholding(written.path) as withheld:

        def judge_on(when: dt.date) -> Assessment:
            observations = observe(held, when, cache, detail=detail)
            if windows := past_windows(held, observations, when, cache):
                observations = observe(held, when, cache, detail=detail, unrecorded=windows)
            doing(f"judging {written.path.name}")
            return _judged(held, written, observations, when, floor, cache, withheld)

        assessment = with_timeline(judge_on, day)
    unmet = assessment.unmet_policy
    if floor and not floor.spec.allow_synthetic and (synthetic := assessment.rests_on.synthetic):
        message = f"{floor.name} allows no synthetic evidence, and the case rests on {listed(synthetic, 5)}"
        unmet += (Problem(message, "measure the real system"),)
    return _with_comments(replace(assessment, unmet_policy=unmet, raised=raised))


def _with_comments(assessment: Assessment) -> Assessment:
    if assessment.withheld:  # they may quote a transcript, so they were withheld too
        return assessment
    try:
        comments = read_comments(assessment.case.path)
    except InputError as error:
        warning = Diagnostic(
            assessment.case.document.place(()), "damaged-comments", str(error), error.problem.hint
        )
        return replace(assessment, diagnostics=(*assessment.diagnostics, warning))
    return replace(assessment, comments=tuple(c for c in comments if c.time.date() <= assessment.as_of))


def allowed_signers(case: Case, floor: Floor | None, cache: Cache) -> str | None:
    """Return the text of the allowed-signers file that governs the case, or None if there is none.

    A minimum policy's file overrides the case's own. Raises `InputError` if the file cannot be read.
    """
    if floor and floor.signers is not None:
        return floor.signers
    if case.policy.signers is None:
        return None
    path = beside(case.path, case.policy.signers)
    return cache.get(("signers", path.absolute()), lambda: read_text(path))


def _judged(
    case: Case,
    written: Case,
    seen: Mapping[str, Observation],
    day: dt.date,
    floor: Floor | None,
    cache: Cache,
    withheld: Withheld | None,
) -> Assessment:
    """Reviews are of the case as it is written, so a floor does not outdate them."""
    found: tuple[SignOff, ...] = ()
    try:
        signers = allowed_signers(written, floor, cache)
        reviews = [review for review in read_reviews(written.path) if review.time.date() <= day]
        signed = [cache.get(("signed", r.digest(), signers), partial(verify, r, signers)) for r in reviews]
        must_sign, damaged = signers is not None, False
        if reviews:
            now = coverage(written, seen, cache)
            now = withheld.as_reviewed(now) if withheld else now
            found = sign_offs(
                list(zip(reviews, signed, strict=True)),
                now,
                day,
                must_sign=must_sign,
                required=case.policy.review,
                values=lambda: values_of(written, judge(case, seen, day), cache),
            )
        unmet = unapproved(case, found, must_sign=must_sign)
    except InputError as error:
        must_sign, damaged = False, True
        unmet = (replace(error.problem, message=f"no review can be trusted: {error}"),)
    orphans = orphans_beside(case.path, ".reviews")
    doubts = [*orphaned_reviews(case, orphans), *one_approver(case, found)]
    return replace(
        judge(case, seen, day, [(case.tops[0], doubt) for doubt in doubts]),
        sign_offs=found,
        unmet_policy=unmet,
        must_sign=must_sign,
        reviews_damaged=damaged,
        withheld=withheld,
        other_records=(*orphans, *_other_locks(case, cache)),
    )


def _other_locks(case: Case, cache: Cache) -> tuple[Path, ...]:
    try:
        return read_ledger(case, cache).files
    except InputError:  # the evidence is invalid, and says why
        return ()
