"""`citation_accuracy`, from any judge: the faithfulness of each sentence to what it cites."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.domain.scores import FAITHFULNESS, Claim, Score
from rag_eval_pipeline.judges.claims import split_claims
from rag_eval_pipeline.search.terms import term_splitter
from rag_eval_pipeline.text.answers import read_answer

_BEARING = 0.25  # of a sentence's words, for one of several citations to have a part in it


@dataclass
class Citations:
    """An answer's citations: those that are plainly wrong, and the rest by what they cite."""

    sample: Sample
    wrong: list[Claim] = field(default_factory=list)
    sentences: dict[tuple[int, ...], list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        claims = split_claims(self.sample.answer or "", self.sample.question)
        # A line that claims nothing has nothing to support, but what it cites must exist.
        claiming = {claim.part for claim in claims}
        for part in (p for p in read_answer(self.sample.answer or "") if p not in claiming):
            reasons = (self._fault(rank, part.text, alone=True) for rank in part.cites)
            self.wrong += [Claim(text=part.text, supported=False, reason=r) for r in reasons if r]
        for claim in claims:
            cited = tuple(dict.fromkeys(claim.part.cites))
            faults = {rank: self._fault(rank, claim.text, len(cited) == 1) for rank in cited}
            self.wrong += [
                Claim(text=claim.text, supported=False, reason=why)
                for why in faults.values()
                if why
            ]
            if ranks := tuple(sorted(rank for rank, why in faults.items() if not why)):
                self.sentences.setdefault(ranks, []).append(claim.markdown)

    def questions(self) -> Iterator[Sample]:
        for ranks, sentences in self.sentences.items():
            asked = {
                "id": self._id(ranks),
                "metrics": (FAITHFULNESS,),
                "answer": "\n\n".join(sentences),
                "contexts": tuple(self.sample.contexts[rank - 1] for rank in ranks),
            }
            yield self.sample.model_copy(update=asked)

    def score(self, judged: Mapping[tuple[str, str], Score]) -> Score:
        """`judged` holds the scores of `questions`, by id and metric."""
        right, total, claims = 0.0, len(self.wrong), list(self.wrong)
        for ranks, sentences in self.sentences.items():
            score, count = judged[self._id(ranks), FAITHFULNESS], len(ranks) * len(sentences)
            if score.value is None:
                return score
            right, total = right + score.value * count, total + count
            claims += score.claims
        if not total:
            return Score(value=0.0, reason="none of its claims has a citation")
        return Score(value=right / total, claims=tuple(claims))

    def _id(self, ranks: Iterable[int]) -> str:
        return f"{self.sample.id} {list(ranks)}"

    def _fault(self, rank: int, sentence: str, alone: bool) -> str | None:
        contexts: Sequence[str] = self.sample.contexts
        if not 1 <= rank <= len(contexts):
            return f"it cites [{rank}], and the contexts number {len(contexts)}"
        if not contexts[rank - 1].strip():
            return f"it cites [{rank}], which holds no text"
        terms = term_splitter()
        words = set(terms(sentence))
        if not alone and len(words & set(terms(contexts[rank - 1]))) < _BEARING * len(words):
            return f"it cites [{rank}], which is about something else"
        return None
