"""What the generator is asked. `VERSION` is kept in each case's origin."""

from rag_eval_pipeline.domain.protocols import Prompt

VERSION = "1"


def factual(title: str, sentence: str) -> Prompt:
    return Prompt(
        instruction=(
            f'From the page "{title}":\n\n{sentence}\n\n'
            "Write one short, specific question that this sentence answers."
        ),
        opening="Question:",
    )
