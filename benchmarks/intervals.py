"""How often our 95% intervals cover the truth, and how wide they are beside the t interval."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from rag_eval_pipeline.stats.estimates import difference
from rag_eval_pipeline.stats.significance import Vector

CASES = 200
TRIALS = 4000

Sizes = Callable[[np.random.Generator], Vector]


@dataclass(frozen=True)
class Shape:
    """A share of the cases differ, each by an amount drawn from `sizes`, whose mean is `mean`."""

    name: str
    share: float
    sizes: Sizes
    mean: float


def shapes() -> Iterator[Shape]:
    kinds: list[tuple[str, Sizes, float]] = [
        ("pass/fail, all down", lambda r: -np.ones(CASES), -1),
        ("pass/fail, 2 in 3 down", lambda r: r.choice([-1.0, -1.0, 1.0], CASES), -1 / 3),
        ("continuous, all down", lambda r: -r.beta(1, 4, CASES), -0.2),
        ("small noise", lambda r: r.normal(-0.01, 0.05, CASES), -0.01),
    ]
    for name, sizes, mean in kinds:
        for share in (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.6):
            yield Shape(name, share, sizes, mean)
    for name, sizes, mean in kinds[1:]:
        yield Shape(name, 1, sizes, mean)


def t_interval(differences: Vector, weights: Vector) -> tuple[float, float]:
    """With equal weights, the textbook interval; otherwise with the weighted mean's error."""
    n, mean = len(weights), np.average(differences, weights=weights)
    error = np.sqrt(np.sum((weights * (differences - mean)) ** 2) * n / (n - 1)) / weights.sum()
    margin = stdtrit(n - 1, 0.975) * error
    return mean - margin, mean + margin


def measure(shape: Shape, weighted: bool, trials: int = TRIALS) -> tuple[float, float, float]:
    """Our coverage, the t interval's, and our greatest width over its where a fifth differ."""
    random, truth = np.random.default_rng(0), shape.share * shape.mean
    weights = np.where(np.arange(CASES) < 0.15 * CASES, 3.0 if weighted else 1.0, 1.0)
    ours = theirs = 0
    widest = 0.0
    for _ in range(trials):
        moves = shape.sizes(random) * (random.random(CASES) < shape.share)
        ci = difference(np.maximum(-moves, 0), np.maximum(moves, 0), weights, bounded=True).ci
        assert ci is not None
        low, high = t_interval(moves, weights)
        ours += ci[0] <= truth <= ci[1]
        theirs += low <= truth <= high
        if np.count_nonzero(moves) >= CASES / 5:
            widest = max(widest, (ci[1] - ci[0]) / (high - low))
    return ours / trials, theirs / trials, widest


def main() -> None:
    print(f"{CASES} cases, {TRIALS} trials a row. Weighted: 15% of the cases weigh 3.")
    print(f"{'differences':24}{'differ':>8}{'weights':>10}{'ours':>8}{'t':>8}{'width / t':>11}")
    rows = []
    for shape in shapes():
        for weighted in (False, True):
            rows.append(measure(shape, weighted))
            ours, theirs, widest = rows[-1]
            weights, width = "weighted" if weighted else "equal", f"{widest:.3f}" if widest else "-"
            print(
                f"{shape.name:24}{shape.share:8.1%}{weights:>10}{ours:8.1%}{theirs:8.1%}{width:>11}"
            )
    ours_all, theirs_all, widths = zip(*rows, strict=True)
    print(f"Lowest coverage: ours {min(ours_all):.1%}, t {min(theirs_all):.1%}.")
    print(f"Widest in any trial where a fifth or more differ: {max(widths):.3f} times t.")


if __name__ == "__main__":
    main()
