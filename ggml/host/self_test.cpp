// What `tandem report` runs: the steps that a model spends its time in, timed and compared with
// sums in double precision. It needs no ggml.
#include "host/device_queue.hpp"
#include "plan/operation.hpp"
#include "plan/strides.hpp"

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <random>

namespace tandem::ggml {
namespace {

constexpr int64_t width = 4096, head_size = 128, heads = 32, cache_heads = 8;
constexpr int64_t prompt_tokens = 512;
constexpr int samples = 16;
constexpr double error_limit = 1e-3; // of the mean square

/// One node, whose tensors lie on the host and on the device.
class trial {
public:
  explicit trial(device_queue &queue) : m_queue(queue) {}

  /// Between -1 and 1 if they are floats. The view is of the host's copy.
  tensor_view random(element_type type, const index4 &extent) {
    const tensor_view view = zeros(type, extent);
    std::vector<uint8_t> &bytes = m_memory.back();
    const auto fill = [&]<class Element>(Element) {
      std::uniform_real_distribution<float> between(-1, 1);
      std::generate_n(reinterpret_cast<Element *>(view.data), view.elements(),
                      [&] { return static_cast<Element>(between(m_random)); });
    };
    if (type == element_type::f32) {
      fill(float{});
    } else if (type == element_type::f16) {
      fill(_Float16{});
    } else {
      std::generate_n(reinterpret_cast<uint32_t *>(view.data), bytes.size() / 4,
                      std::ref(m_random));
      constexpr uint32_t small_factors = 0x2c002000;
      for (size_t at = 0; at < bytes.size(); at += q4_k::block_bytes)
        std::memcpy(&bytes[at], &small_factors, q4_k::factor_bytes);
    }
    return view;
  }

  tensor_view zeros(element_type type, const index4 &extent) {
    tensor &made = m_graph.tensors.emplace_back();
    made.view = laid_out(type, extent, natural_order);
    made.owner = static_cast<tensor_id>(m_memory.size());
    made.is_weight = made.may_pack = !is_float(type);
    made.view.data = m_memory.emplace_back(made.view.stride[3]).data();
    return made.view;
  }

  /// The last tensor is the result, and the others the sources. Returns the seconds that it takes.
  double run(const char *op, const op_parameters &parameters) {
    tensor &node = m_graph.tensors.back();
    node.op = operation_named(op);
    node.parameters = parameters;
    node.is_output = true;
    std::iota(node.sources.begin(), node.sources.begin() + node.owner, 0);
    m_graph.nodes = {node.owner};
    for (tensor &each : m_graph.tensors) {
      const std::vector<uint8_t> &bytes = m_memory[each.owner];
      each.view.data = m_held.emplace_back(m_queue.allocate(bytes.size()));
      m_queue.copy(each.view.data, bytes.data(), bytes.size());
    }
    const double seconds = median_seconds(runnable_plan());
    m_queue.copy(m_memory.back().data(), node.view.data, m_memory.back().size());
    m_queue.wait();
    for (uint8_t *const memory : m_held)
      m_queue.release(memory);
    return seconds;
  }

  /// Throws unless a sample of the result is near `expected(index4)`.
  template <class Reference> void compare(const tensor_view &result, Reference expected) {
    double errors = 0, squares = 0;
    for (int i = 0; i < samples; ++i) {
      const index4 at =
          coordinates_of(std::uniform_int_distribution<int64_t>(0, result.elements() - 1)(m_random),
                         result.extent);
      const double wanted = expected(at);
      errors += std::pow(*reinterpret_cast<float *>(result.address(at)) - wanted, 2);
      squares += wanted * wanted;
    }
    if (!(errors <= error_limit * squares))
      throw std::runtime_error("its results are wrong, with a mean squared error of " +
                               std::to_string(errors / squares));
  }

private:
  plan runnable_plan() {
    plan_limits limits = m_queue.limits();
    limits.scratch =
        m_held.emplace_back(m_queue.allocate(make_plan(m_graph, limits).scratch_bytes));
    plan made = make_plan(m_graph, limits);
    for (const tuned::weight_matrix &matrix : made.packed_weights)
      if (!m_queue.pack(matrix))
        throw std::runtime_error("its weights cannot be packed");
    return made;
  }

  double median_seconds(const plan &steps) {
    constexpr int runs_together = 4;
    std::array<double, 3> times{};
    m_queue.run(steps); // This compiles the kernels.
    m_queue.wait();
    for (double &time : times) {
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < runs_together; ++i)
        m_queue.run(steps);
      m_queue.wait();
      time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    std::ranges::sort(times);
    return times[1] / runs_together;
  }

  device_queue &m_queue;
  graph m_graph;
  std::vector<std::vector<uint8_t>> m_memory;
  std::vector<uint8_t *> m_held;
  std::mt19937 m_random; // NOLINT(cert-msc*): every run takes the same inputs
};

struct measurement {
  double seconds, bytes, operations;
};

std::vector<float> row_of(const tensor_view &view, const index4 &row) {
  std::vector<float> found(view.extent[0]);
  visit_format(view.type, [&](const auto &format) {
    for (int64_t i = 0; i < view.extent[0]; ++i)
      found[i] = weight_at(format, view.address(row), i);
  });
  return found;
}

double dot(const std::vector<float> &one, const std::vector<float> &other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

measurement multiply(device_queue &queue, int64_t tokens, int64_t rows) {
  trial test(queue);
  const tensor_view weights = test.random(element_type::q4_k, {width, rows, 1, 1});
  const tensor_view input = test.random(element_type::f32, {width, tokens, 1, 1});
  const tensor_view result = test.zeros(element_type::f32, {rows, tokens, 1, 1});
  const double seconds = test.run("MUL_MAT", {});
  test.compare(result, [&](const index4 &at) {
    return dot(row_of(weights, {0, at[0]}), row_of(input, {0, at[1]}));
  });
  return {seconds, static_cast<double>(weights.stride[3]),
          static_cast<double>(2 * width * rows * tokens)};
}

measurement attend(device_queue &queue, int64_t tokens, int64_t positions) {
  constexpr float scale = 0.5F;
  trial test(queue);
  const tensor_view queries = test.random(element_type::f32, {head_size, tokens, heads, 1});
  const tensor_view keys = test.random(element_type::f16, {head_size, positions, cache_heads, 1});
  const tensor_view values = test.random(element_type::f16, keys.extent);
  test.zeros(element_type::f16, {positions, tokens, 1, 1});
  const tensor_view result = test.zeros(element_type::f32, {head_size, heads, tokens, 1});
  const double seconds = test.run("FLASH_ATTN_EXT", {{std::bit_cast<int32_t>(scale)}});
  test.compare(result, [&](const index4 &at) {
    const std::vector<float> query = row_of(queries, {0, at[2], at[1]});
    double sum = 0, total = 0;
    for (index4 cell{0, 0, at[1] / (heads / cache_heads)}; cell[1] < positions; ++cell[1]) {
      const double share = std::exp(scale * dot(row_of(keys, cell), query));
      sum += share * weight_at(f16{}, values.address(cell), at[0]);
      total += share;
    }
    return sum / total;
  });
  return {seconds, static_cast<double>(2 * keys.stride[3]),
          static_cast<double>(4 * head_size * heads * positions * tokens)};
}

/// The work grows while it is quick, so that a slow device meets no watchdog.
measurement measure(device_queue &queue, bool is_attention, bool is_prefill) {
  constexpr double long_enough = 0.004;
  const int64_t tokens = is_prefill ? prompt_tokens : 1;
  // For one token, the largest outgrow a card's cache.
  const int64_t largest = (is_prefill ? 4096 : 32768) * (is_attention ? 1 : 4);
  for (int64_t size = largest / 64;; size *= 4) {
    const measurement found = (is_attention ? attend : multiply)(queue, tokens, size);
    if (size == largest || found.seconds >= long_enough)
      return found;
  }
}

} // namespace
} // namespace tandem::ggml

/// Runs on the first device. Returns whether the results are right, and writes the speed or else
/// the reason into `text`.
extern "C" [[gnu::visibility("default")]] bool tandem_ggml_check(bool is_attention, bool is_prefill,
                                                                 char *text, size_t size) try {
  using namespace tandem::ggml;
  const auto queues = device_queue::open_all(read_settings());
  device_queue &queue = *queues.at(0);
  const measurement found = measure(queue, is_attention, is_prefill);
  static_cast<void>(
      std::snprintf(text, size, "%.1f %s, with %s kernels",
                    (is_prefill ? found.operations : found.bytes) / found.seconds / 1e9,
                    is_prefill ? "GFLOP/s" : "GB/s", queue.identity().kernels.c_str()));
  return true;
} catch (const std::exception &error) {
  static_cast<void>(std::snprintf(text, size, "%s", error.what()));
  return false;
}
