"""Checks by type of case, with seven types: false alarms, collapses, and what `--fast` sees."""

from collections import Counter

import numpy as np

from benchmarks.simulated import Gatekeeper
from rag_eval_pipeline.domain.verdicts import ALL_CASES
from rag_eval_pipeline.stats.significance import ALPHA, Vector

TRIALS = 600
FAST_TRIALS = 100
SHARES = {"factual": 8, "multi_hop": 3, "paraphrase": 3, "negation": 2, "identifier": 2}
SHARES |= {"adversarial": 1, "custom": 1}
TYPES = [name for name, twentieths in SHARES.items() for _ in range(twentieths)]
WEIGHTS = (3.0, 1, 1, 1, 1, 1, 1)


def noisy(random: np.random.Generator, size: int, noise: str) -> Vector:
    """Two runs of one system."""
    if noise == "continuous":
        truth = random.beta(8, 2, size)
        return np.clip(truth + random.normal(0, 0.15, (2, size)), 0, 1)
    flips = random.random((2, size)) < float(noise.removesuffix("% flip")) / 100
    return np.asarray((random.random(size) < 0.9) ^ flips, float)


def false_alarms(size: int, noise: str, trials: int = TRIALS) -> tuple[float, float]:
    """How often some type blocks a harmless change; and how often it would, uncorrected."""
    gate, random = Gatekeeper(types=TYPES, weights=WEIGHTS), np.random.default_rng(0)
    ours = uncorrected = 0
    for _ in range(trials):
        checks = [c for c in gate.checks(*noisy(random, size, noise)) if c.slice != ALL_CASES]
        ours += any(check.decision == "blocked" for check in checks)
        # Holm multiplies the smallest p-value by their number.
        least = min(checks, key=lambda check: check.p_value or 0)
        uncorrected += bool(least.cases_needed or least.decision == "blocked") and (
            (least.p_value or 0) / len(checks) < ALPHA
        )
    return ours / trials, uncorrected / trials


def collapse(lost: float) -> Counter[str]:
    """1,000 cases, of which 50 are adversarial; those alone lose this share."""
    gate = Gatekeeper({"tolerance": 0.06}, TYPES, WEIGHTS)
    random, counts = np.random.default_rng(0), Counter[str]()
    adversarial = np.resize(np.array(TYPES) == "adversarial", 1000)
    for trial in range(FAST_TRIALS):
        before, after = noisy(random, 1000, "1% flip")
        after[adversarial & (random.random(1000) < lost)] = 0
        full, fast, used = gate.both_ways(before, after, seed=trial)
        counts.update(full=full == "blocked", agree=fast == full, used=used)
    return counts


def main() -> None:
    print(f"Harmless changes that a check on one type blocks, in {TRIALS} trials a row.")
    print(f"{'cases':>6}  {'noise':12}{'ours':>8}{'uncorrected':>13}")
    for size in (200, 1000):
        for noise in ("2% flip", "15% flip", "continuous"):
            ours, uncorrected = false_alarms(size, noise)
            print(f"{size:6}  {noise:12}{ours:8.1%}{uncorrected:13.1%}", flush=True)
    print(f"\nOne type of 50 cases in 1,000 fails while the mean holds, in {FAST_TRIALS} trials.")
    print(f"{'lost':>6}{'blocked':>9}{'--fast agrees':>15}{'cases':>7}")
    for lost in (0, 0.25, 0.5, 1):
        blocked, agree, used = (n / FAST_TRIALS for n in collapse(lost).values())
        print(f"{lost:6.0%}{blocked:9.1%}{agree:15.1%}{used:7.0f}", flush=True)


if __name__ == "__main__":
    main()
