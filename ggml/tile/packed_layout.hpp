// The order in which matmuls want a weight matrix's bits. It takes the same bytes as ggml's.
#pragma once

#include "format/element_type.hpp"
#include "tile/stream.hpp"

#include <cstdint>

namespace tandem::ggml::tuned {

/// `rows` contiguous rows of `k` weights, aligned to 16 bytes. A stack of matrices counts as
/// one with all their rows.
struct weight_matrix {
  void *data = nullptr;
  element_type type = element_type::f32;
  std::int64_t rows = 0;
  std::int64_t k = 0;
  const std::uint32_t *grid = nullptr; ///< As in a `tensor_view`.
  /// With more, the rows are a convolution's filters, whose packed layout is that of filters.hpp.
  std::int64_t taps = 1;
};

/// Does not read `data`.
bool can_pack(const weight_matrix &matrix);

/// Whether f16 holds the weights without overflow, and without losing most of them to underflow.
/// They are in ggml's layout. It waits.
bool suits_f16(sycl::queue &queue, const weight_matrix &matrix);

/// Both rewrite the matrix in place and wait for that, so neither can be recorded. They borrow a
/// few megabytes of device memory, or else go through the host's.
void pack_weights(sycl::queue &queue, const weight_matrix &matrix);
void unpack_weights(sycl::queue &queue, const weight_matrix &matrix);

/// Copies some of a packed matrix to the host, in ggml's layout. It takes no device memory, and
/// waits.
void read_unpacked(sycl::queue &queue, const weight_matrix &matrix, std::size_t offset, void *to,
                   std::size_t bytes);

} // namespace tandem::ggml::tuned
