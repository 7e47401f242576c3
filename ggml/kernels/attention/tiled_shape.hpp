// How tiled attention deals out its work. A row is one query of one head.
#pragma once

#include "kernels/attention/generic.hpp"
#include "kernels/generic/launch_shapes.hpp"

#include <numeric>

namespace tandem::ggml {

/// Whether its rows can be read so many elements of this type at a time.
inline bool has_vectors(const tensor_view &view, element_type type, int64_t elements) {
  const int64_t bits =
      reinterpret_cast<intptr_t>(view.data) | view.stride[1] | view.stride[2] | view.stride[3];
  return view.type == type && view.stride[0] == float_bytes(type) &&
         view.extent[0] % elements == 0 && bits % (view.stride[0] * elements) == 0;
}

struct tiled_shape {
  static constexpr int chunk_length = 128; ///< Also the size of a group.
  static constexpr int few_rows = 4;
  static constexpr int many_rows = 16;

  int key_quads;        ///< Fours of floats in a query.
  int value_quads;      ///< Likewise in a result.
  int64_t sharers;      ///< So many heads in a row read the same keys and values.
  int rows = many_rows; ///< Of a group.
  int parts = 1;        ///< Work-items that share out the positions for the same results.
  int64_t row_blocks = 0;
  int64_t slices = 0;
  int64_t slice_length = 0;
  bool has_f16_keys; ///< They can be read in vectors.
  bool has_f16_values;

  explicit tiled_shape(const generic_attention &op)
      : key_quads(static_cast<int>(pieces(op.keys.extent[0], 4))),
        value_quads(static_cast<int>(pieces(op.values.extent[0], 4))),
        sharers(std::gcd(op.queries.extent[2] / op.keys.extent[2],
                         op.queries.extent[2] / op.values.extent[2])),
        has_f16_keys(has_vectors(op.keys, element_type::f16, 8)),
        has_f16_values(has_vectors(op.values, element_type::f16, 4)) {
    // SYCL promises 32 KB, of which group algorithms take a little.
    constexpr int most_local_quads = (28 << 10) / 16;
    constexpr int64_t wanted_groups = 512, most_slices = 64;
    const index4 &asked = op.queries.extent;
    for (const int tried : {many_rows, few_rows, 1}) {
      rows = tried;
      parts = static_cast<int>(std::bit_floor<unsigned>(
          std::max(chunk_length / (row_quads() * std::max(value_quads, 1)), 1)));
      parts = std::min(parts, most_parts);
      if (local_quads() <= most_local_quads && (rows <= few_rows || 2 * asked[1] * sharers > rows))
        break;
    }
    row_blocks = pieces(asked[1] * sharers, rows);
    const int64_t chunks = std::max<int64_t>(pieces(op.positions(), chunk_length), 1);
    const int64_t wanted = pieces(wanted_groups, row_blocks * asked[2] / sharers * asked[3]);
    const int64_t slice_chunks = pieces(chunks, std::min(wanted, most_slices));
    slices = pieces(chunks, slice_chunks);
    slice_length = slice_chunks * chunk_length;
  }

  static constexpr int most_parts = 16;

  [[nodiscard]] int row_quads() const { return (rows + 3) / 4; }
  /// Shares, queries and results.
  [[nodiscard]] int local_quads() const {
    return row_quads() * chunk_length + rows * (key_quads + parts * value_quads);
  }

  // A task is [slice, block of rows, head of the cache, sequence].

  [[nodiscard]] uint8_t *head_of(const generic_attention &op, const tensor_view &cache,
                                 const index4 &task) const {
    const index4 &asked = op.queries.extent;
    return cache.address({0, 0, task[2] * sharers / (asked[2] / cache.extent[2]),
                          task[3] / (asked[3] / cache.extent[3])});
  }
  /// [0, query, head, sequence]
  [[nodiscard]] index4 place_of(int64_t row, const index4 &task) const {
    return {0, row / sharers, task[2] * sharers + row % sharers, task[3]};
  }
};

} // namespace tandem::ggml
