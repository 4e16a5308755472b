"""DeepEval's three matching metrics, for `endpoint_judges` to run in DeepEval's own environment.

It gets its cheapest settings: no written reasons, no cache, and one pool of connections where it
would open a client for each call. Each line of standard input is a job; each answer is a line.
"""

import json
import sys
from contextlib import redirect_stdout
from time import perf_counter, process_time
from typing import Any

import httpx2
from deepeval import evaluate, metrics
from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig
from deepeval.models import OpenAIModel
from deepeval.test_case import LLMTestCase


def score(url: str, in_flight: int, cases: list[dict[str, Any]]) -> None:
    pool = httpx2.AsyncClient(limits=httpx2.Limits(max_connections=in_flight), trust_env=False)
    # It asks for structured output only from a model whose name it knows.
    model = OpenAIModel("gpt-4.1", api_key="none", base_url=url, async_http_client=pool)
    kinds = (
        metrics.FaithfulnessMetric,
        metrics.ContextualPrecisionMetric,
        metrics.ContextualRecallMetric,
    )
    result = evaluate(
        [LLMTestCase(**case) for case in cases],
        [kind(model=model, include_reason=False) for kind in kinds],
        async_config=AsyncConfig(max_concurrent=in_flight),
        display_config=DisplayConfig(False, print_results=False, inspect_after_run=False),
        cache_config=CacheConfig(write_cache=False),
    )
    scores = [metric.score for case in result.test_results for metric in case.metrics_data]
    assert len(scores) == len(kinds) * len(cases)
    assert None not in scores


if __name__ == "__main__":
    for job in sys.stdin:
        with redirect_stdout(sys.stderr):
            start, cpu = perf_counter(), process_time()
            score(**json.loads(job))
        print(json.dumps([perf_counter() - start, process_time() - cpu]), flush=True)
