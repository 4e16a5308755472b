"""The local judge, and the reading of refusals, against people's labels on the held-out groups.

Names after the data folder choose among the sets.
"""

import sys

import numpy as np

from benchmarks.arguments import data_folder
from benchmarks.labelled_sets import SETS, column, figure, is_tuning, judge, load
from rag_eval_pipeline.calibration.measuring import Judged
from rag_eval_pipeline.domain.scores import Score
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
    found: dict[str, list[bool]] = {}
    for row in (row for row in rows if not is_tuning(row.get("group"))):
        found.setdefault(row.get("answerability"), []).append(is_refusal(row.get("reference")))
    print("\nMTRAG-UN's held-out replies that are read as refusals")
    for kind, flags in found.items():
        print(f"{kind:18}{sum(flags)} of {len(flags)}")


if __name__ == "__main__":
    refusals()
    for chosen in sys.argv[2:] or SETS:
        measure(chosen)
