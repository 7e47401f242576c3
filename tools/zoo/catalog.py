"""The models, by name."""

import numpy as np

from zoo.mixes import Mix, assign_types
from zoo.model import Model, Spec
from zoo.recurrent import mamba2, nemotron, qwen35, rwkv7
from zoo.transformers import (
    gemma3,
    gemma4,
    glm_flash,
    gpt_oss,
    llama3,
    phi3,
    plain,
    qwen3,
    starcoder2,
)

# Sizes come from llama.cpp's test snapshots, its users' load logs and published config.json
# files. Those marked "recalled" were not looked up. Columns after the builder: layers, width,
# feed-forward, heads, key heads, head size, vocabulary, context, rotation base.
# fmt: off
MODELS = {
    # Recalled.
    "llama-8b": Spec("llama", llama3, 32, 4096, 14336, 32, 8, 128, 128256, 131072, 5e5, 1e-5),
    # Recalled. The real one's output matrix is its embedding.
    "llama-1b": Spec("llama", llama3, 16, 2048, 8192, 32, 8, 64, 128256, 131072, 5e5, 1e-5),
    # Recalled: Phi-3-mini.
    "phi3": Spec("phi3", phi3, 32, 3072, 8192, 32, 32, 96, 32064, 131072, 1e4, 1e-5, square=True),
    # Recalled.
    "starcoder2-7b": Spec("starcoder2", starcoder2, 32, 4608, 18432, 36, 4, 128, 49152, 16384, 1e6,
                          1e-5, tied=True, square=True),
    # Recalled.
    "qwen3-8b": Spec("qwen3", qwen3, 36, 4096, 12288, 32, 8, 128, 151936, 40960, 1e6),
    # Recalled.
    "qwen3-30b-a3b": Spec("qwen3moe", qwen3, 48, 2048, 6144, 32, 4, 128, 151936, 40960, 1e6,
                          experts=128, experts_used=8, expert_ffn=768),
    # Recalled.
    "gemma3-12b": Spec("gemma3", gemma3, 48, 3840, 15360, 16, 8, 256, 262208, 131072, 1e6,
                       pattern="WWWWWG", tied=True, window=1024, tiny_layers=6),
    # Recalled: feed-forward.
    "gemma4-e4b": Spec("gemma4", gemma4, 42, 2560, 10240, 8, 2, 256, 262144, 131072, 1e6,
                       pattern="WWWWWG", tied=True, window=512, tiny_layers=12),
    "gemma4-26b-a4b": Spec("gemma4", gemma4, 30, 2816, 2112, 16, 8, 256, 262144, 262144, 1e6,
                           pattern="WWWWWG", tied=True, window=1024, tiny_layers=6,
                           experts=128, experts_used=8, expert_ffn=704),
    # Recalled: width, feed-forward and head counts.
    "gemma4-31b": Spec("gemma4", gemma4, 60, 5376, 21504, 32, 16, 256, 262144, 262144, 1e6,
                       pattern="WWWWWG", tied=True, window=1024, tiny_layers=6),
    # Widths and heads from the 120b's snapshot; the rest recalled.
    "gpt-oss-20b": Spec("gpt-oss", gpt_oss, 24, 2880, 2880, 64, 8, 64, 201088, 131072, 1.5e5, 1e-5,
                        pattern="WG", window=128, quant="MXFP4",
                        experts=32, experts_used=4, expert_ffn=2880),
    # Qwen3.5-27B has the same shapes.
    "qwen3.6-27b": Spec("qwen35", qwen35, 64, 5120, 17408, 24, 4, 256, 248320, 262144, 1e7,
                        pattern="DDDA", state_heads=48, state_groups=16),
    # Recalled: layers, width and attention head counts.
    "qwen3.5-35b-a3b": Spec("qwen35moe", qwen35, 40, 2048, 0, 16, 2, 256, 248320, 262144, 1e7,
                            pattern="DDDA", state_heads=32, state_groups=16,
                            experts=256, experts_used=8, expert_ffn=512, shared_ffn=512),
    "glm-4.7-flash": Spec("deepseek2", glm_flash, 47, 2048, 10240, 20, 1, 256, 154880, 202752, 1e6,
                          1e-5, experts=64, experts_used=4, expert_ffn=1536, shared_ffn=1536),
    # Recalled: state groups and the experts' scale.
    "nemotron-3-nano-30b": Spec(
        "nemotron_h_moe", nemotron, 52, 2688, 0, 32, 2, 128, 131072, 1048576, 1e4, 1e-5,
        pattern="MEMEMAE" * 5 + "MEMEMEMAE" + "MEMEMEME", state_heads=64, state_groups=8,
        experts=128, experts_used=6, expert_ffn=1856, shared_ffn=3712, tiny_layers=7),
    # Recalled.
    "mamba2-2.7b": Spec("mamba2", mamba2, 64, 2560, 0, 1, 1, 0, 50288, 1048576, 0, 1e-5,
                        tied=True, state_heads=80, state_groups=1),
    # Recalled.
    "rwkv7-2.9b": Spec("rwkv7", rwkv7, 32, 2560, 10240, 40, 40, 64, 65536, 1048576, 0, 1e-5,
                       square=True),
    # Llamas with the sizes of Qwen2.5's 0.5B, 7B and 14B. K-quants do not divide the first.
    "width-896": Spec("llama", plain, 24, 896, 4864, 14, 2, 64, 151936, 32768, 5e5, quant="Q8_0"),
    "width-3584": Spec("llama", plain, 28, 3584, 18944, 28, 4, 128, 152064, 32768, 5e5),
    "width-5120": Spec("llama", plain, 48, 5120, 13824, 40, 8, 128, 152064, 32768, 5e5),
}

# For tests only: these are like no real model.
TOYS = {
    "toy": Spec("llama", plain, 4, 256, 768, 4, 2, 64, 512, 32768, 5e5),
    "toy-moe": Spec("qwen3moe", qwen3, 3, 256, 256, 4, 2, 64, 512, 32768, 5e5,
                    experts=8, experts_used=2, expert_ffn=256, tiny_layers=3),
    # No width is a multiple of 32.
    "odd": Spec("llama", plain, 3, 150, 331, 3, 1, 50, 515, 32768, 5e5, quant="F16", tiny_layers=3),
}
# fmt: on


def describe(spec: Spec, mix: Mix, seed: int) -> Model:
    model = Model(spec, np.random.default_rng(seed))
    keys = {
        "block_count": spec.layers,
        "context_length": spec.context,
        "vocab_size": spec.vocab,
        "embedding_length": spec.width,
        "feed_forward_length": spec.ffn,
        "attention.head_count": spec.heads,
        "attention.head_count_kv": spec.kv_heads,
        "attention.key_length": spec.head_size,
        "attention.value_length": spec.head_size,
        "attention.layer_norm_rms_epsilon": spec.epsilon,
        "attention.sliding_window": spec.window,
        "rope.dimension_count": spec.head_size,
        "rope.freq_base": spec.rope_base,
        "expert_count": spec.experts,
        "expert_used_count": spec.experts_used,
        "expert_feed_forward_length": spec.expert_ffn,
        "expert_shared_feed_forward_length": spec.shared_ffn,
    }
    model.keys = {key: value for key, value in keys.items() if value}
    spec.build(model)
    assign_types(model, mix)
    return model
