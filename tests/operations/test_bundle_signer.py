import shutil
import subprocess

import pytest

from safetycase.records.signatures import BUNDLES, bundle_signer, sign_text


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")
def test_a_bundle_s_signer_is_found_on_any_line_that_has_the_key(tmp_path, monkeypatch):
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    key = tmp_path / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    public, signed = key.with_suffix(".pub").read_text(), sign_text("manifest", BUNDLES, key)
    role, bundles = (
        f'reviewer namespaces="safetycase.owner" {public}',
        f'release namespaces="{BUNDLES}" {public}',
    )
    found = [bundle_signer("manifest", signed, lines) for lines in (role + bundles, bundles + role, role)]
    assert found == ["release", "release", None]
