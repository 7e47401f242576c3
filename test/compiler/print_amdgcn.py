"""print_amdgcn.py COMMAND...: compile, and print each kernel's metadata and instructions.

Kernels are printed in the order of their names.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

with tempfile.TemporaryDirectory() as folder:
    environment = {**os.environ, "TANDEM_DUMP": folder}
    subprocess.run([*sys.argv[1:], "-c", "-o", f"{folder}/object"], env=environment, check=True)
    for file in sorted(Path(folder).glob("*.hsaco")):
        subprocess.run(["llvm-readelf", "--notes", file], check=True)
        subprocess.run(["llvm-objdump", "--disassemble", "--no-leading-addr", file], check=True)
