"""Live answers for people to label, so that the judge is measured on real traffic."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from rag_eval_pipeline.calibration.labels import Drawn, draw, read_labels
from rag_eval_pipeline.domain.scores import FAITHFULNESS
from rag_eval_pipeline.production.masking import mask
from rag_eval_pipeline.production.scoring import readable, sample_of
from rag_eval_pipeline.store import trace_lists
from rag_eval_pipeline.store.traces import load_traces
from rag_eval_pipeline.store.workspace import Workspace


def draw_for_calibration(workspace: Workspace, at: datetime) -> Sequence[Drawn]:
    """Put random, masked answers of the month before `at` up for labelling, once."""
    until = at.replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    since, size = (
        (until - timedelta(days=1)).replace(day=1),
        workspace.settings.traffic.calibration_size,
    )
    source, store = f"production {since:%Y-%m}", workspace.store
    if drawn := [line for line in read_labels(workspace) if line.source == source]:
        return drawn
    traces = load_traces(store, trace_lists.random_answers(store, since, until, 4 * size))
    replies = [
        sample_of(trace, (FAITHFULNESS,)).model_copy(
            update={
                "question": mask(trace.question),
                "answer": mask(trace.answer or ""),
                "contexts": tuple(map(mask, trace.passages)),
            }
        )
        for trace in filter(readable, traces)
    ]
    return draw(workspace, source, replies, size) if replies else []
