"""A model's first graphs compile the kernels for every batch that may follow.

compile_ahead_test.py TANDEM LLAMA_BATCHED_BENCH STAND_IN_FOLDER MODEL...

The stand-in for NVIDIA's driver runs no kernel, but refuses launches that a card would.
"""

import os
import re
import subprocess
import sys
import unittest

TANDEM, BATCHED_BENCH, STAND_IN, *MODELS = sys.argv[1:]
SETTINGS = {"LD_LIBRARY_PATH": STAND_IN, "TANDEM_DEVICES": "cuda", "STAND_IN_PRINTS_KERNELS": "1"}


def compiled_kernels(model: str, card: str, prompts: str, sequences: str) -> set[str]:
    command = [TANDEM, "run", "--", BATCHED_BENCH, "-m", model, "-fa", "on", "-c", "8192"]
    command += ["-dev", "Tandem0", "-t", "1", "-npp", prompts, "-ntg", "1", "-npl", sequences]
    environment = os.environ | SETTINGS | {"TANDEM_IMITATE_CARD": card}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if result.returncode != 0 or "left to be compiled" in result.stderr:
        raise AssertionError(result.stderr[-3000:])
    return set(re.findall(r"compiled (tandem\w+)", result.stderr))


class CompileAhead(unittest.TestCase):
    def test_other_batches_need_no_new_kernel(self) -> None:
        for model in MODELS:
            for card in ("sm_90", "a100", "rtx5090", "rtx3060", "rtx2060", "gtx1050"):
                with self.subTest(model=model, card=card):
                    at_start = compiled_kernels(model, card, "2", "1")
                    self.assertTrue(at_start)
                    later = compiled_kernels(model, card, "1,5,20,70,500", "1,2,4,16")
                    self.assertEqual(later - at_start, set())


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
