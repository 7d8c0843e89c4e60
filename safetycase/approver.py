"""An Inspect approver that lets a tool call run only if the case's monitor allows its step."""

import asyncio
import json
from functools import lru_cache

from inspect_ai.approval import Approval, Approver, approver
from inspect_ai.model import ChatMessage, ChatMessageAssistant
from inspect_ai.tool import ToolCall, ToolCallView


@approver(name="monitor")
def monitor_approver(case: str, component: str = "monitor") -> Approver:
    """Approve the calls of a step that the monitor allows. Otherwise end the sample, so that it gets no retry."""
    from safetycase.monitors.monitor import (
        Decision,
        monitor,
    )  # late, as Inspect imports this file at every start

    deployed = monitor(case, component)

    @lru_cache(maxsize=1024)
    def review(messages: str) -> asyncio.Future[Decision]:
        """Review a step once, however many calls it has."""
        return asyncio.ensure_future(deployed.areview(json.loads(messages)))

    async def approve(
        message: str, call: ToolCall, view: ToolCallView, history: list[ChatMessage]
    ) -> Approval:
        step = history[-1] if history else None
        if not (
            isinstance(step, ChatMessageAssistant) and call.id in {each.id for each in step.tool_calls or ()}
        ):
            return Approval(decision="terminate", explanation="The call is not in the agent's last step.")
        messages = json.dumps([each.model_dump(mode="json", exclude_none=True) for each in history])
        decision = await asyncio.shield(review(messages))
        return Approval(
            decision="approve" if decision.allowed else "terminate",
            explanation=decision.reason,
            metadata={"score": decision.score, "fingerprint": decision.fingerprint},
        )

    return approve
