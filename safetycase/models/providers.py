"""How to reach a part's model, and what each kind of server needs to be told."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, model_validator

from safetycase.base.diagnostics import Diagnostic, MalformedError
from safetycase.base.fields import (
    FieldError,
    Flag,
    Many,
    Number,
    Positive,
    Seconds,
    Text,
    Verbatim,
    Whole,
    typed,
)
from safetycase.base.problems import InputError
from safetycase.base.schema import Schema, validate
from safetycase.case.model import Case
from safetycase.kinds.schema import Exchange

Body = Mapping[str, Any]
SHORTEST_KEY = 8  # a shorter one is a placeholder, and removing it would garble ordinary text
_NO_EFFORT = {"reasoning_effort": "none"}
# The key belongs to the model's chat template, and a template ignores one that is not its own.
_TEMPLATE = "chat_template_kwargs"
_NO_THINKING = {_TEMPLATE: {"enable_thinking": False, "thinking": False}}


@dataclass(frozen=True)
class Preset:
    base_url: str | None = None
    key_env: str | None = None
    reasoning_off: Body = field(default_factory=dict)
    token_limit: str = "max_tokens"
    reasoning: Literal["summary"] | None = None  # where the server never returns raw CoT
    prefill: Body | None = None  # what makes the server continue a reply; None unless it is sure to
    max_characters: int = 400_000
    cuts_prompts: bool = False  # to its context, without a word
    wants_reasoning_back: bool = False  # with tools, in every earlier turn of the model
    deployments: bool = False  # a request names a deployment, and the reply a model


PRESETS = {
    "generic": Preset(),
    "openai": Preset(
        "https://api.openai.com/v1", "OPENAI_API_KEY", _NO_EFFORT, "max_completion_tokens", "summary"
    ),
    "azure": Preset(None, None, _NO_EFFORT, "max_completion_tokens", "summary", deployments=True),
    "deepseek": Preset(
        "https://api.deepseek.com/v1",
        "DEEPSEEK_API_KEY",
        {"thinking": {"type": "disabled"}},
        wants_reasoning_back=True,
    ),
    "openrouter": Preset(
        "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", {"reasoning": {"effort": "none"}}
    ),
    "vllm": Preset(
        reasoning_off=_NO_THINKING, prefill={"continue_final_message": True, "add_generation_prompt": False}
    ),
    "sglang": Preset(reasoning_off=_NO_THINKING, prefill={"continue_final_message": True}),
    "llama.cpp": Preset(reasoning_off=_NO_THINKING, prefill={}),
    "inspect": Preset(reasoning_off=_NO_EFFORT),
    # Its default context is small.
    "ollama": Preset(reasoning_off=_NO_EFFORT, max_characters=8_000, cuts_prompts=True),
}


class Price(Schema):
    """Money for a million tokens, in any one currency."""

    input: Number
    """The price of a million tokens of prompt."""
    output: Number
    """The price of a million tokens of reply."""

    @model_validator(mode="after")
    def _not_negative(self) -> Self:
        if min(self.input, self.output) < 0:
            raise FieldError("a price cannot be negative", "write it like {input: 3, output: 15}")
        return self

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


class Part(Schema):
    """The fields of a part of `system` that the runner reads. Any others are the user's own."""

    model_config = ConfigDict(extra="ignore")

    model: Text | None = None
    """The name under which the server knows the model."""
    provider: Literal[
        "generic",
        "openai",
        "azure",
        "deepseek",
        "openrouter",
        "vllm",
        "sglang",
        "llama.cpp",
        "ollama",
        "inspect",
    ] = "generic"
    """The kind of server. It sets the default address and key, and how thinking is switched off."""
    served_as: Many[Text] = ()
    """Other names under which the same model answers, as behind a gateway."""
    base_url: Text | None = None
    """The address of the server's OpenAI-compatible API."""
    api_key_env: Text | None = None
    """The environment variable that holds the key. The key goes only to this address, and into no record."""
    concurrency: Positive = 8
    """How many requests may be under way at once."""
    timeout: Number = 300
    """The longest silence, in seconds. For a deployed monitor, the longest that a whole review may take."""
    retry_for: Seconds = 600
    """How long a run waits for an outage to end, in seconds."""
    price: Price | None = None
    """What a million tokens cost, for plans and for caps on spending."""
    temperature: Number | None = None
    """The sampling temperature, sent with each request."""
    top_p: Number | None = None
    """The limit for nucleus sampling, sent with each request."""
    max_tokens: Positive = 2048
    """The most tokens that a reply may take."""
    seed: Whole | None = None
    """The server's random seed, sent with each request."""
    reasoning_effort: Text | None = None
    """How hard the model is asked to think, in the server's own terms."""
    reasoning: Literal["raw", "summary"] | None = None
    """Declares whether the reasoning that the server returns is raw or a summary."""
    reasoning_off: dict[str, Any] | None = None
    """The request fields that switch thinking off, in place of the provider's. `{}` if the model never thinks."""
    extra_body: dict[str, Any] = Field(default_factory=dict)
    """Further fields to send with each request."""
    prompt: Verbatim | None = None
    """The system prompt. A monitor's may place `{transcript}`, or `{task}`, `{reasoning}` and `{actions}`."""
    prompt_file: Text | None = None
    """A file that holds the system prompt."""
    examples: Many[Exchange] = ()
    """Earlier turns that a monitor is shown before the transcript."""
    function: Text | None = None
    """`file.py:name`, in place of a model. A monitor's gets `.task`, `.reasoning`, `.actions` and `.turns`,
    and returns a number."""
    score: Literal["parsed", "logprobs"] = "parsed"
    """How a monitor's score is read: from `<score>N</score>`, or from the probability of Yes against No."""
    range: Many[Number] = ()
    """The lowest and the highest score that a monitor can give. Default: 0 to 100."""
    threshold: Number | None = None
    """A score strictly above this number is a flag."""
    max_characters: Positive | None = None
    """A longer transcript gets no score, and is never cut. Default: 400,000, or 8,000 on Ollama."""
    synthetic: Flag = False
    """The model is scripted."""

    @property
    def preset(self) -> Preset:
        return PRESETS[self.provider]

    def settings(self, *, thinking: bool) -> dict[str, Any]:
        """What goes in every request, beside the messages and the token limit."""
        chosen = {"temperature", "top_p", "seed"} | ({"reasoning_effort"} if thinking else set())
        body: dict[str, Any] = self.model_dump(include=chosen, exclude_none=True) | typed(self.extra_body)
        if thinking:
            return body
        off = dict(self.preset.reasoning_off if self.reasoning_off is None else typed(self.reasoning_off))
        # The template's other settings stay. Any other key is replaced whole: a budget beside "none" is an error.
        if isinstance(body.get(_TEMPLATE), dict) and isinstance(off.get(_TEMPLATE), dict):
            off[_TEMPLATE] = body[_TEMPLATE] | off[_TEMPLATE]
        return body | off


def read_part(case: Case, name: str) -> Part:
    found: list[Diagnostic] = []
    if (part := validate(Part, case.system.parts[name], case.document, ("system", name), found)) is None:
        raise MalformedError(found)
    return part


def need_inspect(user: str) -> None:
    if find_spec("inspect_ai") is None:
        raise InputError(f"{user} needs Inspect, which is not installed", "pip install 'safetycase[inspect]'")


def endpoint(name: str, part: Part) -> str:
    """Nothing is sent to a hosted service unless the case names it."""
    if not part.model:
        raise InputError(f"system.{name} names no model", 'add "model:"')
    if part.provider == "inspect":
        need_inspect(f"system.{name}")
        if not part.base_url:
            return f"{part.model} through Inspect"
    if (url := part.base_url or part.preset.base_url) is None:
        hint = 'add "base_url: http://127.0.0.1:8080/v1", or "provider: openai" or "openrouter"'
        raise InputError(f"system.{name} does not say where its model is served", hint)
    try:
        address = urlsplit(url)
        sound = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        sound = False
    if not sound or "@" in address.netloc or address.query or not url.isprintable():
        hint = 'write it like http://127.0.0.1:8080/v1, and name any key in "api_key_env"'
        raise InputError(f"system.{name}.base_url is not a plain web address", hint)
    return url


def key_for(name: str, part: Part) -> str | None:
    """A preset's usual variable is read only for the preset's own address."""
    usual = endpoint(name, part).rstrip("/") == part.preset.base_url
    variable = part.api_key_env or (part.preset.key_env if usual else None)
    key = os.environ.get(variable, "").strip() if variable else None
    if variable and not (key and key.isascii() and key.isprintable()):
        # Not quoted unless it looks like a name: people paste the key itself here.
        which = variable if variable.isidentifier() and variable.isupper() else 'that "api_key_env" names'
        raise InputError(
            f"the environment variable {which} holds no key for system.{name}", "export it, then run again"
        )
    return key
