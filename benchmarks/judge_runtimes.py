"""The judge's model on each runtime, on 100 of its own questions about RAGTruth QA.

OpenVINO is no dependency. Where it is installed, it runs the graph that ONNX Runtime runs.
"""

import random
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from time import process_time
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.labelled_sets import judge, load
from rag_eval_pipeline.judges import local
from rag_eval_pipeline.models import embedded, encoders
from rag_eval_pipeline.models.graph import Graph
from rag_eval_pipeline.settings.models import DEFAULT_JUDGE_MODEL

_PAIRS = 100


def questions() -> list[tuple[str, str]]:
    with patch.object(local, "support", side_effect=lambda _, p, quantise: [0.0] * len(p)) as asked:
        judge([reply.sample for reply in load("RAGTruth QA", tuning=True)], fresh=True)
    return random.Random(0).sample([p for call in asked.mock_calls for p in call.args[1]], _PAIRS)


def on_openvino(graph: Graph, output: str, *, int8: bool) -> Callable[..., Any]:
    """With 8-bit weights it quantises the activations itself. Without, it picks its precision."""
    import openvino
    import openvino.opset13 as op

    core = openvino.Core()
    model = core.read_model(graph.serialised(output))
    for node in model.get_ops() if int8 else ():
        if node.get_type_name() != "MatMul":
            continue
        weight = node.input_value(1).get_node()
        if weight.get_type_name() == "Constant" and min(weight.shape) >= 768:
            steps = np.abs(weight.get_data()).max(axis=0, keepdims=True) / 127
            levels, zeros = (
                op.convert(op.constant((np.rint(array) + 128).astype(np.uint8)), "f32")
                for array in (weight.get_data() / steps, 0 * steps)
            )
            scaled = op.multiply(op.subtract(levels, zeros), op.constant(steps))
            node.input(1).replace_source_output(scaled.output(0))
    options = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": "128"}
    run = core.compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": 1} | (options if int8 else {}))
    return lambda tokens, **rest: run({"tokens": tokens.astype(np.float32), **rest})[0]


def main() -> None:
    folder = embedded.model_folder(DEFAULT_JUDGE_MODEL, "config.json")
    encoders.fetch(DEFAULT_JUDGE_MODEL)
    build = partial(encoders.deberta_logits, folder, embedded.read_config(folder / "config.json"))
    texts = encoders.tokenizer(folder).encode_batch(questions())

    def openvino(int8: bool) -> encoders.Network:
        with patch.object(Graph, "compiled", lambda *own: on_openvino(*own, int8=int8)):
            return build(quantise=False)

    runtimes: dict[str, Callable[[], encoders.Network]] = {
        "ONNX Runtime, floats": partial(build, quantise=False),
        "ONNX Runtime, 8 bits": partial(build, quantise=True),
    }
    if find_spec("openvino"):
        runtimes["OpenVINO, its own precision"] = partial(openvino, False)
        runtimes["OpenVINO, 8 bits"] = partial(openvino, True)
    exact = None
    for title, make in runtimes.items():
        network, start = make(), process_time()
        odds = np.concatenate([np.diff(network([text])) for text in texts])
        rate, exact = _PAIRS / (process_time() - start), odds if exact is None else exact
        print(f"{title:30}{rate:5.1f} a CPU second; log-odds off by {abs(odds - exact).mean():.2f}")


if __name__ == "__main__":
    main()
