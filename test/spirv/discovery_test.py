"""Which devices are offered, through the real loaders, and what is said of the others.

discovery_test.py TANDEM OPENCL_PREFIX STAND_IN PROGRAM LEVEL_ZERO LEVEL_ZERO_PREFIX HIP
"""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

TANDEM, PREFIX, STAND_IN, EVERY_DEVICE, LEVEL_ZERO, LOADER, HIP = map(Path, sys.argv[1:8])
REAL = next((PREFIX / "etc/OpenCL/vendors").glob("*.icd")).read_text().strip()


class Discovery(unittest.TestCase):
    def setUp(self) -> None:
        self.vendors = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="tandem test ")))

    def install(self, **drivers: str | Path) -> None:
        for name, library in drivers.items():
            (self.vendors / f"{name}.icd").write_text(f"{library}\n")

    def launch(self, *words: str | Path, **settings: str) -> subprocess.CompletedProcess[str]:
        basics = {
            "LD_LIBRARY_PATH": f"{PREFIX}/lib:{LOADER}/lib",
            "OCL_ICD_VENDORS": str(self.vendors),
            "ZE_ENABLE_ALT_DRIVERS": str(self.vendors / "absent.so"),
            "ROCM_PATH": str(self.vendors),
        }
        environment = basics | settings
        return subprocess.run(words, env=environment, capture_output=True, text=True, check=False)

    def report(self, devices: str) -> dict[str, Any]:
        whole = json.loads(self.launch(TANDEM, "doctor", "--json", TANDEM_DEVICES=devices).stdout)
        return whole | next(each for each in whole["drivers"] if each["name"] == "opencl")

    def test_opencl_is_not_opened_without_a_card_unless_it_is_named(self) -> None:
        self.install(stand_in=STAND_IN)
        result = self.launch(TANDEM, "devices", LD_DEBUG="files")
        self.assertIn("cpu:0", result.stdout)
        self.assertNotIn("file=libOpenCL", result.stderr)
        named = self.launch(TANDEM, "devices", LD_DEBUG="files", TANDEM_DEVICES="opencl")
        self.assertIn("file=libOpenCL", named.stderr)

    def test_the_strongest_card_comes_first_and_each_card_once(self) -> None:
        self.install(stand_in=STAND_IN, real=REAL)
        listed = json.loads(
            self.launch(TANDEM, "devices", "--json", TANDEM_DEVICES="opencl").stdout
        )
        self.assertEqual([each["type"] for each in listed], ["gpu", "gpu", "cpu"])
        self.assertEqual([each["name"] for each in listed[:2]], ["Discrete", "Integrated"])
        self.assertEqual(listed[0]["bus_id"], "0000:a3:00.0")

    def listed(self, **settings: str) -> list[str]:
        result = self.launch(TANDEM, "devices", "--json", **settings)
        return [each["id"] for each in json.loads(result.stdout)]

    def install_hip(self) -> None:
        (self.vendors / "lib").mkdir()
        (self.vendors / "lib" / HIP.name).symlink_to(HIP)

    def test_a_card_of_two_drivers_is_offered_by_the_first(self) -> None:
        self.install(stand_in=STAND_IN)
        both = {"ZE_ENABLE_ALT_DRIVERS": str(LEVEL_ZERO)}
        self.assertEqual(
            self.listed(TANDEM_DEVICES="level_zero,opencl", **both),
            ["level_zero:0", "level_zero:2", "level_zero:3"],
        )
        self.assertEqual(
            self.listed(TANDEM_DEVICES="opencl,level_zero", **both),
            ["opencl:2", "opencl:1", "level_zero:3"],
        )

    def test_a_oneapi_selector_opens_the_driver_that_it_names(self) -> None:
        self.install(stand_in=STAND_IN, real=REAL)
        self.install_hip()
        for value, wanted in {
            "level_zero:0": ["level_zero"],
            "hip:gpu": ["hip"] * 3,
            "opencl:*": ["opencl", "opencl", "cpu"],
            "opencl:cpu": ["cpu"],
        }.items():
            ids = self.listed(ONEAPI_DEVICE_SELECTOR=value, ZE_ENABLE_ALT_DRIVERS=str(LEVEL_ZERO))
            self.assertEqual([each.split(":")[0] for each in ids], wanted)

    def test_a_missing_or_old_driver_names_the_remedy(self) -> None:
        def complaint(devices: str, **settings: str) -> str:
            return self.launch(TANDEM, "devices", TANDEM_DEVICES=devices, **settings).stderr

        self.assertIn("libze-intel-gpu1", complaint("level_zero"))
        self.assertIn("hip-runtime-amd", complaint("hip"))
        self.install_hip()
        self.assertIn("HIP 5.2 is too old", complaint("hip", STAND_IN_HIP_VERSION="5.2"))

    def test_generic_code_needs_rocm_6_4(self) -> None:
        self.install_hip()
        old = {"TANDEM_DEVICES": "hip:0", "STAND_IN_HIP_VERSION": "6.3"}
        self.assertRegex(self.launch(TANDEM, "doctor", **old).stdout, r"targets=\S+,gfx1103")

    def test_each_unusable_device_has_its_reason(self) -> None:
        self.install(stand_in=STAND_IN)
        report = self.report("opencl:0")
        for line, words in zip(
            report["passed_over"],
            [
                "opencl:0: Green: it takes no SPIR-V 1.2; Tandem runs NVIDIA's cards through",
                "opencl:3: Discrete again: it is the same card as opencl:2",
                "opencl:4: Emulator: it is neither a GPU nor a CPU",
                "opencl:5: Old: it lacks both cl_intel_unified_shared_memory and fine-grained SVM;",
                "opencl:6: Half installed: its driver has no compiler",
            ],
            strict=True,
        ):
            self.assertIn(words, line)
            self.assertIn(words, report["problem"])
        self.assertEqual(report["visible"], [])

    def test_a_card_that_does_not_open_fails_its_self_test(self) -> None:
        self.install(stand_in=STAND_IN)
        report = self.report("opencl:2")
        (check,) = report["devices"][0]["self_test"]["checks"]
        self.assertIn("opening the device: CL_DEVICE_NOT_AVAILABLE", check["detail"])
        self.assertFalse(report["healthy"])

    def test_a_broken_driver_costs_only_its_own_devices(self) -> None:
        self.install(removed=self.vendors / "libremoved.so", real=REAL)
        report = self.report("opencl")
        self.assertRegex(report["passed_over"][0], r"removed\.icd names does not load .*libremoved")
        checks = report["devices"][0]["self_test"]["checks"]
        self.assertEqual([check["passed"] for check in checks], [True] * 4)
        self.assertTrue(report["healthy"])

    def test_a_loader_without_drivers_names_one(self) -> None:
        self.assertIn("intel-opencl-icd", self.report("opencl")["problem"])

    def test_one_program_runs_on_the_devices_of_two_drivers(self) -> None:
        self.install(real=REAL)
        self.assertIn("PASS", self.launch(EVERY_DEVICE, TANDEM_DEVICES="cpu,opencl").stdout)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
