"""The check of which parts may include which."""

import tempfile
import unittest
from pathlib import Path

import layering


class LayeringTest(unittest.TestCase):
    def tree(self, files: dict[str, str]) -> Path:
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        return root

    def violations(self, file: str, text: str) -> list[str]:
        headers = ["src/driver/driver.hpp", "src/driver/cuda/api.hpp", "include/sycl/sycl.hpp"]
        headers += ["src/runtime/queue/event.hpp", "ggml/tile/vec.hpp"]
        return list(layering.violations(self.tree(dict.fromkeys([*headers, file], text)), file))

    def test_allowed_and_foreign_includes_pass(self) -> None:
        text = '#include "driver/driver.hpp"\n#include <vector>\n'
        self.assertEqual(self.violations("src/runtime/queue/queue.cpp", text), [])

    def test_a_forbidden_include_is_found_however_it_is_spelt(self) -> None:
        for name in ('"driver/cuda/api.hpp"', '"../../driver/cuda/api.hpp"', "<sycl/sycl.hpp>"):
            (message,) = self.violations("src/runtime/queue/queue.cpp", f"\n#include {name}\n")
            self.assertIn("src/runtime/queue/queue.cpp:2: includes", message)

    def test_the_runtimes_folders_have_one_order(self) -> None:
        text = '#include "runtime/queue/event.hpp"\n'
        self.assertEqual(self.violations("src/runtime/schedule/submit.cpp", text), [])
        (message,) = self.violations("src/runtime/stream/graph.cpp", text)
        self.assertIn("includes src/runtime/queue/event.hpp", message)

    def test_the_backends_folders_have_one_order(self) -> None:
        text = '#include "tile/vec.hpp"\n'
        self.assertEqual(self.violations("ggml/kernels/row/row.cpp", text), [])
        (message,) = self.violations("ggml/program/program.hpp", text)
        self.assertIn("includes ggml/tile/vec.hpp", message)

    def test_a_cycle_through_a_source_is_found_from_any_file_that_reaches_it(self) -> None:
        files = {
            "src/base/user.cpp": '#include "a.hpp"\n',
            "src/base/a.hpp": '#include "b.hpp"\n',
            "src/base/b.hpp": "",
            "src/base/b.cpp": '#include "b.hpp"\n',
        }
        self.assertEqual(list(layering.cycles(self.tree(files), files)), [])
        files["src/base/b.cpp"] += '#include "a.hpp"\n'
        (message,) = layering.cycles(self.tree(files), ["src/base/user.cpp"])
        self.assertIn("src/base/a -> src/base/b", message)

    def test_a_new_folder_needs_a_rule(self) -> None:
        for file in ("src/extra/thing.cpp", "src/runtime/thing.cpp"):
            (message,) = self.violations(file, "")
            self.assertIn("belongs to no part", message)

    def test_inline_ptx_stays_in_the_extensions(self) -> None:
        text = 'asm volatile(\n"mov.u32 %0, %%laneid;" : "=r"(lane));'
        self.assertEqual(self.violations("include/sycl/ext/tandem/lane.hpp", text), [])
        (message,) = self.violations("ggml/kernels/lane.hpp", text)
        self.assertIn("inline PTX", message)

    def test_the_layout_of_fragments_stays_in_the_tile_layer(self) -> None:
        text = "ext::sum_tile sums;\nrow = lane / 4;\nsums.atoms[0];\nsums.row(lane, 0);\n"
        self.assertEqual(self.violations("ggml/tile/fragments.hpp", text), [])
        self.assertEqual(len(self.violations("ggml/kernels/matmul/kernel.hpp", text)), 3)

    def test_the_operating_system_stays_in_the_base(self) -> None:
        text = '#include <sys/mman.h>\n#include <dlfcn.h>\nsetenv(a, b, 1);\nread("/proc/stat");\n'
        self.assertEqual(self.violations("src/base/system.cpp", text), [])
        self.assertEqual(len(self.violations("ggml/host/library.cpp", text)), 4)

    def test_no_file_asks_which_system_it_is_for(self) -> None:
        text = "#ifdef _WIN32\nstd::once_flag opened;\n// not std::call_once\n#include <future>\n"
        self.assertEqual(len(self.violations("src/base/system.cpp", text)), 3)

    def test_a_symbol_label_is_not_ptx(self) -> None:
        self.assertEqual(self.violations("include/sycl/a.hpp", 'int f() asm("llvm.f");'), [])


if __name__ == "__main__":
    unittest.main()
