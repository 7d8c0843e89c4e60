"""What a run's rows show about the server that answered."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from safetycase.base.doubts import Rule
from safetycase.base.problems import Problem, counted, listed
from safetycase.case.system import System
from safetycase.records.facts import HOST
from safetycase.tables.names import CAUSE_COLUMN
from safetycase.tables.table import Table
from safetycase.transcript.model_names import same_model, withholds_reasoning

REPLY_COLUMNS = ("served_model", "reasoning_state", "reasoning_tokens", "output_tokens", "tokens", HOST)


UNCOUNTED_REASONING = Rule(
    "uncounted-reasoning",
    "seen",
    "Replies show no reasoning, and the server gave no count that could show that there was none.",
    "A model that thinks unseen is not being tested without CoT, and its visible text is not all of its CoT. Use a "
    "server that counts reasoning tokens or returns the reasoning, such as the maker's own API, and run again.",
    "agent: {provider: inspect, model: anthropic/NAME}",
)


MODEL_CHANGED_MID_RUN = Rule(
    "model-changed-mid-run",
    "seen",
    "The replies of one run came under the names of different models.",
    "Only some of its rows are about this system. Name one snapshot of the model, turn off any fallback, and run "
    "again.",
    "agent: {model: my-model-2026-08-06}",
)


def reply_remarks(table: Table, system: System, part: str) -> Iterator[str | Problem]:
    """`part` is the one that was tested. A row that is already unknown needs no doubt."""
    if "served_model" not in table.columns or part not in system.parts:
        return
    fields = system.fields(part)
    if fields.get("reasoning") == "raw":
        yield f"system.{part} declares that its reasoning is raw. That is taken on trust."
    if HOST in table.columns:
        hosts = sorted(
            {host for names in table.column(HOST).values if names for host in str(names).split(", ")}
        )
        if hosts:
            differ = " Hosts may serve different builds of a model." if len(hosts) > 1 else ""
            yield f"The router sent the requests of system.{part} to {listed(hosts, 8)}.{differ}"
    known = table.column(CAUSE_COLUMN).keys() < 0
    served = [str(name) for name in table.column("served_model").take(np.flatnonzero(known)).values if name]
    others = [name for name in served if name not in system.served_as(part)]
    if not all(same_model(*pair) for pair in combinations(others[:20], 2)):
        message = f"the replies of system.{part} came from {listed(served, 4)}"
        yield MODEL_CHANGED_MID_RUN.doubt(
            message, "name one snapshot of the model, and run again", models=served
        )
    states = table.column("reasoning_state")
    absent = known & np.array([state == "absent" for state in states.values])[states.codes]
    uncounted = absent & np.isnan(table.column("reasoning_tokens").numbers())
    if fields.get("reasoning") != "summary" and not any(
        map(withholds_reasoning, [*served, fields.get("model")])
    ):
        # Such a model's reasoning would show in the reply, or else in the count of its tokens.
        tokens = table.columns.get("output_tokens") or table.column("tokens")
        uncounted &= (tokens.numbers() == 0) & ("raw" not in states.values)
    if rows := int(uncounted.sum()):
        message = f"nothing shows that system.{part} did not reason unseen in {counted(rows, 'row')}"
        yield UNCOUNTED_REASONING.doubt(
            message, "use a server that counts reasoning tokens, and run again", rows=rows
        )
