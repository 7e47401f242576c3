// The layouts and numbers that compiled programs hold. Compiling this is the test.
//
// No line here may change. A struct with a `size` may grow at its end, and an enum may get values.
#include <tandem/abi/native.h>
#include <tandem/abi/spirv.h>
#include <tandem/abi/vulkan.h>

#define AT(member, offset, bytes)                                                                  \
  (offsetof(type, member) == (offset) && sizeof(decltype(type::member)) == (bytes))

namespace of_image {
using type = tandem_image;
static_assert(sizeof(type) >= 128);
static_assert(AT(magic, 0, 4) && AT(size, 4, 4) && AT(version, 8, 4) && AT(format, 12, 4) &&
              AT(target, 16, 24) && AT(entry, 40, 64) && AT(static_local_bytes, 104, 4) &&
              AT(name_bytes, 108, 4) && AT(stored_bytes, 112, 8) && AT(code_bytes, 120, 8));
} // namespace of_image

namespace of_frame {
using type = tandem_frame;
static_assert(sizeof(type) == 96);
static_assert(AT(group_offset, 0, 24) && AT(group_count, 24, 24) && AT(global_size, 48, 24) &&
              AT(scratch, 72, 8) && AT(globals, 80, 8) && AT(constants, 88, 8));
} // namespace of_frame

namespace of_cpu_work {
using type = tandem_cpu_work;
static_assert(sizeof(type) == 48);
static_assert(AT(first_group, 0, 8) && AT(end_group, 8, 8) && AT(local_size, 16, 12) &&
              AT(local_memory, 32, 8) && AT(workspace, 40, 8));
} // namespace of_cpu_work

namespace of_cpu_groups {
using type = tandem_cpu_groups;
static_assert(sizeof(type) == 12);
static_assert(AT(least_row, 0, 4) && AT(least_items, 4, 4) && AT(row_multiple, 8, 4));
} // namespace of_cpu_groups

namespace of_cpu_code {
using type = tandem_cpu_code;
static_assert(sizeof(type) >= 48);
static_assert(AT(size, 0, 4) && AT(instruction_set, 4, 4) && AT(group_bytes, 8, 8) &&
              AT(item_bytes, 16, 8) && AT(entry, 24, 8) && AT(lanes, 32, 4) && AT(groups, 36, 12));
} // namespace of_cpu_code

namespace of_hidden_argument {
using type = tandem_hidden_argument;
static_assert(sizeof(type) == 24);
static_assert(AT(variable, 0, 8) && AT(variable_bytes, 8, 8) && AT(kind, 16, 4) &&
              AT(offset, 20, 4));
} // namespace of_hidden_argument

namespace of_kernel {
using type = tandem_kernel;
static_assert(sizeof(type) >= 112);
static_assert(AT(size, 0, 4) && AT(version, 4, 4) && AT(name, 8, 8) && AT(object_bytes, 16, 4) &&
              AT(form, 20, 4) && AT(dimensions, 24, 4) && AT(traits, 28, 4) &&
              AT(required_local_size, 32, 12) && AT(required_sub_group_size, 44, 4) &&
              AT(cpu_code_count, 48, 4) && AT(image_count, 52, 4) && AT(cpu_code, 56, 8) &&
              AT(images, 64, 8) && AT(runtime_state, 72, 8) && AT(identity, 80, 8) &&
              AT(required_aspects, 88, 4) && AT(hidden_count, 92, 4) && AT(hidden, 96, 8) &&
              AT(max_group_size, 104, 4) && AT(reserved, 108, 4) && AT(refusals, 112, 8));
} // namespace of_kernel

namespace of_external_code {
using type = tandem_external_code;
static_assert(sizeof(type) == 8);
static_assert(AT(kernel_count, 0, 4) && AT(bitcode_bytes, 4, 4));
} // namespace of_external_code

namespace of_payload {
using type = tandem_payload;
static_assert(sizeof(type) == 16);
static_assert(AT(data, 0, 8) && AT(release, 8, 8));
} // namespace of_payload

namespace of_device_info {
using type = tandem_device_info;
static_assert(sizeof(type) >= 144);
static_assert(AT(size, 0, 4) && AT(type, 4, 4) && AT(driver, 8, 8) && AT(name, 16, 8) &&
              AT(vendor, 24, 8) && AT(driver_version, 32, 8) && AT(architecture, 40, 8) &&
              AT(bus_id, 48, 8) && AT(index, 56, 4) && AT(vendor_id, 60, 4) &&
              AT(capabilities, 64, 4) && AT(compute_units, 68, 4) && AT(clock_mhz, 72, 4) &&
              AT(sub_group_sizes, 76, 4) && AT(max_group_size, 80, 4) &&
              AT(max_local_size, 84, 12) && AT(max_object_bytes, 96, 4) &&
              AT(cache_line_bytes, 100, 4) && AT(cache_bytes, 104, 8) &&
              AT(local_memory_bytes, 112, 8) && AT(memory_bytes, 120, 8) &&
              AT(max_allocation_bytes, 128, 8) && AT(vector_bytes, 136, 8) &&
              AT(usual_sub_group_size, 144, 4) && AT(device_id, 148, 4) &&
              AT(matrix_lanes, 152, 4));
} // namespace of_device_info

namespace of_access {
using type = tandem_access;
static_assert(sizeof(type) == 16);
static_assert(AT(buffer, 0, 8) && AT(mode, 8, 4));
} // namespace of_access

namespace of_launch {
using type = tandem_launch;
static_assert(sizeof(type) >= 88);
static_assert(AT(size, 0, 4) && AT(kernel, 8, 8) && AT(object, 16, 8) && AT(global_size, 24, 24) &&
              AT(local_size, 48, 24) && AT(local_bytes, 72, 8) && AT(scratch_bytes, 80, 8));
} // namespace of_launch

namespace of_copy {
using type = tandem_copy;
static_assert(sizeof(type) >= 80);
static_assert(AT(size, 0, 4) && AT(destination, 8, 8) && AT(source, 16, 8) && AT(extent, 24, 24) &&
              AT(destination_pitch, 48, 16) && AT(source_pitch, 64, 16));
} // namespace of_copy

namespace of_fill {
using type = tandem_fill;
static_assert(sizeof(type) >= 40);
static_assert(AT(size, 0, 4) && AT(destination, 8, 8) && AT(pattern, 16, 8) &&
              AT(pattern_bytes, 24, 8) && AT(count, 32, 8));
} // namespace of_fill

namespace of_prefetch {
using type = tandem_prefetch;
static_assert(sizeof(type) >= 24);
static_assert(AT(size, 0, 4) && AT(address, 8, 8) && AT(bytes, 16, 8));
} // namespace of_prefetch

namespace of_host_task {
using type = tandem_host_task;
static_assert(sizeof(type) >= 24);
static_assert(AT(size, 0, 4) && AT(run, 8, 8) && AT(uses_device_copies, 16, 4));
} // namespace of_host_task

namespace of_command {
using type = tandem_command;
static_assert(sizeof(type) >= 64);
static_assert(AT(size, 0, 4) && AT(kind, 4, 4) && AT(operation, 8, 8) && AT(dependencies, 16, 8) &&
              AT(dependency_count, 24, 8) && AT(accesses, 32, 8) && AT(access_count, 40, 8) &&
              AT(payload, 48, 16));
} // namespace of_command

namespace of_queue_info {
using type = tandem_queue_info;
static_assert(sizeof(type) >= 32);
static_assert(AT(size, 0, 4) && AT(flags, 4, 4) && AT(context, 8, 8) && AT(device, 16, 8) &&
              AT(handler, 24, 8));
} // namespace of_queue_info

namespace of_async_error {
using type = tandem_async_error;
static_assert(sizeof(type) >= 24);
static_assert(AT(size, 0, 4) && AT(status, 4, 4) && AT(thrown, 8, 16));
} // namespace of_async_error

namespace of_launch_details {
using type = tandem_launch_details;
static_assert(sizeof(type) == 24);
static_assert(AT(local_size, 0, 12) && AT(aborted, 16, 8));
} // namespace of_launch_details

namespace of_native_info {
using type = tandem_native_info;
static_assert(sizeof(type) >= 32);
static_assert(AT(size, 0, 4) && AT(argument_count, 4, 4) && AT(max_group_size, 8, 8) &&
              AT(bytes, 16, 8) && AT(kernel, 24, 8));
} // namespace of_native_info

namespace of_argument {
using type = tandem_argument;
static_assert(sizeof(type) == 24);
static_assert(AT(index, 0, 4) && AT(kind, 4, 4) && AT(data, 8, 8) && AT(bytes, 16, 8));
} // namespace of_argument

namespace of_native_launch {
using type = tandem_native_launch;
static_assert(sizeof(type) >= 80);
static_assert(AT(size, 0, 4) && AT(dimensions, 4, 4) && AT(kernel, 8, 8) && AT(arguments, 16, 8) &&
              AT(argument_count, 24, 8) && AT(global_size, 32, 24) && AT(local_size, 56, 24));
} // namespace of_native_launch

namespace of_vulkan_specialization {
using type = tandem_vulkan_specialization;
static_assert(AT(group_items, 0, 4) && AT(local_size, 4, 12) && AT(local_bytes, 16, 4) &&
              AT(scratch_offset, 20, 4) && AT(sub_group_size, 24, 4) &&
              AT(hardware_sub_group_size, 28, 4) && AT(features, 32, 4) && AT(tile_depth, 36, 4) &&
              AT(words, 40, 128));
} // namespace of_vulkan_specialization

namespace of_vulkan_launch {
using type = tandem_vulkan_launch;
static_assert(sizeof(type) <= TANDEM_VULKAN_OBJECT_OFFSET && TANDEM_VULKAN_OBJECT_OFFSET == 256);
static_assert(AT(frame, 0, 96) && AT(details, 96, 24) && AT(constants, 120, 8) &&
              AT(output, 128, 8) && AT(bias, 136, 4) && AT(parameters, 144, 8));
} // namespace of_vulkan_launch

namespace of_vulkan_code {
using type = tandem_vulkan_code;
static_assert(sizeof(type) >= 160 && TANDEM_IMAGE_VULKAN == 5);
static_assert(AT(size, 0, 4) && AT(module_bytes, 4, 4) && AT(constant_bytes, 8, 4) &&
              AT(pointer_count, 12, 4) && AT(traits, 16, 4) && AT(sub_group_size, 20, 4) &&
              AT(pushed_count, 24, 4) && AT(pushed, 28, 64) && AT(specialized_count, 92, 4) &&
              AT(specialized, 96, 64));
} // namespace of_vulkan_code

static_assert(TANDEM_IMAGE_VERSION == 1 && TANDEM_IMAGE_MAGIC == 0x4d444e54);
static_assert(TANDEM_LOCAL_ALIGNMENT == 1024 && TANDEM_SPIRV_SUB_GROUP_SIZE == 16);
static_assert(TANDEM_IMAGE_PTX == 1 && TANDEM_IMAGE_SPIRV == 2 && TANDEM_IMAGE_AMDGCN == 3 &&
              TANDEM_IMAGE_BITCODE == 4 && TANDEM_IMAGE_VULKAN == 5 &&
              TANDEM_IMAGE_RELATIVE_PTX == 6);
static_assert(TANDEM_ISA_BASELINE == 0 && TANDEM_ISA_X86_64_V3 == 1 && TANDEM_ISA_X86_64_V4 == 2);
static_assert(TANDEM_FORM_SINGLE_TASK == 0 && TANDEM_FORM_RANGE == 1 && TANDEM_FORM_ND_RANGE == 2);
static_assert(TANDEM_KERNEL_USES_FP16 == 1 && TANDEM_KERNEL_USES_FP64 == 2 &&
              TANDEM_KERNEL_USES_ATOMIC64 == 4 && TANDEM_KERNEL_STARTS_EARLY == 8 &&
              TANDEM_KERNEL_AWAITS_LINK == 16);
static_assert(TANDEM_HIDDEN_DEVICE_GLOBAL == 0 && TANDEM_HIDDEN_SPECIALIZATION_CONSTANT == 1);
static_assert(TANDEM_SUCCESS == 0 && TANDEM_ERROR_RUNTIME == 1 && TANDEM_ERROR_KERNEL == 2 &&
              TANDEM_ERROR_ACCESSOR == 3 && TANDEM_ERROR_ND_RANGE == 4 && TANDEM_ERROR_EVENT == 5 &&
              TANDEM_ERROR_KERNEL_ARGUMENT == 6 && TANDEM_ERROR_BUILD == 7 &&
              TANDEM_ERROR_INVALID == 8 && TANDEM_ERROR_MEMORY_ALLOCATION == 9 &&
              TANDEM_ERROR_PLATFORM == 10 && TANDEM_ERROR_PROFILING == 11 &&
              TANDEM_ERROR_FEATURE_NOT_SUPPORTED == 12 && TANDEM_ERROR_KERNEL_NOT_SUPPORTED == 13 &&
              TANDEM_ERROR_BACKEND_MISMATCH == 14);
static_assert(TANDEM_DEVICE_CPU == 0 && TANDEM_DEVICE_GPU == 1);
static_assert(TANDEM_HAS_FP16 == 1 && TANDEM_HAS_FP64 == 2 && TANDEM_HAS_ATOMIC64 == 4 &&
              TANDEM_HAS_SHARED_ALLOCATIONS == 8 && TANDEM_HAS_CONCURRENT_SHARED_ACCESS == 16 &&
              TANDEM_HAS_SYSTEM_ALLOCATIONS == 32 && TANDEM_HAS_MATRIX_UNITS == 64 &&
              TANDEM_HAS_EARLY_LAUNCH == 128 && TANDEM_HAS_INTEGRATED_MEMORY == 256);
static_assert(TANDEM_MEMORY_HOST == 0 && TANDEM_MEMORY_DEVICE == 1 && TANDEM_MEMORY_SHARED == 2 &&
              TANDEM_MEMORY_UNKNOWN == 3);
static_assert(TANDEM_ACCESS_READ == 1 && TANDEM_ACCESS_WRITE == 2 && TANDEM_ACCESS_DISCARD == 4);
static_assert(TANDEM_COMMAND_NONE == 0 && TANDEM_COMMAND_BARRIER == 1 &&
              TANDEM_COMMAND_LAUNCH == 2 && TANDEM_COMMAND_COPY == 3 && TANDEM_COMMAND_FILL == 4 &&
              TANDEM_COMMAND_PREFETCH == 5 && TANDEM_COMMAND_HOST_TASK == 6 &&
              TANDEM_COMMAND_GRAPH == 7);
static_assert(TANDEM_QUEUE_IN_ORDER == 1 && TANDEM_QUEUE_PROFILING == 2);
static_assert(TANDEM_EVENT_SUBMITTED == 0 && TANDEM_EVENT_RUNNING == 1 &&
              TANDEM_EVENT_COMPLETE == 2);
static_assert(TANDEM_SPIRV_OBJECT == 0 && TANDEM_SPIRV_FRAME == 1 && TANDEM_SPIRV_LAUNCH == 2 &&
              TANDEM_SPIRV_LOCAL_MEMORY == 3);
static_assert(TANDEM_COMMAND_NATIVE_LAUNCH == 8);
static_assert(TANDEM_NATIVE_MEMORY == 0 && TANDEM_NATIVE_PROGRAM == 1 && TANDEM_NATIVE_KERNEL == 2);
static_assert(TANDEM_ARGUMENT_VALUE == 0 && TANDEM_ARGUMENT_POINTER == 1 &&
              TANDEM_ARGUMENT_LOCAL == 2);
