#include "kernels/matmul/filters.hpp"
#include "kernels/row/float4_arithmetic.hpp"
#include "tile/element_access.hpp"

namespace tandem::ggml::tuned {
namespace {

/// A sub-group takes a row, and writes it a second time if it turns out not to fit.
struct unpack_rows_kernel {
  static constexpr std::uint32_t sub_groups = 8;
  static constexpr std::uint32_t residents = 3;

  filter_pass work;

  void run(sycl::nd_item<1> item, std::uint8_t *) const {
    const auto row = static_cast<std::uint32_t>(item.get_global_id(0) / lanes);
    ext::release_successor();
    ext::wait_for_predecessor();
    if (row >= work.input.extent[1])
      return;
    std::int32_t excess = 0;
#pragma nounroll
    for (int round = 0; round < 2; ++round) {
      const float largest = write(row, lane_of(item), power_of_two(-excess));
      excess = excess_exponent(
          across_lanes<1, lanes>(item.get_sub_group(), largest, sycl::maximum<float>()));
      if (excess == 0)
        break;
    }
    work.scales[row] = power_of_two(excess);
  }

  [[nodiscard]] float write(std::uint32_t row, std::uint32_t lane, float factor) const {
    const std::uint32_t k = narrow(padded_k(work.channels));
    float largest = 0;
#pragma nounroll
    for (std::uint32_t at = 8 * lane; at < k; at += 8 * lanes) {
      float values[8] = {};
      if (at < work.channels)
        visit_format_of(
            work.input,
            [&](const auto &format) {
              unpack_run(format, work.input.address({0, row, 0, 0}), at, values);
            },
            decltype(without<format_list<f32, f16, bf16, f8_e4m3>>(weight_formats{})){});
      vec<f16x2, 4> as_f16;
#pragma unroll
      for (int i = 0; i < 8; i += 2) {
        largest = sycl::fmax(largest, sycl::fmax(sycl::fabs(values[i]), sycl::fabs(values[i + 1])));
        as_f16.at[i / 2] = ext::pack_halves(values[i] * factor, values[i + 1] * factor);
      }
      *reinterpret_cast<decltype(as_f16) *>(work.output + std::uint64_t{row} * k + at) = as_f16;
    }
    return largest;
  }
};

} // namespace

void unpack_rows(stream &stream, const filter_pass &work) {
  launch(stream.queue(),
         divide_up<std::size_t>(work.input.extent[1], unpack_rows_kernel::sub_groups), 16,
         unpack_rows_kernel{work});
}

} // namespace tandem::ggml::tuned
