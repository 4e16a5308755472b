"""Live traffic for the shop."""

from datetime import UTC, datetime, timedelta

from examples.tracing.tiny_rag import TinyRag
from testbed.shop import fact, page, write_jsonl

START = datetime(2025, 3, 3, tzinfo=UTC)


def trace(number, minute=None, *, faithful=True, **fields):
    """By default, one a minute from `START`."""
    item = number % 40
    return {
        "id": f"t{number}",
        "time": (START + timedelta(minutes=number if minute is None else minute)).isoformat(),
        "question": f"What is the fee for item{item}?",
        "contexts": [{"text": page(item), "doc_id": f"item{item}.md"}],
        "answer": fact(item) if faithful else f"The fee for item{item} is waived.",
        **fields,
    }


def import_traces(shop, records):
    return shop.project.traces.import_files(write_jsonl(shop.root / "traffic.jsonl", records))


class CarelessRag(TinyRag):
    """Makes up an answer about item7."""

    def generate(self, question, pages):
        return "Item7 is free." if "item7" in question else super().generate(question, pages)
