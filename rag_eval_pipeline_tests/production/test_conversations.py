"""A follow-up keeps its history on the way from a trace to a case."""

import pytest

from rag_eval_pipeline.domain.base import now
from rag_eval_pipeline.production.payloads import history_in
from testbed.shop import page, write_jsonl

EARLIER = [{"role": "user", "content": "Item1?"}, {"role": "assistant", "content": "It is new."}]
ASKED = {"role": "user", "content": "And its fee?"}


@pytest.mark.parametrize(
    "given",
    [
        [{"role": "system", "content": "Be brief."}, *EARLIER, ASKED],
        {
            "messages": [
                {"type": "human", "content": "Item1?"},
                {"type": "ai", "content": "It is new."},
                ASKED,
            ]
        },
        {"input": "And its fee?", "chat_history": EARLIER},
    ],
)
def test_it_is_found_in_a_spans_input(given):
    assert history_in(given) == EARLIER


def test_one_follow_up_on_two_subjects_is_two_masked_cases(shop):
    def trace(name, subject):
        history = [{"role": "user", "content": f"I am jo@example.org. Tell me of {subject}."}]
        reply = {"answer": "A goat.", "contexts": [page(1)], "rating": -1}
        return {
            "id": name,
            "time": str(now()),
            "question": "And its fee?",
            "history": history,
            **reply,
        }

    rows = [trace("a", "item1"), trace("b", "item2"), trace("c", "item2")]
    traces = shop.project.traces
    traces.import_files(write_jsonl(shop.root / "traces.jsonl", rows))
    traces.score()
    assert sorted(traces.queue_complaints().cases) == ["a", "b"]
    said = [case.history[0].content for case in shop.engine().draft().cases.values()]
    assert said == [f"I am [email]. Tell me of item{n}." for n in (1, 2)]
