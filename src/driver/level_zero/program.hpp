#pragma once

#include "driver/level_zero/context.hpp"
#include "driver/spirv_program.hpp"

namespace tandem::driver::level_zero {

class program final : public spirv_program {
public:
  /// Has the driver compile the image, whose `code` this is.
  program(context &owner, const tandem_device_info &info, const tandem_kernel &kernel,
          const tandem_image &image, const std::string &code);

  /// The parts of a launch that has to be cut are in no order among themselves.
  void enqueue(ze_command_list_handle_t list, const launch &work) const;

private:
  void set_argument(tandem_spirv_parameter parameter, size_t bytes,
                    const void *value) const override;

  context &m_context;
  owned<ze_module_handle_t> m_module;
  owned<ze_kernel_handle_t> m_kernel;
  bool m_prints;
};

} // namespace tandem::driver::level_zero
