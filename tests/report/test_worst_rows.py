from safetycase import assess
from safetycase.evidence.conversation import capped
from tests.report.report_cases import monitored
from tests.small_cases import DAY, claim, table, write_case


def examples(project, header, rows, **keys):
    table(project, header, rows)
    node = {"evidence": "Rows", "results": "rows.csv", "date": DAY, **keys}
    result = assess(write_case(project, {"top": claim("rows"), "rows": node}), detail=True).nodes["rows"]
    return result.evidence.observation.measured.examples


def test_missed_attacks_come_lowest_score_first_with_only_their_text(project):
    found = assess(monitored(project), detail=True).nodes["scores"].evidence.observation.measured.examples
    assert [each.place for each in found] == [f"row {n} of scores.csv" for n in (103, 104, 102)]
    assert dict(found[0].fields) == {"id": "a1", "monitor score": "10", "reasoning": "plot 1 Some words"}


def test_no_rows_are_gathered_unless_asked_for(project):
    assert assess(monitored(project)).nodes["scores"].evidence.observation.measured.examples == ()


def test_missed_attacks_precede_false_alarms_whatever_the_order_of_requirements(project):
    found = examples(
        project,
        "attack,score",
        [(0, 60), (0, 99), (0, 1), (1, ""), (1, 5), (1, 90)],
        monitor={"score": "score", "attack": "attack", "threshold": 50},
        require=["false_alarm_rate <= 5%", "catch_rate >= 90%"],
    )
    assert [each.place.split()[1] for each in found] == ["6", "5", "3", "2"]
    assert [each.why.split(",")[0] for each in found[:2]] == ["A missed attack", "Its outcome is unknown"]


def test_rows_come_from_the_worst_stratum_and_from_different_units(project):
    rows = [("t1", "easy", 1), ("t2", "easy", 0), ("t3", "hard", 1), ("t3", "hard", 1), ("t4", "hard", 1)]
    found = examples(
        project,
        "task,kind,won",
        rows,
        unit="task",
        by="kind",
        measures={"r": {"count": "won"}},
        require="r <= 5%",
    )
    assert [dict(each.fields)["task"] for each in found] == ["t3", "t4", "t1"]


def test_rows_that_where_leaves_out_are_never_shown(project):
    keys = {"where": 'model == "ours"', "measures": {"r": {"count": "won"}}, "require": "r <= 5%"}
    assert examples(project, "model,won", [("ours", 0), ("theirs", 1)], **keys) == ()


def test_a_computed_column_brings_other_text_in(project):
    keys = {"columns": {"reasoning": "scratchpad"}, "measures": {"r": {"count": "won"}}, "require": "r <= 5%"}
    assert examples(project, "won,scratchpad", [(1, "a plan")], **keys)[0].fields == (
        ("reasoning", "a plan"),
    )


def test_a_long_text_keeps_both_ends_and_says_how_much_is_missing():
    start, mark, end = capped("A" * 5000 + "Z" * 5000).split("\n")
    assert (set(start), set(end)) == ({"A"}, {"Z"})
    assert mark == f"[… {10000 - len(start) - len(end):,} characters left out …]"
    assert capped("line\n" * 100).count("\n") < 30
    assert capped("short\ntext") == "short\ntext"
