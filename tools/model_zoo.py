#!/usr/bin/env python3
"""Write a GGUF file with a popular model's shapes and type mix, and random weights.

It serves timing and device-against-CPU comparisons where the real weights cannot be had; its
text is noise. Blocks are random codes under a scale that keeps activations near one, and each
run of 256 weights is an independent draw from a pool of them, so no two rows or experts are
alike. Needs only numpy.

    model_zoo.py --list
    model_zoo.py gpt-oss-20b out.gguf
    model_zoo.py qwen3.6-27b out.gguf --quant IQ3_XXS --layers 16
    model_zoo.py llama-8b adapter.gguf --lora
"""

import argparse
import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from zoo.catalog import MODELS, TOYS, describe
from zoo.contents import LORA_RANK, adapter_contents, model_contents
from zoo.further import FURTHER
from zoo.gguf_file import write
from zoo.mixes import MIXES
from zoo.model import Spec, Tensor


def summary(name: str, spec: Spec, tensors: list[Tensor], quant: str) -> str:
    weights = sum(math.prod(t.extents) for t in tensors)
    size = sum(t.size for t in tensors)
    return (
        f"{name:20} {spec.arch:15} {spec.layers:3} layers {weights / 1e9:6.2f} B "
        f"{quant:7} {size / 2**30:6.2f} GiB"
    )


def main(models: Mapping[str, Spec] = MODELS | FURTHER | TOYS) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", nargs="?", choices=list(models), metavar="MODEL")
    parser.add_argument("output", nargs="?", type=Path, metavar="OUT.gguf")
    parser.add_argument(
        "--quant",
        type=str.upper,
        choices=list(MIXES),
        help="default: the one most people run, as --list shows",
    )
    parser.add_argument("--layers", type=int, help="keep only the first layers")
    parser.add_argument("--tiny", action="store_true", help="shrink it to run on a CPU in seconds")
    parser.add_argument(
        "--lora",
        action="store_true",
        help=f"instead of a Llama, write an adapter of rank {LORA_RANK} for it",
    )
    parser.add_argument(
        "--hollow",
        action="store_true",
        help="leave out the words, and leave holes for the matrices",
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--list",
        action="store_true",
        help=f"show the models and their sizes; tests also use {', '.join(TOYS)}",
    )
    parser.add_argument(
        "--further", action="store_true", help="list more architectures, which are only timed"
    )
    args = parser.parse_intermixed_args()
    if not args.list and not args.output:
        parser.error("MODEL and OUT.gguf are required")
    if args.layers is not None and args.layers < 1:
        parser.error("--layers must be at least 1")
    llamas = [name for name, spec in models.items() if spec.arch == "llama"]
    if args.lora and args.model not in llamas:
        parser.error(f"--lora needs one of these models: {', '.join(llamas)}")

    listed = [name for name in models if name not in TOYS and (name in FURTHER) == args.further]
    for name in [args.model] if args.model else listed:
        spec = models[name].tiny() if args.tiny else models[name]
        spec = replace(spec, layers=args.layers or spec.layers)
        if not args.list and spec.layers < spec.fewest_layers:
            parser.error(f"{name} needs {spec.fewest_layers} layers to have one of each kind")
        quant = args.quant or spec.quant
        model = describe(spec, MIXES[quant], args.seed)
        keys, tensors = (
            adapter_contents(model)
            if args.lora
            else model_contents(name, model, MIXES[quant], not args.hollow)
        )
        if not args.list:
            try:
                write(args.output, keys, tensors, model.random, args.seed, args.hollow)
            except OSError as error:
                raise SystemExit(f"cannot write {args.output}: {error.strerror}") from None
        print(summary(name, spec, tensors, "LoRA" if args.lora else quant))


if __name__ == "__main__":
    main()
