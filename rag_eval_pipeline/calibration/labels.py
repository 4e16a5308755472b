"""`labels.jsonl`: random samples of replies, and what people said of each.

A line never holds a judge's score, so whoever labels from it is blind to the judge.
"""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from rag_eval_pipeline.domain.base import Record, Text, digest, now
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.domain.runs import Run
from rag_eval_pipeline.domain.scores import FAITHFULNESS
from rag_eval_pipeline.golden.versions import load_version
from rag_eval_pipeline.store.files import read_all, to_json, validate, write_lines
from rag_eval_pipeline.store.runs import latest_full_run, load_run
from rag_eval_pipeline.store.workspace import Workspace

SAMPLE_SIZE = 50


class Drawn(Record):
    """One reply of one random sample. `faithful` is None while it waits for its label."""

    sample: str
    """Identifies the replies that it was drawn from, by their content."""
    source: str
    """Where those came from, for people: a config's name, or a month of production."""
    id: str
    faithful: bool | None = None
    reviewer: Text | None = None
    at: datetime | None = None
    note: str | None = None
    question: str
    answer: str
    contexts: tuple[str, ...]


def labels_path(workspace: Workspace) -> Path:
    return workspace.root / "labels.jsonl"


def read_labels(workspace: Workspace) -> list[Drawn]:
    """Every drawn reply, in the order of drawing. Of lines that a merge doubled, a label wins."""
    found: dict[tuple[str, str], Drawn] = {}
    for reply in read_all(Drawn, labels_path(workspace)):
        if reply.faithful is not None or (reply.sample, reply.id) not in found:
            found[reply.sample, reply.id] = reply
    return list(found.values())


def sample_id(replies: Sequence[Sample]) -> str:
    return digest(sorted((r.id, r.question, r.answer, r.contexts) for r in replies))


def draw(
    workspace: Workspace, source: str, replies: Sequence[Sample], size: int = SAMPLE_SIZE
) -> list[Drawn]:
    """Put a random `size` of `replies` up for labelling, and give that sample.

    The same replies always give the same sample, so nobody can draw until it looks good, and a
    larger size extends it.
    """
    if size < 1:
        raise UserError("A sample needs a size of 1 or more.")
    sample = sample_id(replies)
    chosen = sorted(replies, key=lambda reply: digest(sample, reply.id))[:size]
    with workspace.records_lock:
        lines = read_labels(workspace)
        known = {line.id for line in lines if line.sample == sample}
        lines += [
            Drawn(
                sample=sample,
                source=source,
                id=reply.id,
                question=reply.question,
                answer=reply.answer or "",
                contexts=reply.contexts,
            )
            for reply in chosen
            if reply.id not in known
        ]
        write_lines(labels_path(workspace), map(to_json, lines))
    return [line for line in lines if line.sample == sample]


def draw_from_run(workspace: Workspace, config: str, size: int = SAMPLE_SIZE) -> list[Drawn]:
    """Draw from the answers of the config's latest full run."""
    workspace.config(config)
    if (info := latest_full_run(workspace.store, config)) is None:
        raise UserError(f"'{config}' has no run to draw from. Run `rag-eval eval {config}`.")
    if not (replies := answers_of(workspace, load_run(workspace.store, info))):
        raise UserError(f"The latest run of '{config}' has no answers to label.")
    return draw(workspace, config, replies, size)


def answers_of(workspace: Workspace, run: Run) -> list[Sample]:
    """The replies of a run that can be faithful or not: neither failures nor refusals."""
    questions = {c.id: c.question for c in load_version(workspace, run.info.golden.name).cases}
    return [
        Sample(
            id=result.case_id,
            metrics=(FAITHFULNESS,),
            question=questions[result.case_id],
            answer=reply.answer,
            contexts=reply.passages,
        )
        for result in run.results
        if (reply := result.attempt.reply) and reply.answer and not result.abstained
    ]


def save_label(
    workspace: Workspace,
    sample: str,
    reply_id: str,
    *,
    faithful: bool,
    reviewer: str,
    note: str | None = None,
) -> Drawn:
    """Record a person's word on a drawn reply. A later one replaces it."""
    label = {"faithful": faithful, "reviewer": reviewer, "at": now(), "note": note or None}
    with workspace.records_lock:
        lines = {(line.sample, line.id): line for line in read_labels(workspace)}
        if (waiting := lines.get((sample, reply_id))) is None:
            raise UserError(f"The sample {sample} holds no reply '{reply_id}'.")
        lines[sample, reply_id] = saved = validate(Drawn, waiting.model_dump() | label, "The label")
        write_lines(labels_path(workspace), map(to_json, lines.values()))
    return saved
