"""The tensors of Wan 2.1 for text to video, by stable-diffusion.cpp's names."""

from zoo.image_shapes import Tensors, layer, t5


def volume_layer(name: str, outputs: int, inputs: int, *window: int) -> Tensors:
    """ggml has four axes, so filters and channels share one."""
    yield name + ".weight", (outputs * inputs, *window)
    yield name + ".bias", (outputs,)


def residual_block(at: str, inputs: int, outputs: int) -> Tensors:
    yield at + ".residual.0.gamma", (inputs,)
    yield from volume_layer(at + ".residual.2", outputs, inputs, 3, 3, 3)
    yield at + ".residual.3.gamma", (outputs,)
    yield from volume_layer(at + ".residual.6", outputs, outputs, 3, 3, 3)
    if inputs != outputs:
        yield from volume_layer(at + ".shortcut", outputs, inputs, 1, 1, 1)


def middle(root: str, width: int) -> Tensors:
    for i in (0, 2):
        yield from residual_block(f"{root}middle.{i}", width, width)
    yield root + "middle.1.norm.gamma", (width,)
    yield from layer(root + "middle.1.to_qkv", 3 * width, width, 1, 1)
    yield from layer(root + "middle.1.proj", width, width, 1, 1)


def video_encoder() -> Tensors:
    root, current = "first_stage_model.encoder.", 96
    yield from volume_layer(root + "conv1", current, 3, 3, 3, 3)
    for level, width in enumerate((96, 192, 384, 384)):
        for i in range(2):
            yield from residual_block(f"{root}downsamples.{3 * level + i}", current, width)
            current = width
        at = f"{root}downsamples.{3 * level + 2}."
        if level < 3:
            yield from layer(at + "resample.1", width, width, 3, 3)
        if level in (1, 2):
            yield from volume_layer(at + "time_conv", width, width, 3, 1, 1)
    yield from middle(root, current)
    yield root + "head.0.gamma", (current,)
    yield from volume_layer(root + "head.2", 32, current, 3, 3, 3)
    yield from volume_layer("first_stage_model.conv1", 32, 32, 1, 1, 1)


def video_decoder() -> Tensors:
    root, current = "first_stage_model.decoder.", 384
    yield from volume_layer("first_stage_model.conv2", 16, 16, 1, 1, 1)
    yield from volume_layer(root + "conv1", current, 16, 3, 3, 3)
    yield from middle(root, current)
    for level, width in enumerate((384, 384, 192, 96)):
        for i in range(3):
            yield from residual_block(f"{root}upsamples.{4 * level + i}", current, width)
            current = width
        at = f"{root}upsamples.{4 * level + 3}."
        if level < 2:
            yield from volume_layer(at + "time_conv", 2 * width, width, 3, 1, 1)
        if level < 3:
            current = width // 2
            yield from layer(at + "resample.1", current, width, 3, 3)
    yield root + "head.0.gamma", (current,)
    yield from volume_layer(root + "head.2", 3, current, 3, 3, 3)


def wan(width: int, hidden: int, depth: int) -> Tensors:
    root = "model.diffusion_model."
    yield from volume_layer(root + "patch_embedding", width, 16, 1, 2, 2)
    for name, inputs in (("text_embedding", 4096), ("time_embedding", 256)):
        yield from layer(f"{root}{name}.0", width, inputs)
        yield from layer(f"{root}{name}.2", width, width)
    yield from layer(root + "time_projection.1", 6 * width, width)
    for i in range(depth):
        at = f"{root}blocks.{i}."
        yield at + "modulation", (1, 6, width)
        for attention in (at + "self_attn.", at + "cross_attn."):
            for name in "qkvo":
                yield from layer(attention + name, width, width)
            yield from ((f"{attention}norm_{name}.weight", (width,)) for name in "qk")
        yield from layer(at + "norm3", width)
        yield from layer(at + "ffn.0", hidden, width)
        yield from layer(at + "ffn.2", width, hidden)
    yield root + "head.modulation", (1, 2, width)
    yield from layer(root + "head.head", 64, width)
    yield from video_encoder()
    yield from video_decoder()
    yield from t5(24, is_multilingual=True)
