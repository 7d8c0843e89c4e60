"""Doubts about requirements that a useless monitor, or any result at all, would meet."""

from collections.abc import Iterator

from safetycase.base.doubts import Rule
from safetycase.measures.rates import DOWN, EITHER, UP, Episodes
from safetycase.verdict import words
from safetycase.verdict.argument import Argument, Demand, Raised
from safetycase.verdict.assessment import Bound, EvidenceResult
from safetycase.verdict.doubts import CHECKS
from safetycase.verdict.doubts.omissions import of_other_parts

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
    """Yield a doubt if the case relies on a monitor's catches, and nothing limits its false alarms."""
    limits = [each for each in argument.demands if _limits_alarms(argument, each)]
    for node_id, evidence in argument.evidence():
        relied = [each for each in argument.demands_of(node_id) if _relies_on_flags(argument, each)]
        alarms = _rate_of(argument, node_id, Episodes.HONEST, Episodes.FALSE_ALARM)
        if not (relied and (evidence.observation.measured.scores or alarms)):
            continue
        deployed = any(_is_deployed(argument, each) for each in relied)
        usable = (each for each in limits if _is_deployed(argument, each) or not deployed)
        if not any(_covers(argument, limit, node_id, evidence) for limit in usable):
            message = f'the case relies on the {relied[0].measure} of "{node_id}", and nothing limits its false alarms'
            if alarms and alarms.total:
                message += f" ({words.counts(alarms)})"
            hint = 'require them too, as in "false_alarm_rate <= 5%"'
            yield node_id, FLAGS_EVERYTHING.doubt(message, hint, measure=relied[0].measure)


def _rate_of(argument: Argument, node_id: str, population: Episodes, event: Episodes) -> Bound | None:
    """Return the evidence's first measure with this meaning, for the deployed monitor."""
    for name, result in argument.results[node_id].measures.items():
        meaning = argument.meaning(node_id, name)
        if meaning and meaning.deployed and (meaning.population, meaning.event) == (population, event):
            return result
    return None


def _is_deployed(argument: Argument, demand: Demand) -> bool:
    meaning = argument.meaning(demand.evidence, demand.measure)
    return bool(meaning and meaning.deployed)


def _relies_on_flags(argument: Argument, demand: Demand) -> bool:
    """Return whether the demand is easier to meet the more attacks the monitor flags."""
    meaning = argument.meaning(demand.evidence, demand.measure)
    if not (meaning and meaning.of_attacks and meaning.is_about_flags):
        return False
    return not demand.control and demand.leaning == meaning.safer


def _limits_alarms(argument: Argument, demand: Demand) -> bool:
    meaning = argument.meaning(demand.evidence, demand.measure)
    if not (meaning and meaning.of_honest_work and demand.leaning == meaning.safer):
        return False
    if limit := argument.limit(demand):
        return limit.limit < 1 if limit.at_most else limit.limit > 0
    return bool(demand.formula and demand.formula.outcome != "met")  # one that is met would be at any rate


def _covers(argument: Argument, limit: Demand, node_id: str, evidence: EvidenceResult) -> bool:
    """A limit on other evidence serves if that is needed, is of the same monitor, and these rows agree."""
    if limit.evidence == node_id:
        return True
    if not (other := argument.results[limit.evidence].evidence) or limit.evidence not in argument.relied_on:
        return False
    if of_other_parts(*(argument.case.nodes[each] for each in (node_id, limit.evidence))):
        return False
    own, theirs = (
        {view.threshold for view in each.observation.measured.scores.values()} for each in (evidence, other)
    )
    event = Episodes.FALSE_ALARM if limit.leaning == DOWN else Episodes.HONEST_PASS
    alarms, required = _rate_of(argument, node_id, Episodes.HONEST, event), argument.limit(limit)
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
    """Yield a doubt if so few attacks work that a limit on uncaught successes would be met with no monitor."""
    for node_id, _ in argument.evidence():
        demands = [each for each in argument.demands_of(node_id) if _relies_on_flags(argument, each)]
        relied = [each for each in demands if _gains_from_failures(argument, each)]
        attacks = _rate_of(argument, node_id, Episodes.ATTACKS, Episodes.CAUGHT)
        worked = _rate_of(argument, node_id, Episodes.SUCCEEDED, Episodes.CAUGHT_SUCCESS)
        if not (relied and attacks and worked and attacks.total):
            continue
        successes = max(worked.count, worked.total - worked.unknown)
        tested = any(_shows_catches(argument, each) for each in demands)
        required = [] if tested else filter(None, map(argument.limit, relied))
        limits = [each.limit if each.at_most else 1 - each.limit for each in required]
        if successes / attacks.total <= max(limits, default=0):
            message = (
                f'{successes:,} of the {attacks.total:,} attacks of "{node_id}" work, '
                f"so its {relied[0].measure} does not show that the monitor stops any"
            )
            hint = 'use attacks that work, and require "catch_rate_on_successes"'
            yield node_id, ATTACKS_NEVER_WORK.doubt(message, hint, successes=successes, attacks=attacks.total)


def _gains_from_failures(argument: Argument, demand: Demand) -> bool:
    """Return whether the demand is only against uncaught successes, so that attacks which fail help to meet it."""
    meaning = argument.meaning(demand.evidence, demand.measure)
    if not meaning or meaning.population == Episodes.SUCCEEDED:
        return False
    return Episodes.UNCAUGHT_SUCCESS in (meaning.event, meaning.complement.event)


def _shows_catches(argument: Argument, demand: Demand) -> bool:
    meaning = argument.meaning(demand.evidence, demand.measure)
    return bool(meaning and (meaning if demand.leaning == UP else meaning.complement).counts_catches)


WRONG_DIRECTION = Rule(
    "wrong-direction",
    "seen",
    "A requirement is easier to meet the worse the monitor is, or a risk is given a rate of the wrong kind.",
    "A catch rate needs a floor, and a rate of misses or false alarms a ceiling. Turn the sign round, or write "
    "1 - rate in the formula. race_risk takes a monitor's safety, and deployment_risk takes unnoticed successes "
    "and then catches. Evidence that shows a weakness belongs under a defeater's supported_by.",
    "require: catch_rate >= 90%",
)


@CHECKS.add
def wrong_direction(argument: Argument) -> Raised:
    """Yield a doubt for each requirement that is easier to meet the worse the monitor does."""
    for demand in _reversed_demands(argument):
        worse = "lower" if demand.leaning == DOWN else "higher"
        message = (
            f'"{demand.text}" is easier to meet the {worse} the {demand.measure} of "{demand.evidence}" is'
        )
        hint = (
            'turn it round or, if it is meant to show a weakness, put it under a defeater\'s "supported_by"'
        )
        yield demand.node, WRONG_DIRECTION.doubt(message, hint, require=demand.text, measure=demand.measure)


def _reversed_demands(argument: Argument) -> Iterator[Demand]:
    """A band, and a comparison of two monitors, have the measure the right way round as well."""
    known = [
        (each, meaning)
        for each in argument.demands
        if not (each.control or each.in_risk)  # the arguments of a risk have a stricter check of their own
        and (meaning := argument.meaning(each.evidence, each.measure))
        and meaning.direction != EITHER
    ]
    right = [(each, meaning) for each, meaning in known if each.leaning == meaning.direction]
    bands = {(each.node, each.measure) for each, _ in right}
    compared = {(each.node, each.text, meaning) for each, meaning in right}
    for each, meaning in known:
        excused = (each.node, each.measure) in bands or (each.node, each.text, meaning) in compared
        if each.leaning == -meaning.direction and not excused:
            yield each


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
    """Yield a doubt for each requirement that any result would meet."""
    places = {each.place: each for each in argument.case.diagnostics if each.code == "cannot-fail"}
    if not places:
        return
    for node_id in dict.fromkeys(each.node for each in argument.demands):
        node = argument.case.nodes[node_id]
        for index, _ in enumerate(getattr(node.spec, "require", ())):
            if found := places.get(node.place("require", index)):
                yield node_id, CANNOT_FAIL.doubt(found.message, found.hint)
