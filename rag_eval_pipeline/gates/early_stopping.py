"""Whether the cases seen so far already give the verdict of the whole set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.runs import CaseResult, Run
from rag_eval_pipeline.domain.scores import Status
from rag_eval_pipeline.domain.verdicts import Decision
from rag_eval_pipeline.gates.comparison import flawless_tolerance
from rag_eval_pipeline.gates.pairs import Pairs, pair_flawless, pair_up
from rag_eval_pipeline.gates.policy import Policy, Rule
from rag_eval_pipeline.gates.rule import decide, run_gate
from rag_eval_pipeline.gates.sample import GrowingSample
from rag_eval_pipeline.gates.slices import slices
from rag_eval_pipeline.metrics.summaries import value_of
from rag_eval_pipeline.stats.estimates import Z, effective_size
from rag_eval_pipeline.stats.sampling import Projection, forecast
from rag_eval_pipeline.stats.significance import ALPHA, ROUNDING, critical_z

# In standard errors. A type blocks only on strong evidence, so less is needed to clear one.
_CLEAR = 2.5
_CLEAR_FOR_A_TYPE = 1.1


def next_cases(
    policy: Policy, baseline: Run, sample: GrowingSample, results: Sequence[CaseResult]
) -> list[Case]:
    """The cases to evaluate after `results`; none once the whole set's verdict is clear.

    Only a pass or a block can be clear early. What is undecided takes every case.
    """
    if not results or not sample.unfinished:
        return sample.draw(sample.unfinished)
    seen = sample.scaled_up(results)
    decision, doubts = _Outlook(policy, baseline.results, seen, sample).decide()
    # What is reported is the plain rule on the cases seen, so that must say the same.
    so_far = baseline.model_copy(update={"results": seen})
    if decision and decide(run_gate(policy, baseline, so_far))[0] == decision:
        return []
    return sample.draw(doubts & sample.unfinished or sample.unfinished)


Prospect = tuple[Decision | None, Sequence[str]]
"""What one check will say of the whole set, if that is clear, and the cases that it rests on."""


@dataclass(frozen=True)
class _Outlook:
    policy: Policy
    baseline: Sequence[CaseResult]
    seen: Sequence[CaseResult]
    sample: GrowingSample

    def decide(self) -> tuple[Decision | None, set[str]]:
        """The whole set's verdict if it is clear, and the types of which more cases would help."""
        prospects = list(self._prospects())
        if any(decision == "blocked" for decision, _ in prospects):
            return "blocked", set()
        doubtful = [case_ids for decision, case_ids in prospects if decision is None]
        in_doubt = set().union(*doubtful)
        types = {result.type for result in self.seen if result.case_id in in_doubt}
        return None if doubtful else "pass", types

    def _prospects(self) -> Iterator[Prospect]:
        settings = self.policy.settings
        rules = [r for r in self.policy.rules(self.baseline) if r.limits.severity == "block"]
        for rule in rules:
            name = rule.metric.name
            due = [r for r in self.seen if r.scores[name].status is not Status.NOT_APPLICABLE]
            yield self._rare(due, [r.scores[name].failed for r in due], settings.max_error_rate)
            pairs = pair_up(rule.metric, self.baseline, self.seen)
            yield self._overall(rule, pairs) if pairs else None, pairs.case_ids
            if pairs and rule.metric.dilutes and rule.limits.tolerance:
                yield self._flawless(rule), pairs.case_ids
        labelled = [result for result in self.seen if result.findings]
        yield self._rare(labelled, [r.outdated for r in labelled], settings.max_outdated)
        family = slices(rules, self.baseline, self.seen)
        for rule, _, pairs in family:
            yield self._one_type(rule, pairs, critical_z(ALPHA / len(family))), pairs.case_ids

    def _overall(self, rule: Rule, pairs: Pairs) -> Decision | None:
        loss, limits, metric = self._loss(pairs), rule.limits, rule.metric
        whole = value_of(metric, self.baseline) or 0.0
        # How far past each limit the whole set will be, at best and at worst.
        excesses = []
        if (tolerance := rule.tolerance(whole)) is not None:
            excess = loss.value - tolerance
            excesses.append((excess, excess + (Z * loss.error if limits.strict else 0)))
        if (bound := limits.floor if metric.higher_is_better else limits.ceiling) is not None:
            excess = pairs.loss_sign * (whole - bound) + loss.value
            excesses.append((excess, excess))
        margin = _CLEAR * loss.doubt
        if any(best - margin > ROUNDING for best, _ in excesses):
            return "blocked"
        return "pass" if all(worst + margin <= ROUNDING for _, worst in excesses) else None

    def _flawless(self, rule: Rule) -> Decision | None:
        pairs = pair_flawless(rule.metric, self.baseline, self.seen)
        loss, tolerance = self._loss(pairs), flawless_tolerance(rule, pairs.baseline)
        if loss.value - _CLEAR * loss.doubt > max(tolerance, Z * loss.error):
            return "blocked"
        return "pass" if loss.value + _CLEAR * loss.doubt <= tolerance + ROUNDING else None

    def _one_type(self, rule: Rule, pairs: Pairs, z: float) -> Decision | None:
        loss, unseen = self._loss(pairs), self.sample.unseen(pairs.case_ids)
        tolerance = rule.tolerance(pairs.baseline) or 0.0
        if loss.value - _CLEAR * loss.doubt > max(tolerance, z * loss.error):
            return "blocked"
        # Cases that failed unseen would add to the type's variance as well as to its loss.
        hidden = _CLEAR_FOR_A_TYPE * loss.doubt
        size = effective_size(pairs.weights) / (1 - float(unseen.mean()))
        blocks_from = max(tolerance, z * sqrt(loss.error**2 + hidden / size))
        return "pass" if not unseen.any() or loss.value + hidden <= blocks_from else None

    def _loss(self, pairs: Pairs) -> Projection:
        metric, unseen = pairs.metric, self.sample.unseen(pairs.case_ids)
        if metric.percentile is not None:
            change, left = pairs.change(), float(unseen.mean())
            doubt, error = change.error * sqrt(left), change.error * sqrt(1 - left)
            return Projection(pairs.loss_sign * change.value, doubt, error)
        reach = 1.0 if metric.bounded else abs(pairs.baseline)
        return forecast(pairs.losses, pairs.weights, unseen, reach)

    def _rare(self, results: Sequence[CaseResult], flags: Sequence[bool], limit: float) -> Prospect:
        """Whether the share of flagged cases will stay within a coverage limit."""
        if not (case_ids := [result.case_id for result in results]):
            return "pass", ()
        unseen = self.sample.unseen(case_ids)
        share = forecast(np.array(flags, float), 1 / (1 - unseen), unseen, 1.0)
        return "pass" if share.value + _CLEAR * share.doubt <= limit + ROUNDING else None, case_ids
