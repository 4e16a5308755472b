"""Langfuse on loopback. What it takes and gives passes through the SDK's own API models."""

import base64
import json
import re
from datetime import UTC, datetime

from langfuse import api

from rag_eval_pipeline_tests.support.receivers import Receiver, otlp_json, spans_of

SECRET = "sk-lf-test"

_FIELDS = {
    "core": ("id", "traceId", "startTime", "endTime", "projectId", "parentObservationId", "type"),
    "basic": ("name", "environment", "sessionId", "isRootObservation"),
    "io": ("input", "output"),
    "metadata": ("metadata",),
    "usage": ("usageDetails", "totalCost"),
}
_SCORE_FIELDS = {"details": ("comment", "metadata"), "subject": ("subject",), "annotation": ()}
USD_PER_TOKEN = 1e-6

# How the server reads a span, after its OtelIngestionProcessor and ObservationTypeMapper.
_TYPES = {
    "openinference.span.kind": {"LLM": "GENERATION"}
    | {kind: kind for kind in ("CHAIN", "RETRIEVER", "EMBEDDING", "AGENT", "TOOL")},
    "gen_ai.operation.name": {"chat": "GENERATION", "embeddings": "EMBEDDING"}
    | {"invoke_agent": "AGENT", "create_agent": "AGENT", "execute_tool": "TOOL"},
}
_SIDES = ("langfuse.observation.{}", "traceloop.entity.{}", "{}.value", "gen_ai.{}.messages")
_DROPPED = re.compile(
    r"langfuse\.|traceloop.entity.(in|out)put|(in|out)put.value|llm.(in|out)put_messages"
    r"|gen_ai.((in|out)put.messages|prompt|completion|tool.call.(arguments|result))"
)
_COUNTS = re.compile(r"(?:gen_ai\.usage|llm\.token_count)\.(.+)")
_COUNT_NAMES = {"prompt": "input", "completion": "output"} | {
    f"{name}_tokens": name for name in ("input", "output", "total")
}


class LangfuseServer(Receiver):
    """Pages hold at most `page_size` rows, the newest first, and every other page is empty."""

    def __init__(self, page_size=4):
        super().__init__()
        self.page_size, self.observations, self.scores = page_size, {}, {}
        self.rejected_traces = set()
        self.widest_query = None

    def scores_named(self, name):
        return [score for score in self.scores.values() if score["name"] == name]

    def take(self, spans):
        self.observations |= {span["spanId"]: _observation(span) for span in spans}

    def respond(self, path, query, headers, body):
        scheme, _, token = headers.get("Authorization", "").partition(" ")
        if scheme != "Basic" or not base64.b64decode(token).decode().endswith(f":{SECRET}"):
            return 401, {"message": "Invalid credentials"}
        match path.removeprefix("/api/public/"):
            case "otel/v1/traces":
                self.take(spans_of(otlp_json(body)))
                return 200, b""
            case "v2/observations":
                return self._get_observations(query)
            case "v3/scores":
                return self._get_scores(query)
            case "scores":
                return (413, {}) if len(body) > 2**20 else self._create_scores(json.loads(body))
        return 404, {"message": "Not found"}

    def _get_observations(self, query):
        start, end = (datetime.fromisoformat(query[k]) for k in ("fromStartTime", "toStartTime"))
        groups = ["core", *query.get("fields", "basic").split(",")]
        if int(query.get("limit", 50)) > 1000 or "parseIoAsJson" in query:
            return 400, {"message": "Invalid request"}
        if self.widest_query and end - start > self.widest_query:
            return 422, {"message": "Query exceeded its time budget"}
        rows = [
            {key: row[key] for group in groups for key in _FIELDS[group]}
            for row in sorted(self.observations.values(), key=lambda row: row["startTime"])[::-1]
            if start <= datetime.fromisoformat(row["startTime"]) < end and _shares(query, row)
        ]
        whole = query.get("expandMetadata", "").split(",")
        for row in (row for row in rows if "metadata" in row):
            row["metadata"] = {k: v if k in whole else v[:200] for k, v in row["metadata"].items()}
        return self._page(rows, query, api.ObservationsV2Response)

    def _get_scores(self, query):
        start, end = (datetime.fromisoformat(query[k]) for k in ("fromTimestamp", "toTimestamp"))
        groups = query.get("fields", "").split(",")
        if int(query.get("limit", 50)) > 100 or set(filter(None, groups)) - _SCORE_FIELDS.keys():
            return 400, {"message": "Invalid request"}
        hidden = {key for name, keys in _SCORE_FIELDS.items() if name not in groups for key in keys}
        rows = [
            {key: value for key, value in row.items() if key not in hidden}
            for row in self.scores.values()
            if start <= datetime.fromisoformat(row["timestamp"]) < end and _shares(query, row)
        ]
        return self._page(rows, query, api.GetScoresV3Response)

    def _page(self, rows, query, model):
        limit, turn = int(query.get("limit", 50)), int(query.get("cursor", 0))
        size = min(limit, self.page_size)
        done = (turn + 1) // 2 * size
        page = {"data": rows[done - size : done] if turn % 2 else [], "meta": {"limit": limit}}
        if done < len(rows):
            page["meta"]["cursor"] = str(turn + 1)
        _check(model, page)
        return 200, page

    def _create_scores(self, batch):
        scores = _check(api.CreateScoresRequest, batch)
        assert not any(score.model_extra for score in scores)
        taken = [score for score in scores if score.trace_id not in self.rejected_traces]
        for score in taken:
            moment, kind = score.timestamp or datetime.now(UTC), score.data_type or "NUMERIC"
            self.scores[score.id or object(), score.name, moment.date()] = {
                "id": score.id,
                "projectId": "project",
                "name": score.name,
                "source": "API",
                "dataType": kind,
                "value": bool(score.value) if kind == "BOOLEAN" else score.value,
                "timestamp": moment.isoformat(),
                "environment": score.environment or "default",
                "comment": score.comment,
                "subject": {"kind": "trace", "id": score.trace_id},
                **dict.fromkeys(("createdAt", "updatedAt"), datetime.now(UTC).isoformat()),
            }
        if not (rejected := len(scores) - len(taken)):
            return 202, {"message": "Accepted"}
        errors = [{"message": "Invalid score"}] * rejected
        results = {"accepted": len(taken), "rejected": rejected, "errors": errors}
        _check(api.CreateScoreBatchResults, results)
        return 207, results


def _check(model, content):
    return api.core.parse_obj_as(model, content)


def _shares(query, row):
    return all(query.get(key, row[key]) == row[key] for key in ("name", "environment"))


def _observation(span):
    fields = {a["key"]: next(iter(a["value"].values()), None) for a in span.get("attributes", ())}
    counts = {m[1]: int(n) for key, n in fields.items() if (m := _COUNTS.fullmatch(key))}
    usage = {_COUNT_NAMES.get(name, name): n for name, n in counts.items()}
    usage = json.loads(fields.get("langfuse.observation.usage_details", "{}")) or usage
    types = (names[fields[key]] for key, names in _TYPES.items() if fields.get(key) in names)
    metadata = {k.partition(".metadata.")[2]: v for k, v in fields.items() if ".metadata." in k}
    metadata |= {f"attributes.{k}": v for k, v in fields.items() if not _DROPPED.match(k)}
    start, end = (int(span[f"{side}TimeUnixNano"]) / 1e9 for side in ("start", "end"))
    return {
        "id": span["spanId"],
        "traceId": span["traceId"],
        "projectId": "project",
        "parentObservationId": span.get("parentSpanId"),
        "isRootObservation": "parentSpanId" not in span,
        "startTime": datetime.fromtimestamp(start, UTC).isoformat(timespec="milliseconds"),
        "endTime": datetime.fromtimestamp(end, UTC).isoformat(timespec="milliseconds"),
        "type": fields.get("langfuse.observation.type", "").upper() or next(types, "SPAN"),
        "name": span["name"],
        "environment": fields.get("langfuse.environment", "default"),
        "sessionId": fields.get("session.id"),
        **{
            side: next(filter(None, (fields.get(name.format(side)) for name in _SIDES)), None)
            for side in ("input", "output")
        },
        "metadata": {key: str(value) for key, value in metadata.items()},
        "usageDetails": usage,
        "totalCost": usage.get("total", sum(usage.values())) * USD_PER_TOKEN,
    }
