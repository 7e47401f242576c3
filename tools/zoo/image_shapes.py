"""The tensors of the diffusion models for images, by stable-diffusion.cpp's names."""

from collections.abc import Iterator

Tensors = Iterator[tuple[str, tuple[int, ...]]]


def layer(name: str, *shape: int) -> Tensors:
    """A norm, linear or convolution layer: its weight, outputs first, and its bias."""
    yield name + ".weight", shape
    yield name + ".bias", shape[:1]


def clip(root: str, width: int, depth: int) -> Tensors:
    root += ".transformer.text_model."
    yield root + "embeddings.token_embedding.weight", (49408, width)
    yield root + "embeddings.position_embedding.weight", (77, width)
    yield from layer(root + "final_layer_norm", width)
    for i in range(depth):
        at = f"{root}encoder.layers.{i}."
        for name in ("layer_norm1", "layer_norm2"):
            yield from layer(at + name, width)
        for name in ("q", "k", "v", "out"):
            yield from layer(f"{at}self_attn.{name}_proj", width, width)
        yield from layer(at + "mlp.fc1", 4 * width, width)
        yield from layer(at + "mlp.fc2", width, 4 * width)


def vae_block(at: str, inputs: int, outputs: int) -> Tensors:
    yield from layer(at + ".norm1", inputs)
    yield from layer(at + ".conv1", outputs, inputs, 3, 3)
    yield from layer(at + ".norm2", outputs)
    yield from layer(at + ".conv2", outputs, outputs, 3, 3)
    if inputs != outputs:
        yield from layer(at + ".nin_shortcut", outputs, inputs, 1, 1)


def vae(latent: int) -> Tensors:
    widths = (128, 256, 512, 512)
    encoder, decoder = "first_stage_model.encoder.", "first_stage_model.decoder."
    for at, first, last in (
        (encoder, (128, 3), (2 * latent, 512)),
        (decoder, (512, latent), (3, 128)),
    ):
        yield from layer(at + "conv_in", *first, 3, 3)
        yield from layer(at + "norm_out", last[1])
        yield from layer(at + "conv_out", *last, 3, 3)
        yield from layer(at + "mid.attn_1.norm", 512)
        for name in ("q", "k", "v", "proj_out"):
            yield from layer(f"{at}mid.attn_1.{name}", 512, 512, 1, 1)
        for name in ("block_1", "block_2"):
            yield from vae_block(f"{at}mid.{name}", 512, 512)
    for i, width in enumerate(widths):
        for j in range(2):
            yield from vae_block(
                f"{encoder}down.{i}.block.{j}", width if j else widths[max(i - 1, 0)], width
            )
        for j in range(3):
            yield from vae_block(
                f"{decoder}up.{i}.block.{j}", width if j else widths[min(i + 1, 3)], width
            )
        if i < 3:
            yield from layer(f"{encoder}down.{i}.downsample.conv", width, width, 3, 3)
        if i > 0:
            yield from layer(f"{decoder}up.{i}.upsample.conv", width, width, 3, 3)


def unet_block(at: str, inputs: int, outputs: int) -> Tensors:
    yield from layer(at + ".in_layers.0", inputs)
    yield from layer(at + ".in_layers.2", outputs, inputs, 3, 3)
    yield from layer(at + ".emb_layers.1", outputs, 1280)
    yield from layer(at + ".out_layers.0", outputs)
    yield from layer(at + ".out_layers.3", outputs, outputs, 3, 3)
    if inputs != outputs:
        yield from layer(at + ".skip_connection", outputs, inputs, 1, 1)


def transformer_block(at: str, width: int, prompt_width: int) -> Tensors:
    for name, context in (("attn1", width), ("attn2", prompt_width)):
        yield f"{at}{name}.to_q.weight", (width, width)
        yield f"{at}{name}.to_k.weight", (width, context)
        yield f"{at}{name}.to_v.weight", (width, context)
        yield from layer(f"{at}{name}.to_out.0", width, width)
    for name in ("norm1", "norm2", "norm3"):
        yield from layer(at + name, width)
    yield from layer(at + "ff.net.0.proj", 8 * width, width)
    yield from layer(at + "ff.net.2", width, 4 * width)


def unet_attention(at: str, width: int, depth: int, is_xl: bool) -> Tensors:
    yield from layer(at + ".norm", width)
    for name in ("proj_in", "proj_out"):
        yield from layer(f"{at}.{name}", width, width, *(() if is_xl else (1, 1)))
    for i in range(depth):
        yield from transformer_block(f"{at}.transformer_blocks.{i}.", width, 2048 if is_xl else 768)


def unet(root: str, is_xl: bool) -> Tensors:
    # Each level's width, and the depth of its transformers.
    levels = (
        [(320, 0), (640, 2), (1280, 10)] if is_xl else [(320, 1), (640, 1), (1280, 1), (1280, 0)]
    )
    yield from layer(root + "time_embed.0", 1280, 320)
    yield from layer(root + "time_embed.2", 1280, 1280)
    yield from layer(root + "input_blocks.0.0", 320, 4, 3, 3)
    skips = [320]
    for level, (width, depth) in enumerate(levels):
        for _ in range(2):
            at = f"{root}input_blocks.{len(skips)}."
            yield from unet_block(at + "0", skips[-1], width)
            if depth:
                yield from unet_attention(at + "1", width, depth, is_xl)
            skips.append(width)
        if level < len(levels) - 1:
            yield from layer(f"{root}input_blocks.{len(skips)}.0.op", width, width, 3, 3)
            skips.append(width)
    yield from unet_block(root + "middle_block.0", 1280, 1280)
    yield from unet_attention(root + "middle_block.1", 1280, 10 if is_xl else 1, is_xl)
    yield from unet_block(root + "middle_block.2", 1280, 1280)
    current = 1280
    for i in range(3 * len(levels)):
        at, (width, depth) = f"{root}output_blocks.{i}.", levels[-1 - i // 3]
        yield from unet_block(at + "0", current + skips.pop(), width)
        if depth:
            yield from unet_attention(at + "1", width, depth, is_xl)
        if i % 3 == 2 and skips:
            yield from layer(f"{at}{2 if depth else 1}.conv", width, width, 3, 3)
        current = width
    yield from layer(root + "out.0", 320)
    yield from layer(root + "out.2", 4, 320, 3, 3)


def mmdit(root: str, width: int = 1536, depth: int = 24) -> Tensors:
    yield root + "pos_embed", (1, 192 * 192, width)
    yield from layer(root + "x_embedder.proj", width, 16, 2, 2)
    yield from layer(root + "context_embedder", width, 4096)
    for name, inputs in (("t_embedder", 256), ("y_embedder", 2048)):
        yield from layer(f"{root}{name}.mlp.0", width, inputs)
        yield from layer(f"{root}{name}.mlp.2", width, width)
    for i in range(depth):
        for side in ("x", "context"):
            at, whole = f"{root}joint_blocks.{i}.{side}_block.", side == "x" or i < depth - 1
            yield from layer(at + "adaLN_modulation.1", (6 if whole else 2) * width, width)
            yield from layer(at + "attn.qkv", 3 * width, width)
            if whole:
                yield from layer(at + "attn.proj", width, width)
                yield from layer(at + "mlp.fc1", 4 * width, width)
                yield from layer(at + "mlp.fc2", width, 4 * width)
    yield from layer(root + "final_layer.adaLN_modulation.1", 2 * width, width)
    yield from layer(root + "final_layer.linear", 64, width)


def flux_transformer(root: str, doubles: int, singles: int, width: int = 3072) -> Tensors:
    yield from layer(root + "img_in", width, 64)
    yield from layer(root + "txt_in", width, 4096)
    for name, inputs in (("time_in", 256), ("vector_in", 768)):
        yield from layer(f"{root}{name}.in_layer", width, inputs)
        yield from layer(f"{root}{name}.out_layer", width, width)
    norms = []
    for at in (
        f"{root}double_blocks.{i}.{side}_" for i in range(doubles) for side in ("img", "txt")
    ):
        yield from layer(at + "mod.lin", 6 * width, width)
        yield from layer(at + "attn.qkv", 3 * width, width)
        yield from layer(at + "attn.proj", width, width)
        yield from layer(at + "mlp.0", 4 * width, width)
        yield from layer(at + "mlp.2", width, 4 * width)
        norms.append(at + "attn.norm")
    for at in (f"{root}single_blocks.{i}." for i in range(singles)):
        yield from layer(at + "modulation.lin", 3 * width, width)
        yield from layer(at + "linear1", 7 * width, width)
        yield from layer(at + "linear2", width, 5 * width)
        norms.append(at + "norm")
    yield from ((f"{at}.{name}_norm.scale", (128,)) for at in norms for name in ("query", "key"))
    yield from layer(root + "final_layer.adaLN_modulation.1", 2 * width, width)
    yield from layer(root + "final_layer.linear", 64, width)


def t5(depth: int, is_multilingual: bool = False) -> Tensors:
    root, width, hidden = "text_encoders.t5xxl.transformer.", 4096, 10240
    yield root + "shared.weight", (256384 if is_multilingual else 32128, width)
    yield root + "encoder.final_layer_norm.weight", (width,)
    for i in range(depth):
        at = f"{root}encoder.block.{i}.layer."
        if i == 0 or is_multilingual:
            yield at + "0.SelfAttention.relative_attention_bias.weight", (32, 64)
        for part in range(2):
            yield f"{at}{part}.layer_norm.weight", (width,)
        for name in ("q", "k", "v", "o"):
            yield f"{at}0.SelfAttention.{name}.weight", (width, width)
        for name in ("wi_0", "wi_1"):
            yield f"{at}1.DenseReluDense.{name}.weight", (hidden, width)
        yield at + "1.DenseReluDense.wo.weight", (width, hidden)


def unet_vae() -> Tensors:
    yield from vae(4)
    yield from layer("first_stage_model.quant_conv", 8, 8, 1, 1)
    yield from layer("first_stage_model.post_quant_conv", 4, 4, 1, 1)


def sd1() -> Tensors:
    yield from unet("model.diffusion_model.", is_xl=False)
    yield from clip("cond_stage_model", 768, 12)
    yield from unet_vae()


def sdxl() -> Tensors:
    yield from unet("model.diffusion_model.", is_xl=True)
    yield from layer("model.diffusion_model.label_emb.0.0", 1280, 2816)
    yield from layer("model.diffusion_model.label_emb.0.2", 1280, 1280)
    yield from clip("conditioner.embedders.0", 768, 12)
    yield from clip("conditioner.embedders.1", 1280, 32)
    yield "conditioner.embedders.1.transformer.text_model.text_projection", (1280, 1280)
    yield from unet_vae()


def flux(doubles: int = 2, singles: int = 2, t5_depth: int = 2) -> Tensors:
    yield from flux_transformer("model.diffusion_model.", doubles, singles)
    yield from vae(16)
    yield from clip("text_encoders.clip_l", 768, 12)
    yield from t5(t5_depth)


def sd3() -> Tensors:
    yield from mmdit("model.diffusion_model.")
    yield from vae(16)
    for name, width, depth in (("clip_l", 768, 12), ("clip_g", 1280, 32)):
        yield from clip(f"text_encoders.{name}", width, depth)
        yield f"text_encoders.{name}.transformer.text_model.text_projection", (width, width)
