"""Tables about judges."""

from collections.abc import Callable, Mapping

from pydantic import JsonValue

from rag_eval_pipeline.calibration.comparing import Comparison, Contender
from rag_eval_pipeline.domain.calibration import LABELS, Agreement, Calibration
from rag_eval_pipeline.domain.figures import interval, shortened, show
from rag_eval_pipeline.report.table import Rows, columns

_FIGURES = {
    "auc": "AUC",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "kappa": "kappa",
    "spearman": "Spearman",
    "missed": "{bad} answers passed",
    "false_alarms": "{good} answers failed",
    "length_bias": "bias toward long answers",
}
_EXCERPT = 160


def judge_name(identity: Mapping[str, JsonValue]) -> str:
    return " ".join(str(identity[key]) for key in ("kind", "model") if key in identity) or "judge"


@columns("figure", "value", "95% interval")
def agreement_table(found: Agreement) -> Rows:
    for name in _FIGURES:
        yield _title(name, found.metric), show(getattr(found, name)), interval(found.ci.get(name))


@columns("reply", "people say", "judge's score", "question", "weakest claim")
def disagreements_table(calibration: Calibration) -> Rows:
    for d in calibration.disagreements:
        question, claim = shortened(d.question, _EXCERPT), shortened(d.claim, _EXCERPT)
        yield d.id, LABELS[calibration.metric][not d.faithful], show(d.score), question, claim


@columns("", "A", "B", "B - A", "95% interval")
def comparison_table(comparison: Comparison) -> Rows:
    def row(title: str, cell: Callable[[Contender], str]) -> tuple[str, ...]:
        return (title, *map(cell, comparison.judges), "", "")

    for name, difference in comparison.differences.items():
        values = (show(getattr(judge.agreement, name)) for judge in comparison.judges)
        change = show(difference.value, signed=True), interval(difference.ci, signed=True)
        yield _title(name, comparison.metric), *values, *change
    yield row(f"answers found {LABELS[comparison.metric].good}", lambda j: show(j.passed))
    yield row("judge errors", lambda j: str(j.errors))
    yield row("seconds", lambda j: f"{j.seconds:.1f}")
    yield row("calls to an endpoint", lambda j: str(j.spending.calls))
    yield row("tokens", lambda j: f"{j.spending.input_tokens + j.spending.output_tokens:,}")
    yield row("cost in USD", lambda j: _cost(j.spending.cost_usd))


@columns("A against B", "value", "95% interval")
def between_table(comparison: Comparison) -> Rows:
    titles = {"same_verdict": "same verdict", **_FIGURES}
    for name, f in comparison.between.items():
        yield titles[name], show(f.value), interval(f.ci)


def _title(figure: str, metric: str) -> str:
    return _FIGURES[figure].format(**LABELS[metric]._asdict())


def _cost(dollars: float | None) -> str:
    return "no price set" if dollars is None else f"{dollars:.4f}"
