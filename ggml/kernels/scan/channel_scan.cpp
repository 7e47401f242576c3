// A team of lanes takes a channel through all the tokens, and each has four elements of its state.
// The group loads a chunk of tokens while it works on the one before.
#include "kernels/scan/channel_scan.hpp"

#include "kernels/scan/scan_head.hpp"
#include "tile/group_tools.hpp"

#include <numbers>

namespace tandem::ggml::tuned {
namespace {

constexpr std::uint32_t state_size = 16;

struct channel_kernel {
  static constexpr std::uint32_t sub_groups = 4;
  static constexpr std::uint32_t residents = 4;
  static constexpr std::uint32_t team = state_size / 4;
  static constexpr std::uint32_t channels = sub_groups * lanes / team;
  static constexpr std::uint32_t chunk = 32;

  struct token_inputs {
    float4 key[team];
    float4 query[team];
    vec<float, 2> steps[channels]; ///< and their products with the values
  };
  static constexpr std::uint32_t local_bytes = 2 * chunk * sizeof(token_inputs);

  scan work;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const auto blocks = static_cast<std::uint32_t>(work.output.extent[1]) / channels;
    const std::uint32_t first_channel = group % blocks * channels, sequence = group / blocks;
    const scan_head own{work, false, first_channel + id / team, sequence};
    const loader source(work, {work, false, first_channel + id % channels, sequence}, id);
    const auto *const rates = reinterpret_cast<const float4 *>(own.row(work.decays, 0)) + id % team;
    float *output = own.row(work.output, id % team);
    ext::release_successor();
    ext::prefetch_line(rates);
    if (const float *const guess = own.first_state(0))
      ext::prefetch_line(guess);
    ext::wait_for_predecessor();

    loaded_inputs next = source.load(0);
    const auto *const first_state = reinterpret_cast<const float4 *>(own.first_state(0));
    float4 state = first_state != nullptr ? first_state[id % team] : float4{}, exponents = *rates;
    for (float &each : exponents.at)
      each *= std::numbers::log2e_v<float>;
#pragma nounroll
    for (std::uint32_t first = 0; first < source.tokens; first += chunk) {
      token_inputs *const stage =
          reinterpret_cast<token_inputs *>(local) + first / chunk % 2 * chunk;
      const std::uint32_t count = std::min(+chunk, source.tokens - first);
      source.store(next, count, stage);
      sycl::group_barrier(item.get_group());
      next = source.load(first + chunk);
#pragma unroll 2
      for (std::uint32_t token = 0; token < count; token += team) {
        float terms[team];
#pragma unroll
        for (std::uint32_t i = 0; i < team; ++i)
          terms[i] = advance(stage[token + i], id, exponents, token + i < count, state);
        trade_terms<1>(item.get_sub_group(), id, terms);
        if (token + id % team < count)
          *output = terms[0] * work.scale;
        output += team * (work.output.stride[2] / 4);
      }
    }
    reinterpret_cast<float4 *>(own.last_state(0, 0))[id % team] = state;
  }

private:
  /// A work-item's part of a chunk.
  struct loaded_inputs {
    float4 key, query;
    float rates[chunk / sub_groups], values[chunk / sub_groups];
  };

  /// A sub-group loads the group's channels for every fourth token.
  class loader {
  public:
    loader(const scan &work, const scan_head &channel, std::uint32_t id)
        : tokens(static_cast<std::uint32_t>(work.output.extent[2])), m_work(work), m_id(id),
          m_keys(channel.row(work.keys, 0) + id % team * 4),
          m_queries(channel.row(work.queries, 0) + id % team * 4),
          m_rates(channel.row(work.rates, 0)), m_values(channel.row(work.values, 0)) {}

    /// Past the end, the last token stands in.
    [[nodiscard]] loaded_inputs load(std::uint32_t first) const {
      const auto at = [&](const float *start, const tensor_view &view, std::uint32_t token) {
        return start + std::min(first + token, tokens - 1) * (view.stride[2] / 4);
      };
      loaded_inputs found{};
      found.key = *reinterpret_cast<const float4 *>(at(m_keys, m_work.keys, m_id / team));
      found.query = *reinterpret_cast<const float4 *>(at(m_queries, m_work.queries, m_id / team));
#pragma unroll
      for (std::uint32_t i = 0; i < chunk / sub_groups; ++i) {
        found.rates[i] = *at(m_rates, m_work.rates, token_of(i));
        found.values[i] = *at(m_values, m_work.values, token_of(i));
      }
      return found;
    }

    void store(const loaded_inputs &loaded, std::uint32_t count, token_inputs *stage) const {
      stage[m_id / team].key[m_id % team] = loaded.key;
      stage[m_id / team].query[m_id % team] = loaded.query;
#pragma unroll
      for (std::uint32_t i = 0; i < chunk / sub_groups && i * sub_groups < count; ++i) {
        const float step = softplus(loaded.rates[i]);
        stage[token_of(i)].steps[m_id % channels] = {{step, step * loaded.values[i]}};
      }
    }

    std::uint32_t tokens;

  private:
    [[nodiscard]] std::uint32_t token_of(std::uint32_t i) const {
      return i * sub_groups + m_id / channels;
    }

    const scan &m_work;
    std::uint32_t m_id;
    const float *m_keys, *m_queries, *m_rates, *m_values;
  };

  /// Returns this member's term of the token's result.
  static float advance(const token_inputs &inputs, std::uint32_t id, const float4 &exponents,
                       bool exists, float4 &state) {
    const float4 key = inputs.key[id % team], query = inputs.query[id % team];
    const vec<float, 2> step = inputs.steps[id / team];
    float term = 0;
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i) {
      const float decay = sycl::native::exp2(step.at[0] * exponents.at[i]);
      state.at[i] = exists ? state.at[i] * decay + key.at[i] * step.at[1] : state.at[i];
      term += state.at[i] * query.at[i];
    }
    return term;
  }
};

} // namespace

bool suits_channels(const scan &work) {
  return work.rule == scan_rule::state_space && work.keys.extent[0] == state_size &&
         work.decays.extent[0] == state_size && work.output.extent[0] == 1 &&
         work.output.extent[1] % channel_kernel::channels == 0 && work.snapshots == 1 &&
         work.keys.extent[1] == 1 && work.queries.extent[1] == 1 && has_float4s(work.decays);
}

void enqueue_channels(stream &stream, const scan &work) {
  const index4 &extent = work.output.extent;
  launch(stream.queue(), extent[1] / channel_kernel::channels * extent[3],
         channel_kernel::local_bytes, channel_kernel{work});
}

} // namespace tandem::ggml::tuned
