// Where generic kernels are submitted.
//
// Each kernel has a plain description and an `enqueue` that submits it, and neither allocates nor
// waits, so that it can be recorded. Descriptions have no empty extent. Results are deterministic.
#pragma once

namespace sycl {
class queue;
}

namespace tandem::ggml {

namespace tuned {
struct device_facts;
}

struct launcher {
  sycl::queue &queue; ///< In order.
  /// A work-group runs on one core, so that sharing a row among more than a vector is a loss.
  bool is_serial;
  const tuned::device_facts *facts = nullptr; ///< Null where only the general kernels run.
};

} // namespace tandem::ggml
