"""Writing an ONNX graph as Python expressions, and running it on ONNX Runtime."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from scipy.linalg import hadamard

Value = str
"""The name of a tensor in the graph."""

_BLOCK = 32
_ROTATION = (hadamard(_BLOCK) / _BLOCK**0.5).astype(np.float32)
_LEVELS = 63  # of an activation, on each side of zero: with a bit more, AVX2's 16-bit sums overflow
_ZERO = np.uint8(64)
_RUNTIME_OPERATORS = {"MatMulIntegerToFloat": "com.microsoft"}


class Graph:
    """`graph.Add(x, array)` adds that operator. What is not a `Value` becomes a constant."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []
        self._kinds: dict[str, type] = {}

    def __getattr__(self, operator: str) -> Callable[..., Value]:
        def add(*inputs: object, **attributes: Any) -> Value:
            output, domain = f"{operator}{len(self._nodes)}", _RUNTIME_OPERATORS.get(operator)
            names = list(map(self._named, inputs))
            self._nodes.append(
                helper.make_node(operator, names, [output], domain=domain, **attributes)
            )
            return output

        return add

    def input(self, name: str, kind: type, *shape: int | str) -> Value:
        element = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        self._inputs.append(helper.make_tensor_value_info(name, element, shape))
        self._kinds[name] = kind
        return name

    def linear(self, rows: Value, weight: Any, bias: Any, *, quantise: bool = False) -> Value:
        """Stock 8-bit quantisation ruins DeBERTa, whose activations have a few huge channels.

        Here a Hadamard rotation first spreads those over their neighbours, and each token gets a
        scale of its own.
        """
        if not quantise:
            return self.Add(self.MatMul(rows, weight.T), bias)
        weight = (weight.reshape(-1, _BLOCK) @ _ROTATION).reshape(weight.shape)
        steps = np.abs(weight).max(axis=1).clip(1e-8) / 127
        levels = np.rint(weight / steps[:, None]).astype(np.int8).T
        rows = self.MatMul(self.Reshape(rows, [-1, _BLOCK]), _ROTATION)
        rows = self.Reshape(rows, [-1, len(levels)])
        step = self.Div(self.ReduceMax(self.Abs(rows), [1]), np.float32(_LEVELS))
        zeros = self.Expand(_ZERO, self.Shape(rows, end=1))
        rows = self.QuantizeLinear(rows, self.Squeeze(step, [1]), zeros, axis=0)
        product = self.MatMulIntegerToFloat(rows, levels, np.float32(1), steps, _ZERO)
        return self.Add(self.Mul(product, step), bias)

    def serialised(self, output: Value) -> bytes:
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "model", self._inputs, [result], self._constants)
        versions = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=10)
        return bytes(model.SerializeToString())

    def compiled(self, output: Value) -> Callable[..., Any]:
        """A function from the inputs, by name, to `output`. Each call takes one core."""
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        providers = ["CPUExecutionProvider"]
        session = onnxruntime.InferenceSession(self.serialised(output), options, providers)
        kinds = self._kinds
        return lambda **given: session.run(None, {n: given[n].astype(kinds[n]) for n in kinds})[0]

    def _named(self, value: object) -> Value:
        if isinstance(value, str):
            return value
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
