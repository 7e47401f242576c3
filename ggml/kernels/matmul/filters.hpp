// Filters as the weights of an `f16_matmul`: each holds all channels of one tap, then of the next.
#pragma once

#include "format/tensor_view.hpp"
#include "tile/packed_layout.hpp"

namespace tandem::ggml::tuned {

/// Writes a copy.
struct filter_pass {
  tensor_view input; ///< [channel and tap, filter], with packed rows; quantised only with one tap
  std::int64_t channels = 0;
  std::int64_t taps = 1;
  std::uint16_t *output = nullptr; ///< [filter][tap][padded_k(channels)]
  /// Unless the input is f16, each filter is divided by a power of two that makes it fit, which
  /// goes here.
  float *scales = nullptr;
};

void enqueue(stream &stream, const filter_pass &work, void *scratch);
/// The form that `enqueue` takes for a quantised input.
void unpack_rows(stream &stream, const filter_pass &work);

/// Whether the filters can take that order where they lie.
bool can_pack_filters(const weight_matrix &filters, const device_facts &device);
/// These need no device memory, and do not wait.
void pack_filters(sycl::queue &queue, const weight_matrix &filters);
void unpack_filters(sycl::queue &queue, const weight_matrix &filters);

} // namespace tandem::ggml::tuned
