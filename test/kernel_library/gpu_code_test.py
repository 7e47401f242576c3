"""The PTX of the kernels that test the headers, which a machine without a GPU never loads.

gpu_code_test.py TANDEM PTXAS OLD_PTXAS FOLDER_OF_TESTS
"""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TANDEM, PTXAS, OLD_PTXAS, FOLDER = sys.argv[1:5]


def code_of(program: str, *options: str, target: str = "sm_75") -> str:
    command = [TANDEM, "inspect", Path(FOLDER, program), "--code", "--target", target, *options]
    return subprocess.check_output(command, text=True)


class GpuCode(unittest.TestCase):
    def assert_assembles(self, code: str, *assembler: str, but: str | None = None) -> None:
        source = Path(self.enterContext(tempfile.TemporaryDirectory()), "kernel.ptx")
        modules = re.split(r"^(?=\.version )", code, flags=re.MULTILINE)[1:]
        self.assertTrue(modules)
        for module in modules:
            if but and but in module:
                continue
            source.write_text(module)
            command = [*assembler, "-Werror", source, "-o", f"{source}.cubin"]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            self.assertEqual(result.returncode, 0, f"{module[:200]}\n{result.stderr}")

    def test_every_kernel_assembles_without_a_warning(self) -> None:
        for program in (
            "address_space_test",
            "cpu_lowering_test",
            "group_test",
            "math_test",
            "memory_test",
            "oneapi_test",
            "sycl_test",
        ):
            self.assert_assembles(code_of(program), PTXAS, "-arch=sm_90")

    def test_atomics_reductions_and_extensions_assemble_for_pascal(self) -> None:
        for program in ("extensions_test", "memory_test", "sycl_test"):
            # One kernel has more arguments than Pascal takes, and the runtime refuses to launch it.
            code = code_of(program, target="sm_60")
            self.assert_assembles(code, OLD_PTXAS, "-arch=sm_61", but="may_capture_as_much")

    def test_products_are_on_tensor_cores_whatever_the_build_names(self) -> None:
        code = code_of("blas_test", target="sm_90a")
        self.assertIn("m64n256k16.f32.f16.f16", code)
        self.assert_assembles(code, PTXAS, "-arch=sm_90a", "--warn-on-spills")
        code = code_of("blas_test", "--kernel", "bfloat16", target="sm_80")
        self.assertIn("f32.bf16.bf16.f32", code)
        self.assert_assembles(code, PTXAS, "-arch=sm_80")
        self.assertIn("mma.sync", code_of("oneapi_test", "--kernel", "joint_matrix"))

    def test_a_vec_operand_takes_one_load(self) -> None:
        code = code_of("memory_test", "--kernel", "scale_and_add")
        self.assertEqual(re.findall(r"ld\.global\S*", code), ["ld.global.v4.b32"] * 2)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
