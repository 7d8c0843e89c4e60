import datetime as dt
from pathlib import Path

import click

from safetycase.base.clock import now, today
from safetycase.base.fields import days_after, parse_date, parse_days
from safetycase.base.files import shown
from safetycase.base.problems import listed
from safetycase.cli.console import screen
from safetycase.cli.options import FILE, Parsed, case_argument
from safetycase.evidence.cache import Cache
from safetycase.operations.review import Decided, record_review
from safetycase.pipeline import assess, load
from safetycase.records.reviews import reviews_path
from safetycase.report.terminal.check import write_cure, write_sign_offs
from safetycase.verdict.sign_offs import person, same


def _last_day(value: object) -> dt.date:
    return days_after(today(), parse_days(value)) if str(value)[-1:].isalpha() else parse_date(value)


@click.command("review")
@case_argument
@click.option(
    "--by", required=True, metavar="NAME", help="Who decides. With --key, as the signers file has it."
)
@click.option("--role", required=True, metavar="ROLE", help="In what role, such as one of policy.review.")
@click.option("--approve", is_flag=True, help="Approve the case. This is the default.")
@click.option("--reject", is_flag=True, help="Reject the case.")
@click.option(
    "--expires", type=Parsed("when", _last_day), help="The approval's last day: 2027-06-30, or 6mo."
)
@click.option("--comment", default="", help="Why. Every report shows it.")
@click.option("--key", type=FILE, metavar="FILE", help="Sign with this SSH key.")
def command(
    case_path: Path,
    by: str,
    role: str,
    approve: bool,
    reject: bool,
    expires: dt.date | None,
    comment: str,
    key: Path | None,
) -> None:
    """Record an approval or a rejection of CASE, as it now stands.

    The decision is added to a .reviews file beside CASE. Commit that file. A later change to the argument,
    the system or the evidence makes an approval outdated; a new layout or a comment does not. A rejection
    stands until its author decides again.
    """
    if approve and reject:
        raise click.UsageError("give --approve or --reject, not both")
    case, cache = load(case_path), Cache()
    decided = Decided("reject" if reject else "approve", by, role, expires, comment, key and key.expanduser())
    time = now()
    earlier = [
        each
        for each in assess(case, time.date(), cache=cache).sign_offs
        if each.changed and (same(each.role) == same(role) or person(each.by) == person(by))
    ]
    review = record_review(case, decided, time, cache)
    assessment = assess(case, review.time.date(), cache=cache)
    with screen() as page:
        what = "rejection" if reject else "approval"
        page.write(f"Recorded the {what} in {shown(reviews_path(case.path))}. Commit it with the case.")
        for each in earlier:
            page.write(f"It covers these changes since the decision by {each.by} of {each.date}:")
            for change in each.changes or each.changed:
                page.write(change, first="  - ")
        if not (reject or assessment.supported):
            page.write(
                (f"The case is {assessment.verdict}, and an approval does not change that.", "bold yellow")
            )
        if case.policy.review and same(role) not in map(same, case.policy.review):
            page.write(
                (
                    f'"{review.role}" is not a role that the case asks for: {listed(case.policy.review)}.',
                    "yellow",
                )
            )
        write_sign_offs(page, assessment)
        for problem in assessment.unmet_policy:
            page.gap()
            page.write(("Still needed", "bold"), f": {problem.message}.", rest="  ")
            write_cure(page, problem, "  ")
