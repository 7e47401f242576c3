#!/usr/bin/env python3
"""Write a checkpoint for stable-diffusion.cpp, with real shapes and random weights.

It serves timing, memory and device-against-CPU comparisons where the real weights cannot be
had; its pictures are noise. A name that ends in .gguf gets that format, and any other safetensors.
Needs numpy.

    synthetic_diffusion.py --shape sd1 sd1.safetensors      # SD 1.4 and 1.5, 2.1 GB
    synthetic_diffusion.py --shape sd3 sd3.safetensors      # SD3 medium without T5, 6.0 GB
    synthetic_diffusion.py --shape sdxl sdxl.safetensors    # 6.9 GB
    synthetic_diffusion.py --shape flux flux.safetensors    # two blocks of each kind, and of T5
    synthetic_diffusion.py --shape flux-12b --quant q4_k flux.gguf
    synthetic_diffusion.py --shape wan-1.3b --quant q8_0 wan.gguf
"""

import argparse
import functools
import json
import math
import struct
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from zoo import gguf_file
from zoo.formats import FORMATS
from zoo.image_shapes import Tensors, flux, sd1, sd3, sdxl
from zoo.model import Tensor
from zoo.video_shapes import wan

SHAPES: dict[str, Callable[[], Tensors]] = {
    "sd1": sd1,
    "sdxl": sdxl,
    "sd3": sd3,
    "flux": flux,
    "flux-12b": lambda: flux(doubles=19, singles=38, t5_depth=24),
    "wan-1.3b": lambda: wan(width=1536, hidden=8960, depth=30),
    "wan-14b": lambda: wan(width=5120, hidden=13824, depth=40),
}
PIECE_WEIGHTS = 1 << 22

Table = dict[str, tuple[int, ...]]


def inputs_of(name: str, table: Table) -> int:
    """How many weights each output sums."""
    outputs = table.get(name.removesuffix(".weight") + ".bias", table[name])[0]
    return math.prod(table[name]) // outputs


def write_safetensors(path: Path, table: Table, seed: int) -> None:
    index, offset = {}, 0
    for name, shape in table.items():
        end = offset + 2 * math.prod(shape)
        index[name], offset = {"dtype": "F16", "shape": shape, "data_offsets": [offset, end]}, end
    header = json.dumps(index).encode()
    header += b" " * (-len(header) % 8)

    random = np.random.default_rng(seed)
    pool = random.standard_normal(2 * PIECE_WEIGHTS, np.float32)

    # Rounding is the slow part, so matrices of one depth are cut from one pool.
    @functools.cache
    def matrix_pool(depth: int) -> NDArray[np.float16]:
        return np.asarray(pool * depth**-0.5, np.float16)

    with path.open("wb") as out:
        out.write(struct.pack("<Q", len(header)) + header)
        for name, shape in table.items():
            count = math.prod(shape)
            for done in range(0, count, PIECE_WEIGHTS):
                start = random.integers(PIECE_WEIGHTS)
                piece = slice(start, start + min(count - done, PIECE_WEIGHTS))
                if len(shape) > 1:
                    out.write(matrix_pool(inputs_of(name, table))[piece].data)
                else:
                    values = 0.02 * pool[piece] + (not name.endswith(".bias"))
                    out.write(values.astype(np.float16).data)


def write_gguf(path: Path, table: Table, quant: str, seed: int) -> None:
    random = np.random.default_rng(seed)
    tensors = []
    for name, shape in table.items():
        tensor = Tensor(name, name, -1, shape[::-1], "f16", inputs_of(name, table) ** -0.5)
        if len(shape) == 1:
            tensor.kind = "f32"
            tensor.values = 0.02 * random.standard_normal(shape, np.float32) + (
                not name.endswith(".bias")
            )
        elif len(shape) == 2 and shape[1] % FORMATS[quant].weights == 0 and "bias" not in name:
            tensor.kind = quant
        tensors.append(tensor)
    gguf_file.write(path, {}, tensors, random, seed)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--shape", choices=SHAPES, default="sd1")
    parser.add_argument(
        "--quant",
        type=str.lower,
        choices=FORMATS,
        default="f16",
        metavar="TYPE",
        help="of the linear layers in a .gguf, such as q4_k or q8_0",
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    is_gguf = args.output.suffix.lower() == ".gguf"
    if args.quant != "f16" and not is_gguf:
        parser.error(
            f"safetensors cannot hold {args.quant}; give the output a name that ends in .gguf"
        )

    table = dict(SHAPES[args.shape]())
    try:
        if is_gguf:
            write_gguf(args.output, table, args.quant, args.seed)
        else:
            write_safetensors(args.output, table, args.seed)
    except OSError as error:
        raise SystemExit(f"cannot write {args.output}: {error.strerror}") from None


if __name__ == "__main__":
    main()
