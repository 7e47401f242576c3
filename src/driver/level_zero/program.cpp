#include "driver/level_zero/program.hpp"

#include "driver/image.hpp"
#include "driver/spirv_code.hpp"

namespace tandem::driver::level_zero {
namespace {

std::string text_of(const api &calls, ze_module_build_log_handle_t log) {
  size_t bytes = 0;
  if (!log || calls.log_text(log, &bytes, nullptr) != ZE_RESULT_SUCCESS)
    return "";
  std::vector<char> characters(bytes + 1);
  calls.log_text(log, &bytes, characters.data());
  return characters.data();
}

owned<ze_module_handle_t> compile(context &owner, const tandem_kernel &kernel,
                                  const std::string &code) {
  const api &calls = owner.calls();
  auto description = tagged<ze_module_desc_t>(ZE_STRUCTURE_TYPE_MODULE_DESC);
  description.format = ZE_MODULE_FORMAT_IL_SPIRV;
  description.inputSize = code.size();
  description.pInputModule = reinterpret_cast<const uint8_t *>(code.data());
  // Without the first, offsets into an allocation may have 32 bits.
  const std::string flags =
      text("-ze-opt-greater-than-4GB-buffer-required",
           owner.facts().can_round_exactly ? " -ze-fp32-correctly-rounded-divide-sqrt" : "",
           (kernel.traits & TANDEM_KERNEL_USES_TILES) != 0 ? " -ze-opt-large-register-file" : "");
  description.pBuildFlags = flags.c_str();
  ze_module_handle_t built = nullptr;
  ze_module_build_log_handle_t log = nullptr;
  const ze_result_t outcome =
      calls.module_create(owner.handle(), owner.facts().handle, &description, &built, &log);
  const owned<ze_module_build_log_handle_t> kept_log(log, calls.log_destroy);
  if (outcome == ZE_RESULT_SUCCESS)
    return {built, calls.module_destroy};
  const std::string complaint = text_of(calls, log);
  throw error(TANDEM_ERROR_BUILD, "Level Zero could not load the spirv code of kernel ",
              kernel.name, ": ", explain(outcome), complaint.empty() ? "" : "\n", complaint);
}

owned<ze_kernel_handle_t> find_entry(const api &calls, ze_module_handle_t built,
                                     const tandem_image &image) {
  const std::string name(image_entry(image));
  auto description = tagged<ze_kernel_desc_t>(ZE_STRUCTURE_TYPE_KERNEL_DESC);
  description.pKernelName = name.c_str();
  ze_kernel_handle_t entry = nullptr;
  check(calls.kernel_create(built, &description, &entry), "finding a kernel's entry");
  return {entry, calls.kernel_destroy};
}

} // namespace

void open_memory_to(const api &calls, ze_kernel_handle_t kernel) {
  check(calls.kernel_access(kernel, ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST |
                                        ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
                                        ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED),
        "opening memory to a kernel");
}

program::program(context &owner, const tandem_device_info &info, const tandem_kernel &kernel,
                 const tandem_image &image, const std::string &code)
    : spirv_program(info, kernel), m_context(owner), m_module(compile(owner, kernel, code)),
      m_kernel(find_entry(owner.calls(), m_module.get(), image)), m_prints(calls_printf(code)) {
  const api &calls = owner.calls();
  open_memory_to(calls, m_kernel.get());
  auto built = tagged<ze_kernel_properties_t>(ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES);
  check(calls.kernel_properties(m_kernel.get(), &built), "querying a kernel");
  set_limits(uint64_t{built.maxNumSubgroups} * built.maxSubgroupSize,
             std::max(built.localMemSize, image.static_local_bytes));
}

void program::set_argument(tandem_spirv_parameter parameter, size_t bytes,
                           const void *value) const {
  check(m_context.calls().kernel_argument(m_kernel.get(), parameter, bytes, value),
        "passing a kernel's arguments");
}

void program::enqueue(ze_command_list_handle_t list, const launch &work) const {
  const api &calls = m_context.calls();
  launch_parts(work, m_context.abort_flag(), m_context.facts().most_groups,
               [&](uint32_t items, const auto &groups) {
                 const ze_group_count_t count{groups[0], groups[1], groups[2]};
                 auto ended = m_prints ? m_context.take_event() : nullptr;
                 ze_result_t outcome = calls.kernel_group_size(m_kernel.get(), items, 1, 1);
                 if (outcome == ZE_RESULT_SUCCESS)
                   outcome = calls.launch(list, m_kernel.get(), &count,
                                          ended ? ended->event : nullptr, 0, nullptr);
                 if (outcome != ZE_RESULT_SUCCESS) [[unlikely]]
                   fail(outcome, text("launching kernel ", work.kernel->name));
                 if (ended)
                   m_context.expect_output(std::move(ended));
               });
}

} // namespace tandem::driver::level_zero
