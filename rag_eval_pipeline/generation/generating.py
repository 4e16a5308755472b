"""Writing candidate cases from the corpus."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from math import ceil

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.library import Library
from rag_eval_pipeline.corpus.passages import Passage, plain
from rag_eval_pipeline.corpus.quotes import locate
from rag_eval_pipeline.corpus.snapshots import require_documents
from rag_eval_pipeline.domain.base import Record, digest
from rag_eval_pipeline.domain.cases import UNANSWERABLE, Case, Ease, GeneratedType, Origin
from rag_eval_pipeline.domain.documents import Span
from rag_eval_pipeline.domain.progress import Advance
from rag_eval_pipeline.generation import openings, prompts
from rag_eval_pipeline.generation.author import Author
from rag_eval_pipeline.generation.filters import Proposal, Sieve
from rag_eval_pipeline.generation.novelty import Scope, scope_of
from rag_eval_pipeline.generation.picking import Picker
from rag_eval_pipeline.generation.writer import Writer
from rag_eval_pipeline.golden.difficulty import ease_of
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.formats import case_id
from rag_eval_pipeline.golden.pending import Candidate, append_pending
from rag_eval_pipeline.models.embedded import model_source
from rag_eval_pipeline.models.generators import open_generator
from rag_eval_pipeline.store.workspace import Workspace
from rag_eval_pipeline.text.languages import ENGLISH

_BATCH = 24
_TRIES_PER_CASE = 12
# The choosiest types pick their passages first.
_NEEDS = {
    "negation": "passages that state a limit",
    "identifier": "passages about a code or flag",
    "adversarial": "passages with a confusable sibling",
    "multi_hop": "related passages in linked documents",
    "follow_up": "passages that name their heading's subject",
    "paraphrase": "usable passages",
    "factual": "usable passages",
    UNANSWERABLE: "usable passages",
}


class TypeYield(Record):
    wanted: int
    written: int
    rejected: dict[str, int]
    """Questions that were thrown away, by reason."""
    shortfall: str | None = None
    """Why fewer were written than wanted."""


class Generated(Record):
    model: str
    wanted: int
    written: int
    types: dict[str, TypeYield]
    rejected: dict[str, int]
    ease: tuple[Ease, ...]
    """Of the next version as it now stands."""
    scope: str
    """The part of the corpus that questions were written for."""
    skipped: dict[str, str]
    """Files that could give no question, each with the reason."""


def generate(workspace: Workspace, corpus: Corpus, count: int | None = None) -> Generated:
    """Add candidates in the set mix. Each batch is saved at once, and a second run goes on.

    Without `count`, it writes `golden.questions` cases, or their share for the text that is new.
    """
    require_documents(corpus, "Writing questions")
    settings, library = workspace.settings.golden, Library(corpus)
    draft = Draft.load(workspace, corpus)
    scope = scope_of(draft, library, asked_for_more=count is not None)
    wanted = apportion(count or ceil(settings.questions * scope.share), settings.mix)
    if count is None:
        wanted -= Counter(
            case.type
            for case in draft.candidates.values()
            if case.origin and case.origin.snapshot == corpus.snapshot.id
        )
    work = _Generation(workspace, library, scope, draft.cases.values())
    types = {}
    with workspace.progress("Writing questions", wanted.total()) as advance:
        for kind in filter(wanted.get, _NEEDS):
            types[kind] = work.fill(kind, wanted[kind], advance)
    barren = dict.fromkeys(library.barren(), "no statement that stands alone")
    return Generated(
        model=work.author.generator.name,
        wanted=wanted.total(),
        written=sum(made.written for made in types.values()),
        types=dict(sorted(types.items())),
        rejected=dict(sum((Counter(t.rejected) for t in types.values()), Counter()).most_common()),
        ease=ease_of(Draft.load(workspace, corpus).reviewed_cases(), library),
        scope=scope.description,
        skipped=corpus.snapshot.skipped | barren,
    )


def apportion(total: int, weights: Mapping[GeneratedType, float]) -> Counter[str]:
    """Whole numbers that add up to `total`, by largest remainder."""
    shares = {name: total * weight / sum(weights.values()) for name, weight in weights.items()}
    counts = Counter[str]({name: int(share) for name, share in shares.items()})
    by_remainder = sorted(shares, key=lambda name: counts[name] - shares[name])
    counts.update(by_remainder[: total - counts.total()])
    return counts


class _Generation:
    """Remembers which passages have a question, so that cases spread over the corpus."""

    def __init__(
        self, workspace: Workspace, library: Library, scope: Scope, known: Collection[Case]
    ) -> None:
        self._workspace, self._corpus, self._scope = workspace, library.corpus, scope
        self._seed = workspace.settings.golden.seed
        self.author = _open_author(workspace, library)
        self._sieve = Sieve(library, (case.question for case in known))
        preferred = openings.is_simple if self.author.guided else lambda kind, text: True
        self._picker = Picker(library, self._seed, self._is_free, preferred)
        self._taken: defaultdict[str, list[Span]] = defaultdict(list)
        for case in known:
            self._take(case)

    def fill(self, kind: str, wanted: int, advance: Advance) -> TypeYield:
        sieve, budget = self._sieve, wanted * _TRIES_PER_CASE
        sieve.rejected.clear()
        least_used = sorted(
            self._scope.doc_ids,
            key=lambda id_: (len(self._taken[id_]), digest(self._seed, kind, id_)),
        )
        picks = islice(self._picker.picks(kind, least_used), budget)
        written = tried = 0
        while written < wanted:
            # A batch is as large as the yield so far says is needed.
            per_case = (tried + (4 if self.author.guided else 1.5)) / (written + 1)
            if not (batch := list(islice(picks, min(_BATCH, ceil((wanted - written) * per_case))))):
                break
            tried += len(batch)
            attempts = Writer(self.author, sieve).write(kind, batch)
            cases = list(islice(self._admitted(kind, attempts), wanted - written))
            append_pending(self._workspace, (Candidate(case=case) for case in cases))
            written += len(cases)
            advance(len(cases))
        shortfall = (
            f"gave up after {tried} passages"
            if tried == budget
            else f"ran out of {_NEEDS[kind]} after {tried}"
        )
        return TypeYield(
            wanted=wanted,
            written=written,
            rejected={fault.value: n for fault, n in (+sieve.rejected).most_common()},
            shortfall=shortfall if written < wanted else None,
        )

    def _admitted(self, kind: str, attempts: Iterable[Proposal]) -> Iterator[Case]:
        origin = Origin(
            kind="model",
            name=self.author.generator.name,
            prompt_version=prompts.VERSION,
            snapshot=self._corpus.snapshot.id,
        )
        for attempt in attempts:
            if self._sieve.keep([attempt], self._sieve.admit):
                quotes = (plain(item.quote or "") for item in attempt.evidence if item.grade)
                case = Case(
                    id="unnamed",
                    question=attempt.question,
                    history=attempt.history,
                    reference=(attempt.reference or " ".join(quotes)) if attempt.evidence else None,
                    type=kind,
                    evidence=attempt.evidence,
                    origin=origin,
                )
                self._take(case)
                yield case.model_copy(update={"id": case_id(case)})

    def _take(self, case: Case) -> None:
        for item in case.relevant_evidence:
            for place in (locate(one, self._corpus) for one in (item, *item.alternatives)):
                if place.doc_id and place.span:
                    self._taken[place.doc_id].append(place.span)

    def _is_free(self, passage: Passage) -> bool:
        doc_id = passage.document.id
        taken = any(passage.overlaps(doc_id, span) for span in self._taken[doc_id])
        return not taken and passage.text not in self._scope.old_passages


def _open_author(workspace: Workspace, library: Library) -> Author:
    generator, settings = open_generator(workspace), workspace.settings.generator
    if settings.kind == "local" and library.language == ENGLISH:
        return Author(generator, library, model_source(settings.reader, workspace.root))
    return Author(generator, library, reader=None)
