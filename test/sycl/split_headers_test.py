"""Each header of sycl_khr_split_headers compiles alone, and has what the specification lists.

split_headers_test.py COMPILER
"""

import subprocess
import sys
import unittest
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "include/sycl/khr/split_headers"

NAMES = {
    "accessor": "accessor host_accessor local_accessor no_init target read_only",
    "atomic": "atomic_fence memory_order memory_scope atomic_ref atomic atomic_fetch_and",
    "backend": "backend backend_traits backend_return_t get_native",
    "bit": "bit_cast",
    "buffer": "buffer buffer_allocator property::buffer::use_host_ptr",
    "builtins_common": "clamp mix",
    "builtins_geometric": "cross fast_length",
    "builtins_integer": "popcount mad24",
    "builtins_math": "sin frexp native::exp half_precision::exp",
    "builtins_relational": "isnan select",
    "byte": "byte",
    "context": "context info::context::devices",
    "device": "device default_selector_v aspect_selector aspect info::device::name",
    "event": "event info::event_profiling::command_end",
    "exception": "async_handler exception exception_list errc make_error_code sycl_category",
    "functional": "plus logical_or maximum",
    "group_algorithms": "group_broadcast joint_any_of reduce_over_group shift_group_left",
    "groups": "group sub_group device_event group_barrier",
    "half": "half",
    "handler": "handler",
    "hierarchical_parallelism": "private_memory h_item",
    "image": "no_init",
    "index_space": "id item nd_item range nd_range",
    "interop_handle": "interop_handle",
    "kernel_bundle": "kernel kernel_id device_image get_kernel_bundle link specialization_id",
    "kernel_handler": "kernel_handler",
    "marray": "marray mfloat4",
    "math": "sin frexp native::exp popcount clamp cross isnan",
    "multi_ptr": "multi_ptr access::decorated decorated_local_ptr",
    "platform": "platform info::platform::name",
    "property_list": "property_list",
    "queue": "queue info::queue::device property::queue::in_order",
    "reduction": "reduction reducer plus property::reduction::initialize_to_identity",
    "span": "span dynamic_extent",
    "stream": "stream stream_manipulator endl setw",
    "type_traits": "is_property_of_v is_group is_device_copyable any_device_has known_identity",
    "usm": "usm::alloc usm_allocator malloc_device get_pointer_type",
    "vec": "vec elem rounding_mode float4",
    "version": "",
}
# Members that are declared in one header and defined in another.
CALLS = {
    "device": "sycl::device(sycl::cpu_selector_v).get_platform().khr_get_default_context();",
    "exception": "sycl::exception(sycl::errc::invalid).get_context();",
    "platform": "sycl::platform().khr_get_default_context();",
    "queue": "sycl::queue().parallel_for(4, [](auto) {}).wait();",
}


class SplitHeaders(unittest.TestCase):
    def test_each_stands_alone(self) -> None:
        self.assertEqual({path.stem for path in FOLDER.iterdir()}, set(NAMES))
        for header, names in NAMES.items():
            uses = "".join(f"{{ using sycl::{name}; }}" for name in names.split())
            source = f"""#include <sycl/khr/split_headers/{header}.hpp>
                static_assert(SYCL_KHR_SPLIT_HEADERS == 1 && SYCL_LANGUAGE_VERSION >= 2020);
                int main() {{ {uses} {CALLS.get(header, "")} }}"""
            command = [sys.argv[1], "-std=c++17", "-Werror", "-fsyntax-only", "-x", "c++", "-"]
            result = subprocess.run(
                command, input=source, capture_output=True, text=True, check=False
            )
            with self.subTest(header):
                self.assertEqual(result.returncode, 0, result.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
