#include "kernels/matmul/filters.hpp"

#include "kernels/row/float4_arithmetic.hpp"
#include "program/divisor.hpp"
#include "tile/element_access.hpp"

namespace tandem::ggml::tuned {
namespace {

/// A sub-group takes a filter.
struct filter_scale_kernel {
  static constexpr std::uint32_t sub_groups = 4;
  static constexpr std::uint32_t residents = 4;

  filter_pass work;

  void run(sycl::nd_item<1> item, std::uint8_t *) const {
    const auto filter = static_cast<std::uint32_t>(item.get_global_id(0) / lanes);
    ext::release_successor();
    ext::wait_for_predecessor();
    if (filter >= work.input.extent[1])
      return;
    auto *const input = work.input.address({0, filter, 0, 0});
    float peak = 0;
#pragma unroll 8
    for (std::int64_t i = lane_of(item); i < work.channels * work.taps; i += lanes)
      peak = sycl::fmax(
          peak, sycl::fabs(load(work.input.type, input + i * float_bytes(work.input.type))));
    work.scales[filter] = power_of_two(excess_exponent(
        across_lanes<1, lanes>(item.get_sub_group(), peak, sycl::maximum<float>())));
  }
};

/// A work-item takes all taps of eight channels.
struct filter_kernel {
  static constexpr std::uint32_t sub_groups = 4;
  static constexpr std::uint32_t residents = 4;

  filter_pass work;

  void run(sycl::nd_item<1> item, std::uint8_t *) const {
    const auto id = static_cast<std::uint32_t>(item.get_global_id(0));
    const std::uint32_t octets = narrow(padded_k(work.channels) / 8);
    const std::uint32_t filter = id / octets, channel = id % octets * 8;
    ext::release_successor();
    ext::wait_for_predecessor();
    if (filter >= work.input.extent[1])
      return;
    const std::uint8_t *const input = work.input.address({0, filter, 0, 0});
    octet *const output =
        reinterpret_cast<octet *>(work.output) + filter * work.taps * octets + channel / 8;
    if (work.input.type == element_type::f16 && work.taps == usual_taps &&
        channel + 8 <= work.channels && is_aligned(input))
      transpose(reinterpret_cast<const octet *>(input) + channel / 8 * usual_taps, output, octets);
    else
      convert(input, channel, output, octets, work.scales ? 1 / work.scales[filter] : 1);
  }

private:
  using octet = vec<std::uint32_t, 4>;
  static constexpr std::uint32_t usual_taps = 9;

  static void transpose(const octet *input, octet *output, std::uint32_t octets) {
    octet read[usual_taps];
#pragma unroll
    for (std::uint32_t i = 0; i < usual_taps; ++i)
      read[i] = input[i];
#pragma unroll
    for (std::uint32_t tap = 0; tap < usual_taps; ++tap) {
      octet written;
#pragma unroll
      for (std::uint32_t pair = 0; pair < 4; ++pair) {
        const std::uint32_t low = 2 * pair * usual_taps + tap, high = low + usual_taps;
        written.at[pair] =
            ext::permute_bytes(read[low / 8].at[low / 2 % 4], read[high / 8].at[high / 2 % 4],
                               low % 2 == 0 ? 0x7610 : 0x5432);
      }
      output[tap * octets] = written;
    }
  }

  void convert(const std::uint8_t *input, std::uint32_t channel, octet *output,
               std::uint32_t octets, float factor) const {
    const std::int64_t bytes = float_bytes(work.input.type);
#pragma nounroll
    for (std::uint32_t tap = 0; tap < work.taps; ++tap) {
      const auto weight = [&](std::uint32_t i) {
        auto *const address =
            const_cast<std::uint8_t *>(input + ((channel + i) * work.taps + tap) * bytes);
        return channel + i < work.channels ? load(work.input.type, address) * factor : 0;
      };
      octet written;
#pragma unroll
      for (std::uint32_t pair = 0; pair < 4; ++pair)
        written.at[pair] = ext::pack_halves(weight(2 * pair), weight(2 * pair + 1)).bits;
      output[tap * octets] = written;
    }
  }
};

template <class Kernel>
void launch_items(stream &stream, std::int64_t items, const Kernel &kernel) {
  launch(stream.queue(), divide_up<std::int64_t>(items, Kernel::sub_groups * lanes), 16, kernel);
}

/// A group takes a filter, as a matrix of f16.
struct transpose_filter_kernel {
  static constexpr std::uint32_t sub_groups = 8;
  static constexpr std::uint32_t residents = 4;
  using octet = vec<std::uint16_t, 8>;

  octet *filters;
  divisor rows;
  std::uint32_t columns;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    const std::uint32_t octets = rows.value() * columns / 8;
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    octet *const filter = filters + item.get_group(0) * octets;
    for (std::uint32_t at = id; at < octets; at += sub_groups * lanes)
      reinterpret_cast<octet *>(local)[at] = filter[at];
    sycl::group_barrier(item.get_group());
    const auto *const before = reinterpret_cast<const std::uint16_t *>(local);
#pragma nounroll
    for (std::uint32_t at = id; at < octets; at += sub_groups * lanes) {
      octet moved;
#pragma unroll
      for (std::uint32_t i = 0; i < 8; ++i)
        moved.at[i] = before[(8 * at + i) % rows * columns + (8 * at + i) / rows];
      filter[at] = moved;
    }
  }
};

void transpose_filters(sycl::queue &queue, const weight_matrix &filters, std::int64_t rows) {
  launch(queue, filters.rows, 2 * filters.k,
         transpose_filter_kernel{static_cast<transpose_filter_kernel::octet *>(filters.data),
                                 divisor(narrow(rows)), narrow(filters.k / rows)});
}

} // namespace

void enqueue(stream &stream, const filter_pass &work, void *) {
  if (!is_float(work.input.type)) {
    unpack_rows(stream, work);
    return;
  }
  if (work.scales)
    launch_items(stream, work.input.extent[1] * lanes, filter_scale_kernel{work});
  launch_items(stream, work.input.extent[1] * padded_k(work.channels) / 8, filter_kernel{work});
}

bool can_pack_filters(const weight_matrix &filters, const device_facts &device) {
  const std::int64_t channels = filters.k / filters.taps;
  return filters.type == element_type::f16 && is_aligned(filters.data) && filters.rows != 0 &&
         channels == padded_k(channels) && 2 * filters.k <= device.local_memory_bytes;
}

void pack_filters(sycl::queue &queue, const weight_matrix &filters) {
  transpose_filters(queue, filters, filters.k / filters.taps);
}

void unpack_filters(sycl::queue &queue, const weight_matrix &filters) {
  transpose_filters(queue, filters, filters.taps);
}

} // namespace tandem::ggml::tuned
