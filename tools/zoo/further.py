"""More architectures, to time the backend on models that it was not tuned for.

All sizes are recalled. Models of more than 20 GB have only their first layers.
"""

import math

import numpy as np

from zoo.model import SCORE_SIGMA, Model, Spec
from zoo.transformers import gemma_norms, plain


def layer_norm(m: Model, name: str) -> None:
    m.keys["attention.layer_norm_epsilon"] = m.spec.epsilon
    m.norm(name)
    m.bias(name, m.spec.width)


def add_biases(m: Model, *roles: str) -> None:
    for matrix in [t for t in m.tensors if t.layer == m.layer and t.role in roles]:
        m.bias(matrix.role, matrix.extents[1])


def joined_attention(m: Model) -> None:
    s = m.spec
    rows = (s.heads + 2 * s.kv_heads) * s.head_size
    m.matrix("attn_qkv", s.width, rows, gain=math.sqrt(SCORE_SIGMA))
    m.matrix("attn_output", s.heads * s.head_size, s.width)


def layer_normed_ends(m: Model) -> None:
    m.ends()
    m.bias("output_norm", m.spec.width)


def phi2(m: Model) -> None:
    def layer(_: str) -> None:
        layer_norm(m, "attn_norm")
        m.attention()
        m.feed_forward(m.spec.ffn, gated=False)
        add_biases(m, "attn_q", "attn_k", "attn_v", "attn_output", "ffn_up", "ffn_down")

    m.keys["rope.dimension_count"] = 32
    layer_normed_ends(m)
    add_biases(m, "output")
    m.each_layer(layer)


def falcon(m: Model) -> None:
    def layer(_: str) -> None:
        layer_norm(m, "attn_norm")
        joined_attention(m)
        m.feed_forward(m.spec.ffn, gated=False)

    layer_normed_ends(m)
    m.each_layer(layer)


def gpt2(m: Model) -> None:
    def layer(_: str) -> None:
        layer_norm(m, "attn_norm")
        joined_attention(m)
        layer_norm(m, "ffn_norm")
        m.feed_forward(m.spec.ffn, gated=False)
        add_biases(m, "attn_qkv", "attn_output", "ffn_up", "ffn_down")

    layer_normed_ends(m)
    m.matrix("position_embd", m.spec.width, m.spec.context, kind="f32")
    m.each_layer(layer)


def gemma2(m: Model) -> None:
    def layer(_: str) -> None:
        gemma_norms(m)
        m.attention()
        m.feed_forward(m.spec.ffn)

    m.keys |= {"attn_logit_softcapping": 50.0, "final_logit_softcapping": 30.0}
    m.ends(math.sqrt(m.spec.width))
    m.each_layer(layer)


def gemma3n(m: Model) -> None:
    """Four streams of activations, of which one passes through each layer."""
    s = m.spec
    streams, extra, rank = 4, 256, 64

    def layer(_: str) -> None:
        gemma_norms(m)
        m.attention(head_norms=True, score_scale=1)
        m.feed_forward(s.ffn)
        m.matrix("inp_gate", s.width, extra)
        m.matrix("proj", extra, s.width)
        m.matrix("altup_correct_coef", streams, streams, gain=0.1, kind="f32")
        m.matrix("altup_predict_coef", streams, streams**2, gain=0.1, kind="f32")
        m.matrix("altup_router", s.width, streams, kind="f16")
        m.matrix("laurel_l", s.width, rank, kind="f16")
        m.matrix("laurel_r", rank, s.width, kind="f16")
        for name in ("post_norm", "altup_correct_scale", "altup_router_norm", "laurel_post_norm"):
            m.norm(name, gain=0.5)

    m.ends(math.sqrt(s.width))
    for name in ("altup_proj", "altup_unembd_proj"):
        m.matrix(name, s.width, s.width, streams - 1, kind="f16")
    m.add("per_layer_token_embd.weight", (extra * s.layers, s.vocab), sigma=extra**-0.5)
    m.matrix("per_layer_model_proj", s.width, extra * s.layers, kind="f16")
    m.norm("per_layer_proj_norm", extra)
    m.each_layer(layer)


def command_r(m: Model) -> None:
    def layer(_: str) -> None:
        m.norm("attn_norm")
        m.attention()
        m.feed_forward(m.spec.ffn)

    m.keys |= {"attention.layer_norm_epsilon": m.spec.epsilon, "logit_scale": 0.125}
    m.ends(output_scale=0.125)
    m.each_layer(layer)


def olmo(m: Model) -> None:
    """Queries and keys are normed across all heads. The dense one norms after its blocks."""
    s = m.spec

    def layer(_: str) -> None:
        m.attention()
        m.norm("attn_q_norm")
        m.norm("attn_k_norm")
        if s.experts:
            m.norm("attn_norm")
            m.norm("ffn_norm")
            m.mixture()
        else:
            m.norm("post_attention_norm")
            m.norm("post_ffw_norm")
            m.feed_forward(s.ffn)

    m.ends()
    m.each_layer(layer)


def glm4(m: Model) -> None:
    s = m.spec

    def layer(_: str) -> None:
        m.attention()
        add_biases(m, "attn_q", "attn_k", "attn_v")
        if not s.experts:
            gemma_norms(m)
            m.matrix("ffn_up", s.width, 2 * s.ffn)
            m.matrix("ffn_down", s.ffn, s.width)
            return
        m.norm("attn_norm")
        m.norm("post_attention_norm")
        dense_then_mixture(m)

    m.keys["rope.dimension_count"] = s.head_size // 2
    m.ends()
    m.each_layer(layer)


def dense_then_mixture(m: Model) -> None:
    """The router takes a sigmoid, and has a bias."""
    m.keys |= {
        "leading_dense_block_count": 1,
        "expert_shared_count": 1,
        "expert_gating_func": 2,
        "expert_weights_norm": True,
    }
    if m.layer:
        m.mixture(biased=True)
    else:
        m.feed_forward(m.spec.ffn)


def qwen2(m: Model) -> None:
    def layer(_: str) -> None:
        m.norm("attn_norm")
        m.attention()
        add_biases(m, "attn_q", "attn_k", "attn_v")
        m.norm("ffn_norm")
        if m.spec.experts:
            m.mixture()
            m.matrix("ffn_gate_inp_shexp", m.spec.width, kind="f32")
        else:
            m.feed_forward(m.spec.ffn)

    m.ends()
    m.each_layer(layer)


def llama4(m: Model) -> None:
    m.keys["interleave_moe_layer_step"] = 1
    plain(m)


def ling(m: Model) -> None:
    """The router first chooses among groups of experts."""

    def layer(_: str) -> None:
        m.norm("attn_norm")
        joined_attention(m)
        m.norm("attn_q_norm", m.spec.head_size)
        m.norm("attn_k_norm", m.spec.head_size)
        m.norm("ffn_norm")
        dense_then_mixture(m)

    m.keys |= {
        "rope.dimension_count": m.spec.head_size // 2,
        "expert_group_count": 8,
        "expert_group_used_count": 4,
        "expert_weights_scale": 2.5,
    }
    m.ends()
    m.each_layer(layer)


def deepseek2_lite(m: Model) -> None:
    s = m.spec
    rank, rotated, value = 512, 64, 128

    def layer(_: str) -> None:
        m.norm("attn_norm")
        m.matrix("attn_q", s.width, s.heads * s.head_size, gain=SCORE_SIGMA)
        m.matrix("attn_kv_a_mqa", s.width, rank + rotated)
        m.norm("attn_kv_a_norm", rank)
        m.add("attn_k_b.weight", (s.head_size - rotated, rank, s.heads), sigma=rank**-0.5)
        m.matrix("attn_v_b", rank, value, s.heads)
        m.matrix("attn_output", s.heads * value, s.width)
        m.norm("ffn_norm")
        if m.layer:
            m.mixture()
            m.feed_forward(2 * s.expert_ffn, "_shexp")
        else:
            m.feed_forward(s.ffn)

    m.keys |= {
        "attention.kv_lora_rank": rank,
        "attention.key_length": rank + rotated,
        "attention.value_length": rank,
        "attention.key_length_mla": s.head_size,
        "attention.value_length_mla": value,
        "rope.dimension_count": rotated,
        "leading_dense_block_count": 1,
        "expert_shared_count": 2,
    }
    m.ends()
    m.each_layer(layer)


def lfm2(m: Model) -> None:
    """C layers have a short gated convolution in the place of attention."""
    s = m.spec

    def layer(letter: str) -> None:
        m.norm("attn_norm")
        if letter == "C":
            m.matrix("shortconv.conv", 3, s.width, kind="f32")
            m.matrix("shortconv.in_proj", s.width, 3 * s.width)
            m.matrix("shortconv.out_proj", s.width, s.width)
        else:
            m.attention(head_norms=True)
        m.norm("ffn_norm")
        if s.experts:
            dense_then_mixture(m)
        else:
            m.feed_forward(s.ffn)

    m.keys |= {"attention.head_count_kv": m.per_layer(A=s.kv_heads), "shortconv.l_cache": 3}
    m.ends(norm="token_embd_norm")
    m.each_layer(layer)


def granite_hybrid(m: Model) -> None:
    s = m.spec

    def layer(letter: str) -> None:
        m.norm("attn_norm")
        if letter == "M":
            m.mamba2()
        else:
            m.attention()
        m.norm("ffn_norm")
        m.mixture()

    m.keys |= {
        "attention.head_count_kv": m.per_layer(A=s.kv_heads),
        "rope.scaling.finetuned": False,
        "logit_scale": 6.0,
        "residual_scale": 0.22,
        "embedding_scale": 12.0,
        "attention.scale": 1 / s.head_size,
    }
    m.ends(12, 1 / 6)
    m.each_layer(layer)


def falcon_h1(m: Model) -> None:
    """Each layer has attention and Mamba-2 side by side."""

    def layer(_: str) -> None:
        m.norm("attn_norm")
        m.mamba2(128, 256)
        m.attention()
        m.uniform("ffn_norm", 0.8, 1.2, m.spec.width)
        m.feed_forward(m.spec.ffn)

    m.ends()
    m.each_layer(layer)


def mamba(m: Model) -> None:
    """M layers are Mamba-1. Jamba norms what steers their scan, and has attention in A layers."""
    s = m.spec
    inner, state, rank = 2 * s.width, 16, s.width // 16

    def mixer() -> None:
        m.matrix("ssm_in", s.width, 2 * inner)
        m.matrix("ssm_conv1d", 4, inner, kind="f32")
        m.bias("ssm_conv1d", inner)
        m.matrix("ssm_x", inner, rank + 2 * state)
        m.matrix("ssm_dt", rank, inner)
        m.uniform("ssm_dt.bias", -6, -2, inner)
        m.uniform("ssm_a", -4, -0.5, state, inner)
        m.uniform("ssm_d", 0.5, 1.5, inner)
        m.matrix("ssm_out", inner, s.width, gain=0.7)
        if s.ffn:
            for name, size in (("dt", rank), ("b", state), ("c", state)):
                m.norm(f"ssm_{name}_norm", size)

    def layer(letter: str) -> None:
        m.norm("attn_norm")
        if letter == "M":
            mixer()
        else:
            m.attention()
        if s.ffn:
            m.norm("ffn_norm")
            m.feed_forward(s.ffn)

    m.keys |= {
        "attention.head_count": s.heads if s.ffn else 0,
        "attention.head_count_kv": m.per_layer(A=s.kv_heads),
        "ssm.conv_kernel": 4,
        "ssm.inner_size": inner,
        "ssm.state_size": state,
        "ssm.time_step_rank": rank,
    }
    m.ends()
    m.each_layer(layer)


def encoder_ends(m: Model) -> None:
    m.keys |= {"attention.causal": False, "pooling_type": 1}
    m.keys["attention.layer_norm_epsilon"] = m.spec.epsilon
    m.add("token_embd.weight", (m.spec.width, m.spec.vocab), sigma=1)


def bert(m: Model) -> None:
    """With a base for RoPE it is Nomic's, which has a gate and no biases."""
    s = m.spec

    def layer(_: str) -> None:
        if s.rope_base:
            joined_attention(m)
        else:
            m.attention()
        m.feed_forward(s.ffn, gated=bool(s.rope_base))
        if not s.rope_base:
            add_biases(m, "attn_q", "attn_k", "attn_v", "attn_output", "ffn_up", "ffn_down")
        layer_norm(m, "attn_output_norm")
        layer_norm(m, "layer_output_norm")

    encoder_ends(m)
    m.given("token_types.weight", np.zeros((2, s.width)))
    if not s.rope_base:
        m.matrix("position_embd", s.width, s.context, kind="f32")
    layer_norm(m, "token_embd_norm")
    m.each_layer(layer)


def modern_bert(m: Model) -> None:
    s = m.spec

    def layer(_: str) -> None:
        if m.layer:
            m.norm("attn_norm")
        joined_attention(m)
        m.norm("ffn_norm")
        m.matrix("ffn_up", s.width, 2 * s.ffn)
        m.matrix("ffn_down", s.ffn, s.width)

    encoder_ends(m)
    m.norm("token_embd_norm")
    m.norm("output_norm")
    m.each_layer(layer)


# The columns are those of the catalog.
# fmt: off
FURTHER = {
    "phi2": Spec("phi2", phi2, 32, 2560, 10240, 32, 32, 80, 51200, 2048, 1e4, square=True),
    "falcon-7b": Spec("falcon", falcon, 32, 4544, 18176, 71, 1, 64, 65024, 2048, 1e4, square=True),
    "gpt2-xl": Spec("gpt2", gpt2, 48, 1600, 6400, 25, 25, 64, 50257, 1024, 0, tied=True,
                    quant="Q8_0", square=True),
    "gemma2-9b": Spec("gemma2", gemma2, 42, 3584, 14336, 16, 8, 256, 256000, 8192, 1e4, tied=True,
                      window=4096),
    "gemma3n-e2b": Spec("gemma3n", gemma3n, 30, 2048, 8192, 8, 2, 256, 262144, 32768, 1e6,
                        tied=True, window=512, tiny_layers=21),
    "aya-8b": Spec("command-r", command_r, 32, 4096, 14336, 32, 8, 128, 256000, 8192, 1e4,
                   tied=True, square=True),
    "olmo2-7b": Spec("olmo2", olmo, 32, 4096, 11008, 32, 32, 128, 100352, 4096, 5e5, square=True),
    "glm4-9b": Spec("glm4", glm4, 40, 4096, 13696, 32, 2, 128, 151552, 32768, 1e4),
    "qwen2.5-3b": Spec("qwen2", qwen2, 36, 2048, 11008, 16, 2, 128, 151936, 32768, 1e6, tied=True,
                       square=True),
    "smollm2-360m": Spec("llama", plain, 32, 960, 2560, 15, 5, 64, 49152, 8192, 1e5, tied=True,
                         quant="F16"),
    "mixtral-8x7b": Spec("llama", plain, 16, 4096, 14336, 32, 8, 128, 32000, 32768, 1e6,
                         experts=8, experts_used=2, expert_ffn=14336),
    "olmoe-7b": Spec("olmoe", olmo, 16, 2048, 1024, 16, 16, 128, 50304, 4096, 1e4, square=True,
                     experts=64, experts_used=8, expert_ffn=1024),
    "qwen1.5-moe": Spec("qwen2moe", qwen2, 24, 2048, 5632, 16, 16, 128, 151936, 8192, 1e6,
                        square=True, experts=60, experts_used=4, expert_ffn=1408, shared_ffn=5632),
    "glm-4.5-air": Spec("glm4moe", glm4, 8, 4096, 10944, 96, 8, 128, 151552, 131072, 1e6,
                        experts=128, experts_used=8, expert_ffn=1408, shared_ffn=1408),
    "llama4-scout": Spec("llama4", llama4, 8, 5120, 16384, 40, 8, 128, 202048, 131072, 5e5,
                         experts=16, experts_used=1, expert_ffn=8192, shared_ffn=8192),
    "ling-mini": Spec("bailingmoe2", ling, 20, 2048, 5120, 16, 4, 128, 157184, 32768, 6e5,
                      square=True, experts=256, experts_used=8, expert_ffn=512, shared_ffn=512),
    "deepseek2-lite": Spec("deepseek2", deepseek2_lite, 27, 2048, 10944, 16, 1, 192, 102400, 32768,
                           1e4, experts=64, experts_used=6, expert_ffn=1408, tiny_layers=27),
    "lfm2-1.2b": Spec("lfm2", lfm2, 16, 2048, 8192, 32, 8, 64, 65536, 32768, 1e6, pattern="CCA",
                      tied=True, square=True),
    "lfm2-8b-a1b": Spec("lfm2moe", lfm2, 24, 2048, 7168, 32, 8, 64, 65536, 32768, 1e6,
                        pattern="CCAC", tied=True, square=True,
                        experts=32, experts_used=4, expert_ffn=1792),
    "granite4-h-tiny": Spec("granitehybrid", granite_hybrid, 40, 1536, 512, 12, 4, 128, 100352,
                            131072, 1e4, pattern="MMMMMAMMMM", tied=True, tiny_layers=6,
                            state_heads=48, state_groups=1,
                            experts=64, experts_used=6, expert_ffn=512, shared_ffn=1024),
    "falcon-h1-7b": Spec("falcon-h1", falcon_h1, 44, 3072, 12288, 12, 2, 128, 130048, 32768, 1e11,
                         state_heads=24, state_groups=1),
    "jamba-3b": Spec("jamba", mamba, 28, 2560, 8192, 20, 1, 128, 65536, 32768, 0, square=True,
                     pattern="MMMMMMMAMMMMMM", tied=True, tiny_layers=8),
    "mamba-2.8b": Spec("mamba", mamba, 64, 2560, 0, 1, 1, 0, 50280, 32768, 0, pattern="M",
                       tied=True),
    "bert-large": Spec("bert", bert, 24, 1024, 4096, 16, 16, 64, 30522, 512, 0, quant="F16",
                       square=True),
    "nomic-embed": Spec("nomic-bert", bert, 12, 768, 3072, 12, 12, 64, 30522, 2048, 1e3,
                        quant="Q8_0", square=True),
    "modern-bert": Spec("modern-bert", modern_bert, 28, 1024, 2624, 16, 16, 64, 50368, 8192, 1.6e5,
                        window=128, quant="F16", square=True),
}
# fmt: on
