"""DeBERTa-v3 classification on a CPU, without the work that transformers repeats.

Texts are laid end to end, so none is padded. Positions are projected once, and only those that a
text reaches are attended to. The last layer computes only the token that the classifier reads.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from rag_eval_pipeline.models import int8

Linear = Callable[[Tensor], Tensor]


def fits(config: Any) -> bool:
    """Whether a model is built as DeBERTa-v3 is."""
    return bool(
        config.model_type == "deberta-v2"
        and config.relative_attention
        and getattr(config, "share_att_key", False)
        and getattr(config, "position_buckets", 0) > 0
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
        and not (config.type_vocab_size or getattr(config, "conv_kernel_size", 0))
        and not (config.hidden_size % int8.BLOCK or config.intermediate_size % int8.BLOCK)
    )


class PackedDeberta:
    """Gives the logits of the transformers model that it is made from."""

    def __init__(self, model: Any, max_tokens: int, *, quantise: bool) -> None:
        encoder = model.requires_grad_(False).deberta.encoder
        positions = encoder.get_rel_embedding()
        distances = encoder.get_rel_pos(torch.empty(1, max_tokens, 1))[0]
        self._buckets = (distances + len(positions) // 2).clamp(0, len(positions) - 1)
        self._layers = [_Layer(layer, positions, quantise) for layer in encoder.layer]
        self._embed = model.deberta.embeddings
        self._pool, self._head = model.pooler, model.classifier

    def __call__(self, texts: Sequence[Sequence[int]]) -> Tensor:
        tokens = torch.cat([self._embed(torch.tensor([text]))[0] for text in texts])
        buckets = [self._buckets[: len(text), : len(text)] for text in texts]
        for layer in self._layers:
            tokens = layer(tokens, buckets, first_only=layer is self._layers[-1])
        logits: Tensor = self._head(self._pool(tokens[:, None]))
        return logits


class _Layer:
    def __init__(self, layer: Any, positions: Tensor, quantise: bool) -> None:
        def linear(*parts: Any) -> Linear:
            weight, bias = torch.cat([p.weight for p in parts]), torch.cat([p.bias for p in parts])
            if quantise:
                return int8.Int8Linear(weight, bias)
            return partial(functional.linear, weight=weight, bias=bias)

        attention = layer.attention.self
        self._heads = attention.num_attention_heads
        self._position_keys = self._by_head(attention.key_proj(positions)).contiguous()
        self._position_queries = self._by_head(attention.query_proj(positions)).contiguous()
        self._project = linear(attention.query_proj, attention.key_proj, attention.value_proj)
        self._merge = linear(layer.attention.output.dense)
        self._widen, self._narrow = linear(layer.intermediate.dense), linear(layer.output.dense)
        self._activate = layer.intermediate.intermediate_act_fn
        self._norms = layer.attention.output.LayerNorm, layer.output.LayerNorm

    def __call__(self, tokens: Tensor, buckets: Sequence[Tensor], *, first_only: bool) -> Tensor:
        lengths = [len(text) for text in buckets]
        texts = zip(self._project(tokens).split(lengths), buckets, strict=True)
        attended = [self._attend(*text) for text in texts]
        if first_only:
            attended = [text[:1] for text in attended]
            tokens = torch.cat([text[:1] for text in tokens.split(lengths)])
        tokens = self._norms[0](self._merge(torch.cat(attended)).add_(tokens))
        return self._norms[1](self._narrow(self._activate(self._widen(tokens))).add_(tokens))

    def _attend(self, projected: Tensor, buckets: Tensor) -> Tensor:
        """Content to content, content to position and position to content, for one text."""
        queries, keys, values = map(self._by_head, projected.chunk(3, dim=1))
        low, high = int(buckets[0, -1]), int(buckets[-1, 0]) + 1
        index = (buckets - low).expand(self._heads, -1, -1)
        scores = (queries @ self._position_keys[:, low:high].mT).gather(2, index)
        scores += (self._position_queries[:, low:high] @ keys.mT).gather(1, index)
        scale = (3 * queries.shape[-1]) ** -0.5
        scores.baddbmm_(queries, keys.mT, beta=scale, alpha=scale)
        return (scores.softmax(-1) @ values).transpose(0, 1).flatten(1)

    def _by_head(self, rows: Tensor) -> Tensor:
        return rows.view(len(rows), self._heads, -1).transpose(0, 1)
