"""The keys of `run --plan --format json`. Keys are only ever added."""

import json
from typing import Literal

from safetycase.report.machine.output import Output, key
from safetycase.runner import plan
from safetycase.verdict.assessment import Status


class Figures(Output):
    requests: int | None = key("The most that it takes. Null for a program, which makes its own.")
    input_tokens: int | None = key("An estimate; null where none can be made.")
    output_tokens: int | None = key("An estimate, with reasoning; null where none can be made.")
    cost: float | None = key("Of the parts that have a price; null if none has.")
    seconds: float | None = key("An estimate of the time.")
    unpriced: list[str] = key("The parts that the cost leaves out.")


class Experiment(Figures):
    status: Status = key("Of the evidence as it stands.")
    samples: int = key("In all its arms.")
    arms: dict[str, int] = key("The samples of each arm.")
    stop: Literal["decided"] | None = key("If it may stop early, the figures are those of its whole budget.")
    alpha: float | None = key("Its share of the chance of error. Null for a pilot.")
    resumes: str | None = key("The run that it goes on with. The figures are of what is left.")
    extends: str | None = key("The run that it adds tasks to.")
    based_on: list[str] = key("The runs that the estimates come from. With none, they are a guess.")
    notes: list[str] = key("On its inputs.")
    prospects: list[str] = key("What it can show.")
    warnings: list[str] = key("What to look into before it starts.")


class Plan(Figures):
    format: Literal[1] = key("The version of this output.")
    experiments: dict[str, Experiment] = key("By evidence node, in the order in which they would run.")


def plan_json(planned: plan.Plan) -> str:
    experiments = {node: Experiment.of(each) for node, each in planned.experiments.items()}
    return json.dumps(Plan.of(planned, format=1, experiments=experiments).dump(), indent=2)
