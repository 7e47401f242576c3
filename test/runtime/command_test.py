"""The tandem command and the runtime's settings, over the stand-in for NVIDIA's driver.

command_test.py TANDEM STAND_IN_FOLDER VECTOR_ADD
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

TANDEM, STAND_IN, EXAMPLE = (Path(word).resolve() for word in sys.argv[1:4])
NO_CARDS = {"STAND_IN_WITHOUT_CARDS": "1"}
Outcome = subprocess.CompletedProcess[str]


def run(*words: str | Path, **settings: str) -> Outcome:
    """Runs a program in an environment that holds only the settings."""
    basics = {"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": f"{STAND_IN}:{TANDEM.parents[1]}/lib"}
    return subprocess.run(words, env=basics | settings, capture_output=True, text=True, check=False)


def devices(**settings: str) -> list[dict[str, Any]]:
    return json.loads(run(TANDEM, "devices", "--json", **settings).stdout)


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="tandem test ")))

    def assert_fails(self, result: Outcome, words: str, status: int = 1) -> None:
        self.assertIn(words, result.stdout + result.stderr)
        self.assertEqual(result.returncode, status)


class Devices(Case):
    def test_the_table_has_a_row_for_each_device(self) -> None:
        rows = run(TANDEM, "devices").stdout.splitlines()
        self.assertEqual([row.split()[0] for row in rows], ["Device", "cuda:0", "cuda:1", "cpu:0"])
        self.assertRegex(rows[1], r"sm_90 +132 +1 GiB +227 KiB +1024 +32$")

    def test_json_keeps_names_as_they_are(self) -> None:
        first = devices()[0]
        self.assertEqual(first["name"], 'Stand-in "0"')
        self.assertEqual(first["bus_id"], "0000:a0:00.0")
        self.assertEqual(first["max_work_item_sizes"], [64, 1024, 1024])


class Settings(Case):
    def test_the_selector_of_oneapi_applies_unless_devices_are_named(self) -> None:
        def visible(**settings: str) -> list[str]:
            rows = run(TANDEM, "devices", **settings).stdout.splitlines()
            return [row.split()[0] for row in rows[1:]]

        for value, wanted in {
            "": ["cuda:0", "cuda:1", "cpu:0"],
            "opencl:cpu": ["cpu:0"],
            "*:gpu": ["cuda:0", "cuda:1"],
            "CUDA:1; native_cpu:*": ["cuda:1", "cpu:0"],
            "cuda:0,1;!cuda:0": ["cuda:1"],
            "!cuda:*": ["cpu:0"],
        }.items():
            self.assertEqual(visible(ONEAPI_DEVICE_SELECTOR=value), wanted, value)
        self.assertEqual(visible(ONEAPI_DEVICE_SELECTOR="*:gpu", TANDEM_DEVICES="cpu"), ["cpu:0"])
        for value, words in {
            "gpu": "write BACKEND:DEVICES",
            "cuda:0.1": "there are no sub-devices",
            "hip:*": "no device is usable with ONEAPI_DEVICE_SELECTOR=hip:*",
        }.items():
            self.assert_fails(run(TANDEM, "devices", ONEAPI_DEVICE_SELECTOR=value), words)

    def test_devices_are_chosen_and_ordered_as_typed(self) -> None:
        for value, wanted in {
            "": ["cuda:0", "cuda:1", "cpu:0"],
            "cpu": ["cpu:0"],
            " CUDA:1 , Cpu,": ["cuda:1", "cpu:0"],
            "cuda:1,cuda": ["cuda:1", "cuda:0"],
            "cuda:7,cpu": ["cpu:0"],
        }.items():
            self.assertEqual([each["id"] for each in devices(TANDEM_DEVICES=value)], wanted)

    def test_a_bad_value_is_named_by_every_program(self) -> None:
        for name, value, words in [
            ("TANDEM_DEVICES", "metal", "the drivers are cuda, opencl, cpu"),
            ("TANDEM_DEVICES", "cuda:x", "as in cuda:0"),
            ("TANDEM_DEVICES", "cuda:2", "needs sm_75"),
            ("TANDEM_PROFILE", "perhaps", '"perhaps"; set it to 1 or 0'),
            ("TANDEM_MAX_ARCHITECTURE", "hopper", '"hopper", which is no architecture'),
        ]:
            for command in ("devices", "doctor"):
                self.assert_fails(run(TANDEM, command, **{name: value}), words)

    def test_the_architecture_limit_hides_features_and_code(self) -> None:
        self.assertIn("early_launch", devices()[0]["features"])
        self.assertNotIn("early_launch", devices(TANDEM_MAX_ARCHITECTURE="SM_80")[0]["features"])
        self.assert_fails(
            run(TANDEM, "doctor", TANDEM_MAX_ARCHITECTURE="sm_70", TANDEM_DEVICES="cuda"),
            "limited by TANDEM_MAX_ARCHITECTURE",
        )

    def test_the_profile_counts_launches(self) -> None:
        result = run(EXAMPLE, TANDEM_DEVICES="cpu", TANDEM_PROFILE=" Yes")
        self.assertRegex(result.stderr, r"calls .* kernel\n +1 .* 100\.0 .*vector_add\.cpp")
        self.assertEqual(run(EXAMPLE, TANDEM_DEVICES="cpu", TANDEM_PROFILE="off").stderr, "")


class Doctor(Case):
    def test_a_machine_without_cards_is_healthy(self) -> None:
        result = run(TANDEM, "doctor", **NO_CARDS)
        self.assertRegex(result.stdout, r"cpu:0 .*\n( .* works\n){3} +bandwidth .* GB/s\n")
        self.assertRegex(result.stdout, r"cuda: .*CUDA_ERROR_NO_DEVICE")
        self.assertIn("Programs see cpu:0;", result.stdout)
        self.assertEqual(result.returncode, 0)

    def test_a_card_that_computes_nothing_is_found_out(self) -> None:
        result = run(TANDEM, "doctor", TANDEM_DEVICES="cuda:1")
        self.assert_fails(result, "FAILS: a kernel gave wrong results")
        self.assertRegex(result.stdout, r"cuda:0 .*\n +not tried")
        self.assertRegex(result.stdout, r"cuda:2: .* is sm_61; Tandem needs sm_75")

    def test_json_covers_every_driver_of_the_runtime(self) -> None:
        report = json.loads(run(TANDEM, "doctor", "--json", TANDEM_DEVICES="none").stdout)
        names = ", ".join(driver["name"] for driver in report["drivers"])
        self.assertTrue(report["problem"].endswith(f"the drivers are {names}"))
        self.assertEqual((report["healthy"], report["visible"]), (False, []))
        self.assertEqual(report["settings"]["TANDEM_DEVICES"], "none")
        self.assertEqual(report["drivers"][0]["devices"][0]["name"], 'Stand-in "0"')

    def test_a_driver_that_crashes_or_hangs_costs_only_its_own_part(self) -> None:
        for fault, words in [
            ("STAND_IN_CRASHES", "cuda: it crashed (Killed)\n  | last words"),
            ("STAND_IN_HANGS", "cuda: it did not end within 2 s"),
        ]:
            result = run(TANDEM, "doctor", "--time-limit=2", TANDEM_DEVICES="cuda", **{fault: "1"})
            self.assert_fails(result, words)
            self.assertIn("cpu:0", result.stdout)


class Inspect(Case):
    def test_kernels_are_listed_and_their_code_is_printed(self) -> None:
        self.assertRegex(run(TANDEM, "inspect", EXAMPLE).stdout, r"sm_75 .*vector_add\.cpp")
        code = run(TANDEM, "inspect", EXAMPLE, "--code", "--target", "SM_75", "--kernel", "add")
        self.assertIn(".target sm_75", code.stdout)

    def test_other_files_and_filters_are_explained(self) -> None:
        self.assert_fails(run(TANDEM, "inspect", self.folder / "absent"), "No such file")
        self.assert_fails(run(TANDEM, "inspect", __file__), "is not a program")
        self.assert_fails(run(TANDEM, "inspect", STAND_IN / "libcuda.so.1"), "holds no GPU code")
        self.assert_fails(run(TANDEM, "inspect", EXAMPLE, "--kernel", "absent"), "matches")

    def test_a_damaged_file_gives_an_error(self) -> None:
        whole = EXAMPLE.read_bytes()
        code = whole.index(b"\x28\xb5\x2f\xfd", whole.index(b"TNDM"))
        damaged = self.folder / "damaged"
        damaged.write_bytes(whole[: code + 10])
        self.assert_fails(run(TANDEM, "inspect", damaged), "holds no GPU code")
        damaged.write_bytes(whole[: code + 4] + bytes(20) + whole[code + 24 :])
        self.assert_fails(run(TANDEM, "inspect", damaged, "--code"), "is damaged")


class Run(Case):
    def setUp(self) -> None:
        super().setUp()
        for name in ("bin", "lib"):
            (self.folder / name).mkdir()
        self.tandem = shutil.copy(TANDEM, self.folder / "bin")
        self.backend = self.folder / "lib/libggml-tandem.so"
        self.backend.touch()

    def seen_by(self, name: str, *words: str, **settings: str) -> list[str]:
        """The backend, the devices and the arguments that a program of this name gets."""
        host = self.folder / name
        host.write_text('#!/bin/sh\nprintf "%s\\n" "$GGML_BACKEND_PATH" "$LLAMA_ARG_DEVICE" "$@"\n')
        host.chmod(0o755)
        return run(self.tandem, "run", "--", host, *words, **settings).stdout.splitlines()

    def test_the_backend_is_named_and_the_words_stay_as_they_are(self) -> None:
        words = ["-p", "a $b; 'c'", "--help", "--", "", "[1,2]", "devices"]
        self.assertEqual(
            self.seen_by("llama-cli", *words), [str(self.backend), "Tandem0,Tandem1", *words]
        )

    def test_the_cpu_counts_only_when_it_is_named(self) -> None:
        self.assertEqual(self.seen_by("llama-cli", **NO_CARDS)[1], "")
        self.assertEqual(self.seen_by("llama-cli", TANDEM_DEVICES="cpu")[1], "Tandem0")
        self.assertIn("there is no GPU", run(self.tandem, "run", "true", **NO_CARDS).stderr)

    def test_llama_bench_gets_an_option(self) -> None:
        self.assertEqual(self.seen_by("llama-bench")[2:], ["-dev", "Tandem0/Tandem1"])

    def test_the_users_choice_of_device_stands(self) -> None:
        self.assertEqual(self.seen_by("llama-bench", "-dev", "X")[1:], ["", "-dev", "X"])
        self.assertEqual(self.seen_by("llama-cli", LLAMA_ARG_DEVICE="X")[1], "X")

    def test_failures_have_a_shells_status(self) -> None:
        self.assertEqual(run(self.tandem, "run", "sh", "-c", "exit 7").returncode, 7)
        self.assert_fails(run(self.tandem, "run", "--", "absent-host"), "cannot run absent", 127)
        self.assert_fails(run(self.tandem, "run", "--"), "no command was given")
        self.backend.unlink()
        self.assert_fails(run(self.tandem, "run", "true"), "libggml-tandem.so is missing")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
