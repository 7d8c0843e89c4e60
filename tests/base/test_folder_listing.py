"""A folder is listed again unless its times prove that it has not changed."""

import os

import pytest

from safetycase.base.files import names_in


@pytest.mark.parametrize(
    ("fraction", "age", "listings"), [(123, 0.02, 2), (123, 0.5, 1), (0, 0.5, 2), (0, 1.9, 2), (0, 3, 1)]
)
def test_a_listing_is_kept_only_after_the_file_systems_clock_has_ticked(
    tmp_path, monkeypatch, fraction, age, listings
):
    changed, listed = 1_800_000_000 * 10**9 + fraction, []
    status = os.stat_result(tmp_path.stat(), {"st_mtime_ns": changed, "st_ctime_ns": changed})
    with monkeypatch.context() as patched:
        patched.setattr("os.stat", lambda _: status)
        patched.setattr("os.listdir", lambda folder: listed.append(folder) or ["a.csv"])
        patched.setattr("time.time_ns", lambda: changed + int(age * 10**9))
        found = [names_in(tmp_path), names_in(tmp_path)]
    assert found == [{"a.csv"}] * 2
    assert len(listed) == listings
