#include "kernels/scan/chunked_scan.hpp"

#include "kernels/scan/chunk_terms.hpp"

#include <sycl/ext/tandem/async_copy.hpp>

#include <algorithm>

namespace tandem::ggml::tuned {
namespace {

// With fewer, two kernels take longer than a walk through the tokens.
constexpr std::int64_t fewest_tokens = 48;

/// A sub-group keeps `fragment_rows` rows of a head's state as its sums. Those past `busy` only
/// help to fetch the chunks.
template <bool IsDelta> struct chunk_kernel {
  static constexpr std::uint32_t sub_groups = 8;
  static constexpr std::uint32_t residents = 1;

  struct stage {
    std::uint8_t keys[key_tile_bytes];
    head_terms terms;
  };
  static constexpr int least_local_bytes = 2 * sizeof(stage);

  scan work;
  chunk_memory memory;
  std::uint32_t busy;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const auto blocks = static_cast<std::uint32_t>(work.output.extent[0]) / (fragment_rows * busy);
    const std::uint32_t sub_group = sub_group_of(item), lane = lane_of(item);
    const task mine{{work, IsDelta, group / blocks % memory.heads, group / blocks / memory.heads},
                    item.get_sub_group(),
                    lane,
                    (group % blocks * busy + sub_group) * fragment_rows};
    auto *const stages = reinterpret_cast<stage *>(local);
    ext::wait_for_predecessor();
    ext::release_successor();

    fetch(item, mine, 0, stages[0]);
    state_rows state;
    if (sub_group < busy)
      visit_pairs(
          mine, state, [&](std::uint32_t row) { return mine.first_state(row); },
          [](two_floats &own, const two_floats &stored) { own = stored; });
    const auto tokens = static_cast<std::uint32_t>(work.output.extent[2]);
#pragma nounroll
    for (std::uint32_t chunk = 0; chunk < memory.chunks; ++chunk) {
      ext::wait_for_copies<0>();
      sycl::group_barrier(item.get_group());
      const bool is_last = chunk + 1 == memory.chunks;
      if (!is_last)
        fetch(item, mine, chunk + 1, stages[(chunk + 1) % 2]);
      if (sub_group >= busy)
        continue;
      const std::uint32_t first = chunk * chunk_tokens;
      const std::uint32_t end = is_last ? memory.tokens : first + chunk_tokens;
      // A number that is not finite would reach the tokens before its own.
      std::uint32_t token = take_chunk(mine, stages[chunk % 2], first, end, state) ? end : first;
#pragma nounroll
      for (;; ++token) {
        if (is_last && token >= end)
          visit_pairs(
              mine, state, [&](std::uint32_t row) { return mine.last_state(row, tokens - token); },
              [](const two_floats &own, two_floats &stored) { stored = own; });
        if (token == (is_last ? tokens : end))
          break;
        take_token(mine, token, state);
      }
    }
  }

private:
  using state_rows = accumulator<chunk_key_size>;
  using token_rows = accumulator<chunk_tokens>;
  using two_floats = vec<float, 2>;

  struct task : scan_head {
    sycl::sub_group sub_group;
    std::uint32_t lane;
    std::uint32_t first_row;

    [[nodiscard]] std::uint32_t state_row(std::uint32_t own) const {
      return first_row + state_rows::row(lane, own);
    }
  };

  void fetch(sycl::nd_item<1> item, const task &mine, std::uint32_t chunk, stage &to) const {
    const auto copy = [&]<std::uint32_t Bytes>(void *local, const void *global) {
      constexpr std::uint32_t round_bytes = 16 * sub_groups * lanes;
#pragma unroll
      for (std::uint32_t done = 0; done < Bytes; done += round_bytes)
        if (const auto at = done + 16 * static_cast<std::uint32_t>(item.get_local_id(0));
            done + round_bytes <= Bytes || at < Bytes)
          ext::start_copy(static_cast<std::uint8_t *>(local) + at,
                          static_cast<const std::uint8_t *>(global) + at);
    };
    copy.template operator()<key_tile_bytes>(
        to.keys, memory.keys(mine.sequence, chunk, mine.head_in(work.keys)));
    copy.template operator()<IsDelta ? sizeof(head_terms) : offsetof(head_terms, solution)>(
        &to.terms, &memory.terms(mine, chunk));
    ext::commit_copies();
  }

  /// Calls `visit(own, stored)` for the lane's elements of the rows that `row_of` finds.
  template <class Row, class Visit>
  static void visit_pairs(const task &mine, state_rows &state, Row row_of, Visit visit) {
#pragma unroll
    for (std::uint32_t row = 0; row < state_rows::own_rows; ++row) {
      auto *const stored = const_cast<float *>(row_of(mine.state_row(row)));
      if (stored == nullptr)
        continue;
#pragma unroll
      for (std::uint32_t i = 0; i < state_rows::own_columns; i += 2) {
        two_floats own{{state.at(row, i), state.at(row, i + 1)}};
        visit(own, *reinterpret_cast<two_floats *>(stored + state_rows::column(mine.lane, i)));
        state.at(row, i) = own.at[0];
        state.at(row, i + 1) = own.at[1];
      }
    }
  }

  /// Calls `visit(own row, own column, token within the chunk)`.
  template <class Visit> static void for_elements(const task &mine, Visit visit) {
#pragma unroll
    for (std::uint32_t i = 0; i < token_rows::own_rows * token_rows::own_columns; ++i)
      visit(i % 2, i / 2, token_rows::column(mine.lane, i / 2));
  }

  static void add_product(const task &mine, const token_rows &left, const std::uint8_t *right,
                          token_rows &sums) {
#pragma unroll
    for (std::uint32_t at = 0; at < chunk_tokens; at += split_fragment::k)
      split_fragment(left, at).multiply(token_tile{}, right, at, 0, mine.lane, sums);
  }

  /// False, with the state as it was, unless all results are finite.
  bool take_chunk(const task &mine, const stage &given, std::uint32_t first, std::uint32_t end,
                  state_rows &state) const {
    const head_terms &terms = given.terms;
    token_rows values, results, known;
    const float *const source = mine.row(work.values, first);
    for_elements(mine, [&](std::uint32_t row, std::uint32_t i, std::uint32_t token) {
      if (first + token < end)
        values.at(row, i) = source[token * (work.values.stride[2] / 4) + mine.state_row(row)];
    });
#pragma unroll
    for (std::uint32_t at = 0; at < chunk_key_size; at += split_fragment::k) {
      const split_fragment before(state, at);
      before.multiply(key_tile{}, given.keys, at, 0, mine.lane, results);
      if constexpr (IsDelta)
        before.multiply(key_tile{}, given.keys, at, chunk_tokens, mine.lane, known);
    }
    for_elements(mine, [&](std::uint32_t row, std::uint32_t i, std::uint32_t token) {
      results.at(row, i) *= terms.lead[token];
      if constexpr (IsDelta)
        known.at(row, i) = values.at(row, i) - known.at(row, i) * terms.lead[token];
    });
    if constexpr (IsDelta) {
      values = {};
      add_product(mine, known, terms.solution, values);
    }
    add_product(mine, values, terms.mix, results);

    float zero = 0;
    float *const output = mine.row(work.output, first);
    for_elements(mine, [&](std::uint32_t row, std::uint32_t i, std::uint32_t token) {
      values.at(row, i) *= terms.tail[token];
      zero += 0 * (results.at(row, i) + values.at(row, i));
      if (first + token < end)
        output[token * (work.output.stride[2] / 4) + mine.state_row(row)] =
            results.at(row, i) * work.scale;
    });
    if (sycl::any_of_group(mine.sub_group, zero != 0))
      return false;
    state.transform([decay = terms.lead[chunk_tokens - 1]](float each) { return each * decay; });
#pragma unroll
    for (std::uint32_t at = 0; at < chunk_tokens; at += split_fragment::k)
      split_fragment(values, at)
          .multiply_transposed(key_tile{}, given.keys, chunk_tokens + at, mine.lane, state);
    return true;
  }

  /// In f32.
  void take_token(const task &mine, std::uint32_t token, state_rows &state) const {
    const auto [decay, rate] = mine.factors(token);
    const float *const key = mine.row(work.keys, token);
    const auto read = [&](const float *vector, std::uint32_t row) {
      float sum = 0;
#pragma unroll
      for (std::uint32_t i = 0; i < state_rows::own_columns; ++i)
        sum += state.at(row, i) * vector[state_rows::column(mine.lane, i)];
      return state_rows::across_row(mine.sub_group, sum, sycl::plus<float>());
    };
    sycl::group_barrier(mine.sub_group); // others have stored a chunk's results here
#pragma unroll
    for (std::uint32_t row = 0; row < state_rows::own_rows; ++row) {
      const float given = mine.row(work.values, token)[mine.state_row(row)];
      const float value = (IsDelta ? given - decay * read(key, row) : given) * rate;
#pragma unroll
      for (std::uint32_t i = 0; i < state_rows::own_columns; ++i)
        state.at(row, i) = key[state_rows::column(mine.lane, i)] * value + state.at(row, i) * decay;
      const float result = read(mine.row(work.queries, token), row) * work.scale;
      if (state_rows::column(mine.lane, 0) == 0)
        mine.row(work.output, token)[mine.state_row(row)] = result;
    }
  }
};

/// The fewest that leave no more groups than compute units, or else the most.
std::uint32_t busy_sub_groups(const scan &work, const device_facts &device) {
  const index4 &extent = work.output.extent;
  const std::int64_t fragments = extent[0] / fragment_rows;
  std::uint32_t busy = 1;
  for (std::uint32_t more = 2; more <= chunk_kernel<true>::sub_groups; ++more)
    if (fragments % more == 0 && fragments / busy * extent[1] * extent[3] > device.compute_units)
      busy = more;
  return busy;
}

} // namespace

bool suits_chunks(const scan &work, const device_facts &device) {
  const index4 &extent = work.output.extent;
  return work.keys.extent[0] == chunk_key_size && work.decays.extent[0] == 1 &&
         extent[0] % fragment_rows == 0 && work.snapshots >= 1 &&
         extent[2] >= fewest_tokens * work.snapshots &&
         work.keys.extent[1] == work.queries.extent[1] && extent[1] % work.keys.extent[1] == 0 &&
         device.local_memory_bytes >= chunk_kernel<true>::least_local_bytes;
}

std::int64_t chunk_scratch_bytes(const scan &work) {
  const chunk_memory memory(work, nullptr);
  return work.output.extent[3] * memory.chunks * static_cast<std::int64_t>(memory.chunk_bytes());
}

void enqueue_chunked(stream &stream, const scan &work, void *scratch) {
  const index4 &extent = work.output.extent;
  const chunk_memory memory(work, scratch);
  launch(stream.queue(), extent[3] * memory.chunks * memory.key_heads,
         chunk_terms_kernel::local_bytes, chunk_terms_kernel{work, memory});
  const std::uint32_t busy = busy_sub_groups(work, stream.facts());
  const std::size_t groups = extent[0] / fragment_rows / busy * extent[1] * extent[3];
  constexpr std::size_t bytes = chunk_kernel<true>::least_local_bytes;
  if (work.rule == scan_rule::delta)
    launch(stream.queue(), groups, bytes, chunk_kernel<true>{work, memory, busy});
  else
    launch(stream.queue(), groups, bytes, chunk_kernel<false>{work, memory, busy});
}

} // namespace tandem::ggml::tuned
