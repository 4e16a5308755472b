"""Finding evidence in the corpus for a reviewer."""

import re

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.library import Library
from rag_eval_pipeline.corpus.quotes import quote_at
from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.cases import Case, Evidence
from rag_eval_pipeline.domain.documents import Span
from rag_eval_pipeline.search.chunking import Chunk
from rag_eval_pipeline.text.folding import MARKUP, fold
from rag_eval_pipeline.text.sentences import sentence_spans, sentences

_PASSAGE = 600  # characters
_CANDIDATES = 10  # passages
_OWN_EVIDENCE = 0.6  # of a later sentence of the reference, for it to get evidence of its own
_NO_ANSWER = re.compile(
    r"""\W*(?:(?:it|this|that|the\ answer)(?:['’]s|\ is)\ |(?:the\ bot\ )?should\ (?:say\ )?)?(?:
        not\ in\ (?:(?:the|our|any)\ )?(?:doc|corpus|manual|kb|knowledge|source|scope|faq)
      | not\ (?:covered(?!\ by)|found\W*$|documented|mentioned|stated|specified|answerable)
      | (?:the\ )?\w+\ do(?:es)?(?:\ not|n['’]t)\ (?:say|cover|mention|contain|specify|answer)\b
      | (?:i\ )?do(?:\ not|n['’]t)\ know | can(?:not|['’]t)\ (?:be\ )?answer | refuse\W*$
      | no\ (?:answer|info) | out\ of\ scope | unanswerable | (?:n/?a|unknown|not\ available)\W*$
    )""",
    re.IGNORECASE | re.VERBOSE,
)


class EvidenceProposal(Record):
    """What a case with a reference probably rests on, for a person to confirm."""

    evidence: tuple[Evidence, ...] = ()
    confidence: float = 0.0
    """From 0 to 1: how well the best passage fits, and how far it is ahead of the next."""
    unanswerable: bool = False
    """The reference says that the corpus has no answer."""


class PassageSearch:
    def __init__(self, corpus: Corpus) -> None:
        self._library = Library(corpus, _PASSAGE)

    def search(self, query: str, count: int) -> list[Evidence]:
        """The sentence that best fits the query in each of the best passages, ready to quote."""
        return [self._best(passage, query) for passage in self._library.search(query, count)]

    def propose(self, case: Case) -> EvidenceProposal:
        """A sentence of the corpus for each sentence of the reference that has a likely one."""
        if not case.reference or not self._library.corpus.documents:
            return EvidenceProposal()
        if _NO_ANSWER.match(case.reference):
            return EvidenceProposal(unanswerable=True, confidence=0.9)
        # A follow-up leaves its subject in the turn before.
        asked = " ".join([m["content"] for m in case.messages if m["role"] == "user"][-2:])
        said = sentences(case.reference) or [case.reference]
        fits = sorted((self._fit(asked, part) for part in said), key=lambda fit: -fit.confidence)
        sure = [fits[0], *(fit for fit in fits[1:] if fit.confidence >= _OWN_EVIDENCE)]
        evidence = dict.fromkeys(item for fit in sure for item in fit.evidence)
        return EvidenceProposal(evidence=tuple(evidence), confidence=fits[0].confidence)

    def _fit(self, question: str, statement: str) -> EvidenceProposal:
        library, scored = self._library, []
        asked, said = library.terms(question), library.terms(statement)
        # What the statement adds to the question is the answer.
        answer, verbatim = said - asked or said, fold(statement.strip(" ."), MARKUP).casefold()

        def share(terms: frozenset[str], text: str) -> float:
            return library.weight(terms & library.terms(text)) / (library.weight(terms) or 1)

        for passage in library.search(f"{question} {statement}", _CANDIDATES):
            around = share(asked, passage.titled)
            for start, end in sentence_spans(passage.text):
                text = passage.text[start:end]
                holds = (share(answer, text) + (verbatim in fold(text, MARKUP).casefold())) / 2
                score = 0.5 * holds + 0.3 * share(asked, text) + 0.2 * around
                span = Span(passage.start + start, passage.start + end)
                scored.append((score, quote_at(passage.document, span)))
        if not scored:
            return EvidenceProposal()
        scored.sort(key=lambda item: -item[0])
        (best, evidence), runner_up = scored[0], scored[1][0] if scored[1:] else 0.0
        return EvidenceProposal(evidence=(evidence,), confidence=min(1.0, 2 * best - runner_up))

    def _best(self, passage: Chunk, query: str) -> Evidence:
        library, terms = self._library, self._library.terms(query)
        # Words of the title say which page is meant, and the others which sentence.
        telling = terms - library.terms(passage.document.title)

        def fit(span: Span) -> tuple[bool, float, int]:
            held = terms & library.terms(passage.text[span.start : span.end])
            is_heading = passage.text[: span.start + 1].rpartition("\n")[2].startswith("#")
            return not is_heading, library.weight(held & telling), len(held)

        start, end = max(sentence_spans(passage.text), key=fit, default=Span(0, len(passage.text)))
        return quote_at(passage.document, Span(passage.start + start, passage.start + end))
