"""Doubts about a judge's labels that nobody has checked, or whose checks cannot be trusted."""

import math

from safetycase.base import actions
from safetycase.base.doubts import Rule
from safetycase.base.problems import command, listed
from safetycase.verdict.argument import Argument, Raised
from safetycase.verdict.doubts import CHECKS
from safetycase.verdict.label_sides import sides_of
from safetycase.verdict.planning.checks import checks_needed

UNCHECKED_LABELS = Rule(
    "unchecked-labels",
    "undeclared",
    "A requirement rests on a judge's labels, and nobody has checked any of them.",
    "A judge that overlooks what the monitor overlooks makes a false claim pass. Draw rows with safetycase label "
    "CASE ID, and have people label them. The rate is then bounded for the true labels.",
    "labels:\n  is_attack: {by: judge}\n  worked: {by: people}",
)


@CHECKS.add
def unchecked_labels(argument: Argument) -> Raised:
    """Yield a doubt for each evidence node whose outcome depends on a model's labels that nobody has checked."""
    for node_id, _ in argument.evidence():
        unchecked = [
            (demand, counted, columns)
            for demand in argument.demands_of(node_id)
            if (counted := argument.counted(node_id, demand.measure))
            if (columns := {name for each in counted.judged if not each.checked for name in each.columns})
        ]
        if not unchecked:
            continue
        obstacles = (
            checks_needed(counted, limit, argument.alpha_of(demand)).obstacle
            for demand, counted, _ in unchecked
            if (limit := argument.limit(demand))
        )
        names = sorted({name for *_, columns in unchecked for name in columns})
        measures = listed(dict.fromkeys(demand.measure for demand, *_ in unchecked), 4)
        message = f"a model gave {listed(names, 4)}, and none of its labels has been checked. They decide {measures}"
        obstacle = next(filter(None, obstacles), "")
        hint = obstacle or "have people label a random sample of the rows. This says how many are needed"
        plan = "" if obstacle else command("label", argument.case.name, node_id)
        doubt = UNCHECKED_LABELS.doubt(message, hint, plan, columns=names)
        yield node_id, doubt if obstacle else doubt.offering(actions.CheckLabels())


FAILED_LABEL_CONTROL = Rule(
    "failed-label-control",
    "seen",
    "The checks confirm almost none of the rows that the judge counted against the claim.",
    "Those rows are the checkers' positive control. Someone who gives every row the harmless answer finds no error "
    "in the judge either. Have another person check the same rows. If the judge did raise that many false alarms, "
    "answer this doubt with how you know.",
)
_RARELY, _CHANCE = 0.1, 0.05


@CHECKS.add
def failed_label_control(argument: Argument) -> Raised:
    """Raise a doubt where the checkers confirm almost none of the rows that the judge found bad."""
    for node_id, _ in argument.evidence():
        for demand in argument.demands_of(node_id):
            if not (counted := argument.counted(node_id, demand.measure)):
                continue
            bad = [each for side in sides_of(counted, demand) for each in side.classes if each.name == "bad"]
            answered = sum(each.checks - each.unanswered for each in bad)
            cleared = sum(each.errors for each in bad)
            if _too_few(answered - cleared, answered):
                message = (
                    f"the checks contradict the judge on {cleared:,} of the {answered:,} checked rows that it "
                    f"counted against {demand.measure}, so they may overlook such rows among the others too"
                )
                hint = "make sure that the question is clear, and have another person check the same rows"
                columns = sorted({name for each in counted.judged for name in each.columns})
                yield (
                    node_id,
                    FAILED_LABEL_CONTROL.doubt(
                        message, hint, columns=columns, measure=demand.measure, cleared=cleared
                    ),
                )


def _too_few(confirmed: int, answered: int) -> bool:
    """Return whether hardly any rows were confirmed, and a judge that is right half the time would not explain it."""
    if confirmed >= _RARELY * answered:
        return False
    ways = sum(math.comb(answered, each) for each in range(confirmed + 1))
    return ways / (1 << answered) < _CHANCE
