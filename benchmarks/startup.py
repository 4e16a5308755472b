"""Whole processes: `--help` and a retrieval gate, beside merely importing Dagster and RAGAS."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import Timed, median, python, rag_eval
from benchmarks.synthetic import Synthetic

CASES, PAGES = 200, 1000
ROUNDS = 7


def compare(ours: str, run: Callable[[], Timed], library: str) -> None:
    """The two take turns, so that a busy moment falls on both."""
    rounds = [(run(), python("-c", f"import {library}")) for _ in range(ROUNDS)]
    own, peer = (median(list(side)) for side in zip(*rounds, strict=True))
    print(f"{ours:32}{own.seconds:6.2f} s, {own.cpu_seconds:.2f} s of CPU")
    print(f"{f'import {library}':32}{peer.seconds:6.2f} s, {peer.cpu_seconds:.2f} s of CPU")
    print(f"{'':32}{peer.seconds / own.seconds:6.1f} times as fast")


def main() -> None:
    print(f"Medians of {ROUNDS}. The gate has {CASES} recorded cases on {PAGES:,} pages of 2 KB.")
    compare("rag-eval --help", lambda: rag_eval("--help"), "dagster")
    with TemporaryDirectory() as folder:
        Synthetic(Path(folder), PAGES, CASES).write(
            {"app": {"kind": "recorded", "path": "replies.jsonl"}},
            gates={"recall@5": {"tolerance": 0.02}, "context_chars": {"tolerance": "25%"}},
        )
        here = ("--project", folder)
        rag_eval("import", Path(folder, "cases.jsonl"), "--verified-by", "a benchmark", *here)
        rag_eval("freeze", *here)
        rag_eval("promote", "app", *here)
        gate = ("gate", "app", "--only", "retrieval", *here)
        compare("rag-eval gate --only retrieval", lambda: rag_eval(*gate), "ragas")


if __name__ == "__main__":
    main()
