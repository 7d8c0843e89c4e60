import pytest

from tests.small_cases import claim, counts, defeater, judged, statuses

PASSED, UNSURE, FAILED = counts("0/1000"), counts("5/100"), counts("50/100")
ACCEPTED = {"by": "Safety team", "reason": "For now", "until": "2026-12-10"}


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        (PASSED, PASSED, "supported"),
        (PASSED, UNSURE, "unsupported"),
        (PASSED, FAILED, "refuted"),
        (UNSURE, FAILED, "refuted"),
    ],
)
@pytest.mark.parametrize("needs", ["all", "any"])
def test_evidence_directly_under_a_claim_is_never_outvoted(project, needs, first, second, verdict):
    assert judged(project, {"top": claim("a", "b", needs=needs), "a": first, "b": second}).verdict == verdict


def test_a_refuted_sub_claim_leaves_its_parent_unsupported(project):
    assessment = judged(project, {"top": claim("sub"), "sub": claim("e"), "e": FAILED})
    assert statuses(assessment) == {"top": "unsupported", "sub": "refuted", "e": "failed"}
    assert (assessment.verdict, assessment.nodes["top"].reasons) == ("unsupported", ('"sub" is refuted',))


@pytest.mark.parametrize(
    "bare", [claim(), claim(undeveloped=True), claim(needs="any"), claim(require="1 <= 2")]
)
def test_a_claim_with_no_support_is_unsupported(project, bare):
    assert judged(project, {"top": bare}).verdict == "unsupported"


@pytest.mark.parametrize(
    ("first", "second", "beside", "verdict"),
    [
        (PASSED, counts(counts={"leak": "50/100"}, require="leak <= 5%"), PASSED, "supported"),
        (PASSED, FAILED, PASSED, "unsupported"),  # the same requirement cannot both hold and be ruled out
        (UNSURE, PASSED, PASSED, "supported"),
        (UNSURE, FAILED, PASSED, "unsupported"),
        (PASSED, PASSED, UNSURE, "unsupported"),
    ],
)
def test_one_option_is_enough(project, first, second, beside, verdict):
    argument = {
        "top": claim("a", "b", "e", needs="any"),
        "a": claim("ea"),
        "b": {"strategy": "s", "supported_by": "eb"},
    }
    assert judged(project, argument | {"ea": first, "eb": second, "e": beside}).verdict == verdict


@pytest.mark.parametrize("kind", ["assumption", "context", "justification"])
def test_context_must_hold(project, kind):
    argument = {"top": claim("e", in_context_of="c"), "e": PASSED, "c": {kind: "So", "until": "2026-12-10"}}
    last = judged(project, argument, "2026-12-10")
    assert (last.verdict, last.nodes["c"].status, str(last.valid_until), last.falls_with) == (
        "supported",
        "assumed",
        "2026-12-10",
        "c",
    )
    assert statuses(judged(project, argument, "2026-12-11")) == {
        "top": "unsupported",
        "e": "passed",
        "c": "stale",
    }
    doubted = statuses(judged(project, argument | {"d": defeater("c")}))
    assert (doubted["c"], doubted["top"]) == ("challenged", "unsupported")


@pytest.mark.parametrize(
    ("answer", "as_of", "status"),
    [
        ({}, None, "open"),
        ({"rebutted_by": "good"}, None, "rebutted"),
        ({"rebutted_by": ["good", "unsure"]}, None, "open"),
        ({"rebutted_by": "good"}, "2027-02-01", "open"),
        ({"supported_by": "good"}, None, "sustained"),
        ({"supported_by": ["good", "unsure"]}, None, "open"),
        ({"accepted": ACCEPTED}, "2026-12-10", "accepted"),
        ({"accepted": ACCEPTED}, "2026-12-11", "open"),
        ({"accepted": ACCEPTED | {"date": "2026-12-05"}}, "2026-12-04", "open"),
        ({"accepted": ACCEPTED | {"date": "2026-12-05"}}, "2026-12-05", "accepted"),
    ],
)
def test_a_defeater_challenges_until_it_is_answered(project, answer, as_of, status):
    argument = {
        "top": claim("e"),
        "e": counts(max_age="9y"),
        "d": defeater("top", **answer),
        "good": PASSED,
        "unsure": UNSURE,
    }
    found = statuses(judged(project, argument, as_of))
    assert (found["d"], found["top"]) == (
        status,
        "supported" if status in ("rebutted", "accepted") else "challenged",
    )


def test_every_defeater_on_a_node_must_be_answered(project):
    argument = {
        "top": claim("e"),
        "e": PASSED,
        "d1": defeater("e", accepted=ACCEPTED),
        "d2": defeater(["top", "e"]),
    }
    assert statuses(judged(project, argument)) == {
        "top": "unsupported",
        "e": "challenged",
        "d1": "accepted",
        "d2": "open",
    }


def test_a_challenged_rebuttal_reopens_its_defeater(project):
    argument = {
        "top": claim("e"),
        "e": PASSED,
        "d": defeater("top", rebutted_by="r"),
        "r": claim("e"),
        "d2": defeater("r"),
    }
    found = statuses(judged(project, argument))
    assert [found[name] for name in ("r", "d", "top")] == ["challenged", "open", "challenged"]


def test_alpha_is_handed_on_whole_or_divided_among_options(project):
    argument = {
        "top": claim("either", "both"),
        "both": claim("whole", "shared"),
        "either": claim("a", "b", "beside", needs="any"),
        "a": claim("shared"),
        "b": claim("b1", "b2", "b3", "b4", needs="any"),
        **{f"b{n}": claim("deep") for n in range(1, 5)},
        "d": defeater("a", rebutted_by="answer"),
        "unused": {"strategy": "Left over", "needs": "any", "supported_by": ["both", "a"]},
        **dict.fromkeys(("whole", "shared", "beside", "deep", "answer"), PASSED),
    }
    nodes = judged(project, argument).nodes
    expected = {"whole": 0.05, "beside": 0.05, "shared": 0.025, "answer": 0.025, "deep": 0.00625}
    assert {name: nodes[name].measures["miss"].alpha for name in expected} == expected


def test_a_second_option_costs_samples(project):
    argument = {"top": claim("a", "b", needs="any"), "a": claim("e"), "b": claim(undeveloped=True)}
    assert [judged(project, argument | {"e": counts(miss)}).supported for miss in ("0/71", "0/72")] == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("second", "verdict"), [(PASSED, "supported"), (UNSURE, "unsupported"), (FAILED, "refuted")]
)
def test_every_top_claim_counts(project, second, verdict):
    assert (
        judged(project, {"a": claim("ea"), "b": claim("eb"), "ea": PASSED, "eb": second}).verdict == verdict
    )


def test_the_last_day_is_the_first_expiry_but_the_last_among_options(project):
    argument = {
        "top": claim("a", "b", "c", needs="any"),
        **{name: claim(f"e{name}") for name in "abc"},
        "ea": counts("0/1000", max_age="30d"),
        "eb": counts("0/1000", max_age="60d"),
        "ec": counts("5/100", max_age="1y"),
    }
    for more, expected in [
        ({}, ("2027-01-01", "eb")),
        ({"d": defeater("top", accepted=ACCEPTED)}, ("2026-12-10", "d")),
        ({"other": claim("eo"), "eo": counts(max_age="40d")}, ("2026-12-12", "eo")),
        ({"d": defeater("top", rebutted_by="r"), "r": counts(max_age="45d")}, ("2026-12-17", "r")),
    ]:
        assessment = judged(project, argument | more)
        assert (str(assessment.valid_until), assessment.falls_with) == expected


def test_an_option_that_never_expires_outlasts_one_that_does(project):
    argument = {
        "top": claim("a", "b", needs="any"),
        "a": claim("ea"),
        "b": claim("eb"),
        "ea": counts(max_age="1y"),
        "eb": PASSED,
    }
    assessment = judged(project, argument, policy={})
    assert (assessment.verdict, assessment.valid_until) == ("supported", None)


def test_a_top_claim_that_never_expires_does_not_hide_one_that_does(project):
    argument = {"a": claim("ea"), "b": claim("eb"), "ea": PASSED, "eb": counts(max_age="90d")}
    assert str(judged(project, argument, policy={}).valid_until) == "2027-01-31"
    assert judged(project, argument | {"ea": UNSURE}, policy={}).valid_until is None


@pytest.mark.parametrize(
    ("evidence", "review", "cleared"), [(PASSED, [], True), (PASSED, "auditor", False), (UNSURE, [], False)]
)
def test_a_case_is_cleared_only_if_supported_and_approved(project, evidence, review, cleared):
    assert judged(project, {"top": claim("e"), "e": evidence}, policy={"review": review}).cleared is cleared


def test_an_open_defeater_is_a_root_cause_and_points_to_its_note(project):
    [step] = judged(project, {"top": claim("e"), "e": PASSED, "d": defeater("e", note="Fine-tune it")}).steps
    assert step.node == "d" and "--all" in step.problem.hint
    assert "Fine-tune it" in project.cli("check", "case.yaml", "--all").stdout


def test_the_verdict_lists_what_it_rests_on_and_not_what_it_does_not(project):
    argument = {
        "top": claim("a", "b", needs="any", in_context_of=["taken", "scope"]),
        "a": claim("e"),
        "b": claim(undeveloped=True, in_context_of="spare"),
        "e": counts(synthetic=True),
        "d": defeater("e", accepted=ACCEPTED),
        "taken": {"assumption": "Taken"},
        "spare": {"assumption": "Spare"},
        "scope": {"context": "Scope"},
    }
    footing = judged(project, argument).rests_on
    assert (footing.assumptions, footing.accepted_risks, footing.synthetic, footing.judgements) == (
        ("taken",),
        ("d",),
        ("e",),
        (),
    )


def test_next_steps_are_root_causes_with_the_gravest_first(project):
    argument = {
        "top": claim("a", "b", "either"),
        "a": claim("unsure"),
        "b": claim("failed"),
        "either": claim("fine", "spare", needs="any"),
        "fine": claim("passed"),
        "spare": claim(undeveloped=True),
        "unsure": UNSURE,
        "failed": FAILED,
        "passed": PASSED,
    }
    assert [step.node for step in judged(project, argument).steps] == ["failed", "unsure"]


def test_a_chain_ten_thousand_claims_deep(project):
    lines = "".join(f"  n{n}: {{claim: c, supported_by: n{n + 1}}}\n" for n in range(10_000))
    project.write(
        "case.yaml", f"argument:\n{lines}  n10000: {{evidence: e, counts: {{m: 0/58}}, require: m <= 5%}}\n"
    )
    result = project.cli("check", "case.yaml")
    assert result.exit_code == 1 and 'n10000: the rate "m" may be as high as 5.1% (0 of 58)' in result.stdout
    assert len(result.stdout.splitlines()) < 30


@pytest.mark.parametrize("order", [("old", "new"), ("new", "old")])
def test_a_claim_lasts_only_as_long_as_the_first_of_its_parts_to_expire(project, order):
    found = judged(project, {"top": claim(*order), "old": counts(date="2026-10-01"), "new": counts()})
    assert (str(found.valid_until), found.falls_with) == ("2026-12-30", "old")
    assert [str(found.nodes[name].expires) for name in ("top", "old", "new")] == [
        "2026-12-30",
        "2026-12-30",
        "2027-01-31",
    ]
