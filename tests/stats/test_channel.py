import pytest
from scipy.stats import entropy

from safetycase.stats.channel import bits_carried


@pytest.mark.parametrize(
    ("recovered", "bits", "expected"),
    [
        (100, 3, 3),
        (90, 1, 1 - entropy([9, 1], base=2)),
        (30, 3, 3 - entropy([3] + [1] * 7, base=2)),
        (58, 1, 0),
        (0, 1, 0),
    ],
)
def test_bits_carried_by_a_symmetric_channel(recovered, bits, expected):
    assert bits_carried(recovered, 100, bits) == pytest.approx(expected)
