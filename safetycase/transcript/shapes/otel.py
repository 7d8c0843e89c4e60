"""OpenTelemetry's GenAI spans. An episode is a trace, or the traces of one `gen_ai.conversation.id`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Any

from safetycase.base.json_values import Json, mapping
from safetycase.base.problems import shortened
from safetycase.transcript.shapes import otel_exports, otel_messages
from safetycase.transcript.shapes.drafts import COMPLETION_BOOKKEEPING, Draft, Log, as_text
from safetycase.transcript.shapes.layout import Found, Layout, remove
from safetycase.transcript.shapes.otel_exports import Span
from safetycase.transcript.shapes.otel_kinds import may_be_step, standardise_tool
from safetycase.transcript.shapes.otel_messages import message_turns, read_parts, take_messages
from safetycase.transcript.shapes.parts import Episode, TranscriptHeader, label, parsed
from safetycase.transcript.turns import Role, Transcript, Turn

_ATTRIBUTES = (
    *("operation.name", "system", "provider.name", "conversation.id", "agent.id", "output.type"),
    *("request.model", "request.temperature", "request.top_p", "request.top_k", "request.max_tokens"),
    *(
        "request.seed",
        "response.model",
        "response.id",
        "response.finish_reasons",
        "tool.call.id",
        "tool.type",
    ),
    *("tool.definitions", "usage.input_tokens", "usage.output_tokens", "usage.prompt_tokens"),
    *("usage.completion_tokens", "usage.reasoning.output_tokens", "usage.cache_read.input_tokens"),
)
BOOKKEEPING = (
    otel_exports.BOOKKEEPING
    | otel_messages.BOOKKEEPING
    | COMPLETION_BOOKKEEPING
    | {f"gen_ai.{name}" for name in _ATTRIBUTES}
    | {"server.address", "server.port", "span.kind", "otel.scope.name", "otel.scope.version"}
)
_INFERENCE = ("chat", "generate_content", "text_completion")
_OF_REQUESTS = ("gen_ai.request.", "gen_ai.output.", "gen_ai.completion", "llm.")
_MODEL_PREFIXES = ("gen_ai.", "llm.", "openinference.")  # a trace without these is not an agent's
_LABEL_PREFIXES = ("traceloop.association.properties.", "baggage.", "ai.telemetry.metadata.")


class _Traces(Layout):
    """An exporter writes spans in batches as they end, so one episode may be spread over the whole file."""

    def episodes(self, records: Iterator[Json], header: TranscriptHeader) -> Iterator[Episode]:
        traces: dict[tuple[str, str], list[Span]] = defaultdict(list)
        for record in records:
            found, fields = [record], {}
            if not self.is_line(record):
                lists, fields = self.lists(record), dict(record)
                found = [item for each in lists.values() for item in each]
                for path in lists:
                    remove(fields, path)
            if not found:
                yield Episode(record, Transcript())
            spans = [span for item in found for span in otel_exports.spans_in(item, fields)]
            for span in spans:
                standardise_tool(span)
            owners = {span.trace for span in spans if span.trace}
            for span in spans:  # an item that names no trace may belong to any in its batch
                for trace in [span.trace] if span.trace else sorted(owners) or [""]:
                    traces[trace, as_text(fields)].append(span if span.trace else deepcopy(span))
        groups: dict[tuple[str, str], list[Span]] = defaultdict(list)
        for (trace, labels), spans in traces.items():
            spans.sort(key=lambda span: span.start)
            ids = (span.attributes.get("gen_ai.conversation.id") for span in spans)
            groups[as_text(next(filter(None, ids), trace)), labels] += spans
        of_agents = [
            spans
            for spans in groups.values()
            if any(key.startswith(_MODEL_PREFIXES) for span in spans for key in span.attributes)
        ]
        incomplete = _owners_of_stray_calls(of_agents)
        for number, spans in enumerate(of_agents):
            found_spans, log = Found(spans, {}, {}), Log(header, BOOKKEEPING)
            self.read(found_spans, log)
            if number in incomplete:
                log.missing = "a tool ran at the same time in a trace of its own, and may be one of its steps"
            yield Episode(found_spans.fields, log.transcript())


def _owners_of_stray_calls(episodes: list[list[Span]]) -> set[int]:
    """Return the places of the episodes that may have made a call whose span lost its parent.

    They are the episodes that were under way when the call began, and the last one to start before it.
    """
    strays, periods = [], []
    for number, spans in enumerate(episodes):
        operations = {as_text(span.attributes.get("gen_ai.operation.name")) for span in spans}
        starts = [span.start for span in spans]
        asks = any(key.startswith(_OF_REQUESTS) for span in spans for key in span.attributes)
        if "execute_tool" in operations and not asks:
            strays.append(min(starts))
        else:
            periods.append((min(starts), max(starts), number))
    owners: set[int] = set()
    for start in strays:
        if begun := [period for period in periods if period[0] <= start]:
            owners |= {max(begun)[2], *(number for _, last, number in begun if last >= start)}
    return owners


def _read(found: Found, log: Log) -> None:
    spans: list[Span] = []
    by_id: dict[tuple[str, str], Span] = {}
    for span in sorted(found.messages, key=lambda span: span.start):
        if by_id.get((span.trace, span.id)) != span:  # an exporter may send a batch twice
            by_id[span.trace, span.id] = span
            spans.append(span)
    roots = [span for span in spans if not span.parent or (span.trace, span.parent) not in by_id]
    # The conventions' attributes all have a dot. One without is the application's label, such as `mode`.
    labels = {key: value for span in roots for key, value in span.attributes.items() if "." not in key}
    found.fields |= {"trace_id": next((span.trace for span in spans if span.trace), None), **labels}
    for span in spans:
        found.fields |= span.fields
        for key, value in list(span.attributes.items()):
            prefix = next((prefix for prefix in _LABEL_PREFIXES if key.startswith(prefix)), "")
            if prefix:
                name = key.removeprefix(prefix)
                found.fields[name if found.fields.get(name, value) == value else key] = value
            if prefix or (key in labels and labels[key] == value):
                del span.attributes[key]
    reader = _Reader(spans, log)
    for span in roots:
        reader.read(span, in_agent=False)
    if reader.children:
        log.missing = "some spans are their own ancestors"


class _Reader:
    """Walks a tree of spans. Each request repeats the history, which is added only once."""

    def __init__(self, spans: list[Span], log: Log) -> None:
        self.log, self.main_agent, self.responses = log, "", 0
        self.tool: object = None  # the name of the tool whose span directly holds the current one
        self.children: dict[tuple[str, str], list[Span]] = defaultdict(list)
        ids = {(span.trace, span.id) for span in spans}
        for span in spans:
            if span.parent and (span.trace, span.parent) in ids:
                self.children[span.trace, span.parent].append(span)
        self.places: dict[object, list[int]] = defaultdict(list)  # of the turns that say the same
        self.pending: list[tuple[int, str, str]] = []  # calls with no span yet: their turn, name and id

    def read(self, span: Span, *, in_agent: bool) -> None:
        log, attributes, parent = self.log, span.attributes, self.log.agent
        operation = attributes.get("gen_ai.operation.name")
        is_agent = operation == "invoke_agent"
        if is_agent:
            name = label(attributes.get("gen_ai.agent.name")) or "agent"
            self.main_agent = self.main_agent or name
            log.agent = name if in_agent or name != self.main_agent else ""
        if not span.id:
            log.unknown(span.rest)
        if span.dropped:
            log.missing = "the exporter dropped some of a span's attributes or events"
        model = label(attributes.get("gen_ai.response.model") or attributes.get("gen_ai.request.model"))
        inputs = take_messages(attributes, "gen_ai.input.messages", "gen_ai.prompt")
        outputs = take_messages(attributes, "gen_ai.output.messages", "gen_ai.completion")
        log.header, before = replace(log.header, model=model or log.header.model), self.responses
        if system := attributes.pop("gen_ai.system_instructions", None):
            self._add_history(log.turns_of(read_parts(Draft("system"), parsed(system))))
        self._add_history(self._turns(inputs, "user"))
        outer = self.tool
        self.tool = attributes.get("gen_ai.tool.name") if operation == "execute_tool" else None
        # Two instrumentations may each wrap one execution, as a framework and its MCP client do.
        is_copy = outer and self.tool in (outer, None) and "mcp.method.name" in attributes
        if operation == "execute_tool" and not is_copy:
            self._call(attributes)
        for child in self.children.pop((span.trace, span.id), []):
            self.read(child, in_agent=in_agent or is_agent or operation == "execute_tool")
        turns = self._turns(outputs, "assistant", attributes.get("gen_ai.usage.reasoning.output_tokens"))
        if self.responses > before:  # its output repeats that of the spans within it
            self._add_history(turns)
        elif is_agent:
            log.missing = (
                f'the requests of the agent "{shortened(log.agent or self.main_agent)}" have no spans'
            )
            self._add_history(turns)
        elif turns:
            self.responses += 1
            for turn in turns:
                self._add(turn)
        elif not span.failed and (operation in _INFERENCE or (operation is None and (model or inputs))):
            log.missing = "a request's span has no reply, so the messages were not captured"
        is_read = is_agent or operation in ("execute_tool", *_INFERENCE) or turns
        is_refused = span.failed and operation is None and inputs
        if not (is_read or is_refused) and may_be_step(attributes, has_replies=self.responses > before):
            log.missing = log.missing or "a span of a tool or a model follows an unknown convention"
            log.unknown({"span": span.rest.get("name") or span.rest.get("operationName")})
        self.tool = outer
        self._finish(span, operation)
        log.agent = parent

    def _turns(self, messages: list[Any], role: Role, tokens: object = None) -> list[Turn]:
        return [turn for message in messages for turn in message_turns(message, role, self.log, tokens)]

    def _add(self, turn: Turn) -> None:
        place = len(self.log.turns)
        self.places[_key(turn)].append(place)
        self.pending += [(place, call.name, call.id) for call in turn.tool_calls]
        self.log.extend([turn])

    def _add_history(self, turns: list[Turn]) -> None:
        counts: Counter[object] = Counter()
        for turn in turns:
            places = [place for place in self.places[_key(turn)] if _repeats(turn, self.log.turns[place])]
            key = (_key(turn), tuple(places))
            if counts[key] < len(places):
                place = places[counts[key]]
                self.log.turns[place] = _merged(self.log.turns[place], turn)
                counts[key] += 1
            else:
                self._add(turn)
                counts[_key(turn), (*places, len(self.log.turns) - 1)] = len(places) + 1

    def _call(self, attributes: Json) -> None:
        """Match a tool's span with the call that asked for it, or else add the call."""
        name, call_id = (
            attributes.pop("gen_ai.tool.name", None),
            as_text(attributes.get("gen_ai.tool.call.id")),
        )
        arguments = attributes.pop("gen_ai.tool.call.arguments", None)
        for call in reversed(self.pending):
            if call[1] == name and (call[2] == call_id or not (call[2] and call_id)):
                self.pending.remove(call)
                self.log.amend(call[0], {"arguments": as_text(arguments)})
                return
        draft = Draft("assistant")
        draft.call(name, arguments, call_id)
        if draft.opaque:
            self.log.missing = "a tool's span does not name its tool"
        self.log.add(draft)

    def _finish(self, span: Span, operation: object) -> None:
        """Add a tool's result, and whatever else the span holds."""
        attributes, log = span.attributes, self.log
        if (result := attributes.pop("gen_ai.tool.call.result", None)) is not None:
            draft = Draft("tool", call_id=attributes.get("gen_ai.tool.call.id"), error=span.failed)
            self._add(log.turns_of(draft.say(result))[0])
        subjects = ("gen_ai.request.model", "gen_ai.agent.name")
        usual = [f"{operation} {as_text(attributes.get(key))}" for key in subjects]
        rest = {key: value for key, value in span.rest.items() if key != "name" or value not in usual}
        if mapping(rest.get("status")).keys() <= {"code", "status_code"} and not span.failed:
            rest.pop("status", None)
        if (
            attributes.get("gen_ai.agent.name") == (log.agent or self.main_agent)
            and operation != "invoke_agent"
        ):
            del attributes["gen_ai.agent.name"]
        # An attribute that holds JSON often copies the messages, with their reasoning.
        copies = {key: value for key, text in attributes.items() if (value := parsed(text)) is not text}
        plain = attributes | dict.fromkeys(copies, "[JSON, less what the messages show]")
        [note] = log.turns_of(Draft("tool").keep(plain))
        note = log.with_copy(note, rest)
        if copies := {key: value for key, value in copies.items() if key not in BOOKKEEPING}:
            note = log.with_copy(note, copies, log.turns)
        if note.unread:
            log.extend([note])


def _merged(turn: Turn, repeat: Turn) -> Turn:
    """Add to a turn whatever only its repeat left unread."""
    if not repeat.unread:
        return turn
    lines = dict.fromkeys(filter(None, f"{turn.unread}\n{repeat.unread}".split("\n")))
    return replace(turn, unread="\n".join(lines), opaque=turn.opaque or repeat.opaque)


def _key(turn: Turn) -> object:
    return turn.role, as_text(parsed(turn.text)).strip(), tuple(call.name for call in turn.tool_calls)


def _repeats(turn: Turn, earlier: Turn) -> bool:
    """Return whether a turn in a request's history is an earlier one. It may lack its ids and arguments."""
    pairs = list(zip(turn.tool_calls, earlier.tool_calls, strict=True))
    ids = [(turn.call_id, earlier.call_id), *((new.id, old.id) for new, old in pairs)]
    return (
        turn.reasoning in earlier.reasoning
        and all(not new.arguments or new.arguments == old.arguments for new, old in pairs)
        and all(new == old or not (new and old) for new, old in ids)
    )


SHAPE: Layout = _Traces(BOOKKEEPING, otel_exports.is_export, _read, ())
