import os
import platform
import shlex
import sys
from pathlib import Path

import lit.formats

here = Path(__file__).resolve().parent
build, llvm, ptxas = (lit_config.params[name] for name in ("build", "llvm", "ptxas"))

config.name = "compiler"
config.test_format = lit.formats.ShTest()
config.suffixes = [".cpp", ".test"]
config.available_features.add(platform.machine())
config.test_exec_root = f"{build}/test/compiler/output"
config.environment["PATH"] = os.pathsep.join([f"{build}/bin", f"{llvm}/bin", os.environ["PATH"]])
config.environment["TANDEM_DEVICES"] = "cpu"
config.environment["XDG_CACHE_HOME"] = f"{build}/test/compiler/cache"

compiler = ["tandem++", "-std=c++20", "-Wall", "-Werror", f"-I{here}/include"]
print_ptx = [sys.executable, f"{here}/print_ptx.py"]
config.substitutions += [
    ("%amdgcn", shlex.join([sys.executable, f"{here}/print_amdgcn.py", *compiler])),
    ("%assemble_ptx", shlex.join([ptxas, "-Werror", "-arch=sm_75", "-o", "assembled.o"])),
    ("%compile", shlex.join(compiler) + " -c -o %t.o"),
    ("%ir", shlex.join(compiler) + " --tandem-targets=cpu -S -emit-llvm -o -"),
    ("%libraries", shlex.quote(f"{build}/lib")),
    ("%old_ptx", shlex.join([*print_ptx, lit_config.params["old_ptxas"], *compiler])),
    ("%ptx", shlex.join([*print_ptx, ptxas, *compiler, "--tandem-targets=cpu,sm_75,spirv?"])),
]
