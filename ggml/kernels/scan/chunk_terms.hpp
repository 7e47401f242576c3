// The first kernel of a chunked scan, and what it leaves for the second.
#pragma once

#include "kernels/scan/scan_head.hpp"
#include "tile/split_tile.hpp"

namespace tandem::ggml::tuned {

inline constexpr std::uint32_t chunk_tokens = lanes;
inline constexpr std::uint32_t chunk_key_size = 128;

/// A chunk's queries, and then its keys.
using key_tile = split_tile<2 * chunk_tokens>;
inline constexpr std::uint32_t key_tile_bytes = chunk_key_size / key_tile::k * key_tile::slab_bytes;
/// Token t is a column, and token s a place in it.
using token_tile = split_tile<chunk_tokens>;

struct alignas(128) head_terms {
  std::uint8_t mix[token_tile::slab_bytes];
  float lead[chunk_tokens];
  float tail[chunk_tokens];
  std::uint8_t solution[token_tile::slab_bytes];
};

/// Chunks take the tokens up to the first whose state is kept. The last is filled up with tokens
/// that change nothing.
struct chunk_memory {
  std::uint32_t tokens, chunks, key_heads, heads;
  std::uint8_t *memory;

  chunk_memory(const scan &work, void *scratch)
      : tokens(static_cast<std::uint32_t>(work.output.extent[2] - work.snapshots + 1)),
        chunks(divide_up(tokens, chunk_tokens)),
        key_heads(static_cast<std::uint32_t>(work.keys.extent[1])),
        heads(static_cast<std::uint32_t>(work.output.extent[1])),
        memory(static_cast<std::uint8_t *>(scratch)) {}

  [[nodiscard]] std::uint64_t chunk_bytes() const {
    return std::uint64_t{key_heads} * key_tile_bytes + heads * sizeof(head_terms);
  }
  [[nodiscard]] std::uint8_t *keys(std::uint32_t sequence, std::uint32_t chunk,
                                   std::uint32_t key_head) const {
    return memory + (sequence * chunks + chunk) * chunk_bytes() +
           std::uint64_t{key_head} * key_tile_bytes;
  }
  [[nodiscard]] head_terms &terms(const scan_head &own, std::uint32_t chunk) const {
    return reinterpret_cast<head_terms *>(keys(own.sequence, chunk, key_heads))[own.head];
  }
};

/// A group takes one chunk of one head of keys, and a sub-group each head that shares it.
struct chunk_terms_kernel {
  static constexpr std::uint32_t sub_groups = 8;
  static constexpr std::uint32_t residents = 2;
  static constexpr std::uint32_t dot_pitch = 2 * chunk_tokens + 4;
  static constexpr std::uint32_t local_bytes = key_tile_bytes + chunk_tokens * dot_pitch * 4;
  static constexpr int least_local_bytes = turing_local_bytes + 1; // as Turing has no bf16

  scan work;
  chunk_memory memory;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const std::uint32_t key_head = group % memory.key_heads;
    const std::uint32_t chunk = group / memory.key_heads % memory.chunks;
    const std::uint32_t sequence = group / memory.key_heads / memory.chunks;
    const std::uint32_t sharers = memory.heads / memory.key_heads;
    const bool is_delta = work.rule == scan_rule::delta;
    const auto sharer = [&](std::uint32_t i) {
      return scan_head{work, is_delta,
                       is_delta ? key_head + i * memory.key_heads : key_head * sharers + i,
                       sequence};
    };
    const std::uint32_t sub_group = sub_group_of(item), lane = lane_of(item);
    auto *const dots = reinterpret_cast<float *>(local + key_tile_bytes);
    ext::wait_for_predecessor();
    ext::release_successor();

    write_keys(item, sharer(0), chunk, local, memory.keys(sequence, chunk, key_head));
    sycl::group_barrier(item.get_group());
    if (const std::uint32_t first = sub_group * fragment_rows;
        first < (is_delta ? 2 : 1) * chunk_tokens) {
      accumulator<chunk_tokens> sums;
#pragma nounroll
      for (std::uint32_t at = 0; at < chunk_key_size; at += split_fragment::k)
        split_fragment(key_tile{}, local, at, first, lane)
            .multiply(key_tile{}, local, at, chunk_tokens, lane, sums);
      sums.store_transposed(dots + first, dot_pitch, lane);
    }
    sycl::group_barrier(item.get_group());
#pragma nounroll
    for (std::uint32_t i = sub_group; i < sharers; i += sub_groups)
      write_terms(item, sharer(i), chunk, dots + lane * dot_pitch,
                  reinterpret_cast<triangle *>(local)[sub_group]);
  }

private:
  struct alignas(16) triangle {
    float at[chunk_tokens][chunk_tokens];
  };
  static_assert(sub_groups * sizeof(triangle) <= key_tile_bytes);

  void write_keys(sycl::nd_item<1> item, const scan_head &own, std::uint32_t chunk,
                  std::uint8_t *local, std::uint8_t *global) const {
    constexpr std::uint32_t row_items = chunk_key_size / 8;
    constexpr std::uint32_t round_columns = sub_groups * lanes / row_items;
    constexpr std::uint32_t rounds = 2 * chunk_tokens / round_columns;
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint32_t at = id % row_items * 8;
    vec<float4, 2> values[rounds] = {};
#pragma unroll
    for (std::uint32_t i = 0; i < rounds; ++i)
      if (const std::uint32_t token =
              chunk * chunk_tokens + i * round_columns % chunk_tokens + id / row_items;
          token < memory.tokens) {
        const float *const row =
            2 * i < rounds ? own.row(work.queries, token) : own.row(work.keys, token);
        const auto *const source = reinterpret_cast<const float4 *>(row + at);
        values[i] = {{source[0], source[1]}};
      }
#pragma unroll
    for (std::uint32_t i = 0; i < rounds; ++i) {
      vec<f16x2, 4> parts[2];
#pragma unroll
      for (std::uint32_t pair = 0; pair < 4; ++pair) {
        const float *const two = values[i].at[pair / 2].at + pair % 2 * 2;
        const split_pair made = split_pair::of(two[0], two[1]);
        parts[0].at[pair] = made.high;
        parts[1].at[pair] = made.low;
      }
#pragma unroll
      for (std::uint32_t part = 0; part < 2; ++part) {
        const std::uint32_t place =
            key_tile::offset(at, i * round_columns + id / row_items, part != 0);
        *reinterpret_cast<vec<f16x2, 4> *>(local + place) = parts[part];
        *reinterpret_cast<vec<f16x2, 4> *>(global + place) = parts[part];
      }
    }
  }

  /// A lane stands for token s. `dots` has its key's products with the queries and the keys.
  /// Decays are multiplied, as differences of their logarithms' sums would lose bits.
  void write_terms(sycl::nd_item<1> item, const scan_head &own, std::uint32_t chunk,
                   const float *dots, triangle &system) const {
    const sycl::sub_group sub_group = item.get_sub_group();
    const std::uint32_t s = lane_of(item), token = chunk * chunk_tokens + s;
    const token_factors factors = token < memory.tokens ? own.factors(token) : token_factors{1, 0};
    head_terms &terms = memory.terms(own, chunk);
    float lead = 1, since = own.is_delta ? 1 : factors.rate;
#pragma unroll 4
    for (std::uint32_t t = 0; t < chunk_tokens; ++t) {
      const float decay = sycl::select_from_group(sub_group, factors.decay, t);
      const float rate = sycl::select_from_group(sub_group, factors.rate, t);
      lead *= t <= s ? decay : 1;
      since *= t > s ? decay : 1;
      token_tile::write(terms.mix, s, t, t >= s ? since * dots[t] : 0);
      if (own.is_delta)
        system.at[t][s] = t > s ? rate * since * dots[chunk_tokens + t] : 0;
    }
    terms.lead[s] = lead;
    terms.tail[s] = since;
    if (!own.is_delta)
      return;
    sycl::group_barrier(sub_group);
    solve(system, s, factors.rate, terms.solution);
    sycl::group_barrier(sub_group);
  }

  /// Finds column s by forward substitution.
  static void solve(const triangle &system, std::uint32_t s, float rate, std::uint8_t *solution) {
    float found[chunk_tokens];
#pragma unroll
    for (std::uint32_t t = 0; t < chunk_tokens; ++t) {
      float sums[2] = {t == s ? rate : 0, 0};
#pragma unroll
      for (std::uint32_t i = 0; i < t; ++i)
        sums[i % 2] -= system.at[t][i] * found[i];
      found[t] = sums[0] + sums[1];
    }
#pragma unroll
    for (std::uint32_t t = 0; t < chunk_tokens; ++t)
      token_tile::write(solution, s, t, found[t]);
  }
};

} // namespace tandem::ggml::tuned
