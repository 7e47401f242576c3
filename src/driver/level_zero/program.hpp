#pragma once

#include "driver/level_zero/context.hpp"
#include "driver/spirv_program.hpp"

namespace tandem::driver::level_zero {

/// The driver cannot see the pointers inside a kernel's arguments and memory.
void open_memory_to(const api &calls, ze_kernel_handle_t kernel);

class program final : public spirv_program {
public:
  /// Has the driver compile the image, whose `code` this is.
  program(context &owner, const tandem_device_info &info, const tandem_kernel &kernel,
          const tandem_image &image, const std::string &code);

  /// The parts of a launch that has to be cut are in no order among themselves.
  void enqueue(ze_command_list_handle_t list, const launch &work) const;
  uintptr_t native_handle(tandem_native_kind kind) const override {
    return kind == TANDEM_NATIVE_KERNEL ? as_bits(m_kernel.get()) : as_bits(m_module.get());
  }

private:
  void set_argument(tandem_spirv_parameter parameter, size_t bytes,
                    const void *value) const override;

  context &m_context;
  owned<ze_module_handle_t> m_module;
  owned<ze_kernel_handle_t> m_kernel;
  bool m_prints;
};

} // namespace tandem::driver::level_zero
