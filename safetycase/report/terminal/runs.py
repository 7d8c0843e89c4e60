"""What `run` prints: its plan, and what each run showed."""

from safetycase.base.causes import CUT_OFF
from safetycase.base.problems import counted, listed
from safetycase.report.terminal.screen import Screen, Span, mark
from safetycase.runner.estimates import in_words
from safetycase.runner.plan import ExperimentPlan, Plan
from safetycase.runner.run import Run
from safetycase.stats.rounding import exact_percent
from safetycase.verdict import words


def write_plan(page: Screen, plan: Plan, *, whole: bool) -> None:
    for each in plan.experiments.values():
        _write_experiment(page, each, whole=whole)
    if not (whole and plan.requests):
        return
    unknown = [node for node, each in plan.experiments.items() if each.input_tokens is None]
    if len(plan.experiments) > 1:
        without = f"; this leaves out {listed(unknown, 4)}" if unknown else ""
        page.write(
            ("In all", "bold"),
            f": up to {counted(plan.requests, 'request')}, about {in_words(plan)}{without}",
            rest="  ",
        )
    if plan.unpriced:
        page.write(
            f'For the whole cost, give {listed(plan.unpriced, 4)} a price, such as "price: {{input: 3, output: 15}}".'
        )


def _write_experiment(page: Screen, plan: ExperimentPlan, *, whole: bool) -> None:
    work = "one program"
    if plan.requests is not None:
        most = "until decided, at most " if plan.stop else ""
        work = f"{most}{counted(plan.samples, 'sample')}, up to {counted(plan.requests, 'request')}"
    state: str = plan.status
    if plan.extends or plan.resumes:
        state = f"extending run {plan.extends}" if plan.extends else f"resuming run {plan.resumes}"
    budget = "a pilot" if plan.alpha is None else f"α\xa0=\xa0{exact_percent(plan.alpha)}"
    page.write((plan.node, "bold"), f" ({state}): {work}, {budget}", rest="  ")
    lines = list(plan.notes)
    if plan.requests and plan.input_tokens is not None:
        basis = (
            f"going by run {listed(plan.based_on, 2)}" if plan.based_on else "a guess, until there is a pilot"
        )
        lines.append(f"{'up to ' if plan.stop else ''}about {in_words(plan)} ({basis})")
    if whole and plan.requests is not None:
        lines.append("arms: " + ", ".join(f"{arm}\xa0{size:,}" for arm, size in plan.arms.items()))
    if whole:
        lines += plan.prospects
    for line in lines:
        page.write(line, first="  ", rest="    ")
    for warning in plan.warnings:
        page.write(("warning", "bold yellow"), f": {warning}", first="  ", rest="    ")


def write_run(page: Screen, run: Run) -> None:
    status: Span = "a pilot, which does not count" if run.pilot else (run.status, mark(run.status)[1])
    if not run.finished:
        status = ("paused", "yellow")
    spent = counted(run.rows, "row") + (f", {run.tokens:,} tokens" if run.tokens else "")
    if run.tasks is not None:
        spent = f"{counted(run.tasks, 'task')}, {spent}"
    page.write((run.node, "bold"), ": ", status, f" (run {run.id}, {spent})", rest="  ")
    if run.climbed:
        page.write(run.climbed, first="  ", rest="    ")
    lines = [("", each) for each in run.requirements]
    lines += [("control ", each) for each in run.controls if each.outcome != "met" or run.pilot]
    for label, each in lines:
        page.write(mark(each.outcome), f" {label}{words.requirement(each)}", first="  ", rest="    ")
    for name in dict.fromkeys(each.requirement.measure for _, each in lines):
        if causes := run.measures[name].unknown_causes:
            said = listed((f"{cause} ({rows})" for cause, rows in causes.items()), 5)
            cure = (
                "; a higher max_tokens would let those finish"
                if any(c.endswith(CUT_OFF) for c in causes)
                else ""
            )
            page.write(f"unknown in {name}: {said}{cure}", first="  ", rest="    ")
    for problem in run.problems:
        page.write(problem.message, first="  ")
        if not run.finished:
            page.write(problem.hint, first="  hint: ")
