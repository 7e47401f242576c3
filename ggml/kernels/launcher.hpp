// Where generic kernels are submitted.
//
// Each kernel has a plain description and an `enqueue` that submits it, and neither allocates nor
// waits, so that it can be recorded. Descriptions have no empty extent. Results are deterministic.
#pragma once

namespace sycl {
class queue;
}

namespace tandem::ggml {

struct launcher {
  sycl::queue &queue; ///< In order.
  /// A work-group runs on one core, so that sharing a row among more than a vector is a loss.
  bool is_serial;
  unsigned matrix_lanes = 0; ///< As in `device_facts`.
};

} // namespace tandem::ggml
