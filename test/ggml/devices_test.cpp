// Events, copies between devices, and products whose weights are left in host memory.
#include "comparison.hpp"
#include "tandem_backend.hpp"

#include <ggml-cpu.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <numeric>

namespace {

std::vector<float> counting_from(float first, int64_t count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

std::vector<float> values_of(const ggml_tensor *tensor) {
  std::vector<float> values(ggml_nelements(tensor));
  ggml_backend_tensor_get(tensor, values.data(), 0, ggml_nbytes(tensor));
  return values;
}

/// A vector on Tandem0 that counts from zero, and a graph that adds one to it.
struct counter {
  ggml_backend_ptr backend{ggml_backend_init_by_name("Tandem0", nullptr)};
  ggml_context_ptr context = new_context();
  ggml_tensor *values;
  ggml_cgraph *graph = ggml_new_graph(context.get());
  ggml_backend_buffer_ptr buffer;

  explicit counter(int64_t count) : values(ggml_new_tensor_1d(context.get(), f32, count)) {
    ggml_build_forward_expand(graph, ggml_scale_bias_inplace(context.get(), values, 1, 1));
    buffer.reset(ggml_backend_alloc_ctx_tensors(context.get(), backend.get()));
    ggml_backend_tensor_set(values, counting_from(0, count).data(), 0, ggml_nbytes(values));
  }

  void start_step() const {
    ASSERT_EQ(ggml_backend_graph_compute_async(backend.get(), graph), GGML_STATUS_SUCCESS);
  }
};

TEST(events, pass_when_the_work_before_them_is_done) {
  constexpr int64_t count = 1 << 18;
  const counter counted(count);
  ggml_backend_t backend = counted.backend.get();
  const ggml_backend_event_ptr event(ggml_backend_event_new(ggml_backend_get_device(backend)));
  ASSERT_TRUE(event);
  ggml_backend_event_synchronize(event.get()); // It has not been recorded yet.
  for (const float steps : {1.0F, 2.0F}) {
    std::vector<float> seen(count);
    counted.start_step();
    ggml_backend_tensor_get_async(backend, counted.values, seen.data(), 0, count * sizeof(float));
    ggml_backend_event_record(event.get(), backend);
    ggml_backend_event_wait(backend, event.get());
    ggml_backend_event_synchronize(event.get());
    EXPECT_TRUE(seen == counting_from(steps, count));
  }
}

class two_devices : public testing::Test {
protected:
  void SetUp() override {
    if (!ggml_backend_dev_by_name("Tandem1"))
      GTEST_SKIP() << "needs a second device";
    m_second.reset(ggml_backend_init_by_name("Tandem1", nullptr));
  }

  /// Copies each step of a counter to the second device, and the first of them back.
  void expect_ordered_copies(int64_t count, int steps) {
    const counter counted(count);
    ggml_backend_t first = counted.backend.get(), second = m_second.get();
    const ggml_context_ptr context = new_context();
    std::vector<ggml_tensor *> copies(steps);
    for (ggml_tensor *&copy : copies)
      copy = ggml_dup_tensor(context.get(), counted.values);
    const ggml_backend_buffer_ptr buffer(ggml_backend_alloc_ctx_tensors(context.get(), second));
    for (ggml_tensor *copy : copies) {
      counted.start_step();
      ggml_backend_tensor_copy_async(first, second, counted.values, copy);
    }
    ggml_backend_tensor_copy_async(second, first, copies[0], counted.values);
    counted.start_step();
    EXPECT_TRUE(values_of(counted.values) == counting_from(2, count));
    for (int step = 0; step < steps; ++step)
      EXPECT_TRUE(values_of(copies[step]) == counting_from(static_cast<float>(step + 1), count))
          << "step " << step << " of " << count << " values";
  }

  ggml_backend_ptr m_second;
};

TEST_F(two_devices, copies_keep_their_place_in_both_queues) {
  expect_ordered_copies(100, 11);
  expect_ordered_copies(300'000, 11);
  expect_ordered_copies(9'000'000, 2); // in two pieces
}

TEST_F(two_devices, one_waits_for_an_event_of_the_other) {
  constexpr int64_t count = 1 << 20;
  const counter counted(count);
  ggml_backend_t first = counted.backend.get();
  const ggml_backend_event_ptr event(ggml_backend_event_new(ggml_backend_get_device(first)));
  std::vector<float> seen(count);
  for (int step = 0; step < 5; ++step)
    counted.start_step();
  ggml_backend_tensor_get_async(first, counted.values, seen.data(), 0, count * sizeof(float));
  ggml_backend_event_record(event.get(), first);
  ggml_backend_event_wait(m_second.get(), event.get());
  ggml_backend_synchronize(m_second.get());
  EXPECT_TRUE(seen == counting_from(5, count));
}

TEST(weights_in_host_memory, go_to_the_device_for_prompts) {
  const ggml_backend_ptr tested(ggml_backend_init_by_name("Tandem0", nullptr)),
      reference(ggml_backend_cpu_init());
  ggml_backend_cpu_set_n_threads(reference.get(), 1);
  const bool offloads = std::getenv("TANDEM_GGML_OFFLOAD") != nullptr || tandem_has_gpu();
  constexpr int64_t depth = 256, rows = 16, experts = 4;
  random_engine random(1);
  for (const int64_t tokens : {1, 40}) {
    const ggml_context_ptr leaves = new_context(), nodes = new_context();
    ggml_tensor *weights = ggml_new_tensor_3d(leaves.get(), GGML_TYPE_Q8_0, depth, rows, experts);
    ggml_tensor *x = ggml_new_tensor_3d(leaves.get(), f32, depth, 1, tokens);
    ggml_tensor *routes = ggml_new_tensor_2d(leaves.get(), GGML_TYPE_I32, 1, tokens);
    const ggml_backend_buffer_ptr buffer(
        ggml_backend_alloc_ctx_tensors(leaves.get(), reference.get()));
    ggml_backend_buffer_set_usage(buffer.get(), GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
    for (ggml_tensor *leaf : {weights, x})
      ggml_backend_tensor_set(leaf, random_weights(leaf->type, ggml_nelements(leaf), random).data(),
                              0, ggml_nbytes(leaf));
    for (int64_t token = 0; token < tokens; ++token) // The host sends only these two experts.
      static_cast<int32_t *>(routes->data)[token] = token % 3 == 0 ? 1 : 3;

    const auto compute = [&](std::vector<ggml_backend_t> backends) {
      const ggml_backend_sched_ptr scheduler(ggml_backend_sched_new(
          backends.data(), nullptr, static_cast<int>(backends.size()), 64, false, true));
      ggml_tensor *product = ggml_mul_mat_id(nodes.get(), weights, x, routes);
      ggml_cgraph *graph = ggml_new_graph_custom(nodes.get(), 16, false);
      ggml_build_forward_expand(graph, product);
      EXPECT_EQ(ggml_backend_sched_graph_compute(scheduler.get(), graph), GGML_STATUS_SUCCESS);
      return std::pair(values_of(product),
                       ggml_backend_sched_get_tensor_backend(scheduler.get(), product));
    };
    const auto [actual, backend] = compute({tested.get(), reference.get()});
    EXPECT_EQ(backend == tested.get(), offloads && tokens > 1) << tokens << " tokens";
    EXPECT_LT(normalised_error(actual, compute({reference.get()}).first), tolerance::matmul);
  }
}

} // namespace
