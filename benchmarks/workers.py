"""Two Celery workers beside one, on a run that waits for a slow service.

Redis, Postgres and the workers are real, on loopback. Each time is of the whole command that
materializes `eval_results`, so it includes Dagster's start, the plan and the commit.
"""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.arguments import skip
from rag_eval_pipeline.store.runs import latest_full_run, load_run
from testbed.cluster import Cluster, missing_programs
from testbed.service import Call, Service
from testbed.shop import Shop, good_reply

CASES = 1200
LATENCY_SECONDS = 1.0
IN_FLIGHT = 4  # for each worker
SHARDS = 4


def slow_reply(call: Call) -> object:
    time.sleep(LATENCY_SECONDS)
    return good_reply(call.item)


def timed_run(cluster: Cluster, shop: Shop) -> float:
    """Every run starts without the judge's cache, and must have a reply for every case."""
    shutil.rmtree(shop.root / ".rag-eval/cache", ignore_errors=True)
    start = time.perf_counter()
    cluster.materialize("eval_results", "app")
    seconds = time.perf_counter() - start
    store = shop.engine().workspace.store
    run = load_run(store, latest_full_run(store, "app"))
    assert sum(result.attempt.reply is not None for result in run.results) == CASES
    return seconds


def main() -> None:
    if missing := missing_programs():
        skip(f"Install {' and '.join(missing)} first.")
    print(f"{CASES:,} cases in {SHARDS} shards; {LATENCY_SECONDS:g} s a question, ", end="")
    print(f"{IN_FLIGHT} in flight on each worker.")
    with TemporaryDirectory() as folder, Service(slow_reply) as service:
        shop = Shop(Path(folder, "shop"), size=CASES)
        shop.configure(
            configs={"app": service.config(concurrency=IN_FLIGHT)},
            execution={"executor": "celery", "shards": SHARDS},
        ).frozen()
        with Cluster(shop.root, Path(folder, "cluster")) as cluster:
            cluster.start_servers()
            cluster.wait_for(host=cluster.worker("host", "store"))
            times = []
            for workers, name in enumerate(("first", "second"), 1):
                cluster.wait_for(**{name: cluster.worker(name, "shards")})
                times.append(timed_run(cluster, shop))
                limit = CASES * LATENCY_SECONDS / IN_FLIGHT / workers
                print(f"{workers} worker(s): {times[-1]:.0f} s, of which {limit:.0f} s is waiting.")
    print(f"Two workers are {times[0] / times[1]:.2f} times as fast as one.")


if __name__ == "__main__":
    main()
