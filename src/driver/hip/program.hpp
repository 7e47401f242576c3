#pragma once

#include "driver/basic_program.hpp"
#include "driver/hip/context.hpp"

namespace tandem::driver::hip {

class program final : public basic_program {
public:
  program(const context &card, const tandem_device_info &info, const tandem_kernel &kernel,
          const tandem_image &image);
  ~program() override { m_context.enter(); } // for the module's destructor

  uintptr_t native_handle(tandem_native_kind kind) const override {
    return kind == TANDEM_NATIVE_KERNEL ? as_bits(m_function) : as_bits(m_module.get());
  }

  /// The card is current.
  void enqueue(stream_handle stream, const launch &work) const;

private:
  const context &m_context;
  std::string m_code; // HIP does not promise to copy it
  owned<module_handle> m_module;
  function_handle m_function = nullptr;
  extent m_most_groups;
};

} // namespace tandem::driver::hip
