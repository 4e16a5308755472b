"""The local judge beside word overlap, against people's labels on the held-out groups."""

from collections.abc import Sequence

import numpy as np

from benchmarks.labelled_sets import SETS, figure, judge, load
from rag_eval_pipeline.calibration.measuring import Judged
from rag_eval_pipeline.calibration.reading import LabelledReply
from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.domain.scores import Claim, Score
from rag_eval_pipeline.search.terms import term_splitter
from rag_eval_pipeline.stats.agreement import balanced_accuracy, by_group
from rag_eval_pipeline.text.sentences import sentences


def overlap(sample: Sample) -> float:
    """The share of its words that the contexts hold, for the answer's worst sentence."""
    terms = term_splitter()
    known = set(terms(" ".join(sample.contexts)))
    bags = [set(terms(sentence)) for sentence in sentences(sample.answer or "")]
    return min((len(bag & known) / len(bag) for bag in bags if bag), default=0.0)


def by_overlap(replies: Sequence[LabelledReply], tuning: Sequence[LabelledReply]) -> list[Score]:
    """It gets the best threshold for each set, where the judge has one for all."""
    faithful = np.array([bool(reply.label) for reply in tuning])
    shares = np.array([overlap(reply.sample) for reply in tuning])
    threshold = max(np.unique(shares), key=lambda t: balanced_accuracy(faithful, shares >= t) or 0)
    return [
        Score.from_claims((Claim(text="", supported=share >= threshold, probability=share),))
        for share in (overlap(reply.sample) for reply in replies)
    ]


def main() -> None:
    for name in SETS:
        replies = load(name)
        scores = judge([reply.sample for reply in replies])
        ours = Judged.without_errors(replies, scores)
        peer = Judged(ours.replies, by_overlap(ours.replies, load(name, tuning=True)))
        print(
            f"\n{name}: {len(ours.replies)} replies in {len(set(ours.groups))} held-out groups, "
            f"and {len(replies) - len(ours.replies)} judge errors"
        )
        print(f"{'':18}{'local judge':28}{'word overlap':28}paired difference")
        differences = ours.less(peer)
        for key in ("auc", "balanced_accuracy", "missed", "false_alarms", "length_bias"):
            cells = [figure(by_group(one.statistics()[key], one.groups)) for one in (ours, peer)]
            print(f"{key:18}{cells[0]:28}{cells[1]:28}{figure(differences[key], signed=True)}")


if __name__ == "__main__":
    main()
