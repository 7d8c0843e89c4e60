"""SSH signatures on reviews and bundles. As in git, ssh-keygen makes and checks them."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from safetycase.base.activity import progress_paused
from safetycase.base.files import shown
from safetycase.base.problems import InputError, shortened
from safetycase.records.reviews import Review

BUNDLES = "safetycase-bundle"  # a namespace that is no role's
_PATIENCE = 30  # seconds to check one signature


class Signed(NamedTuple):
    authenticated: bool = False
    fault: str = ""


def namespace(role: str) -> str:
    """One for each role, so that an allowed-signers file can say which roles a key may sign for."""
    return "safetycase." + re.sub(r"\W+", "-", role.casefold()).strip("-")


def sign(review: Review, key: Path) -> str:
    return sign_text(review.payload(), namespace(review.role), key)


def sign_text(message: str, space: str, key: Path) -> str:
    """A passphrase or a touch is asked for by ssh-keygen itself. A public key signs through the agent."""
    if not key.is_file():
        raise InputError(f"the key {shown(key)} does not exist", "name an SSH key, such as ~/.ssh/id_ed25519")
    words = ["sign", "-f", str(key.absolute()), "-n", space]
    with progress_paused():
        worked, said = _keygen(words, message, None)
    if not worked:
        raise InputError(
            f"ssh-keygen could not sign with {shown(key)}: {said}", "check the key and its passphrase"
        )
    return said


def verify(review: Review, signers: str | None) -> Signed:
    """`signers` is the text of an allowed-signers file. Without one, a sound signature proves no name."""
    if review.signature is None:
        return Signed()
    with _files(review.signature, signers) as (signature, allowed):
        common = ["-n", namespace(review.role), "-s", signature]
        then = f"-Overify-time={review.time:%Y%m%d%H%M%S}"
        by_name = ["verify", *common, "-f", allowed, "-I", review.by, then]
        try:
            if signers is not None and _keygen(by_name, review.payload(), _PATIENCE)[0]:
                return Signed(authenticated=True)
            if not _keygen(["check-novalidate", *common], review.payload(), _PATIENCE)[0]:
                return Signed(fault="its signature does not match it")
        except InputError as error:
            return Signed(fault=f"its signature cannot be checked: {error}")
    return Signed(fault="" if signers is None else "its key is not an allowed signer for this name and role")


def bundle_signer(manifest: str, signed: str, signers: str | None) -> str | None:
    """The allowed signer who signed it, if one did. Raises `InputError` if the signature is not of this manifest."""
    with _files(signed, signers) as (signature, allowed):
        common = ["-n", BUNDLES, "-s", signature]
        if not _keygen(["check-novalidate", *common], manifest, _PATIENCE)[0]:
            raise InputError(
                "its signature does not match it", "do not rely on it; ask its sender for a new copy"
            )
        for name in _principals(signed, signers or ""):
            if _keygen(["verify", *common, "-f", allowed, "-I", name], manifest, _PATIENCE)[0]:
                return name
    return None


def _principals(signed: str, signers: str) -> Iterator[str]:
    """Yield each name that has the signature's key.

    ssh-keygen reports only the first line with the key, whatever its namespaces, so it is given one line at a time.
    """
    for line in signers.split("\n"):
        if line.strip() and not line.lstrip().startswith("#"):
            with _files(signed, line + "\n") as (signature, allowed):
                found, names = _keygen(["find-principals", "-s", signature, "-f", allowed], "", _PATIENCE)
            yield from names.splitlines() if found else []


@contextmanager
def _files(signature: str, signers: str | None) -> Iterator[tuple[str, str]]:
    """Both as files, which is how ssh-keygen takes them."""
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "signature"), Path(folder, "signers")
        for path, text in zip(paths, (signature, signers or ""), strict=True):
            path.write_bytes(text.encode("utf-8", "replace"))
        yield str(paths[0]), str(paths[1])


def _keygen(words: list[str], message: str, timeout: int | None) -> tuple[bool, str]:
    import subprocess

    try:
        done = subprocess.run(
            ["ssh-keygen", "-Y", *words],
            input=message.encode(),
            capture_output=True,
            timeout=timeout,
            env={**os.environ, "TZ": "UTC"},
        )
    except FileNotFoundError:
        raise InputError("ssh-keygen is not installed", "install OpenSSH 8.7 or later") from None
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise InputError(f"ssh-keygen could not be run ({type(error).__name__})", "check OpenSSH") from None
    if done.returncode:
        return False, shortened(done.stderr.decode(errors="replace").strip().rpartition("\n")[2], 200)
    return True, done.stdout.decode(errors="replace").replace("\r\n", "\n")
