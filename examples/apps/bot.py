"""A bot that gives an answer and nothing else. Nobody outside it has its documents."""

from fastapi import FastAPI
from manual import best_sentence, search
from pydantic import BaseModel

GREETING = ""  # "Thanks for asking. " is harmless.
MOST_WORDS = 60  # With 5, answers stop before the fact.

api = FastAPI()


class Query(BaseModel):
    query: str


@api.post("/ask")
def ask(request: Query) -> dict:
    sentence = best_sentence(request.query, [hit["body"] for hit in search(request.query)])
    return {"status": "ok", "data": {"reply": GREETING + " ".join(sentence.split()[:MOST_WORDS])}}
