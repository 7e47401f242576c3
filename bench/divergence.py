#!/usr/bin/env python3
"""Measure how far a real model's predictions lie from those of its F32 weights.

For each format, it prints the mean KL divergence on ggml's CPU backend and on Tandem. It fails if
Tandem's is more than a tenth higher. An encoder predicts which other line is most like each line.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

sys.path.append(str(Path(__file__).resolve().parent.parent / "test/ggml"))
from server import start_server

SOURCE = Path(__file__).resolve().parent.parent
BUILD = SOURCE / "build"
PROGRAMS = BUILD / "llama/bin"
DECODER = "HuggingFaceTB/SmolLM2-135M-Instruct"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# What that encoder's similarities were multiplied by in its training.
SHARPNESS = 20
# llama-perplexity stores the reference in 16 bits.
RESOLUTION = 2e-5

Words = list[str | Path | int]
# Takes what starts a program, and the options that name a model and a device.
Measure = Callable[[Words, Words], float]


def output_of(*command: str | Path | int) -> str:
    words = [str(word) for word in command]
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stderr[-2000:], file=sys.stderr)
    result.check_returncode()
    return result.stdout + result.stderr


def decoder_measure(exact: Path, arguments: argparse.Namespace) -> Measure:
    command: Words = [
        *(PROGRAMS / "llama-perplexity", "-f", arguments.text, "-c", 256, "-b", 256),
        *("--chunks", arguments.chunks, "--kl-divergence-base", exact.with_name("logits")),
    ]
    output_of(*command, "-m", exact, "-dev", "none", "-ctk", "f32", "-ctv", "f32")

    def measure(launcher: Words, options: Words) -> float:
        output = output_of(*launcher, *command, *options, "-ub", arguments.batch, "--kl-divergence")
        found = re.search(r"Mean +KLD: +(\S+)", output)
        if not found:
            raise SystemExit(f"llama-perplexity printed no divergence:\n{output[-2000:]}")
        return float(found[1])

    return measure


def encoder_measure(exact: Path, arguments: argparse.Namespace) -> Measure:
    lines = [line for line in arguments.text.read_text().splitlines() if len(line) > 40]

    def log_chances(launcher: Words, options: Words) -> NDArray[np.float64]:
        command = [*launcher, PROGRAMS / "llama-server", *options, "--embeddings"]
        with start_server(list(map(str, command)), dict(os.environ)) as server:
            answer = server.ask("/v1/embeddings", {"input": lines[: 12 * arguments.chunks]})
        embeddings = np.array([each["embedding"] for each in answer["data"]])
        count = len(embeddings)
        scores = (embeddings @ embeddings.T)[~np.eye(count, dtype=bool)].reshape(count, -1)
        logits: NDArray[np.float64] = SHARPNESS * scores
        logits -= np.logaddexp.reduce(logits, axis=1, keepdims=True)
        return logits

    right = log_chances([], ["-m", exact, "-dev", "none", "-fa", "off"])

    def measure(launcher: Words, options: Words) -> float:
        return float((np.exp(right) * (right - log_chances(launcher, options))).sum(axis=1).mean())

    return measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", action="store_true", help="take MiniLM in SmolLM2's place")
    parser.add_argument("--formats", nargs="+", default=["f16", "q8_0", "q4_k_m", "q4_0", "iq4_xs"])
    parser.add_argument("--text", type=Path, default=SOURCE / "docs/architecture.md")
    parser.add_argument("--chunks", type=int, default=4, help="of 256 tokens, or 12 lines")
    parser.add_argument("--batch", type=int, default=256, help="1 takes the kernels for decoding")
    arguments = parser.parse_args()
    model = ENCODER if arguments.encoder else DECODER

    # Not in /tmp, which may be memory.
    with tempfile.TemporaryDirectory(prefix="model-", dir=BUILD) as folder:
        exact, rounded = Path(folder, "f32.gguf"), Path(folder, "rounded.gguf")
        output_of(sys.executable, SOURCE / "tools/convert_model.py", model, exact, "--type", "f32")
        measure = (encoder_measure if arguments.encoder else decoder_measure)(exact, arguments)

        print("| Format | ggml's CPU backend | Tandem |\n|---|---|---|", flush=True)
        is_near = True
        for name in arguments.formats:
            output_of(PROGRAMS / "llama-quantize", exact, rounded, name)
            theirs = measure([], ["-m", rounded, "-dev", "none"])
            ours = measure([BUILD / "bin/tandem", "run", "--"], ["-m", rounded, "-dev", "Tandem0"])
            print(f"| {name} | {theirs:.3g} | {ours:.3g} |", flush=True)
            is_near &= ours <= 1.1 * theirs + RESOLUTION
    sys.exit(0 if is_near else 1)


if __name__ == "__main__":
    main()
