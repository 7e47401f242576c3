"""print_ptx.py PTXAS COMMAND...: compile, have ptxas accept each kernel, and print the PTX.

Kernels are lambdas, and are printed in the order of their lines.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ptxas, *command = sys.argv[1:]
with tempfile.TemporaryDirectory() as folder:
    environment = {**os.environ, "TANDEM_DUMP": folder}
    subprocess.run([*command, "-c", "-o", f"{folder}/object"], env=environment, check=True)
    files = Path(folder).glob("*.ptx")
    for file in sorted(files, key=lambda file: (int(re.findall(r"_(\d+)", file.name)[-2]), file)):
        target = file.suffixes[-2].removeprefix(".")
        subprocess.run([ptxas, "-Werror", f"-arch={target}", file, "-o", f"{file}.o"], check=True)
        print(file.read_text())
