#!/usr/bin/env python3
"""Measure llama.cpp's tokens per second on the zoo's models, through Tandem and its peers.

Each figure is the median of llama-bench's samples with flash attention on: the first sample pays
for recording graphs, and would spoil a mean. The peers are the GPU backends of the llama.cpp that
--llama names; the one that set-up compiles has none.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
# A pack has the build folder's contents beside the scripts.
BUILD = SOURCE / "build" if (SOURCE / "Makefile").exists() else SOURCE
ZOO = [sys.executable, str(SOURCE / "tools/model_zoo.py")]


@dataclass(frozen=True)
class Row:
    model: str
    quant: str
    prompt: int = 0
    generated: int = 0
    depth: int = 0
    embeds: bool = False

    def test(self) -> str:
        work = f"-p {self.prompt}" if self.prompt else f"-n {self.generated}"
        return f"{work} -d {self.depth}" if self.depth else work


NAMED_ROWS = {
    "8b-n128": Row("llama-8b", "q4_k_m", generated=128),
    "8b-n128-deep": Row("llama-8b", "q4_k_m", generated=128, depth=8192),
    "8b-q8-n128": Row("llama-8b", "q8_0", generated=128),
    "1b-n128": Row("llama-1b", "q4_k_m", generated=128),
    "moe-n128": Row("qwen3-30b-a3b", "q4_k_m", generated=128),
    "8b-p8": Row("llama-8b", "q4_k_m", prompt=8),
    "8b-p32": Row("llama-8b", "q4_k_m", prompt=32),
    "8b-p512": Row("llama-8b", "q4_k_m", prompt=512),
    "8b-p512-deep": Row("llama-8b", "q4_k_m", prompt=512, depth=8192),
    "moe-p512": Row("qwen3-30b-a3b", "q4_k_m", prompt=512),
    "896-n128": Row("width-896", "q8_0", generated=128),
    "896-p512": Row("width-896", "q8_0", prompt=512),
    "3584-n128": Row("width-3584", "q4_k_m", generated=128),
    "3584-p512": Row("width-3584", "q4_k_m", prompt=512),
    "5120-n128": Row("width-5120", "q4_k_m", generated=128),
    "5120-p512": Row("width-5120", "q4_k_m", prompt=512),
    "tiny-n16": Row("toy", "q4_k_m", generated=16),
    "tiny-p32": Row("toy", "q4_k_m", prompt=32),
}


def zoo_rows(*options: str) -> dict[str, Row]:
    """Every model reads a prompt, and all but encoders decode, each in its usual types."""
    rows = {}
    for line in subprocess.check_output([*ZOO, "--list", *options], text=True).splitlines():
        model, architecture, *_, quant, _, _ = line.lower().split()
        is_encoder = architecture.endswith("bert")
        if not is_encoder:
            rows[f"{model}-n128"] = Row(model, quant, generated=128)
        rows[f"{model}-p512"] = Row(model, quant, prompt=512, embeds=is_encoder)
    return rows


def llama_bench(llama: Path, arguments: list[str], with_tandem: bool) -> str:
    launcher = [str(BUILD / "bin/tandem"), "run", "--"] if with_tandem else []
    command = [*launcher, str(llama / "bin/llama-bench"), *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stderr[-2000:], file=sys.stderr)
    result.check_returncode()
    return result.stdout


def first_devices(llama: Path, with_tandem: bool) -> list[str]:
    """The first device of each GPU backend."""
    listing = llama_bench(llama, ["--list-devices"], with_tandem)
    return re.findall(r"^\s+([A-Za-z]+0):", listing, re.MULTILINE)


@contextmanager
def model_file(model: str, quant: str, kept_in: Path | None) -> Iterator[Path]:
    # Not in /tmp, which may be memory.
    with tempfile.TemporaryDirectory(prefix="model-", dir=BUILD) as temporary:
        path = Path(kept_in or temporary, f"{model}-{quant}.gguf")
        if not path.exists():
            command = [*ZOO, model, str(path), "--quant", quant]
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        yield path


def measure(row: Row, model: Path, device: str, arguments: argparse.Namespace) -> float | None:
    """Tokens per second, or None if llama-bench failed."""
    options = {
        "-m": model,
        "-dev": device,
        "-p": row.prompt,
        "-n": row.generated,
        "-d": row.depth,
        "-embd": int(row.embeds),
        "-fa": 1,
        "-r": arguments.repetitions,
        "-o": "jsonl",
    }
    flat = [str(word) for option in options.items() for word in option]
    try:
        output = llama_bench(arguments.llama, flat, device.lower().startswith("tandem"))
    except subprocess.CalledProcessError:
        return None
    return float(statistics.median(json.loads(output)["samples_ts"]))


def print_ratios(devices: list[str], results: dict[Row, list[float | None]], zoo: set[Row]) -> None:
    """The first device against each other one, over the zoo's rows."""
    for column, peer in enumerate(devices[1:], start=1):
        for work, is_prefill in (("decoding", False), ("prefill", True)):
            ratios = {
                row.model: own / other
                for row, speeds in results.items()
                if row in zoo and bool(row.prompt) == is_prefill
                if (own := speeds[0]) and (other := speeds[column])
            }
            if ratios:
                worst = min(ratios, key=ratios.__getitem__)
                print(
                    f"\n{devices[0]} over {peer}, {work}, {len(ratios)} models: geometric mean "
                    f"{statistics.geometric_mean(ratios.values()):.2f}, "
                    f"worst {ratios[worst]:.2f} ({worst})"
                )


def parse_arguments(rows: dict[str, Row]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rows",
        nargs="+",
        choices=rows,
        metavar="ROW",
        help=f"from {', '.join(rows)}; by default the large ones on a GPU, else the tiny ones",
    )
    parser.add_argument(
        "--further", action="store_true", help="run the further architectures in the zoo's place"
    )
    parser.add_argument("--devices", nargs="+", help="by default Tandem0 and every peer's first")
    parser.add_argument("--repetitions", type=int, default=7)
    parser.add_argument("--llama", type=Path, default=BUILD / "llama", help="llama.cpp's prefix")
    parser.add_argument(
        "--models", type=Path, help="a folder to keep them in; by default each is removed after use"
    )
    return parser.parse_args()


def main() -> None:
    zoo, further = zoo_rows(), zoo_rows("--further")
    rows = NAMED_ROWS | zoo | further
    arguments = parse_arguments(rows)
    if "Tandem0" not in first_devices(arguments.llama, with_tandem=True):
        os.environ["TANDEM_DEVICES"] = "cpu"
    on_cpu = os.environ.get("TANDEM_DEVICES", "").strip().lower().startswith("cpu")
    usual = [name for name in NAMED_ROWS | zoo if name.startswith("tiny") == on_cpu]
    names = arguments.rows or (list(further) if arguments.further else usual)
    devices = arguments.devices or ["Tandem0", *first_devices(arguments.llama, with_tandem=False)]

    print(f"| Model | Test | {' | '.join(devices)} |\n|---|---|{'---|' * len(devices)}", flush=True)
    results: dict[Row, list[float | None]] = {}
    chosen = dict.fromkeys(rows[name] for name in names)
    for model, quant in dict.fromkeys((row.model, row.quant) for row in chosen):
        with model_file(model, quant, arguments.models) as file:
            for row in (row for row in chosen if (row.model, row.quant) == (model, quant)):
                speeds = [measure(row, file, device, arguments) for device in devices]
                cells = ["failed" if speed is None else f"{speed:,.1f}" for speed in speeds]
                print(f"| {model} {quant} | `{row.test()}` | {' | '.join(cells)} |", flush=True)
                results[row] = speeds
    print_ratios(devices, results, set((zoo | further).values()))
    sys.exit(1 if any(None in speeds for speeds in results.values()) else 0)


if __name__ == "__main__":
    main()
