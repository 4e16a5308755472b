"""`rag-eval ui` left running for half an hour, while things change and break.

It has no `main`, so `python -m benchmarks` omits it. Run `python -m benchmarks.soak [MINUTES]`.
"""

import json
import os
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count, cycle
from pathlib import Path
from tempfile import mkdtemp

import dagster as dg

from benchmarks.processes import NO_TELEMETRY
from testbed.live_ui import LiveUi
from testbed.servers import wait_until
from testbed.service import Raw, Service
from testbed.shop import Shop, fact, good_reply, page

PATIENCE_SECONDS = 420
UNDER_WAY = [dg.DagsterRunStatus[name] for name in ("QUEUED", "STARTING", "STARTED")]
JUDGE = """
from testbed.judges import WordJudge

class Counting(WordJudge):
    def score(self, samples):
        with open({path!r}, "a") as log:
            log.writelines(f"{{sample.id}}\\n" for sample in samples)
        return super().score(samples)
"""


class Soak:
    """In each round the corpus changes, a day's traces arrive, and one mishap happens."""

    def __init__(self, folder: Path, service: Service, webhook: Service) -> None:
        self.webhook, self.judged = webhook, folder / "judged.txt"
        self.asked, self.answering = threading.Event(), threading.Event()
        self.answering.set()
        service.respond = self._respond
        self.shop = shop = Shop(folder / "shop", size=8)
        (shop.root / "logs").mkdir()
        (shop.root / "counting.py").write_text(JUDGE.format(path=str(self.judged)))
        # Only P0: a drop would also move P1, and by the clock these traces stopped long ago.
        alerts = {"webhook_env": "SOAK_WEBHOOK", "p1": None, "silence": None}
        shop.configure(
            judge={"kind": "python", "target": "counting:Counting"},
            configs={"app": service.config(timeout_seconds=600), "bm25": {"kind": "builtin"}},
            settle_seconds=2,
            production={
                "files": ["logs/*.jsonl"],
                "sample_rate": "100%",
                "alerts": alerts,
                "schedules": {"traces": "* * * * *"},
            },
        )
        shop.promoted().project.promote("bm25")
        self.store, self.ui = shop.engine().store, LiveUi(shop.project, folder / "ui.log")
        self.first_day = datetime.now(UTC).replace(hour=0, minute=0) - timedelta(days=300)
        self.versions, self.traces, self.drops = list[str](), list[str](), list[datetime]()
        self.mishaps = Counter[str]()

    def run(self, minutes: float) -> None:
        started = time.monotonic()
        mishaps = [self.press_ctrl_c, self.break_yaml, self.kill_daemon]
        mishaps += [self.kill_server, self.break_config, self.kill_workers]
        with self.ui:
            for day, mishap in zip(count(), cycle(mishaps)):
                self.mishaps[mishap.__name__] += 1
                mishap(day)
                self._wait(self._has_caught_up)
                self._wait(self._settings_are_clear)
                spent = (time.monotonic() - started) / 60
                print(f"{spent:5.1f} min  {mishap.__name__}", flush=True)
                if spent > minutes:
                    break
            time.sleep(90)  # for whatever would come twice
            self.runs = Counter(run.status.value for run in self.ui.instance.get_runs())
            self.runs["retries"] = sum(bool(r.parent_run_id) for r in self.ui.instance.get_runs())
        self.minutes = (time.monotonic() - started) / 60

    def kill_server(self, day: int) -> None:
        self._in_mid_run(day, self.ui.kill, self.ui.start)

    def kill_workers(self, day: int) -> None:
        self._in_mid_run(day, lambda: self.ui.kill_child("multiprocessing.spawn"))

    def kill_daemon(self, day: int) -> None:
        """`rag-eval ui` then stops, and is started again while its runs go on."""
        self._in_mid_run(day, lambda: self.ui.kill_child("dagster._daemon"), self._supervise)

    def press_ctrl_c(self, day: int) -> None:
        self._in_mid_run(day, self.ui.interrupt, self.ui.start)

    def break_config(self, day: int) -> None:
        self._while_broken(day, "builtin", "builtin\n    topk: 5", still_gated=["app"])

    def break_yaml(self, day: int) -> None:
        """The server is also restarted meanwhile."""
        self._while_broken(day, "configs:", "configs: [", self.ui.kill, self.ui.start)

    def _in_mid_run(self, day: int, *steps) -> None:
        self.answering.clear()
        self.asked.clear()
        self._change(day)
        self._wait(self.asked.is_set)
        for step in steps:
            step()
        self.answering.set()

    def _supervise(self) -> None:
        self._wait(lambda: self.ui.process.poll() is not None)
        self.ui.start()
        self.ui.wait()
        time.sleep(20)  # for the new daemon to look at the living runs

    def _while_broken(self, day: int, old: str, new: str, *steps, still_gated=()) -> None:
        """The fix comes only once the alert, the day's scores and those verdicts have come."""
        file, before = self.shop.root / "rag-eval.yaml", len(self._posts("settings"))
        engine = self.shop.engine()
        file.write_text(file.read_text().replace(old, new))
        for step in steps:
            step()
        self._change(day, engine)
        self._wait(
            lambda: len(self._posts("settings")) > before and self._has_caught_up(still_gated)
        )
        self.shop.configure()

    def _change(self, day: int, engine=None) -> None:
        """A new page; a drop at 03:00 today, and in a second log, one at 15:00 yesterday."""
        (self.shop.root / "docs/news.md").write_text(f"# News\n\nThe shop opened on day {day}.\n")
        self.versions.append((engine or self.shop.engine()).corpus.snapshot.id)
        midnight = self.first_day + timedelta(days=day)
        self._log("first", midnight, 96, timedelta(minutes=15), faithful=True)
        for log, hour in [("first", 3), (f"second-{day}", -9)][: day + 1]:
            self.drops.append(began := midnight + timedelta(hours=hour))
            self._log(log, began, 100, timedelta(seconds=12), faithful=False)

    def _log(self, name: str, start: datetime, size: int, step: timedelta, faithful: bool) -> None:
        lines = []
        for n in range(size):
            self.traces.append(id_ := f"t{len(self.traces)}")
            answer = fact(1) if faithful else "It is free."
            trace = {"id": id_, "time": str(start + n * step), "question": f"The fee of {id_}?"}
            lines.append(json.dumps(trace | {"contexts": [f"{page(1)} {id_}"], "answer": answer}))
        with (self.shop.root / f"logs/{name}.jsonl").open("a") as log:
            log.write("\n".join(lines) + "\n")

    def _respond(self, call):
        self.asked.set()
        self.answering.wait()
        return good_reply(call.item)

    def _wait(self, condition) -> None:
        """What never comes is missing from the counts."""
        with suppress(AssertionError):
            wait_until(lambda: time.sleep(2) or condition(), PATIENCE_SECONDS)

    def _has_caught_up(self, configs=("app", "bm25")) -> bool:
        verdicts = self._verdicts()
        return (
            all(verdicts[self.versions[-1], config] for config in configs)
            and len(self._posts("P0")) >= len(self.drops)
            and not self.ui.instance.get_runs_count(dg.RunsFilter(statuses=UNDER_WAY))
        )

    def _settings_are_clear(self) -> bool:
        return not self.store.rows("FROM alerts WHERE rule = 'settings' AND ended_at IS NULL")

    def _posts(self, rule: str) -> list[str]:
        return [call.body["text"] for call in self.webhook.calls if _rule_of(call) == rule]

    def _verdicts(self) -> Counter:
        query = "SELECT snapshot_id, v.config FROM verdicts v JOIN runs USING (run_id)"
        return Counter(self.store.rows(query))

    def report(self) -> bool:
        """Print how often each thing happened that should have happened once."""
        verdicts, judged = self._verdicts(), Counter(self.judged.read_text().split())
        query = "SELECT trace_id, attempts FROM trace_scores WHERE metric = 'faithfulness'"
        scored = dict(self.store.rows(query))
        tallies = {
            "verdicts for a corpus version and config": [
                verdicts[version, config] for version in self.versions for config in ("app", "bm25")
            ],
            "scores stored for a trace": [scored.get(id_, 0) for id_ in self.traces],
            "times the judge saw a trace": [judged[id_] for id_ in self.traces],
            "alerts for a drop": [
                sum(f"{drop:%Y-%m-%d %H}:" in text for text in self._posts("P0"))
                for drop in self.drops
            ],
        }
        print(f"\n{self.minutes:.1f} minutes; {dict(self.mishaps)}\nruns: {dict(self.runs)}")
        print(f"posts: {dict(Counter(map(_rule_of, self.webhook.calls)))}")
        for name, times in tallies.items():
            never, once = times.count(0), times.count(1)
            print(f"{name}: {once} once, {never} never, {len(times) - once - never} more often")
        broken = self.mishaps["break_config"] + self.mishaps["break_yaml"]
        posted = len(self._posts("P0")), len(self._posts("settings"))
        return posted == (len(self.drops), broken) and all({*t} == {1} for t in tallies.values())


def _rule_of(call) -> str:
    return call.body["text"][1:].partition("]")[0]


if __name__ == "__main__":
    folder = Path(mkdtemp(prefix="soak-"))
    print(f"The project and its log are in {folder}", flush=True)
    with Service() as service, Service(lambda call: Raw(text="ok")) as webhook:
        os.environ.update(NO_TELEMETRY, SOAK_WEBHOOK=webhook.url, PYTHONPATH=str(Path.cwd()))
        soak = Soak(folder, service, webhook)
        soak.run(float(sys.argv[1]) if sys.argv[1:] else 30)
    sys.exit(not soak.report())
