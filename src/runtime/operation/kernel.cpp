#include "runtime/operation/kernel.hpp"

#include "base/arithmetic.hpp"
#include "base/once.hpp"
#include "base/shared_library.hpp"

#include <algorithm>

namespace tandem {
namespace {

using driver::extent;

// tandem_kernel::runtime_state heads a list of these, which readers walk without a lock.
struct loaded_program {
  const tandem_device *device;
  std::shared_ptr<driver::program> code;
  std::unique_ptr<loaded_program> next;
};

std::atomic_ref<void *> state_of(const tandem_kernel &kernel) {
  return std::atomic_ref(const_cast<tandem_kernel &>(kernel).runtime_state);
}

const loaded_program *first_program(const tandem_kernel &kernel) {
  return static_cast<const loaded_program *>(state_of(kernel).load(std::memory_order_acquire));
}

// What the device lacks for this kernel, or nothing.
std::string missing_feature(const tandem_kernel &kernel, const tandem_device &device) {
  const tandem_device_info &info = device.info;
  const auto lacks = [&](uint32_t trait, uint32_t capability) {
    return (kernel.traits & trait) != 0 && (info.capabilities & capability) == 0;
  };
  if (lacks(TANDEM_KERNEL_USES_FP16, TANDEM_HAS_FP16))
    return "half precision";
  if (lacks(TANDEM_KERNEL_USES_FP64, TANDEM_HAS_FP64))
    return "double precision";
  if (lacks(TANDEM_KERNEL_USES_ATOMIC64, TANDEM_HAS_ATOMIC64))
    return "64-bit atomics";
  const uint32_t width = kernel.required_sub_group_size;
  if ((width & (width - 1)) != 0 || (width & ~device.driver->sub_group_sizes_for(kernel)) != 0)
    return text("sub-groups of ", width);
  const uint32_t *group = kernel.required_local_size;
  if (checked_product({group[0], group[1], group[2]}).value_or(UINT64_MAX) > info.max_group_size)
    return text("work-groups of more than ", info.max_group_size, " items");
  return "";
}

const driver::program &load(tandem_kernel &kernel, tandem_device &device) {
  if (kernel.version != TANDEM_IMAGE_VERSION)
    throw error(TANDEM_ERROR_KERNEL_NOT_SUPPORTED, "kernel ", kernel.name, " has version ",
                kernel.version, ", and this Tandem reads version ", TANDEM_IMAGE_VERSION,
                "; install a newer one");
  if ((kernel.traits & TANDEM_KERNEL_AWAITS_LINK) != 0)
    throw error(TANDEM_ERROR_BUILD, "kernel ", kernel.name,
                " calls a SYCL_EXTERNAL function of another file; link its program with tandem++");
  if (const std::string missing = missing_feature(kernel, device); !missing.empty())
    throw error(TANDEM_ERROR_KERNEL_NOT_SUPPORTED, "kernel ", kernel.name, " needs ", missing,
                ", which ", device.info.name, " does not offer");
  if (kernel.object_bytes > device.info.max_object_bytes)
    throw error(TANDEM_ERROR_KERNEL_ARGUMENT, "kernel ", kernel.name, " captures ",
                kernel.object_bytes, " bytes, and ", device.info.name, " takes at most ",
                device.info.max_object_bytes, "; pass large data through memory");
  keep_loaded(&kernel);
  // Threads that race here each add a program, which is harmless, and none waits for another.
  auto *added = new loaded_program{&device, device.driver->load(kernel), nullptr};
  const std::lock_guard lock(made_once([] { return new std::mutex; }));
  added->next.reset(static_cast<loaded_program *>(state_of(kernel).load()));
  state_of(kernel).store(added, std::memory_order_release);
  return *added->code;
}

const driver::program &program_for(tandem_kernel &kernel, tandem_device &device) {
  for (const loaded_program *known = first_program(kernel); known; known = known->next.get())
    if (known->device == &device)
      return *known->code;
  return load(kernel, device);
}

template <class... Parts>
[[noreturn]] void refuse_group(const tandem_kernel &kernel, const extent &group,
                               const Parts &...reason) {
  throw error(TANDEM_ERROR_ND_RANGE, "the work-group size ", shape_text(kernel, group),
              " of kernel ", kernel.name, " ", reason...);
}

extent required_group(const tandem_kernel &kernel) {
  const uint32_t *sizes = kernel.required_local_size;
  return {sizes[0], std::max(sizes[1], 1U), std::max(sizes[2], 1U)};
}

void check_group_fits(const tandem_kernel &kernel, const extent &group,
                      const tandem_device_info &info, const driver::program &code) {
  const uint64_t items = checked_product({group[0], group[1], group[2]}).value_or(UINT64_MAX);
  if (items > info.max_group_size)
    refuse_group(kernel, group, "is beyond the limit of ", info.max_group_size, " work-items on ",
                 info.name);
  for (size_t axis = 0; axis < 3; ++axis)
    if (group[axis] > info.max_local_size[axis])
      refuse_group(kernel, group, "is beyond the limits of ",
                   shape_text(kernel, info.max_local_size), " on ", info.name);
  if (kernel.max_group_size != 0 && items > kernel.max_group_size)
    refuse_group(kernel, group, "is beyond the ", kernel.max_group_size,
                 " work-items of its TANDEM_MAX_GROUP_SIZE; use smaller groups, or raise that");
  if (items > code.max_group_size())
    refuse_group(kernel, group, "is beyond the ", code.max_group_size(),
                 " work-items that its registers allow on ", info.name,
                 "; use smaller groups, or declare the size with reqd_work_group_size");
}

extent choose_group(const tandem_launch &request, const extent &global,
                    const tandem_device_info &info, const driver::program &code) {
  const tandem_kernel &kernel = *request.kernel;
  extent group = required_group(kernel);
  if (kernel.form == TANDEM_FORM_ND_RANGE) {
    group = std::to_array(request.local_size);
    check_nd_range(kernel, global, group);
  } else if (group[0] == 0 || kernel.form == TANDEM_FORM_SINGLE_TASK) {
    return code.range_group(global);
  }
  check_group_fits(kernel, group, info, code);
  return group;
}

} // namespace

void check_nd_range(const tandem_kernel &kernel, const extent &global, const extent &group) {
  for (size_t axis = 0; axis < 3; ++axis)
    if (group[axis] == 0 || global[axis] % group[axis] != 0)
      refuse_group(kernel, group, "does not divide the global size ", shape_text(kernel, global));
  if (kernel.required_local_size[0] != 0 && group != required_group(kernel))
    refuse_group(kernel, group, "is not the ", shape_text(kernel, required_group(kernel)),
                 " that it requires");
}

std::optional<driver::launch> prepare_launch(tandem_device &device, const tandem_launch &request) {
  tandem_kernel &kernel = *request.kernel;
  const extent global =
      kernel.form == TANDEM_FORM_SINGLE_TASK ? extent{1, 1, 1} : std::to_array(request.global_size);
  const std::optional<uint64_t> items = checked_product({global[0], global[1], global[2]});
  if (items == 0)
    return std::nullopt;
  const driver::program &code = program_for(kernel, device);
  if (!items)
    throw error(TANDEM_ERROR_ND_RANGE, "the range ", shape_text(kernel, global), " of kernel ",
                kernel.name, " has more work-items than 64 bits can count");

  const extent group = choose_group(request, global, device.info, code);
  if (request.local_bytes > code.max_local_bytes())
    throw error(TANDEM_ERROR_MEMORY_ALLOCATION, "kernel ", kernel.name, " asks for ",
                request.local_bytes, " bytes of local memory, and the limit for it on ",
                device.info.name, " is ", code.max_local_bytes());

  driver::launch work{
      &kernel, &code, request.object, {}, {}, request.local_bytes, request.scratch_bytes};
  for (size_t axis = 0; axis < 3; ++axis) {
    work.frame.global_size[axis] = global[axis];
    work.frame.group_count[axis] = divide_up(global[axis], group[axis]);
    work.local_size[axis] = static_cast<uint32_t>(group[axis]);
  }
  return work;
}

const char *target_of(const tandem_kernel &kernel, const tandem_device &device) {
  if (kernel.version != TANDEM_IMAGE_VERSION || !missing_feature(kernel, device).empty())
    return nullptr;
  return device.driver->target_for(kernel);
}

uint64_t max_group_size(tandem_kernel &kernel, tandem_device &device) {
  return std::min<uint64_t>(program_for(kernel, device).max_group_size(),
                            device.info.max_group_size);
}

uintptr_t native_handle_of(tandem_kernel &kernel, tandem_device &device, tandem_native_kind kind) {
  return program_for(kernel, device).native_handle(kind);
}

std::weak_ptr<const void> watch_kernel(const tandem_kernel &kernel) {
  return first_program(kernel)->code;
}

bool is_loaded(const tandem_kernel &kernel) { return first_program(kernel) != nullptr; }

void drop_programs(tandem_kernel &kernel) {
  delete static_cast<loaded_program *>(state_of(kernel).exchange(nullptr));
}

} // namespace tandem
