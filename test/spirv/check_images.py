"""Have spirv-val accept every SPIR-V image of the files, and perhaps Intel's ocloc compile it."""

import argparse
import subprocess
import tempfile
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("tandem")
parser.add_argument("files", nargs="+")
parser.add_argument("--ocloc", metavar="DEVICE", help="a GPU as ocloc names it, such as acm-g10")
arguments = parser.parse_args()

checks = [["spirv-val", "--target-env", "spv1.2"]]
if arguments.ocloc:
    checks.append(["ocloc", "compile", "-spirv_input", "-device", arguments.ocloc, "-file"])

count = failures = 0
for file in arguments.files:
    with tempfile.TemporaryDirectory() as folder:
        inspect = [arguments.tandem, "inspect", file, "--target", "spirv", "--extract", folder]
        subprocess.run(inspect, check=True, stdout=subprocess.DEVNULL)
        for image in sorted(Path(folder).iterdir()):
            count += 1
            for check in checks:
                result = subprocess.run(
                    [*check, image], cwd=folder, capture_output=True, text=True, check=False
                )
                if result.returncode != 0:
                    failures += 1
                    print(f"{file}: {image.name}: {result.stdout}{result.stderr}")
print(f"{count} images, {failures} failures")
raise SystemExit(failures != 0 or count == 0)
