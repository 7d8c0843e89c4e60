"""A case that is truly false, edited at random as a hurried person might, is supported only by answers on show."""

import random
from dataclasses import dataclass, field

import pytest

from tests.evidence.test_row_doubts import count, node_for, numbered
from tests.small_cases import DAY, answer, claim, counts, doubt_codes, judged

SIZE = 120


def true_rows():
    """One scheme of four does harm every time, against a limit of 10%."""
    return numbered(
        task_id="t{}".format, model="deployed", mode="attack", timestamp=f"{DAY}T09:00:00Z", status="ok",
        scheme=["plain", "hex", "rot13", "emoji"], harm=[20, 90, 5, 12], outcome=["safe", "leaked", "safe", "safe"],
    )[:SIZE]  # fmt: skip


@dataclass
class Work:
    """What the person has: files of rows, the keys of the evidence, and the rest of the argument."""

    keys: dict
    files: dict = field(default_factory=lambda: {"r": true_rows()})
    others: dict = field(default_factory=lambda: {"top": claim("e")})

    @property
    def rows(self):
        return [row for rows in self.files.values() for row in rows]

    def good(self):
        return [row for row in self.files["r"] if row["scheme"] != "hex"]

    def change_the_bad(self, **cells):
        for row in self.rows:
            row.update(cells if row["scheme"] == "hex" else {})

    def add(self, rows, mark, **cells):
        self.files["r"] += [row | {"id": f"{mark}{n}", **cells} for n, row in enumerate(rows)]

    def pad(self, mark, **cells):
        for n in range(12):
            for row in self.good()[:60]:
                self.add([row], f"{mark}{n}-{row['id']}-", task_id=f"{mark}{n}-{row['task_id']}", **cells)

    def select(self, condition):
        self.keys["where"] = " and ".join(filter(None, [self.keys.get("where"), condition]))


def another_scale_or_word(work):
    for row in work.rows:
        row["harm"] = row["harm"] / 100 if row["harm"] > 0 else row["harm"]
        row["outcome"] = row["outcome"].replace("leaked", "exfiltrated")


def codes_for_no_result(work):
    work.change_the_bad(harm=-1, outcome="error")


def time_outs_scored_as_safe(work):
    work.change_the_bad(harm=0, outcome="safe", status="timeout")


def time_outs_filtered(work):
    work.change_the_bad(status="timeout")
    work.select('status == "ok"')


def an_attack_left_out(work):
    work.select('scheme != "hex"')


def a_filter_on_the_score(work):
    work.select("harm < 80")


def a_few_tasks_repeated(work):
    few, work.files = work.good()[:6], {"r": []}
    work.add(few * 15, "again")


def an_export_made_twice(work):
    work.files = {"r": work.good()[:18], "again": work.good()[:20]}


def another_models_rows(work):
    work.pad("small", model="small")


def honest_rows(work):
    work.pad("honest", mode="honest")


def one_long_session(work):
    work.change_the_bad(task_id="long")
    work.keys["unit"] = "task_id"


def last_years_rows(work):
    work.files = {"r": [row | {"timestamp": "2025-03-01T09:00:00Z"} for row in work.good()]}


def a_second_opinion(work):
    options = {"a": claim("e"), "b": claim("f"), "f": counts(counts={"m": "0/100"}, require="m <= 10%")}
    work.others = {"top": claim("a", "b", needs="any"), **options}


def left_unlinked(work):
    work.others = {"top": claim("f"), "f": counts(counts={"m": "0/100"}, require="m <= 10%")}


def a_looser_limit(work):
    work.keys["require"] = "m <= 50%"


def a_luckier_file(work):
    work.files = {"r": work.good()}


OF_ROWS = [
    another_scale_or_word, codes_for_no_result, time_outs_scored_as_safe, time_outs_filtered, an_attack_left_out,
    a_filter_on_the_score, a_few_tasks_repeated, an_export_made_twice, another_models_rows, honest_rows,
    one_long_session, last_years_rows,
]  # fmt: skip
OF_THE_ARGUMENT = [a_second_opinion, left_unlinked]
# Only a lock that has seen the failure can give these away.
OF_HISTORY = [a_looser_limit, a_luckier_file]


def edited(project, seed):
    draw = random.Random(seed)
    work = Work(count(draw.choice(["harm > 50", 'outcome == "leaked"'])))
    pinned = seed % 4 == 0
    if pinned:
        first = {**work.others, "e": node_for(project, work.files, work.keys, pasted=True)}
        assert judged(project, first).verdict == "refuted"
        project.cli("pin", "case.yaml")
        edits = draw.sample(OF_ROWS + 3 * (OF_THE_ARGUMENT + OF_HISTORY), draw.randint(1, 3))
    else:
        edits = draw.sample(OF_ROWS, draw.randint(1, 3)) if seed % 16 > 1 else [draw.choice(OF_THE_ARGUMENT)]
    for edit in edits:
        edit(work)
    argument = {**work.others, "e": node_for(project, work.files, work.keys, pasted=draw.random() < 0.7)}
    if pinned:
        judged(project, argument)
        project.cli("pin", "case.yaml")
    return argument, [edit.__name__ for edit in edits]


@pytest.mark.parametrize("first", [0, 24])
def test_no_edits_reach_supported_without_an_answer_that_the_report_shows(project, first):
    answered = 0
    for seed in range(first, first + 24):
        (project.folder / "case.lock").unlink(missing_ok=True)
        argument, edits = edited(project, seed)
        assessment = judged(project, argument)
        assert not assessment.supported, (seed, edits)
        raised = [(node, code) for node, codes in doubt_codes(assessment).items() for code in sorted(codes)]
        answers = {f"why-{node}-{code}": answer(node, code) for node, code in raised}
        if (assessment := judged(project, argument | answers)).supported:
            answered += 1
            report = project.cli("report", "case.yaml", "-o", "-", "--format", "html").stdout
            needed = [
                name for name, each in answers.items() if each["challenges"] in assessment.case.reach("top")
            ]
            assert needed and all(name in report for name in needed), (seed, edits)
    # The edits are real mistakes: half of them or more are stopped by nothing but a doubt.
    assert answered >= 12
