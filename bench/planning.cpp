// How the time to plan a ggml graph grows with its nodes.
#include "graph_builder.hpp"

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>

namespace {

using namespace tandem::ggml;
using namespace tandem::ggml::testing;

struct measurement {
  size_t nodes, steps;
  double milliseconds; ///< the median
};

measurement measure(int layers, bool has_experts) {
  graph_builder build;
  tensor_id value = build.leaf({graph_builder::width, 1, 1, 1});
  for (int layer = 0; layer < layers; ++layer) {
    value = build.llama_layer(value, {.has_head_norms = has_experts});
    value = has_experts ? build.mixture(value) : value;
  }
  build[value].is_output = true;
  const graph work = build.finish();

  std::array<double, 15> times{};
  size_t steps = 0;
  for (double &time : times) {
    const auto start = std::chrono::steady_clock::now();
    steps = make_plan(work, tuned_limits()).steps.size();
    time =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return {work.nodes.size(), steps, times[times.size() / 2]};
}

} // namespace

int main() {
  std::cout << std::fixed << std::setprecision(1);
  for (const bool has_experts : {false, true}) {
    const measurement small = measure(32, has_experts), large = measure(320, has_experts);
    std::cout << (has_experts ? "with experts: " : "dense: ") << small.nodes << " nodes in "
              << small.milliseconds << " ms, " << large.nodes << " in " << large.milliseconds
              << " ms, which is " << large.milliseconds / small.milliseconds << " times\n";
    if (large.steps != 10 * small.steps) {
      std::cerr << "the plans differ: " << small.steps << " steps, and " << large.steps << '\n';
      return 1;
    }
  }
}
