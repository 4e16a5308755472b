"""A snapshot of 100,000 pages of 2 KB, and a sensor's tick, beside reading and hashing them.

The files are in the operating system's cache for every line, which favours the peer.
"""

import hashlib
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.processes import median, rag_eval
from benchmarks.synthetic import Synthetic

PAGES = 100_000
ROUNDS = 3


def read_and_hash(folder: Path) -> float:
    start = perf_counter()
    for parent, _, names in os.walk(folder):
        for name in names:
            with open(os.path.join(parent, name), "rb") as file:
                hashlib.sha256(file.read()).hexdigest()
    return perf_counter() - start


def ticks(root: Path) -> list[tuple[float, int]]:
    """The seconds of each tick of the real sensor once it has settled, and the pages it opened."""
    import dagster as dg

    from rag_eval_pipeline import Project
    from rag_eval_pipeline.orchestration import build_definitions

    opened: list[object] = []
    sys.addaudithook(lambda event, given: opened.append(given[0]) if event == "open" else None)
    definitions = build_definitions(Project(root))
    sensor = definitions.resolve_sensor_def("corpus_changed")
    instance, cursor = dg.DagsterInstance.ephemeral(), None

    def tick() -> tuple[float, int]:
        nonlocal cursor
        context = dg.build_sensor_context(
            instance, cursor, resources=definitions.resources, definitions=definitions
        )
        opened.clear()
        start = perf_counter()
        cursor = sensor.evaluate_tick(context).cursor
        return perf_counter() - start, sum(str(path).endswith(".md") for path in opened)

    assert tick()[1] >= PAGES, "the first tick reads the corpus, so the count must see that"
    return [tick() for _ in range(ROUNDS)]


def main() -> None:
    with TemporaryDirectory() as folder:
        root, peers, first, again = Path(folder), [], [], []
        Synthetic(root, PAGES).write({"app": {"kind": "builtin"}}, settle_seconds=0)
        for _ in range(ROUNDS):
            shutil.rmtree(root / ".rag-eval", ignore_errors=True)
            peers.append(read_and_hash(root / "docs"))
            first.append(rag_eval("snapshot", "--project", root))
            again.append(rag_eval("snapshot", "--project", root))
        peer = sorted(peers)[ROUNDS // 2]
        size = sum(page.stat().st_size for page in root.rglob("*.md"))
        print(f"{PAGES:,} pages, {size / 1e6:.0f} MB; medians of {ROUNDS}")
        print(f"{'reading and hashing':28}{peer:6.2f} s")
        for name, runs in (("first snapshot", first), ("snapshot, unchanged", again)):
            seconds, peak = median(runs).seconds, max(run.megabytes for run in runs)
            print(f"{name:28}{seconds:6.2f} s, {seconds / peer:.2f} times that; {peak:.0f} MB")
        tick_seconds, pages = zip(*sorted(ticks(root)), strict=True)
        seconds = tick_seconds[ROUNDS // 2]
        print(
            f"{'sensor tick, unchanged':28}{seconds:6.2f} s, {seconds / peer:.2f} times that; "
            f"{sum(pages)} pages opened"
        )


if __name__ == "__main__":
    main()
