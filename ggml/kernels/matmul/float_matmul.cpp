#include "kernels/matmul/float_matmul.hpp"

#include "kernels/generic/launch_shapes.hpp"
#include "kernels/generic/matmul_operands.hpp"
#include "program/divisor.hpp"
#include "tile/f16.hpp"
#include "tile/float_product.hpp"
#include "tile/stream.hpp"

#include <sycl/ext/tandem/read_only.hpp>

#include <algorithm>

namespace tandem::ggml::tuned {
namespace {

constexpr std::uint32_t side = float_product::side, run = float_product::run;
constexpr int64_t most_elements = int64_t{1} << 29; // whose bytes 31 bits can count

/// The rows of a matrix. Two neighbours share one, and so a sector of memory.
class dense_lines {
public:
  static bool suit(const tensor_view &view) {
    return is_float(view.type) && view.type != element_type::f8_e4m3 &&
           view.stride[0] == float_bytes(view.type) && view.extent[0] % run == 0 &&
           view.extent[0] < most_elements && is_aligned(view.data) &&
           (view.stride[1] | view.stride[2] | view.stride[3]) % sizeof(f16x8) == 0;
  }

  dense_lines(std::uint32_t id, const tensor_view &view, const std::uint8_t *matrix, int64_t tile)
      : line(id / 2), half(id % 2), m_type(view.type), m_depth(view.extent[0]),
        m_start(reinterpret_cast<const f16x8 *>(
            matrix + std::min(tile * side + line, view.extent[1] - 1) * view.stride[1])) {}

  void fetch(std::uint32_t first) {
    const bool is_wide = m_type == element_type::f32;
    const f16x8 *const place = m_start + first / run * (is_wide ? 2 : 1);
    m_words[0] = first < m_depth ? place[0] : f16x8{};
    m_words[1] = first < m_depth && is_wide ? place[1] : f16x8{};
  }

  [[nodiscard]] float element(std::uint32_t i) const {
    const std::uint32_t pair = m_words[0].at[i / 2];
    if (m_type == element_type::f16)
      return f16x2{pair}[i % 2];
    const std::uint32_t high_half = i % 2 == 0 ? pair << 16 : pair & 0xffff0000;
    return sycl::bit_cast<float>(m_type == element_type::f32 ? m_words[i / 4].at[i % 4]
                                                             : high_half);
  }

  std::uint32_t line, half;

private:
  element_type m_type;
  std::uint32_t m_depth;
  const f16x8 *m_start;
  f16x8 m_words[2] = {};
};

/// An axis of a convolution's input. `step` is in elements.
struct input_axis {
  divisor taps, places;
  std::uint32_t length, step, stride, padding, dilation;
};

struct windows {
  const float *volumes;
  int64_t volume_step;
  std::array<input_axis, 3> axes;
  std::uint32_t channels, channel_step;
};

/// A window's taps as a row. All lanes of a sub-group are at the same tap.
class window_lines {
public:
  window_lines(std::uint32_t id, const windows &all, int64_t volume, int64_t tile)
      : line(id % side), half(id / side), m_all(all),
        m_volume(all.volumes + volume * all.volume_step) {
    auto place = static_cast<std::uint32_t>(tile * side + line);
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      const input_axis &along = all.axes[axis];
      m_corner[axis] = place % along.places * along.stride - along.padding;
      place = place / along.places;
    }
  }

  void fetch(std::uint32_t first) {
    std::uint32_t tap[3], channel = first;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      tap[axis] = channel % m_all.axes[axis].taps;
      channel = channel / m_all.axes[axis].taps;
    }
#pragma unroll
    for (float &value : m_values) {
      std::uint32_t offset = channel * m_all.channel_step;
      bool is_inside = channel < m_all.channels, carries = true;
#pragma unroll
      for (int axis = 0; axis < 3; ++axis) {
        const input_axis &along = m_all.axes[axis];
        const std::uint32_t at = m_corner[axis] + tap[axis] * along.dilation;
        is_inside &= at < along.length;
        offset += at * along.step;
        tap[axis] += carries ? 1 : 0;
        carries = tap[axis] == along.taps.value();
        tap[axis] = carries ? 0 : tap[axis];
      }
      channel += carries ? 1 : 0;
      value = is_inside ? ext::load_read_only(m_volume + offset) : 0;
    }
  }

  [[nodiscard]] float element(std::uint32_t i) const { return m_values[i]; }

  std::uint32_t line, half;

private:
  const windows &m_all;
  const float *m_volume;
  std::uint32_t m_corner[3] = {}; ///< In the padding, it wraps past any length.
  float m_values[run] = {};
};

void store_tile(const float_product &product, const tensor_view &view, std::uint8_t *matrix,
                const index4 &task) {
  const bool has_fours = view.extent[0] % 4 == 0 && is_aligned(matrix, view.stride[1] / 4);
  product.for_each([&](std::uint32_t i, std::uint32_t j, const float4 &sums) {
    const int64_t row = task[0] * side + i, column = task[1] * side + j;
    if (row >= view.extent[0] || column >= view.extent[1])
      return;
    float *const to = reinterpret_cast<float *>(matrix + column * view.stride[1]) + row;
    if (has_fours) {
      *reinterpret_cast<float4 *>(to) = sums;
      return;
    }
#pragma unroll
    for (int k = 0; k < 4; ++k)
      if (row + k < view.extent[0])
        to[k] = sums.at[k];
  });
}

struct dense_work : generic_matmul {
  void multiply(sycl::nd_item<3> item, const index4 &task, float_product::stage &local) const {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(2));
    const matmul_operands found = operands_of(*this, task[2], task[3]);
    store_tile({item, local, static_cast<std::uint32_t>(weights.extent[0]),
                dense_lines(id, weights, found.weights, task[0]),
                dense_lines(id, input, found.input, task[1])},
               output, found.output, task);
  }
};

struct window_work {
  windows input;
  tensor_view filters; ///< [tap, filter]
  tensor_view output;  ///< [place, filter, volume]

  void multiply(sycl::nd_item<3> item, const index4 &task, float_product::stage &local) const {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(2));
    store_tile({item, local, static_cast<std::uint32_t>(filters.extent[0]),
                window_lines(id, input, task[2], task[0]),
                dense_lines(id, filters, filters.data, task[1])},
               output, output.address({0, 0, task[2], 0}), task);
  }
};

template <class Work> struct float_matmul_kernel {
  Work work;
  sycl::local_accessor<float_product::stage> local;

  [[sycl::reqd_work_group_size(1, 1, float_product::group_size)]] TANDEM_GROUPS_PER_UNIT(2)
      TANDEM_TARGETS("cpu,ptx") void operator()(sycl::nd_item<3> item) const {
    work.multiply(item, task_of(item, work.output.extent[2]), local[0]);
  }
};

template <class Work> bool try_launch(const launcher &on, const Work &work) {
  const index4 &extent = work.output.extent;
  const index4 tasks{pieces(extent[0], side), pieces(extent[1], side), extent[2], extent[3]};
  // The generic kernel has four times as many groups.
  const bool fills_device =
      on.facts && 2 * tasks[0] * tasks[1] * tasks[2] * tasks[3] >= on.facts->compute_units;
  if (!fills_device || 2 * extent[0] < side || work.output.stride[0] != sizeof(float) ||
      !sycl::is_compatible<float_matmul_kernel<Work>>(on.queue.get_device()))
    return false;
  on.queue.submit([&](sycl::handler &handler) {
    handler.parallel_for(task_range(tasks, float_product::group_size),
                         float_matmul_kernel<Work>{work, {1, handler}});
  });
  return true;
}

/// Whether the first so many dimensions have no gaps.
bool is_packed(const tensor_view &view, int dimensions) {
  int64_t bytes = float_bytes(view.type);
  for (int axis = 0; axis < dimensions; bytes *= view.extent[axis++])
    if (view.extent[axis] != 1 && view.stride[axis] != bytes)
      return false;
  return true;
}

} // namespace

bool try_float_matmul(const launcher &on, const generic_matmul &work) {
  return !work.experts.data && dense_lines::suit(work.weights) && dense_lines::suit(work.input) &&
         try_launch(on, dense_work{work});
}

bool try_float_matmul(const launcher &on, const convolution &work) {
  const tensor_view &input = work.input.first, &output = work.output.first;
  const int64_t places = output.extent[0] * output.extent[1] * output.extent[2];
  window_work made{{reinterpret_cast<const float *>(input.data),
                    work.input.stride / 4,
                    {},
                    static_cast<std::uint32_t>(input.extent[3]),
                    static_cast<std::uint32_t>(input.stride[3] / 4)},
                   work.filters.first,
                   output};
  made.filters.extent = {work.filters.first.elements(), work.filters.count, 1, 1};
  made.filters.stride = {float_bytes(made.filters.type), work.filters.stride, 0, 0};
  made.output.extent = {places, output.extent[3], work.output.count, 1};
  made.output.stride = {sizeof(float), output.stride[3], work.output.stride, 0};
  const int64_t last_byte = input.address({input.extent[0] - 1, input.extent[1] - 1,
                                           input.extent[2] - 1, input.extent[3] - 1}) -
                            input.data;
  if (work.is_transposed || input.type != element_type::f32 || output.type != element_type::f32 ||
      last_byte / 4 > INT32_MAX || places >= most_elements || !is_packed(output, 3) ||
      !is_packed(work.filters.first, 4) || !dense_lines::suit(made.filters))
    return false;
  const std::array shape{work.shape.x, work.shape.y, work.shape.z};
  for (int axis = 0; axis < 3; ++axis) {
    const auto [taps, stride, padding, dilation] = shape[axis];
    if (input.extent[axis] + 2 * std::abs(padding) > INT32_MAX)
      return false;
    const auto narrow = [](int64_t number) { return static_cast<std::uint32_t>(number); };
    made.input.axes[axis] = {divisor(narrow(taps)),
                             divisor(narrow(output.extent[axis])),
                             narrow(input.extent[axis]),
                             narrow(input.stride[axis] / 4),
                             narrow(stride),
                             narrow(padding),
                             narrow(dilation)};
  }
  return try_launch(on, made);
}

} // namespace tandem::ggml::tuned
