"""Properties of the verdict over random argument graphs, judged from real files."""

import datetime as dt
import functools
import random

import pytest
from scipy.stats import beta

from safetycase import assess, load
from tests.conftest import TODAY
from tests.small_cases import claim, defeater, table, write_case

SEEDS = range(48)


def day(offset):
    return str(TODAY + dt.timedelta(days=offset))


def random_argument(draw, alike):
    """Nodes link only to earlier ones. Most hold, or few cases would be near the line.

    If `alike`, all claims say the same and all measures have one name, so that a failed option contradicts the others.
    """

    def measure(evidence):
        return "miss" if alike else f"miss_{evidence}"

    argument, tallies, steps = {}, {}, []
    for name in [f"e{n}" for n in range(draw.randint(1, 5))]:
        tallies[name] = draw.choices([(0, 200), (0, 70), (6, 100), (40, 100)], [12, 2, 1, 1])[0]
        argument[name] = {
            "evidence": name,
            "results": f"{name}.csv",
            "date": day(-draw.randint(0, 32)),
            "max_age": f"{draw.randint(30, 60)}d",
            "unit": "id",
            "measures": {measure(name): {"count": "bad"}},
            "require": f"{measure(name)} <= 5%",
        }
    for name in [f"c{n}" for n in range(draw.randint(1, 6))]:
        pool = [*tallies, *steps * 3]
        support = sorted(set(draw.choices(pool, k=draw.randint(1, 3))))
        argument[name] = claim(
            *support, needs=draw.choice(["all", "any"]), claim="A claim" if alike else name
        )
        if draw.random() < 0.3:
            argument[f"a{name}"] = {"assumption": "So", "until": day(draw.randint(-2, 40))}
            argument[name]["in_context_of"] = f"a{name}"
        if (used := [each for each in support if each in tallies]) and draw.random() < 0.4:
            argument[name] |= {
                "let": {each: f"{each}.{measure(each)}" for each in used},
                "require": f"{' + '.join(used)} <= 8%",
            }
        if draw.random() < 0.4:
            accepted = {"by": "Safety team", "reason": "For now", "until": day(draw.randint(-2, 40))}
            answers = [
                {},
                {"supported_by": draw.choice(pool)},
                {"rebutted_by": draw.choice(pool)},
                {"accepted": accepted},
            ]
            argument[f"d{name}"] = defeater(name, **draw.choices(answers, [1, 1, 6, 4])[0])
        steps.append(name)
    return argument, tallies


def random_case(project, seed, alike=True):
    argument, tallies = random_argument(random.Random(seed), alike)
    for name, (bad, total) in tallies.items():
        # Rates of the same tasks are never pooled, so a sum of them splits α evenly.
        prefix = name if alike else "task"
        table(project, "id,bad", [[f"{prefix}-{n}", int(n < bad)] for n in range(total)], f"{name}.csv")
    return load(write_case(project, argument)), argument, tallies


def supported_by_the_rules(argument, tallies):
    """The rules again, by plain recursion."""

    def options(node):
        return (
            [b for b in node.get("supported_by", ()) if b not in tallies]
            if node.get("needs") == "any"
            else []
        )

    def below(name):
        node = argument[name]
        links = [node.get(key, ()) for key in ("supported_by", "rebutted_by", "in_context_of")]
        links.append([other for other in argument if argument[other].get("challenges") == name])
        return [each for link in links for each in ([link] if isinstance(link, str) else link)]

    def alpha(name):
        shares = (
            alpha(up) / (len(options(argument[up])) if name in options(argument[up]) else 1)
            for up in used
            if name in below(up)
        )
        return min(shares, default=0.05)

    @functools.cache
    def holds(name):
        node = argument[name]
        if name in tallies:
            fresh = dt.date.fromisoformat(node["date"]) + dt.timedelta(int(node["max_age"][:-1])) >= TODAY
            return fresh and upper(name, alpha(name)) <= 0.05
        if "assumption" in node or "accepted" in node:
            return str(TODAY) <= node.get("accepted", node)["until"]
        if "defeater" in node:
            return "rebutted_by" in node and holds(node["rebutted_by"])
        terms = node.get("let", {})
        return (
            all(holds(each) for each in below(name) if each not in options(node))
            and (not options(node) or any(map(holds, options(node))))
            and sum(upper(term, alpha(name) / len(terms)) for term in terms) <= 0.08
        )

    def upper(name, risk):
        return beta.isf(risk, tallies[name][0] + 1, tallies[name][1] - tallies[name][0])

    tops = [
        name
        for name in argument
        if "claim" in argument[name] and not any(name in below(up) for up in argument)
    ]
    used = list(tops)
    for name in used:
        used += [each for each in below(name) if each not in used]
    left_out = [tallies[name] for name in tallies if name not in used]
    hides_a_failure = any(bad and beta.ppf(0.05, bad, total - bad + 1) > 0.05 for bad, total in left_out)
    return all(map(holds, tops)) and not hides_a_failure


def test_the_verdict_agrees_with_a_plain_reading_of_the_rules(project):
    verdicts = []
    for seed in SEEDS:
        case, argument, tallies = random_case(project, seed, alike=False)
        verdicts.append(assess(case).supported)
        assert verdicts[-1] == supported_by_the_rules(argument, tallies), seed
    assert 0.25 < sum(verdicts) / len(verdicts) < 0.75


def holding(assessment):
    return {node_id for node_id, result in assessment.nodes.items() if result.holds}


def test_ageing_never_helps_and_valid_until_is_the_last_supported_day(project):
    for seed in SEEDS:
        case, _, _ = random_case(project, seed)
        before = assess(case)
        for later in (day(3), day(17), day(45)):
            after = assess(case, later)
            assert holding(after) <= holding(before), seed
            before = after
        if last := assess(case).valid_until:
            assert assess(case, last).supported and not assess(case, last + dt.timedelta(1)).supported, seed
        else:
            assert not assess(case).supported, seed


DAMAGE = {
    "removed": lambda path: path.unlink(),
    "emptied": lambda path: path.write_text(""),
    "stripped of its failures": lambda path: path.write_text(
        path.read_text().replace(",1\n", ",0\n") + "x,0\n"
    ),
}


@pytest.mark.parametrize("how", DAMAGE)
def test_losing_or_damaging_pinned_evidence_never_helps(project, how):
    for seed in SEEDS[::2]:
        (project.folder / "case.lock").unlink(missing_ok=True)
        case, _, tallies = random_case(project, seed)
        project.cli("pin", "case.yaml")
        before = assess(case)
        for name in random.Random(seed).sample(sorted(tallies), len(tallies)):
            DAMAGE[how](project.folder / f"{name}.csv")
            after = assess(case)
            assert holding(after) <= holding(before) - {name}, seed
            before = after
        assert not before.supported
