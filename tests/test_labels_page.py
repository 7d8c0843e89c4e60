"""Follows docs/labels.md, as the tutorial's test does."""

import re

from tests.conftest import ROOT
from tests.guides import follow_in_shell


def test_the_page_leads_from_a_judges_labels_to_a_checked_bound(tmp_path):
    page = (ROOT / "docs" / "labels.md").read_text("utf-8")
    declared, _, checked = follow_in_shell(page, tmp_path)
    assert "unchecked-labels" in declared
    [shown] = re.findall(r"```text\n(.*?)```", page, re.S)
    assert " ".join(shown.split()) in " ".join(checked.split()), checked
    assert "warning" not in checked and "Verdict: SUPPORTED" in checked
