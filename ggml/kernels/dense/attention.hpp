// softmax(scale * queries * keys) * values, with no mask, for any number of keys.
#pragma once

#include "kernels/dense/float_matrix.hpp"
#include "kernels/tuned/stream.hpp"

namespace tandem::ggml::dense {

/// A matrix for each head, with a row for each position.
struct heads {
  float_matrix first;
  std::int64_t count = 1;
  std::int64_t stride = 0;

  [[nodiscard]] bool has_quads() const { return first.has_quads() && stride % 4 == 0; }
};

/// All heads have one size, and consecutive query heads share keys and values.
struct attention {
  heads queries, keys, values; ///< have quads
  float *output = nullptr;     ///< [query][head][size]; overlaps nothing that is read
  float scale = 1;
};

bool attends(std::int64_t head_size, const tuned::device_facts &device);
std::int64_t scratch_bytes(const attention &work, const tuned::device_facts &device);
void enqueue(tuned::stream &stream, const attention &work, void *scratch);

} // namespace tandem::ggml::dense
