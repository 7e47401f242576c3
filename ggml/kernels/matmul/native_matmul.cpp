// A matmul of many tokens in f16, on the matrix units of any vendor.
//
// Two spans at a time pass through local memory, and each work-item converts one span of a row. The
// sums leave through the same memory, a few tokens at a time.
#include "kernels/matmul/epilogue_loader.hpp"
#include "kernels/matmul/span_blocks.hpp"
#include "tile/addressable.hpp"
#include "tile/f16_span.hpp"
#include "tile/group_product.hpp"
#include "tile/range_scale.hpp"

namespace tandem::ggml::tuned {
namespace {

constexpr std::uint32_t group_halves = span_matmul_shape::group_halves;
constexpr std::uint32_t group_rows = group_halves * half_rows;
constexpr std::uint32_t stage_spans = product_depth / span_length;
constexpr std::uint32_t band = span_matmul_shape::fewest_columns;
static_assert(group_rows * stage_spans == product_group_size &&
              band * product_octets == product_group_size && span_group_size == product_group_size);

// Nearly all weights have their rows' bounds in this range once they have this factor.
constexpr float usual_factor = 0x1p10F;
constexpr float least_bound = 0x1p-4F, greatest_bound = 65504;

constexpr std::uint32_t most_columns_with(std::uint32_t lanes) {
  return span_matmul_shape::most_columns / (lanes == 8 ? 2 : 1);
}

/// Each row's factor back, the weights and the tokens.
constexpr std::uint32_t local_octets(std::uint32_t columns) {
  return group_rows / 4 + (group_rows + columns) * sizeof(operand_row) / sizeof(f16x8);
}

template <std::uint32_t Lanes> struct native_matmul_kernel : span_blocks {
  f16_rows input;
  sycl::local_accessor<f16x8> local;

  [[sycl::reqd_work_group_size(product_group_size)]] TANDEM_PRODUCT_KERNEL(Lanes) void
  operator()(sycl::nd_item<1> item) const {
    specialize();
    ext::specialize_on(local);
    indexable<span_group_size>(*this, item).run(item);
  }

  void run(sycl::nd_item<1> item) const {
    for_each(item, most_columns, [&](const span_block &mine) {
      const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
      const bool is_f16 = has_type(mine.job, element_type::f16);
      float factor = is_f16 ? 1 : usual_factor, back = is_f16 ? 1 : 1 / usual_factor;
      product sums(item.get_sub_group());
      // A group with a row that is too large or too small starts again, now that it knows.
#pragma nounroll
      for (bool is_first = true; has_weights(mine); is_first = false) {
        float bound = multiply(item, mine, factor, sums);
        bound = sycl::fmax(bound, sycl::permute_group_by_xor(item.get_sub_group(), bound, 1));
        const bool misfits =
            bound != 0 && (bound * factor < least_bound || bound * factor > greatest_bound);
        if (!is_first || !sycl::any_of_group(item.get_group(), misfits))
          break;
        if (misfits) {
          const range_scale fitting(bound);
          factor = fitting.into_f16;
          back = fitting.back;
        }
        sums = product(item.get_sub_group());
      }
      item.barrier(sycl::access::fence_space::local_space);
      if (id % stage_spans == 0)
        backs()[id / stage_spans / 4].at[id / stage_spans % 4] = back;
      finish(item, mine, sums);
    });
  }

private:
  static constexpr std::uint32_t most_columns = most_columns_with(Lanes);
  static constexpr std::uint32_t bands = most_columns / band;
  using product = group_product<Lanes, most_columns, group_rows>;

  [[nodiscard]] float4 *backs() const { return reinterpret_cast<float4 *>(&local[0]); }
  [[nodiscard]] operand_row *weights() const {
    return reinterpret_cast<operand_row *>(&local[group_rows / 4]);
  }
  [[nodiscard]] operand_row *tokens() const { return weights() + group_rows; }

  [[nodiscard]] std::uint32_t input_row_of(const span_block &mine, std::uint32_t column) const {
    return token_of(mine, std::min(column, mine.columns - 1)) / work.routes.per_input_row;
  }

  /// Returns a bound on the weights that this work-item has converted.
  float multiply(sycl::nd_item<1> item, const span_block &mine, float factor, product &sums) const {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint32_t line = id / stage_spans, own_span = id % stage_spans;
    const std::uint32_t column = id / product_octets, own_octet = id % product_octets;
    const std::uint8_t *const row = mine.row(line / half_rows, line % half_rows);
    std::uint32_t input_rows[bands];
#pragma unroll
    for (std::uint32_t i = 0; i < bands; ++i)
      input_rows[i] = input_row_of(mine, i * band + column);
    const auto span_from = [&](std::uint32_t first) {
      return std::min(first + own_span, work.spans - 1);
    };
    f16x8 activations[bands] = {};
    fetched_span fetched = fetch(mine.job, row, span_from(0));
    float bound = 0;
    f16_span converted;
    const auto prepare = [&](std::uint32_t first) {
      const std::uint32_t octet = std::min(first * span_octets + own_octet, input.octets - 1);
#pragma unroll
      for (std::uint32_t i = 0; i < bands; ++i)
        if (i * band < shape.columns)
          activations[i] = ext::load_read_only(input.row(input_rows[i]) + octet);
      converted = convert(mine.job, row, first + own_span, fetched, factor, bound);
    };
    // A stage is prepared beside the products of the one before, where the registers allow that.
    const std::uint32_t lead = fetches_ahead() ? stage_spans : 0;
    if (fetches_ahead()) {
      prepare(0);
      fetched = fetch(mine.job, row, span_from(lead));
    }
#pragma nounroll
    for (std::uint32_t first = 0; first < work.spans; first += stage_spans) {
      if (!fetches_ahead()) {
        std::fill_n(activations, bands, f16x8{});
        prepare(first);
      }
      item.barrier(sycl::access::fence_space::local_space);
#pragma unroll
      for (std::uint32_t i = 0; i < span_octets; ++i)
        weights()[line][own_span * span_octets + i] = converted[i];
#pragma unroll
      for (std::uint32_t i = 0; i < bands; ++i)
        if (i * band < shape.columns)
          tokens()[i * band + column][own_octet] = activations[i];
      item.barrier(sycl::access::fence_space::local_space);
      if (fetches_ahead())
        prepare(first + lead);
      fetched = fetch(mine.job, row, span_from(first + lead + stage_spans));
      if (shape.columns == band)
        sums.template add_whole<band>(tokens(), weights());
      else if (bands == 2 || shape.columns == 2 * band)
        sums.template add_whole<2 * band>(tokens(), weights());
      else
        sums.add_whole(tokens(), weights());
    }
    return bound;
  }

  [[nodiscard]] bool has_type(const span_work::job &job, element_type type) const {
    return work.may_have(type) && work.type_of(job) == type;
  }
  [[nodiscard]] bool has_floats(const span_work::job &job) const {
    return has_type(job, element_type::f16) || has_type(job, element_type::bf16);
  }

  [[nodiscard]] fetched_span fetch(const span_work::job &job, const std::uint8_t *row,
                                   std::uint32_t span) const {
    return fetches_ahead() && has_floats(job) ? fetch_floats(row, span)
                                              : work.fetch(job, row, span);
  }

  static fetched_span fetch_floats(const std::uint8_t *row, std::uint32_t span) {
    fetched_span found{};
    word_run<span_length / 2, sizeof(f16x8)>(row + span * sizeof(f16_span)).fetch(found.data());
    return found;
  }

  /// A span past the row's end gives zeros.
  [[nodiscard]] f16_span convert(const span_work::job &job, const std::uint8_t *row,
                                 std::uint32_t span, const fetched_span &fetched, float factor,
                                 float &bound) const {
    const bool exists = span < work.spans;
    if (!has_floats(job))
      return to_f16(work.decode(job, row, std::min(span, work.spans - 1), fetched),
                    exists ? factor : 0, bound);
    if (!exists)
      return {};
    return from_halves(has_type(job, element_type::bf16),
                       (fetches_ahead() ? fetched : fetch_floats(row, span)).data(), factor, bound);
  }

  void finish(sycl::nd_item<1> item, const span_block &mine, product &sums) const {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    auto *const staged = reinterpret_cast<product::sum_row *>(weights());
    const std::uint32_t quad = id % group_halves * 2, half = mine.first_half + id % group_halves;
    epilogue_loader loader(mine.job.part, work.rope, half / 2, half % 2);
#pragma nounroll
    for (std::uint32_t first = 0; first < mine.columns; first += band) {
      sums.template move_out<band>(staged, shape.columns);
      item.barrier(sycl::access::fence_space::local_space);
      const std::uint32_t count =
          half < mine.job.halves ? std::min(mine.columns - first, +band) : 0;
#pragma nounroll
      for (std::uint32_t column = id / group_halves; column < count;
           column += product_group_size / group_halves) {
        const std::uint32_t token = token_of(mine, first + column);
        const float back = has_weights(mine) ? input.back(token / work.routes.per_input_row) : 0;
        row_sums own{restored(staged[column][quad], backs()[quad], back),
                     restored(staged[column][quad + 1], backs()[quad + 1], back)};
        loader.operands_of(token, has_weights(mine) ? mine.expert : no_expert).finish(own, 1);
      }
      item.barrier(sycl::access::fence_space::local_space);
    }
  }

  /// A large factor may make up for a small one, so they meet first.
  static float4 restored(float4 sums, const float4 &of_rows, float of_token) {
#pragma unroll
    for (int i = 0; i < 4; ++i)
      sums.at[i] *= of_rows.at[i] * of_token;
    return sums;
  }
};

} // namespace

std::uint32_t most_native_columns(const device_facts &device) {
  constexpr std::uint32_t group_algorithm_bytes = 1 << 10;
  const std::uint32_t most = most_columns_with(device.matrix_lanes);
  const bool fits = std::cmp_less_equal(local_octets(most) * sizeof(f16x8) + group_algorithm_bytes,
                                        device.local_memory_bytes);
  return fits ? most : most / 2;
}

void native_matmul(const stream &stream, const span_work &work, span_matmul_shape shape,
                   const f16_rows &input) {
  const span_blocks blocks(work, shape);
  stream.queue().submit([&](sycl::handler &handler) {
    visit_lanes(stream.facts().matrix_lanes, [&]<std::uint32_t Lanes>() {
      handler.parallel_for(
          blocks.range(),
          native_matmul_kernel<Lanes>{blocks, input, {local_octets(shape.columns), handler}});
    });
  });
}

} // namespace tandem::ggml::tuned
