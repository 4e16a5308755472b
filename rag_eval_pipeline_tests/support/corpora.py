from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.domain.base import now
from rag_eval_pipeline.domain.documents import Document, Snapshot


def corpus_of(texts):
    """A corpus in memory, from texts by document id."""
    documents = {doc_id: Document(doc_id, text) for doc_id, text in texts.items()}
    return Corpus(Snapshot(id="test", taken_at=now(), documents=len(documents)), documents)
