"""The `ragas` and `compact` judges beside RAGAS and DeepEval, against one slow server.

The server is a stand-in, so this measures overhead and prompts, and says nothing of accuracy.
"""

import json
import logging
import os
import random
import subprocess
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

from benchmarks.arguments import deepeval_python
from benchmarks.processes import NO_TELEMETRY, rag_eval
from benchmarks.slow_model import SlowModel
from rag_eval_pipeline import Project
from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.evaluation.judging import Judging
from rag_eval_pipeline.judges.registry import open_judge
from rag_eval_pipeline.metrics.table import MetricTable
from rag_eval_pipeline.text.sentences import sentences

CASES, CONTEXTS, CONTEXT_CHARS = 200, 5, 900
LATENCY, IN_FLIGHT = 0.2, 16
METRICS = ("faithfulness", "context_precision", "context_recall")
MANUAL = Path(__file__).parents[1] / "data" / "docs"


def make_samples(seed: int) -> list[Sample]:
    pages = sorted(MANUAL.rglob("*.md"))
    facts = [s for page in pages for s in sentences(page.read_text()) if s.endswith(".")]
    chance = random.Random(seed)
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


def configure(kind: str, folder: Path, url: str) -> None:
    settings = {
        "corpus": str(MANUAL),
        "configs": {"app": {"kind": "recorded", "path": "replies.jsonl"}},
        "judge": {"kind": kind, "model": "test-model", "base_url": url, "concurrency": IN_FLIGHT},
        "gates": {name: {"tolerance": 0.02} for name in METRICS},
    }
    folder.mkdir(exist_ok=True)
    (folder / "rag-eval.yaml").write_text(json.dumps(settings))


def by_ours(kind: str, folder: Path, url: str, samples: list[Sample]) -> list[float]:
    configure(kind, folder, url)
    workspace = Engine.open(folder).workspace
    table = MetricTable(workspace.settings)
    judging = Judging(workspace, open_judge(workspace), {name: table[name] for name in METRICS})
    scores = judging.score(samples).values()
    assert not any(score.failed for row in scores for score in row.values())
    return [sum(row[metric].value or 0 for row in scores) / len(samples) for metric in METRICS]


class Bench:
    """Prints a line for each way of scoring the same samples."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.model, self.samples = folder, SlowModel(LATENCY), make_samples(0)

    def in_process(
        self, name: str, score: Callable[[str, list[Sample]], list[float]], samples: list[Sample]
    ) -> None:
        self.model.traffic()
        start, cpu = perf_counter(), process_time()
        means = score(self.model.url, samples)
        self._line(name, perf_counter() - start, process_time() - cpu, *means)

    def deepeval(self, python: str) -> None:
        cases = [
            {
                "input": sample.question,
                "actual_output": sample.answer,
                "expected_output": sample.reference,
                "retrieval_context": sample.contexts,
            }
            for sample in self.samples
        ]
        log = self.folder / "deepeval.log"
        with (
            log.open("w") as errors,
            subprocess.Popen(
                [python, "-I", Path(__file__).with_name("deepeval_peer.py")],
                cwd=self.folder,
                # A bare environment, so that no key of the user's lets it upload the run.
                env={"HOME": str(self.folder), **NO_TELEMETRY},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            ) as peer,
        ):
            assert peer.stdout
            for some in (cases[:1], cases):
                self.model.traffic()
                job = {"url": self.model.url, "in_flight": IN_FLIGHT, "cases": some}
                print(json.dumps(job), file=peer.stdin, flush=True)
                if not (times := peer.stdout.readline()):
                    raise SystemExit(f"DeepEval failed:\n{log.read_text()[-2000:]}")
        self._line("DeepEval", *json.loads(times))

    def whole_command(self, kind: str) -> None:
        """With Python's start, the snapshot, the search for stale text, and the store."""
        root = self.folder / f"whole-{kind}"
        configure(kind, root, self.model.url)
        for name, fields in (("cases", {"reference"}), ("replies", {"answer", "contexts"})):
            lines = (s.model_dump_json(include={"id", "question", *fields}) for s in self.samples)
            (root / f"{name}.jsonl").write_text("\n".join(lines), encoding="utf-8")
        Project(root).import_cases(root / "cases.jsonl", verified_by="a benchmark")
        Project(root).freeze()
        self.model.traffic()
        run = rag_eval("eval", "app", "--json", "--project", root)
        means = (json.loads(run.output)["metrics"][name]["value"] for name in METRICS)
        self._line(f"{kind}, all of `eval`", run.seconds, run.cpu_seconds, *means)

    def _line(self, name: str, seconds: float, cpu: float, *means: float) -> None:
        calls, tokens, in_flight = self.model.traffic()
        limit = f"{seconds / (calls * LATENCY / IN_FLIGHT):.2f}" if calls else "-"
        print(
            f"{name:24}{calls:6}{in_flight:11}{tokens / CASES:13.0f}{seconds:9.2f}{cpu:7.2f}"
            f"{limit:>9}{CASES / seconds:9.1f}  {' '.join(f'{mean:.3f}' for mean in means)}"
        )


def main() -> None:
    os.environ.update(NO_TELEMETRY)
    warnings.simplefilter("ignore", DeprecationWarning)
    logging.getLogger("asyncio").disabled = True  # evaluate() closes its loop under its client
    with TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        samples, changed = bench.samples, list(bench.samples)
        changed[::10] = (
            old.model_copy(update=new.model_dump(include={"answer", "contexts"}))
            for old, new in zip(samples[::10], make_samples(1), strict=False)
        )
        # One case each first, so that no line pays for imports.
        by_library(bench.model.url, samples[:1])
        by_ours("ragas", Path(folder, "warm"), bench.model.url, samples[:1])
        print(f"{CASES} cases, {CONTEXTS} contexts, {LATENCY} s a call, {IN_FLIGHT} in flight")
        print(f"{'':24} calls  in flight  tokens/case  seconds    CPU  x limit  cases/s  scores")
        bench.in_process("RAGAS evaluate()", by_library, samples)
        if python := deepeval_python():
            bench.deepeval(python)
        else:
            print("DeepEval: not run. Name a Python that has it with --deepeval.")
        for kind in ("ragas", "compact"):
            score = partial(by_ours, kind, Path(folder, kind))
            bench.in_process(kind, score, samples)
            bench.in_process(f"{kind}, again", score, samples)
            bench.in_process(f"{kind}, 10% changed", score, changed)
        bench.whole_command("compact")


if __name__ == "__main__":
    main()
