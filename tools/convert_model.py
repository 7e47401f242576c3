#!/usr/bin/env python3
"""Download a SmolLM2 or BERT model from the Hugging Face hub and write it as a GGUF file."""

import argparse
import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import huggingface_hub
import numpy as np

TYPES = {
    "q8_0": (gguf.GGMLQuantizationType.Q8_0, gguf.LlamaFileType.MOSTLY_Q8_0),
    "f32": (gguf.GGMLQuantizationType.F32, gguf.LlamaFileType.ALL_F32),
}


def download_json(repository: str, name: str) -> Any:
    return json.loads(Path(huggingface_hub.hf_hub_download(repository, name)).read_bytes())


def read_safetensors(path: str) -> Iterator[tuple[str, np.ndarray]]:
    """Each tensor as float32. The safetensors package cannot give bfloat16 to numpy."""
    with open(path, "rb") as file:
        (header_size,) = struct.unpack("<Q", file.read(8))
        header = json.loads(file.read(header_size))
        header.pop("__metadata__", None)
        for name, entry in header.items():
            begin, end = entry["data_offsets"]
            file.seek(8 + header_size + begin)
            data = file.read(end - begin)
            if entry["dtype"] == "BF16":
                data = (np.frombuffer(data, "<u2").astype("<u4") << 16).tobytes()
            elif name.endswith("position_ids"):
                continue
            elif entry["dtype"] != "F32":
                raise SystemExit(f"{name} is {entry['dtype']}; only BF16 and F32 can be converted")
            yield name, np.frombuffer(data, "<f4").reshape(entry["shape"])


def interleave_head_halves(weight: np.ndarray, heads: int) -> np.ndarray:
    """The hub's rotary pairs are half a head apart; those of GGUF's Llama are neighbours."""
    rows, columns = weight.shape
    return weight.reshape(heads, 2, -1, columns).transpose(0, 2, 1, 3).reshape(rows, columns)


def add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])


def add_llama_terms(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])


def add_bert_terms(writer: gguf.GGUFWriter, config: dict[str, Any], ids: dict[str, int]) -> None:
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_tokenizer_model("bert")
    # The hub marks the pieces that go on a word, and GGUF those that start one.
    tokens = sorted(ids, key=ids.__getitem__)
    writer.add_token_list([t[2:] if t.startswith("##") else f"\u2581{t}" for t in tokens])
    writer.add_bos_token_id(ids["[CLS]"])
    writer.add_sep_token_id(ids["[SEP]"])
    writer.add_unk_token_id(ids["[UNK]"])


def add_llama_tokenizer(
    writer: gguf.GGUFWriter, tokenizer: dict[str, Any], settings: dict[str, Any]
) -> None:
    added = tokenizer["added_tokens"]
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    special = {token["content"] for token in added if token["special"]}
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(ids[settings["bos_token"]])
    writer.add_eos_token_id(ids[settings["eos_token"]])
    writer.add_unk_token_id(ids[settings["unk_token"]])
    writer.add_add_bos_token(False)
    writer.add_chat_template(settings["chat_template"])


def add_weights(
    writer: gguf.GGUFWriter, path: str, config: dict[str, Any], kind: gguf.GGMLQuantizationType
) -> None:
    is_bert = config["model_type"] == "bert"
    architecture = gguf.MODEL_ARCH.BERT if is_bert else gguf.MODEL_ARCH.LLAMA
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    rotated_heads = {
        "q_proj": config["num_attention_heads"],
        "k_proj": config.get("num_key_value_heads"),
    }
    for hub_name, stored in read_safetensors(path):
        if hub_name.startswith("pooler."):
            continue
        name = names.get_name(hub_name, try_suffixes=[".weight", ".bias"])
        if name is None:
            raise SystemExit(f"{hub_name} is no tensor of a {config['model_type']} model")
        heads = rotated_heads.get(hub_name.split(".")[-2])
        weight = interleave_head_halves(stored, heads) if heads else stored
        if weight.ndim == 1 or name.startswith(("position_embd", "token_types")):
            writer.add_tensor(name, weight)
        else:
            writer.add_tensor(name, gguf.quantize(weight, kind), raw_dtype=kind)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", help="such as HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("output", type=Path)
    parser.add_argument("--type", choices=TYPES, default="q8_0")
    arguments = parser.parse_args()
    kind, file_type = TYPES[arguments.type]
    repository = arguments.repository

    # Renamed at the end, so that an interrupted run leaves nothing that looks like a model.
    partial = arguments.output.with_suffix(".partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    config = download_json(repository, "config.json")
    if config["model_type"] not in ("bert", "llama"):
        raise SystemExit(f"{repository} is a {config['model_type']}; only bert and llama convert")
    writer = gguf.GGUFWriter(partial, config["model_type"])
    writer.add_name(repository)
    writer.add_file_type(file_type)
    add_architecture(writer, config)
    tokenizer = download_json(repository, "tokenizer.json")
    if config["model_type"] == "bert":
        add_bert_terms(writer, config, tokenizer["model"]["vocab"])
    else:
        add_llama_terms(writer, config)
        add_llama_tokenizer(writer, tokenizer, download_json(repository, "tokenizer_config.json"))
    add_weights(
        writer, huggingface_hub.hf_hub_download(repository, "model.safetensors"), config, kind
    )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(arguments.output)


if __name__ == "__main__":
    main()
