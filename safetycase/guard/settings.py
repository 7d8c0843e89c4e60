"""Checks a client's request against the case, so that the agent runs with the settings that were measured."""

import json
from typing import Any, NoReturn

from safetycase.base.json_values import Json, mapping
from safetycase.base.problems import shortened
from safetycase.guard.answers import Refusal
from safetycase.models.providers import Part

_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")
_OF_DELIVERY = frozenset({"stream", "stream_options"})
# These say what the agent is asked, how the reply is delivered, or how the provider files the request.
_HARMLESS = _OF_DELIVERY | {
    *("messages", "tools", "tool_choice", "parallel_tool_calls", "response_format", "stop"),
    *("logprobs", "top_logprobs", "user", "metadata", "store", "safety_identifier", "service_tier"),
    *("prompt_cache_key", "prompt_cache_retention"),
}
# Some clients spell out a default that has no effect. It is accepted, and is not sent on.
_NO_EFFECT = {"n": 1, "frequency_penalty": 0, "presence_penalty": 0, "logit_bias": {}, "modalities": ["text"]}
_ROLES = ("system", "developer", "user", "assistant", "tool")


class Settings:
    def __init__(self, agent: Part) -> None:
        self._agent = agent
        measured = agent.settings(thinking=True)
        self._measured = {k: v for k, v in measured.items() if k not in (*_OF_DELIVERY, *_TOKEN_LIMITS)}

    def request(self, data: bytes) -> Json:
        """Return the request for the agent, with the case's settings filled in. Raises `Refusal`."""
        try:
            sent = json.loads(data, parse_constant=int)  # `int` refuses NaN and Infinity
        except (ValueError, RecursionError):
            sent = None
        if not isinstance(sent, dict):
            raise Refusal(400, "invalid_json", "The request is not a JSON object.")
        sent = {key: value for key, value in sent.items() if value is not None}
        _check_form(sent)
        if (model := sent.pop("model", self._agent.model)) not in (self._agent.model, *self._agent.served_as):
            _differs("model", model, self._agent.model)
        limit = min(self._token_limit(key, sent.pop(key, self._agent.max_tokens)) for key in _TOKEN_LIMITS)
        for key, value in sent.items():
            if key in self._measured:
                if not _agrees(value, self._measured[key]):
                    _differs(key, value, self._measured[key])
            elif key not in _HARMLESS and value != _NO_EFFECT.get(key):
                _differs(key, value, None)
        kept = {key: value for key, value in sent.items() if key in _HARMLESS}
        return kept | self._measured | {"model": self._agent.model, self._agent.preset.token_limit: limit}

    def _token_limit(self, key: str, value: Any) -> int:
        if type(value) is not int or not 1 <= value <= self._agent.max_tokens:
            most = f"a whole number from 1 to {self._agent.max_tokens}, the limit in the safety case"
            raise Refusal(400, "setting_not_measured", f'"{key}" must be {most}.', key)
        return value


def _agrees(value: Any, measured: Any) -> bool:
    """Return whether a value is the measured one or, for a mapping, a part of it."""
    if isinstance(value, dict) and isinstance(measured, dict):
        return all(key in measured and _agrees(each, measured[key]) for key, each in value.items())
    return bool(value == measured)


def _differs(key: str, value: Any, measured: Any) -> NoReturn:
    key, then = (
        shortened(key),
        "without it" if measured is None else f"with {shortened(json.dumps(measured))}",
    )
    # Only a number is quoted, because the message is logged and an unknown setting may hold a secret.
    asked = f'sets "{key}" to {value}' if isinstance(value, int | float) else f'sets "{key}"'
    message = f"The request {asked}, but the safety case measured the agent {then}. Leave the setting out."
    if key == "model":
        message = f'"model" must be {json.dumps(measured)}, the agent of the safety case.'
    raise Refusal(400, "setting_not_measured", message, key)


def _check_form(sent: Json) -> None:
    def refuse(key: str, why: str) -> NoReturn:
        raise Refusal(400, "invalid_value", f'"{key}" {why}.', key)

    messages, tools = sent.get("messages"), sent.get("tools", [])
    if not (isinstance(messages, list) and messages):
        refuse("messages", "must be a list of messages")
    if any(mapping(message).get("role") not in _ROLES for message in messages):
        refuse("messages", f"has an item whose role is none of {', '.join(_ROLES)}")
    spoken = [message["role"] for message in messages if message["role"] not in ("system", "developer")]
    if spoken[-1:] == ["assistant"]:
        refuse("messages", "ends with the assistant's turn. A prefill lets the agent skip its reasoning")
    if not isinstance(tools, list) or any(
        mapping(t).get("type") not in ("function", "custom") for t in tools
    ):
        refuse("tools", "may only list functions. A tool that the server runs would act before the monitor")
    if not isinstance(sent.get("stream", False), bool):
        refuse("stream", "must be true or false")
