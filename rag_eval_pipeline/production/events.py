"""Scores as OpenTelemetry `gen_ai.evaluation.result` events, sent as OTLP/HTTP logs."""

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING
from urllib.parse import unquote

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.extras import require_extra
from rag_eval_pipeline.domain.traces import Source, TraceScore
from rag_eval_pipeline.models.network import DIRECT, reading_environment, remedy
from rag_eval_pipeline.production.pushing import UnavailableError, explanation
from rag_eval_pipeline.settings.production import OtlpSettings

if TYPE_CHECKING:
    from opentelemetry.proto.common.v1.common_pb2 import KeyValue
    from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

_PROTOBUF = "application/x-protobuf"
_TIMEOUT_SECONDS = 30


class Events:
    name = "OTLP"
    source: Source | None = None
    idempotent = False

    def __init__(self, settings: OtlpSettings) -> None:
        require_extra("otel", "`production.otlp`")
        from opentelemetry.proto.collector.logs.v1 import logs_service_pb2

        self._service, self._address = logs_service_pb2, str(settings.logs_url)
        self._headers = {**_headers(settings.headers_env), "Content-Type": _PROTOBUF}
        self.key = f"otlp {digest(self._address)}"

    def send(self, scores: Sequence[TraceScore]) -> list[str | None]:
        import httpx2

        request = self._service.ExportLogsServiceRequest()
        resource = request.resource_logs.add()
        resource.resource.attributes.extend(_attributes({"service.name": "rag-eval"}))
        scope = resource.scope_logs.add()
        scope.scope.name = "rag_eval_pipeline"
        scope.log_records.extend(map(_event, scores))
        receiver = "The receiver at `production.otlp.logs_url`"
        try:
            with reading_environment():
                client = httpx2.Client(timeout=_TIMEOUT_SECONDS, mounts=DIRECT)
            with client:
                content = request.SerializeToString()
                response = client.post(self._address, content=content, headers=self._headers)
        except httpx2.HTTPError as error:
            fault = f"({type(error).__name__}). {remedy(error, self._address)}".strip()
            raise UnavailableError(f"{receiver} could not be reached {fault}") from None
        if not response.is_success:
            raise UnavailableError(f"{receiver} answered {response.status_code}.")
        body = response.content if response.headers.get("Content-Type") == _PROTOBUF else b""
        partial = self._service.ExportLogsServiceResponse.FromString(body).partial_success
        if not partial.rejected_log_records:
            return [None] * len(scores)
        # OTLP does not say which were rejected, and forbids sending the batch again.
        return [
            f"{receiver} rejected {partial.rejected_log_records} of a batch of {len(scores)}, "
            f"which is not sent again: {partial.error_message[:200]}"
        ] * len(scores)


def _event(item: TraceScore) -> "LogRecord":
    from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

    nanoseconds = round(item.scored_at.timestamp() * 1e6) * 1000
    return LogRecord(
        event_name="gen_ai.evaluation.result",
        time_unix_nano=nanoseconds,
        observed_time_unix_nano=nanoseconds,
        trace_id=_id_bytes(item.trace_id, 16),
        span_id=_id_bytes(item.span_id or "", 8),
        attributes=_attributes(
            {
                "gen_ai.evaluation.name": item.metric,
                "gen_ai.evaluation.score.value": item.value,
                "gen_ai.evaluation.explanation": explanation(item.score),
                "log.record.uid": digest(item.trace_id, item.metric, item.judge, item.value),
                "rag_eval.trace_id": item.trace_id,
                "rag_eval.judge": item.judge,
            }
        ),
    )


def _id_bytes(id_: str, size: int) -> bytes:
    """Nothing for an id from a JSONL file that is not OpenTelemetry's."""
    return bytes.fromhex(id_) if re.fullmatch(f"[0-9a-fA-F]{{{2 * size}}}", id_) else b""


def _attributes(values: dict[str, str | float | None]) -> "list[KeyValue]":
    from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

    return [
        KeyValue(
            key=key,
            value=AnyValue(string_value=v) if isinstance(v, str) else AnyValue(double_value=v),
        )
        for key, v in values.items()
        if v is not None
    ]


def _headers(variable: str | None) -> dict[str, str]:
    """In the form of OTEL_EXPORTER_OTLP_HEADERS."""
    if variable is None:
        return {}
    pairs = [unquote(pair).partition("=") for pair in os.environ.get(variable, "").split(",")]
    if not all(name.strip() and value.isascii() and equals for name, equals, value in pairs):
        raise UserError(f"Set the environment variable {variable} to `name=value,name=value`.")
    return {name.strip(): value.strip() for name, _, value in pairs}
