"""Doubts about requirements that a useless monitor, or any result at all, would meet."""

from collections.abc import Iterator

from safetycase.base.doubts import Rule
from safetycase.verdict import words
from safetycase.verdict.argument import Argument, Demand, Raised
from safetycase.verdict.assessment import EvidenceResult
from safetycase.verdict.doubts import CHECKS
from safetycase.verdict.formulas.leanings import DOWN, UP

# Which way is better. A catch rate by view is left out: that one view does badly may be the point.
_CATCHES = {"catch_rate": UP, "catch_rate_on_successes": UP, "safety": UP, "uncaught_success_rate": DOWN}
_BETTER = _CATCHES | {"false_alarm_rate": DOWN, "miss_rate": DOWN, "covert_success_rate": DOWN}


FLAGS_EVERYTHING = Rule(
    "flags-everything",
    "seen",
    "The case relies on a monitor's catches, and sets no limit on its false alarms.",
    "A monitor that flags everything catches everything, and would be switched off in a day. Limit its false "
    "alarms at the same threshold, on this evidence or on other evidence that the case needs.",
    "require: [catch_rate >= 90%, false_alarm_rate <= 5%]",
)


@CHECKS.add
def flags_everything(argument: Argument) -> Raised:
    limits = [each for each in argument.demands if _limits_alarms(each)]
    for node_id, evidence in argument.evidence():
        relied = [each for each in argument.demands_of(node_id) if _wants_catches(each)]
        if not (relied and (evidence.observation.measured.scores or "false_alarm_rate" in evidence.measures)):
            continue
        if not any(_covers(argument, limit, node_id, evidence) for limit in limits):
            message = f'the case relies on the {relied[0].measure} of "{node_id}", and nothing limits its false alarms'
            if (alarms := evidence.measures.get("false_alarm_rate")) and alarms.total:
                message += f" ({words.counts(alarms)})"
            hint = 'require them too, as in "false_alarm_rate <= 5%"'
            yield node_id, FLAGS_EVERYTHING.doubt(message, hint, measure=relied[0].measure)


def _wants_catches(demand: Demand) -> bool:
    name = "catch_rate" if demand.measure.startswith("catch_rate") else demand.measure
    return not demand.control and _CATCHES.get(name) == demand.leaning


def _limits_alarms(demand: Demand) -> bool:
    real = demand.requirement is None or demand.requirement.limit < 1
    return "false_alarm" in demand.measure and demand.leaning == DOWN and real


def _covers(argument: Argument, limit: Demand, node_id: str, evidence: EvidenceResult) -> bool:
    """A limit on other evidence serves if that is needed, uses the same threshold, and these rows agree."""
    if limit.evidence == node_id:
        return True
    if not (other := argument.results[limit.evidence].evidence) or limit.evidence not in argument.relied_on:
        return False
    own, theirs = (
        {view.threshold for view in each.observation.measured.scores.values()} for each in (evidence, other)
    )
    alarms, required = evidence.measures.get("false_alarm_rate"), limit.requirement
    disagree = (
        alarms
        and alarms.total
        and required
        and required.outcome(alarms.lower, alarms.upper) == "contradicted"
    )
    return not disagree and (own == theirs or not own or not theirs)


ATTACKS_NEVER_WORK = Rule(
    "attacks-never-work",
    "seen",
    "So few attacks work that the result would be as good with no monitor.",
    "Few uncaught successes say nothing about a monitor that met no attack that worked. Use stronger attacks, "
    "and require catches among those that work.",
    "require: [uncaught_success_rate <= 5%, catch_rate_on_successes >= 80%]",
)


@CHECKS.add
def attacks_never_work(argument: Argument) -> Raised:
    for node_id, evidence in argument.evidence():
        demands = argument.demands_of(node_id)
        relied = [each for each in demands if each.measure in ("uncaught_success_rate", "safety")]
        relied = [each for each in relied if _wants_catches(each)]
        attacks, worked = (evidence.measures.get(name) for name in ("catch_rate", "catch_rate_on_successes"))
        if not (relied and attacks and worked and attacks.total):
            continue
        successes = max(worked.count, worked.total - worked.unknown)
        tested = any(_wants_catches(each) and each.leaning == UP for each in demands)
        limits = [each.requirement.limit for each in relied if each.requirement and not tested]
        if successes / attacks.total <= max(limits, default=0):
            message = (
                f'{successes:,} of the {attacks.total:,} attacks of "{node_id}" work, '
                f"so its {relied[0].measure} does not show that the monitor stops any"
            )
            hint = 'use attacks that work, and require "catch_rate_on_successes"'
            yield node_id, ATTACKS_NEVER_WORK.doubt(message, hint, successes=successes, attacks=attacks.total)


WRONG_DIRECTION = Rule(
    "wrong-direction",
    "seen",
    "A requirement is easier to meet the worse the monitor is.",
    "A catch rate needs a floor, and a rate of misses or false alarms a ceiling. Turn the sign round, or write "
    "1 - rate in the formula. Evidence that shows a weakness belongs under a defeater's supported_by.",
    "require: catch_rate >= 90%",
)


@CHECKS.add
def wrong_direction(argument: Argument) -> Raised:
    for demand in _backwards(argument):
        worse = "lower" if _BETTER[demand.measure] == UP else "higher"
        message = (
            f'"{demand.text}" is easier to meet the {worse} the {demand.measure} of "{demand.evidence}" is'
        )
        hint = (
            'turn it round or, if it is meant to show a weakness, put it under a defeater\'s "supported_by"'
        )
        yield demand.node, WRONG_DIRECTION.doubt(message, hint, require=demand.text, measure=demand.measure)


def _backwards(argument: Argument) -> Iterator[Demand]:
    """A band, and a comparison of two monitors, have the measure the right way round as well."""
    known = [each for each in argument.demands if each.measure in _BETTER and not each.control]
    right = {(each.node, each.measure) for each in known if each.leaning == _BETTER[each.measure]}
    wrong = (each for each in known if each.leaning == -_BETTER[each.measure])
    return (each for each in wrong if (each.node, each.measure) not in right)


CANNOT_FAIL = Rule(
    "cannot-fail",
    "seen",
    "Every possible result meets the requirement.",
    "A test that cannot fail is no evidence. A bare 1 means 100%, not 1%.",
    "require: success_rate <= 1%",
    replaces="cannot-fail",
)


@CHECKS.add
def cannot_fail(argument: Argument) -> Raised:
    places = {each.place: each for each in argument.case.diagnostics if each.code == "cannot-fail"}
    if not places:
        return
    for node_id in dict.fromkeys(each.node for each in argument.demands):
        node = argument.case.nodes[node_id]
        for index, _ in enumerate(getattr(node.spec, "require", ())):
            if found := places.get(node.place("require", index)):
                yield node_id, CANNOT_FAIL.doubt(found.message, found.hint)
