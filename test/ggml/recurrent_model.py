"""Write a tiny model with recurrent layers and random weights.

recurrent_model.py mamba2|qwen35|rwkv7 OUTPUT
"""

import sys
from pathlib import Path
from typing import NamedTuple

import gguf
import numpy as np

WIDTH = 128
HIDDEN = 256
VOCABULARY = 300
LAYERS = 2

# A name, and the sizes with the fastest first.
Shapes = dict[str, tuple[int, ...]]


class Model(NamedTuple):
    settings: dict[str, int | list[int]]
    layers: list[Shapes]
    others: Shapes


def mamba2() -> Model:
    inner, state, heads, groups = 2 * WIDTH, 16, 8, 2
    convolved = inner + 2 * groups * state
    layer: Shapes = {
        "attn_norm.weight": (WIDTH,),
        "ssm_in.weight": (WIDTH, inner + convolved + heads),
        "ssm_conv1d.weight": (4, convolved),
        "ssm_conv1d.bias": (convolved,),
        "ssm_dt.bias": (heads,),
        "ssm_a": (1, heads),
        "ssm_d": (1, heads),
        "ssm_norm.weight": (inner // groups, groups),
        "ssm_out.weight": (inner, WIDTH),
    }
    settings = state_settings(inner, state, heads, groups) | {"attention.head_count": heads}
    return Model(settings, [layer] * LAYERS, {})


def qwen35() -> Model:
    """A layer with the gated delta rule, and one with attention and interleaved ROPE."""
    size, heads, groups, head_size = 32, 4, 2, 64
    convolved = (heads + 2 * groups) * size
    shared: Shapes = {
        "attn_norm.weight": (WIDTH,),
        "post_attention_norm.weight": (WIDTH,),
        "ffn_gate.weight": (WIDTH, HIDDEN),
        "ffn_up.weight": (WIDTH, HIDDEN),
        "ffn_down.weight": (HIDDEN, WIDTH),
    }
    delta: Shapes = {
        "attn_qkv.weight": (WIDTH, convolved),
        "attn_gate.weight": (WIDTH, heads * size),
        "ssm_conv1d.weight": (4, convolved),
        "ssm_dt.bias": (heads,),
        "ssm_a": (heads,),
        "ssm_alpha.weight": (WIDTH, heads),
        "ssm_beta.weight": (WIDTH, heads),
        "ssm_norm.weight": (size,),
        "ssm_out.weight": (heads * size, WIDTH),
    }
    attention: Shapes = {
        "attn_q.weight": (WIDTH, 2 * WIDTH),
        "attn_k.weight": (WIDTH, head_size),
        "attn_v.weight": (WIDTH, head_size),
        "attn_q_norm.weight": (head_size,),
        "attn_k_norm.weight": (head_size,),
        "attn_output.weight": (WIDTH, WIDTH),
    }
    settings = state_settings(heads * size, size, heads, groups) | {
        "attention.head_count": WIDTH // head_size,
        "attention.head_count_kv": 1,
        "full_attention_interval": 2,
        "rope.dimension_count": 32,
        "rope.dimension_sections": [6, 5, 5, 0],
    }
    return Model(settings, [shared | delta, shared | attention], {})


def rwkv7() -> Model:
    rank = 32
    layer: Shapes = {
        "time_mix_lerp_fused.weight": (WIDTH, 1, 1, 6),
        "channel_mix_lerp_k.weight": (WIDTH, 1, 1),
        "channel_mix_key.weight": (WIDTH, HIDDEN),
        "channel_mix_value.weight": (HIDDEN, WIDTH),
    }
    for name in ("attn_norm", "attn_norm_2", "time_mix_ln"):
        layer |= {f"{name}.weight": (WIDTH,), f"{name}.bias": (WIDTH,)}
    for name in ("w0", "a0", "v0", "k_k", "k_a", "r_k"):
        layer[f"time_mix_{name}.weight"] = (WIDTH,)
    for name in "wavg":
        layer[f"time_mix_{name}1.weight"] = (WIDTH, rank)
        layer[f"time_mix_{name}2.weight"] = (rank, WIDTH)
    for name in ("key", "value", "receptance", "output"):
        layer[f"time_mix_{name}.weight"] = (WIDTH, WIDTH)
    settings: dict[str, int | list[int]] = {"wkv.head_size": 64}
    for name in ("decay", "iclr", "value_residual_mix", "gate"):
        settings[f"attention.{name}_lora_rank"] = rank
    norms = ("token_embd_norm.weight", "token_embd_norm.bias", "output_norm.bias")
    return Model(settings, [layer] * LAYERS, dict.fromkeys(norms, (WIDTH,)))


def state_settings(inner: int, state: int, heads: int, groups: int) -> dict[str, int | list[int]]:
    return {
        "ssm.conv_kernel": 4,
        "ssm.inner_size": inner,
        "ssm.state_size": state,
        "ssm.time_step_rank": heads,
        "ssm.group_count": groups,
    }


def contents(name: str, shape: tuple[int, ...], random: np.random.Generator) -> np.ndarray:
    if name.endswith("ssm_a"):
        return random.uniform(-1, 0, shape[::-1]).astype(np.float32)
    is_product = len(shape) == 2 and shape[0] >= 32 and "norm" not in name
    if is_product:
        return random.normal(0, shape[0] ** -0.5, shape[::-1]).astype(np.float16)
    return random.uniform(0.2, 1, shape[::-1]).astype(np.float32)


def main() -> None:
    architecture, path = sys.argv[1:]
    model = {"mamba2": mamba2, "qwen35": qwen35, "rwkv7": rwkv7}[architecture]()
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    writer = gguf.GGUFWriter(path, architecture)
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(VOCABULARY)
    writer.add_context_length(4096)
    writer.add_block_count(LAYERS)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(HIDDEN)
    writer.add_layer_norm_eps(1e-5)
    writer.add_layer_norm_rms_eps(1e-5)
    for key, value in model.settings.items():
        if isinstance(value, list):
            writer.add_array(f"{architecture}.{key}", value)
        else:
            writer.add_uint32(f"{architecture}.{key}", value)

    shapes = model.others | {
        "token_embd.weight": (WIDTH, VOCABULARY),
        "output_norm.weight": (WIDTH,),
        "output.weight": (WIDTH, VOCABULARY),
    }
    for index, layer in enumerate(model.layers):
        shapes |= {f"blk.{index}.{name}": shape for name, shape in layer.items()}
    random = np.random.default_rng(0)
    for name, shape in shapes.items():
        writer.add_tensor(name, contents(name, shape, random))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main()
