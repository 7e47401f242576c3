// Tensors whose axes lie in memory in another order than ggml's.
#pragma once

#include "kernels/dense/float_matrix.hpp"
#include "plan/layout.hpp"
#include "plan/views.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

namespace tandem::ggml::picture {

/// The axes of a tensor, the fastest-varying first.
using axis_order = std::array<int, 4>;

constexpr axis_order natural_order{0, 1, 2, 3};
/// Of pictures, which are [x, y, channel, picture].
constexpr axis_order channels_first{2, 0, 1, 3};

inline axis_order order_of(const tensor_view &view) {
  axis_order order = natural_order;
  std::ranges::sort(order, {}, [&](int axis) {
    return std::tuple(view.extent[axis] == 1, view.extent[axis] == 1 ? 0 : view.stride[axis], axis);
  });
  return order;
}

/// With no gaps. Only the natural order suits a quantised type.
inline tensor_view laid_out(element_type type, const index4 &extent, const axis_order &order) {
  tensor_view view{.type = type, .extent = extent, .levels = codebook_of(type)};
  int64_t stride = block_of(type).bytes;
  for (const int axis : order) {
    view.stride[axis] = stride;
    stride *= extent[axis] / (axis == 0 ? block_of(type).elements : 1);
  }
  return view;
}

/// The first axis of the order as columns and the others as rows, if those are evenly spaced
/// floats.
inline std::optional<dense::float_matrix> matrix_of(const tensor_view &view,
                                                    const axis_order &order) {
  constexpr int64_t bytes = sizeof(float);
  const tensor_view sorted = with_axes(view, order);
  dense::float_matrix matrix{data_as<const float>(view), 1, sorted.extent[0], 0,
                             sorted.extent[0] == 1 ? 1 : sorted.stride[0] / bytes};
  for (int axis = 1; axis < 4; matrix.rows *= sorted.extent[axis++]) {
    if (sorted.extent[axis] == 1)
      continue;
    if (matrix.rows == 1)
      matrix.row_stride = sorted.stride[axis] / bytes;
    if (sorted.stride[axis] != matrix.rows * matrix.row_stride * bytes)
      return std::nullopt;
  }
  if (view.type != element_type::f32 || std::max(matrix.rows, matrix.columns) > dense::max_count)
    return std::nullopt;
  return matrix;
}

/// The same, if it can be read 16 bytes at a time.
inline std::optional<dense::float_matrix> quads_of(const tensor_view &view,
                                                   const axis_order &order) {
  const std::optional<dense::float_matrix> matrix = matrix_of(view, order);
  return matrix && matrix->has_quads() ? matrix : std::nullopt;
}

/// `part` is a view that starts `offset` bytes into a contiguous tensor, whose elements really lie
/// as in `whole`. Finds where the view's own do, unless strides cannot say that.
inline std::optional<tensor_view> part_of(const tensor_view &whole, tensor_view part,
                                          int64_t offset) {
  part.data = whole.data;
  if (is_contiguous(whole))
    return advanced(part, offset);

  // Neighbouring axes that are also neighbours in memory act as one.
  struct run {
    int64_t extent, nominal_stride, stride, last;
  };
  std::array<run, 4> runs{};
  int count = 0;
  int64_t nominal = block_of(whole.type).bytes;
  for (int axis = 0; axis < 4; nominal *= whole.extent[axis++]) {
    if (whole.extent[axis] == 1)
      continue;
    if (count != 0 && runs[count - 1].stride * runs[count - 1].extent == whole.stride[axis])
      runs[count - 1].extent *= whole.extent[axis];
    else
      runs[count++] = {whole.extent[axis], nominal, whole.stride[axis], 0};
  }
  for (int i = 0; i < count; ++i) {
    runs[i].last = offset / runs[i].nominal_stride % runs[i].extent;
    part.data += runs[i].last * runs[i].stride;
  }
  for (int axis = 0; axis < 4; ++axis) {
    if (part.extent[axis] == 1)
      continue;
    run *along = runs.data();
    for (int i = 1; i < count && runs[i].nominal_stride <= part.stride[axis]; ++i)
      along = &runs[i];
    if (count == 0 || part.stride[axis] % along->nominal_stride != 0)
      return std::nullopt;
    const int64_t step = part.stride[axis] / along->nominal_stride;
    along->last += step * (part.extent[axis] - 1);
    if (along->last >= along->extent)
      return std::nullopt;
    part.stride[axis] = step * along->stride;
  }
  return part;
}

} // namespace tandem::ggml::picture
