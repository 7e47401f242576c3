"""The PTX of the kernels that test the headers, which a machine without a GPU never loads.

gpu_code_test.py TANDEM PTXAS FOLDER_OF_TESTS
"""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TANDEM, PTXAS, FOLDER = sys.argv[1:4]


def code_of(program: str, *options: str) -> str:
    command = [TANDEM, "inspect", Path(FOLDER, program), "--code", "--target", "sm_75", *options]
    return subprocess.check_output(command, text=True)


class GpuCode(unittest.TestCase):
    def test_every_kernel_assembles_without_a_warning(self) -> None:
        source = Path(self.enterContext(tempfile.TemporaryDirectory()), "kernel.ptx")
        for program in (
            "address_space_test",
            "group_test",
            "math_test",
            "memory_test",
            "sycl_test",
        ):
            modules = re.split(r"^(?=\.version )", code_of(program), flags=re.MULTILINE)[1:]
            self.assertTrue(modules)
            for module in modules:
                source.write_text(module)
                command = [PTXAS, "-arch=sm_90", "-Werror", source, "-o", f"{source}.cubin"]
                result = subprocess.run(command, capture_output=True, text=True, check=False)
                self.assertEqual(result.returncode, 0, f"{module[:200]}\n{result.stderr}")

    def test_a_vec_operand_takes_one_load(self) -> None:
        code = code_of("memory_test", "--kernel", "scale_and_add")
        self.assertEqual(re.findall(r"ld\.global\S*", code), ["ld.global.v4.b32"] * 2)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
