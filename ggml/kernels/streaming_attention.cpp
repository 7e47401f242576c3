// A work-group takes one query of one head, and walks along the cache a chunk at a time. Its items
// share out first the chunk's positions, to score them, and then the elements of the result.
#include "kernels/streaming_attention.hpp"

#include "kernels/element_access.hpp"
#include "kernels/launch_shapes.hpp"

#include <limits>

namespace tandem::ggml {
namespace {

constexpr int64_t chunk_length = 128;
constexpr float masked = -std::numeric_limits<float>::infinity();

class query_walk {
public:
  static int64_t local_floats(const streaming_attention &work) {
    return chunk_length + padded_key_size(work) + work.values.extent[0];
  }

  query_walk(const streaming_attention &work, const sycl::nd_item<3> &item, float *local)
      : m_work(work), m_team(item), m_at(task_of(item, work.queries.extent[2])), m_shares(local),
        m_query(local + chunk_length), m_result(m_query + padded_key_size(work)),
        m_keys(head_of(work.keys)), m_values(head_of(work.values)),
        m_mask(work.mask.data ? work.mask.address(work.mask.wrap(m_at)) : nullptr),
        m_slope(sycl::exp2(work.slopes.log2_slope(m_at[2]))) {}

  void run() {
    start();
    const int64_t positions = m_work.keys.extent[1];
    for (int64_t first = 0; first < positions; first += chunk_length)
      take_chunk(first, std::min(positions - first, int64_t{chunk_length}));
    const float scale = m_total == 0 ? 0 : 1 / m_total;
    for (int64_t i = m_team.member; i < m_work.values.extent[0]; i += m_team.size)
      store(m_work.output, {i, m_at[2], m_at[1], m_at[3]}, m_result[i] * scale);
  }

private:
  static int64_t padded_key_size(const streaming_attention &work) {
    return pieces(work.keys.extent[0], run_length) * run_length;
  }

  uint8_t *head_of(const tensor_view &cache) const {
    const index4 &extent = m_work.queries.extent;
    return cache.address(
        {0, 0, m_at[2] / (extent[2] / cache.extent[2]), m_at[3] / (extent[3] / cache.extent[3])});
  }

  void start() {
    const tensor_view &queries = m_work.queries;
    for (int64_t i = m_team.member; i < padded_key_size(m_work); i += m_team.size)
      m_query[i] = i < queries.extent[0] ? load(queries, {i, m_at[1], m_at[2], m_at[3]}) : 0;
    for (int64_t i = m_team.member; i < m_work.values.extent[0]; i += m_team.size)
      m_result[i] = 0;
    if (m_work.sinks.data) {
      const float sink = load(m_work.sinks, {m_at[2], 0, 0, 0});
      m_highest = sycl::fmax(m_highest, sink);
      m_total = sycl::exp(sink - m_highest);
    }
    sycl::group_barrier(m_team.group);
  }

  // The cache may hold anything at a masked position, so it is not read there.
  float score(int64_t position) const {
    const tensor_view &mask = m_work.mask;
    const float bias = m_mask ? m_slope * load(mask.type, m_mask + position * mask.stride[0]) : 0;
    if (bias == masked)
      return masked;
    float sums[run_length] = {};
    for (int64_t first = 0; first < m_work.keys.extent[0]; first += run_length) {
      float key[run_length];
      read_run(m_work.keys, m_keys + position * m_work.keys.stride[1], first, key,
               attended_formats{});
#pragma unroll
      for (int i = 0; i < run_length; ++i)
        sums[i] += key[i] * m_query[first + i];
    }
    float sum = 0;
#pragma unroll
    for (const float part : sums)
      sum += part;
    sum *= m_work.scale;
    if (m_work.soft_cap != 0)
      sum = m_work.soft_cap * sycl::tanh(sum / m_work.soft_cap);
    return sum + bias;
  }

  void take_chunk(int64_t first, int64_t count) {
    float highest = masked;
    for (int64_t i = m_team.member; i < count; i += m_team.size) {
      m_shares[i] = score(first + i);
      highest = sycl::fmax(highest, m_shares[i]);
    }
    highest = m_team.maximum(highest);
    if (highest == masked)
      return;

    highest = sycl::fmax(highest, m_highest);
    float total = 0;
    for (int64_t i = m_team.member; i < count; i += m_team.size) {
      m_shares[i] = sycl::exp(m_shares[i] - highest);
      total += m_shares[i];
    }
    const float decay = sycl::exp(m_highest - highest);
    m_total = m_total * decay + m_team.sum(total);
    m_highest = highest;
    sycl::group_barrier(m_team.group);
    visit_format_of(
        m_work.values, [&](const auto &format) { add_values(format, first, count, decay); },
        attended_formats{});
    sycl::group_barrier(m_team.group);
  }

  template <class Format>
  void add_values(const Format &format, int64_t first, int64_t count, float decay) {
    const tensor_view &values = m_work.values;
    for (int64_t element = m_team.member; element < values.extent[0]; element += m_team.size) {
      float sum = 0;
#pragma nounroll
      for (int64_t i = 0; i < count; ++i)
        if (m_shares[i] != 0)
          sum +=
              m_shares[i] * weight_at(format, m_values + (first + i) * values.stride[1], element);
      m_result[element] = m_result[element] * decay + sum;
    }
  }

  const streaming_attention &m_work;
  row_team m_team;
  index4 m_at;
  float *m_shares;
  float *m_query;
  float *m_result;
  uint8_t *m_keys;
  uint8_t *m_values;
  uint8_t *m_mask;
  float m_slope;
  float m_highest = std::numeric_limits<float>::lowest(); // of the scores so far
  float m_total = 0;                                      // of exp(score - m_highest) so far
};

} // namespace

void enqueue(const launcher &on, const streaming_attention &work) {
  const index4 &extent = work.queries.extent;
  const sycl::nd_range<3> range =
      task_range({1, extent[1], extent[2], extent[3]}, on.is_serial ? 1 : chunk_length);
  on.queue.submit([&](sycl::handler &handler) {
    const sycl::local_accessor<float> local(sycl::range<1>(query_walk::local_floats(work)),
                                            handler);
    handler.parallel_for(range, [=](sycl::nd_item<3> item) {
      begin_kernel();
      query_walk(work, item, &local[0]).run();
    });
  });
}

} // namespace tandem::ggml
