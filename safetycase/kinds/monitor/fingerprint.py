"""The fingerprint of a monitor: a digest of everything that decides its scores and its flags."""

import json
from collections.abc import Callable
from pathlib import Path

from safetycase.base.files import digest, digest_text
from safetycase.case.system import System
from safetycase.kinds.monitor.deployment import paraphraser_of

# Raise this when the layout of a monitor's prompt, its built-in wording or the reading of its score changes.
LAYOUT_REVISION = 1


def fingerprint(system: System, component: str, digest_file: Callable[[Path], str] = digest) -> str:
    """Return the digest of the monitor's settings and files, of its paraphraser's, and of the prompt's layout.

    Settings that only say how to reach a model, such as `base_url`, are left out.
    """
    components = filter(None, [component, paraphraser_of(system, component)])
    settings = system.identity(components, digest_file)
    return digest_text(json.dumps([LAYOUT_REVISION, settings], sort_keys=True))


def agent_fingerprint(system: System, digest_file: Callable[[Path], str] = digest) -> str:
    """Return the digest of the settings and files of the system's `agent`, less those that say how to reach it."""
    settings = system.identity(["agent"] if "agent" in system.parts else [], digest_file)
    return digest_text(json.dumps(settings, sort_keys=True))
