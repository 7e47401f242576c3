#include "kernels/tuned/hadamard.hpp"

#include "kernels/quantise_block.hpp"
#include "kernels/tuned/group_tools.hpp"

#include <algorithm>
#include <bit>

namespace tandem::ggml::tuned {
namespace {

constexpr std::uint32_t max_blocks = 8;
constexpr std::int64_t max_vectors = 1 << 24;
static_assert(cache_block == lanes);

/// A sub-group takes a vector, and a lane the same element of each of its blocks.
struct hadamard_kernel {
  static constexpr std::uint32_t sub_groups = 4;
  static constexpr std::uint32_t residents = 4;
  static constexpr std::uint32_t block_pitch = cache_block + 1; // each block starts in its own bank
  static constexpr std::uint32_t own_floats = max_blocks * block_pitch;

  hadamard work;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    auto vector = static_cast<std::uint32_t>(item.get_global_id(0)) / lanes;
    int which = 0;
#pragma unroll
    for (int i = 0; i + 1 < hadamard::max_parts; ++i) {
      if (which == i && vector >= work.parts[i].count) {
        vector -= work.parts[i].count;
        ++which;
      }
    }
    const transformed_vectors &part = work.parts[which];
    const auto blocks = static_cast<std::uint32_t>(part.size) / lanes;
    const std::uint32_t lane = lane_of(item);
    ext::release_successor();
    ext::wait_for_predecessor();
    if (vector >= part.count)
      return;

    const std::int64_t first = vector * part.size + lane;
    std::uint8_t *const block = part.destination_rows ? block_of(part, vector, lane) : nullptr;
    float values[max_blocks];
#pragma unroll
    for (std::uint32_t i = 0; i < max_blocks; ++i)
      values[i] = i < blocks ? part.input[first + i * lanes] : 0;
    transform(item, blocks, values);

    float *const staged = reinterpret_cast<float *>(local) + sub_group_of(item) * own_floats;
#pragma unroll
    for (std::uint32_t i = 0; i < max_blocks; ++i) {
      if (part.destination_rows)
        staged[i * block_pitch + lane] = values[i];
      else if (i < blocks)
        reinterpret_cast<float *>(part.destination.data)[first + i * lanes] = values[i];
    }
    sycl::group_barrier(item.get_sub_group());
    if (block && lane < blocks)
      quantise(part.destination, staged + lane * block_pitch, block);
  }

private:
  /// Blocks of zeros after the vector's end leave its sums as they are.
  static void transform(sycl::nd_item<1> item, std::uint32_t blocks, float (&values)[max_blocks]) {
    const float scale = sycl::rsqrt(static_cast<float>(blocks * lanes));
#pragma unroll
    for (float &value : values) {
      value *= scale;
#pragma unroll
      for (std::uint32_t bit = 1; bit < lanes; bit *= 2)
        value = sycl::permute_group_by_xor(item.get_sub_group(), value, bit) +
                ((lane_of(item) & bit) != 0 ? -value : value);
    }
#pragma unroll
    for (std::uint32_t bit = 1; bit < max_blocks; bit *= 2) {
#pragma unroll
      for (std::uint32_t i = 0; i < max_blocks; ++i) {
        if ((i & bit) == 0) {
          const float sum = values[i] + values[i + bit];
          values[i + bit] = values[i] - values[i + bit];
          values[i] = sum;
        }
      }
    }
  }

  /// Null if the vector's row is not in the cache.
  static std::uint8_t *block_of(const transformed_vectors &part, std::uint32_t vector,
                                std::uint32_t block) {
    const tensor_view &cache = part.destination;
    const auto size = static_cast<std::uint32_t>(part.size);
    const std::uint32_t per_row = static_cast<std::uint32_t>(cache.extent[0]) / size;
    const std::int64_t row = part.destination_rows[vector / per_row];
    const index4 at{vector % per_row * (size / cache_block) + block, row, 0, 0};
    return cache.contains(at) ? cache.address(at) : nullptr;
  }

  static void quantise(const tensor_view &cache, const float *staged, std::uint8_t *block) {
    cache_values values;
#pragma unroll
    for (int i = 0; i < cache_block; ++i)
      values[i] = staged[i];
    visit_format_of(
        cache,
        [&](const auto &format) { quantise_block(format, values, /*ties_to_even=*/false, block); },
        cache_formats{});
  }
};

bool can_transform(const transformed_vectors &part) {
  const std::int64_t width = part.destination.extent[0];
  return part.size >= lanes && part.size <= std::int64_t{max_blocks} * lanes &&
         std::has_single_bit(static_cast<std::uint64_t>(part.size)) && part.count <= max_vectors &&
         (!part.destination_rows || (is_among(cache_formats{}, part.destination.type) &&
                                     width % part.size == 0 && width <= max_vectors));
}

} // namespace

bool serves(const hadamard &work) {
  return std::ranges::all_of(work.parts, [](const transformed_vectors &part) {
    return part.count == 0 || can_transform(part);
  });
}

void enqueue(stream &stream, const hadamard &work, void * /*scratch*/) {
  std::size_t vectors = 0;
  for (const transformed_vectors &part : work.parts)
    vectors += part.count;
  launch(stream.queue(), divide_up<std::size_t>(vectors, hadamard_kernel::sub_groups),
         sizeof(float) * hadamard_kernel::sub_groups * hadamard_kernel::own_floats,
         hadamard_kernel{work});
}

} // namespace tandem::ggml::tuned
