// Attention that is planned with what surrounds it: on tensor cores, or for one token without.
#pragma once

#include "kernels/attention/generic.hpp"
#include "kernels/attention/visible_keys.hpp"
#include "program/head_prologue.hpp"
#include "tile/stream.hpp"

namespace tandem::ggml::tuned {

/// Masks' rows have room for a multiple of this many positions.
inline constexpr std::int64_t mask_row_multiple = 64;

/// The output overlaps nothing that is read.
struct attention {
  /// Keys and values may have any strides. A row that f16 cannot serve is computed in f32.
  generic_attention op;
  /// The op's mask as packed f16, in rows that are aligned to 16 bytes.
  tensor_view f16_mask = {};
  const key_range *visible = nullptr; ///< Optional; of the rows of that mask.
  head_prologue prologue = {};
  bool has_single_rows = false; ///< It needs neither tensor cores nor `f16_mask`.
};

/// These read sizes and strides, and of pointers only their alignment. `serves` does not look
/// at `f16_mask`.
bool serves(const attention &work, const device_facts &device);
bool takes_prologue(const attention &work, const device_facts &device);
bool uses_visible_keys(const attention &work, const device_facts &device);
std::int64_t scratch_bytes(const attention &work, const device_facts &device);

/// Only submits kernels, so it can be recorded. `scratch` is aligned to 256 bytes, and the next
/// step may use it again.
void enqueue(stream &stream, const attention &work, void *scratch);

} // namespace tandem::ggml::tuned
