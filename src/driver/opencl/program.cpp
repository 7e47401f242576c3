#include "driver/opencl/program.hpp"

#include "base/arithmetic.hpp"
#include "driver/group_shape.hpp"
#include "driver/image.hpp"

#include <tandem/abi/spirv.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace tandem::driver::opencl {
namespace {

owned<cl_program> compile(context &owner, const tandem_kernel &kernel, const tandem_image &image) {
  const api &calls = owner.calls();
  const std::string code = image_code(image);
  cl_int outcome = CL_SUCCESS;
  owned<cl_program> built(calls.program_create(owner.handle(), code.data(), code.size(), &outcome),
                          calls.program_release);
  const bool rounds_exactly = (owner.query<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) &
                               CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  if (built)
    outcome = calls.program_build(built.get(), 0, nullptr,
                                  rounds_exactly ? "-cl-fp32-correctly-rounded-divide-sqrt" : "",
                                  nullptr, nullptr);
  if (outcome == CL_SUCCESS)
    return built;
  const std::string log =
      built ? ask_text(calls.program_query, built.get(), owner.device(), CL_PROGRAM_BUILD_LOG) : "";
  throw error(TANDEM_ERROR_BUILD, "OpenCL could not load the spirv code of kernel ", kernel.name,
              ": ", explain(outcome), log.empty() ? "" : "\n", log);
}

owned<cl_kernel> find_entry(context &owner, cl_program built, const tandem_image &image) {
  const api &calls = owner.calls();
  cl_int outcome = CL_SUCCESS;
  owned<cl_kernel> entry(
      calls.kernel_create(built, std::string(image_entry(image)).c_str(), &outcome),
      calls.kernel_release);
  check(outcome, "finding a kernel's entry");
  // The driver cannot see the pointers inside the kernel object.
  const auto allow = [&](cl_kernel_exec_info access) {
    constexpr cl_bool allowed = CL_TRUE;
    check(calls.kernel_configure(entry.get(), access, sizeof allowed, &allowed),
          "opening memory to a kernel");
  };
  allow(CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL);
  allow(CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL);
  if (owner.query<cl_bitfield>(CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL) != 0)
    allow(CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL);
  return entry;
}

uint64_t group_items(const launch &work) {
  return uint64_t{work.local_size[0]} * work.local_size[1] * work.local_size[2];
}

} // namespace

const tandem_image *spirv_image(const tandem_kernel &kernel) {
  for (const tandem_image *image : std::span(kernel.images, kernel.image_count))
    if (image->format == TANDEM_IMAGE_SPIRV && image_target(*image) == "spirv")
      return image;
  return nullptr;
}

program::program(context &owner, const tandem_device_info &info, const tandem_kernel &kernel,
                 const tandem_image &image)
    : m_context(owner), m_info(info), m_program(compile(owner, kernel, image)),
      m_kernel(find_entry(owner, m_program.get(), image)),
      m_max_group_size(std::clamp<uint64_t>(ask<size_t>(owner.calls().kernel_query, m_kernel.get(),
                                                        owner.device(), CL_KERNEL_WORK_GROUP_SIZE),
                                            1, info.max_group_size)),
      m_static_bytes(image.static_local_bytes),
      m_padded_object(divide_up(std::max(kernel.object_bytes, 1U), sizeof(uint64_t))) {}

uint64_t program::max_local_bytes() const {
  return std::max(m_info.local_memory_bytes, m_static_bytes) - m_static_bytes;
}

// A processor pays for each group that it starts, so it gets larger ones.
extent program::range_group(const extent &global_size) const {
  const uint64_t total = global_size[0] * global_size[1] * global_size[2];
  const uint64_t most = m_info.type == TANDEM_DEVICE_CPU ? 4096 : 256;
  const uint64_t wanted = std::clamp<uint64_t>(total / m_info.compute_units, 64, most);
  const uint64_t items = std::bit_floor(std::min(wanted, m_max_group_size));
  return shape_group(global_size, items, {items, items, items});
}

// OpenCL states no limit for a launch, but devices count its work-items and groups in 32 bits.
void program::enqueue(cl_command_queue queue, const launch &work) const {
  constexpr uint64_t most_items = uint64_t{1} << 31, most_rows = 65535;
  tandem_frame frame = work.frame;
  const uint64_t *count = frame.group_count;
  uint64_t *offset = frame.group_offset;
  const extent grid = shape_group(std::to_array(frame.group_count), most_items / group_items(work),
                                  {most_items, most_rows, most_rows});
  const std::lock_guard lock(m_launching);
  set_arguments(work);
  for (offset[2] = 0; offset[2] < count[2]; offset[2] += grid[2])
    for (offset[1] = 0; offset[1] < count[1]; offset[1] += grid[1])
      for (offset[0] = 0; offset[0] < count[0]; offset[0] += grid[0])
        enqueue_part(queue, work, frame, grid);
}

void program::set_arguments(const launch &work) const {
  const auto set = [&](tandem_spirv_parameter parameter, size_t bytes, const void *value) {
    check(m_context.calls().kernel_argument(m_kernel.get(), parameter, bytes, value),
          "passing a kernel's arguments");
  };
  if (work.kernel->object_bytes != 0)
    std::memcpy(m_padded_object.data(), work.object, work.kernel->object_bytes);
  const auto [x, y, z] = work.local_size;
  const tandem_launch_details shape{{x, y, z}, m_context.abort_flag()};
  set(TANDEM_SPIRV_OBJECT, std::span(m_padded_object).size_bytes(), m_padded_object.data());
  set(TANDEM_SPIRV_LAUNCH, sizeof shape, &shape);
  set(TANDEM_SPIRV_LOCAL_MEMORY,
      work.local_bytes == 0 ? 8 : work.local_bytes + TANDEM_LOCAL_ALIGNMENT, nullptr);
}

void program::enqueue_part(cl_command_queue queue, const launch &work, const tandem_frame &frame,
                           const extent &grid) const {
  const api &calls = m_context.calls();
  const std::array<size_t, 3> local{group_items(work), 1, 1};
  std::array<size_t, 3> global{};
  for (size_t axis = 0; axis < 3; ++axis)
    global[axis] =
        local[axis] * std::min(frame.group_count[axis] - frame.group_offset[axis], grid[axis]);
  cl_int outcome = calls.kernel_argument(m_kernel.get(), TANDEM_SPIRV_FRAME, sizeof frame, &frame);
  if (outcome == CL_SUCCESS)
    outcome = calls.launch(queue, m_kernel.get(), 3, nullptr, global.data(), local.data(), 0,
                           nullptr, nullptr);
  if (outcome != CL_SUCCESS) [[unlikely]]
    fail(outcome, text("launching kernel ", work.kernel->name));
}

} // namespace tandem::driver::opencl
