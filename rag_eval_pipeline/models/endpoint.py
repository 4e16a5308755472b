"""The one client for a model behind an OpenAI-compatible endpoint."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import Lock
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from rag_eval_pipeline.domain.base import Record, digest
from rag_eval_pipeline.domain.protocols import chat
from rag_eval_pipeline.domain.replies import Usage
from rag_eval_pipeline.domain.spending import Spending
from rag_eval_pipeline.models import wire
from rag_eval_pipeline.models.connection import BlankError, Connection, ModelError, RejectedError
from rag_eval_pipeline.models.dialects import Dialect, Served
from rag_eval_pipeline.models.providers import ending_of, prompt_was_cut, words_of
from rag_eval_pipeline.models.structured import (
    InvalidReplyError,
    Shape,
    read_json,
    schema_of,
    without_reasoning,
)
from rag_eval_pipeline.settings.endpoints import EndpointSettings
from rag_eval_pipeline.store.workspace import Workspace

Value = TypeVar("Value")
Body = TypeVar("Body", bound=wire.Billed)

_ATTEMPTS = 3
_MORE_ROOM = 4
_TYPICAL_REPLY_TOKENS = 150
_PLAINEST = chat("", (), "Say yes.")


class DryRunError(ModelError):
    """The call was counted, and not made."""


class _BrokenError(ModelError):
    """A 200 that holds no whole completion, as some gateways send for a passing fault."""


class _CutOffError(ModelError):
    """The reply ran out of room."""


class Completion(Record):
    text: str
    served: Served
    usage: Usage
    cost_usd: float | None = None
    seconds: float
    """Of the request that succeeded, without queueing or retries."""
    cached: bool = False


@dataclass(frozen=True)
class _Request:
    prompt: str
    system: str = ""
    shape: type[BaseModel] | None = None
    repeat: int = 0
    examples: Sequence[tuple[str, str]] = ()


class Endpoint:
    """Safe to share between threads. It connects, and needs its key, only on a cache miss.

    A call raises `ModelError` when it alone failed, and `UserError` when every call would.
    `role` is the setting that describes the endpoint, such as `judge`.
    """

    def __init__(self, settings: EndpointSettings, workspace: Workspace, role: str) -> None:
        self.settings = settings
        self._role = role
        self._meter = workspace.meter
        self._cache = workspace.cache.section("endpoint")
        self._connection = Connection(settings, role, workspace.root)
        self._id = digest(
            self._connection.address,
            settings.api_version,
            settings.model,
            Dialect.of(settings).model_dump(),
        )
        self._first = Lock()
        self._has_begun = False
        self.served = self._cache.get(self._id, Served)
        """The model that replied last, in this command or an earlier one with the same cache."""

    def complete(
        self,
        prompt: str,
        *,
        system: str = "",
        examples: Sequence[tuple[str, str]] = (),
        cache: bool = True,
    ) -> Completion:
        """A reply in plain text, without any block of reasoning."""
        request = _Request(prompt, system, examples=examples)
        text, completion = self._valid(request, _read_text, cache)
        return completion.model_copy(update={"text": text})

    def ask(
        self,
        prompt: str,
        shape: type[Shape],
        *,
        system: str = "",
        check: Callable[[Shape], None] = lambda reply: None,
        repeat: int = 0,
        cache: bool = True,
    ) -> tuple[Shape, Served]:
        """A reply of `shape` for which `check` raises no `InvalidReplyError`.

        `repeat` numbers requests that are the same on purpose, and each want their own reply.
        """

        def read(text: str) -> Shape:
            check(reply := read_json(text, shape))
            return reply

        reply, completion = self._valid(_Request(prompt, system, shape, repeat), read, cache)
        return reply, completion.served

    def embed(self, model: str, texts: Sequence[str]) -> list[list[float]]:
        key = digest(self._id, model, texts)
        if (reply := self._cache.get(key, wire.Vectors)) is None:
            body = {"model": model, "input": list(texts), "encoding_format": "float"}
            try:
                reply, _, _ = self._post("/embeddings", body, wire.Vectors, room=0)
            except _BrokenError as error:
                raise ModelError(f"the server's reply {error}") from None
            if len(reply.data) != len(texts):
                raise ModelError(f"{len(reply.data)} embeddings came for {len(texts)} texts")
            self._cache.put(key, reply)
        return [item.embedding for item in reply.data]

    def _valid(
        self, request: _Request, read: Callable[[str], Value], cache: bool
    ) -> tuple[Value, Completion]:
        """Ask until `read` accepts a whole reply. No other reply is ever cached."""
        served = self.served
        if cache and served and (kept := self._cache.get(self._key(request, served), Completion)):
            with suppress(InvalidReplyError):
                return read(kept.text), kept.model_copy(update={"cached": True})
        room, advice, fault = self.settings.max_tokens, "", ""
        for _ in range(_ATTEMPTS):
            try:
                with self._alone_if_first():
                    completion = self._chat(request, advice, room)
                value = read(completion.text)
            except _BrokenError as error:
                fault = str(error)
            except _CutOffError:
                fault = f"was truncated at {room} tokens; raise `{self._role}.max_tokens`"
                room *= _MORE_ROOM
            except InvalidReplyError as error:
                fault = f"was not valid: {error}"
                advice = f"Your last reply to this {fault}. Reply again, in the form asked for."
            else:
                if cache:
                    self._cache.put(self._key(request, completion.served), completion)
                return value, completion
        raise ModelError(f"after {_ATTEMPTS} attempts, the model's reply {fault}")

    def _key(self, request: _Request, served: Served) -> str:
        schema = request.shape and schema_of(request.shape)
        asked = request.system, request.examples, request.prompt, schema, request.repeat
        return digest(self._id, served.model_dump(), *asked)

    @contextmanager
    def _alone_if_first(self) -> Iterator[None]:
        """A wrong key or a refused parameter then costs one request, not one for each thread."""
        with self._first:
            if not self._has_begun:
                self._has_begun = True
                yield
                return
        yield

    def _chat(self, request: _Request, advice: str, room: int) -> Completion:
        known = self.served
        dialect = known.parameters if known else Dialect.of(self.settings)
        messages = chat(f"{request.system}\n{advice}".strip(), request.examples, request.prompt)
        limit: int | None = room
        while True:  # less whatever the server refuses; only what succeeds is remembered
            body = {"model": self.settings.model, "messages": messages}
            body |= dialect.parameters(limit, request.shape)
            try:
                reply, spent, seconds = self._post("/chat/completions", body, wire.Chat, room)
                break
            except RejectedError as error:
                dialect, limit = self._conceded(error, dialect, limit)
        served = Served(model=reply.model or self.settings.model, parameters=dialect)
        if served != known:  # a late reply from before a change is no news, and must not undo it
            self.served = served
            self._cache.put(self._id, served)
        sent = "".join(message["content"] for message in messages)
        if reply.usage and prompt_was_cut(sent, reply.usage.prompt_tokens or 0):
            raise ModelError(
                f"the server read only {spent.input_tokens:,} tokens of a prompt of {len(sent):,} "
                "characters; widen its context window, which in Ollama is OLLAMA_CONTEXT_LENGTH "
                "or the model's `num_ctx`"
            )
        text = _whole_text(reply.choices[0] if reply.choices else wire.Choice(), request)
        usage = Usage(input_tokens=spent.input_tokens, output_tokens=spent.output_tokens)
        return Completion(
            text=text, served=served, usage=usage, cost_usd=spent.cost_usd, seconds=seconds
        )

    def _conceded(
        self, error: RejectedError, dialect: Dialect, room: int | None
    ) -> tuple[Dialect, int | None]:
        """What to try after a refusal, which is raised if nothing is left to give up."""
        match error.cause:
            case "filtered":
                raise ModelError(f"stopped by a content filter ({error})") from None
            case "cut_off":
                raise _CutOffError from None
            case "too_long" if room is not None:
                return dialect, None  # the prompt may fit, where the prompt and our room do not
            case "rejected" if simpler := dialect.adapted_to(str(error)):
                return simpler, room
        if self._refuses_the_plainest(dialect):
            raise self._connection.stop(f"refuses every request ({error}).") from None
        raise error

    def _refuses_the_plainest(self, dialect: Dialect) -> bool:
        """No table lists every way to say that an account is closed, so we ask."""
        body = {"model": self.settings.model, "messages": _PLAINEST, **dialect.parameters(16, None)}
        try:
            self._post("/chat/completions", body, wire.Chat, 16)
        except RejectedError as error:
            return error.cause != "cut_off" and not dialect.adapted_to(str(error))
        except ModelError:
            pass
        return False

    def _post(
        self, path: str, body: dict[str, Any], kind: type[Body], room: int
    ) -> tuple[Body, Spending, float]:
        """One metered request. `room` bounds the reply's tokens, and is 0 for embeddings."""
        asked = _tokens(json.dumps(body, ensure_ascii=False).encode(errors="replace"))
        if self._meter.dry_run:
            typical = min(room, _TYPICAL_REPLY_TOKENS)
            self._meter.record(self._role, self._spending(asked, typical, room))
            raise DryRunError("this is a dry run")
        with self._meter.call(self._role, self._spending(2 * asked, room, room).cost_usd) as record:
            raw, seconds = self._connection.post(path, body)
            try:
                reply = kind.model_validate_json(raw)
            except ValidationError:
                fault = f"was not in OpenAI's format; check `{self._role}.base_url`"
                raise _BrokenError(fault) from None
            used = reply.usage or wire.Tokens()
            written = min(room, _tokens(raw)) if reply.usage is None else used.written
            record(spent := self._spending(used.prompt_tokens or asked, written, room))
        return reply, spent, seconds

    def _spending(self, read: int, written: int, room: int) -> Spending:
        price = self.settings.price
        cost = price.of(read, written, embedding=not room) if price else None
        return Spending(calls=1, input_tokens=read, output_tokens=written, cost_usd=cost)


def _whole_text(choice: wire.Choice, request: _Request) -> str:
    # JSON shows by itself whether it is whole.
    reason = choice.finish_reason or ("stop" if request.shape else None)
    match "failed" if choice.error else ending_of(reason):
        case "cut_off":
            raise _CutOffError
        case "filtered":
            raise ModelError("the server's content filter withheld the reply")
        case "failed":
            why = words_of(choice.error) if choice.error else f"finish_reason: {json.dumps(reason)}"
            raise _BrokenError(f"broke off ({why[:200]})")
    if not (text := choice.message.content or "").strip():
        why = choice.message.refusal or "a content filter may have withheld it"
        raise BlankError(f"the model's reply has no content: {why[:200]}")
    return text


def _read_text(text: str) -> str:
    if answer := without_reasoning(text):
        return answer
    raise InvalidReplyError("it holds only reasoning")


def _tokens(text: bytes) -> int:
    """A guess, for a dry run and for a server that reports none. Tokenisers differ by model."""
    return len(text) // 4 + 1
