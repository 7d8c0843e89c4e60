"""Follows docs/labels.md, as the tutorial's test does."""

from tests.guides import follow_page
from tests.test_docs import blocks


def test_the_page_leads_from_a_judges_labels_to_a_checked_bound(project):
    printed = follow_page(project, "labels.md")
    assert "unchecked-labels" in printed.by("# exits 1")
    checked = printed.by("--from") + printed.by("--tree")
    [shown] = blocks("docs/labels.md", "text")
    assert " ".join(shown.split()) in " ".join(checked.split()), checked
    assert "warning" not in checked and "Verdict: SUPPORTED" in checked
