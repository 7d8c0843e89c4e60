"""Packs a case, all that it reads and its reports into one zip."""

import hashlib
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from safetycase.base.files import open_bytes, replacing
from safetycase.base.limits import MIB, UNLIMITED
from safetycase.base.problems import InputError
from safetycase.case.model import Case
from safetycase.operations.bundle.contents import Content
from safetycase.operations.bundle.manifest import (
    FORMAT,
    JSON_REPORT,
    MANIFEST,
    SIGNATURE,
    Finding,
    Manifest,
    Packed,
    check_names,
    check_size,
)
from safetycase.operations.bundle.secrets import refuse_secrets
from safetycase.operations.bundle.verify import verify
from safetycase.records.signatures import BUNDLES, sign_text
from safetycase.records.withheld import PROJECT, WITHHELD
from safetycase.verdict.assessment import Assessment

REPORTS = {"html": "report.html", "pdf": "report.pdf", "json": JSON_REPORT}
_README = """\
This is a safety case, packed by safetycase {version} as it stood on {day}.

  reports/        what it came to on that day; open report.html or report.pdf
  project/        the case, its evidence and its reviews
  manifest.json   a SHA-256 checksum of every other file, and the verdict

Do not take the reports on trust. With safetycase installed, this checks every
file and works the verdict out again, offline, without running anything in here:

  safetycase verify THIS-FILE.zip

{texts}
"""
_WHOLE = "The evidence may hold transcripts or logs with personal data."
_WITHHELD = f"""\
Prompts, transcripts and monitors' source are withheld. {WITHHELD} lists
each file that this changed, and says why."""


def check_contents(case: Case, contents: Sequence[Content], not_secret: Collection[str]) -> None:
    """`not_secret` are names in the project."""
    check_names(content.name for content in contents)
    check_size(len(contents), sum(content.size for content in contents))
    refuse_secrets(case, contents, [each.path for each in contents if each.name in not_secret])


def write_bundle(
    assessment: Assessment,
    contents: Sequence[Content],
    reports: Mapping[str, bytes],
    target: Path,
    key: Path | None,
) -> str:
    """Returns the zip's SHA-256. It appears only once it has verified, so a bundle never lacks a file."""
    with replacing(target) as draft:
        with zipfile.ZipFile(draft, "w") as zipped:
            _fill(zipped, assessment, contents, reports, key)
        draft.flush()
        verified = verify(Path(draft.name), assessment.as_of, name="the bundle")
        if verified.differences:
            hint = "a file changed meanwhile, or one cannot be read; run check, then try again"
            raise InputError(f"the bundle would not verify: {verified.differences[0]}", hint)
    return verified.sha256


def _fill(
    zipped: zipfile.ZipFile,
    assessment: Assessment,
    contents: Sequence[Content],
    reports: Mapping[str, bytes],
    key: Path | None,
) -> None:
    day, tool = assessment.as_of, version("safetycase")

    def add(name: str, chunks: Iterable[bytes], why: str) -> tuple[str, Packed]:
        # The same case on the same day gives the same bytes, whenever its files were last touched.
        member = zipfile.ZipInfo(name, (min(max(day.year, 1980), 2107), day.month, day.day, 0, 0, 0))
        member.compress_type = zipfile.ZIP_DEFLATED
        member.create_system, member.external_attr = 3, 0o100644 << 16  # a plain Unix file
        hashed, size = hashlib.sha256(), 0
        with zipped.open(member, "w", force_zip64=name.startswith(PROJECT)) as stream:
            for chunk in chunks:
                hashed.update(chunk)
                size += stream.write(chunk)
        return name, Packed(sha256=hashed.hexdigest(), size=size, why=why)

    withheld = assessment.withheld
    guide = _README.format(version=tool, day=day, texts=_WITHHELD if withheld else _WHOLE)
    files = [
        add("README.txt", [guide.encode()], "a guide"),
        *(add(f"reports/{name}", [data], "a report") for name, data in reports.items()),
        *(add(f"{PROJECT}/{each.name}", _chunks(each.path), each.why) for each in contents),
    ]
    if withheld:
        files.append(add(WITHHELD, [withheld.model_dump_json(indent=2).encode(), b"\n"], "what was withheld"))
    manifest = Manifest(
        format=FORMAT,
        tool=tool,
        case=contents[0].name,
        title=assessment.case.title,
        as_of=day,
        finding=Finding.of(assessment, counts=bool(withheld)),
        files=dict(files),
    )
    written = manifest.model_dump_json(indent=2, exclude_defaults=True) + "\n"
    add(MANIFEST, [written.encode()], "")
    if key:
        add(SIGNATURE, [sign_text(written, BUNDLES, key).encode()], "")


def _chunks(path: Path) -> Iterator[bytes]:
    with open_bytes(path, UNLIMITED, stub=True) as stream:
        yield from iter(lambda: stream.read(MIB), b"")
