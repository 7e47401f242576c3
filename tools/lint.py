#!/usr/bin/env python3
"""Check format, layering, clang-tidy, ruff and mypy, on the named files or on the whole tree."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import layering

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ("bench", "examples", "ggml", "include", "python", "src", "test", "tools")
BUILDS = ("build/arm64-tests", "build/windows-tests", "build")
CXX_SUFFIXES = (".cpp", ".hpp", ".h", ".cu")
# These programs come from outside the project, and have to pass as they were written.
VERBATIM = "test/acceptance/"
# What only generated sources include, and one such source.
GENERATED = {
    "ggml/kernels/matmul/format_kernels.hpp": "build/ggml/kernels/q4_k.cpp",
    "src/compiler/frontend/": (
        "build/src/compiler/CMakeFiles/tandem_compiler.dir/Unity/unity_frontend_cxx.cxx"
    ),
}
# clang-tidy loads no plugin, and the build's precompiled headers may not be there.
UNWANTED_FLAGS = re.compile(
    r" (-f(pass-)?plugin\S*|-Winvalid-pch|-Xclang -include-pch -Xclang (\"[^\"]*\"|\S+))"
)
# So many files with the same flags repay a precompiled header.
MANY_FILES = 8
STANDARD_HEADERS = [
    "algorithm",
    "filesystem",
    "functional",
    "map",
    "memory",
    "span",
    "thread",
    "variant",
    "vector",
]

Flags = tuple[str, ...]


def find_files(paths: list[Path]) -> list[str]:
    found: set[Path] = set()
    for path in paths:
        if not path.exists() or not path.resolve().is_relative_to(ROOT):
            raise SystemExit(f"{path} is no file or folder under {ROOT}")
        found.update(path.resolve().rglob("*") if path.is_dir() else [path.resolve()])
    names = (str(path.relative_to(ROOT)) for path in found if path.is_file())
    return sorted(name for name in names if not name.startswith(VERBATIM))


def check_with(command: list[str], files: list[str]) -> bool:
    return not files or subprocess.run([*command, *files], cwd=ROOT, check=False).returncode == 0


def check_layering(files: list[str]) -> bool:
    messages = [message for file in files for message in layering.violations(ROOT, file)]
    messages += layering.cycles(ROOT, files)
    for message in messages:
        print(message)
    return not messages


def tidy_flags(files: list[str]) -> dict[str, Flags]:
    """Of each source that the build compiles. Headers are checked where they are included."""
    # A file that several builds compile is checked as the last has it.
    lists = [ROOT / build / "compile_commands.json" for build in BUILDS]
    entries = [entry for file in lists if file.exists() for entry in json.loads(file.read_bytes())]
    compiled = {Path(entry["file"]).resolve(): entry["command"] for entry in entries}
    found = {}
    for name in files:
        file = next((GENERATED[part] for part in GENERATED if name.startswith(part)), name)
        if ROOT / file in compiled:
            arguments = shlex.split(UNWANTED_FLAGS.sub("", compiled[ROOT / file]))
            found[file] = tuple(arguments[1 : arguments.index("-o")])
    return found


def precompile(flags: Flags, header: Path) -> Flags:
    """Flags that spare clang-tidy the parsing of others' headers, which is a third of its time."""
    names = STANDARD_HEADERS + (["gtest/gtest.h"] if any("GTEST" in each for each in flags) else [])
    header.write_text("".join(f"#include <{name}>\n" for name in names))
    output = f"{header}.pch"
    command = ["clang++-22", "-x", "c++-header", str(header), "-o", output, *flags]
    subprocess.run([*command, "-fpch-instantiate-templates"], cwd=ROOT, check=True)
    return (*flags, "-include-pch", output)


def run_tidy(files: list[str]) -> Iterator[subprocess.CompletedProcess[str]]:
    flags_of = tidy_flags(files)
    common = [flags for flags, count in Counter(flags_of.values()).items() if count >= MANY_FILES]
    with TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        headers = [Path(folder, f"{number}.hpp") for number in range(len(common))]
        quicker = dict(zip(common, pool.map(precompile, common, headers), strict=True))

        def run(file: str, flags: Flags) -> subprocess.CompletedProcess[str]:
            command = ["clang-tidy-22", "--quiet", file, "--", *quicker.get(flags, flags)]
            return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)

        yield from pool.map(run, flags_of, flags_of.values())


def check_tidy(files: list[str]) -> bool:
    passed = True
    shown: set[str] = set()  # a header's finding comes from every source that includes it
    for result in run_tidy(files):
        if result.returncode == 0:
            continue
        passed = False
        report = result.stdout or result.stderr
        for finding in re.split(r"^(?=\S+: error: )", report, flags=re.MULTILINE):
            headline = finding.partition("\n")[0]
            if headline not in shown:
                shown.add(headline)
                print(finding, end="", flush=True)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders")
    parser.add_argument("--quick", action="store_true", help="leave out clang-tidy")
    arguments = parser.parse_args()
    files = find_files(arguments.paths or [ROOT / folder for folder in FOLDERS])
    cxx = [file for file in files if file.endswith(CXX_SUFFIXES)]
    python = [file for file in files if file.endswith(".py")]
    typed = [file for file in python if not file.startswith("test/")]
    module = [sys.executable, "-m"]
    checks = {
        "clang-format": lambda: check_with(["clang-format-22", "--dry-run", "--Werror"], cxx),
        "layering": lambda: check_layering(cxx),
        "ruff format": lambda: check_with([*module, "ruff", "format", "--check"], python),
        "ruff check": lambda: check_with([*module, "ruff", "check"], python),
        "mypy": lambda: check_with([*module, "mypy"], typed),
    }
    if not arguments.quick:
        checks["clang-tidy"] = lambda: check_tidy(cxx)
    failed = []
    for name, check in checks.items():
        print(f"==> {name}", flush=True)
        if not check():
            failed.append(name)
    if failed:
        raise SystemExit(f"Lint failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
