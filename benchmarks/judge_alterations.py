"""Whether the local judge catches one changed word in a sentence that people found supported."""

import random
from collections.abc import Callable

import numpy as np

from benchmarks.alterations import change_number, flip_negation, names_in, swap_name
from benchmarks.labelled_sets import figure, judge, load
from rag_eval_pipeline.calibration.measuring import passes
from rag_eval_pipeline.calibration.reading import LabelledReply
from rag_eval_pipeline.stats.agreement import by_group, share
from rag_eval_pipeline.text.sentences import sentences

_OF_EACH_KIND = 100

Source = tuple[LabelledReply, str]


def is_statement(sentence: str) -> bool:
    """Not a step's or a passage's number, which can be changed without making anything false."""
    labelled = sentence.startswith("Step") or "passage" in sentence.lower()
    return sentence.endswith(".") and len(sentence.split()) > 5 and not labelled


def report(title: str, sources: list[Source], *, should_pass: bool) -> None:
    samples = [
        reply.sample.model_copy(update={"id": str(number), "answer": sentence})
        for number, (reply, sentence) in enumerate(sources)
    ]
    right = np.array([not s.failed and passes(s) == should_pass for s in judge(samples)])
    rate = by_group(lambda rows: share(right[rows]), [reply.group for reply, _ in sources])
    print(f"{title:28}{len(sources):5}  {figure(rate)}")


def main() -> None:
    chance = random.Random(0)
    pool = [
        (reply, sentence)
        for name in ("RAGTruth QA", "LFQA")
        for reply in load(name)
        for sentence in sentences(reply.sample.answer or "")
        if reply.label and is_statement(sentence)
    ]
    chance.shuffle(pool)
    strangers = sorted({name for _, sentence in pool for name in names_in(sentence)})
    changes: dict[str, Callable[[str, str], str | None]] = {
        "flipped negations": lambda sentence, contexts: flip_negation(sentence),
        "changed numbers": lambda sentence, contexts: change_number(sentence, contexts, chance),
        "swapped names": lambda sentence, contexts: swap_name(
            sentence, contexts, strangers, chance
        ),
    }
    print("Sentences of faithful answers, in the held-out groups of RAGTruth QA and LFQA")
    originals: list[Source] = []
    for title, change in changes.items():
        made = [
            (reply, sentence, altered)
            for reply, sentence in pool
            if (altered := change(sentence, " ".join(reply.sample.contexts)))
        ][:_OF_EACH_KIND]
        originals += [(reply, sentence) for reply, sentence, _ in made]
        report(f"{title} caught", [(reply, new) for reply, _, new in made], should_pass=False)
    report("originals passed", list(dict.fromkeys(originals)), should_pass=True)


if __name__ == "__main__":
    main()
