#include "kernels/generic/windows.hpp"

#include "kernels/generic/launch_shapes.hpp"
#include "kernels/generic/tiled_matmul.hpp"
#include "kernels/matmul/float_matmul.hpp"
#include "tile/element_access.hpp"

#include <limits>

namespace tandem::ggml {
namespace {

constexpr float lowest = std::numeric_limits<float>::lowest();

// [x, y, z, channel] of a tap.
index4 tap_numbered(const window &shape, int64_t number) {
  return coordinates_of(number, {shape.x.size, shape.y.size, shape.z.size, 0});
}

void step_to_next(index4 &tap, const window &shape) {
  const bool ends_x = ++tap[0] == shape.x.size;
  const bool ends_y = (tap[1] += ends_x ? 1 : 0) == shape.y.size;
  const bool ends_z = (tap[2] += ends_y ? 1 : 0) == shape.z.size;
  tap = {ends_x ? 0 : tap[0], ends_y ? 0 : tap[1], ends_z ? 0 : tap[2], tap[3] + (ends_z ? 1 : 0)};
}

index4 source_of(const window &shape, const index4 &place, const index4 &tap) {
  return {shape.x.source(place[0], tap[0]), shape.y.source(place[1], tap[1]),
          shape.z.source(place[2], tap[2]), tap[3]};
}

index4 place_of(const window &shape, const index4 &source, const index4 &tap) {
  return {shape.x.place(source[0], tap[0]), shape.y.place(source[1], tap[1]),
          shape.z.place(source[2], tap[2]), tap[3]};
}

float load_or_zero(const volumes &data, const index4 &at, int64_t volume) {
  return data.first.contains(at) ? load(data.first.type, data.address(at, volume)) : 0;
}

// Calls `visit(x tap, y tap, source)` for the taps of the window at `at` that lie on the image.
template <class Visit>
void for_each_tap(const window &shape, const tensor_view &image, const index4 &at, Visit visit) {
  for (int64_t y = 0; y < shape.y.size; ++y)
    for (int64_t x = 0; x < shape.x.size; ++x) {
      const index4 source{shape.x.source(at[0], x), shape.y.source(at[1], y), at[2], at[3]};
      if (image.contains(source))
        visit(x, y, source);
    }
}

// Calls `visit(tap, x, y)` for the windows, of width x height places, that have a tap on `at`.
template <class Visit>
void for_each_window_on(const window &shape, int64_t width, int64_t height, const index4 &at,
                        Visit visit) {
  for (int64_t tap_y = 0; tap_y < shape.y.size; ++tap_y)
    for (int64_t tap_x = 0; tap_x < shape.x.size; ++tap_x) {
      const int64_t x = shape.x.place(at[0], tap_x);
      const int64_t y = shape.y.place(at[1], tap_y);
      if (x >= 0 && x < width && y >= 0 && y < height)
        visit(tap_x + tap_y * shape.x.size, x, y);
    }
}

// The first of the taps with the greatest value.
int64_t winning_tap(const window &shape, const tensor_view &image, const index4 &place) {
  float best = lowest;
  int64_t winner = -1;
  for_each_tap(shape, image, place, [&](int64_t x, int64_t y, const index4 &source) {
    const float value = load(image, source);
    winner = value > best ? x + y * shape.x.size : winner;
    best = sycl::fmax(best, value);
  });
  return winner;
}

// A convolution as a matmul whose rows are the unfolded windows, and whose columns the filters.
class convolution_factors {
public:
  convolution_factors(const convolution &work, int64_t volume, int64_t /*k*/)
      : m_work(work), m_volume(volume) {}

  void read(bool is_row, int64_t line, int64_t first, tiled::slab_run run) const {
    const window &shape = m_work.shape;
    const index4 at = coordinates_of(line, m_work.output.first.extent);
    index4 tap = tap_numbered(shape, first);
#pragma nounroll
    for (int i = 0; i < run_length; ++i, step_to_next(tap, shape)) {
      if (is_row) {
        const index4 source =
            m_work.is_transposed ? place_of(shape, at, tap) : source_of(shape, at, tap);
        run[i] = load_or_zero(m_work.input, source, m_volume);
      } else {
        run[i] = load_or_zero(m_work.filters, tap, line);
      }
    }
  }

  void write(int64_t row, int64_t column, float sum) const {
    index4 at = coordinates_of(row, m_work.output.first.extent);
    at[3] = column;
    as<float>(m_work.output.address(at, m_volume)) = sum;
  }

private:
  const convolution &m_work;
  int64_t m_volume;
};

} // namespace

void enqueue(const launcher &on, const unfold &work) {
  const int64_t depth = work.columns.extent[3] / work.input.count;
  for_each_point<unfold>(on, work.columns.extent, [=](const index4 &at) {
    const index4 source =
        source_of(work.shape, {at[1], at[2], at[3] % depth, 0}, tap_numbered(work.shape, at[0]));
    store(work.columns, at, load_or_zero(work.input, source, at[3] / depth));
  });
}

void enqueue(const launcher &on, const fold &work) {
  for_each_point<fold>(on, work.output.extent, [=](const index4 &at) {
    const tensor_view &columns = work.columns;
    float sum = 0;
    for_each_window_on(work.shape, columns.extent[1], columns.extent[2], at,
                       [&](int64_t tap, int64_t x, int64_t y) {
                         sum += load(columns, {tap + at[2] * work.shape.taps(), x, y, at[3]});
                       });
    store(work.output, at, sum);
  });
}

void enqueue(const launcher &on, const convolution &work) {
  if (tuned::try_float_matmul(on, work))
    return;
  const auto &[width, height, depth, channels] = work.output.first.extent;
  tiled::multiply<convolution_factors>(on.queue, work,
                                       {width * height * depth, channels, work.output.count, 1},
                                       work.filters.first.elements());
}

void enqueue(const launcher &on, const pool &work) {
  for_each_point<pool>(on, work.output.extent, [=](const index4 &at) {
    float sum = 0, highest = lowest, count = 0;
    for_each_tap(work.shape, work.input, at, [&](int64_t x, int64_t y, const index4 &source) {
      const float value = load(work.input, source);
      sum += work.weights.data ? value * load(work.weights, {x, y, 0, at[2]}) : value;
      highest = sycl::fmax(highest, value);
      ++count;
    });
    if (work.kind == pooling::mean)
      sum /= static_cast<float>(work.shape.taps());
    else if (work.kind == pooling::mean_inside)
      sum /= sycl::fmax(count, 1.0F);
    store(work.output, at, work.kind == pooling::maximum ? highest : sum);
  });
}

void enqueue(const launcher &on, const pool_gradient &work) {
  for_each_point<pool_gradient>(on, work.output.extent, [=](const index4 &at) {
    const tensor_view &gradient = work.gradient;
    float sum = 0;
    for_each_window_on(work.shape, gradient.extent[0], gradient.extent[1], at,
                       [&](int64_t tap, int64_t x, int64_t y) {
                         const index4 place{x, y, at[2], at[3]};
                         if (work.kind == pooling::mean)
                           sum += load(gradient, place) / static_cast<float>(work.shape.taps());
                         else if (tap == winning_tap(work.shape, work.input, place))
                           sum += load(gradient, place);
                       });
    store(work.output, at, sum);
  });
}

} // namespace tandem::ggml
