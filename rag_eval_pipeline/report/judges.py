"""Tables about judges."""

from collections.abc import Callable, Mapping

from pydantic import JsonValue

from rag_eval_pipeline.calibration.comparing import Comparison, Contender
from rag_eval_pipeline.domain.calibration import Agreement, Calibration
from rag_eval_pipeline.domain.figures import interval, show
from rag_eval_pipeline.report.table import Table, shortened

_FIGURES = {
    "auc": "AUC",
    "balanced_accuracy": "balanced accuracy",
    "kappa": "kappa",
    "spearman": "Spearman",
    "missed": "unfaithful answers passed",
    "false_alarms": "faithful answers failed",
    "length_bias": "bias toward long answers",
}
_EXCERPT = 160


def judge_name(identity: Mapping[str, JsonValue]) -> str:
    return " ".join(str(identity[key]) for key in ("kind", "model") if key in identity) or "judge"


def agreement_table(found: Agreement) -> Table:
    return Table(
        ("figure", "value", "95% interval"),
        [
            (title, show(getattr(found, name)), interval(found.ci.get(name)))
            for name, title in _FIGURES.items()
        ],
    )


def disagreements_table(calibration: Calibration) -> Table:
    return Table(
        ("reply", "people say", "judge's score", "question", "weakest claim"),
        [
            (
                d.id,
                "faithful" if d.faithful else "unfaithful",
                show(d.score),
                shortened(d.question, _EXCERPT),
                shortened(d.claim, _EXCERPT),
            )
            for d in calibration.disagreements
        ],
    )


def comparison_table(comparison: Comparison) -> Table:
    def row(title: str, cell: Callable[[Contender], str]) -> tuple[str, ...]:
        return (title, *map(cell, comparison.judges), "", "")

    against_people = [
        (
            _FIGURES[name],
            *(show(getattr(judge.agreement, name)) for judge in comparison.judges),
            show(difference.value, signed=True),
            interval(difference.ci, signed=True),
        )
        for name, difference in comparison.differences.items()
    ]
    return Table(
        ("", "A", "B", "B - A", "95% interval"),
        [
            *against_people,
            row("answers found faithful", lambda j: show(j.passed)),
            row("judge errors", lambda j: str(j.errors)),
            row("seconds", lambda j: f"{j.seconds:.1f}"),
            row("calls to an endpoint", lambda j: str(j.spending.calls)),
            row("tokens", lambda j: f"{j.spending.input_tokens + j.spending.output_tokens:,}"),
            row("cost in USD", lambda j: _cost(j.spending.cost_usd)),
        ],
    )


def between_table(comparison: Comparison) -> Table:
    titles = {"same_verdict": "same verdict", **_FIGURES}
    return Table(
        ("A against B", "value", "95% interval"),
        [(titles[name], show(f.value), interval(f.ci)) for name, f in comparison.between.items()],
    )


def _cost(dollars: float | None) -> str:
    return "no price set" if dollars is None else f"{dollars:.4f}"
