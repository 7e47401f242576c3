// An integer matmul of many tokens.
//
// A group takes 128 rows and up to as many tokens, and a work-item half a block pair and every
// sixteenth token. Both pass through local memory two spans at a time, of which each work-item
// brings one of a row and one of a token. With routes, a group takes all those of one expert.
#include "kernels/matmul/epilogue_loader.hpp"
#include "kernels/matmul/integer_launches.hpp"
#include "tile/element_access.hpp"
#include "tile/span_reader.hpp"

namespace tandem::ggml::tuned {
namespace {

constexpr std::uint32_t side = integer_matmul_shape::most_columns;
constexpr std::uint32_t pitch = integer_matmul_shape::group_halves;
constexpr std::uint32_t stage_spans = integer_group_size / side;
constexpr std::uint32_t own_columns = side / pitch;
static_assert(pitch * half_rows == side && pitch * pitch == integer_group_size);

/// Spans of `side` rows or tokens, in planes of 16 bytes.
template <class Span> class local_spans {
public:
  static constexpr std::uint32_t planes = sizeof(Span) / sizeof(half_span);
  /// The padding sends a line's two spans to different banks.
  static constexpr std::uint32_t span_size = planes * side + 4;
  static constexpr std::uint32_t size = stage_spans * span_size;

  explicit local_spans(half_span *first) : m_first(first) {}

  [[nodiscard]] Span load(std::uint32_t span, std::uint32_t line) const {
    pieces found;
#pragma unroll
    for (std::uint32_t i = 0; i < planes; ++i)
      found[i] = m_first[span * span_size + i * side + line];
    return __builtin_bit_cast(Span, found);
  }

  void store(std::uint32_t span, std::uint32_t line, const Span &value) const {
    const auto found = __builtin_bit_cast(pieces, value);
#pragma unroll
    for (std::uint32_t i = 0; i < planes; ++i)
      m_first[span * span_size + i * side + line] = found[i];
  }

private:
  using pieces = std::array<half_span, planes>;

  half_span *m_first;
};

struct integer_matmul_kernel {
  static constexpr std::uint32_t local_size =
      local_spans<weight_span>::size + local_spans<rounded_span>::size;

  integer_work work;
  integer_matmul_shape shape;
  divisor segments; ///< Experts, or runs of tokens.
  sycl::local_accessor<half_span> local;

  [[sycl::reqd_work_group_size(integer_group_size)]] TANDEM_GROUPS_PER_UNIT(2) void
  operator()(sycl::nd_item<1> item) const {
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const std::uint32_t segment = group % segments, which = work.job_index(group / segments);
    const bool is_routed = work.routes.exists();
    const std::uint32_t end = is_routed ? shape.sorted.starts[segment + 1]
                                        : std::min((segment + 1) * shape.columns, work.tokens);
    tile mine{work.jobs[which], (group / segments - work.first_groups[which]) * pitch,
              is_routed ? segment : 0,
              is_routed ? shape.sorted.starts[segment] : segment * shape.columns, 0};
#pragma nounroll
    for (; mine.first_column < end; mine.first_column += shape.columns) {
      mine.columns = std::min(end - mine.first_column, shape.columns);
      row_sums sums[own_columns] = {};
      if (mine.expert < work.routes.experts)
        multiply(item, mine, sums);
      finish(item, mine, sums);
    }
  }

private:
  struct tile {
    const integer_work::job &job;
    std::uint32_t first_half;
    std::uint32_t expert;
    std::uint32_t first_column;
    std::uint32_t columns;
  };

  [[nodiscard]] local_spans<weight_span> weights() const {
    return local_spans<weight_span>(&local[0]);
  }
  [[nodiscard]] local_spans<rounded_span> inputs() const {
    return local_spans<rounded_span>(&local[local_spans<weight_span>::size]);
  }

  [[nodiscard]] std::uint32_t token_of(const tile &mine, std::uint32_t column) const {
    const std::uint32_t place = mine.first_column + column;
    return work.routes.exists() ? shape.sorted.routes[place] : place;
  }

  void multiply(sycl::nd_item<1> item, const tile &mine, row_sums (&sums)[own_columns]) const {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint32_t line = id / stage_spans, own_span = id % stage_spans;
    const std::uint8_t *const row =
        mine.job.row(std::min(mine.first_half + line % pitch, mine.job.halves - 1), line / pitch) +
        mine.expert * mine.job.part.expert_bytes;
    const rounded_row input = work.input_of(token_of(mine, std::min(line, mine.columns - 1)));
#pragma nounroll
    for (std::uint32_t first = 0; first < work.spans; first += stage_spans) {
      const std::uint32_t span = std::min(first + own_span, work.spans - 1);
      const rounded_span rounded = input.load(span);
      weight_span read{};
      visit_format_of(
          mine.job.weights,
          [&]<class Format>(const Format &format) {
            read = span_reader<Format>(format, row, span).read();
          },
          span_formats{});
      sycl::group_barrier(item.get_group());
      weights().store(own_span, line, read);
      inputs().store(own_span, line, rounded);
      sycl::group_barrier(item.get_group());
#pragma nounroll
      for (std::uint32_t i = 0; i < std::min(work.spans - first, +stage_spans); ++i) {
        if (mine.job.has_halves)
          multiply_span<true>(id, i, mine.columns, sums);
        else
          multiply_span<false>(id, i, mine.columns, sums);
      }
    }
  }

  template <bool HasHalves>
  void multiply_span(std::uint32_t id, std::uint32_t span, std::uint32_t columns,
                     row_sums (&sums)[own_columns]) const {
#pragma unroll
    for (std::uint32_t first_row = 0; first_row < half_rows; first_row += 4) {
      weight_span rows[4];
#pragma unroll
      for (std::uint32_t i = 0; i < 4; ++i)
        rows[i] = weights().load(span, (first_row + i) * pitch + id % pitch);
#pragma unroll
      for (std::uint32_t column = 0; column < own_columns; ++column) {
        if (column * pitch % shape.fewest_columns == 0 && column * pitch >= columns)
          break;
        const rounded_span input = inputs().load(span, column * pitch + id / pitch);
        float4 &own = first_row == 0 ? sums[column].upper : sums[column].lower;
#pragma unroll
        for (std::uint32_t i = 0; i < 4; ++i)
          add_product<HasHalves, true>(rows[i], input, own.at[i]);
      }
    }
  }

  void finish(sycl::nd_item<1> item, const tile &mine, row_sums (&sums)[own_columns]) const {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint32_t half = mine.first_half + id % pitch;
    if (half >= mine.job.halves)
      return;
    epilogue_loader loader(mine.job.part, work.rope, half / 2, half % 2);
    // An epilogue is long, so all columns pass through one copy of it.
#pragma nounroll
    for (std::uint32_t column = id / pitch; column < mine.columns; column += pitch) {
      loader
          .operands_of(token_of(mine, column),
                       mine.expert < work.routes.experts ? mine.expert : no_expert)
          .finish(sums[0], 1);
#pragma unroll
      for (std::uint32_t i = 1; i < own_columns; ++i)
        sums[i - 1] = sums[i];
    }
  }
};

} // namespace

void integer_matmul(sycl::queue &queue, const integer_work &work, integer_matmul_shape shape) {
  using kernel = integer_matmul_kernel;
  const std::uint32_t segments =
      work.routes.exists() ? work.routes.experts + 1 : divide_up(work.tokens, shape.columns);
  const std::size_t groups = std::size_t{work.row_groups} * segments;
  queue.submit([&](sycl::handler &handler) {
    handler.parallel_for(sycl::nd_range<1>(groups * integer_group_size, integer_group_size),
                         kernel{work, shape, divisor(segments),
                                sycl::local_accessor<half_span>(kernel::local_size, handler)});
  });
}

} // namespace tandem::ggml::tuned
