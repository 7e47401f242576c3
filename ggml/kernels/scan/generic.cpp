#include "kernels/scan/scan.hpp"

#include "kernels/generic/launch_shapes.hpp"
#include "program/evaluate.hpp"
#include "tile/element_access.hpp"

namespace tandem::ggml {
namespace {

constexpr int64_t group_rows = 4;
constexpr int64_t group_size = 128;

// One head's rows of an operand, token by token.
struct token_stream {
  uint8_t *first;
  int64_t stride;

  const float *operator[](int64_t token) const {
    return reinterpret_cast<const float *>(first + token * stride);
  }
};

// A sub-group takes one row of a state through all the tokens. Each lane keeps to its own elements
// of that row, so the lanes share nothing but sums.
class row_scan {
public:
  /// `at` is [row, head, sequence].
  row_scan(const scan &work, const sycl::sub_group &lanes, const index4 &at, float *state)
      : m_work(work), m_lanes(lanes), m_row(at[0]), m_head(at[1]), m_sequence(at[2]),
        m_state(state), m_queries(stream_of(work.queries)), m_keys(stream_of(work.keys)),
        m_values(stream_of(work.values)), m_decays(stream_of(work.decays)),
        m_rates(stream_of(work.rates)), m_probes(stream_of(work.probes)),
        m_refills(stream_of(work.refills)) {}

  void run() const {
    start();
    const int64_t tokens = m_work.output.extent[2];
    for (int64_t token = 0; token < tokens; ++token) {
      const float result = take(token);
      if (m_lanes.leader())
        as<float>(m_work.output.address({m_row, m_head, token, m_sequence})) =
            result * m_work.scale;
      if (const int64_t age = tokens - 1 - token; age < m_work.snapshots)
        for_own([&](int i) {
          as<float>(m_work.last_states.address({i, m_row, m_head, m_sequence}) +
                    age * m_work.snapshot_stride) = m_state[i];
        });
    }
  }

private:
  token_stream stream_of(const tensor_view &view) const {
    if (!view.data)
      return {nullptr, 0};
    const index4 &extent = m_work.output.extent;
    const int64_t head = m_work.rule == scan_rule::state_space
                             ? m_head / (extent[1] / view.extent[1])
                             : m_head % view.extent[1];
    return {view.address({0, head, 0, m_sequence / (extent[3] / view.extent[3])}), view.stride[2]};
  }

  template <class Visit> void for_own(Visit visit) const {
    const auto size = static_cast<int>(m_work.last_states.extent[0]);
    const auto step = static_cast<int>(m_lanes.get_local_linear_range());
    for (auto i = static_cast<int>(m_lanes.get_local_linear_id()); i < size; i += step)
      visit(i);
  }

  template <class Term> float sum_of(Term term) const {
    float sum = 0;
    for_own([&](int i) { sum += term(i); });
    return sycl::reduce_over_group(m_lanes, sum, sycl::plus<float>());
  }

  void start() const {
    const tensor_view &states = m_work.first_states;
    const int64_t slot =
        m_work.slots.data ? load_index(m_work.slots, {m_sequence, 0, 0, 0}) : m_sequence;
    const bool exists = slot >= 0 && slot < states.extent[3];
    for_own([&](int i) {
      m_state[i] = exists ? as<float>(states.address({i, m_row, m_head, slot})) : 0;
    });
  }

  float take(int64_t token) const {
    float *state = m_state;
    const float *query = m_queries[token], *key = m_keys[token], *decays = m_decays[token];
    const float *probe = m_probes[token];
    const float value = m_values[token][m_row];
    const auto decay = [&](int i) { return m_work.decays.extent[0] == 1 ? decays[0] : decays[i]; };
    const auto read_after = [&](auto update) {
      return sum_of([&](int i) { return query[i] * (state[i] = update(i)); });
    };

    switch (m_work.rule) {
    case scan_rule::gated:
      break;
    case scan_rule::rwkv6:
      return sum_of([&](int i) {
        const float before = state[i], added = key[i] * value;
        state[i] = decay(i) * before + added;
        return query[i] * (before + probe[i] * added);
      });
    case scan_rule::rwkv7: {
      const float *refill = m_refills[token];
      const float found = sum_of([&](int i) { return probe[i] * state[i]; });
      return read_after(
          [&](int i) { return decay(i) * state[i] + key[i] * value + refill[i] * found; });
    }
    case scan_rule::delta: {
      const float found = sum_of([&](int i) { return key[i] * (state[i] *= sycl::exp(decay(i))); });
      const float correction = *m_rates[token] * (value - found);
      return read_after([&](int i) { return state[i] + key[i] * correction; });
    }
    case scan_rule::state_space: {
      const float step = softplus(*m_rates[token]);
      return read_after(
          [&](int i) { return sycl::exp(step * decay(i)) * state[i] + key[i] * (step * value); });
    }
    }
    return read_after([&](int i) { return decay(i) * state[i] + key[i] * value; });
  }

  const scan &m_work;
  sycl::sub_group m_lanes;
  int64_t m_row, m_head, m_sequence;
  float *m_state;
  token_stream m_queries, m_keys, m_values, m_decays, m_rates, m_probes, m_refills;
};

} // namespace

void enqueue(const launcher &on, const scan &work) {
  const index4 &extent = work.last_states.extent;
  // A state space may have a single row to a head, so a group's rows may belong to several.
  const int64_t rows = extent[1] * extent[2];
  on.queue.submit([&](sycl::handler &handler) {
    const sycl::local_accessor<float> states(sycl::range<1>(group_rows * extent[0]), handler);
    const sycl::nd_range<3> range =
        task_range({pieces(rows, group_rows), extent[3], 1, 1}, group_size);
    handler.parallel_for<scan>(range, [=](sycl::nd_item<3> item) {
      begin_kernel();
      const index4 task = task_of(item, 1);
      const index4 &size = work.last_states.extent;
      const sycl::sub_group lanes = item.get_sub_group();
      for (int64_t place = lanes.get_group_linear_id(); place < group_rows;
           place += lanes.get_group_linear_range())
        if (const int64_t row = task[0] * group_rows + place; row < rows)
          row_scan(work, lanes, {row % size[1], row / size[1], task[1], 0},
                   &states[place * size[0]])
              .run();
    });
  });
}

} // namespace tandem::ggml
