"""Architectures with attention in every layer."""

import math

import numpy as np

from zoo.model import SCORE_SIGMA, Model


def plain(m: Model, head_norms: bool = False) -> None:
    def layer(_: str) -> None:
        m.norm("attn_norm")
        m.attention(head_norms=head_norms)
        m.norm("ffn_norm")
        if m.spec.experts:
            m.mixture()
        else:
            m.feed_forward(m.spec.ffn)

    m.ends()
    m.each_layer(layer)


def llama3(m: Model) -> None:
    plain(m)
    # Since 3.1 the slow rotations are eight times slower still.
    pairs = m.spec.head_size // 2
    turns = 8192 / (2 * math.pi) * m.spec.rope_base ** (-np.arange(pairs) / pairs)
    m.given("rope_freqs.weight", 1 / np.interp(turns, (1, 4), (1 / 8, 1)))


def qwen3(m: Model) -> None:
    plain(m, head_norms=True)


def phi3(m: Model) -> None:
    """Query, key and value are one matrix, and so are gate and up."""
    s = m.spec

    def layer(_: str) -> None:
        m.norm("attn_norm")
        rows = (s.heads + 2 * s.kv_heads) * s.head_size
        m.matrix("attn_qkv", s.width, rows, gain=math.sqrt(SCORE_SIGMA))
        m.matrix("attn_output", s.width, s.width)
        m.norm("ffn_norm")
        m.matrix("ffn_up", s.width, 2 * s.ffn)
        m.matrix("ffn_down", s.ffn, s.width)

    m.ends()
    m.each_layer(layer)


def starcoder2(m: Model) -> None:
    """It has layer norms, a bias after each of them and after each matrix, and no gate."""
    s = m.spec

    def layer(_: str) -> None:
        m.norm("attn_norm")
        m.attention()
        m.norm("ffn_norm")
        m.feed_forward(s.ffn, gated=False)
        for name in ("attn_norm", "attn_q", "attn_output", "ffn_norm", "ffn_down"):
            m.bias(name, s.width)
        for name in ("attn_k", "attn_v"):
            m.bias(name, s.kv_heads * s.head_size)
        m.bias("ffn_up", s.ffn)

    m.keys["attention.layer_norm_epsilon"] = s.epsilon
    m.ends()
    m.bias("output_norm", s.width)
    m.each_layer(layer)


def gemma_norms(m: Model) -> None:
    m.norm("attn_norm")
    m.norm("post_attention_norm", gain=0.5)
    m.norm("ffn_norm")
    m.norm("post_ffw_norm", gain=0.7)


def gemma3(m: Model) -> None:
    def layer(_: str) -> None:
        gemma_norms(m)
        m.attention(head_norms=True)
        m.feed_forward(m.spec.ffn)

    m.keys |= {"rope.scaling.type": "linear", "rope.scaling.factor": 8.0}
    m.ends(math.sqrt(m.spec.width))
    m.each_layer(layer)


def gemma4(m: Model) -> None:
    """W layers see a window. G layers see everything, through heads of 512.

    The small models have an embedding per layer, and their later layers reuse earlier layers'
    cache. The large ones' G layers have a quarter of the key heads, and use keys as values.
    """
    s = m.spec
    small = s.context == 131072
    wide, extra = 512, 256 if small else 0
    global_kv_heads = s.kv_heads if small else max(1, s.kv_heads // 4)
    cached = max(6, s.layers * 4 // 7 // 6 * 6) if small else s.layers

    def layer(letter: str) -> None:
        gemma_norms(m)
        if letter == "W":
            m.attention(head_norms=True, score_scale=1)
        else:
            m.attention(
                head_norms=True,
                score_scale=1,
                head_size=wide,
                kv_heads=global_kv_heads,
                value=small,
            )
        m.feed_forward(s.ffn)
        m.uniform("layer_output_scale.weight", 0.97, 1.03, 1)
        if s.experts:
            m.router()
            root = math.sqrt(s.width)  # the graph divides the router's input by it
            m.uniform("ffn_gate_inp.scale", 0.8 * root, 1.2 * root, s.width)
            m.matrix("ffn_gate_up_exps", s.width, 2 * s.expert_ffn, s.experts)
            m.matrix("ffn_down_exps", s.expert_ffn, s.width, s.experts)
            m.uniform("ffn_down_exps.scale", 0.8, 1.2, s.experts)
            for name in ("pre_ffw_norm_2", "post_ffw_norm_1", "post_ffw_norm_2"):
                m.norm(name)
        if extra:
            m.matrix("inp_gate", s.width, extra, gain=s.layers**-0.5)
            m.matrix("proj", extra, s.width)
            m.norm("post_norm", gain=0.5)

    m.keys |= {
        "attention.head_count_kv": m.per_layer(W=s.kv_heads, G=global_kv_heads),
        "attention.sliding_window_pattern": [letter == "W" for letter in m.pattern],
        "attention.key_length": wide,
        "attention.key_length_swa": s.head_size,
        "attention.value_length": wide,
        "attention.value_length_swa": s.head_size,
        "rope.dimension_count": wide,
        "rope.dimension_count_swa": s.head_size,
        "rope.freq_base_swa": 1e4,
        "attention.shared_kv_layers": max(0, s.layers - cached),
        "embedding_length_per_layer_input": extra,
        "final_logit_softcapping": 30.0,
    }
    m.ends(math.sqrt(s.width))
    if "G" in m.pattern:  # only the first quarter of a wide head rotates
        m.given("rope_freqs.weight", np.where(np.arange(wide // 2) < wide // 8, 1, 1e30))
    if extra:
        m.add("per_layer_token_embd.weight", (extra * s.layers, s.vocab), sigma=extra**-0.5)
        m.matrix("per_layer_model_proj", s.width, extra * s.layers, kind="bf16")
        m.norm("per_layer_proj_norm", extra)
    m.each_layer(layer)


def gpt_oss(m: Model) -> None:
    s = m.spec

    def layer(_: str) -> None:
        m.norm("attn_norm")
        m.attention()
        m.uniform("attn_sinks.weight", 0, 4, s.heads)
        m.norm("post_attention_norm")
        m.mixture()
        q, kv = s.heads * s.head_size, s.kv_heads * s.head_size
        for name, rows in (
            ("attn_q", q),
            ("attn_k", kv),
            ("attn_v", kv),
            ("attn_output", s.width),
            ("ffn_gate_inp", s.experts),
        ):
            m.bias(name, rows)
        for name, rows in (("gate", s.expert_ffn), ("up", s.expert_ffn), ("down", s.width)):
            m.bias(f"ffn_{name}_exps", rows, s.experts)

    m.keys |= {
        "rope.scaling.type": "yarn",
        "rope.scaling.factor": 32.0,
        "rope.scaling.original_context_length": 4096,
    }
    m.ends()
    m.each_layer(layer)


def glm_flash(m: Model) -> None:
    """Latent attention throughout; the first layer is dense."""
    s = m.spec
    q_rank, kv_rank, rotated = 768, 512, 64
    if s.layers in (26, 27):
        raise SystemExit("llama.cpp takes a deepseek2 of 26 or 27 layers for another model")

    def layer(_: str) -> None:
        m.norm("attn_norm")
        m.matrix("attn_q_a", s.width, q_rank)
        m.norm("attn_q_a_norm", q_rank)
        m.matrix("attn_q_b", q_rank, s.heads * s.head_size, gain=SCORE_SIGMA)
        m.matrix("attn_kv_a_mqa", s.width, kv_rank + rotated)
        m.norm("attn_kv_a_norm", kv_rank)
        m.add("attn_k_b.weight", (s.head_size - rotated, kv_rank, s.heads), sigma=kv_rank**-0.5)
        m.matrix("attn_v_b", kv_rank, s.head_size, s.heads)
        m.matrix("attn_output", s.heads * s.head_size, s.width)
        m.norm("ffn_norm")
        if m.layer:
            m.mixture(biased=True)
        else:
            m.feed_forward(s.ffn)

    m.keys |= {
        "attention.q_lora_rank": q_rank,
        "attention.kv_lora_rank": kv_rank,
        "attention.key_length": kv_rank + rotated,
        "attention.value_length": kv_rank,
        "attention.key_length_mla": s.head_size,
        "attention.value_length_mla": s.head_size,
        "rope.dimension_count": rotated,
        "leading_dense_block_count": 1,
        "expert_shared_count": 1,
        "expert_gating_func": 2,
        "expert_weights_norm": True,
        "expert_weights_scale": 1.8,
        "expert_group_count": 1,
        "expert_group_used_count": 1,
    }
    m.ends()
    m.each_layer(layer)
