#pragma once

#include "driver/opencl/context.hpp"

namespace tandem::driver::opencl {

/// Null if the kernel has none.
const tandem_image *spirv_image(const tandem_kernel &kernel);

class program final : public driver::program {
public:
  /// Has the driver compile the image.
  program(context &owner, const tandem_device_info &info, const tandem_kernel &kernel,
          const tandem_image &image);

  uint64_t max_group_size() const override { return m_max_group_size; }
  uint64_t max_local_bytes() const override;
  extent range_group(const extent &global_size) const override;

  void enqueue(cl_command_queue queue, const launch &work) const;

private:
  void set_arguments(const launch &work) const;
  void enqueue_part(cl_command_queue queue, const launch &work, const tandem_frame &frame,
                    const extent &grid) const;

  context &m_context;
  const tandem_device_info &m_info;
  owned<cl_program> m_program;
  owned<cl_kernel> m_kernel;
  uint64_t m_max_group_size;
  uint64_t m_static_bytes;
  mutable std::mutex m_launching; // arguments are state of the kernel
  mutable std::vector<uint64_t> m_padded_object;
};

} // namespace tandem::driver::opencl
