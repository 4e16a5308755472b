"""How the replies of a `check` were read."""

from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.report.table import Table, shortened

_IN_CORPUS = {"current": "yes", "stale": "no longer", "unknown": "no"}
_SHOWN_CONTEXTS = 10
_LONGEST_ID = 32


def reading_of(result: CaseResult) -> list[str]:
    """What was taken from a reply, apart from its contexts."""
    attempt = result.attempt
    if (reply := attempt.reply) is None:
        return [f"failed: {attempt.error}"]
    ranks = [f"at rank {item.rank}" if item.rank else "not retrieved" for item in result.findings]
    parts = {
        "evidence": ", ".join(ranks),
        "latency": attempt.latency_ms is not None and f"{attempt.latency_ms:,.0f} ms",
        "retries": attempt.retries,
        "corpus_version": reply.corpus_version,
        "tokens": reply.usage and f"{reply.usage.input_tokens} in, {reply.usage.output_tokens} out",
        "cost": reply.cost_usd is not None and f"${reply.cost_usd:g}",
    }
    return [
        f"{'refusal' if result.abstained else 'answer'}: {_short(reply.answer, 200)}",
        "; ".join(f"{name}: {value}" for name, value in parts.items() if value),
    ]


def contexts_table(result: CaseResult) -> Table:
    contexts = result.attempt.contexts
    return Table(
        ("rank", "doc_id", "in corpus", "chars", "text"),
        [
            (
                str(rank),
                _tail(context.doc_id or "-"),
                _IN_CORPUS[freshness],
                str(len(context.text or "")),
                _short(context.text, 45),
            )
            for rank, context, freshness in zip(
                range(1, _SHOWN_CONTEXTS + 1), contexts, result.freshness, strict=False
            )
        ],
    )


def _tail(doc_id: str) -> str:
    """A long path says most at its end."""
    return doc_id if len(doc_id) <= _LONGEST_ID else f"…{doc_id[1 - _LONGEST_ID :]}"


def _short(text: str | None, limit: int) -> str:
    return shortened(text or "", limit) or "(none)"
