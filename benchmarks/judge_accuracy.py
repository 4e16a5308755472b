"""The local judge, and the reading of refusals, against people's labels on the held-out groups.

Names after the data folder choose among the sets.
"""

import sys

import numpy as np

from benchmarks.arguments import data_folder
from benchmarks.labelled_sets import SETS, column, figure, is_tuning, judge, load, workspace
from rag_eval_pipeline.calibration.measuring import Judged
from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.domain.scores import Score
from rag_eval_pipeline.evaluation.judging import Judging
from rag_eval_pipeline.judges.registry import open_judge
from rag_eval_pipeline.metrics.refusals import is_refusal
from rag_eval_pipeline.stats.agreement import by_group
from rag_eval_pipeline.tables.reading import read_table


def measure(name: str) -> None:
    replies = load(name)
    ours = Judged.without_errors(replies, judge([reply.sample for reply in replies]))
    print(
        f"\n{name}: {len(ours.replies)} replies in {len(set(ours.groups))} held-out groups, "
        f"and {len(replies) - len(ours.replies)} judge errors"
    )
    for key in ("auc", "accuracy", "balanced_accuracy", "missed", "false_alarms"):
        print(f"{key:18}{figure(by_group(ours.statistics()[key], ours.groups))}", flush=True)
    if name == "MTRAG":
        theirs = column(name, "ragas_faithfulness")
        ragas = Judged(ours.replies, [Score(value=theirs[r.name] or 0) for r in ours.replies])
        print(f"AUC of RAGAS      {figure(by_group(ragas.statistics()['auc'], ours.groups))}")
        print(f"ours less that    {figure(ours.less(ragas)['auc'], signed=True)}")
    if name == "EVOUNA":
        system_of = column(name, "system")
        systems = np.array([system_of[reply.name] for reply in ours.replies])
        scores = np.array([score.value for score in ours.scores])
        for system in np.unique(systems):
            own = systems == system
            print(f"{system:18}{scores[own].mean():.3f}; people {ours.labels[own].mean():.3f}")


def refusals() -> None:
    rows = read_table(data_folder() / "conversations/mtrag_un.jsonl", ("reference",))
    kinds: dict[str, list[Sample]] = {}
    for row in (row for row in rows if not is_tuning(row.get("group"))):
        said = {"question": row.get("question"), "answer": row.get("reference")}
        sample = Sample(id=row.get("id"), metrics=(), **said)
        kinds.setdefault(f"MTRAG-UN, {row.get('answerability')}", []).append(sample)
    kinds["EVOUNA, correct"] = [reply.sample for reply in load("EVOUNA") if reply.label]
    print("\nHeld-out replies that are read as refusals")
    judging = Judging(workspace(), open_judge(workspace()), {})
    for kind, samples in kinds.items():
        by_grammar = {sample.id for sample in samples if is_refusal(sample.answer or "")}
        found = by_grammar | judging.refusals(samples)
        print(f"{kind:26}{len(found)} of {len(samples)}; by grammar alone, {len(by_grammar)}")


if __name__ == "__main__":
    refusals()
    for chosen in sys.argv[2:] or SETS:
        measure(chosen)
