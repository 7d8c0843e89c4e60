"""Each code, with its place and its hint. In a sample, § marks where the diagnostic must point."""

import pytest

from safetycase import MalformedError, load
from safetycase.base.codes import CODES

BASE = """\
policy: {max_age: 90d}
argument:
  top:
    claim: It is safe
    supported_by: leaf
  leaf:
    evidence: Counts
    counts: {miss: 0/100}
    date: 2026-11-02
    require: miss <= 5%
"""
LINK, SOURCE, LIMIT = "supported_by: leaf", "counts: {miss: 0/100}", "miss <= 5%"
ROWS = "results: rows.csv\n    unit: row\n    "
MEASURE = ROWS + "measures: {miss: {count: bad}}"


def swap(old, new, text=BASE):
    assert old in text
    return text.replace(old, new, 1)


def on_top(*lines):
    return swap(LINK, "\n    ".join([LINK, *lines]))


def plus(*nodes, text=BASE):
    return text + "".join(f"  {node}\n" for node in nodes)


SAMPLES = [
    ("unreadable-file", BASE + "include: {more: §rows.cvs}", 'did you mean "rows.csv"?'),
    ("yaml-syntax", swap("It is safe", "Note§: safe"), "must be in quotes"),
    ("yaml-syntax", swap("It is safe", "§`x` is safe"), "single quotes"),
    ("yaml-syntax", swap("    supported_by", "   §supported_by"), "indentation"),
    ("yaml-syntax", swap("  top:", "§\ttop:"), "spaces, not tabs"),
    ("yaml-syntax", swap("It is safe", '§"It is safe'), "close the quote"),
    ("yaml-syntax", swap("It is safe", "§!important"), "quotes"),
    ("yaml-syntax", swap("It is safe", "It is§\x07 safe"), "delete it"),
    ("yaml-syntax", BASE + "meta: &a {loop: §*a}", "define the anchor first"),
    ("yaml-syntax", BASE + "---\n§title: Another", "two files"),
    ("over-limit", BASE + "meta: " + "[" * 49 + "§[" + "]" * 50, "link nodes by id"),
    ("duplicate-key", plus("§leaf: {claim: Again}"), "line 6"),
    ("duplicate-key", swap("0/100", "0/100, §Miss: 9/9"), "ignore case"),
    ("unknown-key", on_top("§In_context_of: x"), 'did you mean "in_context_of"?'),
    ("unknown-key", on_top("§colour: red"), '"meta"'),
    ("unknown-key", swap("max_age", "§max-age"), 'did you mean "max_age"?'),
    ("unknown-key", plus("x: {context: One, §two}"), "a comma starts a new key"),
    ("missing-key", "§title: Nothing", 'add "argument:"'),
    ("missing-key", "§", "safetycase init"),
    ("missing-key", plus("d: {defeater: d, challenges: top, §accepted: {by: Me, reason: Why}}"), '"until:"'),
    ("missing-key", plus("d: {defeater: d, challenges: top, §accepted: {until: 2027-01-01, reason: Why}}"), '"by:"'),
    ("missing-key", plus("d: {defeater: d, challenges: top, §accepted: {until: 2027-01-01, by: Me}}"), '"reason:"'),
    ("missing-key", plus("d: {defeater: d, §challenges: []}"), "name the node"),
    ("missing-key", swap(LINK, "supported_by: [leaf, m]") + "  m: {evidence: Memo, §document: m.md}", "attested"),
    ("missing-key", swap(SOURCE, ROWS + "measures: {§miss: {among: bad}}"), "add one"),
    ("missing-key", swap(SOURCE, ROWS + "§monitor: {attack: bad}"), "add one"),
    ("bad-value", swap("claim: It is safe", "§claim:"), "give a value"),
    ("bad-value", swap("It is safe", '§"  "'), "write it"),
    ("bad-value", swap("max_age: 90d", "§max_age: "), "give a value"),
    ("bad-value", swap("90d", "§3m"), "3mo"),
    ("bad-value", swap("90d", "90d, confidence: §95"), "did you mean 95%?"),
    ("bad-value", swap("90d", "90d, confidence: §5%"), "not α"),
    ("bad-value", swap("2026-11-02", "§02/11/2026"), "2026-11-02"),
    ("bad-value", swap("0/100", "§5%"), "sample size"),
    ("bad-value", swap("0/100", "§100/5"), "events/samples"),
    ("bad-value", on_top("needs: §Any"), 'did you mean "any"?'),
    ("bad-value", BASE + "system: {monitor: {threshold: §high}}", "like 50"),
    ("bad-value", BASE + "system: {agent: {§api_key: hush}}", "api_key_env"),
    ("bad-value", swap(SOURCE, ROWS + "measures: {miss: {difference: bad, §between: [bad]}}"), "each arm"),
    ("bad-value", swap(SOURCE, ROWS + "monitor: {attack: bad, score: bad, §range: [9, 1]}"), "[0, 100]"),
    ("bad-value", swap(SOURCE, ROWS + "monitor: {attack: bad, score: bad, §range: [0, 1, 2]}"), "[0, 100]"),
    ("bad-value", swap(SOURCE, "counts: {§miss rate: 0/9}"), '"miss_rate"'),
    ("bad-expression", swap(LIMIT, "§miss = 5%"), "=="),
    ("bad-expression", swap(LIMIT, "§miss <= 5% and miss >= 0"), "item of a list"),
    ("unknown-format", BASE + "format: §3\nnew_key: 1", "upgrade"),
    ("bad-id", plus("§two words: {context: c}"), '"two-words"'),
    ("node-kind", plus("g: {§Claim: c}"), 'did you mean "claim"?'),
    ("node-kind", plus("g: {claim: c, §evidence: e}"), "make each a node"),
    ("conflicting-keys", swap(SOURCE, "results: rows.csv\n    §" + SOURCE), "its own node"),
    ("conflicting-keys", swap(SOURCE, SOURCE + "\n    §unit: task"), "goes with results"),
    ("conflicting-keys", plus("d: {defeater: d, challenges: top, supported_by: leaf, §rebutted_by: leaf}"), "at most one"),
    ("conflicting-keys", swap(SOURCE, ROWS + "measures: {miss: {count: bad, out_of: bad, §given: bad}}"), '"among"'),
    ("conflicting-keys", swap(SOURCE, ROWS + "measures: {miss: {count: bad, §between: [bad, bad]}}"), "remove"),
    ("conflicting-keys", swap(SOURCE, ROWS + "measures: {miss: {difference: bad, §given: bad}}"), "of its own"),
    ("conflicting-keys", swap(SOURCE, ROWS + "monitor: {attack: bad, flagged: bad, §threshold: 5}"), "remove one"),
    ("unknown-node", swap(LINK, "supported_by: §Leaf"), 'did you mean "leaf"?'),
    ("unknown-node", swap(LINK, "supported_by: §leaf, top"), "square brackets"),
    ("unknown-node", on_top("let: {x: §leav.miss}", "require: x <= 5%"), 'did you mean "leaf"?'),
    ("bad-link", plus("a: {assumption: a}", text=swap(LINK, "supported_by: [leaf, §a]")), "in_context_of"),
    ("bad-link", on_top("in_context_of: §leaf"), "supported_by"),
    ("bad-link", plus("d: {defeater: d, challenges: top}", "e: {defeater: e, challenges: §d}"), "answered"),
    ("cycle", swap(LINK, "supported_by: [leaf, §top]"), "remove one"),
    ("cycle", plus("d: {defeater: d, challenges: leaf, rebutted_by: §top}"), "remove one"),
    ("no-top-claim", "§argument: {c: {context: c}}", "add a claim"),
    ("undeveloped-with-support", on_top("§undeveloped: true"), "remove one"),
    ("missing-requirement", swap("  leaf:", "  §leaf:", swap(f"    require: {LIMIT}\n", "")), "add one"),
    (
        "missing-requirement",
        swap("  leaf:", "  §leaf:", swap(f"    require: {LIMIT}\n", "", on_top("let: {x: leaf.miss}", "require: x <= 5%")))
        + "  d: {defeater: d, challenges: top, rebutted_by: leaf}",
        "add one",
    ),
    ("unknown-measure", swap(LIMIT, "§mis <= 5%"), 'did you mean "miss"?'),
    ("unknown-measure", swap(LIMIT, "§auroc >= 90%"), "deployed threshold"),
    ("unknown-measure", swap(LIMIT, LIMIT + "\n    controls: §worked >= 50%"), "its measures are miss"),
    ("unknown-measure", on_top("let: {x: §leaf.mis}", "require: x <= 5%"), 'did you mean "miss"?'),
    ("unknown-part", swap(LIMIT, LIMIT + "\n    depends_on: §agent"), '"system"'),
    ("unknown-part", on_top("let: {n: §system.agent.m}", "require: n <= 5") + "system: {agent: {n: 1}}", "system.agent.n"),
    ("bad-formula", on_top("let: {rate: leaf.miss}", "require: §rate + rates <= 5%"), 'did you mean "rate"?'),
    ("bad-formula", on_top("let: {x: §top.miss}", "require: x <= 5%"), "evidence node"),
    ("bad-formula", plus("c: {claim: c, let: {x: §leaf.miss}, require: x <= 5%}"), "supported_by"),
    ("impossible-limit", swap(LIMIT, "§miss <= 5"), "did you mean 5%?"),
    ("impossible-limit", on_top("let: {x: leaf.miss}", "require: §x + x <= 10"), "did you mean 10%?"),
    ("several-top-claims", plus("§other: {claim: c, supported_by: leaf}"), "under one claim"),
    ("unused-node", plus("§spare: {assumption: a}"), "link it"),
    ("unused-name", on_top("let: {§x: leaf.miss}"), "add it to the formula"),
    ("no-support", plus("§bare: {claim: c}", text=swap(LINK, "supported_by: [leaf, bare]")), "undeveloped"),
    ("gsn-link", plus("s: {strategy: s, supported_by: §leaf}", text=swap(LINK, "supported_by: s")), "a claim between"),
    ("repeated-link", swap(LINK, "supported_by: [leaf, §leaf]"), "remove one"),
    ("no-options", on_top("needs: §any"), "a claim of its own"),
    ("cannot-fail", swap(LIMIT, "§miss <= 1"), "1 means 100%"),
    ("cannot-fail", on_top("let: {x: leaf.miss}", "require: §x / 100 <= 5%"), "tighten"),
    ("no-expiry", swap("  leaf:", "  §leaf:", swap("max_age: 90d", "")), "max_age"),
    ("legacy-encoding", swap("It is safe", "Caf§\udce9"), "UTF-8"),
    ("unpinned", swap("  leaf:", "  §leaf:", swap(SOURCE, MEASURE)), "safetycase pin case.yaml leaf"),
    (
        "repeated-file",
        swap("  leaf:", "  §leaf:", swap(SOURCE, swap("rows.csv", "[rows.csv, copy.csv]", MEASURE))),
        "only one",
    ),
]  # fmt: skip


@pytest.mark.parametrize(("code", "sample", "hint"), SAMPLES, ids=[code for code, _, _ in SAMPLES])
def test_place_and_hint(project, code, sample, hint):
    for name in ("rows.csv", "copy.csv"):
        project.write(name, "mode,bad\n" + "attack,0\n" * 99)
    before = sample[: sample.index("§")]
    project.write("case.yaml", sample.replace("§", "").encode("utf-8", "surrogateescape"))
    # A full check raises a doubt in place of these warnings.
    result = project.check(
        "case.yaml", *["--structure-only"] * (code in ("assumed-independence", "cannot-fail"))
    )
    found = [each for each in result["diagnostics"] if each["code"] == code]
    assert [(each["file"], each["line"], each["column"]) for each in found] == [
        ("case.yaml", before.count("\n") + 1, len(before) - before.rfind("\n"))
    ]
    assert hint in found[0]["hint"]
    assert (
        (result["verdict"] == "malformed")
        == (found[0]["severity"] == "error")
        == (CODES[code].severity == "error")
    )


@pytest.mark.parametrize(
    ("code", "sample", "hint"),
    [
        ("unmatched-value", swap(SOURCE, MEASURE + '\n    where: mode == "x"'), "attack"),
        (
            "uniform-flags",
            swap(SOURCE, MEASURE + "\n    monitor: {flagged: bad, attack: bad}"),
            "strictly above",
        ),
        ("cannot-fail", swap(LIMIT, "miss <= 1"), "1 means 100%"),
    ],
    ids=["unmatched-value", "uniform-flags", "cannot-fail"],
)
def test_a_sign_of_a_mistake_is_a_doubt_with_a_hint(project, code, sample, hint):
    project.write("rows.csv", "mode,bad\n" + "attack,0\n" * 99)
    project.write("case.yaml", sample)
    result = project.check()
    [found] = [each for each in result["nodes"]["leaf"]["doubts"] if each["code"] == code]
    assert hint in found["hint"] and result["verdict"] == "unsupported"


@pytest.mark.parametrize(
    ("sample", "cause"),
    [
        (swap("  top:", "§\ttop:"), "a tab"),
        (swap("    supported_by", "§\t\tsupported_by"), "a tab"),
        (swap("    date", "  §\tdate"), "a tab"),
        (swap("argument:\n", "argument:\n§", BASE.replace("  ", "\t")), "a tab"),
        (f"§```yaml\n{BASE}```\n", "Markdown code fence"),
        (f"§~~~yaml\n{BASE}~~~\n", "Markdown code fence"),
        (f"{BASE}§```\n", "Markdown code fence"),
        (f"Sure: here it is: enjoy\n\n§```\n{BASE}```\n", "Markdown code fence"),
        (swap("argument:\n", "argument:\n§", BASE.replace("  ", "\xa0\xa0")), "no-break space"),
        (swap("argument:\n", "argument:\n§", BASE.replace("  ", "\xa0 ")), "no-break space"),
        (swap("    date", "§\xa0\xa0\xa0\xa0date"), "no-break space"),
        (swap("    date", "   §\xa0date"), "no-break space"),
        (swap("claim: ", "claim:§\xa0"), "no-break space"),
        (swap("date: ", "date:§\xa0"), "no-break space"),
        (swap("require: ", "require:§\u202f"), "narrow no-break space"),
        (swap("miss: ", "miss:§\xa0"), "no-break space"),
        (swap(LINK, "supported_by:\n      -§\xa0leaf"), "no-break space"),
        (swap("  leaf:", "§\u3000leaf:", swap("It is safe", "安全 é")), "ideographic space"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_what_pasting_left_in_the_file_is_named(project, sample, cause):
    before = sample[: sample.index("§")]
    with pytest.raises(MalformedError) as caught:
        load(project.write("case.yaml", sample.replace("§", "").encode()))
    [found] = caught.value.diagnostics
    assert cause in found.message and found.hint
    assert (found.place.line, found.place.column) == (
        before.count("\n") + 1,
        len(before) - before.rfind("\n"),
    )


@pytest.mark.parametrize(
    "text",
    [
        "5\xa0% at most",
        "Note:\xa0safe",
        '"a\tb:\xa0c"',
        "|\n      ```\n      \xa0\xa0a:\xa0b\n      \tc\n      ```",
    ],
)
def test_the_same_characters_inside_a_value_are_text(project, text):
    assert "\xa0" in load(project.write("case.yaml", swap("It is safe", text).encode())).nodes["top"].text
    broken = swap("    date", "   date", swap("It is safe", text))
    with pytest.raises(MalformedError) as caught:
        load(project.write("case.yaml", broken.encode()))
    assert "indentation" in caught.value.diagnostics[0].hint


def test_a_sound_case_has_no_diagnostics(project):
    project.write("case.yaml", BASE)
    assert project.check()["diagnostics"] == []


def test_every_problem_is_reported_in_one_pass_and_none_is_an_echo(project):
    text = swap(
        "90d", "soon", swap("It is safe", "", swap(LINK, "supported_by: [leaf, lief]", swap("0/100", "none")))
    )
    with pytest.raises(MalformedError) as caught:
        load(project.write("case.yaml", text))
    assert [(each.place.line, each.code) for each in caught.value.diagnostics] == [
        (1, "bad-value"), (4, "bad-value"), (5, "unknown-node"), (8, "bad-value"),
    ]  # fmt: skip


def test_how_a_diagnostic_reads(project):
    project.write("case.yaml", swap(LINK, "supported_by: Leaf"))
    result = project.cli("check", "case.yaml")
    assert result.exit_code == 2
    assert result.stdout.splitlines()[2:6] == [
        'case.yaml:5:19: error[unknown-node]: "top" is supported by "Leaf", which does',
        "  not exist",
        "     5 |     supported_by: Leaf",
        '       |                   ^^^^ did you mean "leaf"?',
    ]


def test_a_secret_in_the_system_is_not_repeated(project):
    project.write("case.yaml", BASE + "system:\n  agent:\n    api_key: hush-hush\n")
    assert "hush" not in project.cli("check", "case.yaml").output


def test_a_product_is_no_warning_under_an_assumption(project):
    project.write(
        "case.yaml",
        plus(
            "a: {assumption: Independent}",
            text=on_top("let: {x: leaf.miss}", "require: x * x <= 1%", "in_context_of: a"),
        ),
    )
    assert project.check()["diagnostics"] == []
