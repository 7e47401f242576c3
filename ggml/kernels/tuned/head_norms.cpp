#include "kernels/tuned/head_norms.hpp"

#include "kernels/tuned/group_tools.hpp"
#include "kernels/tuned/rotation.hpp"

namespace tandem::ggml::tuned {
namespace {

constexpr std::uint32_t lane_pairs = 4;
constexpr std::int64_t max_heads = 1 << 26;

/// A sub-group takes one head of one token.
struct head_kernel {
  static constexpr std::uint32_t sub_groups = 4;
  static constexpr std::uint32_t residents = 8;

  normed_heads parts[2];
  std::uint32_t tokens;
  rotation_terms rope;

  /// Elements that do not turn pair up with their neighbours.
  [[nodiscard]] std::uint32_t place_of(std::uint32_t pair, std::uint32_t side) const {
    return rope.split_halves && pair < rope.rotated_pairs ? pair + side * rope.rotated_pairs
                                                          : 2 * pair + side;
  }

  void run(sycl::nd_item<1> item, std::uint8_t * /*local*/) const {
    const auto index = static_cast<std::uint32_t>(item.get_global_id(0)) / lanes;
    const auto first_heads = static_cast<std::uint32_t>(parts[0].heads);
    const std::uint32_t all_heads = first_heads + static_cast<std::uint32_t>(parts[1].heads);
    const std::uint32_t token = index / all_heads;
    const bool is_second = index % all_heads >= first_heads;
    const normed_heads &part = parts[is_second ? 1 : 0];
    const std::uint32_t head_at =
        (index % all_heads - (is_second ? first_heads : 0)) * rope.head_size;
    const std::uint32_t lane = lane_of(item);
    ext::release_successor();
    ext::wait_for_predecessor();
    if (token >= tokens)
      return;

    const std::int64_t row =
        part.destination_rows != nullptr ? part.destination_rows[token] : token;
    const auto position = static_cast<float>(rope.positions[token]);
    float values[2 * lane_pairs] = {};
    float weights[2 * lane_pairs] = {};
#pragma unroll
    for (std::uint32_t i = 0; i < 2 * lane_pairs; ++i) {
      if (const std::uint32_t at = place_of(i / 2 * lanes + lane, i % 2); at < rope.head_size) {
        values[i] = part.input[token * part.input_stride + head_at + at];
        weights[i] = part.weight[at];
      }
    }
    float squares = 0;
    for (const float value : values)
      squares += value * value;
    squares = sycl::reduce_over_group(item.get_sub_group(), squares, sycl::plus<float>());
    const float scale = sycl::native::rsqrt(
        squares * sycl::native::recip(static_cast<float>(rope.head_size)) + part.epsilon);

#pragma unroll
    for (std::uint32_t i = 0; i < 2 * lane_pairs; i += 2) {
      const std::uint32_t pair = i / 2 * lanes + lane;
      if (2 * pair >= rope.head_size)
        break;
      float x = values[i] * scale * weights[i];
      float y = values[i + 1] * scale * weights[i + 1];
      pair_rotation(rope, pair).at(position).apply(x, y);
      store(part, row * part.destination_stride + head_at + place_of(pair, 0), x);
      store(part, row * part.destination_stride + head_at + place_of(pair, 1), y);
    }
  }

  static void store(const normed_heads &part, std::int64_t index, float value) {
    if (part.stores_halves)
      static_cast<sycl::half *>(part.destination)[index] = value;
    else
      static_cast<float *>(part.destination)[index] = value;
  }
};

std::int64_t heads_of(const head_norms &work) {
  return (work.parts[0].heads + work.parts[1].heads) * work.tokens;
}

} // namespace

bool serves(const head_norms &work) {
  const rotation &rope = work.rope;
  return rope.head_size % 2 == 0 && rope.head_size <= static_cast<int>(2 * lane_pairs * lanes) &&
         rope.rotated_size > 0 && rope.rotated_size % 2 == 0 && heads_of(work) <= max_heads;
}

void enqueue(stream &stream, const head_norms &work, void * /*scratch*/) {
  launch(stream.queue(), divide_up<std::size_t>(heads_of(work), head_kernel::sub_groups), 0,
         head_kernel{{work.parts[0], work.parts[1]},
                     static_cast<std::uint32_t>(work.tokens),
                     terms_of(work.rope)});
}

} // namespace tandem::ggml::tuned
