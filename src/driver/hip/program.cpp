#include "driver/hip/program.hpp"

#include "driver/image.hpp"

#include <tandem/abi/launch_details.h>

namespace tandem::driver::hip {

program::program(const context &card, const tandem_device_info &info, const tandem_kernel &kernel,
                 const tandem_image &image)
    : basic_program(info), m_context(card), m_code(image_code(image)),
      m_module(nullptr, card.calls().module_unload),
      m_most_groups{card.query(device_attribute::max_grid_x),
                    card.query(device_attribute::max_grid_y),
                    card.query(device_attribute::max_grid_z)} {
  const api &calls = card.enter();
  module_handle loaded = nullptr;
  if (const result outcome = calls.module_load(&loaded, m_code.data()); outcome != success)
    throw error(TANDEM_ERROR_BUILD, "HIP could not load the ", image_target(image),
                " code of kernel ", kernel.name, ": ", calls.error_name(outcome));
  m_module.reset(loaded);
  calls.check(calls.module_function(&m_function, loaded, std::string(image_entry(image)).c_str()),
              "finding a kernel's entry");
  const auto query = [&](function_attribute attribute) {
    int value = 0;
    calls.check(calls.function_query(&value, attribute, m_function), "querying a kernel");
    return value;
  };
  // The kernel's own local memory includes the padding before the launch's.
  set_limits(query(function_attribute::max_threads_per_block),
             query(function_attribute::static_shared_bytes));
}

void program::enqueue(stream_handle stream, const launch &work) const {
  const api &calls = m_context.calls();
  const auto [x, y, z] = work.local_size;
  tandem_launch_details details{{x, y, z}, m_context.abort_flag};
  char no_object = 0;
  void *object = work.kernel->object_bytes == 0 ? &no_object : const_cast<void *>(work.object);
  for_each_part(work, m_most_groups, [&](tandem_frame frame, const auto &groups) {
    std::array<void *, 3> parameters{object, &frame, &details};
    const result outcome = calls.launch(m_function, groups[0], groups[1], groups[2], x, y, z,
                                        work.local_bytes, stream, parameters.data(), nullptr);
    if (outcome != success && outcome != deinitialized) [[unlikely]]
      calls.fail(outcome, text("launching kernel ", work.kernel->name));
  });
}

} // namespace tandem::driver::hip
