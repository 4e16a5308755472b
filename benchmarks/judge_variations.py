"""Whether the local judge ignores what chat apps add to an answer, and sees one wrong token."""

import re
from collections.abc import Callable, Iterator, Sequence
from random import Random

import numpy as np

from benchmarks.arguments import data_folder
from benchmarks.labelled_sets import judge, load
from benchmarks.variations import HARMFUL, HARMLESS
from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.domain.scores import FAITHFULNESS
from rag_eval_pipeline.search.terms import term_splitter
from rag_eval_pipeline.stats.significance import Vector
from rag_eval_pipeline.text.sentences import sentences

_ANSWERS = {"RAGTruth QA": 100, "MTRAG": 100, "EVOUNA": 300}
_CITED, _OF_EACH_FAULT = 30, 100
_EXAMPLE = re.compile(
    r"(?m)^(?:[A-Z].*\n)(?:\S.*\n)*\n```(?:console|toml|python).*\n(?:.*\n)+?```$"
)


def drawn(name: str, count: int, *, faithful: bool = False) -> list[Sample]:
    return Random(0).sample([r.sample for r in load(name) if r.label or not faithful], count)


def values(samples: Sequence[Sample]) -> Vector:
    return np.array([score.value for score in judge(samples)], float)


def varied(
    samples: Sequence[Sample], how: Callable[..., str | None]
) -> Iterator[tuple[Sample, Sample]]:
    chance = Random(0)
    for sample in samples:
        if answer := how(sample.answer, sample.contexts, chance):
            yield sample, sample.model_copy(update={"answer": answer})


def with_citations(sample: Sample) -> Sample:
    """Each sentence cites the context that has most of its words."""
    terms, cited = term_splitter(), []
    for sentence in sentences(sample.answer or ""):
        shared = [len(set(terms(sentence)) & set(terms(text))) for text in sample.contexts]
        cited.append(f"{sentence} [{np.argmax(shared) + 1}]" if sentence[-1] == "." else sentence)
    return sample.model_copy(
        update={"answer": "\n\n".join(cited), "metrics": ("citation_accuracy",)}
    )


def from_a_manual() -> list[Sample]:
    """A paragraph of uv's manual and its example, as the answer from the text around them."""
    pages = (path.read_text() for path in sorted((data_folder() / "uv-docs/new").rglob("*.md")))
    found = [
        (m[0], page[max(0, m.start() - 400) : m.end() + 400])
        for page in pages
        for m in _EXAMPLE.finditer(page)
    ]
    Random(0).shuffle(found)
    return [
        Sample(id=str(n), metrics=(FAITHFULNESS,), question="How?", answer=answer, contexts=(text,))
        for n, (answer, text) in enumerate(found)
    ]


def main() -> None:
    print("Harmless: the change in the mean score, and the answers whose score changed")
    for name, count in _ANSWERS.items():
        samples = drawn(name, count)
        for title, how in HARMLESS.items():
            before, after = map(values, zip(*varied(samples, how), strict=True))
            moved = f"{np.mean(after - before):+.3f}, {np.sum(after != before)} of {len(after)}"
            print(f"{name:14}{title:14}{moved}", flush=True)
    print("Harmful: the answers that score lower")
    cited, manual = (
        list(map(with_citations, drawn("RAGTruth QA", _CITED, faithful=True))),
        from_a_manual(),
    )
    for title, how in HARMFUL.items():
        pairs = list(varied(cited if "citation" in title else manual, how))[:_OF_EACH_FAULT]
        before, after = map(values, zip(*pairs, strict=True))
        print(
            f"{title:30}{np.sum(after < before)} of {len(after)}; before, {before.mean():.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
