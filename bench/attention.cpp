// The time of FLASH_ATTN_EXT in the shapes of some models. TANDEM_IMITATE_CARD compares cards'
// code.
#include "tandem_backend.hpp"

#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml-cpp.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <random>
#include <vector>

namespace {

struct shape {
  const char *name;
  int64_t head_size, heads, cache_heads, queries, keys;
  bool is_causal;
};

constexpr std::array shapes{
    shape{"Flux at 512 x 512", 128, 24, 24, 1280, 1280, false},
    shape{"a VAE at 512 x 512", 512, 1, 1, 4096, 4096, false},
    shape{"Llama's prefill", 128, 32, 8, 512, 4096, true},
    shape{"Gemma 4's prefill", 512, 16, 2, 512, 4096, true},
    shape{"Llama's decoding", 128, 32, 8, 1, 8192, true},
    shape{"Gemma 4's decoding", 512, 16, 2, 1, 8192, true},
};

void upload(ggml_tensor *tensor, const std::vector<float> &values) {
  std::vector<ggml_fp16_t> halves(values.size());
  ggml_fp32_to_fp16_row(values.data(), halves.data(), std::ssize(values));
  const void *const bytes =
      tensor->type == GGML_TYPE_F16 ? static_cast<const void *>(halves.data()) : values.data();
  ggml_backend_tensor_set(tensor, bytes, 0, ggml_nbytes(tensor));
}

/// F16 holds them exactly.
std::vector<float> fill_at_random(ggml_tensor *tensor, std::mt19937 &random) {
  std::vector<float> values(ggml_nelements(tensor));
  std::ranges::generate(values, [&] { return static_cast<float>(random() % 513) / 128 - 2; });
  upload(tensor, values);
  return values;
}

class problem {
public:
  problem(ggml_backend_t backend, const shape &size)
      : m_backend(backend), m_size(size), m_context(ggml_init({1 << 20, nullptr, true})) {
    ggml_context *const context = m_context.get();
    const auto heads = [&](ggml_type type, int64_t rows, int64_t count) {
      return ggml_new_tensor_3d(context, type, size.head_size, rows, count);
    };
    ggml_tensor *const queries = heads(GGML_TYPE_F32, size.queries, size.heads);
    // Only language models have a cache.
    const ggml_type type = size.is_causal ? GGML_TYPE_F16 : GGML_TYPE_F32;
    ggml_tensor *const keys = heads(type, size.keys, size.cache_heads);
    ggml_tensor *const values = heads(type, size.keys, size.cache_heads);
    ggml_tensor *const mask =
        size.is_causal ? ggml_new_tensor_2d(context, GGML_TYPE_F16, size.keys, size.queries)
                       : nullptr;
    m_result = ggml_flash_attn_ext(context, queries, keys, values, mask, scale(), 0, 0);
    m_graph = ggml_new_graph(context);
    ggml_build_forward_expand(m_graph, m_result);
    m_buffer.reset(ggml_backend_alloc_ctx_tensors(context, backend));

    std::mt19937 random; // NOLINT(cert-msc*): every run takes the same inputs
    m_queries = fill_at_random(queries, random);
    m_keys = fill_at_random(keys, random);
    m_values = fill_at_random(values, random);
    if (mask) {
      std::vector<float> terms(ggml_nelements(mask), -INFINITY);
      for (int64_t query = 0; query < size.queries; ++query)
        std::fill_n(terms.begin() + query * size.keys, keys_seen(query), 0);
      upload(mask, terms);
    }
  }

  double median_microseconds(int runs_together) {
    std::array<double, 7> times{};
    for (double &time : times) {
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < runs_together; ++i)
        ggml_backend_graph_compute_async(m_backend, m_graph);
      ggml_backend_synchronize(m_backend);
      time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    std::ranges::sort(times);
    return 1e6 * times[times.size() / 2] / runs_together;
  }

  /// Checks one query of each head.
  [[nodiscard]] bool is_right() const {
    std::vector<float> found(m_size.head_size);
    for (int64_t head = 0; head < m_size.heads; ++head) {
      const int64_t query = (head * 97 + 41) % m_size.queries;
      ggml_backend_tensor_get(m_result, found.data(),
                              query * m_result->nb[2] + head * m_result->nb[1], m_result->nb[1]);
      if (!std::ranges::equal(found, expected(head, query),
                              [](double a, double b) { return std::abs(a - b) < 2e-3; }))
        return false;
    }
    return true;
  }

private:
  [[nodiscard]] float scale() const { return 1 / std::sqrt(static_cast<float>(m_size.head_size)); }
  [[nodiscard]] int64_t keys_seen(int64_t query) const {
    return m_size.is_causal ? m_size.keys - m_size.queries + query + 1 : m_size.keys;
  }

  [[nodiscard]] std::vector<double> expected(int64_t head, int64_t query) const {
    const int64_t length = m_size.head_size;
    const float *const own = &m_queries[(head * m_size.queries + query) * length];
    int64_t at = head / (m_size.heads / m_size.cache_heads) * m_size.keys * length;
    std::vector<double> sums(length);
    double total = 0;
    for (int64_t key = 0; key < keys_seen(query); ++key) {
      const double share =
          std::exp(scale() * std::inner_product(own, own + length, &m_keys[at], 0.0));
      total += share;
      for (double &sum : sums)
        sum += share * m_values[at++];
    }
    for (double &sum : sums)
      sum /= total;
    return sums;
  }

  ggml_backend_t m_backend;
  shape m_size;
  ggml_context_ptr m_context;
  ggml_backend_buffer_ptr m_buffer;
  ggml_cgraph *m_graph;
  ggml_tensor *m_result;
  std::vector<float> m_queries, m_keys, m_values;
};

} // namespace

int main() try {
  load_tandem_backend();
  const ggml_backend_ptr backend(ggml_backend_init_by_name("Tandem0", nullptr));
  std::cout << std::fixed << std::setprecision(1);
  for (const shape &size : shapes) {
    problem work(backend.get(), size);
    const double time = work.median_microseconds(tandem_has_gpu() ? 40 : 1);
    if (!work.is_right()) {
      std::cerr << size.name << ": the result is wrong\n";
      return 1;
    }
    std::cout << size.name << ", heads of " << size.head_size << ": " << time << " us\n";
  }
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
