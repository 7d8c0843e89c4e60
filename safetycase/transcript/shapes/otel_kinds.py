"""Recognises the spans of tools and models under conventions other than OpenTelemetry's own."""

from safetycase.base.json_values import Json
from safetycase.transcript.shapes.drafts import as_text
from safetycase.transcript.shapes.otel_exports import Span

_KINDS = (
    *("traceloop.span.kind", "openinference.span.kind", "langsmith.span.kind", "gen_ai.span.kind"),
    *("langfuse.observation.type", "mlflow.spanType"),
)
# Each standard attribute of a tool's span, and its other names.
_TOOL_ATTRIBUTES = {
    "gen_ai.tool.name": ("tool.name", "tool_name", "ai.toolCall.name", "traceloop.entity.name"),
    "gen_ai.tool.call.id": ("tool_call.id", "ai.toolCall.id"),
    "gen_ai.tool.call.arguments": (
        *("tool_arguments", "ai.toolCall.args", "traceloop.entity.input", "input.value"),
    ),
    "gen_ai.tool.call.result": (
        *("tool_response", "ai.toolCall.result", "traceloop.entity.output", "output.value"),
    ),
}
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "tool_name", "ai.toolCall.name")
_TOOL_PREFIXES = ("gen_ai.tool.call.", "gen_ai.tool.name", "tool.", "tool_call", "tool_arg", "ai.toolCall.")
_MODEL_PREFIXES = (
    *("llm.", "ai.model.", "ai.prompt", "ai.response."),
    *("gen_ai.request.", "gen_ai.response.", "gen_ai.usage."),
)
_NO_STEPS = ("embedding", "embeddings", "retrieval", "retriever", "reranker", "rerank", "create_agent")


def _kinds(attributes: Json) -> set[str]:
    keys = (*_KINDS, "gen_ai.operation.name", "llm.request.type", "mcp.method.name")
    return {as_text(attributes.get(key)).strip('"').lower() for key in keys}


def standardise_tool(span: Span) -> None:
    """Rewrite the span of a tool's execution as an `execute_tool` span."""
    attributes = span.attributes
    is_named = not attributes.get("gen_ai.operation.name") and any(map(attributes.get, _TOOL_NAMES))
    if not (is_named or _kinds(attributes) & {"tool", "tools/call", "execute_tool"}):
        return
    attributes["gen_ai.operation.name"] = "execute_tool"
    for standard, others in _TOOL_ATTRIBUTES.items():
        if standard not in attributes and (key := next(filter(attributes.__contains__, others), None)):
            attributes[standard] = attributes.pop(key)


def may_be_step(attributes: Json, *, has_replies: bool) -> bool:
    """Return whether a span that was not read may hold a call or a reply.

    A span around requests that were read (`has_replies`) may repeat their model's attributes.
    """
    kinds = _kinds(attributes)
    if any(key.startswith(_TOOL_PREFIXES) for key in attributes):
        return True
    if has_replies or kinds.intersection(_NO_STEPS):
        return False
    is_model = bool(kinds & {"llm", "generation", "chat_model"})
    return is_model or any(key.startswith(_MODEL_PREFIXES) for key in attributes)
