"""Every zoo model and the diffusion graphs, at their real widths, as each card would run them.

each_card_test.py TANDEM LIBRARY STAND_IN_FOLDER LLAMA_BENCH ZOO PLAN_DIFFUSION PTXAS OLD_PTXAS

The stand-in for NVIDIA's driver runs no kernel, but keeps the code that it is given.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from step_count_test import TABLE, WITH_LORA

TANDEM, LIBRARY, STAND_IN, LLAMA_BENCH, ZOO, PLAN_DIFFUSION, PTXAS, OLD_PTXAS = sys.argv[1:9]
CARDS = {
    "gtx1050": "sm_61",
    "rtx2060": "sm_75",
    "a100": "sm_80",
    "rtx3060": "sm_86",
    "rtx4090": "sm_89",
    "rtx5090": "sm_120",
}
SETTINGS = {
    "GGML_BACKEND_PATH": LIBRARY,
    "LD_LIBRARY_PATH": STAND_IN,
    "STAND_IN_HOLLOW": "1",
    "STAND_IN_INTEGRATED": "0",  # so that nothing reads the weights to pin them
    "TANDEM_DEVICES": "cuda:0",
    "TANDEM_GGML_PLAN": "1",
}
BENCH_OPTIONS = ("-dev", "Tandem0", "-fa", 1, "-t", 1, "-r", 1, "--no-warmup", "-lm", "mmap")
BENCH_WORK = ("-p", 0, "-n", 0, "-pg", "512,1")
HOT_OPS = "MUL_MAT|FLASH_ATTN_EXT|CONV_[23]D|IM2COL|SSM_SCAN|GATED_DELTA_NET|RWKV_WKV"
GENERAL = "_factors|matmul.cpp|generic.cpp|::scan$"
# The kernels that do the arithmetic, and the bytes that each may spill. The first match counts.
# The larger amounts buy room for a second group, or for a wider block.
HOT_KERNELS = {
    "matvec_kernel": 32,
    "float_matmul_kernel": 0,
    "integer_matmul_kernel": 168,
    "f16_matmul_kernel": 92,
    "matmul_kernel": 96,
    "wide_prefill_kernel": 72,
    "unmasked_kernel": 164,
    "prefill_kernel": 108,
    r"::(decode|latent|single_rows|direct|dot|scan|chunk)_kernel": 32,
    "::walk<": 0,
}


def run(*command: object, settings: dict[str, str] | None = None) -> str:
    words, environment = list(map(str, command)), os.environ | (settings or {})
    result = subprocess.run(words, env=environment, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise AssertionError(result.stderr[-3000:])
    return result.stdout + result.stderr


class EachCard(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        listing = json.loads(run(TANDEM, "inspect", LIBRARY, "--json"))
        cls.names = {kernel["entry"]: kernel["kernel"] for kernel in listing}
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        file = cls.folder / "model.gguf"
        for model, row in TABLE.items():
            if not model.endswith(WITH_LORA):
                run(sys.executable, ZOO, model, file, "--layers", row.layers, "--hollow")
                cls.run_on_each(model, LLAMA_BENCH, "-m", file, *BENCH_OPTIONS, *BENCH_WORK)
        cls.run_on_each("diffusion", PLAN_DIFFUSION)

    @classmethod
    def run_on_each(cls, work: str, *command: object) -> None:
        for card in CARDS:
            kept = cls.folder / card / work
            kept.mkdir(parents=True)
            own = {"TANDEM_IMITATE_CARD": card, "STAND_IN_KEEPS_KERNELS": str(kept)}
            log = run(*command, settings=SETTINGS | own)
            kept.with_name(f"{work}.log").write_text(log)

    def test_hot_steps_take_no_general_kernel(self) -> None:
        for log in self.folder.glob("*/*.log"):
            with self.subTest(card=log.parent.name, work=log.stem):
                plans = log.read_text()
                self.assertRegex(plans, "plan of [0-9]+ steps")
                self.assertNotIn("refus", plans)
                # Pascal's matmuls of floats are listed as general; the next test looks at those.
                hot = "FLASH_ATTN_EXT" if log.parent.name == "gtx1050" else HOT_OPS
                self.assertEqual(re.findall(f"general:.*(?:{hot}).*", plans), [])

    def test_pascal_takes_its_own_matmuls(self) -> None:
        for work in filter(Path.is_dir, (self.folder / "gtx1050").iterdir()):
            names = [self.names[code.name] for code in work.iterdir()]
            with self.subTest(work.name):
                self.assertTrue(any("integer_matmul_kernel" in name for name in names))
                self.assertEqual([name for name in names if re.search(GENERAL, name)], [])

    def test_hot_kernels_stay_in_registers(self) -> None:
        matched = set()
        for card, target in CARDS.items():
            for entry, code in {
                code.name: code for code in self.folder.glob(f"{card}/*/*")
            }.items():
                name = self.names[entry]
                if pattern := next((each for each in HOT_KERNELS if re.search(each, name)), None):
                    matched.add(pattern)
                    assembler = OLD_PTXAS if card == "gtx1050" else PTXAS
                    report = run(assembler, f"-arch={target}", "-O3", "-v", code, "-o", os.devnull)
                    spilled = max(map(int, re.findall(r"(\d+) bytes spill stores", report)))
                    with self.subTest(card=card, kernel=name):
                        self.assertLessEqual(spilled, HOT_KERNELS[pattern])
        self.assertEqual(matched, set(HOT_KERNELS))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
