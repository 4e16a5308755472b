"""The embedded generator: a small chat model, decoded greedily so that it repeats itself."""

from collections.abc import Sequence
from copy import deepcopy
from functools import lru_cache
from itertools import groupby
from typing import Any

from rag_eval_pipeline.domain.protocols import Prompt
from rag_eval_pipeline.models.embedded import device, pretrained

_KIND = "AutoModelForCausalLM"
_MAX_NEW_TOKENS = 28
_BATCH = 24
_ENDS = ["?", "？", "\n"]


class LocalGenerator:
    """It stops after one question or one line: so small a model only drifts from there on."""

    def __init__(self, name: str, source: str) -> None:
        self.name = name
        self._source = source

    def complete(self, prompts: Sequence[Prompt]) -> list[str]:
        replies: list[str] = []
        for shared, group in groupby(map(self._split, prompts), key=lambda parts: parts[0]):
            own = [rest for _, rest in group]
            for start in range(0, len(own), _BATCH):
                replies += _continue(self._source, shared, own[start : start + _BATCH])
        return [prompt.opening + reply for prompt, reply in zip(prompts, replies, strict=True)]

    def _split(self, prompt: Prompt) -> tuple[str, str]:
        """Before the text stand the instruction and examples, which many prompts share."""
        tokenizer, _ = pretrained(self._source, _KIND)
        chat: str = tokenizer.apply_chat_template(
            prompt.messages, tokenize=False, add_generation_prompt=True
        )
        cut = chat.rindex(prompt.text.strip())
        return chat[:cut], chat[cut:] + prompt.opening


def _continue(source: str, shared: str, texts: list[str]) -> list[str]:
    """What follows each text. Their shared start is read once, with the padding after it."""
    tokenizer, model = pretrained(source, _KIND)
    import torch

    start, memory = _read(source, shared)
    start, memory = start.expand(len(texts), -1), deepcopy(memory)
    memory.batch_repeat_interleave(len(texts))
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    tokenizer.padding_side = "left"
    own = tokenizer(texts, return_tensors="pt", padding=True, add_special_tokens=False).to(device())
    tokens = torch.cat([start, own["input_ids"]], dim=1)
    output = model.generate(
        input_ids=tokens,
        attention_mask=torch.cat([torch.ones_like(start), own["attention_mask"]], dim=1),
        cache=memory,
        max_new_tokens=_MAX_NEW_TOKENS,
        do_sample=False,
        pad_token_id=tokenizer.pad_token_id,
        stop_strings=_ENDS,
        tokenizer=tokenizer,
    )
    return list(tokenizer.batch_decode(output[:, tokens.shape[1] :], skip_special_tokens=True))


@lru_cache(maxsize=8)
def _read(source: str, text: str) -> tuple[Any, Any]:
    """A text's tokens, and the model's keys and values after it."""
    tokenizer, model = pretrained(source, _KIND)
    tokens = tokenizer(text, return_tensors="pt", add_special_tokens=False).to(device())
    return tokens["input_ids"], model.base_model(**tokens, use_cache=True).past_key_values
