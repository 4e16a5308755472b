"""Writing candidate cases from the corpus."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, zip_longest

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.quotes import quote_at
from rag_eval_pipeline.corpus.sentences import sentence_spans
from rag_eval_pipeline.domain.base import Record, digest
from rag_eval_pipeline.domain.cases import Case, Evidence, Origin
from rag_eval_pipeline.domain.documents import Document
from rag_eval_pipeline.golden import prompts
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.formats import case_id
from rag_eval_pipeline.golden.pending import Candidate, append_pending
from rag_eval_pipeline.models.generators import open_generator
from rag_eval_pipeline.store.workspace import Workspace

_BATCH = 16
_TRIES_PER_CASE = 3
_STATEMENT = re.compile(r"[^\W\d_][^|{}<>]{40,320}[.。]")


class Generated(Record):
    wanted: int
    written: int
    model: str
    rejected: dict[str, int]
    """Replies that made no case, by reason."""


def generate(workspace: Workspace, corpus: Corpus, count: int | None = None) -> Generated:
    """Add up to `count` candidates, spread over the documents. Each batch is saved at once."""
    wanted = count or workspace.settings.golden.questions
    generator, known = open_generator(workspace), Draft.load(workspace).cases.values()
    origin = Origin(kind="model", name=generator.name, prompt_version=prompts.VERSION)
    asked = {case_id(case.question) for case in known}
    quoted = {item.quote for case in known for item in case.evidence}
    unused = (e for e in _passages(corpus, wanted, workspace) if e.quote not in quoted)
    passages = islice(unused, wanted * _TRIES_PER_CASE)
    written, rejected = 0, Counter[str]()
    with workspace.progress("Writing questions", wanted) as advance:
        while batch := list(islice(passages, min(_BATCH, wanted - written))):
            titles = [corpus.documents[item.doc_id or ""].title or item.doc_id for item in batch]
            quotes = [" ".join((item.quote or "").split()) for item in batch]
            replies = generator.complete(list(map(prompts.factual, map(str, titles), quotes)))
            cases = []
            for evidence, quote, reply in zip(batch, quotes, replies, strict=True):
                found = re.search(r"(?:Question:)?\s*([^\n?？]{8,}[?？])", reply)
                if not found or case_id(found[1]) in asked:
                    rejected["repeated a question" if found else "wrote no question"] += 1
                    continue
                asked.add(name := case_id(found[1]))
                cases.append(
                    Case(
                        id=name,
                        question=found[1],
                        reference=quote,
                        evidence=(evidence,),
                        origin=origin,
                    )
                )
            append_pending(workspace, (Candidate(case=case) for case in cases))
            written += len(cases)
            advance(len(cases))
    return Generated(wanted=wanted, written=written, model=generator.name, rejected=rejected)


def _passages(corpus: Corpus, wanted: int, workspace: Workspace) -> Iterator[Evidence]:
    """Sentences worth a question, taking one from each document in turn."""
    seed = workspace.settings.golden.seed

    def statements(document: Document) -> list[Evidence]:
        spans = sentence_spans(document.text)
        fit = [
            s
            for s in spans
            if _STATEMENT.fullmatch(" ".join(document.text[s.start : s.end].split()))
        ]
        return [
            quote_at(document, s) for s in sorted(fit, key=lambda s: digest(seed, document.id, s))
        ]

    documents = sorted(corpus.documents.values(), key=lambda document: digest(seed, document.id))
    usable = islice(filter(None, map(statements, documents)), wanted * _TRIES_PER_CASE)
    return (item for turn in zip_longest(*usable) for item in turn if item)
