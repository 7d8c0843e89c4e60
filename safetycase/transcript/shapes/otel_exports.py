"""Reads OpenTelemetry spans from OTLP's JSON, from Jaeger's export, or from the SDK's console exporter."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from safetycase.base.json_values import Json, items, mapping
from safetycase.transcript.shapes.drafts import as_text, listed

_TRACE_IDS = ("traceId", "traceID", "trace_id")
_SPAN_IDS = ("spanId", "spanID", "span_id")
_PARENT_IDS = ("parentSpanId", "parentSpanID", "parent_span_id", "parent_id")
_STARTS = ("startTimeUnixNano", "startTime", "start_time")
BOOKKEEPING = frozenset(
    {
        *_TRACE_IDS,
        *_SPAN_IDS,
        *_PARENT_IDS,
        *_STARTS,
        "endTimeUnixNano",
        "end_time",
        "duration",
        "timeUnixNano",
    }
    | {"context", "references", "links", "kind", "flags", "traceState", "processID", "scope", "schemaUrl"}
    | {"droppedAttributesCount", "droppedEventsCount", "droppedLinksCount"}
)


@dataclass
class Span:
    trace: str
    id: str
    parent: str
    start: tuple[int, str]  # sorts both numbers and ISO times
    attributes: Json
    rest: Json  # its name, status, events and any other keys
    fields: Json  # what the record, the resource or the process says about it
    failed: bool
    dropped: bool  # the exporter left out some of its attributes or events


def is_span(item: Json) -> bool:
    ids = mapping(item.get("context")) or item
    has_ids = _first(ids, _TRACE_IDS) and _first(ids, _SPAN_IDS) and _first(item, _STARTS)
    return bool(has_ids) and "role" not in item and ("attributes" in item or "tags" in item)


def is_export(item: Json) -> bool:
    """Return whether an item is a span, OTLP's spans of a resource, or Jaeger's trace."""
    return "scopeSpans" in item or ("traceID" in item and "spans" in item) or is_span(item)


def spans_in(item: Any, fields: Json) -> Iterator[Span]:
    known = mapping(item)
    if "resource" in known:
        resource = mapping(known["resource"])
        own = {key: value for key, value in resource.items() if key != "attributes"}
        fields = own | _attributes(resource.get("attributes")) | fields
    if key := next((key for key in ("scopeSpans", "spans") if key in known), None):
        own = {name: value for name, value in known.items() if name not in (key, "resource", *BOOKKEEPING)}
        for inner in listed(known[key]):
            yield from spans_in(inner, own | fields)
    else:
        yield _span(known or {"value": item}, fields)


def _span(span: Json, fields: Json) -> Span:
    ids = mapping(span.get("context")) or span
    attributes = _attributes(span.get("tags")) | _attributes(span.get("attributes"))
    rest = {key: value for key, value in span.items() if key not in ("attributes", "tags", "resource")}
    events = []
    for event in listed(rest.pop("events", None)):
        if mapping(event).get("name") == "gen_ai.client.inference.operation.details":
            details = _attributes(event.get("attributes"))
            differing = {
                key: value for key, value in details.items() if attributes.setdefault(key, value) != value
            }
            events.append({**event, "name": None, "attributes": differing})
        else:
            events.append(event)
    parent = _first(span, _PARENT_IDS) or _first(
        mapping(next(iter(items(span.get("references"))), 0)), _SPAN_IDS
    )
    status = mapping(span.get("status"))
    failed = _first(status, ("code", "status_code")) in ("2", "STATUS_CODE_ERROR", "ERROR")
    start = _first(span, _STARTS)
    return Span(
        _first(ids, _TRACE_IDS),
        _first(ids, _SPAN_IDS),
        parent,
        (len(start), start),
        attributes,
        rest | {"events": events},
        fields,
        failed or bool(attributes.get("error.type")) or attributes.get("error") is True,
        any(span.get(key) not in (None, 0, "0") for key in ("droppedAttributesCount", "droppedEventsCount")),
    )


def _first(item: Json, keys: tuple[str, ...]) -> str:
    return next((as_text(item[key]) for key in keys if item.get(key) not in (None, "")), "")


def _attributes(given: object) -> Json:
    """Return attributes as an object. OTLP and Jaeger write a list of keys and values."""
    if isinstance(given, dict):
        return dict(given)
    found: Json = {}
    for place, pair in enumerate(listed(given)):
        key = mapping(pair).get("key")
        if not isinstance(key, str) or key in found:
            found[f"attribute.{place}"] = pair
            continue
        found[key] = _value(pair.get("value"))
        standard = ("string", "bool", "int64", "float64", "binary")
        read = ("key", "value", "type" if pair.get("type") in standard else "")
        if rest := {name: value for name, value in pair.items() if name not in read}:
            found[f"attribute.{place}"] = rest
    return found


def _value(value: Any) -> Any:
    """Unwrap OTLP's `AnyValue`."""
    if len(mapping(value)) != 1:
        return value
    ((kind, inner),) = value.items()
    if kind in ("arrayValue", "kvlistValue") and mapping(inner).keys() <= {"values"}:
        values = listed(mapping(inner).get("values"))
        return [_value(each) for each in values] if kind == "arrayValue" else _attributes(values)
    if kind == "intValue" and isinstance(inner, str) and inner.isdecimal() and len(inner) < 20:
        return int(inner)
    return inner if kind in ("stringValue", "intValue", "doubleValue", "boolValue") else value
