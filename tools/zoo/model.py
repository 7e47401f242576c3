"""A model's hyper-parameters and tensors, and the parts that architectures are made of."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from zoo.formats import FORMATS

SCORE_SIGMA = 1.5  # of attention scores
LOGIT_SIGMA = 2.0


@dataclass(frozen=True)
class Spec:
    """A model's hyper-parameters. `pattern` has a letter per layer and repeats as needed."""

    arch: str
    build: Callable[[Model], None]
    layers: int
    width: int
    ffn: int
    heads: int
    kv_heads: int
    head_size: int
    vocab: int
    context: int
    rope_base: float
    epsilon: float = 1e-6
    pattern: str = "A"
    tied: bool = False  # the embedding is also the output matrix
    window: int = 0
    experts: int = 0
    experts_used: int = 0
    expert_ffn: int = 0
    shared_ffn: int = 0
    state_heads: int = 0  # of a recurrent layer
    state_groups: int = 0
    quant: str = "Q4_K_M"
    tiny_layers: int = 4
    square: bool = False  # the loader insists that width = heads * head_size

    @property
    def fewest_layers(self) -> int:
        """That have one of each kind among them."""
        return max(map(self.pattern.index, self.pattern)) + 1

    def tiny(self) -> Spec:
        """Keeps head sizes, heads per group and each width's remainder by 256 (so its types)."""

        def narrow(extent: int, least: int) -> int:
            return min(extent, least + extent % 256)

        group = self.heads // self.kv_heads
        kv_heads = min(self.kv_heads, max(2, 4 // group) if group <= 8 else 1)
        while self.square and (self.width - group * kv_heads * self.head_size) % 256:
            kv_heads += 1
        groups = min(self.state_groups, 2)
        return replace(
            self,
            layers=self.tiny_layers,
            heads=group * kv_heads,
            kv_heads=kv_heads,
            vocab=min(self.vocab, 1024),
            width=group * kv_heads * self.head_size if self.square else narrow(self.width, 512),
            ffn=narrow(self.ffn, 256 if self.ffn == self.expert_ffn else 768),
            expert_ffn=narrow(self.expert_ffn, 256),
            shared_ffn=narrow(self.shared_ffn, 256),
            experts=min(self.experts, 32),
            window=min(self.window, 32),
            state_groups=groups,
            state_heads=min(16, self.state_heads * groups // max(self.state_groups, 1)),
        )


@dataclass(eq=False)
class Tensor:
    name: str
    role: str  # the name without layer and suffix
    layer: int  # -1 outside the layers
    extents: tuple[int, ...]  # fastest first
    kind: str = ""
    sigma: float = 0.0
    values: np.ndarray | None = None  # given outright; otherwise drawn from a pool

    @property
    def size(self) -> int:
        return math.prod(self.extents) // FORMATS[self.kind].weights * FORMATS[self.kind].size


@dataclass
class Model:
    """The keys and tensors of one file."""

    spec: Spec
    random: np.random.Generator
    keys: dict[str, object] = field(default_factory=dict)  # without the architecture's prefix
    tensors: list[Tensor] = field(default_factory=list)
    layer: int = -1  # where new tensors go

    @property
    def pattern(self) -> str:
        return "".join(itertools.islice(itertools.cycle(self.spec.pattern), self.spec.layers))

    def each_layer(self, build: Callable[[str], None]) -> None:
        for index, letter in enumerate(self.pattern):
            self.layer = index
            build(letter)
        self.layer = -1

    def per_layer(self, **by_letter: int) -> list[int]:
        return [by_letter.get(letter, 0) for letter in self.pattern]

    def add(
        self,
        name: str,
        extents: tuple[int, ...],
        kind: str = "",
        sigma: float = 0.0,
        values: np.ndarray | None = None,
    ) -> None:
        prefix = f"blk.{self.layer}." if self.layer >= 0 else ""
        self.tensors.append(
            Tensor(prefix + name, name.split(".")[0], self.layer, extents, kind, sigma, values)
        )

    def matrix(self, name: str, *extents: int, gain: float = 1.0, kind: str = "") -> None:
        """A matrix that multiplies the size of its input by `gain`."""
        self.add(name + ".weight", extents, kind, gain * extents[0] ** -0.5)

    def given(self, name: str, values: np.ndarray) -> None:
        self.add(name, values.shape[::-1], "f32", values=values.astype(np.float32))

    def uniform(self, name: str, low: float, high: float, *extents: int) -> None:
        self.given(name, self.random.uniform(low, high, extents[::-1]))

    def norm(self, name: str, *extents: int, gain: float = 1.0) -> None:
        self.uniform(name + ".weight", 0.8 * gain, 1.2 * gain, *(extents or (self.spec.width,)))

    def bias(self, name: str, *extents: int, limit: float = 0.1) -> None:
        self.uniform(name + ".bias", -limit, limit, *extents)

    def ends(
        self, input_scale: float = 1.0, output_scale: float = 1.0, norm: str = "output_norm"
    ) -> None:
        """Embedding and output, which the graph multiplies by these scales.

        The embedding is as large as all layers' contributions together. Were it smaller, random
        layers would make all tokens alike, and a few experts would take every one.
        """
        s = self.spec
        sigma = math.sqrt(s.layers) / input_scale
        self.add("token_embd.weight", (s.width, s.vocab), sigma=sigma)
        if s.tied:  # mixed signs, or each token would predict itself with certainty
            gain = LOGIT_SIGMA / (output_scale * sigma * math.sqrt(s.width))
            self.given(norm + ".weight", gain * self.random.choice((-1, 1), s.width))
        else:
            self.norm(norm)
            self.matrix("output", s.width, s.vocab, gain=LOGIT_SIGMA / output_scale)

    def attention(
        self,
        *,
        head_norms: bool = False,
        gated: bool = False,
        head_size: int = 0,
        kv_heads: int = 0,
        value: bool = True,
        score_scale: float = 0.0,
    ) -> None:
        s = self.spec
        size = head_size or s.head_size
        q, kv = s.heads * size, (kv_heads or s.kv_heads) * size
        gain = SCORE_SIGMA / (score_scale * math.sqrt(size) if score_scale else 1)
        self.matrix("attn_q", s.width, 2 * q if gated else q, gain=1 if head_norms else gain)
        self.matrix("attn_k", s.width, kv)
        if value:
            self.matrix("attn_v", s.width, kv)
        self.matrix("attn_output", q, s.width, gain=2 if gated else 1)
        if head_norms:
            self.norm("attn_q_norm", size)
            self.norm("attn_k_norm", size, gain=gain)

    def feed_forward(
        self, inner: int, suffix: str = "", *stack: int, gated: bool = True, gain: float = 1.0
    ) -> None:
        if gated:
            self.matrix("ffn_gate" + suffix, self.spec.width, inner, *stack)
        self.matrix("ffn_up" + suffix, self.spec.width, inner, *stack)
        self.matrix("ffn_down" + suffix, inner, self.spec.width, *stack, gain=gain)

    def router(self, biased: bool = False) -> None:
        self.matrix("ffn_gate_inp", self.spec.width, self.spec.experts, kind="f32")
        if biased:
            self.bias("exp_probs_b", self.spec.experts, limit=0.01)

    def mixture(self, *, gated: bool = True, biased: bool = False, gain: float = 1.0) -> None:
        s = self.spec
        self.router(biased)
        self.feed_forward(s.expert_ffn, "_exps", s.experts, gated=gated, gain=gain)
        if s.shared_ffn:
            self.feed_forward(s.shared_ffn, "_shexp", gated=gated, gain=gain)

    def recurrence(self, head_size: int, state: int, *decay_extents: int) -> None:
        """What Mamba-2 and the gated delta net share: convolution, time step and decay."""
        s = self.spec
        inner = s.state_heads * head_size
        self.keys |= {
            "ssm.conv_kernel": 4,
            "ssm.inner_size": inner,
            "ssm.state_size": state,
            "ssm.time_step_rank": s.state_heads,
            "ssm.group_count": s.state_groups,
        }
        self.matrix("ssm_conv1d", 4, inner + 2 * s.state_groups * state, kind="f32")
        self.uniform("ssm_dt.bias", -6, -2, s.state_heads)
        self.uniform("ssm_a", -4, -0.5, *decay_extents)
        self.matrix("ssm_out", inner, s.width, gain=0.7)

    def mamba2(self, head_size: int = 64, state: int = 128) -> None:
        s = self.spec
        inner = s.state_heads * head_size
        channels = inner + 2 * s.state_groups * state
        self.matrix("ssm_in", s.width, inner + channels + s.state_heads)
        self.recurrence(head_size, state, 1, s.state_heads)
        self.bias("ssm_conv1d", channels)
        self.uniform("ssm_d", 0.5, 1.5, 1, s.state_heads)
        self.norm("ssm_norm", inner // s.state_groups, s.state_groups)

    def delta_net(self, head_size: int = 128) -> None:
        s = self.spec
        self.matrix("attn_qkv", s.width, (2 * s.state_groups + s.state_heads) * head_size)
        self.matrix("attn_gate", s.width, s.state_heads * head_size)
        self.matrix("ssm_alpha", s.width, s.state_heads)
        self.matrix("ssm_beta", s.width, s.state_heads)
        self.recurrence(head_size, head_size, s.state_heads)
        self.norm("ssm_norm", head_size)
