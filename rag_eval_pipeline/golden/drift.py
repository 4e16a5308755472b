"""What became of a case's evidence after the corpus changed."""

import re
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.quotes import is_lost, locate, quote_at
from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.domain.cases import Case, Evidence
from rag_eval_pipeline.text.folding import UNSPACED

_WORD = re.compile(rf"\s+|[{UNSPACED}]|[^\W{UNSPACED}]+|.")


class Edit(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


class LostQuote(Record):
    """Evidence that no longer stands as it was labelled. `new` is None where it is gone."""

    old: Evidence
    new: Evidence | None

    @property
    def edits(self) -> list[Edit]:
        """From the old words to the new."""
        old = _words(self.old.quote or self.old.doc_id or "")
        new = _words(self.new.quote or "") if self.new else []
        edits = []
        for tag, *ends in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            was, now = "".join(old[ends[0] : ends[1]]), "".join(new[ends[2] : ends[3]])
            same = tag == "equal"
            edits += [Edit("same", was)] if same else [Edit("removed", was), Edit("added", now)]
        return [edit for edit in edits if edit.text]

    def __str__(self) -> str:
        """The edits as `git diff --word-diff` writes them."""
        marks = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
        return "".join(marks[kind].format(text) for kind, text in self.edits)


def lost_quotes(case: Case, corpus: Corpus) -> tuple[LostQuote, ...]:
    return tuple(
        LostQuote(old=item, new=_today(item, corpus))
        for item in case.relevant_evidence
        if is_lost(item, corpus)
    )


def todays_evidence(case: Case, corpus: Corpus) -> tuple[Evidence, ...]:
    """The case's evidence in today's words and places, without what is gone."""
    return tuple(filter(None, (_today(item, corpus) for item in case.evidence)))


def repinned(case: Case, corpus: Corpus) -> Case:
    """The case with each quote that still stands pinned to its place today."""
    evidence = (item if is_lost(item, corpus) else _today(item, corpus) for item in case.evidence)
    return case.model_copy(update={"evidence": tuple(evidence)})


def _today(evidence: Evidence, corpus: Corpus) -> Evidence | None:
    place = locate(evidence, corpus)
    if place.state == "gone":
        return None
    # A reworded alternative goes, since nobody is asked whether it still answers.
    others = (_today(item, corpus) for item in evidence.alternatives if not is_lost(item, corpus))
    kept = {"grade": evidence.grade, "alternatives": tuple(others)}
    if place.doc_id and place.span:
        evidence = quote_at(corpus.documents[place.doc_id], place.span)
    return evidence.model_copy(update=kept)


def _words(text: str) -> list[str]:
    return _WORD.findall(" ".join(text.split()))
