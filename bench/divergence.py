#!/usr/bin/env python3
"""Measure how far a real model's predictions lie from those of its F32 weights.

For each format, it prints the mean KL divergence on ggml's CPU backend and on Tandem. It fails if
Tandem's is more than a tenth higher.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
BUILD = SOURCE / "build"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# llama-perplexity stores the reference in 16 bits.
RESOLUTION = 2e-5


def output_of(*command: str | Path | int) -> str:
    words = [str(word) for word in command]
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stderr[-2000:], file=sys.stderr)
    result.check_returncode()
    return result.stdout + result.stderr


def mean_divergence(*command: str | Path | int) -> float:
    output = output_of(*command, "--kl-divergence")
    found = re.search(r"Mean +KLD: +(\S+)", output)
    if not found:
        raise SystemExit(f"llama-perplexity printed no divergence:\n{output[-2000:]}")
    return float(found[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formats", nargs="+", default=["f16", "q8_0", "q4_k_m", "q4_0", "iq4_xs"])
    parser.add_argument("--text", type=Path, default=SOURCE / "docs/architecture.md")
    parser.add_argument("--chunks", type=int, default=4, help="of 256 tokens")
    parser.add_argument("--batch", type=int, default=256, help="1 takes the kernels for decoding")
    arguments = parser.parse_args()
    programs = BUILD / "llama/bin"

    # Not in /tmp, which may be memory.
    with tempfile.TemporaryDirectory(prefix="model-", dir=BUILD) as folder:
        exact, rounded = Path(folder, "f32.gguf"), Path(folder, "rounded.gguf")
        output_of(sys.executable, SOURCE / "tools/convert_model.py", MODEL, exact, "--type", "f32")
        perplexity: list[str | Path | int] = [
            *(programs / "llama-perplexity", "-f", arguments.text, "-c", 256, "-b", 256),
            *("--chunks", arguments.chunks, "--kl-divergence-base", Path(folder, "logits")),
        ]
        output_of(*perplexity, "-m", exact, "-dev", "none", "-ctk", "f32", "-ctv", "f32")

        print("| Format | ggml's CPU backend | Tandem |\n|---|---|---|", flush=True)
        is_near = True
        for name in arguments.formats:
            output_of(programs / "llama-quantize", exact, rounded, name)
            command = [*perplexity, "-m", rounded, "-ub", arguments.batch]
            theirs = mean_divergence(*command, "-dev", "none")
            ours = mean_divergence(BUILD / "bin/tandem", "run", "--", *command, "-dev", "Tandem0")
            print(f"| {name} | {theirs:.6f} | {ours:.6f} |", flush=True)
            is_near &= ours <= 1.1 * theirs + RESOLUTION
    sys.exit(0 if is_near else 1)


if __name__ == "__main__":
    main()
