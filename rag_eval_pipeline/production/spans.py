"""Reading OTLP JSON."""

import base64
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from rag_eval_pipeline.domain.traces import Step
from rag_eval_pipeline.production.conventions import Json, read_attributes

_REDACTED = "__REDACTED__"
_EPOCH = datetime.fromtimestamp(0, UTC)


def spans_in(request: Json) -> Iterator[tuple[Json, Json]]:
    """Each span of an export request, with the attributes of its resource."""
    for resource in request["resourceSpans"]:
        shared = _attributes(resource.get("resource", {}).get("attributes", ()))
        for scope in resource.get("scopeSpans", ()):
            for span in scope.get("spans", ()):
                yield span, shared


def read_span(span: Json, shared: Json) -> Step:
    own = {**_attributes(span.get("attributes", ())), "name": span.get("name")}
    return Step(
        trace_id=_hex(span["traceId"]),
        id=_hex(span["spanId"]),
        parent=_hex(span.get("parentSpanId", "")) or None,
        source="otlp",
        start=_moment(span["startTimeUnixNano"]),
        end=_moment(span["endTimeUnixNano"]),
        **read_attributes(own, shared),
    )


def _attributes(pairs: Any) -> dict[str, Any]:
    values = {pair["key"]: _value(pair.get("value", {})) for pair in pairs}
    return {key: value for key, value in values.items() if value != _REDACTED}


def _value(tagged: Json) -> Any:
    if "arrayValue" in tagged:
        return [_value(item) for item in tagged["arrayValue"].get("values", ())]
    if "kvlistValue" in tagged:
        return _attributes(tagged["kvlistValue"].get("values", ()))
    return next(iter(tagged.values()), None)


def _hex(id_: str) -> str:
    """OTLP JSON spells ids in hex. Protobuf's own JSON writer spells them in base64."""
    return base64.b64decode(id_).hex() if id_.endswith("=") else id_.lower()


def _moment(nanoseconds: str | int) -> datetime:
    return _EPOCH + timedelta(microseconds=int(nanoseconds) // 1000)
