// The descriptors of device::get_info. Each carries its own answer, so extensions can add more.
#pragma once

#include <sycl/aspect.hpp>
#include <sycl/exception.hpp>
#include <sycl/memory_model.hpp>
#include <sycl/range.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace sycl {

class device;
class platform;
class kernel_id;

namespace info {

enum class device_type { cpu, gpu, accelerator, custom, automatic, host, all };
enum class partition_property {
  no_partition,
  partition_equally,
  partition_by_counts,
  partition_by_affinity_domain
};
enum class partition_affinity_domain {
  not_applicable,
  numa,
  L4_cache,
  L3_cache,
  L2_cache,
  L1_cache,
  next_partitionable
};
enum class local_mem_type { none, local, global };
enum class fp_config {
  denorm,
  inf_nan,
  round_to_nearest,
  round_to_zero,
  round_to_inf,
  fma,
  correctly_rounded_divide_sqrt,
  soft_float
};
enum class global_mem_cache_type { none, read_only, read_write };
enum class execution_capability { exec_kernel, exec_native_kernel };

} // namespace info

namespace detail {

inline std::uint32_t vector_width(const tandem_device_info &facts, std::uint32_t element_bytes) {
  return facts.vector_bytes == 0 ? 1
                                 : static_cast<std::uint32_t>(facts.vector_bytes / element_bytes);
}

template <class List> List sub_group_sizes_of(const tandem_device_info &facts) {
  List sizes;
  for (std::uint32_t size = 1; size != 0; size *= 2)
    if (facts.sub_group_sizes & size)
      sizes.push_back(size);
  return sizes;
}

template <class List> List aspects_of(const tandem_device_info &facts) {
  List aspects;
  for (int index = 0; index < aspect_count; ++index)
    if (has_aspect(facts, static_cast<aspect>(index)))
      aspects.push_back(static_cast<aspect>(index));
  return aspects;
}

template <class List> List fp_config_if(bool supported, bool flushes = false) {
  using info::fp_config;
  if (!supported)
    return {};
  const List all{fp_config::denorm,        fp_config::inf_nan,      fp_config::round_to_nearest,
                 fp_config::round_to_zero, fp_config::round_to_inf, fp_config::fma};
  return List(all.begin() + (flushes ? 1 : 0), all.end());
}

template <class List> List every_memory_order() {
  return {memory_order::relaxed, memory_order::acquire, memory_order::release,
          memory_order::acq_rel, memory_order::seq_cst};
}

template <class List> List every_memory_scope() {
  return {memory_scope::work_item, memory_scope::sub_group, memory_scope::work_group,
          memory_scope::device, memory_scope::system};
}

} // namespace detail
} // namespace sycl

// Defines a descriptor whose answer is an expression in `self` and `facts`. The answer is a
// template so that a program pays to compile only those that it asks for.
#define TANDEM_DEVICE_DESCRIPTOR(descriptor, type, ...)                                            \
  struct descriptor {                                                                              \
    using return_type = type;                                                                      \
    template <class Result, class Device>                                                          \
    static Result query([[maybe_unused]] const Device &self,                                       \
                        [[maybe_unused]] const tandem_device_info &facts) {                        \
      return __VA_ARGS__;                                                                          \
    }                                                                                              \
  }

namespace sycl::info::device {

// Identity
TANDEM_DEVICE_DESCRIPTOR(device_type, info::device_type, self.is_gpu() ? Result::gpu : Result::cpu);
TANDEM_DEVICE_DESCRIPTOR(vendor_id, std::uint32_t, facts.vendor_id);
TANDEM_DEVICE_DESCRIPTOR(platform, sycl::platform, self.get_platform());
TANDEM_DEVICE_DESCRIPTOR(name, std::string, facts.name);
TANDEM_DEVICE_DESCRIPTOR(vendor, std::string, facts.vendor);
TANDEM_DEVICE_DESCRIPTOR(driver_version, std::string, facts.driver_version);
TANDEM_DEVICE_DESCRIPTOR(version, std::string, facts.architecture);
TANDEM_DEVICE_DESCRIPTOR(backend_version, std::string, facts.driver_version);
TANDEM_DEVICE_DESCRIPTOR(profile, std::string, "FULL_PROFILE");
TANDEM_DEVICE_DESCRIPTOR(aspects, std::vector<aspect>, detail::aspects_of<Result>(facts));
TANDEM_DEVICE_DESCRIPTOR(extensions, std::vector<std::string>, Result());

// Execution
TANDEM_DEVICE_DESCRIPTOR(max_compute_units, std::uint32_t, facts.compute_units);
TANDEM_DEVICE_DESCRIPTOR(max_clock_frequency, std::uint32_t, facts.clock_mhz);
TANDEM_DEVICE_DESCRIPTOR(max_work_item_dimensions, std::uint32_t, 3);
TANDEM_DEVICE_DESCRIPTOR(max_work_group_size, std::size_t, facts.max_group_size);
TANDEM_DEVICE_DESCRIPTOR(sub_group_sizes, std::vector<std::size_t>,
                         detail::sub_group_sizes_of<Result>(facts));
TANDEM_DEVICE_DESCRIPTOR(max_num_sub_groups, std::uint32_t,
                         facts.max_group_size >> __builtin_ctz(facts.sub_group_sizes));
TANDEM_DEVICE_DESCRIPTOR(sub_group_independent_forward_progress, bool, false);
TANDEM_DEVICE_DESCRIPTOR(max_parameter_size, std::size_t, facts.max_object_bytes);
// NVIDIA's driver keeps this much of a launch's output; the CPU has no limit.
TANDEM_DEVICE_DESCRIPTOR(printf_buffer_size, std::size_t, 1024 * 1024);
TANDEM_DEVICE_DESCRIPTOR(profiling_timer_resolution, std::size_t, self.is_gpu() ? 500 : 1);
TANDEM_DEVICE_DESCRIPTOR(queue_profiling, bool, true);
TANDEM_DEVICE_DESCRIPTOR(is_available, bool, true);
TANDEM_DEVICE_DESCRIPTOR(is_compiler_available, bool, true);
TANDEM_DEVICE_DESCRIPTOR(is_linker_available, bool, true);
TANDEM_DEVICE_DESCRIPTOR(execution_capabilities, std::vector<execution_capability>,
                         Result{execution_capability::exec_kernel});
TANDEM_DEVICE_DESCRIPTOR(built_in_kernels, std::vector<std::string>, Result());
TANDEM_DEVICE_DESCRIPTOR(built_in_kernel_ids, std::vector<kernel_id>, Result());
TANDEM_DEVICE_DESCRIPTOR(preferred_interop_user_sync, bool, true);

template <int Dimensions = 3> struct max_work_item_sizes {
  using return_type = range<Dimensions>;
  template <class Result, class Device>
  static Result query(const Device &, const tandem_device_info &facts) {
    Result sizes;
    for (int axis = 0; axis < Dimensions; ++axis)
      sizes[Dimensions - 1 - axis] = facts.max_local_size[axis];
    return sizes;
  }
};

// Arithmetic. Kernels are vectorised across work-items, so scalars suit every device best.
TANDEM_DEVICE_DESCRIPTOR(preferred_vector_width_char, std::uint32_t, 1);
TANDEM_DEVICE_DESCRIPTOR(preferred_vector_width_short, std::uint32_t, 1);
TANDEM_DEVICE_DESCRIPTOR(preferred_vector_width_int, std::uint32_t, 1);
TANDEM_DEVICE_DESCRIPTOR(preferred_vector_width_long, std::uint32_t, 1);
TANDEM_DEVICE_DESCRIPTOR(preferred_vector_width_long_long, std::uint32_t, 1);
TANDEM_DEVICE_DESCRIPTOR(preferred_vector_width_float, std::uint32_t, 1);
TANDEM_DEVICE_DESCRIPTOR(preferred_vector_width_double, std::uint32_t, self.has(aspect::fp64));
TANDEM_DEVICE_DESCRIPTOR(preferred_vector_width_half, std::uint32_t, self.has(aspect::fp16));
TANDEM_DEVICE_DESCRIPTOR(native_vector_width_char, std::uint32_t, detail::vector_width(facts, 1));
TANDEM_DEVICE_DESCRIPTOR(native_vector_width_short, std::uint32_t, detail::vector_width(facts, 2));
TANDEM_DEVICE_DESCRIPTOR(native_vector_width_int, std::uint32_t, detail::vector_width(facts, 4));
TANDEM_DEVICE_DESCRIPTOR(native_vector_width_long, std::uint32_t, detail::vector_width(facts, 8));
TANDEM_DEVICE_DESCRIPTOR(native_vector_width_long_long, std::uint32_t,
                         detail::vector_width(facts, 8));
TANDEM_DEVICE_DESCRIPTOR(native_vector_width_float, std::uint32_t, detail::vector_width(facts, 4));
TANDEM_DEVICE_DESCRIPTOR(native_vector_width_double, std::uint32_t,
                         self.has(aspect::fp64) ? detail::vector_width(facts, 8) : 0);
TANDEM_DEVICE_DESCRIPTOR(native_vector_width_half, std::uint32_t,
                         self.has(aspect::fp16) ? detail::vector_width(facts, 2) : 0);
TANDEM_DEVICE_DESCRIPTOR(half_fp_config, std::vector<fp_config>,
                         detail::fp_config_if<Result>(self.has(aspect::fp16)));
TANDEM_DEVICE_DESCRIPTOR(
    single_fp_config, std::vector<fp_config>,
    detail::fp_config_if<Result>(true, facts.capabilities &TANDEM_HAS_FLUSHED_SUBNORMALS));
TANDEM_DEVICE_DESCRIPTOR(
    double_fp_config, std::vector<fp_config>,
    detail::fp_config_if<Result>(self.has(aspect::fp64),
                                 facts.capabilities &TANDEM_HAS_FLUSHED_SUBNORMALS));

// Memory
TANDEM_DEVICE_DESCRIPTOR(address_bits, std::uint32_t, 64);
TANDEM_DEVICE_DESCRIPTOR(is_endian_little, bool, true);
TANDEM_DEVICE_DESCRIPTOR(mem_base_addr_align, std::uint32_t, 1024);
TANDEM_DEVICE_DESCRIPTOR(max_mem_alloc_size, std::uint64_t, facts.max_allocation_bytes);
TANDEM_DEVICE_DESCRIPTOR(global_mem_size, std::uint64_t, facts.memory_bytes);
TANDEM_DEVICE_DESCRIPTOR(global_mem_cache_type, info::global_mem_cache_type, Result::read_write);
TANDEM_DEVICE_DESCRIPTOR(global_mem_cache_line_size, std::uint32_t, facts.cache_line_bytes);
TANDEM_DEVICE_DESCRIPTOR(global_mem_cache_size, std::uint64_t, facts.cache_bytes);
// Constant buffers are ordinary buffers, each named by a pointer in the kernel object.
TANDEM_DEVICE_DESCRIPTOR(max_constant_buffer_size, std::uint64_t, facts.max_allocation_bytes);
TANDEM_DEVICE_DESCRIPTOR(max_constant_args, std::uint32_t, facts.max_object_bytes / 128);
TANDEM_DEVICE_DESCRIPTOR(local_mem_type, info::local_mem_type,
                         self.is_gpu() ? Result::local : Result::global);
TANDEM_DEVICE_DESCRIPTOR(local_mem_size, std::uint64_t, facts.local_memory_bytes);
TANDEM_DEVICE_DESCRIPTOR(error_correction_support, bool, false);
TANDEM_DEVICE_DESCRIPTOR(host_unified_memory, bool,
                         self.is_cpu() || (facts.capabilities & TANDEM_HAS_INTEGRATED_MEMORY) != 0);
TANDEM_DEVICE_DESCRIPTOR(atomic_memory_order_capabilities, std::vector<memory_order>,
                         detail::every_memory_order<Result>());
TANDEM_DEVICE_DESCRIPTOR(atomic_fence_order_capabilities, std::vector<memory_order>,
                         detail::every_memory_order<Result>());
TANDEM_DEVICE_DESCRIPTOR(atomic_memory_scope_capabilities, std::vector<memory_scope>,
                         detail::every_memory_scope<Result>());
TANDEM_DEVICE_DESCRIPTOR(atomic_fence_scope_capabilities, std::vector<memory_scope>,
                         detail::every_memory_scope<Result>());

// An image is a buffer that kernels decode, so its limits are those of an int and of a buffer.
TANDEM_DEVICE_DESCRIPTOR(image_support, bool, self.has(aspect::image));
TANDEM_DEVICE_DESCRIPTOR(max_read_image_args, std::uint32_t, 128);
TANDEM_DEVICE_DESCRIPTOR(max_write_image_args, std::uint32_t, 128);
TANDEM_DEVICE_DESCRIPTOR(max_samplers, std::uint32_t, 128);
TANDEM_DEVICE_DESCRIPTOR(image2d_max_height, std::size_t, INT32_MAX);
TANDEM_DEVICE_DESCRIPTOR(image2d_max_width, std::size_t, INT32_MAX);
TANDEM_DEVICE_DESCRIPTOR(image3d_max_height, std::size_t, INT32_MAX);
TANDEM_DEVICE_DESCRIPTOR(image3d_max_width, std::size_t, INT32_MAX);
TANDEM_DEVICE_DESCRIPTOR(image3d_max_depth, std::size_t, INT32_MAX);
TANDEM_DEVICE_DESCRIPTOR(image_max_buffer_size, std::size_t, INT32_MAX);
TANDEM_DEVICE_DESCRIPTOR(image_max_array_size, std::size_t, 2048);

// oneAPI's, from OpenCL. No device is ever released.
TANDEM_DEVICE_DESCRIPTOR(reference_count, std::uint32_t, 1);

// Sub-devices
TANDEM_DEVICE_DESCRIPTOR(partition_max_sub_devices, std::uint32_t,
                         facts.capabilities &TANDEM_HAS_PARTS ? facts.compute_units : 0);
TANDEM_DEVICE_DESCRIPTOR(partition_properties, std::vector<partition_property>,
                         facts.capabilities &TANDEM_HAS_PARTS
                             ? Result{partition_property::partition_equally}
                             : Result());
TANDEM_DEVICE_DESCRIPTOR(partition_affinity_domains, std::vector<partition_affinity_domain>,
                         Result());
TANDEM_DEVICE_DESCRIPTOR(partition_type_affinity_domain, partition_affinity_domain,
                         Result::not_applicable);

TANDEM_DEVICE_DESCRIPTOR(partition_type_property, partition_property,
                         tandem_device_parent(detail::internals::handle(self))
                             ? Result::partition_equally
                             : Result::no_partition);

struct parent_device {
  using return_type = sycl::device;
  template <class Result, class Device>
  static Result query(const Device &self, const tandem_device_info &facts) {
    tandem_device *parent = tandem_device_parent(detail::internals::handle(self));
    if (!parent)
      detail::fail(errc::invalid, "", facts.name, " is no sub-device, so it has no parent");
    return detail::internals::make<Result>(parent);
  }
};

} // namespace sycl::info::device
