#pragma once

#include "driver/opencl/context.hpp"
#include "driver/spirv_code.hpp"
#include "driver/spirv_program.hpp"

namespace tandem::driver::opencl {

class program final : public spirv_program {
public:
  /// Has the driver compile the image, whose `code` this is.
  program(context &owner, const tandem_device_info &info, const tandem_kernel &kernel,
          const tandem_image &image, const std::string &code);

  void enqueue(cl_command_queue queue, const launch &work) const;
  uintptr_t native_handle(tandem_native_kind kind) const override;

private:
  void set_argument(tandem_spirv_parameter parameter, size_t bytes,
                    const void *value) const override;

  context &m_context;
  sub_group_use m_sub_groups;
  owned<cl_program> m_program;
  owned<cl_kernel> m_kernel;
  mutable uint64_t m_known_memory = 0;
};

} // namespace tandem::driver::opencl
