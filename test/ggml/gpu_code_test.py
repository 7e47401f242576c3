"""The backend's code for GPUs, which a machine without one never loads.

gpu_code_test.py TANDEM PTXAS OLD_PTXAS NVDISASM LIBRARY [TEST...]
"""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TANDEM, PTXAS, OLD_PTXAS, NVDISASM, LIBRARY = sys.argv[1:6]
# Where the common models spend their time, and the bytes that each may spill. Each pattern must
# match a kernel. Those that spill do so to share a compute unit with the next kernel.
HOT_KERNELS = {
    r"matvec_kernel<.*\b(q4_k|mxfp4|iq3_xxs)\b": 0,  # the first also serves q6_k
    r"matvec_kernel<.*\bq8_0\b": 8,
    r"\bmatmul_kernel<.*\bq4_k\b": 0,
    r"\bmatmul_kernel<.*\bq6_k\b": 0,
    r"\bdecode_kernel<128\w*, false": 24,
    r"\blatent_kernel\b": 0,
    r"\bprefill_kernel<128\b": 0,
    r"\bhalved_prefill_kernel\b": 0,
    r"\bunmasked_kernel<[123]\b": 0,
    r"\bpipeline_kernel<": 40,
    r"::row_kernel<": 24,
    r"\bheads_kernel": 0,
    r"\b(dot|top_k|channel)_kernel": 0,
}


def inspect(targets: str, *options: str) -> str:
    command = [TANDEM, "inspect", LIBRARY, "--target", targets, *options]
    return subprocess.check_output(command, text=True)


def modules_of(targets: str, *options: str) -> list[str]:
    return re.split(r"^(?=\.version )", inspect(targets, "--code", *options), flags=re.M)[1:]


def listed_kernels() -> list[dict[str, str]]:
    return json.loads(subprocess.check_output([TANDEM, "inspect", LIBRARY, "--json"]))


class GpuCode(unittest.TestCase):
    def assemble(self, module: str, assembler: str, *options: str, for_card: str = "") -> str:
        """Returns the assembler's messages, or for a card its instructions."""
        target = for_card or re.search(r"^\.target (\w+)", module, re.MULTILINE)[1]
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "kernel.ptx")
            source.write_text(module)
            command = [assembler, f"-arch={target}", *options, source, "-o", f"{source}.cubin"]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            self.assertEqual(result.returncode, 0, f"{module[:300]}\n{result.stderr}")
            if for_card:
                return subprocess.check_output([NVDISASM, "-c", f"{source}.cubin"], text=True)
        return result.stderr

    def assert_all_assemble(self, targets: str, assembler: str) -> None:
        modules = modules_of(targets)
        self.assertTrue(modules)
        for module in modules:
            # Optimising would take minutes, and find no more faults.
            self.assemble(module, assembler, "-O0")

    def test_every_kernel_assembles_for_its_target(self) -> None:
        self.assert_all_assemble("sm_75,sm_80,sm_90,sm_90a", PTXAS)

    def test_code_for_pascal_assembles(self) -> None:
        if all(kernel["target"] != "sm_60" for kernel in listed_kernels()):
            self.skipTest("TANDEM_GGML_TARGETS has no sm_60")
        self.assert_all_assemble("sm_60,sm_61", OLD_PTXAS)

    def test_hot_kernels_stay_in_registers(self) -> None:
        names = [kernel["kernel"] for kernel in listed_kernels() if kernel["target"] == "sm_90a"]
        for pattern, allowed in HOT_KERNELS.items():
            hot = [name for name in names if re.search(pattern, name)]
            self.assertTrue(hot, f"no kernel matches {pattern}")
            for name in hot:
                with self.subTest(name):
                    self.assertLessEqual(self.local_bytes(name), allowed)

    def test_copies_have_valid_descriptors(self) -> None:
        """A descriptor is an even register and the next. ptxas has been seen to forget that."""
        names = [kernel["kernel"] for kernel in listed_kernels() if kernel["target"] == "sm_80"]
        matvecs = [name for name in names if re.search(r"matvec_kernel<.*\bq4_k\b", name)]
        self.assertTrue(matvecs)
        for name in matvecs:
            (module,) = modules_of("sm_80", "--kernel", name)
            for card in ("sm_90", "sm_120"):
                code = self.assemble(module, PTXAS, "-O3", for_card=card)
                registers = re.findall(r"LDGSTS.*desc\[UR(\d+)\]", code)
                self.assertTrue(registers)
                self.assertFalse([each for each in registers if int(each) % 2], (name, card))

    def test_prompts_have_integer_tensor_instructions(self) -> None:
        for target in ("sm_75", "sm_80"):
            code = inspect(target, "--code", "--kernel", "byte_matmul_kernel<tandem::ggml::q4_k")
            self.assertRegex(code, r"mma\.sync\S*\.s32\.s8\.s8")

    def test_portable_kernels_keep_no_arrays(self) -> None:
        if all(kernel["target"] not in ("spirv", "vulkan") for kernel in listed_kernels()):
            self.skipTest("TANDEM_GGML_TARGETS has neither spirv nor vulkan")
        with tempfile.TemporaryDirectory() as folder:
            inspect("spirv,vulkan", "--extract", folder)
            images = Path(folder).glob("*.spv")
            hot = [image for image in images if re.search("_(integer|native)_", image.name)]
            self.assertTrue(hot)
            for image in hot:
                code = subprocess.check_output(["spirv-dis", image], text=True)
                self.assertFalse("OpVariable %_ptr_Function__arr" in code, image.name)

    def local_bytes(self, name: str) -> int:
        (module,) = modules_of("sm_90a", "--kernel", name)
        report = self.assemble(module, PTXAS, "-O3", "-v")
        self.assertNotIn("instructions are serialized", report)
        # Of the kernel, and of each function that it calls.
        uses = re.findall(r"(\d+) bytes (?:stack frame|spill stores)", report)
        self.assertTrue(uses, report)
        return max(map(int, uses))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[6:])
