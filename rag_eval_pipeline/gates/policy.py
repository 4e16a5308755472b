"""From the `gates` and `metrics` settings to the rules in force."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.runs import CaseResult, sources_shown
from rag_eval_pipeline.domain.scores import FAITHFULNESS, Status
from rag_eval_pipeline.domain.verdicts import Gate
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.summaries import value_of
from rag_eval_pipeline.metrics.table import ABSTENTION, ANSWER_RATE, CITATION_ACCURACY, MetricTable
from rag_eval_pipeline.settings.gates import GateSettings
from rag_eval_pipeline.settings.loading import SettingsFile
from rag_eval_pipeline.settings.project import Settings

_DEFAULTS = {"recall@5": "0.02", "context_chars": "25%", "steps": "25%"}
_DEFAULTS_WITH_ANSWERS = {
    "faithfulness": "3%",
    "context_precision": "3%",
    "context_recall": "3%",
    "correctness": "5%",
}
_REFUSAL_TOLERANCE = "0.03"
_CITATION_TOLERANCE = 0.05


@dataclass(frozen=True)
class Rule:
    metric: Metric
    limits: GateSettings
    sensitivity: float = 1.0
    """The share of a true change that shows in the scores, since the judge errs both ways."""

    def tolerance(self, baseline: float) -> float | None:
        """The loss that is allowed, as it shows in the scores."""
        stated = self.limits.tolerance
        return stated.of(baseline) * self.sensitivity if stated else None


class Policy:
    """What a project measures and what it holds each measure to. Making one checks the settings."""

    reads_answers = True

    def __init__(self, settings: Settings, source: SettingsFile) -> None:
        self.settings = settings
        self.table = MetricTable(settings)
        self._source = source
        self._stated = [self._stated_rule(*item) for item in (settings.gates or {}).items()]
        self._reported = [self._named(name, ("metrics",)) for name in settings.metrics]
        self._reported += [self._named(n, ("custom_metrics", n)) for n in settings.custom_metrics]

    @property
    def id(self) -> str:
        """Changes with every setting that could change a verdict on the same scores."""
        deciding = {"gates", "max_error_rate", "max_outdated", "max_stale"}
        weight = self.settings.golden.verified_weight
        return digest(self.settings.model_dump(mode="json", include=deciding), weight)

    @property
    def metrics(self) -> list[Metric]:
        """All that a run scores: whatever could be gated, and whatever is only reported."""
        gated = self._stated
        if self.settings.gates is None:
            gated = self._defaults(_DEFAULTS | _DEFAULTS_WITH_ANSWERS)
        metrics = [rule.metric for rule in gated] + self._reported
        if any(rule.metric.name == FAITHFULNESS for rule in gated):
            metrics.append(CITATION_ACCURACY)
        if any(metric.of_answer for metric in metrics):
            metrics += [ANSWER_RATE, ABSTENTION]
        return list({metric.name: metric for metric in metrics}.values())

    def rules(self, baseline: Sequence[CaseResult]) -> list[Rule]:
        """The stated or default rules, and those that keep refusing from raising a score."""
        rules = list(self._stated)
        if self.settings.gates is None:
            answers = _applies(ANSWER_RATE, baseline) or _applies(ABSTENTION, baseline)
            defaults = self._defaults(_DEFAULTS | (_DEFAULTS_WITH_ANSWERS if answers else {}))
            # Faithfulness is due even where the baseline refused every question.
            due = FAITHFULNESS if sources_shown(baseline) == "text" else None
            rules = [r for r in defaults if _applies(r.metric, baseline) or r.metric.name == due]
            # A service may have a key of that name, which is read as steps only while it is empty.
            if not any(r.attempt.reply and r.attempt.reply.steps for r in baseline):
                rules = [rule for rule in rules if rule.metric.name != "steps"]
        rules += _citation_rule(rules, baseline)
        of_answer = {rule.limits.severity for rule in rules if rule.metric.of_answer}
        for metric in (ANSWER_RATE, ABSTENTION) if of_answer else ():
            if _applies(metric, baseline) and all(rule.metric != metric for rule in rules):
                severity = "block" if "block" in of_answer else "warn"
                limits = {"tolerance": _REFUSAL_TOLERANCE, "severity": severity}
                rules.append(Rule(metric, GateSettings.model_validate(limits)))
        judge = self.settings.judge
        return [replace(rule, sensitivity=judge.sensitivity(rule.metric.name)) for rule in rules]

    def _defaults(self, tolerances: dict[str, str]) -> list[Rule]:
        return [
            Rule(self.table[name], GateSettings.model_validate({"tolerance": tolerance}))
            for name, tolerance in tolerances.items()
        ]

    def _named(self, name: str, keys: Sequence[str]) -> Metric:
        try:
            metric = self.table[name]
        except UserError as error:
            raise self._source.error(keys, str(error)) from None
        for label, config in self.settings.configs.items():
            if (most := config.most_contexts) and (metric.depth or 0) > most:
                raise self._source.error(
                    keys,
                    f"{metric.name} looks at {metric.depth} contexts, but config '{label}' returns "
                    f"{most}. Raise its top_k, or use @{most}.",
                )
        return metric

    def _stated_rule(self, name: str, limits: GateSettings) -> Rule:
        keys = ("gates", name)
        metric = self._named(name, keys)
        right, wrong = ("floor", "ceiling") if metric.higher_is_better else ("ceiling", "floor")
        if getattr(limits, wrong) is not None:
            better = "higher" if metric.higher_is_better else "lower"
            raise self._source.error(keys, f"{better} is better here, so use `{right}`.")
        if metric.bounded and not 0 <= (getattr(limits, right) or 0) <= 1:
            raise self._source.error(
                keys, f"{metric.name} lies between 0 and 1; so must `{right}`."
            )
        if metric.bounded and limits.tolerance and limits.tolerance.amount >= 1:
            raise self._source.error(
                keys, "no drop can exceed this tolerance. Write 0.03 for 3 points, or 3%."
            )
        return Rule(metric, limits)


class RetrievalPolicy(Policy):
    """The part of a policy that needs no judge and looks at no answer."""

    reads_answers = False

    def __init__(self, whole: Policy) -> None:
        super().__init__(whole.settings, whole._source)

    @property
    def metrics(self) -> list[Metric]:
        # The two rates are not gated here, but they decide which default gates apply.
        own = filter(None, map(self._without_judge, super().metrics))
        return [*own, ANSWER_RATE, ABSTENTION]

    def rules(self, baseline: Sequence[CaseResult]) -> list[Rule]:
        return [
            Rule(metric, rule.limits)
            for rule in super().rules(baseline)
            if (metric := self._without_judge(rule.metric))
        ]

    def _without_judge(self, metric: Metric) -> Metric | None:
        if metric.gate not in (Gate.RETRIEVAL, Gate.BUDGET) or metric.of_answer:
            return None
        if not metric.judge_reads:
            return metric
        # Limits that were set for a model's scores say nothing about scores from labels.
        if metric.from_labels and self.settings.judge.embedded:
            return replace(metric, judge_reads=(), applies=lambda c: bool(c.relevant_evidence))
        return None


def _citation_rule(rules: Sequence[Rule], baseline: Sequence[CaseResult]) -> list[Rule]:
    """Citations are gated as faithfulness is, where the baseline has more than a stray one."""
    limits = {rule.metric.name: rule.limits for rule in rules}
    cites = (value_of(CITATION_ACCURACY, baseline) or 0) > 2 * _CITATION_TOLERANCE
    if not cites or FAITHFULNESS not in limits or CITATION_ACCURACY.name in limits:
        return []
    own = {"tolerance": _CITATION_TOLERANCE, "severity": limits[FAITHFULNESS].severity}
    return [Rule(CITATION_ACCURACY, GateSettings.model_validate(own))]


def _applies(metric: Metric, results: Iterable[CaseResult]) -> bool:
    """A case on which the system failed does not show whether a reply would report a figure."""
    scores = (r.scores.get(metric.name) for r in results if r.attempt.reply or metric.bounded)
    return any(score and score.status is not Status.NOT_APPLICABLE for score in scores)
