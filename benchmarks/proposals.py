"""How often the evidence proposed for a SQuAD answer is the sentence that people marked."""

from random import Random

from benchmarks.arguments import data_folder
from benchmarks.quote_tracking import load
from rag_eval_pipeline.corpus.evidence_search import PassageSearch
from rag_eval_pipeline.domain.cases import Evidence
from rag_eval_pipeline.golden.formats import read_published

QUESTIONS = 200


def overlaps(one: Evidence, other: Evidence) -> bool:
    ends = (item.start + len(item.quote) for item in (one, other))
    return one.doc_id == other.doc_id and max(one.start, other.start) < min(ends)


def main() -> None:
    path = data_folder() / "squad" / "squad2-dev-half.json"
    cases = [case for _, case in read_published(path) if case.answerable]
    search, results = PassageSearch(load(path)), []
    for case in Random(0).sample(cases, QUESTIONS):
        proposal = search.propose(case.model_copy(update={"evidence": ()}))
        right = any(overlaps(item, case.evidence[0]) for item in proposal.evidence[:1])
        results.append((proposal.confidence, right))
    for least, below in ((0, 2), (0.8, 2), (0.5, 0.8), (0, 0.5)):
        own = [right for confidence, right in results if least <= confidence < below]
        print(f"Confidence {least} to {min(below, 1)}: {sum(own)} of {len(own)} right")


if __name__ == "__main__":
    main()
