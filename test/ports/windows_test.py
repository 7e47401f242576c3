"""The zip for Windows as a user gets it, under Wine."""

import json
import re
import shutil
import sys
import unittest
from pathlib import Path

from port import BUILD, EMULATOR, SOURCE, Word, run, scratch_folder

SCRATCH = scratch_folder()
FOLDER = Path(SCRATCH.name)
PREFIX, LLAMA = FOLDER / "tandem", SOURCE / ".deps/windows_llama"


def setUpModule() -> None:
    unittest.addModuleCleanup(SCRATCH.cleanup)
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", FOLDER)
    shutil.unpack_archive(next(FOLDER.glob("tandem-*-windows-x86_64.zip")), FOLDER)


def tandem(*words: Word, **settings: Word | int) -> str:
    return run(*EMULATOR, PREFIX / "tandem.exe", *words, **settings)


def on_windows(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


class Files(unittest.TestCase):
    def table(self, option: str, file: str) -> set[str]:
        return set(re.findall(r"Name: (\S+)", run("llvm-readobj-22", option, PREFIX / file)))

    def test_the_backend_needs_only_windows_and_shows_only_its_entry_points(self) -> None:
        own = {"ADVAPI32.dll", "KERNEL32.dll", "msvcrt.dll", "SETUPAPI.dll", "ucrtbase.dll"}
        own.add("api-ms-win-core-synch-l1-2-0.dll")
        self.assertLessEqual(self.table("--coff-imports", "ggml-tandem.dll"), own)
        self.assertEqual(
            self.table("--coff-exports", "ggml-tandem.dll"),
            {"ggml_backend_init", "ggml_backend_score", "tandem_ggml_check"},
        )

    def test_the_runtime_exports_what_it_does_on_linux(self) -> None:
        pinned = re.findall(r"(\w+)@", (SOURCE / "test/abi/exports.txt").read_text())
        self.assertLessEqual(set(pinned), self.table("--coff-exports", "tandem.dll"))


class Command(unittest.TestCase):
    def test_drivers_are_found_in_the_system_and_nowhere_else(self) -> None:
        for folder in (FOLDER, PREFIX):
            shutil.copy(BUILD / "stand_in/nvcuda.dll", folder / "ze_loader.dll")
            self.addCleanup((folder / "ze_loader.dll").unlink)
        self.assertRegex(tandem("devices", TANDEM_DEVICES="cuda,hip"), r"(?s)cuda:0 .*hip:1 ")
        refusal = tandem("devices", status=1, cwd=FOLDER, TANDEM_DEVICES="level_zero")
        self.assertRegex(refusal, r"ze_loader.dll: cannot open.*graphics driver from Intel")

    def test_the_doctor_tests_the_cpu_and_outlives_a_driver(self) -> None:
        report = json.loads(tandem("doctor", "--json", STAND_IN_CRASHES="1"))
        drivers = {driver["name"]: driver for driver in report["drivers"]}
        self.assertIn("under Wine only", report["system"])
        self.assertTrue(drivers["cpu"]["devices"][0]["self_test"]["passed"])
        self.assertRegex(drivers["cuda"]["passed_over"][0], "crashed|exited with status")

    def test_the_report_loads_the_backend(self) -> None:
        self.assertIn("GFLOP/s, with general kernels", tandem("report", TANDEM_DEVICES="cpu"))

    def test_run_hands_on_every_word_and_the_status(self) -> None:
        program = on_windows(Path(shutil.copy(BUILD / "bin/print_words.exe", FOLDER)))
        words = ["7", "", "Жук 家 🙂", 'a "b"', "c:\\d e\\", '\\"', "%PATH% *", "--help"]
        printed = tandem("run", "--", program, *words, status=7)
        self.assertEqual(re.findall(r"^\[(.*)\]$", printed, re.M), words)
        self.assertIn("print_words.exe ended without using Tandem", printed)
        self.assertIn("cannot run 家", tandem("run", "--", "家", status=127))

    def test_profile_and_inspect_take_any_path(self) -> None:
        program = on_windows(Path(shutil.copy(BUILD / "bin/ranges_2d.exe", PREFIX)))
        timeline = FOLDER / "время.json"
        self.assertIn("ranges_2d.cpp", tandem("profile", "-o", on_windows(timeline), "--", program))
        self.assertTrue(json.loads(timeline.read_text()))
        self.assertRegex(tandem("inspect", program), r"vulkan .*ranges_2d.cpp")


class Llama(unittest.TestCase):
    """llama.cpp's own build, which needs Microsoft's C++ library."""

    def test_it_answers_a_prompt_as_its_cpu_backend_does(self) -> None:
        model = BUILD / "toy.gguf"
        run(sys.executable, SOURCE / "tools/model_zoo.py", "toy", model, "--tiny", "--quant", "f32")
        llama = [LLAMA / "llama-completion.exe", "-m", on_windows(model), "-p", "Once upon a time"]
        llama += ["-n", "12", "--temp", "0", "-no-cnv", "-t", "1", "--ignore-eos", "-lv", "0"]
        wanted = run(*EMULATOR, *llama)
        self.assertGreater(len(wanted.strip()), len("Once upon a time") + 10)
        llama[0] = on_windows(llama[0])
        answer, _, profile = tandem("run", "--", *llama, TANDEM_PROFILE="1").partition("  calls ")
        self.assertEqual(answer.strip(), wanted.strip())
        self.assertRegex(profile, r"kernel\n +[1-9]")

    def test_an_exception_stays_inside_the_backend(self) -> None:
        llama = [on_windows(LLAMA / "llama-bench.exe"), "--list-devices"]
        printed = tandem("run", "--", *llama, TANDEM_GGML_KERNELS="fast")
        self.assertIn('TANDEM_GGML_KERNELS is "fast"', printed.partition("without using")[2])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
