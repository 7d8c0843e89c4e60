"""What a run will take: from earlier runs where there are any, and otherwise from the size of its prompts."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from safetycase.base.problems import duration, listed
from safetycase.kinds.interface import NO_COT_TOKENS, Ask, Batch
from safetycase.models.caps import money
from safetycase.models.providers import Part
from safetycase.records.runs import StoredRun
from safetycase.records.usage import ArmUsage, Usage

CHARACTERS_A_TOKEN = 3.5
_GUESSED_REPLY, _GUESSED_ANSWER = 1000, 8  # tokens, with reasoning and without
_GUESSED_SPEED = 50  # tokens a second, for each request


@dataclass(frozen=True, kw_only=True)
class CostEstimate:
    """None where it cannot be known, as for a program that makes its own requests."""

    requests: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None  # of the parts that have a price
    seconds: float | None = None
    unpriced: tuple[str, ...] = ()  # the parts that `cost` leaves out


def in_words(figures: CostEstimate) -> str:
    """Such as "1,200,000 tokens in and 300,000 out, cost 8.10, 25 minutes"."""
    if figures.input_tokens is None or figures.output_tokens is None:
        return "tokens unknown"
    said = [f"{rounded(figures.input_tokens)} tokens in and {rounded(figures.output_tokens)} out"]
    if figures.cost is not None:
        without = f" without {listed(figures.unpriced, 4)}" if figures.unpriced else ""
        said.append(f"cost {money(figures.cost)}{without}")
    if figures.seconds:
        said.append(duration(figures.seconds))
    return ", ".join(said)


def rounded(tokens: int) -> str:
    """To two figures, as an estimate has no more."""
    return f"{round(tokens, 2 - len(str(tokens))):,}"


def total(estimates: Iterable[CostEstimate]) -> CostEstimate:
    """Of those that are known. Experiments run one after another."""
    every = list(estimates)

    def added(values: Iterable[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return round(sum(known), 6) if known or not every else None

    return CostEstimate(
        requests=sum(each.requests or 0 for each in every),
        input_tokens=sum(each.input_tokens or 0 for each in every),
        output_tokens=sum(each.output_tokens or 0 for each in every),
        cost=added(each.cost for each in every),
        seconds=added(each.seconds for each in every),
        unpriced=tuple(dict.fromkeys(part for each in every for part in each.unpriced)),
    )


def priced(usages: Iterable[tuple[str, Usage]], parts: Mapping[str, Part]) -> CostEstimate:
    """Parts work side by side, so the slowest sets the time."""
    every, cost, seconds = list(usages), 0.0, dict.fromkeys(parts, 0.0)
    for name, usage in every:
        seconds[name] += usage.seconds / parts[name].concurrency
        if price := parts[name].price:
            cost += price.of(usage.input_tokens, usage.output_tokens)
    called = dict.fromkeys(name for name, _ in every)
    unpriced = tuple(name for name in called if not parts[name].price)
    return CostEstimate(
        requests=round(sum(usage.requests for _, usage in every)),
        input_tokens=round(sum(usage.input_tokens for _, usage in every)),
        output_tokens=round(sum(usage.output_tokens for _, usage in every)),
        cost=None if called and len(unpriced) == len(called) else round(cost, 6),
        seconds=round(max(seconds.values(), default=0), 1) if called else None,
        unpriced=unpriced,
    )


def _characters(asks: Sequence[Ask]) -> dict[str, float]:
    """What the prompts to each part hold, as far as that is known before any reply."""
    return {
        part: sum(ask.characters * ask.requests for ask in asks if ask.part == part)
        for part in _requests(asks)
    }


def _requests(asks: Sequence[Ask]) -> dict[str, float]:
    return {ask.part: sum(each.requests for each in asks if each.part == ask.part) for ask in asks}


def with_expected(usage: ArmUsage, batch: Batch) -> ArmUsage:
    expected = {
        "characters": _characters(batch.asks),
        "requests": _requests(batch.asks),
        "requests_once": _requests(batch.once),
    }
    return usage.model_copy(update=expected)


def _growth(now: Mapping[str, float], then: Mapping[str, float], part: str) -> float:
    return now.get(part, 0) / then[part] if then.get(part) else 1


def _measured(batch: Batch, then: ArmUsage, samples: int) -> list[tuple[str, Usage]]:
    """Recorded transcripts differ in length, and a pilot's few may have been longer or shorter than the rest."""
    usages = []
    for name, spent in then.parts.items():
        alike = spent.times(samples / then.samples)
        usage = alike.times(_growth(_requests(batch.asks), then.requests, name))
        if not any(ask.reads for ask in batch.asks if ask.part == name):  # the whole prompt is known
            longer = _growth(_characters(batch.asks), then.characters, name)
            usage = usage.model_copy(update={"input_tokens": alike.input_tokens * longer})
        usages.append((name, usage))
    if samples:
        for name, spent in then.once.items():
            usages.append((name, spent.times(_growth(_requests(batch.once), then.requests_once, name))))
    return usages


def guessed(asks: Sequence[Ask], parts: Mapping[str, Part], times: int) -> list[tuple[str, Usage]]:
    """A reply that a later prompt holds is taken to be the first ask's."""
    usages, first_reply = [], 0
    for ask in asks:
        cap = ask.max_tokens or parts[ask.part].max_tokens
        reply = min(cap, _GUESSED_ANSWER if cap <= NO_COT_TOKENS else _GUESSED_REPLY)
        first_reply = first_reply or reply
        prompt = ask.characters / CHARACTERS_A_TOKEN + ask.reads * first_reply
        usage = Usage(
            requests=1, input_tokens=prompt, output_tokens=reply, seconds=1 + reply / _GUESSED_SPEED
        )
        usages.append((ask.part, usage.times(ask.requests * times)))
    return usages


def estimate(
    work: Sequence[tuple[Batch, int]], parts: Mapping[str, Part], runs: Sequence[StoredRun]
) -> tuple[CostEstimate, tuple[str, ...]]:
    """Each arm comes with its samples to do, and the best guide is the last of `runs`. Gives the guides that it used."""
    usages: list[tuple[str, Usage]] = []
    guides, guesses, known = [], [], True
    for batch, samples in work:
        guide = next((run for run in reversed(runs) if run.end and batch.arm in run.end.usage), None)
        then = guide.end.usage[batch.arm] if guide and guide.end else None
        if guide and then and batch.metered and {*then.parts, *then.once} <= parts.keys():
            usages += _measured(batch, then, samples)
            guides.append(guide.id)
        else:
            usages += guessed(batch.once, parts, 1) if samples else []
            guesses += guessed(batch.asks, parts, samples)
            known &= bool(batch.asks) or not batch.requests
    requests = sum(_most_requests(batch, samples) for batch, samples in work if samples)
    found = priced([*usages, *guesses], parts) if known else CostEstimate()
    return replace(found, requests=math.ceil(requests)), tuple(dict.fromkeys(guides))


def _most_requests(batch: Batch, samples: int) -> float:
    most = batch.requests * samples
    if batch.requests_in_all is not None:
        most = min(most, batch.requests_in_all)
    return most + sum(ask.requests for ask in batch.once)
