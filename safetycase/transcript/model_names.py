"""What a model's name says about it."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

_SUMMARISES = re.compile(r"claude-(?!3)|gemini|gpt-[5-9]|codex|grok-[4-9]|(^|/)o[1-9]\b", re.IGNORECASE)
# A file's ending, a default tag, OpenRouter's ways of routing, Bedrock's revision, and Anthropic's "4-0".
_DECORATION = re.compile(r"\.gguf$|[:-]latest$|:(free|nitro|floor|exacto|online)$|-v\d:\d$|(?<=-4)-0$")
_SNAPSHOT = re.compile(r"[-@](20\d\d-?\d\d-?\d\d|[01]\d[0-3]\d|00\d)$")
_JOIN = re.compile(r"(?<!\d)-|-(?!\d)")  # a hyphen between digits matters: 4-1 is not 41
_FAMILY = re.compile(
    r"(.*[/.])?(o[134](-[\w-]+)?|(gpt|chatgpt|claude|opus|sonnet|haiku|gemini|gemma|(meta-)?llama|mistral|mixtral|qwen"
    r"|deepseek|grok|smollm|olmo|kimi|glm)(-[a-z]|([ _][a-z]+)?[ _-]?[rvk]?\d)[\w .:@-]{0,50})( \(.*\))?"
)
_SHORT_NAME = re.compile(r"o\d|opus|sonnet|haiku", re.IGNORECASE)
_VERSION = re.compile(r"[ _@:-]*v?\d.*")


@lru_cache(maxsize=256)
def withholds_reasoning(model: str | None) -> bool:
    """Whether its maker returns at most a summary of its reasoning, whatever field that comes in."""
    return _SUMMARISES.search(model or "") is not None


def is_model_name(text: str, known: Iterable[str] = ()) -> bool:
    """Return whether a text names a model of a well-known family, or some version of one of the `known` models."""
    name = text.strip().casefold()
    stems = (_VERSION.sub("", _parts(model)[0].rpartition("/")[2]) for model in known)
    return bool(_FAMILY.fullmatch(name)) or any(
        len(stem) > 2
        and stem not in ("agent", "model")
        and name.startswith(stem)
        and _VERSION.fullmatch(name.removeprefix(stem))
        for stem in stems
    )


def model_within(text: str) -> str | None:
    """Return the model that a run's name or a path holds, as "gpt-4o" of "logs/eval_gpt-4o/1.json"."""
    if len(text) > 200 or " " in text:
        return None
    pieces = re.split(r"[_/\\=]", re.sub(r"\.(jsonl?|eval|log|csv)$", "", text))
    # Names such as "o1" and "sonnet-18" are too often something else.
    return next((each for each in pieces if is_model_name(each) and not _SHORT_NAME.match(each)), None)


def same_model(first: str, second: str) -> bool:
    """Either may start with a provider or a folder, and one may name a snapshot. Two snapshots are two models."""
    (one, one_date), (other, other_date) = _parts(first), _parts(second)
    if one_date and other_date and one_date != other_date:
        return False
    return one.endswith(other) or other.endswith(one)


def spelled_alike(first: str, second: str) -> bool:
    """Return whether two names are of one model once their spaces, hyphens and underscores are disregarded."""
    names = (re.sub(r"[\s_-]+", "-", first.strip()), re.sub(r"[\s_-]+", "-", second.strip()))
    return same_model(first, second) or same_model(*names) or same_model(*(_JOIN.sub("", n) for n in names))


def spellings(labels: Iterable[str], texts: Sequence[str], known: Sequence[str]) -> dict[str, list[str]]:
    """Return each model among the labels once, with all the texts that spell it.

    To keep only one spelling would drop some of a model's rows, and their failures with them.
    """
    found: dict[str, list[str]] = {}
    for label in labels:
        # A name without a date is like every snapshot, so the `known` model's own name must fit as well.
        known_as = [label, *[model for model in known if spelled_alike(label, model)][:1]]
        alike = [text for text in texts if all(spelled_alike(text, each) for each in known_as)]
        if alike not in found.values():
            found[label] = alike
    return found


def family(name: str) -> str:
    """Return the first word of a model's name, without its provider: "llama" of "meta/Llama-3-8B"."""
    return re.split(r"[\W\d_]", _parts(name)[0].rpartition("/")[2])[0]


def _parts(name: str) -> tuple[str, str]:
    plain = "/" + _DECORATION.sub(
        "", name.strip().casefold().replace("\\", "/").replace("anthropic.", "/")
    ).lstrip("/")
    dated = _SNAPSHOT.search(plain)
    return (plain[: dated.start()], dated[1].replace("-", "")) if dated else (plain, "")
