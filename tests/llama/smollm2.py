"""Downloads SmolLM2-135M-Instruct (270 MB), and writes it to the GGUF file that is named.

llama.cpp's own converter needs PyTorch, and conda-forge's package leaves it out.
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 (It teaches NumPy bfloat16.)
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def downloaded_json(name):
    return json.loads(Path(hf_hub_download(MODEL, name)).read_text("utf-8"))


def add_shape(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer, config):
    tokenizer = downloaded_json("tokenizer.json")
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(downloaded_json("tokenizer_config.json")["chat_template"])


def add_weights(writer, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, stored in load_file(hf_hub_download(MODEL, "model.safetensors")).items():
        weights, kind = stored.astype(np.float32), gguf.GGMLQuantizationType.F32
        if "q_proj" in name or "k_proj" in name:
            # llama.cpp rotates neighbouring pairs, where the original pairs the two halves.
            halves = weights.reshape(-1, 2, head_size // 2, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        if weights.ndim == 2:
            kind = gguf.GGMLQuantizationType.Q8_0
        target = names.get_name(name, try_suffixes=[".weight"])
        writer.add_tensor(target, gguf.quantize(weights, kind), raw_dtype=kind)


if __name__ == "__main__":
    writer, config = gguf.GGUFWriter(sys.argv[1], "llama"), downloaded_json("config.json")
    for add in (add_shape, add_tokenizer, add_weights):
        add(writer, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
