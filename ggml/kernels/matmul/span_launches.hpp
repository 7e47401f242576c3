// The kernels that multiply weights in ggml's layout a span at a time, on any GPU.
#pragma once

#include "kernels/matmul/plain_part.hpp"
#include "tile/f16.hpp"
#include "tile/span.hpp"
#include "tile/stream.hpp"

namespace tandem::ggml::tuned {

inline constexpr std::uint32_t span_group_size = 256;

/// Where routes lie once they are sorted by expert. Those without an expert come last.
struct sorted_routes {
  std::uint32_t *starts; ///< For each expert, for those without one, and for the end.
  std::uint32_t *routes;
};

struct span_work {
  static constexpr int max_jobs = 4;

  struct job : plain_part {
    std::uint32_t halves;
    bool has_halves; ///< Whether a span has two scales.
  };

  job jobs[max_jobs];
  /// Groups are numbered through the rows of all jobs.
  std::uint32_t first_groups[max_jobs] = {matmul_set::absent, matmul_set::absent,
                                          matmul_set::absent, matmul_set::absent};
  std::uint32_t row_groups = 0;
  epilogue_rope rope;
  route_table routes;
  std::uint32_t tokens;
  std::uint32_t spans; ///< in a row
  std::uint8_t *rounded;

  [[nodiscard]] std::uint32_t job_index(std::uint32_t row_group) const {
    std::uint32_t index = 0;
#pragma unroll
    for (int i = 1; i < max_jobs; ++i)
      index += static_cast<std::uint32_t>(row_group >= first_groups[i]);
    return index;
  }
  [[nodiscard]] rounded_row input_of(std::uint32_t token) const {
    return {rounded, token / routes.per_input_row, spans};
  }
};

/// `rows` of the input, each after its norm.
void round_spans(sycl::queue &queue, const activations &input, std::uint32_t rows,
                 std::uint8_t *rounded);

/// Each row times a power of two, and after all rows the factors that undo that and the norm.
struct f16_rows {
  std::uint8_t *first;
  std::uint32_t rows;
  std::uint32_t octets; ///< in a row

  [[nodiscard]] f16x8 *row(std::uint32_t number) const {
    return reinterpret_cast<f16x8 *>(first) + std::uint64_t{number} * octets;
  }
  [[nodiscard]] float &back(std::uint32_t number) const {
    return reinterpret_cast<float *>(row(rows))[number];
  }
};

void convert_rows(sycl::queue &queue, const activations &input, const f16_rows &converted);

void sort_by_expert(sycl::queue &queue, const route_table &table, std::uint32_t count,
                    sorted_routes sorted);

/// A team of work-items multiplies an upper row and its lower one.
struct integer_matvec_shape {
  static constexpr std::uint32_t smallest_team = 8;
  static constexpr std::uint32_t largest_team = span_group_size / 4;
  static constexpr std::uint32_t most_halves = largest_team / smallest_team;
  static constexpr std::uint32_t most_tokens = 8;

  std::uint32_t team;
  std::uint32_t tokens; ///< That a group takes.

  [[nodiscard]] std::uint32_t group_halves() const { return largest_team / team; }
};

void integer_matvec(sycl::queue &queue, const span_work &work, integer_matvec_shape shape);

struct span_matmul_shape {
  static constexpr std::uint32_t group_halves = 16;
  static constexpr std::uint32_t fewest_columns = 32;
  static constexpr std::uint32_t most_columns = 128;

  std::uint32_t columns; ///< Tokens that a group takes at once.
  sorted_routes sorted;
};

void integer_matmul(sycl::queue &queue, const span_work &work, span_matmul_shape shape);

/// The most that the registers and the local memory of a group can hold.
std::uint32_t most_native_columns(const device_facts &device);
void native_matmul(const stream &stream, const span_work &work, span_matmul_shape shape,
                   const f16_rows &input);

} // namespace tandem::ggml::tuned
