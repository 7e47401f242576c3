"""The names that programs and scripts rely on: exported symbols and settings.

public_names_test.py BUILD
"""

import re
import subprocess
import sys
import unittest
from pathlib import Path

BUILD = Path(sys.argv[1])
HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]


def output(*words: str | Path) -> str:
    return subprocess.check_output(words, text=True)


def exported(library: str) -> set[str]:
    symbols = output("nm", "--dynamic", "--defined-only", BUILD / "lib" / library)
    return set(re.findall(r" [^A ] (\S+)", symbols))


class Symbols(unittest.TestCase):
    def test_the_runtime_exports_the_pinned_symbols_in_their_versions(self) -> None:
        """A line of exports.txt never changes, and a released version takes no more."""
        self.assertEqual(exported("libtandem.so"), set((HERE / "exports.txt").read_text().split()))
        self.assertIn("[libtandem.so.1]", output("readelf", "-d", BUILD / "lib/libtandem.so"))

    def test_those_are_the_functions_of_the_header(self) -> None:
        folder = SOURCE / "include/tandem/abi"
        header = (folder / "runtime.h").read_text() + (folder / "native.h").read_text()
        retired = {"tandem_commit", "tandem_reserve"}
        self.assertEqual(
            {symbol.partition("@")[0] for symbol in exported("libtandem.so")},
            set(re.findall(r"\b(tandem_\w+)\(", header)) | retired,
        )

    def test_the_backend_exports_only_what_ggml_and_the_command_look_for(self) -> None:
        self.assertEqual(
            exported("libggml-tandem.so"),
            {"ggml_backend_init", "ggml_backend_score", "tandem_ggml_check"},
        )


class Settings(unittest.TestCase):
    def test_the_table_holds_every_setting_of_the_sources_and_of_the_manual(self) -> None:
        """The table is src/base/settings.hpp, and makes the help."""
        table = set(re.findall(r"^  (TANDEM_\w+)$", output(BUILD / "bin/tandem", "-h"), re.M))
        read = {
            name
            for folder in ("ggml", "include", "src")
            for file in (SOURCE / folder).rglob("*.?pp")
            for name in re.findall(r'[({]\s*"(TANDEM_\w+)"', file.read_text())
        }
        self.assertEqual(read, table)
        manual = (SOURCE / "docs/settings.md").read_text()
        self.assertEqual(set(re.findall(r"^\| `(TANDEM_\w+)`", manual, re.M)), table)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
