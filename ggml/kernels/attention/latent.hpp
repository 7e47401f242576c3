// Decode attention on a latent cache, whose values are the first elements of its long keys. Many
// heads share it, so a group reads each key once for 32 rows. A second kernel joins the groups.
#pragma once

#include "kernels/attention/decode_softmax.hpp"

namespace tandem::ggml::tuned {

struct latent_shape {
  static constexpr std::uint32_t sub_groups = decode_shape::sub_groups;
  /// A sub-group takes one slice of the values for `decode_shape::rows` rows.
  static constexpr std::uint32_t slice = 256, slices = 2;
  static constexpr std::uint32_t rows = sub_groups / slices * decode_shape::rows;
  static constexpr std::uint32_t longest_head = 576;

  static constexpr std::uint32_t stages = 3;
  static constexpr std::uint32_t pitch = row_pitch(longest_head);
  static constexpr std::uint32_t stage_bytes = decode_shape::keys * pitch;
  /// The queries follow the stages.
  static constexpr std::uint32_t local_bytes = stages * stage_bytes + rows * pitch;

  /// A group's results are [sub-group][row].
  static constexpr std::uint32_t row_floats = decode_shape::partial_floats(slice);
  static constexpr std::uint32_t group_floats = sub_groups * decode_shape::rows * row_floats;
};

} // namespace tandem::ggml::tuned
