"""tandem run, over stand-ins for NVIDIA's driver, ggml and the backend.

run_test.py TANDEM STAND_IN_FOLDER VECTOR_ADD
"""

import os
import pty
import shutil
import signal
import subprocess
import sys
import unittest

from command_test import NO_CARDS, STAND_IN, TANDEM, Case, Outcome, environment, run

OPEN_LIBRARIES = f"""
import ctypes, os, sys
def library(name, mode=ctypes.RTLD_LOCAL):
    return ctypes.CDLL(f"{STAND_IN}/lib{{name}}.so", mode)
llama = library("first_llama")
"""


class Installed(Case):
    def setUp(self) -> None:
        super().setUp()
        for name in ("bin", "lib"):
            (self.folder / name).mkdir()
        self.tandem = shutil.copy(TANDEM, self.folder / "bin")
        shutil.copytree(TANDEM.parents[1] / "libexec", self.folder / "libexec")
        self.backend = self.folder / "lib/libggml-tandem.so"
        shutil.copy(STAND_IN / "libstand_in_backend.so", self.backend)

    def python(self, script: str) -> list[str]:
        return [self.tandem, "run", "--", sys.executable, "-S", "-c", OPEN_LIBRARIES + script]

    def run_python(self, script: str, **settings: str) -> Outcome:
        return run(*self.python(script), **settings)

    def start_python(self, script: str, **settings: str) -> subprocess.Popen[str]:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        settings = environment(TMPDIR=str(self.folder), **settings)
        return self.enterContext(
            subprocess.Popen(self.python(script), env=settings, text=True, **pipes)
        )


class Devices(Installed):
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

    def test_an_integrated_gpu_is_left_out_beside_a_card_unless_it_is_named(self) -> None:
        for integrated, named, wanted in [
            ("0", "", "Tandem1"),
            ("1", "cuda", "Tandem0"),
            ("1", "cuda:1,cuda:0", "Tandem0,Tandem1"),
            ("0,1,2", "", "Tandem0,Tandem1"),
        ]:
            seen = self.seen_by("llama-cli", STAND_IN_INTEGRATED=integrated, TANDEM_DEVICES=named)
            self.assertEqual(seen[1], wanted, (integrated, named))

    def test_llama_bench_gets_an_option(self) -> None:
        self.assertEqual(self.seen_by("llama-bench")[2:], ["-dev", "Tandem0/Tandem1"])

    def test_the_users_choice_of_device_stands(self) -> None:
        self.assertEqual(self.seen_by("llama-bench", "-dev", "X")[1:], ["", "-dev", "X"])
        self.assertEqual(self.seen_by("llama-cli", LLAMA_ARG_DEVICE="X")[1], "X")

    def test_failures_have_a_shells_status(self) -> None:
        self.assertEqual(run(self.tandem, "run", "sh", "-c", "exit 7").returncode, 7)
        self.assert_fails(run(self.tandem, "run", "--", "absent-host"), "cannot run absent", 127)
        self.assert_fails(run(self.tandem, "run", "--"), "no command was given", 2)
        self.backend.unlink()
        self.assert_fails(run(self.tandem, "run", "true"), "libggml-tandem.so is missing")


class Loading(Installed):
    def assert_lists(self, script: str, wanted: str = "CPU Tandem ", **settings: str) -> None:
        result = self.run_python(f"{script}; llama.list_devices(); llama.compute()", **settings)
        self.assertEqual((result.stdout, result.stderr, result.returncode), (wanted, "", 0))

    def test_a_program_that_loads_no_backends_gets_it(self) -> None:
        self.assert_lists("llama.start()")
        self.assert_lists("library('first_ggml', ctypes.RTLD_GLOBAL)")
        self.assert_lists("assert llama.count_devices() == 2")
        self.assert_lists("assert library('first_ggml').ggml_backend_dev_count() == 2")

    def test_a_program_without_linked_backends_still_loads_its_own(self) -> None:
        self.assert_lists("llama.start()", STAND_IN_WITHOUT_BACKENDS="1")

    def test_it_is_never_loaded_twice(self) -> None:
        for load in ("llama.ggml_backend_load_all()", f"llama.load(b'{self.backend}')"):
            self.assert_lists(f"{load}; llama.start()")
            self.assert_lists(f"llama.start(); {load}")

    def test_each_copy_of_ggml_answers_its_own_callers(self) -> None:
        script = "other = library('second_llama'); llama.start(); other.list_devices()"
        self.assert_lists(script, "CPU CPU Tandem ")

    def test_nothing_is_loaded_before_the_program_asks(self) -> None:
        self.assert_lists("assert 'libggml-tandem' not in open('/proc/self/maps').read()")

    def test_a_child_gets_it_too(self) -> None:
        child = OPEN_LIBRARIES + "llama.list_devices()"
        script = f"llama.start(); os.spawnl(os.P_WAIT, sys.executable, 'python', '-c', {child!r})"
        self.assert_lists(script, "CPU Tandem CPU Tandem ")

    def test_the_users_own_preloads_stay_and_libstdcxx_stays_out(self) -> None:
        maps = run(self.tandem, "run", "cat", "/proc/self/maps", LD_PRELOAD="libm.so.6").stdout
        self.assertIn("libtandem-preload.so", maps)
        self.assertIn("libm.so.6", maps)
        self.assertNotIn("libstdc++", maps)


class Report(Installed):
    def assert_told(self, result: Outcome, reason: str) -> None:
        self.assertRegex(result.stderr, f"ended without using Tandem. [^\n]*{reason}[^\n]*\n$")
        self.assertEqual(result.returncode, 0)

    def test_each_way_of_falling_back_has_its_reason(self) -> None:
        self.assert_told(run(self.tandem, "run", "true"), "never loaded")
        self.assertIn("its own failure", run(self.tandem, "run", "false").stderr)
        self.assert_told(self.run_python("llama.start()"), "ran nothing there.*n_gpu_layers")
        self.assert_told(self.run_python("llama.compute()", STAND_IN_REFUSES="too new"), "too new")
        shutil.copy(STAND_IN / "libsecond_ggml.so", self.backend)
        self.assert_told(self.run_python("llama.compute()"), "did not accept")
        self.backend.write_text("no library")
        self.assert_told(self.run_python("llama.compute()"), "libggml-tandem.so: file too short")

    def test_a_refusal_is_told_while_the_program_runs(self) -> None:
        server = self.start_python("llama.start(); sys.stdin.read()", STAND_IN_REFUSES="too new")
        self.assertRegex(server.stderr.readline(), "cannot use Tandem: too new\n")

    def test_a_signal_reaches_the_programs_handler(self) -> None:
        # Python puts off a handler until a blocking call ends, if the signal came just before it.
        short_waits = "import select\nwhile not select.select([0], [], [], 0.01)[0]: pass"
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1):
            handler = f"import signal; signal.signal({number}, lambda *_: os._exit(9))"
            server = self.start_python(f"{handler}; print(flush=True); {short_waits}")
            server.stdout.readline()
            server.send_signal(number)
            self.assertEqual(server.wait(60), 9)

    def test_an_alarm_that_was_set_before_reaches_the_program(self) -> None:
        script = "import os, signal, sys; signal.alarm(1); os.execv(sys.argv[1], sys.argv[1:])"
        result = run(sys.executable, "-c", script, self.tandem, "run", "sleep", "60")
        self.assertEqual(result.returncode, -signal.SIGALRM)

    def test_the_terminals_interrupt_arrives_once(self) -> None:
        script = (
            "import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [2]); print(flush=True)\n"
            "signal.sigwait([2]); os._exit(1 if signal.sigtimedwait([2], 0.5) else 9)"
        )
        child, terminal = pty.fork()
        if child == 0:
            os.execve(self.tandem, self.python(script), environment())
        with open(terminal, "r+b", buffering=0) as screen:
            screen.readline()
            screen.write(b"\3")
            self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), 9)

    def test_a_signal_that_ends_the_program_ends_the_command(self) -> None:
        for number in (signal.SIGTERM, signal.SIGKILL):
            result = self.run_python(f"os.kill(os.getpid(), {number})", TMPDIR=str(self.folder))
            self.assertEqual(result.returncode, -number)
            self.assertIn("ended without using Tandem", result.stderr)
            self.assertEqual(list(self.folder.glob("tandem-*")), [])

    def test_the_program_does_not_outlive_the_command(self) -> None:
        server = self.start_python("import time; print(flush=True); time.sleep(60); print('late')")
        server.stdout.readline()
        os.kill(server.pid, signal.SIGKILL)
        self.assertEqual(server.stdout.read(), "")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
