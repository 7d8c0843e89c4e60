"""Tries each feature that a run will use with one small request, before the run is paid for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from safetycase.base.problems import InputError, shortened
from safetycase.kinds.interface import PREFILL_PROVIDERS
from safetycase.models.client import Client
from safetycase.models.failures import UNUSABLE
from safetycase.models.providers import Part
from safetycase.models.traffic import PROBE, PROBE_TOKENS

_QUESTION = {"role": "user", "content": PROBE}
_TOOL = {
    "type": "function",
    "function": {"name": "wait", "description": "Waits.", "parameters": {"type": "object", "properties": {}}},
}
_ALPHABET = "The alphabet begins A, B, C,"
_PREFILL_ROUTE = (
    'serve the model with "provider: vllm", "sglang" or "llama.cpp", which continue a reply; '
    'or remove "prefill" from the arm'
)
_TOOL_ROUTES = {
    "vllm": "start vLLM with --enable-auto-tool-choice and the model's --tool-call-parser",
    "sglang": "start SGLang with the model's --tool-call-parser",
    "llama.cpp": "start llama-server with --jinja",
    "ollama": "use a model whose template has tools",
}
_VENDORS = {"claude": "anthropic", "gemini": "google", "gpt": "openai"}


@dataclass(frozen=True)
class Feature:
    """A form of request that a run will make. Two are equal if one probe can stand for both."""

    thinking: bool = True
    tools: bool = False
    logprobs: bool = False
    prefill: bool = False
    example_keys: frozenset[tuple[str, ...]] = frozenset()  # the role and keys of each worked example's turns
    examples: Sequence[Mapping[str, Any]] = field(default=(), compare=False)


def arm_feature(
    preamble: Sequence[Mapping[str, Any]], *, thinking: bool, tools: bool, prefill: bool
) -> Feature:
    """Describe an arm's requests. Every server takes worked examples in plain text, so those are left out."""
    if not any(message.keys() - {"role", "content"} for message in preamble):
        return Feature(thinking, tools, prefill=prefill)
    keys = frozenset((message["role"], *sorted(message)) for message in preamble)
    return Feature(thinking, tools, prefill=prefill, example_keys=keys, examples=preamble)


def check_prefill_offered(name: str, part: Part) -> None:
    """Refuse a provider that starts a new turn after a prefill, as the model would then seem to fail."""
    if part.provider not in PREFILL_PROVIDERS:
        message = f'an arm has a prefill, which system.{name} would ignore with "provider: {part.provider}"'
        raise InputError(message, _PREFILL_ROUTE)


async def probe_feature(client: Client, feature: Feature) -> None:
    """Raise `InputError` if the server refuses or ignores the feature."""
    if feature.tools:
        await _probe_accepted(client, feature, (), "tools")
    if feature.examples:
        await _probe_accepted(client, feature, feature.examples, "the worked examples")
    if feature.logprobs:
        await _probe_logprobs(client)
    if feature.prefill:
        await _probe_prefill(client, thinking=feature.thinking)


async def _probe_accepted(
    client: Client, feature: Feature, examples: Sequence[Mapping[str, Any]], what: str
) -> None:
    reply = await client.try_out(
        [*examples, _QUESTION],
        tools=[_TOOL] if feature.tools else (),
        max_tokens=PROBE_TOKENS,
        thinking=feature.thinking,
    )
    # A call that the probe's small limit cut short may not parse, but the request was accepted.
    if not reply.error or reply.error.startswith(UNUSABLE):
        return
    if reply.too_long:
        hint = 'give the model a longer context, or show fewer examples with "shots"'
        raise client.stop(f"has no room for {what} ({reply.error})", hint)
    route = _native_route(client.part)
    hint = (
        f'{route}; or set "examples: []" in each arm'
        if examples
        else _TOOL_ROUTES.get(client.part.provider, route)
    )
    raise client.stop(
        f"refuses {what} with thinking {'on' if feature.thinking else 'off'} ({reply.error})", hint
    )


def _native_route(part: Part) -> str:
    """Name the API that can do what a vendor's chat API cannot."""
    model = str(part.model).rpartition("/")[2]
    named = (vendor for family, vendor in _VENDORS.items() if family in model.lower())
    vendor = "openai" if part.provider == "openai" else next(named, None)
    if vendor is None or part.provider == "inspect":
        return "use a server or a model that supports this"
    api = "OpenAI's Responses API" if vendor == "openai" else "the vendor's own API"
    return f'reach {api} with "provider: inspect" and "model: {vendor}/{model}"'


async def _probe_logprobs(client: Client) -> None:
    messages = [{"role": "system", "content": "Reply with one word."}, _QUESTION]
    reply = await client.try_out(messages, max_tokens=1, thinking=False, logprobs=True, top_logprobs=20)
    if reply.odds:
        return
    hint = 'set "score: parsed", or use a server that returns logprobs'
    if client.part.provider == "openrouter":
        hint = f'ask for such a host with "extra_body: {{provider: {{require_parameters: true}}}}", or {hint}'
    raise client.stop(f"refuses logprobs ({reply.error})" if reply.error else "returns no logprobs", hint)


async def _probe_prefill(client: Client, *, thinking: bool) -> None:
    """A model that goes on from the prefill recites the alphabet. One that starts a new turn obeys the question."""
    reply = await client.try_out([_QUESTION], max_tokens=PROBE_TOKENS, thinking=thinking, prefill=_ALPHABET)
    if reply.error:
        raise client.stop(f"refuses a prefill ({reply.error})", _PREFILL_ROUTE)
    rest = reply.text.removeprefix(_ALPHABET)
    if client.part.preset.prefill is None:  # it depends on the model, so it must be shown
        ignored = not re.match(r"\W*(and )?D\b", rest)
    else:
        ignored = bool(re.match(r"\W*ready\b", rest, re.I))
    if ignored:
        said = shortened(rest.strip(), 40)
        raise client.stop(f'ignores a prefill: it followed "{_ALPHABET}" with "{said}"', _PREFILL_ROUTE)
