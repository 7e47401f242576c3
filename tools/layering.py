"""Checks which parts of the product include which, and where machine details may stand."""

import os
import re
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ABI = "include/tandem/abi/"
PUBLIC = "include/"

# Each may include those before it.
RUNTIME_FOLDERS = tuple(
    f"src/runtime/{name}/"
    for name in (
        "process",
        "device",
        "operation",
        "stream",
        "queue",
        "schedule",
        "lifetime",
        "entry",
    )
)
GGML_FOLDERS = tuple(f"ggml/{name}/" for name in ("format", "program", "tile", "kernels", "plan"))
BELOW_RUNTIME = ("src/driver/driver.hpp", "src/driver/foreign_objects.hpp", "src/base/", ABI)

# What a part may include besides itself. The first entry that matches a file applies.
ALLOWED: dict[str, tuple[str, ...]] = {
    ABI: (),
    PUBLIC: (),
    "src/base/": (),
    "src/driver/": ("src/base/", ABI),
    **{
        folder: (*RUNTIME_FOLDERS[:place], *BELOW_RUNTIME)
        for place, folder in enumerate(RUNTIME_FOLDERS)
    },
    "src/compiler/": (
        "src/base/amd_processors.hpp",
        "src/base/child_process.hpp",
        "src/base/relative_ptx.hpp",
        ABI,
    ),
    "src/cli/compiler_driver/": ("src/base/", "src/compiler/targets.hpp", ABI),
    "src/cli/preload/": (),
    "src/cli/": ("src/base/", "src/driver/image.hpp", PUBLIC),
    **{folder: (*GGML_FOLDERS[:place], PUBLIC) for place, folder in enumerate(GGML_FOLDERS)},
    "ggml/host/": (*GGML_FOLDERS, "src/base/", PUBLIC),
    "examples/": (PUBLIC,),
}
WITHOUT_CYCLES = ("src/base/", "src/cli/", "src/driver/", "src/runtime/")
INCLUDE_FOLDERS = ("include", "src", "src/compiler", "ggml", ".")
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')

SYSTEM_HOME = "src/base/"
# It may need nothing but the C library, so it cannot use src/base.
PRELOADED = "src/cli/preload/"
SYSTEM_HEADER = re.compile(
    r"(sys|linux)/.*|csignal|"
    r"(ar|dirent|dlfcn|elf|fcntl|link|poll|pthread|sched|signal|spawn|unistd|windows)\.h"
)
# What libstdc++'s own headers bring along, and the kernel's files.
SYSTEM_CALL = re.compile(
    r"\b((posix|pthread|sched)_\w+|(un)?setenv|clock_gettime|fileno|getpid|isatty|mk[ds]temp"
    r'|nanosleep|popen|realpath|strsignal|syscall|sysconf|usleep)\(|"/(dev|proc|sys)/'
)

SYSTEM_MACRO = re.compile(r"\b(_WIN32|_WIN64|__MINGW\d+__|__linux__|__unix__)\b")
ONCE = re.compile(r"^[^/]*std::(call_once|once_flag)")

PTX_HOME = "include/sycl/ext/"
# Inline assembly that is neither empty nor a single word, as a symbol's label or `pause` would be.
ASSEMBLY = re.compile(
    r'\b(?:asm|__asm|__asm__)\s*(?:volatile|__volatile__)?\s*\((?!\s*(?:"[\w.]*"|#?\w+)\s*[:)])'
)

TILE_HOME = "ggml/tile/"
# The matrix instructions, their operands, and the ways in which a lane finds its part of those.
FRAGMENT_LAYOUT = re.compile(
    r"tandem/(byte_matrix|matrix|panel)\.hpp|\.atoms\b|\b(m_)?lane [/%] (4|8|16)\b"
    r"|\bext::(\w+_tile|\w*panel\w*|load_\w*blocks|transpose)\b"
)


def resolve(root: Path, includer: str, name: str) -> str | None:
    """The project's file that an include names, or None for a third party's."""
    for folder in (os.path.dirname(includer), *INCLUDE_FOLDERS):
        candidate = os.path.normpath(os.path.join(folder, name))
        if (root / candidate).is_file():
            return candidate
    return None


def violations(root: Path, file: str) -> Iterator[str]:
    """One message for each broken rule in a C++ file, which is named relative to the root."""
    part = next((part for part in ALLOWED if file.startswith(part)), None)
    if part is None:
        if file.startswith(("src/", "ggml/")):
            yield f"{file}: belongs to no part; move it, or add its folder to tools/layering.py"
        return
    allowed = (part, *ALLOWED[part])
    text = (root / file).read_text()
    for number, line in enumerate(text.splitlines(), 1):
        include = INCLUDE.match(line)
        target = resolve(root, file, include[1]) if include else None
        if target and not target.startswith(allowed):
            yield f"{file}:{number}: includes {target}, but may only use {', '.join(allowed)}"
        system = SYSTEM_HEADER.fullmatch(include[1]) if include else SYSTEM_CALL.search(line)
        if system and part not in (SYSTEM_HOME, PRELOADED):
            yield f"{file}:{number}: calls to the operating system belong in {SYSTEM_HOME}"
        if SYSTEM_MACRO.search(line):
            yield f"{file}:{number}: what differs between systems has a file each in {SYSTEM_HOME}"
        if ONCE.search(line):
            yield f"{file}:{number}: std::call_once fails on Windows; use src/base/once.hpp"
        if line.startswith("#include <future>"):
            yield f"{file}:{number}: std::future fails on Windows; use src/base/together.hpp"
        if part.startswith("ggml/") and part != TILE_HOME and FRAGMENT_LAYOUT.search(line):
            yield f"{file}:{number}: only {TILE_HOME} may know the layout of a matrix instruction"
    if not file.startswith(PTX_HOME):
        for match in ASSEMBLY.finditer(text):
            number = text.count("\n", 0, match.start()) + 1
            yield f"{file}:{number}: inline PTX belongs in {PTX_HOME}"


def cycles(root: Path, files: Iterable[str]) -> Iterator[str]:
    """A message for each include cycle that the files reach. A header and its source are one."""
    uses: dict[str, set[str]] = {}
    waiting = [os.path.splitext(file)[0] for file in files if file.startswith(WITHOUT_CYCLES)]
    while waiting:
        if (module := waiting.pop()) in uses:
            continue
        parts = [module + suffix for suffix in (".h", ".hpp", ".cpp")]
        targets = (
            resolve(root, part, name)
            for part in parts
            if (root / part).is_file()
            for name in INCLUDE.findall((root / part).read_text())
        )
        uses[module] = {os.path.splitext(target)[0] for target in targets if target} - {module}
        waiting += sorted(uses[module])
    while True:
        try:
            TopologicalSorter(uses).prepare()
            return
        except CycleError as found:
            cycle = found.args[1][::-1]
            yield f"these include each other: {' -> '.join(cycle)}"
            uses[cycle[0]].remove(cycle[1])
