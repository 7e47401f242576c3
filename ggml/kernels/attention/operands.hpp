// Attention as its tuned kernels see it.
#pragma once

#include "kernels/attention/generic.hpp"
#include "program/divisor.hpp"

namespace tandem::ggml::tuned {

/// Rows of one head's size, contiguous. Strides are in elements.
template <class Element> struct head_rows {
  Element *data = nullptr;
  std::int64_t position_stride = 0;
  std::int64_t head_stride = 0;
  std::int64_t sequence_stride = 0;
};

/// Its strides are in bytes.
struct cache_rows : head_rows<const std::uint8_t> {
  element_type type = element_type::f16; ///< or q8_0 or q4_0
};

struct attention_operands {
  head_rows<const float> queries;
  cache_rows keys;
  cache_rows values;
  head_rows<float> output;
  head_rows<const std::uint16_t> mask; ///< optional
  const float *sinks = nullptr;

  int head_size = 0; ///< of queries and keys
  int value_size = 0;
  std::int64_t query_count = 0;
  std::int64_t key_count = 0;
  divisor key_heads;
  divisor sharers; ///< the query heads of each
  std::int64_t sequences = 1;
  float scale = 1;

  /// Beyond this, the rounding of scores or of the mask shows in the result.
  float largest_trusted_score = 0;
  /// The values come from a type that holds smaller numbers than f16.
  bool may_underflow = false;
  generic_attention op;

  /// The queries that meet one head of the cache.
  [[nodiscard]] std::int64_t head_row_count() const { return sharers.value() * query_count; }
};

} // namespace tandem::ggml::tuned
