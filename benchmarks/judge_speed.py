"""The local judge beside its own model in plain transformers, on held-out RAGTruth QA.

The peer gets the judge's claims, and checks each against the whole context. Both are timed in
CPU seconds with their model loaded, so that a busy machine favours neither. The peer is
slow, so the groups are a random few; a number after the data folder says how many, of 39.
"""

import random
import sys
from collections.abc import Iterator, Sequence
from time import process_time

import torch
from pydantic import JsonValue
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.labelled_sets import figure, judge, load
from rag_eval_pipeline.calibration.measuring import Judged
from rag_eval_pipeline.domain.protocols import Judgement, Sample
from rag_eval_pipeline.domain.scores import Claim, Score
from rag_eval_pipeline.judges.claims import split_claims
from rag_eval_pipeline.models.entailment import support
from rag_eval_pipeline.settings.models import DEFAULT_JUDGE_MODEL
from rag_eval_pipeline.stats.agreement import by_group

_GROUPS = 12


class PlainJudge:
    def __init__(self) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(DEFAULT_JUDGE_MODEL)
        self._model = AutoModelForSequenceClassification.from_pretrained(
            DEFAULT_JUDGE_MODEL, dtype=torch.float32
        )

    def identity(self) -> dict[str, JsonValue]:
        return {"plain": DEFAULT_JUDGE_MODEL}

    def score(self, samples: Sequence[Sample]) -> Iterator[Judgement]:
        for sample in samples:
            texts = [claim.text for claim in split_claims(sample.answer or "", sample.question)]
            premises = [" ".join(sample.contexts)] * len(texts)
            batch = self._tokenizer(premises, texts, padding=True, return_tensors="pt")
            with torch.inference_mode():
                chances = self._model(**batch).logits.softmax(-1)[:, 0].tolist()
            claims = tuple(
                Claim(text=text, supported=chance >= 0.5, probability=chance)
                for text, chance in zip(texts, chances, strict=True)
            )
            yield Judgement(id=sample.id, scores={"faithfulness": Score.from_claims(claims)})


def main() -> None:
    count = int(sys.argv[2]) if len(sys.argv) > 2 else _GROUPS
    replies = load("RAGTruth QA")
    groups = sorted({reply.group for reply in replies})
    random.Random(0).shuffle(groups)
    replies = [reply for reply in replies if reply.group in groups[:count]]
    support(DEFAULT_JUDGE_MODEL, [("The model", "is loaded.")], quantise=True)
    print(f"{len(replies)} replies in {len(groups[:count])} groups")
    results, seconds = [], []
    for title, by in (("local judge", None), ("plain transformers", PlainJudge())):
        start = process_time()
        scores = judge([reply.sample for reply in replies], by, fresh=True)
        seconds.append(process_time() - start)
        results.append(found := Judged(replies, scores))
        auc, accuracy = (
            figure(by_group(found.statistics()[key], found.groups))
            for key in ("auc", "balanced_accuracy")
        )
        rate = sum(len(score.claims) for score in scores) / seconds[-1]
        print(f"{title}: {seconds[-1]:.0f} s, {rate:.2f} claims/s")
        print(f"  AUC {auc}, balanced accuracy {accuracy}", flush=True)
    gain = results[0].less(results[1])
    print(f"{seconds[1] / seconds[0]:.1f} times as fast")
    print(
        f"  AUC {figure(gain['auc'], signed=True)}, "
        f"balanced accuracy {figure(gain['balanced_accuracy'], signed=True)}"
    )


if __name__ == "__main__":
    main()
