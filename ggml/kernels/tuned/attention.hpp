// softmax(scale * queries * keys + mask) * values on tensor cores.
#pragma once

#include "format/element_type.hpp"
#include "kernels/tuned/stream.hpp"

#include <cstdint>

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

/// FLASH_ATTN_EXT with no ALiBi or soft cap. A query whose keys are all masked gives zeros.
/// The output overlaps nothing that is read.
struct attention {
  head_rows<const float> queries;
  cache_rows keys;
  cache_rows values;
  head_rows<float> output;
  /// Optional: a row of `key_count` halves for each query position, the same for all heads.
  const std::uint16_t *mask = nullptr;
  std::int64_t mask_position_stride = 0;
  std::int64_t mask_sequence_stride = 0;
  /// Optional: for each query head one more score, which has no value.
  const float *sinks = nullptr;

  int head_size = 0; ///< of keys and values alike
  std::int64_t query_count = 0;
  std::int64_t key_count = 0;
  std::int64_t query_heads = 0;
  std::int64_t key_heads = 0;
  std::int64_t sequences = 1;
  float scale = 1;
};

/// These two read sizes and strides, and of pointers only their alignment.
bool serves(const attention &work, const device_facts &device);
std::int64_t scratch_bytes(const attention &work, const device_facts &device);

/// Only submits kernels, so it can be recorded. `scratch` is aligned to 256 bytes, and the next
/// step may use it again.
void enqueue(stream &stream, const attention &work, void *scratch);

} // namespace tandem::ggml::tuned
