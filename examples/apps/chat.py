"""A support chat that remembers each conversation, and streams its answer as server-sent events."""

import json
from collections import defaultdict
from collections.abc import Iterator

from fastapi import FastAPI
from fastapi.responses import StreamingResponse
from manual import best_sentence, search
from pydantic import BaseModel

TURNS_REMEMBERED = 1  # 5 is harmless. With 0, a follow-up loses its subject.

api = FastAPI()
conversations: dict[str, list[str]] = defaultdict(list)


class Message(BaseModel):
    session_id: str
    message: str


def event(name: str, data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"


def reply(question: str, earlier: list[str]) -> Iterator[str]:
    hits = search(" ".join([*earlier, question, question]))
    yield event("sources", hits)
    first, *rest = best_sentence(question, [hit["body"] for hit in hits]).split(" ")
    for piece in (first, *(f" {word}" for word in rest)):
        yield event("token", {"text": piece})
    yield event("done", {})


@api.post("/chat")
def chat(request: Message) -> StreamingResponse:
    said = conversations[request.session_id]
    earlier = said[max(0, len(said) - TURNS_REMEMBERED) :]
    said.append(request.message)
    return StreamingResponse(reply(request.message, earlier), media_type="text/event-stream")
