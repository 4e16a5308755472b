"""A linear layer in 8-bit integers, for x86 CPUs.

Stock dynamic quantisation ruins DeBERTa, whose activations have a few huge channels. Here a
Hadamard rotation first spreads those over their neighbours, and each token gets its own scale,
which also keeps a result independent of what else is in the batch.
"""

import platform

import torch
from scipy.linalg import hadamard
from torch import Tensor

BLOCK = 32
_ROTATION = torch.tensor(hadamard(BLOCK) / BLOCK**0.5, dtype=torch.float32)
_LEVELS = 63  # on each side of zero: with a bit more, AVX2's 16-bit sums overflow
_ZERO = 64


def is_available() -> bool:
    return (
        platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()
    )


class Int8Linear:
    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        weight = _rotate(weight)
        self._scales = _row_scales(weight, 127).flatten()
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        levels = (weight / self._scales[:, None]).round().to(torch.int8)
        self._weight = torch.ops.onednn.qlinear_prepack(levels, None)
        self._bias = bias

    def __call__(self, tokens: Tensor) -> Tensor:
        tokens = _rotate(tokens)
        scales = _row_scales(tokens, _LEVELS)
        levels = tokens.div_(scales).add_(_ZERO + 0.5).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            *(levels, 1.0, _ZERO),
            *(self._weight, self._scales, self._zeros, None),
            *(1.0, 0, torch.float32),
            *("none", [], ""),
        )
        return torch.addcmul(self._bias, product, scales, out=product)


def _rotate(rows: Tensor) -> Tensor:
    return (rows.reshape(-1, BLOCK) @ _ROTATION).view(rows.shape)


def _row_scales(rows: Tensor, levels: int) -> Tensor:
    reach = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
    return reach.clamp_(min=1e-8) / levels
