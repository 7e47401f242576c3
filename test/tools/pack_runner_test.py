"""The `run` script of a pack, over a pack of made-up tests."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import pack_runner


def entry(name: str, code: str, **fields: object) -> dict[str, object]:
    defaults = {"environment": [], "provides": [], "needs": [], "skip_status": None}
    return {"name": name, "command": ["{python}", "-c", code], **defaults, **fields}


class PackRunnerTest(unittest.TestCase):
    def run_tests(self, tests: list[dict[str, object]], *words: str) -> tuple[int, list[str]]:
        pack = Path(self.enterContext(tempfile.TemporaryDirectory(" with spaces")))
        shutil.copy(pack_runner.__file__, pack / "run")
        (pack / "bin").mkdir()
        (pack / "bin/tandem").symlink_to("/bin/true")
        (pack / "tests.json").write_text(json.dumps(tests))
        command = [sys.executable, pack / "run", "tests", *words]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        return result.returncode, result.stdout.splitlines()

    def test_a_failure_shows_its_output_and_the_rest_still_run(self) -> None:
        status, lines = self.run_tests([entry("bad", "exit('the reason')"), entry("good", "")])
        self.assertEqual((status, lines[-1]), (1, "1 passed, 1 failed"))
        self.assertIn("the reason", lines)

    def test_a_test_that_hangs_fails(self) -> None:
        status, lines = self.run_tests([entry("stuck", "while True: 0")], "--timeout", "0.1")
        self.assertEqual((status, lines[-1]), (1, "0 passed, 1 failed"))

    def test_a_pattern_brings_the_fixtures_of_its_tests(self) -> None:
        reader = "import os; open(os.environ['FILE'])"
        tests = [
            entry("write", "open('data', 'w')", provides=["data"]),
            entry("other", "exit(1)"),
            entry("read", reader, needs=["data"], environment=["FILE={pack}/data"]),
        ]
        status, lines = self.run_tests(tests, "^read")
        self.assertEqual((status, lines[-1]), (0, "2 passed, 0 failed"))

    def test_a_pattern_that_matches_nothing_is_an_error(self) -> None:
        self.assertEqual(self.run_tests([entry("good", "")], "misspelt"), (2, []))


if __name__ == "__main__":
    unittest.main()
