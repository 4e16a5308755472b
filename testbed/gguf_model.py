"""Write a small chat model as a file that llama.cpp serves.

    python -m testbed.gguf_model HuggingFaceTB/SmolLM2-135M-Instruct model.gguf

It converts the SmolLM2 family, whose weights are bfloat16.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from gguf.utility import SafetensorsLocal
from huggingface_hub import snapshot_download


def convert(model, target):
    folder = Path(snapshot_download(model, allow_patterns=["*.json", "*.txt", "model.safetensors"]))
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(target, "llama")
    _describe(writer, config)
    _add_tokenizer(writer, folder)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for key, tensor in SafetensorsLocal(folder / "model.safetensors").tensors.items():
        name = names.get_name(key, try_suffixes=[".weight"])
        upper_halves = tensor.mmap_bytes().view(np.uint16).astype(np.uint32)
        weights = (upper_halves << 16).view(np.float32).reshape(tensor.shape)
        if heads := rotated.get(key.split(".")[-2]):
            # llama.cpp interleaves the two rotary halves of each head.
            halves = weights.reshape(heads, 2, -1, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        if weights.ndim == 2:
            kind = gguf.GGMLQuantizationType.Q8_0
            writer.add_tensor(name, gguf.quants.quantize(weights, kind), raw_dtype=kind)
        else:
            writer.add_tensor(name, weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_tokenizer(writer, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"]: gguf.TokenType.CONTROL for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([special.get(token, gguf.TokenType.NORMAL) for token in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)
    writer.add_add_bos_token(False)


if __name__ == "__main__":
    convert(*sys.argv[1:])
