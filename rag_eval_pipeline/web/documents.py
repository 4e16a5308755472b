"""Routes that show and search the corpus."""

from typing import Annotated

from fastapi import APIRouter, Query

from rag_eval_pipeline.domain.cases import Evidence
from rag_eval_pipeline.domain.documents import Document
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.web.opened import Opened

_HITS = 8

router = APIRouter(prefix="/api")


@router.get("/document")
def document(engine: Opened, doc_id: str) -> Document:
    if (found := engine.corpus.documents.get(doc_id)) is None:
        raise UserError(f"The corpus has no document '{doc_id}'.")
    return found


@router.get("/search")
def search(engine: Opened, query: Annotated[str, Query(max_length=2000)]) -> list[Evidence]:
    return engine.search.search(query, _HITS)
