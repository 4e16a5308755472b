"""The corrected rate of faithful answers beside labels alone, resampling held-out LFQA."""

import numpy as np

from benchmarks.labelled_sets import judge, load
from rag_eval_pipeline.calibration.measuring import passes, strength
from rag_eval_pipeline.stats.prediction import labelled_rate, powered_rate

_TRIALS = 5000


def main() -> None:
    replies = load("LFQA")
    scores = judge([reply.sample for reply in replies])
    labels = [bool(reply.label) for reply in replies]
    ranks, truth = [strength(score) for score in scores], np.mean(labels)
    print(
        f"{len(labels)} replies: people find {truth:.1%} faithful, "
        f"the judge {np.mean([passes(score) for score in scores]):.1%}"
    )
    random = np.random.default_rng(0)
    for size in (100, 50):
        corrected, alone = [], []
        for _ in range(_TRIALS):
            drawn = random.choice(len(labels), size, replace=False)
            said = [labels[row] for row in drawn]
            corrected.append(powered_rate(said, [ranks[row] for row in drawn], ranks).ci)
            alone.append(labelled_rate(said, len(labels)).ci)
        widths = []
        for title, intervals in (("corrected", corrected), ("labels alone", alone)):
            low, high = np.array(intervals).T
            widths.append(np.mean(high - low))
            covers = np.mean((low <= truth) & (truth <= high))
            print(f"{size} labels, {title:12}: covers in {covers:.1%}, mean width {widths[-1]:.3f}")
        print(f"{size} labels: {1 - widths[0] / widths[1]:.1%} narrower over {_TRIALS:,} trials")


if __name__ == "__main__":
    main()
