// Matmuls of eight columns that a sub-group does alone, with f16 rows in its own local memory.
#pragma once

#include "tile/fragments.hpp"

namespace tandem::ggml::tuned {

inline constexpr std::uint32_t narrow_columns = 8;
using narrow_accumulator = accumulator<narrow_columns>;

/// K is taken in steps of this.
inline constexpr std::uint32_t narrow_step = 32;

/// In bytes, for rows of a multiple of 64 elements. Eight rows then meet in no bank.
constexpr std::uint32_t row_pitch(std::uint32_t elements) { return 2 * elements + 16; }

/// Adds `fragment_rows` rows of K elements times eight columns, as far as K is `used`.
template <std::uint32_t K>
void multiply_rows(const std::uint8_t *rows, const std::uint8_t *columns,
                   std::uint32_t column_pitch, std::uint32_t used, std::uint32_t lane,
                   narrow_accumulator &sums) {
  const std::uint8_t *const row = rows + lane % 16 * row_pitch(K) + lane / 16 * 16;
  const std::uint8_t *const column = columns + lane % 8 * column_pitch + lane / 8 * 16;
  ext::sum_tile other{}; // which halves the chain of waits
  const auto take = [&](std::uint32_t first) {
    ext::left_tile a[2];
    f16x2 b[4];
    ext::load_blocks(a[0].block, row + 2 * first);
    ext::load_blocks(a[1].block, row + 2 * first + narrow_step);
    ext::load_blocks(b, column + 2 * first);
    ext::multiply_add(sums.atoms[0], a[0], {{b[0], b[1]}});
    ext::multiply_add(other, a[1], {{b[2], b[3]}});
  };
  if (used >= K) {
#pragma unroll
    for (std::uint32_t first = 0; first < K; first += narrow_step)
      take(first);
  } else {
#pragma nounroll
    for (std::uint32_t first = 0; first < used; first += narrow_step)
      take(first);
  }
#pragma unroll
  for (std::uint32_t i = 0; i < 4; ++i)
    sums.atoms[0].element[i] += other.element[i];
}

/// M x 8. A lane's own columns are those of a `narrow_accumulator`.
template <std::uint32_t M> class tall_accumulator {
public:
  void scale_column(std::uint32_t own, float factor) {
#pragma unroll
    for (narrow_accumulator &part : m_parts) {
      part.at(0, own) *= factor;
      part.at(1, own) *= factor;
    }
  }

  /// Adds the transpose of `fragment_rows` rows of M elements times `b`.
  template <std::uint32_t Pitch>
  void add(const std::uint8_t *rows, const narrow_accumulator &b, std::uint32_t lane) {
    const ext::right_tile right{{ext::transpose(ext::pack_halves(b.at(0, 0), b.at(0, 1))),
                                 ext::transpose(ext::pack_halves(b.at(1, 0), b.at(1, 1)))}};
    const std::uint8_t *const row = rows + (lane % 8 + lane / 16 * 8) * Pitch + lane / 8 % 2 * 16;
#pragma unroll
    for (std::uint32_t i = 0; i < parts; ++i) {
      ext::left_tile left;
      ext::load_transposed_blocks(left.block, row + 2 * fragment_rows * i);
      ext::multiply_add(m_parts[i].atoms[0], left, right);
    }
  }

  void store_transposed(float *first, std::uint32_t pitch, std::uint32_t lane) const {
#pragma unroll
    for (std::uint32_t i = 0; i < parts; ++i)
      m_parts[i].store_transposed(first + fragment_rows * i, pitch, lane);
  }

private:
  static constexpr std::uint32_t parts = M / fragment_rows;

  narrow_accumulator m_parts[parts];
};

} // namespace tandem::ggml::tuned
