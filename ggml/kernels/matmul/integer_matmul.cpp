// An integer matmul of many tokens.
//
// A work-item takes half a block pair and every sixteenth token. Both pass through local memory two
// spans at a time, of which each work-item brings one of a row and one of a token.
#include "kernels/matmul/epilogue_loader.hpp"
#include "kernels/matmul/span_blocks.hpp"
#include "tile/addressable.hpp"

namespace tandem::ggml::tuned {
namespace {

constexpr std::uint32_t side = span_matmul_shape::most_columns;
constexpr std::uint32_t pitch = span_matmul_shape::group_halves;
constexpr std::uint32_t stage_spans = span_group_size / side;
constexpr std::uint32_t own_columns = side / pitch;
static_assert(pitch * half_rows == side && pitch * pitch == span_group_size);

/// Intel's GPUs have registers for half as many sums.
std::uint32_t most_columns() {
  return ext::this_target() == ext::code_target::spirv ? side / 2 : side;
}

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

struct integer_matmul_kernel : span_blocks {
  static constexpr std::uint32_t local_size =
      local_spans<weight_span>::size + local_spans<rounded_span>::size;

  sycl::local_accessor<half_span> local;

  [[sycl::reqd_work_group_size(span_group_size)]] TANDEM_GROUPS_PER_UNIT(2) void
  operator()(sycl::nd_item<1> item) const {
    specialize();
    ext::specialize_on(local);
    indexable<span_group_size>(*this, item).run(item);
  }

  void run(sycl::nd_item<1> item) const {
    for_each(item, most_columns(), [&](const span_block &mine) {
      row_sums sums[own_columns] = {};
      if (has_weights(mine))
        multiply(item, mine, sums);
      finish(item, mine, sums);
    });
  }

private:
  [[nodiscard]] local_spans<weight_span> weights() const {
    return local_spans<weight_span>(&local[0]);
  }
  [[nodiscard]] local_spans<rounded_span> inputs() const {
    return local_spans<rounded_span>(&local[local_spans<weight_span>::size]);
  }

  void multiply(sycl::nd_item<1> item, const span_block &mine,
                row_sums (&sums)[own_columns]) const {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint32_t line = id / stage_spans, own_span = id % stage_spans;
    const std::uint8_t *const row = mine.row(line % pitch, line / pitch);
    const rounded_row input = work.input_of(token_of(mine, std::min(line, mine.columns - 1)));
    const auto span_from = [&](std::uint32_t first) {
      return std::min(first + own_span, work.spans - 1);
    };
    rounded_span rounded = input.load(span_from(0));
    fetched_span fetched = work.fetch(mine.job, row, span_from(0));
#pragma nounroll
    for (std::uint32_t first = 0; first < work.spans; first += stage_spans) {
      if (!fetches_ahead())
        rounded = input.load(span_from(first));
      const weight_span read = work.decode(mine.job, row, span_from(first), fetched);
      item.barrier(sycl::access::fence_space::local_space);
      weights().store(own_span, line, read);
      inputs().store(own_span, line, rounded);
      item.barrier(sycl::access::fence_space::local_space);
      rounded = input.load(span_from(first + stage_spans));
      fetched = work.fetch(mine.job, row, span_from(first + stage_spans));
#pragma nounroll
      for (std::uint32_t i = 0; i < std::min(work.spans - first, +stage_spans); ++i) {
        if (mine.job.has_halves)
          multiply_span<true>(id, i, columns_to_multiply(mine), sums);
        else
          multiply_span<false>(id, i, columns_to_multiply(mine), sums);
      }
    }
  }

  // A loop over both would be too long to unroll for some targets, and keep the sums in memory.
  template <bool HasHalves>
  void multiply_span(std::uint32_t id, std::uint32_t span, std::uint32_t columns,
                     row_sums (&sums)[own_columns]) const {
    multiply_rows<HasHalves, /*IsUpper=*/true>(id, span, columns, sums);
    multiply_rows<HasHalves, /*IsUpper=*/false>(id, span, columns, sums);
  }

  template <bool HasHalves, bool IsUpper>
  void multiply_rows(std::uint32_t id, std::uint32_t span, std::uint32_t columns,
                     row_sums (&sums)[own_columns]) const {
    weight_span rows[4];
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i)
      rows[i] = weights().load(span, ((IsUpper ? 0 : 4) + i) * pitch + id % pitch);
#pragma unroll
    for (std::uint32_t column = 0; column < own_columns; ++column) {
      if (column * pitch % shape.fewest_columns == 0 &&
          column * pitch >= std::min({columns, shape.columns, most_columns()}))
        break;
      const rounded_span input = inputs().load(span, column * pitch + id / pitch);
      float4 &own = IsUpper ? sums[column].upper : sums[column].lower;
#pragma unroll
      for (std::uint32_t i = 0; i < 4; ++i)
        add_product<HasHalves, true>(rows[i], input, own.at[i]);
    }
  }

  void finish(sycl::nd_item<1> item, const span_block &mine, row_sums (&sums)[own_columns]) const {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint32_t half = mine.first_half + id % pitch;
    if (half >= mine.job.halves)
      return;
    epilogue_loader loader(mine.job.part, work.rope, half / 2, half % 2);
    // An epilogue is long, so all columns pass through one copy of it.
#pragma nounroll
    for (std::uint32_t column = id / pitch; column < mine.columns; column += pitch) {
      loader.operands_of(token_of(mine, column), has_weights(mine) ? mine.expert : no_expert)
          .finish(sums[0], 1);
#pragma unroll
      for (std::uint32_t i = 1; i < own_columns; ++i)
        if (i * pitch < most_columns())
          sums[i - 1] = sums[i];
    }
  }
};

} // namespace

void integer_matmul(sycl::queue &queue, const span_work &work, span_matmul_shape shape) {
  using kernel = integer_matmul_kernel;
  const span_blocks blocks(work, shape);
  queue.submit([&](sycl::handler &handler) {
    handler.parallel_for(blocks.range(), kernel{blocks, {kernel::local_size, handler}});
  });
}

} // namespace tandem::ggml::tuned
