"""The tandem command and the runtime's settings, over the stand-in for NVIDIA's driver.

command_test.py TANDEM STAND_IN_FOLDER VECTOR_ADD
"""

import json
import os
import pty
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

TANDEM, STAND_IN, EXAMPLE = (Path(word).resolve() for word in sys.argv[1:4])
NO_CARDS = {"STAND_IN_WITHOUT_CARDS": "1"}
Outcome = subprocess.CompletedProcess[str]


def environment(**settings: str) -> dict[str, str]:
    basics = {"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": f"{STAND_IN}:{TANDEM.parents[1]}/lib"}
    return basics | settings


def run(*words: str | Path, **settings: str) -> Outcome:
    """Runs a program in an environment that holds only the settings."""
    variables = environment(**settings)
    return subprocess.run(words, env=variables, capture_output=True, text=True, check=False)


def devices(**settings: str) -> list[dict[str, Any]]:
    return json.loads(run(TANDEM, "devices", "--json", **settings).stdout)


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="tandem test ")))

    def assert_fails(self, result: Outcome, words: str, status: int = 1) -> None:
        self.assertIn(words, result.stdout + result.stderr)
        self.assertEqual(result.returncode, status)


class CommandLine(Case):
    def test_help_and_version_succeed(self) -> None:
        self.assertRegex(run(TANDEM, "--version").stdout, r"^tandem \d+\.\d+\.\d+\n$")
        for command in ("devices", "doctor", "report", "inspect", "run", "profile", "completion"):
            self.assertIn(f"\n  {command} ", run(TANDEM).stdout)
            result = run(TANDEM, command, "--help")
            self.assertIn(f"Usage: tandem {command}", result.stdout)
            self.assertEqual(result.returncode, 0)
            self.assertEqual(run(TANDEM, "help", command).stdout, result.stdout)
        self.assertIn("[OPTIONS] -- COMMAND...", run(TANDEM, "help", "profile").stdout)

    def test_a_wrong_one_has_status_2_and_shows_the_way(self) -> None:
        self.assert_fails(run(TANDEM, "device"), "The commands are devices, doctor,", 2)
        self.assert_fails(run(TANDEM, "inspect"), "See tandem inspect --help", 2)
        self.assert_fails(run(TANDEM, "completion", "csh"), "bash,fish,zsh", 2)
        self.assert_fails(run(TANDEM, "profile", "--jsno", "--", "true"), "--jsno", 2)
        self.assert_fails(run(TANDEM, "profile", "-o"), "--output", 2)

    def test_only_a_terminal_gets_colour(self) -> None:
        def on_terminal(**settings: str) -> bytes:
            screen, terminal = pty.openpty()
            with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as output:
                environment = {"TANDEM_DEVICES": "cpu"} | settings
                subprocess.run([TANDEM, "devices"], env=environment, stdout=output, check=True)
                return shown.read(7)

        self.assertEqual(on_terminal(), b"\x1b[1mDev")
        self.assertEqual(on_terminal(NO_COLOR="1"), b"Device ")
        self.assertEqual(on_terminal(TERM="dumb"), b"Device ")
        self.assertNotIn("\x1b", run(TANDEM, "devices").stdout + run(TANDEM, "absent").stderr)

    def test_bash_completes_commands_options_and_choices(self) -> None:
        script = run(TANDEM, "completion", "bash").stdout
        script += 'COMP_WORDS=("$0" "$@") COMP_CWORD=$#; _tandem; echo "${COMPREPLY[*]}"'
        for typed, offers in {
            "d": "devices doctor",
            "inspect file --k": "--kernel",
            "completion z": "zsh",
            "inspect ": "",
            "profile -- program --j": "",
        }.items():
            result = run("bash", "-c", script, "tandem", *typed.split(" "))
            self.assertEqual(result.stdout, offers + "\n", typed)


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
            "cuda:7": "no device is usable with ONEAPI_DEVICE_SELECTOR=cuda:7",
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
            (
                "TANDEM_DEVICES",
                "metal",
                "the drivers are cuda, hip, level_zero, opencl, vulkan, cpu",
            ),
            ("TANDEM_DEVICES", "cuda:x", "as in cuda:0"),
            ("TANDEM_DEVICES", "cuda:2", "needs sm_60"),
            ("TANDEM_IMITATE_CARD", "rtx9", '"rtx9"; write one of gtx1050, '),
            ("TANDEM_IMITATE_CARD", "sm_89,0kb", '"0kb"; write one of'),
            ("TANDEM_IMITATE_CARD", "sm_89,a100", '"a100"; write one of'),
            ("TANDEM_PROFILE", "perhaps", '"perhaps"; set it to 1 or 0'),
            ("TANDEM_MAX_ARCHITECTURE", "hopper", '"hopper", which is no architecture'),
        ]:
            for command in ("devices", "doctor"):
                self.assert_fails(run(TANDEM, command, **{name: value}), words)

    def test_the_architecture_limit_hides_features_and_code(self) -> None:
        self.assertIn("early_launch", devices()[0]["features"])
        self.assertNotIn("early_launch", devices(TANDEM_MAX_ARCHITECTURE="SM_80")[0]["features"])
        self.assert_fails(
            run(TANDEM, "doctor", TANDEM_MAX_ARCHITECTURE="sm_50", TANDEM_DEVICES="cuda"),
            "limited by TANDEM_MAX_ARCHITECTURE",
        )

    def test_the_profile_counts_launches(self) -> None:
        result = run(EXAMPLE, TANDEM_DEVICES="cpu", TANDEM_PROFILE=" Yes")
        self.assertRegex(result.stderr, r"calls .* kernel\n +1 .* 100\.0 .*vector_add\.cpp")
        self.assertEqual(run(EXAMPLE, TANDEM_DEVICES="cpu", TANDEM_PROFILE="off").stderr, "")


class Cards(Case):
    def facts(self, **settings: str) -> tuple[str, int, int, set[str]]:
        card = devices(**settings)[0]
        features = {"matrix_units", "early_launch"}.intersection(card["features"])
        kibibytes = card["local_memory_bytes"] // 1024
        return card["architecture"], kibibytes, card["compute_units"], features

    def code_for(self, program: Path, **settings: str) -> str:
        """The target of the first code that the driver is given."""
        return run(program, STAND_IN_PRINTS_TARGETS="1", **settings).stderr.partition("\n")[0]

    def test_an_imitated_card_has_the_others_limits_and_code(self) -> None:
        matrix, both = {"matrix_units"}, {"matrix_units", "early_launch"}
        for value, facts, code in [
            ("GTX 1050", ("sm_61", 48, 5, set()), "sm_60"),
            ("gtx1660", ("sm_75", 64, 22, set()), "sm_75"),
            ("sm_89", ("sm_89", 99, 132, matrix), "sm_75"),
            ("10 units, rtx4090, 64 KB", ("sm_89", 64, 10, matrix), "sm_75"),
            ("48kb", ("sm_90", 48, 132, both), "sm_90a"),
            ("rtx5090", ("sm_120", 99, 170, both), "sm_75"),
        ]:
            self.assertEqual(self.facts(TANDEM_IMITATE_CARD=value), facts)
            program = EXAMPLE.with_name("dense_product") if code == "sm_90a" else EXAMPLE
            self.assertEqual(self.code_for(program, TANDEM_IMITATE_CARD=value), code)
        self.assertEqual(devices(TANDEM_IMITATE_CARD="a100")[0]["name"], 'Stand-in "0" as a100')

    def test_the_cpu_device_takes_an_imitated_card_s_local_memory(self) -> None:
        for card, kibibytes in [("rtx4090", 99), ("30units", 256), ("300kb", 256)]:
            (cpu,) = devices(TANDEM_DEVICES="cpu", TANDEM_IMITATE_CARD=card)
            self.assertEqual(cpu["local_memory_bytes"], kibibytes << 10)

    def test_the_cpu_device_takes_an_imitated_card_s_units(self) -> None:
        (cpu,) = devices(TANDEM_DEVICES="cpu", TANDEM_IMITATE_CARD="rtx2060")
        self.assertEqual(cpu["compute_units"], 30)

    def test_imitation_asks_nothing_that_the_real_card_lacks(self) -> None:
        hopper_only = EXAMPLE.with_name("dense_product")
        self.assertEqual(self.code_for(hopper_only, TANDEM_IMITATE_CARD="sm_120"), "sm_75")
        on_turing = self.facts(TANDEM_IMITATE_CARD="sm_120", STAND_IN_CARD="75 RTX 2060")
        self.assertEqual(on_turing[3], {"matrix_units"})
        result = run(TANDEM, "devices", TANDEM_IMITATE_CARD="300kb", TANDEM_DEVICES="cuda")
        self.assert_fails(result, "asks for 300 KB of local memory, and the card has 227")

    def test_pascal_and_volta_run_the_default_targets(self) -> None:
        for card in ("60 Tesla P100", "61 GeForce GTX 1050", "70 Tesla V100"):
            self.assertEqual(self.facts(STAND_IN_CARD=card)[3], set())
            self.assertEqual(self.code_for(EXAMPLE, STAND_IN_CARD=card), "sm_60")

    def test_a_program_without_code_for_a_card_passes_it_over(self) -> None:
        result = run(EXAMPLE.with_name("matrix_tiles"), TANDEM_MAX_ARCHITECTURE="sm_50")
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_only_some_of_turings_chips_have_tensor_cores(self) -> None:
        for name in ("GeForce GTX 1660 SUPER", "GeForce MX450", "Quadro T1000", "NVIDIA T400 4GB"):
            self.assertEqual(self.facts(STAND_IN_CARD=f"75 {name}")[3], set())
        for name in ("GeForce RTX 2060", "Tesla T4", "TITAN RTX"):
            self.assertEqual(self.facts(STAND_IN_CARD=f"75 {name}")[3], {"matrix_units"})

    def test_code_for_an_older_card_starts_early_on_blackwell(self) -> None:
        program = TANDEM.parents[1] / "test/bin/early_layers_for_turing"
        self.assertEqual(self.code_for(program, STAND_IN_CARD="120 GeForce RTX 5090"), "sm_90")
        self.assertEqual(self.code_for(program, TANDEM_IMITATE_CARD="rtx4090"), "sm_75")


class Profile(Case):
    def setUp(self) -> None:
        super().setUp()
        self.timeline = self.folder / "time line.json"

    def profile(self, *words: str | Path, devices: str = "cpu") -> Outcome:
        return run(TANDEM, "profile", "-o", self.timeline, *words, TANDEM_DEVICES=devices)

    def slices(self) -> list[dict[str, Any]]:
        return [event for event in json.loads(self.timeline.read_text()) if event["ph"] == "X"]

    def test_the_table_leaves_the_commands_output_alone(self) -> None:
        result = self.profile("--", EXAMPLE)
        self.assertRegex(result.stdout, r"^1000000 of 1000000 [^\n]*\n$")
        self.assertRegex(result.stderr, r"calls .* kernel\n +1 .* 100\.0 .*vector_add\.cpp")
        (kernel,) = self.slices()
        self.assertEqual(kernel["args"]["global size"], "1000000")

    def test_processes_share_a_timeline_whose_slices_follow_each_other(self) -> None:
        both = ["sh", "-c", '"$0" & "$0"; wait', EXAMPLE.with_name("graph_replay")]
        report = json.loads(self.profile("--json", *both).stdout)
        (kernel,) = report["kernels"]
        self.assertEqual((kernel["calls"], report["status"]), (2000, 0))
        self.assertEqual(sorted(each["name"] for each in report["transfers"]), ["copy", "fill"])
        ends: dict[int, int] = {}
        total = 0
        for each in sorted(self.slices(), key=lambda each: (each["ts"], each["dur"])):
            start, length = round(each["ts"] * 1000), round(each["dur"] * 1000)
            self.assertGreaterEqual(start, ends.get(each["pid"], 0) - 1)
            ends[each["pid"]] = start + length
            total += length if each["name"] == kernel["name"] else 0
        self.assertEqual((len(ends), total), (2, kernel["nanoseconds"]))

    def test_the_status_is_the_commands_and_a_signal_loses_nothing(self) -> None:
        self.assert_fails(self.profile("sh", "-c", "exit 7"), "no kernel ran", 7)
        self.assertEqual(self.slices(), [])
        self.assert_fails(self.profile("absent-program"), "cannot run absent-program", 127)
        result = self.profile("sh", "-c", '"$0"; kill $PPID; exec sleep 60', EXAMPLE)
        self.assert_fails(result, "vector_add.cpp", 128 + signal.SIGTERM)

    def test_a_timeline_that_cannot_be_written_stops_it_first(self) -> None:
        self.timeline = self.folder / "absent/timeline.json"
        result = self.profile("echo", "started")
        self.assert_fails(result, "cannot write")
        self.assertEqual(result.stdout, "")
        self.assert_fails(run(TANDEM, "devices", TANDEM_TRACE=str(self.timeline)), "TANDEM_TRACE: ")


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
        self.assertRegex(result.stdout, r"cuda:2: .* is sm_52; Tandem needs sm_60")

    def test_the_report_checks_and_times_the_backend(self) -> None:
        result = run(TANDEM, "report", TANDEM_DEVICES="cpu")
        rates = r"( .* GB/s, with general kernels\n .* GFLOP/s, with general kernels\n){2}"
        self.assertRegex(result.stdout, rf"bandwidth .*\n{rates}")
        self.assertEqual(result.returncode, 0)
        result = run(TANDEM, "report", TANDEM_DEVICES="cpu", TANDEM_GGML_KERNELS="fast")
        self.assert_fails(result, 'FAILS: TANDEM_GGML_KERNELS is "fast"')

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
        spirv = run(TANDEM, "inspect", TANDEM, "--code", "--target", "spirv")
        self.assertIn("OpEntryPoint Kernel", spirv.stdout)

    def test_json_has_the_sizes_and_perhaps_the_code(self) -> None:
        listed = run(TANDEM, "inspect", EXAMPLE, "--json", "--code", "--target", "sm_75")
        (image,) = json.loads(listed.stdout)
        self.assertEqual(len(image["code"]), image["code_bytes"])
        self.assertIn(f".entry {image['entry']}", image["code"])

    def test_other_files_and_filters_are_explained(self) -> None:
        self.assert_fails(run(TANDEM, "inspect", self.folder / "absent"), "No such file")
        self.assert_fails(run(TANDEM, "inspect", __file__), "is not a program")
        self.assert_fails(run(TANDEM, "inspect", STAND_IN / "libcuda.so.1"), "holds no GPU code")
        self.assert_fails(run(TANDEM, "inspect", EXAMPLE, "--kernel", "absent"), "matches")
        self.assert_fails(run(TANDEM, "inspect", EXAMPLE, "--target", "sm75"), "targets are sm_60")

    def test_damage_never_passes_for_other_code(self) -> None:
        whole, damaged = EXAMPLE.read_bytes(), self.folder / "damaged"
        right = run(TANDEM, "inspect", EXAMPLE, "--code").stdout
        code = whole.index(b"\x28\xb5\x2f\xfd", whole.index(b"TNDM"))
        for at in range(code + 100, code + 300, 10):
            damaged.write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
            result = run(TANDEM, "inspect", damaged, "--code")
            self.assertTrue("is damaged" in result.stderr or result.stdout == right, at - code)

    def test_a_damaged_file_gives_an_error(self) -> None:
        whole = EXAMPLE.read_bytes()
        code = whole.index(b"\x28\xb5\x2f\xfd", whole.index(b"TNDM"))
        damaged = self.folder / "damaged"
        damaged.write_bytes(whole[: code + 10])
        self.assert_fails(run(TANDEM, "inspect", damaged), "damaged or cut short")
        damaged.write_bytes(whole.replace(b"TNDM\x80\0\0\0\1", b"TNDM\x80\0\0\0\2"))
        self.assert_fails(run(TANDEM, "inspect", damaged), "has version 2")
        damaged.write_bytes(whole[: code + 4] + bytes(20) + whole[code + 24 :])
        self.assert_fails(run(TANDEM, "inspect", damaged, "--code"), "is damaged")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
