"""Routes for labelling a random sample of replies, blind to the judge."""

from fastapi import APIRouter
from pydantic import Field

from rag_eval_pipeline.calibration.correction import corrected_rate
from rag_eval_pipeline.calibration.labels import (
    SAMPLE_SIZE,
    Drawn,
    answers_of,
    draw_from_run,
    read_labels,
    sample_id,
    save_label,
)
from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.store.runs import latest_full_run, load_run
from rag_eval_pipeline.web.requests import Body, Opened, Signed

router = APIRouter()


class SampleProgress(Record):
    id: str
    source: str
    done: int
    total: int


class Samples(Record):
    samples: list[SampleProgress]
    configs: list[str]
    default_size: int = SAMPLE_SIZE


class SampleOutcome(Record):
    corrected: str | None = None


class Drawing(Body):
    config: str
    size: int = Field(default=SAMPLE_SIZE, ge=1)


class Labelling(Signed):
    sample: str
    id: str
    faithful: bool | None = None
    correct: bool | None = None
    note: str | None = None


@router.get("/api/samples")
def samples(engine: Opened) -> Samples:
    """Newest first."""
    groups: dict[str, list[Drawn]] = {}
    for reply in read_labels(engine.workspace):
        groups.setdefault(reply.sample, []).append(reply)
    return Samples(
        samples=[
            SampleProgress(
                id=sample,
                source=replies[0].source,
                done=sum(not reply.waiting for reply in replies),
                total=len(replies),
            )
            for sample, replies in reversed(groups.items())
        ],
        configs=list(engine.settings.configs),
    )


@router.post("/api/samples")
def draw(engine: Opened, asked: Drawing) -> list[Drawn]:
    return draw_from_run(engine.workspace, asked.config, asked.size)


@router.get("/api/labels")
def labels(engine: Opened, sample: str) -> list[Drawn]:
    return [reply for reply in read_labels(engine.workspace) if reply.sample == sample]


@router.post("/api/labels")
def label(engine: Opened, asked: Labelling) -> Drawn:
    return save_label(
        engine.workspace,
        asked.sample,
        asked.id,
        faithful=asked.faithful,
        correct=asked.correct,
        reviewer=asked.reviewer,
        note=asked.note,
    )


@router.get("/api/outcome")
def outcome(engine: Opened, sample: str) -> SampleOutcome:
    """The corrected rate, once a sample is fully labelled and while its run is the latest."""
    workspace, replies = engine.workspace, labels(engine, sample)
    finished = replies and all(reply.faithful is not None for reply in replies)
    if not finished or not (info := latest_full_run(workspace.store, replies[0].source)):
        return SampleOutcome()
    run = load_run(workspace.store, info)
    same = sample_id(answers_of(workspace, run)) == sample
    rate = corrected_rate(workspace, run) if same else None
    return SampleOutcome(corrected=rate.summary if rate else None)
