"""A table raises the same doubts whatever its length, its width, and the order of its rows and columns."""

import random

import pytest

from tests.evidence.test_row_doubts import SENTENCE, codes, node_for, result, rows
from tests.small_cases import DAY

# Each fault is a column. Those that depend on `n == 77` are in one row only.
FAULTS = {
    "unit-too-fine": {"story": lambda n: SENTENCE.format(n // 8)},
    "mixed-models": {"llm": lambda n: "small" if n == 77 else "large"},
    "old-rows": {"zeit": lambda n: f"{'2024-01-05' if n == 77 else DAY}T10:00:00.{n:06}Z"},
    "no-outcome": {"status": lambda n: "timeout" if n == 77 else f"ok {n}"},
}


def fillers(rng, number):
    kinds = [
        lambda n: rng.random(),
        lambda n: rng.randrange(1000),
        lambda n: rng.choice(["red", "green", "blue"]),
        lambda n: rng.choice([True, False, ""]),
        lambda n: f"x{rng.getrandbits(64):x}",
    ]
    return {f"{rng.choice('amz')}{place}": rng.choice(kinds) for place in range(number)}


def doubts_of(project, rng, faults, size, width):
    columns = {"bad": 0, "id": lambda n: n, **fillers(rng, width)}
    for code in faults:
        columns |= FAULTS[code]
    records = rows(size, **dict(rng.sample(list(columns.items()), len(columns))))
    rng.shuffle(records)
    ending = rng.choice([".csv", ".jsonl"])
    return codes(result(project, node_for(project, records, {"unit": "id"}, pasted=False, ending=ending)))


@pytest.mark.parametrize("seed", range(8))
def test_the_doubts_are_those_of_the_faults_put_in(project, seed):
    rng = random.Random(seed)
    faults = set(rng.sample(list(FAULTS), seed % 5))
    for size, width in (
        (rng.randrange(150, 400), 0),
        (rng.randrange(150, 400), 130),
        (rng.randrange(4000, 5000), 5),
    ):
        assert doubts_of(project, rng, sorted(faults), size, width) == faults, (size, width)


def test_every_fault_is_found_in_a_very_long_file(project):
    assert doubts_of(project, random.Random(0), FAULTS, 100_009, 0) == set(FAULTS)


@pytest.mark.parametrize(
    ("fresh", "old"),
    [
        (lambda n: 1_793_600_000 + n, 1_700_000_000),
        (lambda n: 1_793_600_000_000 + n, 1_700_000_000),
        (lambda n: f"02.11.2026 {n // 3600:02}:{n // 60 % 60:02}:{n % 60:02}", "30.12.2025 10:00:00"),
        (lambda n: f"{DAY}T10:00:00.{n:06}", "Jan 5, 2024 10:00"),
        (lambda n: 20261102, 20240105),
    ],
)
def test_one_old_row_among_thousands_is_found_however_times_are_written(project, fresh, old):
    for odd, expected in ((old, {"old-rows"}), (fresh(0), set())):
        records = rows(5000, id=lambda n: n, bad=0, timestamp=fresh)
        records[1234]["timestamp"] = odd
        assert codes(result(project, node_for(project, records, {"unit": "id"}, pasted=False))) == expected


def test_text_is_known_by_its_typical_cell_and_not_by_its_first(project):
    records = rows(800, id=lambda n: n, bad=0, story=lambda n: "Hi" if n < 8 else SENTENCE.format(n // 8))
    assert codes(result(project, node_for(project, records, {"unit": "id"}, pasted=False))) == {
        "unit-too-fine"
    }
