"""An app that emits its traces with the Langfuse SDK.

export LANGFUSE_PUBLIC_KEY=... LANGFUSE_SECRET_KEY=...
python -m examples.tracing.langfuse_app http://localhost:3000 data/docs "Where is my invoice?"
"""

import sys
from pathlib import Path

from langfuse import Langfuse, propagate_attributes

from examples.tracing.tiny_rag import TinyRag


def answer(langfuse: Langfuse, rag: TinyRag, question: str, session: str) -> tuple[str, str]:
    """The answer, and the trace's id. Keep the id with the answer: a rating needs it."""
    observe = langfuse.start_as_current_observation
    with (
        observe(name="answer", input=question) as request,
        propagate_attributes(session_id=session, metadata={"corpus_version": rag.corpus_version}),
    ):
        with observe(as_type="retriever", name="retrieval", input=question) as retrieval:
            pages = rag.retrieve(question)
            retrieval.update(output=pages)
        with observe(as_type="generation", name="generation", model=rag.model) as generation:
            text = rag.generate(question, pages)
            # From your model's response. Langfuse prices the tokens of the models that it knows.
            tokens = {"input": len(str(pages)) // 4, "output": len(text) // 4}
            generation.update(output=text, usage_details=tokens)
        request.update(output=text)
        return text, request.trace_id


def rate(langfuse: Langfuse, trace_id: str, helpful: bool, comment: str | None = None) -> None:
    langfuse.create_score(
        trace_id=trace_id,
        score_id=f"{trace_id}-rating",  # so that a change of mind replaces the first rating
        name="user-feedback",
        value=float(helpful),
        data_type="BOOLEAN",
        comment=comment,
    )


def main(base_url: str, folder: str, question: str) -> None:
    langfuse = Langfuse(base_url=base_url)  # without an address, the SDK sends to its cloud
    print(*answer(langfuse, TinyRag(Path(folder), "v1"), question, "a-session"), sep="\n")
    langfuse.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
