"""Cases that share a cache count their rows once, and still each get their own result."""

from safetycase import assess
from safetycase.evidence.cache import Cache
from tests.small_cases import DAY, claim, doubt_codes, table, write_case

ROWS = {"evidence": "Rows", "results": "rows.csv", "date": DAY, "unit": "id", "require": "m <= 10%"}
ARGUMENT = {"top": claim("e"), "e": ROWS | {"measures": {"m": {"count": "bad"}}}}


def test_rows_that_change_are_counted_again(project):
    case, cache = write_case(project, ARGUMENT), Cache()
    for bad, status in (("false", "passed"), ("true", "failed")):
        table(project, "id,bad", [(n, bad) for n in range(100)])
        assert assess(case, DAY, cache=cache).nodes["e"].status == status


def test_the_same_rows_are_too_old_for_one_case_and_not_for_another(project):
    table(project, "id,bad,timestamp", [(n, "false", "2026-10-25") for n in range(100)])
    cache = Cache()
    for age, expected in (("90d", {}), ("5d", {"e": {"old-rows"}})):
        case = write_case(project, ARGUMENT, f"{age}.yaml", policy={"max_age": age})
        assert doubt_codes(assess(case, DAY, cache=cache)) == expected
