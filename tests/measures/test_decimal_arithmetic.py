"""Expected values come from the `decimal` module."""

import operator
from decimal import Decimal
from random import Random

import pytest

from safetycase.measures.operators import applied
from safetycase.tables.table import column_of
from tests.results_files import node_of, tally

EXACT = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def results(sign, pairs):
    return applied(sign, [column_of(side) for side in zip(*pairs, strict=True)]).numbers().tolist()


@pytest.mark.parametrize("sign", EXACT)
def test_decimals_add_and_multiply_exactly_in_short_and_long_columns(sign):
    chance = Random(1)
    pairs = [
        [Decimal(chance.randint(-99_999, 99_999)).scaleb(-chance.randint(0, 5)) for _ in "ab"]
        for _ in range(3000)
    ]
    expected = [float(EXACT[sign](*pair)) for pair in pairs]
    written = [[*map(str, pair)] for pair in pairs]
    assert results(sign, written[:500]) == expected[:500]
    assert results(sign, written) == expected


def test_a_quotient_keeps_its_digits():
    assert results("/", [("0.3", "0.1"), (1, 3)]) == [3, 1 / 3]
    assert results("^", [("0.1", 2)]) == [0.01]
    counts, sizes = zip(*((k, n) for n in range(1, 150) for k in range(n)), strict=True)
    rates = results("/", zip(counts, sizes, strict=True))
    assert results("*", zip(rates, sizes, strict=True)) == list(counts)
    assert results("+", [(2**52, 1)]) == [2**52 + 1]


def test_a_difference_at_the_limit_meets_it(project):
    project.write("r.csv", "id,trust\n" + "".join(f"{n},0.9\n" for n in range(40)))
    assert tally(node_of(project, "r.csv", "1 - trust >= 0.1")) == (40, 40, 0)


@pytest.mark.parametrize("rates", [("0.07", "0.55", "0.29"), ("7%", "55%", "29%")])
def test_a_rate_times_its_size_is_a_count(project, rates):
    project.write("r.csv", "rate,n\n" + "".join(f"{rate},100\n" for rate in rates))
    node = node_of(project, "r.csv", "-", measures={"m": {"count": "rate * n", "out_of": "n"}})
    assert tally(node) == (91, 300, 0)
