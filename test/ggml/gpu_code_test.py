"""The backend's PTX, which a machine without a GPU never loads.

gpu_code_test.py TANDEM PTXAS LIBRARY
"""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TANDEM, PTXAS, LIBRARY = sys.argv[1:4]


class GpuCode(unittest.TestCase):
    def test_every_kernel_assembles_for_its_target(self) -> None:
        source = Path(self.enterContext(tempfile.TemporaryDirectory()), "kernel.ptx")
        inspect = [TANDEM, "inspect", LIBRARY, "--code", "--target", "sm_75,sm_80,sm_90,sm_90a"]
        code = subprocess.check_output(inspect, text=True)
        modules = re.split(r"^(?=\.version )", code, flags=re.MULTILINE)[1:]
        self.assertTrue(modules)
        for module in modules:
            source.write_text(module)
            target = re.search(r"^\.target (\w+)", module, re.MULTILINE)[1]
            # Optimising would take minutes, and find no more faults.
            command = [PTXAS, f"-arch={target}", "-O0", source, "-o", f"{source}.cubin"]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            self.assertEqual(result.returncode, 0, f"{module[:300]}\n{result.stderr}")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
