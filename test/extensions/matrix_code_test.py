"""Native tiles become each vendor's matrix instruction.

matrix_code_test.py TANDEM PROGRAM
"""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TANDEM, PROGRAM = sys.argv[1:3]
READERS = {".ptx": ["cat"], ".spv": ["spirv-dis"], ".hsaco": ["llvm-objdump-22", "-d"]}
INSTRUCTIONS = {
    "32.sm_75": "mma.sync",
    "32.gfx11-generic": "v_wmma_f32_16x16x16_f16",
    "32.gfx12-generic": "v_wmma_f32_16x16x16_f16",
    "64.gfx90a": "v_mfma_f32_16x16x16",
    "64.gfx9-4-generic": "v_mfma_f32_16x16x16",
    "8.spirv": "intel_sub_group_f16_f16_matrix_mad_k16",
    "16.spirv": "intel_sub_group_f16_f16_matrix_mad_k16",
    **{f"{lanes}.vulkan": "OpCooperativeMatrixMulAddKHR" for lanes in (8, 16, 32, 64)},
}


class MatrixCode(unittest.TestCase):
    def test_each_target_has_its_instruction(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.check_output([TANDEM, "inspect", PROGRAM, "--extract", folder])
            for name, instruction in INSTRUCTIONS.items():
                with self.subTest(name):
                    (image,) = Path(folder).glob(f"*kernel_{name}.*")
                    code = subprocess.check_output([*READERS[image.suffix], image], text=True)
                    self.assertTrue(instruction in code)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
