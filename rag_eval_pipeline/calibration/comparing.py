"""`judge compare`: two judges on the same replies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter
from typing import Literal, cast

import numpy as np
import yaml
from pydantic import JsonValue, TypeAdapter, ValidationError

from rag_eval_pipeline.calibration.calibrating import replies_in
from rag_eval_pipeline.calibration.measuring import Judged, passes, strength
from rag_eval_pipeline.calibration.reading import LabelledReply
from rag_eval_pipeline.calibration.scoring import score_replies
from rag_eval_pipeline.domain.base import SCHEMA_VERSION, Record, digest, explain
from rag_eval_pipeline.domain.calibration import Agreement, Interval
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.scores import Score
from rag_eval_pipeline.domain.spending import Meter, Spending
from rag_eval_pipeline.domain.text import read_text
from rag_eval_pipeline.judges.adapter import JudgeAdapter
from rag_eval_pipeline.judges.registry import AnyJudge
from rag_eval_pipeline.stats import agreement
from rag_eval_pipeline.stats.estimates import Estimate
from rag_eval_pipeline.store.workspace import Workspace


class Figure(Record):
    value: float
    ci: Interval | None


class Contender(Record):
    fingerprint: str
    judge: dict[str, JsonValue]
    errors: int
    seconds: float
    """With loading any model, and without a cache."""
    spending: Spending
    passed: float
    """The share of the answers that it found faithful, or correct."""
    agreement: Agreement | None
    """With people, on the replies that have a label."""


class Comparison(Record):
    format: Literal["rag-eval/comparison"] = "rag-eval/comparison"
    schema_version: int = SCHEMA_VERSION
    metric: str
    n: int
    """The replies that both judges scored. Every figure of agreement is on those."""
    judges: tuple[Contender, Contender]
    between: dict[str, Figure]
    """How far the two agree with each other."""
    differences: dict[str, Figure]
    """The second judge's agreement with people less the first's, with paired intervals."""
    correctness: "Comparison | None" = None
    """Where the file serves both metrics."""


def compare(workspace: Workspace, other: str, path: Path | None = None) -> Comparison:
    """The project's judge, and the one whose settings `other` holds or names the file of."""
    settings = cast(JudgeAdapter, workspace.settings.judge), read_judge_settings(other)
    _, by_metric = replies_in(workspace, path)
    first, *rest = (_compare(workspace, settings, replies) for replies in by_metric.values())
    return first.model_copy(update={"correctness": rest[0]}) if rest else first


def _compare(
    workspace: Workspace, settings: Sequence[JudgeAdapter], replies: list[LabelledReply]
) -> Comparison:
    trials = [_try(workspace, one, replies) for one in settings]
    shared = [n for n in range(len(replies)) if not any(t.scores[n].failed for t in trials)]
    if not shared:
        raise UserError("There is no reply that both judges could score.")
    labelled = [n for n in shared if replies[n].label is not None]
    judged = [Judged([replies[n] for n in labelled], t.at(labelled)) for t in trials]
    first, second = trials
    return Comparison(
        metric=replies[0].sample.metrics[0],
        n=len(shared),
        judges=(first.result(shared, judged[0]), second.result(shared, judged[1])),
        between=_between(first.at(shared), second.at(shared), [replies[n].group for n in shared]),
        differences=_figures(judged[1].less(judged[0])) if labelled else {},
    )


def read_judge_settings(text: str) -> JudgeAdapter:
    """From YAML, or a file of it: a `judge` section, alone or under that key."""
    is_file = ":" not in text or text.endswith((".yaml", ".yml"))
    try:
        settings = yaml.safe_load(read_text(Path(text)) if is_file else text)
        section = settings.get("judge", settings) if isinstance(settings, dict) else settings
        return TypeAdapter[JudgeAdapter](AnyJudge).validate_python(section)
    except (yaml.YAMLError, RecursionError):
        fault = "not valid YAML"
    except ValidationError as error:
        fault = explain(error)
    raise UserError(
        f"Cannot read the other judge's settings: {fault}. Write them as under `judge` in "
        'rag-eval.yaml, such as "{kind: local, threshold: 0.7}", or name a file that holds them.'
    )


@dataclass(frozen=True)
class _Trial:
    """One judge's scores, and what it took to get them."""

    identity: dict[str, JsonValue]
    scores: list[Score]
    seconds: float
    spending: Spending

    def at(self, positions: list[int]) -> list[Score]:
        return [self.scores[position] for position in positions]

    def result(self, shared: list[int], judged: Judged) -> Contender:
        return Contender(
            fingerprint=digest(self.identity),
            judge=self.identity,
            errors=sum(score.failed for score in self.scores),
            seconds=self.seconds,
            spending=self.spending,
            passed=sum(map(passes, self.at(shared))) / len(shared),
            agreement=judged.agreement() if judged.replies else None,
        )


def _try(workspace: Workspace, settings: JudgeAdapter, replies: list[LabelledReply]) -> _Trial:
    """It has a meter of its own, and what it spends is then charged to the command's."""
    cap, spent = workspace.meter.max_cost, workspace.meter.total.cost_usd or 0
    own = replace(workspace, meter=Meter(None if cap is None else max(0, cap - spent)))
    judge, start = settings.open(own), perf_counter()
    try:
        scores = score_replies(own, judge, [reply.sample for reply in replies], fresh=True)
    finally:
        for role, spending in own.meter.spent.items():
            workspace.meter.record(role, spending)
    return _Trial(judge.identity(), scores, perf_counter() - start, own.meter.total)


def _between(first: list[Score], second: list[Score], groups: list[str]) -> dict[str, Figure]:
    a, b = (np.array([passes(score) for score in scores]) for scores in (first, second))
    x, y = (np.array([strength(score) for score in scores]) for scores in (first, second))
    return _figures(
        {
            "same_verdict": agreement.by_group(lambda r: agreement.share(a[r] == b[r]), groups),
            "kappa": agreement.by_group(lambda r: agreement.kappa(a[r], b[r]), groups),
            "spearman": agreement.by_group(lambda r: agreement.spearman(x[r], y[r]), groups),
        }
    )


def _figures(estimates: dict[str, Estimate | None]) -> dict[str, Figure]:
    return {name: Figure(value=e.value, ci=e.ci) for name, e in estimates.items() if e}
