"""What goes into a bundle, and what `verify` found in one."""

from collections.abc import Sequence

from rich.filesize import decimal

from safetycase.base.problems import counted
from safetycase.operations.bundle.contents import Content
from safetycase.operations.bundle.verify import Verified
from safetycase.records.withheld import TRUSTED, Withheld
from safetycase.report.terminal import check as terminal
from safetycase.report.terminal.screen import Screen
from safetycase.verdict.assessment import Assessment


def write_contents(page: Screen, contents: Sequence[Content], withheld: Withheld | None) -> None:
    why = ""
    for content in contents:
        if content.why != why:
            page.write((why := content.why, "bold"))
        page.unwrapped(
            (f"{decimal(content.size):>11}  ", "dim"), content.name, (_treated(content, withheld), "cyan")
        )
    page.gap()
    total = f"{counted(len(contents), 'file')}, {decimal(sum(each.size for each in contents))}."
    caution = "Logs and transcripts can hold personal data: check before you share them."
    if withheld:
        caution = (
            "The case's own words, documents, reviews, file names and labels go as they are: read them first."
        )
    page.write(f"{total} ", (caution, "yellow"))
    page.gap()


def _treated(content: Content, withheld: Withheld | None) -> str:
    file = withheld.files.get(content.name) if withheld else None
    return f" ({file.treatment})" if file else ""


def _write_withheld(page: Screen, withheld: Withheld) -> None:
    page.heading("Taken on trust, as texts are withheld")
    for treatment, trusted in TRUSTED.items():
        if names := [name for name, file in withheld.files.items() if file.treatment == treatment]:
            page.write(f"{trusted}:", first="  - ")
            for name in page.some(names, unfold=False, indent="      ", most=6):
                page.unwrapped(f"      {name}")
    if withheld.reviewed:
        page.write("That the reviews were of those originals.", first="  - ")
    page.gap()


def _write_recorded(page: Screen, found: Verified) -> None:
    manifest = found.manifest
    page.write(("An earlier release packed it, and the rules have changed since", "bold"))
    page.write(f"Recorded on {manifest.as_of}: ", (manifest.finding.verdict.upper(), "bold"), first="  ")
    today = found.then.verdict.upper() if found.then else "cannot be judged"
    page.write("By today's rules, on that day: ", (today, "bold"), first="  ")
    for change in found.rule_changes[:12]:
        page.write(change, first="    - ")
    page.gap()


def _write_verdicts(page: Screen, then: Assessment, now: Assessment) -> None:
    if now is not then:
        page.write((f"On its own day, {then.as_of}", "bold"))
        terminal.write_verdict(page, then)
        page.gap()
    page.write((f"Today, {now.as_of}" + (", which is its own day" if now is then else ""), "bold"))
    terminal.write_conclusion(page, now)
    page.gap()
    if then.withheld:
        _write_withheld(page, then.withheld)


def write_verified(page: Screen, found: Verified, name: str) -> None:
    manifest = found.manifest
    page.write((found.then.case.title if found.then else manifest.title, "bold"))
    page.write((f"{name}: {manifest.case}, packed by safetycase {manifest.tool}", "dim"))
    page.gap()
    if found.older:
        _write_recorded(page, found)
    if found.then and found.now:
        _write_verdicts(page, found.then, found.now)
    for each in found.given:
        if each.place:
            page.write(("Matches", "green"), f": {each.name} is {each.place}.")
    if found.signer:
        page.write(("Signed", "bold green"), f" by {found.signer}, an allowed signer.")
    elif found.signed and not found.differences:
        page.write("It is signed. That says nothing of by whom, until you give --signers.")
    if found.differences:
        page.write(
            ("NOT VERIFIED", "bold red"),
            ": it is not what it should be. Do not rely on its reports.",
        )
        for difference in found.differences[:12]:
            page.write(difference, first="  - ")
        return
    outcome = "and they give the verdict that it records"
    if found.rule_changes:
        outcome = (
            "but today's rules do not give all that it records. Rely on today's verdict, not on its reports"
        )
    page.write(
        ("INTACT", "bold yellow") if found.rule_changes else ("VERIFIED", "bold green"),
        f": its {counted(len(manifest.files), 'file')} are intact, {outcome}. "
        "To know that it is the bundle that was sent, compare this SHA-256 with the sender's:",
    )
    page.unwrapped("  ", (found.sha256, "cyan"))
