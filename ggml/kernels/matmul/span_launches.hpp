// The kernels that multiply weights in ggml's layout a span at a time, on any GPU.
#pragma once

#include "kernels/matmul/plain_part.hpp"
#include "program/top_k.hpp"
#include "tile/element_access.hpp"
#include "tile/f16.hpp"
#include "tile/fetch_ahead.hpp"
#include "tile/span_reader.hpp"
#include "tile/stream.hpp"

#include <sycl/ext/tandem/specialize.hpp>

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

  /// Groups are numbered through the rows of all jobs.
  std::uint32_t first_groups[max_jobs] = {matmul_set::absent, matmul_set::absent,
                                          matmul_set::absent, matmul_set::absent};
  std::uint32_t row_groups = 0;
  std::uint32_t job_count;
  std::uint64_t types; ///< A bit for that of each job.
  std::uint32_t first_type;
  std::uint32_t tokens;
  std::uint32_t spans; ///< in a row
  std::uint8_t *rounded;
  route_table routes;
  job jobs[max_jobs];
  epilogue_rope rope;

  void specialize() const { ext::specialize_on(job_count, types, first_type); }
  /// False only if no job has it. Where that is known early, its code can go.
  [[nodiscard]] bool may_have(element_type type) const {
    return ext::this_target() != ext::code_target::vulkan ||
           (types >> static_cast<int>(type) & 1) != 0;
  }
  [[nodiscard]] element_type type_of(const job &own) const {
    return types == std::uint64_t{1} << first_type ? static_cast<element_type>(first_type)
                                                   : own.weights.type;
  }
  /// Calls `visitor(format)` if the job's weights are quantised.
  template <class Visitor> void visit_format_of(const job &own, Visitor visitor) const {
    const tensor_view view{
        .type = type_of(own), .levels = own.weights.levels, .grid = own.weights.grid};
    ggml::visit_format_of(
        view,
        [&]<class Format>(const Format &format) {
          if (may_have(Format::type))
            visitor(format);
        },
        span_formats{});
  }
  /// Unless kernels fetch ahead, this is left to `decode`.
  [[nodiscard]] fetched_span fetch(const job &own, const std::uint8_t *row,
                                   std::uint32_t span) const {
    fetched_span found{};
    if (fetches_ahead())
      visit_format_of(own, [&]<class Format>(const Format &) {
        span_reader<Format>(row, span).fetch(found.data());
      });
    return found;
  }
  [[nodiscard]] weight_span decode(const job &own, const std::uint8_t *row, std::uint32_t span,
                                   fetched_span fetched) const {
    weight_span found{};
    visit_format_of(own, [&]<class Format>(const Format &format) {
      const span_reader<Format> reader(row, span);
      if (!fetches_ahead())
        reader.fetch(fetched.data());
      found = reader.decode(format, fetched.data());
    });
    return found;
  }

  [[nodiscard]] std::uint32_t job_index(std::uint32_t row_group) const {
    std::uint32_t index = 0;
#pragma unroll
    for (int i = 1; i < max_jobs; ++i)
      index += static_cast<std::uint32_t>(row_group >= first_groups[i]);
    return std::min(index, job_count - 1);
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

/// A team of work-items multiplies an upper row and its lower one. The teams of routes that are
/// summed are neighbours. After the teams come the work-items that run the epilogues.
struct integer_matvec_shape {
  static constexpr std::uint32_t team_step = 8; ///< The most spans in any block.
  static constexpr std::uint32_t fewest_items = 64, most_items = 1024;
  static constexpr std::uint32_t most_tokens = 8;
  static constexpr std::uint32_t item_step = 32;
  /// Of each span that a group rounds: the result, and the sum of the squares.
  static constexpr std::uint32_t span_bytes = sizeof(rounded_span) + sizeof(float);
  static constexpr std::uint32_t sum_bytes = 2 * sizeof(float); ///< for each token and work-item

  divisor team;
  std::uint32_t group_halves;
  /// 1 if each group rounds its one token into local memory, else 0.
  std::uint32_t rounds_input;
  std::uint32_t tokens; ///< That a group takes.
  divisor summed;       ///< The routes that make one result.
  std::uint32_t scores; ///< That each group ranks, to find its expert; or zero.

  /// Of two rows.
  [[nodiscard]] std::uint32_t row_workers() const { return summed.value() * team.value(); }
  [[nodiscard]] std::uint32_t workers() const {
    return half_rows / 2 * group_halves * row_workers();
  }
  [[nodiscard]] std::uint32_t first_finisher() const {
    return divide_up(workers(), +item_step) * item_step;
  }
  [[nodiscard]] std::uint32_t items() const {
    const std::uint32_t needed = std::max(first_finisher() + group_halves * tokens, scores);
    return divide_up(needed, +item_step) * item_step;
  }
};

void integer_matvec(sycl::queue &queue, const span_work &work, integer_matvec_shape shape,
                    const activations &input, const top_k &choice);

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
