"""What a bundle says of itself, and the names and sizes that one may have."""

import datetime as dt
import re
import unicodedata
from collections.abc import Iterable
from typing import Final, Literal

from safetycase.base.limits import MIB
from safetycase.base.problems import InputError, counted, shortened
from safetycase.case.meaning import fingerprint
from safetycase.records.earlier_formats import EarlierBundleFormat
from safetycase.records.stored import Record
from safetycase.verdict.assessment import Assessment, NodeResult

FORMAT: Final = 3  # raise it whenever a release may judge the same files differently
JSON_REPORT = "assessment.json"
MANIFEST, SIGNATURE = "manifest.json", "manifest.json.sig"
MOST_FILES, MOST_BYTES = 200_000, 16_384 * MIB
_DEVICE = r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?"
_UNSAFE = re.compile(rf"|.*[. ]|.*[\x00-\x1f\\:\ud800-\udfff].*|{_DEVICE}", re.IGNORECASE | re.DOTALL)


class Packed(Record):
    sha256: str  # of its exact bytes
    size: int
    why: str


class Finding(Record):
    """What the case came to on the bundle's day."""

    verdict: str
    confidence: float
    valid_until: dt.date | None
    policy_met: bool
    statuses: dict[str, str]
    sign_offs: tuple[tuple[str, str, str, str, bool], ...]  # role, name, decision, state, authenticated
    counts: dict[str, str] = {}  # noqa: RUF012  # where texts are withheld: a digest of each node's counts and doubts

    @staticmethod
    def of(assessment: Assessment, *, counts: bool = False) -> "Finding":
        return Finding(
            verdict=assessment.verdict,
            confidence=assessment.confidence,
            valid_until=assessment.valid_until,
            policy_met=not assessment.unmet_policy,
            statuses={node_id: result.status for node_id, result in assessment.nodes.items()},
            counts={
                node_id: _counted(result)
                for node_id, result in assessment.nodes.items()
                if counts and result.evidence
            },
            sign_offs=tuple(
                (s.role, s.by, s.decision, s.state, s.authenticated) for s in assessment.sign_offs
            ),
        )

    def differences(self, found: "Finding") -> list[str]:
        said = [
            f"{key} is recorded as {getattr(self, key)}, but comes out as {getattr(found, key)}"
            for key in ("verdict", "confidence", "valid_until", "policy_met")
            if getattr(self, key) != getattr(found, key)
        ]
        for node in {**self.statuses, **found.statuses}:
            recorded, real = (side.statuses.get(node, "absent") for side in (self, found))
            if recorded != real:
                said.append(f'"{node}" is recorded as {recorded}, but comes out as {real}')
        said += [
            f'the counts of "{node}" do not come out as recorded'
            for node, mark in self.counts.items()
            if found.counts.get(node) != mark
        ]
        if self.sign_offs != found.sign_offs:
            said.append("the sign-offs do not come out as recorded")
        return said


def _counted(result: NodeResult) -> str:
    """Strata are taken without their labels, which may be withheld."""
    measures = {
        name: sorted(
            (each.count, each.total, each.unknown, each.units, each.lost or 0)
            for each in (measure, *measure.strata.values())
        )
        for name, measure in result.measures.items()
    }
    runs = [each.outcome for each in result.evidence.runs] if result.evidence else []
    return fingerprint([measures, runs, sorted({doubt.code for doubt in result.doubts})])


class Manifest(Record):
    format: Literal[3, EarlierBundleFormat]
    tool: str
    case: str  # its path in the project
    title: str
    as_of: dt.date
    finding: Finding
    files: dict[str, Packed]  # every other member of the zip


def check_names(names: Iterable[str]) -> None:
    """Each must stay inside the folder that it is unpacked to, and be a file of its own on any system."""
    seen: set[str] = set()
    for name in names:
        if len(name) > 1000 or any(map(_UNSAFE.fullmatch, name.split("/"))):
            raise InputError(
                f'"{shortened(name)}" is not a safe name for a file in a bundle',
                "a name is a plain path that stays inside it",
            )
        if (folded := unicodedata.normalize("NFC", name).casefold()) in seen:
            raise InputError(
                f'two files are called "{shortened(name)}"', "names must differ by more than case"
            )
        seen.add(folded)


def check_size(files: int, size: int) -> None:
    if files > MOST_FILES or size > MOST_BYTES:
        raise InputError(
            f"{counted(files, 'file')} of {size // MIB:,} MiB are over a bundle's limit "
            f"of {MOST_FILES:,} files and {MOST_BYTES // MIB:,} MiB",
            "split the case, or sum large results into tables of counts",
        )
