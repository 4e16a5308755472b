"""What ten configs with one chunking compute, and what an edit to one page does, with real models.

The calls are counted on their way to the real splitter, BM25 and embedding model.
"""

from collections.abc import Iterable
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory
from time import perf_counter
from unittest.mock import patch

from benchmarks.synthetic import Synthetic
from rag_eval_pipeline import Project
from rag_eval_pipeline.models import embeddings
from rag_eval_pipeline.search import chunking, indexing, lexical
from rag_eval_pipeline.systems import retrieval

PAGES, CASES = 200, 20
CONFIGS: dict[str, dict[str, object]] = {
    f"{retriever}-{top_k}": {"kind": "builtin", "retriever": retriever, "top_k": top_k}
    for retriever in ("hybrid", "dense")
    for top_k in range(5, 10)
}


def report(label: str, project: Project, configs: Iterable[str]) -> None:
    with (
        patch.object(indexing, "chunk", wraps=chunking.chunk) as cut,
        patch.object(lexical, "weigh", wraps=lexical.weigh) as weigh,
        patch.object(retrieval, "embed", wraps=embeddings.embed) as embed,
    ):
        start = perf_counter()
        for config in configs:
            project.eval(config)
        seconds = perf_counter() - start
    # A page's chunks go in one call, and a question goes alone.
    pages = [texts for call in embed.call_args_list if len(texts := call.args[1]) > 1]
    counts = (cut.call_count, weigh.call_count, len(pages), sum(map(len, pages)))
    print(f"{label:32}{''.join(f'{count:17}' for count in counts)}{seconds:9.1f}")


def main() -> None:
    with TemporaryDirectory() as folder:
        root, one = Path(folder), list(CONFIGS)[:1]
        made, project = Synthetic(root, PAGES, CASES), Project(root)
        made.write(CONFIGS, gates={"recall@5": {"tolerance": 0.02}})
        project.import_cases(root / "cases.jsonl", verified_by="a benchmark")
        project.freeze()
        project.eval(one[0])  # so that no line pays for loading the model
        headings = ("chunkings", "BM25 indexes", "pages embedded", "chunks embedded")
        print(
            f"{f'{PAGES} pages, {CASES} cases':32}{''.join(f'{h:>17}' for h in headings)}  seconds"
        )
        for label, configs in (("one config", one), ("ten configs", list(CONFIGS))):
            rmtree(root / ".rag-eval/cache")
            report(label, project, configs)
        made.reword([PAGES - 1])
        report("ten configs, one page edited", project, CONFIGS)


if __name__ == "__main__":
    main()
