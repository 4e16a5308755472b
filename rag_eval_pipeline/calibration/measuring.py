"""From a judge's scores and people's labels to figures of agreement, and warnings."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rag_eval_pipeline.calibration.reading import LabelledReply
from rag_eval_pipeline.domain.calibration import LABELS, Agreement, Disagreement
from rag_eval_pipeline.domain.scores import Score
from rag_eval_pipeline.stats import agreement
from rag_eval_pipeline.stats.agreement import Rows, by_group
from rag_eval_pipeline.stats.estimates import Estimate
from rag_eval_pipeline.stats.significance import ROUNDING, Vector

GATE_WORTHY = 0.75
_NOTABLE_BIAS = 0.1
_FEW_OF_A_KIND = 10

Statistic = Callable[[Rows], float | None]


def strength(score: Score) -> float:
    """What an answer is ranked by: the chance that all its claims hold, else the score itself."""
    chances = [claim.probability for claim in score.claims if claim.probability is not None]
    return (
        math.prod(chances) if chances and len(chances) == len(score.claims) else score.value or 0.0
    )


def passes(score: Score) -> bool:
    """An answer is faithful when all of it is."""
    return score.value is not None and score.value > 1 - ROUNDING


@dataclass(frozen=True)
class Judged:
    """Labelled replies, with one judge's score for each."""

    replies: Sequence[LabelledReply]
    scores: Sequence[Score]

    @classmethod
    def without_errors(cls, replies: Sequence[LabelledReply], scores: Sequence[Score]) -> "Judged":
        kept = [n for n, score in enumerate(scores) if not score.failed]
        return cls([replies[n] for n in kept], [scores[n] for n in kept])

    @property
    def groups(self) -> list[str]:
        return [reply.group for reply in self.replies]

    @property
    def labels(self) -> Vector:
        return np.array([reply.label for reply in self.replies], float)

    @property
    def faithful(self) -> agreement.Flags:
        """Of grades, those in the upper half of the range that they span."""
        low, high = float(self.labels.min()), float(self.labels.max())
        return np.asarray(self.labels > ((low + high) / 2 if low < high else 0), bool)

    def statistics(self) -> dict[str, Statistic]:
        labels, faithful = self.labels, self.faithful
        ranks = np.array([strength(score) for score in self.scores])
        passed = np.array([passes(score) for score in self.scores])
        lengths = np.array([len(reply.sample.answer or "") for reply in self.replies], float)
        graded = len(set(labels)) > 2
        strata = (
            np.digitize(labels, np.quantile(labels, [0.2, 0.4, 0.6, 0.8])) if graded else labels
        )
        return {
            "auc": lambda r: agreement.auc(faithful[r], ranks[r]),
            "accuracy": lambda r: agreement.share(faithful[r] == passed[r]),
            "balanced_accuracy": lambda r: agreement.balanced_accuracy(faithful[r], passed[r]),
            "kappa": lambda r: agreement.kappa(faithful[r], passed[r]),
            "spearman": lambda r: agreement.spearman(labels[r], ranks[r]),
            "missed": lambda r: agreement.share(passed[r][~faithful[r]]),
            "false_alarms": lambda r: agreement.share(~passed[r][faithful[r]]),
            "length_bias": lambda r: agreement.spearman_within(lengths[r], ranks[r], strata[r]),
        }

    def agreement(self) -> Agreement:
        found = {name: by_group(how, self.groups) for name, how in self.statistics().items()}
        return Agreement(
            metric=self.replies[0].sample.metrics[0],
            n=len(self.replies),
            groups=len(set(self.groups)),
            graded=len(set(self.labels)) > 2,
            ci={name: figure.ci for name, figure in found.items() if figure and figure.ci},
            **{name: figure.value if figure else None for name, figure in found.items()},
        )

    def less(self, other: "Judged") -> dict[str, Estimate | None]:
        """Each figure less that of another judge on the same replies, with a paired interval."""

        def difference(ours: Statistic, theirs: Statistic) -> Statistic:
            def statistic(rows: Rows) -> float | None:
                a, b = ours(rows), theirs(rows)
                return None if a is None or b is None else a - b

            return statistic

        ours, theirs = self.statistics(), other.statistics()
        return {name: by_group(difference(ours[name], theirs[name]), self.groups) for name in ours}

    def disagreements(self, count: int = 10) -> tuple[Disagreement, ...]:
        """The judge's surest mistakes. Half the places are kept for answers that it let through."""
        wrong = [
            Disagreement(
                id=reply.name,
                faithful=faithful,
                score=strength(score),
                question=reply.sample.question,
                claim=_weakest(score) or reply.sample.answer or "",
            )
            for reply, score, faithful in zip(
                self.replies, self.scores, self.faithful.tolist(), strict=True
            )
            if passes(score) != faithful
        ]
        missed = sorted((d for d in wrong if not d.faithful), key=lambda d: -d.score)
        alarms = sorted((d for d in wrong if d.faithful), key=lambda d: d.score)
        return tuple([*missed[: max(count // 2, count - len(alarms))], *alarms][:count])


def warnings_on(found: Agreement, faithful: int) -> list[str]:
    """Why the judge should not be gated on, or not on this evidence."""
    name, field = ("Spearman", "spearman") if found.graded else ("AUC", "auc")
    value, ci = getattr(found, field), found.ci.get(field)
    rarer, kind = min(zip((faithful, found.n - faithful), LABELS[found.metric], strict=True))
    warnings = []
    if rarer and (value or 0) < GATE_WORTHY:
        warnings.append(
            f"Agreement is too weak to gate on: {name} {value or 0:.3f} is under {GATE_WORTHY}."
        )
    elif ci and ci[0] < GATE_WORTHY:
        warnings.append(
            f"Its {name} may be as low as {ci[0]:.2f}; {GATE_WORTHY} is needed to gate."
        )
    if rarer < _FEW_OF_A_KIND:
        warnings.append(f"The labels call {rarer} of the answers {kind}, too few to measure it.")
    low, high = found.ci.get("length_bias", (0, 0))
    if (bias := found.length_bias) and abs(bias) >= _NOTABLE_BIAS and low * high > 0:
        warnings.append(
            f"It favours {'long' if bias > 0 else 'short'} answers ({bias:+.2f}), "
            "so a change in length can move its scores."
        )
    return warnings


def _weakest(score: Score) -> str | None:
    ranked = sorted(score.claims, key=lambda claim: (claim.supported, claim.probability or 0))
    return ranked[0].text if ranked else None
