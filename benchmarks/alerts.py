"""How often the default alerts fire on simulated fortnights, with and without a drop.

An answer is wholly faithful or wholly not, which is the noisiest that a score can be. The peer is
the same rules on bare thresholds, with `allow_for_noise: false`.
"""

import json
import logging
import random
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

import yaml

from rag_eval_pipeline import Project
from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.domain.traces import Alert

FORTNIGHTS = 10
HEALTHY = 0.88
DROPS = (HEALTHY, 0.60, 0.35)
_START, _HOUR, _DAY = 1_740_960_000, 3600, 86_400
_DROP = range(9 * _DAY + 11 * _HOUR, 10 * _DAY + 13 * _HOUR)


class KnownTruth:
    """The simulation decided which answers are faithful; this judge reads that off."""

    def identity(self) -> dict[str, str]:
        return {"model": "truth"}

    def score(self, samples: Sequence[Sample]) -> Iterator[object]:
        for sample in samples:
            value = float(sample.answer in sample.contexts)
            yield {"id": sample.id, "scores": {"faithfulness": {"value": value}}}


def _traffic(seed: int, during_drop: float) -> Iterator[object]:
    """A trace a minute in office hours, and two an hour at night."""
    chance = random.Random(seed)
    for second in range(0, 14 * _DAY, 60):
        if 9 * _HOUR <= second % _DAY < 17 * _HOUR or second % 1800 == 0:
            faithful = chance.random() < (during_drop if second in _DROP else HEALTHY)
            yield {
                "id": f"{seed}-{second}",
                "time": _START + second,
                "question": "Is it so?",
                "contexts": ["It is."],
                "answer": "It is." if faithful else "It is not.",
                "cost_usd": chance.lognormvariate(-6, 0.5),
            }


def _project(folder: Path, allow_for_noise: bool) -> Project:
    settings = {
        "corpus": "docs",
        "configs": {"app": {"kind": "builtin"}},
        "judge": {"kind": "python", "target": "benchmarks.alerts:KnownTruth"},
        "production": {"alerts": {"allow_for_noise": allow_for_noise, "silence": None}},
    }
    (folder / "rag-eval.yaml").write_text(yaml.safe_dump(settings))
    return Project(folder)


def _replay(seed: int, during_drop: float) -> dict[bool, Sequence[Alert]]:
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        file = Path(first, "traces.jsonl")
        file.write_text("\n".join(map(json.dumps, _traffic(seed, during_drop))))
        _project(Path(first), True).traces.import_files(file)
        shutil.copytree(first, second, dirs_exist_ok=True)
        return {
            noise: _project(Path(folder), noise).traces.check_alerts().raised
            for noise, folder in ((True, first), (False, second))
        }


def _summary(fortnights: Sequence[Sequence[Alert]], rule: str, dropped: bool) -> str:
    own = [[alert for alert in alerts if alert.rule == rule] for alerts in fortnights]
    times = Counter(min(len(alerts), 2) for alerts in own)
    line = f"{rule} never {times[0]}, once {times[1]}, more {times[2]}"
    starts = [[a.started_at.timestamp() - _START - _DROP.start for a in alerts] for alerts in own]
    delays = [min(after) for found in starts if (after := [s for s in found if s >= 0])]
    return f"{line}, after {median(delays) / 60:.0f} min" if dropped and delays else line


def main() -> None:
    logging.disable(logging.WARNING)
    print(f"{FORTNIGHTS} fortnights each. Faithfulness is {HEALTHY}, but for 26 hours on day 10:")
    for level in DROPS:
        replays = [_replay(seed, level) for seed in range(FORTNIGHTS)]
        for noise, name in ((True, "default"), (False, "bare thresholds")):
            fortnights = [replay[noise] for replay in replays]
            rules = [
                _summary(fortnights, r, level < HEALTHY and r != "P2") for r in ("P0", "P1", "P2")
            ]
            print(f"  {level:.2f} {name:15} {' | '.join(rules)}", flush=True)


if __name__ == "__main__":
    main()
