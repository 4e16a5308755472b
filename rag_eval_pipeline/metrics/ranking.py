"""Rank metrics, as trec_eval defines them, from where each piece of evidence was found.

One context can hold several pieces, which trec_eval never meets. For `map` and `ndcg` these take
the ranks that follow it, so that one context holding everything scores 1 and nothing scores more.
"""

from collections.abc import Iterable, Sequence
from math import log2

from rag_eval_pipeline.domain.scores import Finding

Findings = Sequence[Finding]


def recall(findings: Findings, k: int | None = None) -> float:
    return len(_ranks(findings, k)) / len(findings)


def precision(findings: Findings, k: int) -> float:
    return len(set(_ranks(findings, k))) / k


def hit(findings: Findings, k: int) -> float:
    return float(bool(_ranks(findings, k)))


def reciprocal_rank(findings: Findings) -> float:
    ranks = _ranks(findings)
    return 1 / min(ranks) if ranks else 0.0


def average_precision(findings: Findings) -> float:
    return _precision_sum(rank for rank, _ in _one_a_rank(findings)) / len(findings)


def ndcg(findings: Findings, k: int) -> float:
    ideal = enumerate(sorted((finding.grade for finding in findings), reverse=True), 1)
    return _gain(_one_a_rank(findings), k) / _gain(ideal, k)


def context_precision(findings: Findings) -> float:
    """Average precision, where a context is useful if it is part of evidence that was found."""
    return precision_at_useful({r for item in findings if item.rank for r in item.sources})


def precision_at_useful(ranks: Iterable[int]) -> float:
    """The mean of the precision at each useful rank, counted from 1; 0 if there is none."""
    ordered = sorted(ranks)
    return _precision_sum(ordered) / len(ordered) if ordered else 0.0


def _ranks(findings: Findings, k: int | None = None) -> list[int]:
    return [item.rank for item in findings if item.rank and (k is None or item.rank <= k)]


def _one_a_rank(findings: Findings) -> list[tuple[int, int]]:
    """The rank and grade of each piece that was found, with no rank used twice."""
    placed: list[tuple[int, int]] = []
    for rank, negated in sorted((item.rank, -item.grade) for item in findings if item.rank):
        placed.append((max(rank, placed[-1][0] + 1) if placed else rank, -negated))
    return placed


def _precision_sum(ranks: Iterable[int]) -> float:
    return sum(found / rank for found, rank in enumerate(ranks, 1))


def _gain(graded: Iterable[tuple[int, int]], k: int) -> float:
    return sum(grade / log2(rank + 1) for rank, grade in graded if rank <= k)
