// Chooses attention's kernel and launch shape from its sizes and the device's.
#pragma once

#include "kernels/attention/operands.hpp"
#include "kernels/attention/visible_keys.hpp"
#include "program/head_prologue.hpp"
#include "tile/stream.hpp"

namespace tandem::ggml::tuned {

struct attention_launch {
  bool is_prefill = false;
  bool is_latent = false;
  bool is_wide = false;      ///< It takes the prefill kernel that serves every form.
  bool holds_queries = true; ///< That kernel has them in local memory.
  bool is_halved = false;    ///< It takes the one that serves every form of long values.
  bool is_quantised = false; ///< Otherwise it needs a cache of f16.
  std::uint32_t stretch = 0; ///< The elements of a key that the other kernels have room for.
  std::uint32_t slice = 0;   ///< The values that a group takes.
  std::uint32_t slices = 1;
  std::uint32_t heads = 0; ///< of keys, through all sequences
  std::uint32_t row_blocks = 0;
  std::uint32_t splits = 1;
  std::uint32_t split_keys = 0;
  std::int64_t local_bytes = 0;
  std::int64_t scratch_bytes = 0;
  std::int64_t queries_at = 0; ///< in the scratch memory, unless the kernel holds them

  [[nodiscard]] std::size_t groups() const {
    return std::size_t{heads} * row_blocks * slices * splits;
  }
};

attention_launch choose_launch(const attention_operands &work, bool may_be_quantised,
                               const device_facts &device);

void launch_decode(stream &stream, const attention_operands &work, const head_prologue &prologue,
                   const attention_launch &shape, float *scratch);
void launch_latent(stream &stream, const attention_operands &work, const attention_launch &shape,
                   float *scratch);
void launch_prefill(stream &stream, const attention_operands &work,
                    const head_rows<const key_range> &visible, const attention_launch &shape,
                    float *scratch);

} // namespace tandem::ggml::tuned
