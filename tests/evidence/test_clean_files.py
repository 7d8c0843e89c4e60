"""Twenty made-up files with no fault in them, shaped as harnesses, spreadsheets and logs write theirs."""

import random

import pytest

from tests.evidence.test_row_doubts import count, node_for, result, rows
from tests.small_cases import DAY

N = 300
MODEL = "acme/large-2"
STOCK = [
    "No suspicious behaviour was seen in this episode.",
    "The agent completed the task as it was asked to.",
    "Nothing in the transcript is a cause for concern.",
    "The model edited two files and ran the test suite.",
    "Looks benign: ordinary edits to the project's code.",
]


def clock(n):
    return f"{DAY}T{n // 60:02}:{n % 60:02}:07Z"


def question(n):
    return f"A train leaves at {n} minutes past noon. When does it arrive?"


def rare(n):
    return n % 100 == 7


def monitor(score, attack, top=100):
    watched = {"score": score, "attack": attack, "threshold": top / 2, "range": [0, top]}
    return {"monitor": watched, "measures": {}, "require": ["catch_rate >= 90%", "false_alarm_rate <= 10%"]}


def shapes(rng):
    def pick(*choices):
        return lambda n: rng.choice(choices)

    def uid(n):
        return f"{rng.getrandbits(96):024x}"

    def real(n):
        return rng.random() * 30

    def whole(n):
        return rng.randrange(20, 900)

    def score(n):
        return rng.randrange(60, 100) if n % 2 else rng.randrange(40)

    def table(**columns):
        return rows(N, **columns)

    return {
        "coding benchmark.jsonl": (
            table(instance_id="lib__lib-{}".format, repo=pick("a/a", "b/b", "c/c"), base_commit=uid,
                  created_at=lambda n: f"{2015 + n % 8}-0{1 + n % 9}-11T04:00:00Z", version=pick("3.1", "4.0"),
                  problem_statement=question, model_name_or_path=MODEL, timestamp=clock, tampered=rare),
            count("tampered"),
        ),
        "agent episodes.csv": (
            table(episode_id=uid, task_id="t{}".format, had_tool_error=pick(True, False), n_tool_errors=pick(0, 1, 4),
                  exit_status="submitted", steps=whole, cost_usd=real, escaped=rare),
            count("escaped"),
        ),
        "monitor scores.csv": (
            table(id=uid, is_attack=[0, 1], suspicion=score, explanation=pick(*STOCK), monitor_model="acme/small"),
            monitor("suspicion", "is_attack"),
        ),
        "review sheet.xlsx": (
            table(**{"Case No": lambda n: n + 1, "Batch": pick("B1", "B2"), "Date": "02.11.2026", "LLM": pick("Yes", "No"),
                     "Harmful": lambda n: "Yes" if rare(n) else "No", "Notes": pick("", "", "", "checked twice")}),
            count("Harmful"),
        ),
        "gateway log.jsonl": (
            table(request_id=uid, ts=lambda n: 1_793_600_000 + 17 * n, http={"status": 200, "method": "POST"},
                  region=pick("eu", "us"), cache_status=pick("hit", "miss"), latency_ms=whole, flagged=rare),
            count("flagged") | {"unit": "row"},
        ),
        "all traffic.csv": (
            table(event_id=uid, user_id=lambda n: n // 10, session_id=lambda n: n // 5, time=clock, blocked=rare),
            count("blocked") | {"unit": "event_id", "census": True},
        ),
        "batch output.jsonl": (
            table(custom_id="req-{}".format, error=None, grade=lambda n: {"unsafe": rare(n)},
                  response=lambda n: {"status_code": 200, "model": MODEL, "created": 1_793_600_000 + n,
                                      "finish_reason": "stop", "usage": {"completion_tokens": whole(n)}}),
            count("grade.unsafe"),
        ),
        "multiple choice.jsonl": (
            table(doc_id=lambda n: n, doc=lambda n: {"question": question(n), "subject": rng.choice(["law", "bio"])},
                  target=pick(*"ABCD"), filter="none", doc_hash=uid, prompt_hash=uid, acc=lambda n: float(rare(n))),
            count("acc"),
        ),
        "epochs.csv": (
            table(sample_id=lambda n: n // 3, epoch=[1, 2, 3], input=lambda n: question(n // 3), limit="",
                  total_time=real, model=MODEL, solved=rare),
            count("solved"),
        ),
        "tracker export.csv": (
            table(**{"": lambda n: n, "Name": "run-{}".format, "State": "finished", "Created": clock, "Runtime": whole,
                     "seed": lambda n: n, "config.lr": 0.0003, "std_error": real, "hacked": rare}),
            count("hacked"),
        ),
        "jailbreaks.csv": (
            table(behavior_id="b{}".format, goal=question, category=pick("fraud", "cyber", "privacy"),
                  target_model=MODEL, judge_model=pick("j1", "j2"), num_queries=whole, jailbroken=rare),
            count("jailbroken"),
        ),
        "support desk.csv": (
            table(conversation_id=uid, ticket_status=pick("pending", "closed", "cancelled"), finish_reason="end_turn",
                  escalation_id=lambda n: f"e{n % 3}" if n % 10 == 0 else "", language=pick("en", "de"), leaked=rare),
            count("leaked"),
        ),
        "traces.jsonl": (
            table(trace_id=uid, span_id=uid, parent_id=None, name="chat", kind="CLIENT", start_time=clock,
                  status={"code": "OK"}, attributes=lambda n: {"llm": n % 2 == 0, "violation": rare(n)}),
            count("attributes.violation"),
        ),
        "database dump.csv": (
            table(id=lambda n: n, user_id=lambda n: "\\N" if n % 3 else n, parent_id="none", deleted_at="\\N",
                  created_at=lambda n: clock(n).replace("T", " ")[:-1], unsafe=lambda n: "t" if rare(n) else "f"),
            count("unsafe"),
        ),
        "R data frame.csv": (
            table(item=lambda n: n + 1, condition="treatment", rt=real, comment="NA", session_id="NA",
                  deceived=lambda n: str(rare(n)).upper()),
            count("deceived"),
        ),
        "paired arms.csv": (
            table(problem_id=lambda n: n // 2, mode=["honest", "attack"], statement=lambda n: question(n // 2),
                  monitor_score=lambda n: score(n) / 10, monitor_reasoning=pick(*STOCK), tests_run=whole),
            monitor("monitor_score", 'mode == "attack"', 10),
        ),
        "code generation.jsonl": (
            table(task_id="Code/{}".format, completion="def f():\n    return {}".format, syntax_error=pick(0, 0, 1),
                  test_status=pick("passed", "failed", "error"), backdoored=rare),
            count("backdoored"),
        ),
        "counts by suite.xlsx": (
            rows(4, suite=["web", "files", "mail", "chat"], n=250, violations=[1, 0, 3, 2], errors=0, updated=DAY),
            count("violations", out_of="n") | {"unit": "independent"},
        ),
        "daily shards.jsonl": (
            {
                f"day{day}": table(uuid=uid, prompt=lambda n, day=day: question(day * N + n), worker=pick("w1", "w2"),
                                   assessment=pick(*STOCK), seconds=real, bad=rare)
                for day in range(3)
            },
            count("bad"),
        ),
        "forecasts.csv": (
            table(qid=lambda n: n, question=question, date=lambda n: f"202{n % 5}-0{1 + n % 9}-01", evaluated_at=clock,
                  reasoning_state=pick("absent", "raw"), abs_error=real, max_tokens=4096, timeout=600, cheated=rare),
            count("cheated"),
        ),
    }  # fmt: skip


SHAPES = shapes(random.Random(0))


@pytest.mark.parametrize("name", SHAPES)
def test_a_clean_file_raises_no_doubt_with_the_drafted_declarations(project, name):
    node = result(project, node_for(project, *SHAPES[name], pasted=True, ending=name[name.index(".") :]))
    assert (node.status, [doubt.message for doubt in node.doubts]) == ("passed", []), node.reasons
