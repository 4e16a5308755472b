"""An extractive question-answering model: where in a passage the answer stands, if anywhere."""

from typing import NamedTuple

from rag_eval_pipeline.models.embedded import device, pretrained

_MAX_TOKENS = 512


class Extract(NamedTuple):
    text: str
    margin: float
    """In logits, by how much the model prefers this answer to giving none."""


def extract(model: str, question: str, passage: str) -> Extract:
    """The likeliest answer to a question in a passage, which must be a short one."""
    tokenizer, reader = pretrained(model, "AutoModelForQuestionAnswering")
    import torch

    encoded = tokenizer(
        question,
        passage,
        truncation=True,
        max_length=_MAX_TOKENS,
        return_offsets_mapping=True,
        return_tensors="pt",
    )
    offsets = encoded.pop("offset_mapping")[0].tolist()
    inside = torch.tensor([part == 1 for part in encoded.sequence_ids()])
    output = reader(**encoded.to(device()))
    starts, ends = output.start_logits[0].cpu(), output.end_logits[0].cpu()
    allowed = (inside[:, None] & inside[None, :]).triu()
    spans = (starts[:, None] + ends[None, :]).masked_fill(~allowed, -torch.inf)
    first, last = divmod(int(spans.argmax()), len(starts))
    margin = float(spans.max() - starts[0] - ends[0])
    return Extract(passage[offsets[first][0] : offsets[last][1]], margin)
