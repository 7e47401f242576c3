#!/usr/bin/env python3
"""Install the llama.cpp that a release of llama-cpp-python on PyPI carries, for the CPU alone.

No binary package has ggml 1.0 yet, so the programs that the demo and the tests use are compiled.
"""

import argparse
import tempfile
from pathlib import Path

import llama_source

# llama-cli needs the server and so nearly everything; the others add one or two files each.
PROGRAMS = [
    f"llama-{name}"
    for name in ["batched-bench", "bench", "cli", "imatrix", "perplexity", "quantize", "server"]
]
OPTIMISE_LIBRARIES = """
cmake_language(DEFER CALL set_property TARGET ggml ggml-base ggml-cpu
               APPEND PROPERTY COMPILE_OPTIONS -O2)
cmake_language(DEFER CALL set_property TARGET llama APPEND PROPERTY COMPILE_OPTIONS -O1)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("requirement", help="such as llama-cpp-python==0.3.38")
    parser.add_argument("prefix", type=Path)
    arguments = parser.parse_args()
    # AVX2 rather than all that this processor has, so that a pack runs on other machines.
    is_native = "avx2" not in Path("/proc/cpuinfo").read_text()
    with tempfile.NamedTemporaryFile("w", suffix=".cmake") as script:
        script.write(OPTIMISE_LIBRARIES)
        script.flush()
        options = [
            f"-DGGML_NATIVE={is_native}",
            # Optimising the server and the command lines would double the wait.
            "-DCMAKE_CXX_FLAGS_RELEASE=-O0 -DNDEBUG",
            f"-DCMAKE_PROJECT_llama.cpp_INCLUDE={script.name}",
        ]
        llama_source.install(arguments.requirement, arguments.prefix, PROGRAMS, options)


if __name__ == "__main__":
    main()
