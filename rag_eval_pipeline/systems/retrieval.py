"""The builtin system's retrievers."""

from collections import defaultdict
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.models.embedded import model_identity, model_source
from rag_eval_pipeline.models.embeddings import embed, relevance
from rag_eval_pipeline.search.chunking import Chunk
from rag_eval_pipeline.search.lexical import LexicalIndex, best_first
from rag_eval_pipeline.store.workspace import Workspace

if TYPE_CHECKING:
    from rag_eval_pipeline.systems.builtin import BuiltinConfig

_FUSION_DEPTH = 50
_FUSION_OFFSET = 60  # the usual constant of reciprocal rank fusion


class Retriever:
    def __init__(self, config: "BuiltinConfig", corpus: Corpus, workspace: Workspace) -> None:
        self._config = config
        self._workspace = workspace
        self._chunks = corpus.chunked(config.chunk_size, config.chunk_overlap)
        self._embedder = model_source(config.embedding_model, workspace.root)
        self._reranker = config.reranker and model_source(config.reranker, workspace.root)

    @cached_property
    def lexical(self) -> LexicalIndex:
        return self._chunks.lexical(self._config.language)

    def retrieve(self, question: str) -> list[Chunk]:
        top_k = self._config.top_k
        depth = max(top_k, self._config.rerank_depth) if self._reranker else top_k
        search = {"bm25": self._bm25, "dense": self._dense, "hybrid": self._hybrid}
        found = [self._chunks[n] for n in search[self._config.retriever](question, depth)]
        if self._reranker and found:
            scores = relevance(self._reranker, question, [piece.titled for piece in found])
            return [found[n] for n in best_first(scores, top_k)]
        return found

    def _bm25(self, question: str, count: int) -> list[int]:
        return self.lexical.search(question, count)

    def _dense(self, question: str, count: int) -> list[int]:
        return best_first(self._vectors @ embed(self._embedder, [question])[0], count)

    def _hybrid(self, question: str, count: int) -> list[int]:
        fused: dict[int, float] = defaultdict(float)
        for search in (self._bm25, self._dense):
            for rank, position in enumerate(search(question, max(count, _FUSION_DEPTH)), 1):
                fused[position] += 1 / (_FUSION_OFFSET + rank)
        return sorted(fused, key=lambda position: -fused[position])[:count]

    @cached_property
    def _vectors(self) -> NDArray[np.float32]:
        """Cached by document, so that an edit to one page embeds only that page again."""
        cache, model = self._workspace.cache.section("embeddings"), model_identity(self._embedder)
        blocks = []
        with (
            cache.turn(digest(model, self._config.chunk_size, self._config.chunk_overlap)),
            self._workspace.progress("Embedding chunks", len(self._chunks)) as advance,
        ):
            for _, pieces in groupby(self._chunks, key=lambda piece: piece.document.id):
                texts = [piece.titled for piece in pieces]
                key = digest(model, texts)
                if not (data := cache.get_bytes(key)):
                    data = embed(self._embedder, texts).tobytes()
                    cache.put_bytes(key, data)
                blocks.append(np.frombuffer(data, np.float32).reshape(len(texts), -1))
                advance(len(texts))
        return np.concatenate(blocks)
