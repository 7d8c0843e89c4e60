"""The doubt about a requirement that takes a judge's labels as fact."""

from safetycase.base import actions
from safetycase.base.doubts import Rule
from safetycase.base.problems import command, listed
from safetycase.verdict.argument import Argument, Raised
from safetycase.verdict.doubts import CHECKS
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
