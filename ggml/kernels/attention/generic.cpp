// Attention for the CPU device. A work-item takes one query of one head, and walks along the cache
// a chunk at a time, in vectors.
#include "kernels/attention/generic.hpp"

#include "kernels/generic/launch_shapes.hpp"
#include "kernels/generic/run_vectors.hpp"

#include <sycl/ext/tandem/kernel_attributes.hpp>

#include <limits>

namespace tandem::ggml {
namespace {

constexpr int64_t chunk_length = 128;
constexpr float masked = -std::numeric_limits<float>::infinity();

class query_walk {
public:
  static int64_t local_floats(const generic_attention &work) {
    return chunk_length + padded_size(work.keys) + padded_size(work.values);
  }

  query_walk(const generic_attention &work, const sycl::nd_item<3> &item, float *local)
      : m_work(work), m_at(task_of(item, work.queries.extent[2])), m_shares(local),
        m_query(local + chunk_length), m_result(m_query + padded_size(work.keys)),
        m_keys(head_of(work.keys)), m_values(head_of(work.values)),
        m_mask(work.mask.data ? work.mask.address(work.mask.wrap(m_at)) : nullptr),
        m_slope(sycl::exp2(work.slopes.log2_slope(m_at[2]))) {}

  void run() {
    start();
    const int64_t positions = m_work.positions();
    for (int64_t first = 0; first < positions; first += chunk_length)
      take_chunk(first, std::min(positions - first, int64_t{chunk_length}));
    const float scale = m_total == 0 ? 0 : 1 / m_total;
    for (int64_t i = 0; i < m_work.values.extent[0]; ++i)
      store(m_work.output, {i, m_at[2], m_at[1], m_at[3]}, m_result[i] * scale);
  }

private:
  static int64_t runs_in(const tensor_view &cache) { return pieces(cache.extent[0], run_length); }
  static int64_t padded_size(const tensor_view &cache) { return runs_in(cache) * run_length; }

  uint8_t *head_of(const tensor_view &cache) const {
    const index4 &extent = m_work.queries.extent;
    return cache.address(
        {0, 0, m_at[2] / (extent[2] / cache.extent[2]), m_at[3] / (extent[3] / cache.extent[3])});
  }

  void start() {
    const tensor_view &queries = m_work.queries;
    for (int64_t i = 0; i < padded_size(m_work.keys); ++i)
      m_query[i] = i < queries.extent[0] ? load(queries, {i, m_at[1], m_at[2], m_at[3]}) : 0;
    for (int64_t i = 0; i < padded_size(m_work.values); ++i)
      m_result[i] = 0;
    if (m_work.sinks.data) {
      const float sink = load(m_work.sinks, {m_at[2], 0, 0, 0});
      m_highest = sycl::fmax(m_highest, sink);
      m_total = sycl::exp(sink - m_highest);
    }
  }

  float times_query(uint8_t *key) const {
    run_vector sums = {};
    for_each_run_of(
        m_work.keys, key, 0, runs_in(m_work.keys),
        [&](int64_t index, run_vector run) {
          sums += run * run_at<float>(m_query + index * run_length);
        },
        attended_formats{});
    return sum_of(sums);
  }

  int64_t row_at(int64_t position) const { return m_work.row_at(position, m_at[3]); }

  // The cache may hold anything at a masked position, so it is not read there.
  float score(int64_t position) const {
    const tensor_view &mask = m_work.mask;
    const float bias = m_mask ? m_slope * load(mask.type, m_mask + position * mask.stride[0]) : 0;
    const int64_t row = row_at(position);
    if (bias == masked || row < 0)
      return masked;
    float sum = times_query(m_keys + row * m_work.keys.stride[1]) * m_work.scale;
    if (m_work.soft_cap != 0)
      sum = m_work.soft_cap * sycl::tanh(sum / m_work.soft_cap);
    return sum + bias;
  }

  void take_chunk(int64_t first, int64_t count) {
    float highest = masked;
    for (int64_t i = 0; i < count; ++i) {
      m_shares[i] = score(first + i);
      highest = sycl::fmax(highest, m_shares[i]);
    }
    if (highest == masked)
      return;

    highest = sycl::fmax(highest, m_highest);
    float total = 0;
    for (int64_t i = 0; i < count; ++i) {
      m_shares[i] = sycl::exp(m_shares[i] - highest);
      total += m_shares[i];
    }
    const float decay = sycl::exp(m_highest - highest);
    m_total = m_total * decay + total;
    m_highest = highest;
    add_runs_of_values(first, count, decay);
  }

  void add_runs_of_values(int64_t first, int64_t count, float decay) {
    const tensor_view &values = m_work.values;
    for (int64_t element = 0; element < values.extent[0]; ++element)
      m_result[element] *= decay;
    for (int64_t i = 0; i < count; ++i)
      if (const float share = m_shares[i]; share != 0)
        for_each_run_of(
            values, m_values + row_at(first + i) * values.stride[1], 0, runs_in(values),
            [&](int64_t index, run_vector run) {
              float *result = m_result + index * run_length;
              store_run(result, run_at<float>(result) + share * run);
            },
            attended_formats{});
  }

  const generic_attention &m_work;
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

void enqueue_serial(sycl::queue &queue, const generic_attention &work) {
  const index4 &extent = work.queries.extent;
  queue.submit([&](sycl::handler &handler) {
    const sycl::local_accessor<float> local(sycl::range<1>(query_walk::local_floats(work)),
                                            handler);
    handler.parallel_for(
        task_range({1, extent[1], extent[2], extent[3]}, 1),
        [=](sycl::nd_item<3> item) TANDEM_TARGETS("cpu")
            [[sycl::reqd_sub_group_size(1)]] { query_walk(work, item, &local[0]).run(); });
  });
}

} // namespace tandem::ggml
