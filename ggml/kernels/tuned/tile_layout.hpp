// The order in which projections want a weight matrix's bits. It takes the same bytes as ggml's.
#pragma once

#include "format/element_type.hpp"
#include "kernels/tuned/stream.hpp"

#include <cstdint>

namespace tandem::ggml::tuned {

/// `rows` contiguous rows of `depth` weights, aligned to 16 bytes. A stack of matrices counts as
/// one with all their rows.
struct weight_matrix {
  void *data = nullptr;
  element_type type = element_type::f32;
  std::int64_t rows = 0;
  std::int64_t depth = 0;
};

/// Does not read `data`.
bool can_tile(const weight_matrix &matrix);

/// Both rewrite the matrix in place and wait for that, so neither can be recorded. They borrow a
/// few megabytes of device memory, and throw sycl::exception before any change if there are none.
void pack_tiles(sycl::queue &queue, const weight_matrix &matrix);
void unpack_tiles(sycl::queue &queue, const weight_matrix &matrix);

} // namespace tandem::ggml::tuned
