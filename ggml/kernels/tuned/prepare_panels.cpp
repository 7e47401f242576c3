#include "kernels/tuned/band_reader.hpp"
#include "kernels/tuned/group_tools.hpp"
#include "kernels/tuned/launches.hpp"

#include <sycl/ext/tandem/early_launch.hpp>
#include <sycl/ext/tandem/panel.hpp>

namespace tandem::ggml::tuned {
namespace {

/// A group takes a column, a sub-group a tile, and a lane the same pair of each of its slices.
struct panel_kernel {
  static constexpr std::uint32_t sub_groups = 8;
  static constexpr std::uint32_t residents = 4;
  using two_floats = packet<float, 2>;

  activations input;
  route_table routes;
  std::uint32_t columns;
  mat_mat_scratch scratch;

  /// Adds the squares of what it reads to `squares`.
  void read(float (&values)[8], std::uint32_t token, std::uint32_t tile, std::uint32_t lane,
            float &squares) const {
    two_floats loaded[tile_slices] = {};
    two_floats weights[tile_slices];
#pragma unroll
    for (std::uint32_t slice = 0; slice < tile_slices; ++slice) {
      const std::uint32_t at = tile * tile_depth + slice * slice_depth + 2 * lane;
      weights[slice] = {{1, 1}};
      if (at < input.depth)
        loaded[slice] =
            *reinterpret_cast<const two_floats *>(input.data + token * input.stride + at);
      if (input.norm_weight != nullptr && at < input.depth)
        weights[slice] = *reinterpret_cast<const two_floats *>(input.norm_weight + at);
    }
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const float value = loaded[i / 2].at[i % 2];
      squares += value * value;
      values[i] = value * weights[i / 2].at[i % 2];
    }
  }

  void run(sycl::nd_item<1> item, std::uint8_t * /*local*/) const {
    const auto column = static_cast<std::uint32_t>(item.get_group(0));
    const std::uint32_t first_tile = item.get_sub_group().get_group_linear_id();
    const std::uint32_t lane = lane_of(item);
    ext::wait_for_predecessor();
    ext::release_successor();
    std::uint32_t token = column;
    // A column that nobody wants may hold anything: it meets no other.
    if (routes.exists()) {
      if (column % columns >= scratch.route_blocks[column / columns].routes)
        return;
      token = scratch.column_routes[column] / routes.per_input_row;
    }

    float values[8];
    float peak = 0;
    float squares = 0;
#pragma unroll 2
    for (std::uint32_t tile = first_tile; tile < input.tiles(); tile += sub_groups) {
      read(values, token, tile, lane, squares);
      for (const float value : values)
        peak = sycl::fmax(peak, sycl::fabs(value));
    }
    const range_scale scale(
        sycl::reduce_over_group(item.get_group(), peak, sycl::maximum<float>()));
    float norm = 1;
    if (input.norm_weight != nullptr) {
      squares = sycl::reduce_over_group(item.get_group(), squares, sycl::plus<float>());
      norm = sycl::rsqrt(squares / static_cast<float>(input.depth) + input.norm_epsilon);
    }
    if (item.get_local_id(0) == 0)
      scratch.column_scales[column] = scale.back * norm;

    const std::uint32_t stage_bytes = mat_mat_shape::stage_bytes(columns);
    std::uint8_t *const own = scratch.panels +
                              std::uint64_t{column / columns} * input.tiles() * stage_bytes +
                              lane / step_pairs * (stage_bytes / tile_steps) +
                              ext::panel_offset(lane % step_pairs * 8, column % columns);
#pragma unroll 2
    for (std::uint32_t tile = first_tile; tile < input.tiles(); tile += sub_groups) {
      read(values, token, tile, lane, squares);
      packet<ext::half_pair, 4> halves;
#pragma unroll
      for (int i = 0; i < 8; i += 2)
        halves.at[i / 2] =
            ext::pack_halves(values[i] * scale.into_halves, values[i + 1] * scale.into_halves);
      *reinterpret_cast<decltype(halves) *>(own + std::uint64_t{tile} * stage_bytes) = halves;
    }
  }
};

} // namespace

void prepare_panels(sycl::queue &queue, const product_set &products, const mat_mat_shape &shape,
                    const mat_mat_scratch &scratch) {
  const std::size_t columns = products.routes.exists()
                                  ? std::size_t{shape.token_blocks} * shape.columns
                                  : products.input.tokens;
  launch(queue, columns, 0, panel_kernel{products.input, products.routes, shape.columns, scratch});
}

} // namespace tandem::ggml::tuned
