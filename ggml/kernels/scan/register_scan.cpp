// A group takes some rows of one head's state through all the tokens, which arrive in local memory
// a chunk at a time. A few lanes share two rows, of each of which a lane has sixteen elements.
#include "kernels/scan/register_scan.hpp"

#include "kernels/scan/channel_scan.hpp"
#include "kernels/scan/chunked_scan.hpp"
#include "kernels/scan/scan_head.hpp"
#include "tile/group_tools.hpp"

#include <sycl/ext/tandem/async_copy.hpp>
#include <sycl/ext/tandem/cache.hpp>

#include <algorithm>
#include <optional>

namespace tandem::ggml::tuned {
namespace {

constexpr std::uint32_t lane_elements = 16;
constexpr std::uint32_t group_size = 128;

constexpr std::uint32_t group_rows(std::uint32_t key_size) {
  return 2 * group_size * lane_elements / key_size;
}

/// The first two have one decay for a head, and the others one for each element of the key.
enum class scan_form : std::uint8_t { state_space, delta, element_delta, rwkv7 };

constexpr bool has_element_decays(scan_form form) { return form >= scan_form::element_delta; }

std::optional<scan_form> form_of(const scan &work) {
  const bool has_one_decay = work.decays.extent[0] == 1;
  if (work.rule == scan_rule::delta)
    return has_one_decay ? scan_form::delta : scan_form::element_delta;
  if (work.rule == scan_rule::rwkv7)
    return scan_form::rwkv7;
  if (work.rule == scan_rule::state_space && has_one_decay)
    return scan_form::state_space;
  return std::nullopt;
}

template <std::uint32_t KeySize, scan_form Form> struct scan_kernel {
  static constexpr std::uint32_t sub_groups = group_size / lanes;
  /// With four, the state would not stay in registers.
  static constexpr std::uint32_t residents = has_element_decays(Form) ? 2 : 3;
  static constexpr std::uint32_t rows = group_rows(KeySize);
  static constexpr std::uint32_t chunk =
      has_element_decays(Form) ? std::min(1024 / KeySize, 12U) : std::min(2048 / KeySize, 24U);

  /// A token's operands that are as long as a key. A form has the first few.
  enum operand : std::uint8_t { keys, queries, decays, probes, refills };
  static constexpr std::uint32_t operands = Form == scan_form::rwkv7   ? 5
                                            : has_element_decays(Form) ? 3
                                                                       : 2;

  struct token_inputs {
    float4 vectors[operands][KeySize / 4];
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
      prepare(mine, count, stage);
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
    return {{work, Form != scan_form::state_space, head, sequence}, id, id % team, first_row, row,
            work.output.address({row + id % 2, head, 0, sequence})};
  }

  static const float4 *first_state(const task &mine, std::uint32_t row) {
    return reinterpret_cast<const float4 *>(mine.first_state(mine.own_row + row));
  }

  /// Calls `visit(token, first element)` for the work-item's share of rows of so many floats.
  template <std::uint32_t Floats, class Visit>
  static void for_own_float4s(const task &mine, std::uint32_t count, Visit visit) {
#pragma unroll
    for (std::uint32_t round = 0; round < divide_up(chunk * Floats / 4, group_size); ++round)
      if (const std::uint32_t at = 4 * (round * group_size + mine.id); at / Floats < count)
        visit(at / Floats, at % Floats);
  }

  void fetch(const task &mine, std::uint32_t first, token_inputs *stage) const {
    const auto tokens = static_cast<std::uint32_t>(work.output.extent[2]);
    const std::uint32_t count = std::min(+chunk, tokens - std::min(first, tokens));
    const auto copy_vectors = [&](const tensor_view &view, operand which) {
      const float *const start = mine.row(view, first);
      for_own_float4s<KeySize>(mine, count, [&](std::uint32_t token, std::uint32_t at) {
        ext::start_copy(&stage[token].vectors[which][at / 4],
                        start + token * (view.stride[2] / 4) + at);
      });
    };
    copy_vectors(work.keys, keys);
    copy_vectors(work.queries, queries);
    if constexpr (has_element_decays(Form))
      copy_vectors(work.decays, decays);
    if constexpr (Form == scan_form::rwkv7) {
      copy_vectors(work.probes, probes);
      copy_vectors(work.refills, refills);
    }
    const float *const values = mine.row(work.values, first) + mine.first_row;
    for_own_float4s<rows>(mine, count, [&](std::uint32_t token, std::uint32_t at) {
      ext::start_copy(stage[token].values + at, values + token * (work.values.stride[2] / 4) + at);
    });
    if (Form != scan_form::rwkv7 && mine.id < count) {
      if constexpr (!has_element_decays(Form))
        ext::start_word_copy(&stage[mine.id].factors.decay, mine.row(work.decays, first + mine.id));
      ext::start_word_copy(&stage[mine.id].factors.rate, mine.row(work.rates, first + mine.id));
    }
    ext::commit_copies();
  }

  /// Turns what the work-item has fetched into factors.
  static void prepare(const task &mine, std::uint32_t count, token_inputs *stage) {
    if constexpr (Form == scan_form::element_delta) {
      for_own_float4s<KeySize>(mine, count, [&](std::uint32_t token, std::uint32_t at) {
        for (float &decay : stage[token].vectors[decays][at / 4].at)
          decay = sycl::exp(decay);
      });
    } else if (Form != scan_form::rwkv7 && mine.id < count) {
      token_factors &raw = stage[mine.id].factors;
      raw = token_factors::of(mine.is_delta, raw.decay, raw.rate);
    }
  }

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
    float4 own[operands][4];
#pragma unroll
    for (std::uint32_t i = 0; i < 4 * operands; ++i)
      own[i / 4][i % 4] = inputs.vectors[i / 4][i % 4 * team + mine.member];
    const auto update = [&](std::uint32_t row, auto renewed) {
#pragma unroll
      for (std::uint32_t i = 0; i < 16; ++i) {
        float &element = state[row][i / 4].at[i % 4];
        element = renewed(element, [&](operand which) { return own[which][i / 4].at[i % 4]; });
      }
    };
    if constexpr (Form == scan_form::element_delta)
      for (const std::uint32_t row : {0U, 1U})
        update(row, [](float old, auto of) { return old * of(decays); });

    const auto &probe = own[Form == scan_form::rwkv7 ? probes : keys];
    float known[2] = {dot(probe, state[0]), dot(probe, state[1])};
#pragma unroll
    for (std::uint32_t bit = 1; Form != scan_form::state_space && bit < team; bit *= 2)
      for (float &each : known)
        each += sycl::permute_group_by_xor(sub_group, each, bit);
    const float decay = has_element_decays(Form) ? 1 : inputs.factors.decay;
#pragma unroll
    for (std::uint32_t row = 0; row < 2; ++row) {
      const float given = inputs.values[mine.own_row - mine.first_row + row];
      if constexpr (Form == scan_form::rwkv7) {
        update(row, [&](float old, auto of) {
          return of(refills) * known[row] + (of(keys) * given + old * of(decays));
        });
      } else {
        const float value = (Form == scan_form::state_space ? given : given - decay * known[row]) *
                            inputs.factors.rate;
        update(row, [&](float old, auto of) { return of(keys) * value + old * decay; });
      }
      terms[row] = dot(own[queries], state[row]);
    }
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
    trade_terms<1>(sub_group, mine.member, terms);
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

template <class Visit> auto with_kernel(const scan &work, Visit visit) {
  const auto sized = [&]<scan_form Form> {
    if constexpr (!has_element_decays(Form))
      if (work.keys.extent[0] == 256)
        return visit(scan_kernel<256, Form>{work});
    return work.keys.extent[0] == 64 ? visit(scan_kernel<64, Form>{work})
                                     : visit(scan_kernel<128, Form>{work});
  };
  const std::optional<scan_form> form = form_of(work);
  if (form == scan_form::state_space)
    return sized.template operator()<scan_form::state_space>();
  if (form == scan_form::delta)
    return sized.template operator()<scan_form::delta>();
  return form == scan_form::rwkv7 ? sized.template operator()<scan_form::rwkv7>()
                                  : sized.template operator()<scan_form::element_delta>();
}

bool has_head_kernel(const register_scan &work, const device_facts &device) {
  const scan &op = work.op;
  const std::int64_t size = op.keys.extent[0];
  const std::optional<scan_form> form = form_of(op);
  return form && (size == 64 || size == 128 || (size == 256 && !has_element_decays(*form))) &&
         (work.is_chunked || op.output.extent[0] % group_rows(size) == 0) &&
         std::cmp_less_equal(with_kernel(op, [](const auto &kernel) { return kernel.local_bytes; }),
                             device.local_memory_bytes) &&
         has_float4s(op.values) && (!has_element_decays(*form) || has_float4s(op.decays)) &&
         (form != scan_form::rwkv7 || (has_float4s(op.probes) && has_float4s(op.refills)));
}

} // namespace

bool serves(const register_scan &work, const device_facts &device) {
  const scan &op = work.op;
  const auto tiles = [&](const tensor_view *view) {
    return !view->data || view->extent[3] == 1 || view->extent[3] == op.output.extent[3];
  };
  return (suits_channels(op) || has_head_kernel(work, device)) && op.output.rows() < 1 << 30 &&
         op.output.elements() != 0 &&
         std::ranges::all_of(std::array{&op.keys, &op.queries, &op.decays, &op.rates}, tiles) &&
         std::ranges::all_of(
             std::array{&op.keys, &op.queries, &op.first_states, &op.last_states},
             [](const tensor_view *view) { return has_float4s(*view); });
}

std::int64_t scratch_bytes(const register_scan &work, const device_facts & /*device*/) {
  return work.is_chunked ? chunk_scratch_bytes(work.op) : 0;
}

void enqueue(stream &stream, const register_scan &work, void *scratch) {
  if (work.is_chunked)
    enqueue_chunked(stream, work.op, scratch);
  else if (suits_channels(work.op))
    enqueue_channels(stream, work.op);
  else
    with_kernel(work.op, [&](const auto &kernel) {
      const index4 &extent = work.op.output.extent;
      launch(stream.queue(), extent[0] / kernel.rows * extent[1] * extent[3], kernel.local_bytes,
             kernel);
    });
}

} // namespace tandem::ggml::tuned
