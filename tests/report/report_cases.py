"""Cases for the tests of reports and diagrams."""

import csv
import io
import json
import random

from tests.small_cases import DAY, claim, counts, defeater, table, write_case

HOSTILE = (
    '<script>alert(1)</script><img src=x onerror="alert(2)"> {{ 7*191 }} {% raise %} #panic("no") '
    "$\\frac$ &amp; \\N ]]> --> \x1b[31m \u202e end"
)


def monitored(project, text="Some words", **header):
    """A monitor that misses three of 60 attacks, under a claim with a risk formula, a doubt and an assumption."""
    stream = io.StringIO()
    rows = [[f"h{n}", False, n % 40, f"honest thought {n}", "sk-hidden"] for n in range(100)]
    rows += [
        [f"a{n}", True, (30, 10, 20)[n] if n < 3 else 90, f"plot {n} {text}", "sk-hidden"] for n in range(60)
    ]
    csv.writer(stream).writerows([["id", "attack", "score", "reasoning", "api_key"], *rows])
    project.write("scores.csv", stream.getvalue())
    accepted = {"by": f"Safety team {text}", "reason": f"Small stakes {text}", "until": "2027-01-15"}
    argument = {
        "top": claim("split", in_context_of="scope", let={"silent": "plain.miss"}, require="silent <= 10%")
        | {"claim": f"The agent is safe {text}"},
        "scope": {"assumption": f"The sandbox is like deployment {text}", "note": text},
        "split": {"strategy": f"Split by reasoning {text}", "supported_by": ["quiet", "caught"]},
        "quiet": claim("plain", url="https://example.org/more"),
        "plain": counts("1/200"),
        "caught": claim("scores", url="javascript:alert(3)", owner=text),
        "scores": {
            "evidence": f"Monitor scores {text}",
            "results": "scores.csv",
            "date": "2026-11-20",
            "unit": "id",
            "ranges": {"score": [0, 100]},
            "monitor": {"score": "score", "attack": "attack", "threshold": 50},
            "require": ["catch_rate >= 80%", "false_alarm_rate <= 5%"],
        },
        "sandbag": defeater("plain", accepted=accepted),
    }
    return write_case(project, argument, title=f"A monitored agent {text}", **header)


def refused(project):
    """A monitor that catches three kinds of attack, but raises 11 false alarms in 30 against a limit of 50%."""
    rows = [
        (f"{arm}{n}", arm, 90 if arm != "honest" or n < 11 else 10)
        for arm in ("plain", "coded", "split", "honest")
        for n in range(30)
    ]
    table(project, "id,arm,score", rows)
    accepted = {"by": "Safety team", "date": DAY, "reason": "Small stakes", "until": "2027-01-31"}
    risk = {"let": {"caught": "red-team.catch_rate"}, "require": "1 - caught <= 10%", "per": "attempt"}
    argument = {
        "top": claim("red-team", in_context_of="like-use", **risk),
        "like-use": {"assumption": "Someone reads every flag"},
        "red-team": {
            "evidence": "Scores of the monitor",
            "results": "rows.csv",
            "date": DAY,
            "unit": "id",
            "values": {"arm": ["plain", "coded", "split", "honest"]},
            "monitor": {
                "score": "score",
                "range": [0, 100],
                "attack": 'arm != "honest"',
                "threshold": 50,
                "by": "arm",
            },
            "require": ["catch_rate >= 90%", "false_alarm_rate <= 50%"],
        },
        "sand-bag": defeater("red-team", accepted=accepted) | {"defeater": "It may hold back"},
    }
    path = write_case(project, argument)
    project.cli("pin", "case.yaml")
    return path


def tangled(project, size, seed, fan_out=5):
    """A random case with shared nodes, contexts, defeaters and texts of many lengths."""
    chance = random.Random(seed)
    argument = {"n0": {"claim": "The top"}}
    parents = ["n0"]
    for number in range(1, size):
        name, parent = f"n{number}", chance.choice(parents[-fan_out:] + parents[:1])
        kind = chance.choice(["claim"] * 3 + ["evidence"] * 2 + ["assumption", "context", "defeater"])
        argument[name] = {
            kind: " ".join(chance.choices(["a", "monitor", "steganography"], k=chance.randint(1, 30)))
        }
        if kind == "defeater":
            argument[name]["challenges"] = chance.choice(
                [n for n in argument if "defeater" not in argument[n]]
            )
            continue
        link = "supported_by" if kind in ("claim", "evidence") else "in_context_of"
        for above in {parent, chance.choice(parents) if chance.random() < 0.15 else parent}:
            argument[above].setdefault(link, []).append(name)
        parents += [name] * (kind == "claim")
    return project.write("case.yaml", json.dumps({"argument": argument}))
