"""BERT and DeBERTa-v3 on ONNX Runtime, from their published weights and without PyTorch.

Texts run one to a core, so none is padded and none depends on what else is being read.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Encoding, Tokenizer

from rag_eval_pipeline.models.embedded import model_folder
from rag_eval_pipeline.models.graph import Graph, Value

_FILES = ("model.safetensors", "tokenizer.json")
_BERT = {"model_type": "bert", "hidden_act": "gelu"}
_DEBERTA_V3 = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "pooler_hidden_act": "gelu",
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "position_buckets": 256,
    "max_position_embeddings": 512,
    "norm_rel_ebd": "layer_norm",
    "type_vocab_size": 0,
}

Config = Mapping[str, Any]
Network = Callable[[Sequence[Encoding]], Any]
"""From texts to a row of numbers for each."""


def is_bert(config: Config) -> bool:
    absolute = config.get("position_embedding_type", "absolute") == "absolute"
    return absolute and _BERT.items() <= config.items()


def is_deberta_v3(config: Config) -> bool:
    return (
        all(config.get(key) == value for key, value in _DEBERTA_V3.items())
        and set(config["pos_att_type"]) == {"c2p", "p2c"}
        and config.get("max_relative_positions", -1) < 1
        and not config.get("conv_kernel_size")
    )


def fetch(model: str) -> Path | None:
    """The model's folder, unless its weights or its tokeniser are in an older format."""
    folder = model_folder(model, *_FILES)
    return folder if all((folder / name).exists() for name in _FILES) else None


def tokenizer(folder: Path) -> Tokenizer:
    """One that neither cuts nor pads, whatever its file says."""
    loaded = Tokenizer.from_file(str(folder / "tokenizer.json"))
    loaded.no_padding()
    loaded.no_truncation()
    return loaded


def bert_means(folder: Path, config: Config) -> Network:
    """The mean of a text's token vectors."""
    model = _Encoder(folder, config, quantise=False)
    tokens = model.embedded
    for name in model.layers:
        queries, keys, values = model.project(tokens, name, ("query", "key", "value"), 1)
        tokens = model.attend(tokens, model.against(queries, keys), values, name)
    run = model.graph.compiled(model.graph.ReduceMean(tokens, [0]))
    words, kinds, places = map(model.table, ("word", "token_type", "position"))
    return _on_each(
        lambda text: run(tokens=words[text.ids] + kinds[text.type_ids] + places[: len(text)])
    )


def deberta_logits(folder: Path, config: Config, *, quantise: bool) -> Network:
    """Attention goes from content to content, content to position and position to content."""
    model = _Encoder(folder, config, quantise=quantise)
    graph, tokens = model.graph, model.embedded
    buckets = graph.Expand(graph.input("buckets", np.int64, "n", "n"), [model.heads, 1, 1])
    mirrored = graph.Transpose(buckets, perm=[0, 2, 1])
    reach = graph.input("first", np.int64, 1), graph.input("end", np.int64, 1)
    positions = model.norm(model.weight("encoder.rel_embeddings.weight"), "encoder")
    parts = ("query_proj", "key_proj", "value_proj")

    def by_distance(content: Value, position: Value, index: Value) -> Value:
        reached = graph.Slice(graph.Transpose(position, perm=[0, 2, 1]), *reach, [2])
        return graph.GatherElements(graph.MatMul(content, reached), index, axis=2)

    for name in model.layers:
        queries, keys, values = model.project(tokens, name, parts, 3)
        # These are constants, so the runtime works them out once.
        position_queries, position_keys = model.project(positions, name, parts[:2], 3, exact=True)
        to_content = graph.Transpose(by_distance(keys, position_queries, mirrored), perm=[0, 2, 1])
        if name == model.layers[-1]:  # the classifier reads only the first token
            tokens, queries, to_content, buckets = (
                graph.Slice(rows, [0], [1], [-2]) for rows in (tokens, queries, to_content, buckets)
            )
        by_position = graph.Add(to_content, by_distance(queries, position_keys, buckets))
        scores = graph.Add(model.against(queries, keys), by_position)
        tokens = model.attend(tokens, scores, values, name)
    pooled = graph.Gelu(graph.linear(tokens, *model.parameters("pooler.dense")))
    run = graph.compiled(graph.linear(pooled, *model.parameters("classifier")))
    words = model.table("word")

    def logits(text: Encoding) -> Any:
        among = _buckets()[: len(text), : len(text)]
        first, end = among[0, -1:], among[-1, :1] + 1
        return run(tokens=words[text.ids], buckets=among - first, first=first, end=end)

    return _on_each(logits)


@cache
def _buckets() -> Any:
    """The position that stands for each pair of tokens: exact to 128 apart, then logarithmic."""
    distance = np.subtract.outer(np.arange(512), np.arange(512))
    far = 128 + np.ceil(np.log(abs(distance).clip(128) / 128) / np.log(511 / 128) * 127)
    return 256 + np.where(abs(distance) > 128, np.sign(distance) * far, distance).astype(np.int64)


def _on_each(read: Callable[[Encoding], Any]) -> Network:
    def network(texts: Sequence[Encoding]) -> Any:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return np.concatenate(list(pool.map(read, texts)))

    return network


class _Encoder:
    """The layers that the two architectures share, added to one graph."""

    def __init__(self, folder: Path, config: Config, *, quantise: bool) -> None:
        stored = load_file(folder / "model.safetensors").items()
        self._weights = {n.removeprefix("deberta.").removeprefix("bert."): w for n, w in stored}
        self._config, self._quantise = config, quantise
        self.heads, self._width = config["num_attention_heads"], config["hidden_size"]
        self.layers = [f"encoder.layer.{n}" for n in range(config["num_hidden_layers"])]
        self.graph = Graph()
        given = self.graph.input("tokens", np.float32, "n", self._width)
        self.embedded = self.norm(given, "embeddings")

    def weight(self, name: str) -> Any:
        return self._weights[name].astype(np.float32)

    def table(self, name: str) -> Any:
        """Embeddings are looked up outside the graph, so that they stay as small as stored."""
        return self._weights[f"embeddings.{name}_embeddings.weight"]

    def parameters(self, name: str) -> tuple[Any, Any]:
        return self.weight(f"{name}.weight"), self.weight(f"{name}.bias")

    def norm(self, rows: object, name: str) -> Value:
        scale, bias = self.parameters(f"{name}.LayerNorm")
        epsilon = self._config["layer_norm_eps"]
        return self.graph.LayerNormalization(rows, scale, bias, epsilon=epsilon)

    def project(
        self, rows: Value, layer: str, parts: Sequence[str], terms: int, *, exact: bool = False
    ) -> list[Value]:
        """Each part by head. The first, the queries, is scaled for a score of so many `terms`."""
        graph, depth = self.graph, self._width // self.heads
        weights, biases = zip(
            *(self.parameters(f"{layer}.attention.self.{part}") for part in parts), strict=True
        )
        for array in (weights[0], biases[0]):
            array /= (terms * depth) ** 0.5
        quantise = self._quantise and not exact
        joined = graph.linear(rows, np.vstack(weights), np.hstack(biases), quantise=quantise)
        split = graph.Reshape(joined, [-1, len(parts), self.heads, depth])
        split = graph.Transpose(split, perm=[1, 2, 0, 3])
        return [graph.Gather(split, n) for n in range(len(parts))]

    def against(self, queries: Value, keys: Value) -> Value:
        return self.graph.MatMul(queries, self.graph.Transpose(keys, perm=[0, 2, 1]))

    def attend(self, tokens: Value, scores: Value, values: Value, layer: str) -> Value:
        """The rest of a layer, from its attention scores on."""
        graph = self.graph

        def dense(rows: Value, name: str) -> Value:
            parameters = self.parameters(f"{layer}.{name}.dense")
            return graph.linear(rows, *parameters, quantise=self._quantise)

        mixed = graph.Transpose(graph.MatMul(graph.Softmax(scores), values), perm=[1, 0, 2])
        merged = dense(graph.Reshape(mixed, [-1, self._width]), "attention.output")
        tokens = self.norm(graph.Add(merged, tokens), f"{layer}.attention.output")
        fed = dense(graph.Gelu(dense(tokens, "intermediate")), "output")
        return self.norm(graph.Add(fed, tokens), f"{layer}.output")
