"""The steps in which the tuned kernels decode a token, for every tiny model of the zoo.

step_count_test.py [--print] LLAMA_PERPLEXITY LIBRARY MODEL_ZOO [MODEL...]

--print writes the table's rows as they are now, in place of checking them.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

WITH_LORA = "+lora"


class Row(NamedTuple):
    layers: int
    period: int  # layers after which their kinds repeat
    steps: int  # of the whole model
    steps_a_period: int  # that a model of layers + period takes more


TABLE = {
    "llama-8b": Row(2, 1, 11, 5),
    "llama-8b+lora": Row(2, 1, 21, 10),
    "llama-1b": Row(2, 1, 11, 5),
    "phi3": Row(2, 1, 11, 5),
    "starcoder2-7b": Row(2, 1, 11, 5),
    "qwen3-8b": Row(2, 1, 11, 5),
    "qwen3-30b-a3b": Row(2, 1, 13, 6),
    "gemma3-12b": Row(6, 6, 33, 30),
    "gemma4-e4b": Row(6, 6, 54, 39),
    "gemma4-26b-a4b": Row(6, 6, 64, 61),
    "gemma4-31b": Row(6, 6, 35, 31),
    "gpt-oss-20b": Row(2, 2, 15, 14),
    "qwen3.6-27b": Row(4, 4, 29, 27),
    "qwen3.5-35b-a3b": Row(4, 4, 41, 39),
    "glm-4.7-flash": Row(2, 1, 21, 11),
    "nemotron-3-nano-30b": Row(7, 7, 33, 30),
    "mamba2-2.7b": Row(2, 1, 13, 5),
    "rwkv7-2.9b": Row(2, 1, 46, 22),
    "width-896": Row(2, 1, 11, 5),
    "width-3584": Row(2, 1, 11, 5),
    "width-5120": Row(2, 1, 11, 5),
}


def run_zoo(arguments: argparse.Namespace, *words: object) -> str:
    return subprocess.check_output([sys.executable, arguments.zoo, *map(str, words)], text=True)


def decoding_plan(arguments: argparse.Namespace, name: str, layers: int) -> tuple[int, str]:
    """The number of steps for a token after the first, and their listing."""
    # A plan depends on the device's size, so it is always the CPU device's.
    settings = {"TANDEM_DEVICES": "cpu", "TANDEM_GGML_KERNELS": "tuned", "TANDEM_GGML_PLAN": "1"}
    environment = os.environ | settings | {"GGML_BACKEND_PATH": arguments.library}
    with tempfile.TemporaryDirectory() as folder:
        model, adapter, text = (Path(folder, file) for file in ("model", "adapter", "text"))
        base, shape = name.removesuffix(WITH_LORA), ("--tiny", "--layers", layers)
        run_zoo(arguments, base, model, *shape)
        text.write_text("a few tokens")
        # Of the programs that take an adapter, this is the quickest to decode two tokens.
        command = [arguments.perplexity, "-m", model, "-f", text, "-c", "2", "-b", "1"]
        command += ["--chunks", "1", "-dev", "Tandem0", "-fa", "on", "-t", "1"]
        command += ["--fit", "off", "--no-warmup"]
        if name.endswith(WITH_LORA):
            run_zoo(arguments, base, adapter, *shape, "--lora")
            command += ["--lora", adapter]
        result = subprocess.run(command, env=environment, capture_output=True, check=False)
    log = result.stderr.decode(errors="replace")
    plans = re.findall(r"(plan of (\d+) steps.*\n(?: +\d+\. .*\n)*)", log)
    if result.returncode != 0 or not plans or "refused" in log:
        raise SystemExit(f"{name} did not run wholly on the backend:\n{log[-3000:]}")
    listing, steps = plans[-1]
    return int(steps), listing


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--print", action="store_true")
    parser.add_argument("perplexity")
    parser.add_argument("library")
    parser.add_argument("zoo", type=Path)
    parser.add_argument("models", nargs="*", default=list(TABLE))
    arguments = parser.parse_args()
    listed = [line.split()[0] for line in run_zoo(arguments, "--list").splitlines()]
    if missing := [name for name in listed + arguments.models if name not in TABLE]:
        raise SystemExit(f"the table has no row for {', '.join(missing)}")

    changed = []
    for name in arguments.models:
        pinned = TABLE[name]
        steps, _ = decoding_plan(arguments, name, pinned.layers)
        more_steps, listing = decoding_plan(arguments, name, pinned.layers + pinned.period)
        found = pinned._replace(steps=steps, steps_a_period=more_steps - steps)
        print(f'    "{name}": Row{tuple(found)},', flush=True)
        if found != pinned and not arguments.print:
            print(f"The table has {pinned}. The deeper model takes a {listing}")
            changed.append(name)
    if changed:
        raise SystemExit(f"the steps have changed for {', '.join(changed)}")


if __name__ == "__main__":
    main()
