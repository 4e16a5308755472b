"""The `ragas` and `compact` judges beside RAGAS's `evaluate()`, against one slow server.

The server is the tests' stand-in, in a process of its own, so this measures our overhead and
prompts, and says nothing of accuracy. Tokens are characters over four, schemas included.
"""

import json
import logging
import multiprocessing
import os
import random
import warnings
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

from rag_eval_pipeline.corpus.sentences import sentences
from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.evaluation.judging import Judging
from rag_eval_pipeline.judges.opening import open_judge
from rag_eval_pipeline.metrics.table import MetricTable
from rag_eval_pipeline.store.workspace import Workspace
from rag_eval_pipeline_tests.support.model_server import ModelServer

CASES, CONTEXTS, CONTEXT_CHARS = 200, 5, 900
LATENCY, IN_FLIGHT = 0.2, 16
METRICS = ("faithfulness", "context_precision", "context_recall")

_compact = partial(json.dumps, separators=(",", ":"))


def make_samples() -> list[Sample]:
    pages = sorted((Path(__file__).parents[1] / "data" / "docs").rglob("*.md"))
    facts = [s for page in pages for s in sentences(page.read_text()) if s.endswith(".")]
    chance = random.Random(0)
    samples = []
    for number in range(CASES):
        drawn = [chance.sample(facts, 20) for _ in range(CONTEXTS)]
        samples.append(
            Sample(
                id=str(number),
                metrics=METRICS,
                question=f"What does the manual say on topic {number}?",
                contexts=tuple(" ".join(some)[:CONTEXT_CHARS] for some in drawn),
                answer=" ".join([*drawn[0][:2], chance.choice(facts)]),
                reference=" ".join([drawn[1][0], chance.choice(facts)]),
            )
        )
    return samples


def serve(pipe: Connection) -> None:
    """Answers each message with the calls and prompt tokens since the last."""
    with ModelServer(latency=LATENCY) as server:
        pipe.send(server.url)
        while pipe.recv():
            requests = server.take()
            sizes = (len(r.text + _compact(r.body.get("response_format"))) for r in requests)
            pipe.send((len(requests), sum(sizes) / 4))


def by_library(url: str, samples: list[Sample]) -> list[float]:
    from openai import AsyncOpenAI
    from ragas import EvaluationDataset, RunConfig, evaluate
    from ragas.llms import llm_factory
    from ragas.metrics import context_precision, context_recall, faithfulness

    rows = [
        {
            "user_input": sample.question,
            "response": sample.answer,
            "reference": sample.reference,
            "retrieved_contexts": list(sample.contexts),
        }
        for sample in samples
    ]
    result = evaluate(
        EvaluationDataset.from_list(rows),
        [faithfulness, context_precision, context_recall],
        llm=llm_factory("test-model", client=AsyncOpenAI(base_url=url, api_key="none")),
        run_config=RunConfig(max_workers=IN_FLIGHT),
        show_progress=False,
    )
    return [sum(result[metric]) / len(samples) for metric in METRICS]


def by_ours(kind: str, folder: Path, url: str, samples: list[Sample]) -> list[float]:
    judge = {"kind": kind, "model": "test-model", "base_url": url, "concurrency": IN_FLIGHT}
    settings = {"corpus": ".", "configs": {"app": {"kind": "builtin"}}, "judge": judge}
    folder.mkdir(exist_ok=True)
    (folder / "rag-eval.yaml").write_text(json.dumps(settings))
    workspace = Workspace.open(folder)
    table = MetricTable(workspace.settings)
    judging = Judging(workspace, open_judge(workspace), {name: table[name] for name in METRICS})
    scores = judging.score(samples).values()
    return [sum(row[metric].value or 0 for row in scores) / len(samples) for metric in METRICS]


def main() -> None:
    os.environ["RAGAS_DO_NOT_TRACK"] = "true"
    warnings.simplefilter("ignore", DeprecationWarning)
    logging.getLogger("asyncio").disabled = True  # evaluate() closes its loop under its client
    pipe, far_end = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(far_end,), daemon=True).start()
    url, samples = pipe.recv(), make_samples()

    def report(name: str, score: Callable[[str, list[Sample]], list[float]]) -> None:
        pipe.send(True)
        pipe.recv()
        start, cpu = perf_counter(), process_time()
        means = score(url, samples)
        seconds, cpu = perf_counter() - start, process_time() - cpu
        pipe.send(True)
        calls, tokens = pipe.recv()
        ideal = f"{seconds / (calls * LATENCY / IN_FLIGHT):.2f}" if calls else "-"
        print(
            f"{name:16}{calls:7}{tokens / CASES:13.0f}{seconds:9.2f}{cpu:7.2f}{ideal:>9}"
            f"{CASES / seconds:9.1f}  {' '.join(f'{mean:.3f}' for mean in means)}"
        )

    with TemporaryDirectory() as folder:
        # One case each first, so that no line pays for imports.
        by_library(url, samples[:1])
        by_ours("ragas", Path(folder, "warm"), url, samples[:1])
        print(f"{CASES} cases, {CONTEXTS} contexts, {LATENCY} s a call, {IN_FLIGHT} in flight")
        print(f"{'':16}  calls  tokens/case  seconds    CPU  x ideal  cases/s  mean scores")
        report("evaluate()", by_library)
        for kind in ("ragas", "compact"):
            report(kind, partial(by_ours, kind, Path(folder, kind)))
            report(f"{kind}, again", partial(by_ours, kind, Path(folder, kind)))


if __name__ == "__main__":
    main()
