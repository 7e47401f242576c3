// Prepares the activations and the routes of a matmul by spans.
#include "kernels/matmul/input_octet.hpp"
#include "kernels/matmul/span_launches.hpp"
#include "tile/f16_span.hpp"
#include "tile/range_scale.hpp"

#include <sycl/sycl.hpp>

namespace tandem::ggml::tuned {
namespace {

constexpr std::uint32_t group_size = 128;

float4 load(const float *floats, std::uint32_t at) {
  return sycl::ext::tandem::load_read_only(reinterpret_cast<const float4 *>(floats + at));
}

/// Each work-item brings a part of the row's squares.
template <int Dimensions>
float norm_scale(sycl::nd_item<Dimensions> item, const activations &input, float squares) {
  return norm_scale(input, sycl::reduce_over_group(item.get_group(), squares, sycl::plus<float>()));
}

struct rounding_kernel {
  static constexpr std::uint32_t own_octets = 4;

  activations input;
  std::uint8_t *rounded;

  [[sycl::reqd_work_group_size(1, group_size)]] void operator()(sycl::nd_item<2> item) const {
    const auto token = static_cast<std::uint32_t>(item.get_group(0));
    const float *const row = input.data + token * input.stride;
    const auto first = static_cast<std::uint32_t>(item.get_group(1) * own_octets * group_size +
                                                  item.get_local_id(1));
    const input_octet octets[own_octets] = {{input, row, first},
                                            {input, row, first + group_size},
                                            {input, row, first + 2 * group_size},
                                            {input, row, first + 3 * group_size}};
    const float scale =
        input.norm_weight != nullptr ? norm_scale(item, input, own_squares(item, row)) : 1;
#pragma unroll
    for (const input_octet &each : octets)
      each.round(item.get_sub_group(), scale, rounded_row(rounded, token, input.k / span_length));
  }

private:
  [[nodiscard]] float own_squares(sycl::nd_item<2> item, const float *row) const {
    float squares = 0;
#pragma unroll 8
    for (auto at = static_cast<std::uint32_t>(4 * item.get_local_id(1)); at < input.k;
         at += 4 * group_size)
      for (const float value : load(row, at).at)
        squares += value * value;
    return squares;
  }
};

/// A group converts a row.
struct converting_kernel {
  activations input;
  f16_rows converted;

  [[sycl::reqd_work_group_size(group_size)]] void operator()(sycl::nd_item<1> item) const {
    const auto token = static_cast<std::uint32_t>(item.get_group(0));
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const float *const row = input.data + token * input.stride;
    float squares = 0, peak = 0;
#pragma unroll 2
    for (std::uint32_t at = 4 * id; at < input.k; at += 4 * group_size) {
      for (const float value : load(row, at).at)
        squares += value * value;
      for (const float value : weighted(row, at).at)
        peak = sycl::fmax(peak, sycl::fabs(value));
    }
    const range_scale scale(
        sycl::reduce_over_group(item.get_group(), peak, sycl::maximum<float>()));
#pragma unroll 2
    for (std::uint32_t octet = id; octet < converted.octets; octet += group_size)
      converted.row(token)[octet] = in_span_order(
          to_f16(weighted(row, 8 * octet), weighted(row, 8 * octet + 4), scale.into_f16));
    const float norm = input.norm_weight != nullptr ? norm_scale(item, input, squares) : 1;
    if (id == 0)
      converted.back(token) = scale.back * norm;
  }

private:
  [[nodiscard]] float4 weighted(const float *row, std::uint32_t at) const {
    float4 values = load(row, at);
    if (input.norm_weight != nullptr)
#pragma unroll
      for (int i = 0; i < 4; ++i)
        values.at[i] *= load(input.norm_weight, at).at[i];
    return values;
  }
};

/// A group gathers an expert's routes. Their order varies from run to run, and changes no result.
struct sorting_kernel {
  route_table table;
  std::uint32_t count;
  sorted_routes sorted;
  sycl::local_accessor<std::uint32_t> next;

  [[sycl::reqd_work_group_size(group_size)]] void operator()(sycl::nd_item<1> item) const {
    const auto expert = static_cast<std::uint32_t>(item.get_group(0));
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const auto place_of = [&](std::uint32_t route) {
      return std::min(table.expert_of(route), table.experts);
    };
    std::uint32_t before = 0;
#pragma unroll 4
    for (std::uint32_t route = id; route < count; route += group_size)
      before += static_cast<std::uint32_t>(place_of(route) < expert);
    before = sycl::reduce_over_group(item.get_group(), before, sycl::plus<std::uint32_t>());
    if (id == 0)
      sorted.starts[expert] = next[0] = before;
    sycl::group_barrier(item.get_group());
    const sycl::atomic_ref<std::uint32_t, sycl::memory_order::relaxed,
                           sycl::memory_scope::work_group>
        place(next[0]);
#pragma unroll 4
    for (std::uint32_t route = id; route < count; route += group_size)
      if (place_of(route) == expert)
        sorted.routes[place++] = route;
  }
};

} // namespace

void round_spans(sycl::queue &queue, const activations &input, std::uint32_t rows,
                 std::uint8_t *rounded) {
  const std::size_t items =
      std::size_t{divide_up(input.k / 8, rounding_kernel::own_octets * group_size)} * group_size;
  queue.parallel_for(sycl::nd_range<2>({rows, items}, {1, group_size}),
                     rounding_kernel{input, rounded});
}

void convert_rows(sycl::queue &queue, const activations &input, const f16_rows &converted) {
  queue.parallel_for(sycl::nd_range<1>(std::size_t{converted.rows} * group_size, group_size),
                     converting_kernel{input, converted});
}

void sort_by_expert(sycl::queue &queue, const route_table &table, std::uint32_t count,
                    sorted_routes sorted) {
  queue.submit([&](sycl::handler &handler) {
    handler.parallel_for(
        sycl::nd_range<1>(std::size_t{table.experts + 2} * group_size, group_size),
        sorting_kernel{table, count, sorted, sycl::local_accessor<std::uint32_t>(1, handler)});
  });
}

} // namespace tandem::ggml::tuned
