"""What the tests of the endpoint's client share."""

from pydantic import BaseModel

from rag_eval_pipeline.models.parallel import in_parallel

PRICE = {"input": 1000, "output": 2000}


class Answer(BaseModel):
    euros: int


def complete_all(client, count):
    prompts = [f"Question {n:03}" for n in range(count)]
    return dict(in_parallel(client.complete, prompts, count))
