"""The keys and tensors of a model's file, and of the file of a LoRA adapter for it."""

from zoo.mixes import Mix
from zoo.model import Model, Tensor

LORA_RANK = 16
LORA_GAIN = 0.3  # what an adapter adds to a matrix's output, against the input's size

Contents = tuple[dict[str, object], list[Tensor]]


def vocabulary(size: int) -> dict[str, object]:
    words = ["<unk>", "<s>", "</s>"] + [f"<0x{byte:02X}>" for byte in range(256)]
    kinds = [2, 3, 3] + [6] * 256 + [1] * (size - len(words))
    words += [f"\u2581w{i}" for i in range(size - len(words))]
    return {
        "tokenizer.ggml.model": "llama",
        "tokenizer.ggml.tokens": words,
        "tokenizer.ggml.scores": [0.0] * size,
        "tokenizer.ggml.token_type": kinds,
        "tokenizer.ggml.token_type_count": 2,
    }


def model_contents(name: str, model: Model, mix: Mix, has_words: bool = True) -> Contents:
    arch = model.spec.arch
    keys = {
        "general.architecture": arch,
        # llama.cpp expects certain tokens of a model whose name it knows.
        "general.name": "Random weights",
        "general.basename": name,
        "general.file_type": mix.file_type,
        "general.quantization_version": 2,
        **{f"{arch}.{key}": value for key, value in model.keys.items()},
        **(vocabulary(model.spec.vocab) if has_words else {"tokenizer.ggml.model": "none"}),
    }
    return keys, model.tensors


def adapter_contents(model: Model) -> Contents:
    """Two thin f16 factors for every matrix of the layers."""
    keys: dict[str, object] = {
        "general.architecture": model.spec.arch,
        "general.type": "adapter",
        "adapter.type": "lora",
        "adapter.lora.alpha": float(LORA_RANK),
    }
    tensors = []
    for matrix in model.tensors:
        if matrix.layer >= 0 and matrix.values is None:
            inputs, outputs = matrix.extents
            for half, extents, gain in (
                ("a", (inputs, LORA_RANK), 1),
                ("b", (LORA_RANK, outputs), LORA_GAIN),
            ):
                name, sigma = f"{matrix.name}.lora_{half}", gain * extents[0] ** -0.5
                tensors.append(Tensor(name, matrix.role, matrix.layer, extents, "f16", sigma))
    return keys, tensors
