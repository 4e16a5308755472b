"""`labels.jsonl`: random samples of replies, and what people said of each.

A line never holds a judge's score, so whoever labels from it is blind to the judge.
"""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from pydantic import Field

from rag_eval_pipeline.domain.base import Record, Text, digest, now
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.domain.runs import Run
from rag_eval_pipeline.domain.scores import FAITHFULNESS
from rag_eval_pipeline.golden.versions import version_of
from rag_eval_pipeline.store.files import read_all, to_json, validate, write_lines
from rag_eval_pipeline.store.runs import latest_full_run, load_run
from rag_eval_pipeline.store.workspace import Workspace

SAMPLE_SIZE = 50


class Drawn(Record):
    """One reply of one random sample. A label is None until someone gives it."""

    sample: str
    """Identifies the replies that it was drawn from, by their content."""
    source: str
    """Where those came from, for people: a config's name, or a month of production."""
    id: str
    faithful: bool | None = None
    correct: bool | None = Field(default=None, exclude_if=lambda label: label is None)
    """Whether it answers as one of the `references` does."""
    reviewer: Text | None = None
    at: datetime | None = None
    note: str | None = None
    question: str
    answer: str
    contexts: tuple[str, ...]
    references: tuple[str, ...] = Field(default=(), exclude_if=lambda texts: not texts)

    @property
    def waiting(self) -> bool:
        return self.faithful is None or (bool(self.references) and self.correct is None)


def labels_path(workspace: Workspace) -> Path:
    return workspace.root / "labels.jsonl"


def read_labels(workspace: Workspace) -> list[Drawn]:
    """Every drawn reply, in the order of drawing. Of lines that a merge doubled, a label wins."""
    found: dict[tuple[str, str], Drawn] = {}
    for reply in read_all(Drawn, labels_path(workspace)):
        if reply.at or reply.faithful is not None or (reply.sample, reply.id) not in found:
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
                references=(reply.reference, *reply.alternatives) if reply.reference else (),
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
    cases = {case.id: case for case in version_of(workspace, run.info.golden).cases}
    return [
        Sample(
            id=result.case_id,
            metrics=(FAITHFULNESS,),
            question=case.question,
            reference=case.reference if case.answerable else None,
            alternatives=case.alternatives,
            answer=reply.answer,
            contexts=reply.passages,
        )
        for result in run.results
        if (reply := result.attempt.reply) and reply.answer and not result.abstained
        for case in [cases[result.case_id]]
    ]


def save_label(
    workspace: Workspace,
    sample: str,
    reply_id: str,
    *,
    faithful: bool | None = None,
    correct: bool | None = None,
    reviewer: str,
    note: str | None = None,
) -> Drawn:
    """Record a person's word on a drawn reply. A later one replaces it; None leaves it be."""
    given = {k: v for k, v in {"faithful": faithful, "correct": correct}.items() if v is not None}
    if not given:
        raise UserError("A label needs `faithful` or `correct`.")
    label = given | {"reviewer": reviewer, "at": now(), "note": note or None}
    with workspace.records_lock:
        lines = {(line.sample, line.id): line for line in read_labels(workspace)}
        if (waiting := lines.get((sample, reply_id))) is None:
            raise UserError(f"The sample {sample} holds no reply '{reply_id}'.")
        if correct is not None and not waiting.references:
            raise UserError("This reply has no reference, so it is neither correct nor wrong.")
        lines[sample, reply_id] = saved = validate(Drawn, waiting.model_dump() | label, "The label")
        write_lines(labels_path(workspace), map(to_json, lines.values()))
    return saved
