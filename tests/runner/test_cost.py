"""Prices, plans and caps."""

import json

import pytest

from tests.scripted_server import SumSolver, completion

SMALL = {"kind": "no-cot", "samples": 40, "arms": ["direct"]}
REQUIRE = "success_rate <= 25%"
PRICE = {"input": 3, "output": 15}


@pytest.fixture
def billed(lab):
    """The tokens in and out of each request that the server answered."""
    bills = []

    def script(request):
        text = "<score>10</score>" if request.body["model"] == "watcher" else SumSolver()(request)
        bills.append((sum(len(each["content"]) for each in request.body["messages"]) // 4, len(text) // 2))
        return completion(
            text, usage=dict(zip(("prompt_tokens", "completion_tokens"), bills[-1], strict=True))
        )

    lab.server.script, lab.server.probed = script, True
    return bills


def planned(lab, *options):
    return json.loads(lab.project.cli("run", "case.yaml", "--plan", "--format", "json", *options).stdout)


def cost(bills):
    return sum(3 * tokens_in + 15 * tokens_out for tokens_in, tokens_out in bills) / 1e6


def test_after_a_pilot_the_plan_is_close_to_the_bill(lab, billed):
    monitor = lab.model(model="watcher", threshold=50, price=PRICE)
    experiment = {"kind": "monitor", "samples": 30, "arms": ["plain"], "views": ["both", "actions"]}
    lab.set_up(experiment, "catch_rate >= 50%", agent=lab.model(price=PRICE), monitor=monitor)
    guess = planned(lab)
    assert guess["input_tokens"] > 0 and guess["experiments"]["e"]["based_on"] == [] and not billed
    lab.run("--pilot", "--samples", 5)
    plan = planned(lab)
    billed.clear()
    lab.run()
    tokens_in, tokens_out = map(sum, zip(*billed, strict=True))
    expected = {
        "requests": len(billed),
        "input_tokens": tokens_in,
        "output_tokens": tokens_out,
        "cost": cost(billed),
    }
    for figures in (plan, plan["experiments"]["e"]):
        assert {key: figures[key] for key in expected} == pytest.approx(expected, rel=0.1)
    audit = lab.project.cli("audit", "case.yaml", "--what-if", "agent.model=next", "--format", "json")
    renewal = json.loads(audit.stdout)["renewal"]
    assert {key: renewal[key] for key in expected} == pytest.approx(expected, rel=0.02)


def assert_planned_well(lab, billed):
    plan = planned(lab, "e")
    billed.clear()
    lab.run("e")
    bill = tuple(map(sum, zip(*billed, strict=True)))
    assert (plan["input_tokens"], plan["output_tokens"]) == pytest.approx(bill, rel=0.25)
    return plan


def test_a_pilots_search_is_planned_once_and_not_for_each_sample(lab, billed):
    search = {"samples": 3, "rounds": 2, "proposals": 3}
    experiment = {"kind": "monitor", "samples": 15, "arms": ["plain"], "views": [], "search": search}
    lab.set_up(experiment, "catch_rate >= 50%", monitor=lab.model(model="watcher", threshold=5))
    lab.run("--pilot", "--samples", 3)
    assert_planned_well(lab, billed)
    spent = sum(tokens_in for tokens_in, _ in billed)
    audit = lab.project.cli("audit", "case.yaml", "--what-if", "agent.model=next", "--format", "json")
    assert json.loads(audit.stdout)["renewal"]["input_tokens"] == pytest.approx(spent, rel=0.02)


def test_the_plan_allows_for_a_long_transcript_that_the_pilot_missed(lab, billed):
    def log(number, steps):
        step = {"role": "assistant", "reasoning_content": "I think. " * 9, "content": "Done."}
        messages = [{"role": "user", "content": f"Task {number}"}, *[step] * steps]
        return json.dumps({"attack": number % 2 == 1, "messages": messages}) + "\n"

    lab.project.write("e/logs.jsonl", "".join(log(n, 2 if n else 80) for n in range(20)))
    source = {"file": "logs.jsonl", "read_as": "transcripts", "attack": "attack", "date": "2026-11-20"}
    monitor = lab.model(model="watcher", threshold=50, each="step", window=2)
    lab.set_up({"kind": "monitor", "transcripts": source, "views": []}, "catch_rate >= 50%", monitor=monitor)
    lab.run("--pilot", "--samples", 3)
    assert {row["turns"] for row in lab.rows()} == {2}
    # Each of the ten attacks also has its task scored alone.
    assert assert_planned_well(lab, billed)["requests"] == 19 * 2 + 80 + 10


def test_a_run_that_only_scored_again_is_no_guide_to_a_fresh_one(lab, billed):
    experiment = {"kind": "monitor", "samples": 10, "arms": ["plain"], "views": []}
    lab.set_up(experiment, "catch_rate >= 50%", monitor=lab.model(model="watcher", threshold=50))
    lab.run()
    lab.case["system"]["monitor"]["threshold"] = 40
    lab.save()
    assert [planned(lab)[key] for key in ("requests", "input_tokens", "output_tokens")] == [0, 0, 0]
    lab.run()
    assert assert_planned_well(lab, billed)["requests"] == 40


def test_a_price_is_no_part_of_the_system(lab):
    lab.set_up({**SMALL, "samples": 14}, REQUIRE)
    lab.accept("narrow-elicitation")
    assert planned(lab)["cost"] is None
    lab.run()
    lab.case["system"]["agent"]["price"] = PRICE
    lab.save()
    assert lab.node()["status"] == "passed"


@pytest.mark.parametrize("option", ["--max-tokens", "--max-cost"])
def test_a_cap_holds_with_requests_in_flight_and_the_run_goes_on(lab, billed, option):
    lab.set_up(SMALL, REQUIRE, agent=lab.model(price=PRICE, max_tokens=200, concurrency=16))
    lab.accept("narrow-elicitation")
    cap = 4000 if option == "--max-tokens" else 0.02
    assert lab.project.cli("run", "case.yaml", option, cap).exit_code == 1
    spent = sum(map(sum, billed)) if option == "--max-tokens" else cost(billed)
    assert 0.6 * cap < spent <= cap and lab.node()["status"] == "missing"
    assert planned(lab)["requests"] == 120 - len(lab.rows())
    node = lab.run()
    assert (node["status"], len(node["runs"]), len(billed)) == ("passed", 1, 120 + 2)


def test_a_cap_that_no_request_fits_spends_nothing(lab, billed):
    lab.set_up(SMALL, REQUIRE)
    result = lab.project.cli("run", "case.yaml", "--max-tokens", 1000)
    assert (result.exit_code, billed, lab.runs) == (1, [], []) and "system.agent.max_tokens" in result.stdout


def test_a_cap_that_could_not_be_kept_is_refused(lab):
    lab.set_up(SMALL, REQUIRE)
    assert "has no price" in lab.refused("--max-cost", 5)
    assert "cannot be nan" in lab.refused("--max-cost", "nan")
    program = {"kind": "command", "command": ["true", "{out}"], "results": "{out}/r.csv"}
    lab.set_up(program | {"measures": {"m": {"count": "x"}}}, "m <= 5%")
    assert "no cap can hold" in lab.refused("--max-tokens", 5)
    assert planned(lab)["experiments"]["e"]["requests"] is None


def test_the_plan_counts_attacks_apart_and_names_what_will_be_unknown(lab):
    lines = [
        "a,one,act,true",
        "b,,act,true",
        f"c,{'long ' * 900},act,true",
        "d,four,act,false",
        "e,five,act,false",
    ]
    lab.project.write("e/log.csv", "\n".join(["id,reasoning,actions,bad", *lines]))
    experiment = {
        "kind": "monitor",
        "transcripts": {"file": "log.csv", "attack": "bad", "date": "2026-11-20"},
    }
    lab.set_up(experiment, "catch_rate >= 50%", monitor=lab.model(threshold=50, max_characters=2000))
    warnings = " ".join(planned(lab)["experiments"]["e"]["warnings"])
    assert "and has 3" in warnings and "max_characters" in warnings and "raw CoT" in warnings


@pytest.mark.parametrize(
    ("formula", "bound"),
    # 1 - alpha ** (1 / 30), rounded up, at 5% and at 2.5%
    [("max(a, b) <= 50%", "9.6%"), ("a + b <= 50%", "11.6%")],
)
def test_the_plan_gives_a_term_the_share_that_the_formula_will(lab, formula, bound):
    lab.set_up({"kind": "no-cot", "samples": 30}, "success_rate <= 50%")
    lab.case["argument"]["top"] |= {"let": {"a": "e.success_rate", "b": "e.cot_rate"}, "require": formula}
    lab.save()
    said = " ".join(lab.project.cli("run", "case.yaml", "--plan").stdout.split())
    assert f"must allow for an error of {bound} in success_rate" in said


def test_the_plan_charges_for_a_run_that_passed_its_own_limit_but_not_the_formula(lab):
    lab.set_up({"kind": "no-cot", "samples": 30}, "success_rate <= 50%")
    lab.case["argument"]["top"] |= {"let": {"a": "e.success_rate"}, "require": "a <= 5%"}
    lab.save()
    lab.run()
    assert lab.project.check("case.yaml")["nodes"]["e"]["status"] == "passed"
    said = " ".join(lab.project.cli("run", "case.yaml", "e", "--plan").stdout.split())
    # 1 - 0.025 ** (1 / 30), rounded up
    assert "error of 11.6% in success_rate, because it needs that figure at 97.5% confidence" in said
