"""From a service's OpenAPI document to the requests that should put a question to it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from rag_eval_pipeline.systems.shapes import Json

QUESTION_KEYS = ("question", "query", "message", "input", "prompt", "text", "q")
CONVERSATION_KEY = re.compile(r"(conversation|session|thread|chat)([_-]?id)?", re.IGNORECASE)
_QUESTION = re.compile(rf"(user_?)?({'|'.join(QUESTION_KEYS)}|content)(_?text)?", re.IGNORECASE)
_HISTORY = re.compile(r"(chat_?|conversation_?)?history", re.IGNORECASE)
_ROUTES = ("chat", "ask", "answer", "query", "completions", "rag", "invoke", "stream", "search")
_NOT_ASKING = re.compile(
    "[{]|feedback|history|rating|delete|reset|clear|upload|ingest|index", re.IGNORECASE
)
_EMPTY = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": [], "object": {}}
_DEEPEST = 4


class Api:
    def __init__(self, document: Json) -> None:
        self._document = document
        self.routes: dict[str, list[Json]] = {}
        """For each route, the settings of each of its operations that takes a question."""
        for route, operations in document["paths"].items():
            with suppress(AttributeError, KeyError, TypeError):  # it is not valid OpenAPI
                self.routes[route] = list(self._requests(operations))

    def asking_route(self) -> str | None:
        """Only one that is named for it: a question must not end up as feedback, or a document."""
        named = [
            (not requests, _ROUTES.index(word), len(route), route)
            for route, requests in self.routes.items()
            if (requests or self._is_untyped(route)) and not _NOT_ASKING.search(route)
            for word in re.findall("[a-z]+", route.lower())
            if word in _ROUTES
        ]
        return min(named)[-1] if named else None

    def _is_untyped(self, route: str) -> bool:
        post = self._document["paths"][route].get("post")
        return post is not None and "properties" not in self._input("post", post)

    def _requests(self, operations: Json) -> Iterator[Json]:
        for method in ("post", "put", "get"):
            if not (operation := operations.get(method)):
                continue
            defaults: Json = {}
            body = self._template(self._input(method, operation), defaults, 0)
            if "{question}" in str(body) or "{messages}" in str(body):
                verb = {} if method == "post" else {"method": method.upper()}
                yield {**verb, "body": body, **({"vars": defaults} if defaults else {})}

    def _input(self, method: str, operation: Json) -> Json:
        if method != "get":
            content = self._plain(operation.get("requestBody", {})).get("content", {})
            return self._plain(content.get("application/json", {}).get("schema", {}))
        query = [p for p in map(self._plain, operation.get("parameters", ())) if p["in"] == "query"]
        return {
            "properties": {item["name"]: item.get("schema", {}) for item in query},
            "required": [item["name"] for item in query if item.get("required")],
        }

    def _template(self, schema: Json, defaults: Json, depth: int) -> Json:
        """What is required and not ours becomes a var, whose first value goes into `defaults`."""
        fields = {name: self._plain(item) for name, item in schema.get("properties", {}).items()}
        required = [name for name in schema.get("required", ()) if name in fields]
        texts = [n for n in (*required, *fields) if fields[n].get("type", "string") == "string"]
        texts = [n for n in texts if "enum" not in fields[n] and not CONVERSATION_KEY.fullmatch(n)]
        alone = [name for name in texts if required == [name] and not name.endswith("id")]
        question = next(iter([*filter(_QUESTION.fullmatch, texts), *alone]), None)
        body: Json = {}
        for name, field in fields.items():
            turns = "role" in self._plain(field.get("items", {})).get("properties", ("role",))
            if name == "messages" or (_HISTORY.fullmatch(name) and field.get("type") == "array"):
                if turns and self._plain(field.get("items", {})).get("type", "object") == "object":
                    body[name] = "{history}" if question else "{messages}"
                elif name in required:
                    body[name] = []
            elif name == question:
                body[name] = "{question}"
            elif CONVERSATION_KEY.fullmatch(name) and field.get("type") == "string":
                body[name] = "{conversation}"
            elif name in required and "properties" in field and depth < _DEEPEST:
                body[name] = self._template(field, defaults, depth + 1)
            elif name in required:
                var = re.sub(r"[^\w-]", "_", name)
                body[name], defaults[var] = f"{{vars.{var}}}", _example(field)
        return body

    def _plain(self, schema: Any) -> Json:
        """With its reference followed, and of `X or null`, X."""
        for _ in range(_DEEPEST * 2):
            if not isinstance(schema, dict):
                return {}
            options = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
            if "$ref" in schema:
                keys, schema = schema["$ref"].split("/")[1:], self._document
                for key in keys:
                    schema = schema.get(key, {})
            elif options:
                schema = next((item for item in options if item.get("type") != "null"), {})
            else:
                return schema
        return {}


def _example(field: Json) -> Any:
    given = [field[key] for key in ("default", "const", "example") if key in field]
    given += [*field.get("examples", ()), *field.get("enum", ())]
    return given[0] if given else _EMPTY.get(str(field.get("type")), "")
