#include "driver/opencl/program.hpp"

#include "driver/image.hpp"

namespace tandem::driver::opencl {
namespace {

void check_sub_groups(context &owner, const tandem_kernel &kernel, const sub_group_use &use,
                      uint64_t items) {
  // A lone sub-group is in step with itself, but a vote counts lanes that have no work-item too.
  const bool has_several = use.size != 0 && items > use.size;
  const bool diverges = has_several && use.diverges;
  const bool is_ragged = (has_several || use.votes) && items % std::max(use.size, 1U) != 0;
  if ((diverges || is_ragged) && owner.has_lockstep_sub_groups())
    throw error(TANDEM_ERROR_KERNEL_NOT_SUPPORTED, "kernel ", kernel.name,
                " would go wrong on an OpenCL driver that runs sub-groups in lockstep: ",
                diverges ? "its sub-groups may take different paths"
                         : text("a group of ", items, " work-items is no multiple of ", use.size),
                "; use the driver cpu for this processor");
}

owned<cl_program> compile(context &owner, const tandem_kernel &kernel, const std::string &code) {
  const api &calls = owner.calls();
  cl_int outcome = CL_SUCCESS;
  owned<cl_program> built(calls.program_create(owner.handle(), code.data(), code.size(), &outcome),
                          calls.program_release);
  const bool rounds_exactly = (owner.query<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) &
                               CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  const std::string flags =
      text(rounds_exactly ? "-cl-fp32-correctly-rounded-divide-sqrt" : "",
           (kernel.traits & TANDEM_KERNEL_USES_TILES) != 0 ? " -cl-intel-256-GRF-per-thread" : "");
  if (built)
    outcome = calls.program_build(built.get(), 0, nullptr, flags.c_str(), nullptr, nullptr);
  if (outcome == CL_SUCCESS)
    return built;
  const std::string log =
      built ? ask_text(calls.build_query, built.get(), owner.device(), CL_PROGRAM_BUILD_LOG) : "";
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
  return entry;
}

} // namespace

program::program(context &owner, const tandem_device_info &info, const tandem_kernel &kernel,
                 const tandem_image &image, const std::string &code)
    : spirv_program(info, kernel), m_context(owner), m_sub_groups(find_sub_group_use(code)),
      m_program(compile(owner, kernel, code)), m_kernel(find_entry(owner, m_program.get(), image)) {
  set_limits(ask<size_t>(owner.calls().group_query, m_kernel.get(), owner.device(),
                         CL_KERNEL_WORK_GROUP_SIZE),
             image.static_local_bytes);
}

uintptr_t program::native_handle(tandem_native_kind kind) const {
  if (kind == TANDEM_NATIVE_KERNEL)
    return m_context.calls().kernel_retain(m_kernel.get()), as_bits(m_kernel.get());
  return m_context.calls().program_retain(m_program.get()), as_bits(m_program.get());
}

void program::set_argument(tandem_spirv_parameter parameter, size_t bytes,
                           const void *value) const {
  check(m_context.calls().kernel_argument(m_kernel.get(), parameter, bytes, value),
        "passing a kernel's arguments");
}

void program::enqueue(cl_command_queue queue, const launch &work) const {
  check_sub_groups(m_context, *work.kernel, m_sub_groups, group_items(work));
  // OpenCL states no limits. These are the narrowest of any GPU.
  constexpr extent most_groups{INT32_MAX, 65535, 65535};
  launch_parts(work, m_context.abort_flag(), most_groups, [&](size_t items, const auto &groups) {
    m_context.allocations().open_to(m_kernel.get(), m_known_memory);
    const std::array<size_t, 3> local{items, 1, 1}, global{items * groups[0], groups[1], groups[2]};
    const cl_int outcome = m_context.calls().launch(
        queue, m_kernel.get(), 3, nullptr, global.data(), local.data(), 0, nullptr, nullptr);
    if (outcome != CL_SUCCESS) [[unlikely]]
      fail(outcome, text("launching kernel ", work.kernel->name));
  });
}

} // namespace tandem::driver::opencl
