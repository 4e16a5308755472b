"""The embedded generator: a small chat model, decoded greedily so that it repeats itself."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from rag_eval_pipeline.domain.protocols import Prompt
from rag_eval_pipeline.models.embedded import device, loading

_MAX_NEW_TOKENS = 40


class LocalGenerator:
    def __init__(self, name: str, source: str) -> None:
        self.name = name
        self._source = source

    def complete(self, prompts: Sequence[Prompt]) -> list[str]:
        tokenizer, model = _load(self._source)
        texts = [
            tokenizer.apply_chat_template(
                [{"role": "user", "content": prompt.instruction}],
                tokenize=False,
                add_generation_prompt=True,
            )
            + prompt.opening
            for prompt in prompts
        ]
        batch = tokenizer(texts, return_tensors="pt", padding=True, add_special_tokens=False)
        output = model.generate(
            **batch.to(device()),
            max_new_tokens=_MAX_NEW_TOKENS,
            do_sample=False,
            pad_token_id=tokenizer.pad_token_id,
            stop_strings=["?"],
            tokenizer=tokenizer,
        )
        new = output[:, batch["input_ids"].shape[1] :]
        replies = tokenizer.batch_decode(new, skip_special_tokens=True)
        return [prompt.opening + reply for prompt, reply in zip(prompts, replies, strict=True)]


@cache
def _load(source: str) -> tuple[Any, Any]:
    with loading(source):
        import torch
        from transformers import AutoModelForCausalLM, AutoTokenizer

        tokenizer: Any = AutoTokenizer.from_pretrained(source, padding_side="left")
        model: Any = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return tokenizer, model.to(device()).eval()
