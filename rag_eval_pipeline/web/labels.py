"""Routes for labelling a random sample of replies, blind to the judge."""

from fastapi import APIRouter
from pydantic import Field

from rag_eval_pipeline.calibration.correction import corrected_rate
from rag_eval_pipeline.calibration.labels import (
    SAMPLE_SIZE,
    Drawn,
    Opinions,
    answers_of,
    between_people,
    draw_from_run,
    read_labels,
    read_opinions,
    sample_id,
    save_label,
    written_by_hand,
)
from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.engine import Engine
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
    by_hand: int
    default_size: int = SAMPLE_SIZE


class SampleOutcome(Record):
    corrected: str | None = None
    supported: int
    between_people: list[str]


class OwnLabels(Drawn):
    """A reply with one person's labels."""

    taken: bool
    """Someone else has labelled it."""
    others: list[Drawn]
    """What they said, once this person has said all of theirs."""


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
        by_hand=written_by_hand(engine.workspace),
    )


@router.post("/api/samples")
def draw(engine: Opened, asked: Drawing) -> list[Drawn]:
    return draw_from_run(engine.workspace, asked.config, asked.size)


@router.get("/api/labels")
def labels(engine: Opened, sample: str, reviewer: str | None = None) -> list[OwnLabels]:
    """Without a reviewer, with the labels that most people gave."""
    return [_seen_by(reviewer, opinions) for opinions in _opinions(engine, sample)]


@router.post("/api/labels")
def label(engine: Opened, asked: Labelling) -> OwnLabels:
    given = asked.model_dump(exclude={"sample", "id"})
    save_label(engine.workspace, asked.sample, asked.id, **given)
    return next(r for r in labels(engine, asked.sample, asked.reviewer) if r.id == asked.id)


@router.get("/api/outcome")
def outcome(engine: Opened, sample: str) -> SampleOutcome:
    opinions = _opinions(engine, sample)
    replies = [own.consensus for own in opinions]
    return SampleOutcome(
        corrected=_corrected(engine, replies),
        supported=sum(bool(reply.faithful) for reply in replies),
        between_people=between_people(opinions),
    )


def _opinions(engine: Engine, sample: str) -> list[Opinions]:
    return [own for own in read_opinions(engine.workspace) if own.reply.sample == sample]


def _seen_by(reviewer: str | None, opinions: Opinions) -> OwnLabels:
    own = opinions.consensus if reviewer is None else opinions.of(reviewer)
    others = [line for line in opinions.by_person.values() if line != own]
    taken = any(not line.waiting for line in others)
    return OwnLabels(**dict(own), taken=taken, others=[] if own.waiting else others)


def _corrected(engine: Engine, replies: list[Drawn]) -> str | None:
    """The corrected rate, once a sample is fully labelled and while its run is the latest."""
    workspace = engine.workspace
    finished = replies and all(reply.faithful is not None for reply in replies)
    if not finished or not (info := latest_full_run(workspace.store, replies[0].source)):
        return None
    run = load_run(workspace.store, info)
    same = sample_id(answers_of(workspace, run)) == replies[0].sample
    rate = corrected_rate(workspace, run) if same else None
    return rate.summary if rate else None
