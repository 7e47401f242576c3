// A group takes some rows of one head's state through all the tokens, which arrive in local memory
// a chunk at a time. A few lanes share two rows, of each of which a lane has sixteen elements.
#include "kernels/scan/register_scan.hpp"

#include "kernels/scan/chunked_scan.hpp"
#include "kernels/scan/scan_head.hpp"
#include "tile/group_tools.hpp"

#include <sycl/ext/tandem/async_copy.hpp>
#include <sycl/ext/tandem/cache.hpp>

#include <algorithm>

namespace tandem::ggml::tuned {
namespace {

constexpr std::uint32_t lane_elements = 16;
constexpr std::uint32_t group_size = 128;

constexpr std::uint32_t group_rows(std::uint32_t key_size) {
  return 2 * group_size * lane_elements / key_size;
}

template <std::uint32_t KeySize, bool IsDelta> struct scan_kernel {
  static constexpr std::uint32_t sub_groups = group_size / lanes;
  /// With four, the state would not stay in registers.
  static constexpr std::uint32_t residents = 3;
  static constexpr std::uint32_t rows = group_rows(KeySize);
  static constexpr std::uint32_t chunk = std::min(2048 / KeySize, 24U);

  struct token_inputs {
    float4 key[KeySize / 4];
    float4 query[KeySize / 4];
    float values[rows];
    token_factors factors;
    float unused[2];
  };
  static constexpr std::uint32_t local_bytes = 2 * chunk * sizeof(token_inputs);
  static_assert(local_bytes <= 48 << 10, "Pascal has no more");

  scan work;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    const task mine = task_of(item);
    auto *const stages = reinterpret_cast<token_inputs *>(local);
    const auto tokens = static_cast<std::uint32_t>(work.output.extent[2]);
    ext::release_successor();
    // The slot may not be written yet, and then this is only a wrong guess.
    if (const float4 *const guess = first_state(mine, mine.member % 2);
        guess != nullptr && mine.member / 2 * 32 < KeySize)
      ext::prefetch_line(guess + mine.member / 2 * 8);
    ext::wait_for_predecessor();

    fetch(mine, 0, stages);
    state_rows state = {};
#pragma unroll
    for (std::uint32_t row = 0; row < 2; ++row)
      if (const float4 *const first = first_state(mine, row))
#pragma unroll
        for (std::uint32_t i = 0; i < 4; ++i)
          state[row][i] = first[i * team + mine.member];

#pragma nounroll
    for (std::uint32_t first = 0; first < tokens; first += chunk) {
      token_inputs *const stage = stages + first / chunk % 2 * chunk;
      const std::uint32_t count = std::min(+chunk, tokens - first);
      ext::wait_for_copies<0>();
      if (mine.id < count)
        prepare(stage[mine.id].factors);
      sycl::group_barrier(item.get_group());
      fetch(mine, first + chunk, stages + (first / chunk + 1) % 2 * chunk);
      // Only the last few tokens' states are kept.
      const std::uint32_t kept = std::min<std::int64_t>(work.snapshots, tokens);
      const std::uint32_t plain = std::min(count, std::max(tokens - kept, first) - first);
      std::uint32_t i = 0;
#pragma nounroll
      for (; i + batch <= plain; i += batch)
        take<batch>(item, mine, stage + i, first + i, state);
#pragma nounroll
      for (; i < count; ++i) {
        take<1>(item, mine, stage + i, first + i, state);
        if (i >= plain)
          keep(mine, tokens - 1 - first - i, state);
      }
    }
  }

private:
  static constexpr std::uint32_t team = KeySize / lane_elements;
  /// So many tokens give each member of a team one result.
  static constexpr std::uint32_t batch = team / 2;
  using state_rows = float4[2][4];

  struct task : scan_head {
    std::uint32_t id, member;
    std::uint32_t first_row, own_row; ///< the group's, and the first of this team's two
    std::uint8_t *output;
  };

  [[nodiscard]] task task_of(sycl::nd_item<1> item) const {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const auto blocks = static_cast<std::uint32_t>(work.output.extent[0]) / rows;
    const auto heads = static_cast<std::uint32_t>(work.output.extent[1]);
    const std::uint32_t first_row = group % blocks * rows, row = first_row + id / team * 2;
    const std::uint32_t head = group / blocks % heads, sequence = group / blocks / heads;
    return {{work, IsDelta, head, sequence},
            id,
            id % team,
            first_row,
            row,
            work.output.address({row + id % 2, head, 0, sequence})};
  }

  static const float4 *first_state(const task &mine, std::uint32_t row) {
    return reinterpret_cast<const float4 *>(mine.first_state(mine.own_row + row));
  }

  void fetch(const task &mine, std::uint32_t first, token_inputs *stage) const {
    const auto tokens = static_cast<std::uint32_t>(work.output.extent[2]);
    const auto copy_rows = [&]<std::uint32_t Floats>(const tensor_view &view, std::uint32_t skipped,
                                                     std::size_t place) {
      const float *const start = mine.row(view, first) + skipped;
#pragma unroll
      for (std::uint32_t round = 0; round < divide_up(chunk * Floats / 4, group_size); ++round) {
        const std::uint32_t at = 4 * (round * group_size + mine.id), token = at / Floats;
        if (token < chunk && first + token < tokens)
          ext::start_copy(reinterpret_cast<std::uint8_t *>(stage + token) + place +
                              4 * (at % Floats),
                          start + token * (view.stride[2] / 4) + at % Floats);
      }
    };
    copy_rows.template operator()<KeySize>(work.keys, 0, offsetof(token_inputs, key));
    copy_rows.template operator()<KeySize>(work.queries, 0, offsetof(token_inputs, query));
    copy_rows.template operator()<rows>(work.values, mine.first_row,
                                        offsetof(token_inputs, values));
    if (mine.id < chunk && first + mine.id < tokens) {
      ext::start_word_copy(&stage[mine.id].factors.decay, mine.row(work.decays, first + mine.id));
      ext::start_word_copy(&stage[mine.id].factors.rate, mine.row(work.rates, first + mine.id));
    }
    ext::commit_copies();
  }

  static void prepare(token_factors &raw) { raw = token_factors::of(IsDelta, raw.decay, raw.rate); }

  static float dot(const float4 (&left)[4], const float4 (&right)[4]) {
    float sums[4];
#pragma unroll
    for (std::uint32_t i = 0; i < 16; ++i)
      sums[i % 4] = left[i / 4].at[i % 4] * right[i / 4].at[i % 4] + (i < 4 ? 0 : sums[i % 4]);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  /// Leaves this member's terms of the token's two results.
  static void advance(sycl::sub_group sub_group, const task &mine, const token_inputs &inputs,
                      state_rows &state, float *terms) {
    float4 key[4], query[4];
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i) {
      key[i] = inputs.key[i * team + mine.member];
      query[i] = inputs.query[i * team + mine.member];
    }
    const auto [decay, rate] = inputs.factors;
    float known[2] = {dot(key, state[0]), dot(key, state[1])};
#pragma unroll
    for (std::uint32_t bit = 1; IsDelta && bit < team; bit *= 2)
      for (float &each : known)
        each += sycl::permute_group_by_xor(sub_group, each, bit);
#pragma unroll
    for (std::uint32_t row = 0; row < 2; ++row) {
      const float given = inputs.values[mine.own_row - mine.first_row + row];
      const float value = (IsDelta ? given - decay * known[row] : given) * rate;
#pragma unroll
      for (std::uint32_t i = 0; i < 16; ++i) {
        float &element = state[row][i / 4].at[i % 4];
        element = key[i / 4].at[i % 4] * value + element * decay;
      }
      terms[row] = dot(query, state[row]);
    }
  }

  /// Two members trade halves of their terms, until each has those of one result in `terms[0]`.
  template <std::uint32_t Bit, std::uint32_t Terms>
  static void trade(sycl::sub_group sub_group, std::uint32_t member, float (&terms)[Terms]) {
    const bool is_odd = (member & Bit) != 0;
    float kept[Terms / 2];
#pragma unroll
    for (std::uint32_t i = 0; i < Terms / 2; ++i) {
      const float even = terms[2 * i], odd = terms[2 * i + 1];
      kept[i] =
          (is_odd ? odd : even) + sycl::permute_group_by_xor(sub_group, is_odd ? even : odd, Bit);
    }
    if constexpr (Terms > 2)
      trade<2 * Bit>(sub_group, member, kept);
    terms[0] = kept[0];
  }

  /// The results are gathered at the end, so that the tokens' work can overlap.
  template <std::uint32_t Count>
  void take(sycl::nd_item<1> item, const task &mine, const token_inputs *inputs,
            std::uint32_t first_token, state_rows &state) const {
    const sycl::sub_group sub_group = item.get_sub_group();
    float terms[2 * Count];
#pragma unroll
    for (std::uint32_t i = 0; i < Count; ++i)
      advance(sub_group, mine, inputs[i], state, terms + 2 * i);
    trade<1>(sub_group, mine.member, terms);
    const float total = across_lanes<2 * Count, team>(sub_group, terms[0], sycl::plus<float>());
    if (mine.member < 2 * Count)
      as<float>(mine.output + (first_token + mine.member / 2) * work.output.stride[2]) =
          total * work.scale;
  }

  static void keep(const task &mine, std::uint32_t age, const state_rows &state) {
#pragma unroll
    for (std::uint32_t i = 0; i < 8; ++i)
      reinterpret_cast<float4 *>(mine.last_state(
          mine.own_row + i / 4, age))[i % 4 * team + mine.member] = state[i / 4][i % 4];
  }
};

std::uint32_t local_bytes_for(std::int64_t key_size) {
  return key_size == 64    ? scan_kernel<64, true>::local_bytes
         : key_size == 128 ? scan_kernel<128, true>::local_bytes
                           : scan_kernel<256, true>::local_bytes;
}

template <std::uint32_t KeySize> void launch_sized(stream &stream, const scan &work) {
  const index4 &extent = work.output.extent;
  const std::size_t groups = extent[0] / group_rows(KeySize) * extent[1] * extent[3];
  const std::uint32_t local_bytes = local_bytes_for(KeySize);
  if (work.rule == scan_rule::delta)
    launch(stream.queue(), groups, local_bytes, scan_kernel<KeySize, true>{work});
  else
    launch(stream.queue(), groups, local_bytes, scan_kernel<KeySize, false>{work});
}

bool has_float4s(const tensor_view &view) {
  return view.stride[0] == sizeof(float) && is_aligned(view.data) &&
         (view.stride[1] | view.stride[2] | view.stride[3]) % sizeof(float4) == 0;
}

} // namespace

bool serves(const register_scan &work, const device_facts &device) {
  const scan &op = work.op;
  const std::int64_t size = op.keys.extent[0];
  const auto tiles = [&](const tensor_view *view) {
    return view->extent[3] == 1 || view->extent[3] == op.output.extent[3];
  };
  return (op.rule == scan_rule::delta || op.rule == scan_rule::state_space) &&
         (size == 64 || size == 128 || size == 256) && op.decays.extent[0] == 1 &&
         (work.is_chunked || op.output.extent[0] % group_rows(size) == 0) &&
         std::cmp_less_equal(local_bytes_for(size), device.local_memory_bytes) &&
         op.output.rows() < 1 << 30 &&
         std::ranges::all_of(std::array{&op.keys, &op.queries, &op.decays, &op.rates}, tiles) &&
         std::ranges::all_of(
             std::array{&op.keys, &op.queries, &op.values, &op.first_states, &op.last_states},
             [](const tensor_view *view) { return has_float4s(*view); });
}

std::int64_t scratch_bytes(const register_scan &work, const device_facts & /*device*/) {
  return work.is_chunked ? chunk_scratch_bytes(work.op) : 0;
}

void enqueue(stream &stream, const register_scan &work, void *scratch) {
  if (work.is_chunked)
    enqueue_chunked(stream, work.op, scratch);
  else if (work.op.keys.extent[0] == 64)
    launch_sized<64>(stream, work.op);
  else if (work.op.keys.extent[0] == 128)
    launch_sized<128>(stream, work.op);
  else
    launch_sized<256>(stream, work.op);
}

} // namespace tandem::ggml::tuned
