"""What commands cost on 100,000 pages of 2 KB and 10,000 cases, and after an edit to one page.

The files are in the operating system's cache for every line, which favours the peers.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.processes import Timed, median, rag_eval
from benchmarks.synthetic import Synthetic

PAGES, CASES, FEW = 100_000, 10_000, 200
ROUNDS = 3
CONFIGS: dict[str, dict[str, object]] = {
    "app": {"kind": "recorded", "path": "replies.jsonl"},
    # Not the size by which `freeze` cuts the corpus, or its first run would find an index.
    "bm25": {"kind": "builtin", "chunk_size": 700},
}
GATES = {"recall@5": {"tolerance": 0.02}, "context_chars": {"tolerance": "25%"}}


def read_and_hash(folder: Path) -> float:
    start = perf_counter()
    for parent, _, names in os.walk(folder):
        for name in names:
            with open(os.path.join(parent, name), "rb") as file:
                hashlib.sha256(file.read()).hexdigest()
    return perf_counter() - start


def sensors_look(root: Path) -> float:
    """The seconds of a tick of the real sensor, once it has settled."""
    import dagster as dg

    from rag_eval_pipeline import Project
    from rag_eval_pipeline.orchestration import build_definitions

    definitions = build_definitions(Project(root))
    sensor = definitions.resolve_sensor_def("corpus_changed")
    instance, cursor = dg.DagsterInstance.ephemeral(), None

    def tick() -> float:
        nonlocal cursor
        context = dg.build_sensor_context(
            instance, cursor, resources=definitions.resources, definitions=definitions
        )
        start = perf_counter()
        cursor = sensor.evaluate_tick(context).cursor
        return perf_counter() - start

    tick()  # it reads the corpus
    return sorted(tick() for _ in range(ROUNDS))[ROUNDS // 2]


def rows(made: Synthetic) -> Iterator[tuple[str, Timed, str, float]]:
    """Each command, with its peer's name and seconds. A peer is timed next to its commands."""
    root, edited = made.root, iter(range(made.pages - 1, 0, -1))

    def run(command: str, project: Path = root) -> Timed:
        words = [project / word if "." in word else word for word in command.split()]
        return rag_eval(*words, "--project", project)

    def reading() -> tuple[str, float]:
        return "reading", sorted(read_and_hash(root / "docs") for _ in range(ROUNDS))[ROUNDS // 2]

    def after_an_edit(command: str, project: Path = root) -> Timed:
        made.reword([next(edited)])
        return run(command, project)

    made.write(CONFIGS, gates=GATES, settle_seconds=0)
    peer = reading()
    yield "first snapshot", run("snapshot"), *peer
    run("import cases.jsonl --verified-by me")
    yield "first freeze", run("freeze"), *peer
    run("promote app")
    peer = reading()
    yield "gate, one page edited", after_an_edit("gate app"), *peer
    look = "the sensor's look", sensors_look(root)
    yield "first status after that", run("status"), *look
    for command in ("status", "show case-1", "snapshot"):
        yield command, median([run(command) for _ in range(ROUNDS)]), *look
    first = run("eval bm25").seconds
    yield "builtin, one page edited", after_an_edit("eval bm25"), "its first run", first
    (root / "more.jsonl").write_text(json.dumps({"question": "And?", "reference": "So."}))
    run("import more.jsonl --verified-by me")
    yield "next freeze, one page edited", after_an_edit("freeze"), *peer

    (few := root / "few").mkdir()
    Synthetic(few, 0, FEW).write(CONFIGS, gates=GATES, corpus="../docs")
    run("import cases.jsonl --verified-by me", few)
    run("freeze", few)
    first = run("eval bm25", few).seconds
    yield f"builtin on {FEW} cases, edited", after_an_edit("eval bm25", few), "its first run", first


def main() -> None:
    print(f"{PAGES:,} pages, {CASES:,} cases\n{'':30}seconds     CPU      MB   times")
    with TemporaryDirectory() as folder:
        for name, timed, peer, seconds in rows(Synthetic(Path(folder), PAGES, CASES)):
            figures = f"{timed.seconds:7.1f}{timed.cpu_seconds:8.1f}{timed.megabytes:8.0f}"
            print(f"{name:30}{figures}{timed.seconds / seconds:8.2f} {peer}, {seconds:.1f} s")


if __name__ == "__main__":
    main()
