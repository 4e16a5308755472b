"""Our gate beside the usual rules, on real per-case scores: recall@5 on SQuAD's questions.

Golden sets are drawn at random from the questions, and each is put to the product's own rule.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import stats

from benchmarks.arguments import data_folder
from benchmarks.simulated import Gatekeeper
from benchmarks.squad_runs import squad_recall
from rag_eval_pipeline.stats.significance import Vector

SET_SIZE = 1000
TRIALS = 200
TOLERANCE = 0.03
SMALL_SETS = (50, 200)
HARMLESS, CLEAR_DROP, LARGE_DROP = 0.005, 0.045, 0.08


def plain_rule(before: Vector, after: Vector) -> bool:
    return bool(before.mean() - after.mean() > TOLERANCE * before.mean())


def t_test_rule(before: Vector, after: Vector) -> bool:
    return plain_rule(before, after) and bool(stats.ttest_rel(after, before).pvalue < 0.05)


def measure(before: Vector, after: Vector, trials: int = TRIALS) -> Counter[str]:
    """Counts over the trials: of stops by each rule, of agreement, and of cases used."""
    gate, random, counts = Gatekeeper(), np.random.default_rng(0), Counter[str]()
    for trial in range(trials):
        drawn = random.choice(len(before), SET_SIZE, replace=False)
        old, new = before[drawn], after[drawn]
        for size in SMALL_SETS:
            counts[f"3% rule, {size}"] += plain_rule(old[:size], new[:size])
            counts[f"t-test, {size}"] += t_test_rule(old[:size], new[:size])
        full, fast, used = gate.both_ways(old, new, seed=trial)
        counts.update(full=full != "pass", fast=fast != "pass", agree=fast == full, used=used)
    return counts


def summarise(rows: Sequence[tuple[float, Counter[str]]]) -> None:
    harmless = [counts for change, counts in rows if abs(change) <= HARMLESS]
    drops = [counts for change, counts in rows if change <= -CLEAR_DROP]
    large = [counts for change, counts in rows if change <= -LARGE_DROP]
    agreement = [counts["agree"] / TRIALS for _, counts in rows]
    print(f"--fast agrees with the full verdict: {np.mean(agreement):.2%} of all trials, ", end="")
    print(f"{min(agreement):.1%} on the hardest change.")
    for name, group, worst in (("Harmless changes", harmless, max), ("Drops of 4.5+", drops, min)):
        full, fast = (worst(counts[rule] for counts in group) / TRIALS for rule in ("full", "fast"))
        print(f"{name} stopped, at worst: full {full:.1%}, --fast {fast:.1%}.")
    for name, group in (("harmless changes", harmless), ("drops of 8+", large)):
        used = [counts["used"] / TRIALS / SET_SIZE for counts in group]
        print(f"Cases used on {name}: {np.mean(used):.1%} on average, {max(used):.1%} at worst.")


def judge_noise(scores: Vector, trials: int = 1000) -> None:
    print("\nAn unchanged system on 200 cases, with a noisy judge on both sides.")
    print(f"{'noise':56}{'pass':>8}{'undecided':>11}{'blocked':>9}")
    gate, random = Gatekeeper(), np.random.default_rng(0)
    # A judge's noise is quoted in two ways. Flips of a share f move the mean by sqrt(f(1-f)/n).
    levels = {f"{share:.0%} of the verdicts flip": share for share in (0.01, 0.02)}
    for spread in (0.01, 0.02):
        share = (1 - np.sqrt(1 - 4 * 200 * spread**2)) / 2
        levels[f"the mean has a deviation of {spread:.0%} ({share:.1%} flip)"] = share
    for name, share in levels.items():
        counts = Counter[str]()
        for _ in range(trials):
            truth = random.choice(scores, 200, replace=False)
            old, new = np.abs(truth - (random.random((2, 200)) < share))
            counts[gate.full(old, new)] += 1
        passed, undecided, blocked = (counts[d] / trials for d in ("pass", "undecided", "blocked"))
        print(f"{name:56}{passed:8.1%}{undecided:11.1%}{blocked:9.1%}", flush=True)


def report(scores: dict[str, Vector]) -> None:
    before = scores.pop("baseline")
    print(f"recall@5 is {before.mean():.3f} on {len(before):,} questions; the tolerance is 3%.")
    print(f"Share of {TRIALS} golden sets that are stopped. Ours: {SET_SIZE:,} cases a set.")
    rules = [f"{rule}, {size}" for rule in ("3% rule", "t-test") for size in SMALL_SETS]
    rules += ["full", "fast", "agree"]
    print(f"{'change':20}{'points':>7}{''.join(f'{rule:>14}' for rule in rules)}{'cases':>7}")
    rows = []
    for name, after in sorted(scores.items(), key=lambda item: -item[1].mean()):
        change, counts = float((after - before).mean()), measure(before, after)
        shares = "".join(f"{counts[rule] / TRIALS:14.1%}" for rule in rules)
        print(f"{name:20}{100 * change:+7.1f}{shares}{counts['used'] / TRIALS:7.0f}", flush=True)
        rows.append((change, counts))
    summarise(rows)
    judge_noise(before)


def main() -> None:
    report(squad_recall(data_folder()))


if __name__ == "__main__":
    main()
