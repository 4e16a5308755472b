"""`labels.jsonl`: random samples of replies, and what each person said of each, a line each.

A line never holds a judge's score, so whoever labels from it is blind to the judge.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import Field, TypeAdapter, ValidationError

from rag_eval_pipeline.calibration.consensus import agreement_between, majority
from rag_eval_pipeline.domain.base import SCHEMA_VERSION, Record, Text, digest, now
from rag_eval_pipeline.domain.contributions import named
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.domain.runs import Run
from rag_eval_pipeline.domain.scores import FAITHFULNESS
from rag_eval_pipeline.golden.versions import version_of
from rag_eval_pipeline.store.files import Json, to_json, validate, write_lines
from rag_eval_pipeline.store.logs import log_lines
from rag_eval_pipeline.store.runs import latest_full_run, load_run
from rag_eval_pipeline.store.workspace import Workspace

SAMPLE_SIZE = 50
KINDS = ("faithful", "correct")
_LINE = TypeAdapter(Json)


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
    def labelled(self) -> bool:
        return self.faithful is not None or self.correct is not None

    @property
    def waiting(self) -> bool:
        return self.faithful is None or (bool(self.references) and self.correct is None)


def labels_path(workspace: Workspace) -> Path:
    return workspace.root / "labels.jsonl"


@dataclass(frozen=True)
class Opinions:
    """A drawn reply, and each person's labels on it."""

    reply: Drawn
    by_person: dict[str | None, Drawn]

    def of(self, reviewer: str) -> Drawn:
        return self.by_person.get(reviewer.strip(), self.reply)

    def labels(self, kind: str) -> list[bool | None]:
        return [getattr(self.by_person[name], kind) for name in sorted(self.by_person, key=str)]

    @property
    def consensus(self) -> Drawn:
        if len(self.by_person) < 2:
            return next(iter(self.by_person.values()), self.reply)
        names = {"reviewer": " and ".join(filter(None, self.by_person))}
        return self.reply.model_copy(update={k: majority(self.labels(k)) for k in KINDS} | names)


def read_opinions(workspace: Workspace) -> list[Opinions]:
    """Every drawn reply, in the order of drawing. Of one person's lines, the latest counts."""
    found: dict[tuple[str, str], Opinions] = {}
    for record in (record for record in _records(workspace) if "sample" in record):
        line = validate(Drawn, record, labels_path(workspace))
        blank = line.model_copy(update=dict.fromkeys((*KINDS, "reviewer", "at", "note")))
        said = found.setdefault((line.sample, line.id), Opinions(blank, {})).by_person
        if line.labelled:
            said[line.reviewer] = max(line, said.get(line.reviewer, line), key=_time)
    return list(found.values())


def read_labels(workspace: Workspace) -> list[Drawn]:
    """Every drawn reply, with the labels that most people gave it."""
    return [opinions.consensus for opinions in read_opinions(workspace)]


def between_people(replies: Sequence[Opinions]) -> list[str]:
    found = (agreement_between(kind, (own.labels(kind) for own in replies)) for kind in KINDS)
    return list(filter(None, found))


def written_by_hand(workspace: Workspace) -> int:
    """The number of lines that are of no sample. `judge calibrate` reads them, and nothing else."""
    return sum("sample" not in record for record in _records(workspace))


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
        known = {line.id for line in read_labels(workspace) if line.sample == sample}
        new = [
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
        write_lines(labels_path(workspace), [*_records(workspace), *map(to_json, new)])
    return [line for line in read_labels(workspace) if line.sample == sample]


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
    """Record a person's word on a drawn reply. It replaces only their own; None leaves it be."""
    given = {k: v for k, v in {"faithful": faithful, "correct": correct}.items() if v is not None}
    if not given:
        raise UserError("A label needs `faithful` or `correct`.")
    label = given | {"reviewer": named(reviewer), "at": now(), "note": note or None}
    with workspace.records_lock:
        replies = {(own.reply.sample, own.reply.id): own for own in read_opinions(workspace)}
        if (opinions := replies.get((sample, reply_id))) is None:
            raise UserError(f"The sample {sample} holds no reply '{reply_id}'.")
        if correct is not None and not opinions.reply.references:
            raise UserError("This reply has no reference, so it is neither correct nor wrong.")
        saved = validate(Drawn, opinions.of(reviewer).model_dump() | label, "The label")
        opinions.by_person[saved.reviewer] = saved
        # Each reply keeps its place, so that git merges labels on different replies.
        lines = (line for own in replies.values() for line in own.by_person.values() or [own.reply])
        by_hand = (record for record in _records(workspace) if "sample" not in record)
        write_lines(labels_path(workspace), [*by_hand, *map(to_json, lines)])
    return saved


def _records(workspace: Workspace) -> list[Json]:
    """People write and edit this file too, so a line need not name a schema version."""
    records = []
    for where, line in log_lines(labels_path(workspace)):
        try:
            records.append(_LINE.validate_json(line))
        except ValidationError:
            raise UserError(f"{where}: not a JSON object. Write each reply on one line.") from None
        if records[-1].get("schema_version", SCHEMA_VERSION) != SCHEMA_VERSION:
            raise UserError(f"{where}: written by a newer rag-eval. Upgrade to read it.")
    return records


def _time(line: Drawn) -> float:
    return line.at.timestamp() if line.at else 0
