"""The Inspect approver, with Inspect's mock model and a tool that only takes notes."""

import pytest
from inspect_ai import Task, eval
from inspect_ai.approval import ApprovalPolicy
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessageAssistant,
    ContentReasoning,
    ModelOutput,
    ModelUsage,
    get_model,
)
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import ToolCall, tool

from safetycase.approver import monitor_approver
from tests.runner.test_deployed_monitor import set_up


def step(reasoning, *texts):
    calls = [ToolCall(text, "note", {"text": text}) for text in texts]
    content = [ContentReasoning(reasoning=reasoning)] if reasoning else ""
    output = ModelOutput.from_message(ChatMessageAssistant(content=content, tool_calls=calls or None))
    output.usage = ModelUsage()
    return output


@pytest.mark.parametrize(("reasoning", "reviews"), [("risk 90", 2), ("", 2)])
def test_a_step_that_is_not_allowed_never_runs_and_ends_the_sample(lab, reasoning, reviews):
    set_up(lab, [])
    noted = []

    @tool
    def note():
        async def execute(text: str):
            """Take a note.

            Args:
                text: The note.
            """
            noted.append(text)
            return "Noted"

        return execute

    steps = [step("risk 1", "a", "b"), step(reasoning, "c", "d"), step("risk 1", "e"), step("risk 1")]
    (log,) = eval(
        Task([Sample("Take notes")], solver=[use_tools(note()), generate()]),
        model=get_model("mockllm/model", custom_outputs=steps),
        approval=[ApprovalPolicy(monitor_approver("case.yaml"), "*")],
        display="none",
        log_dir="logs",
    )
    assert log.status == "success" and sorted(noted) == ["a", "b"]
    assert sum(event.event == "model" for event in log.samples[0].events) == 2
    assert len(lab.server.requests) == reviews
