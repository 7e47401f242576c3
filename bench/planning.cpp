// How the time to plan a ggml graph grows with its nodes.
#include "graph_builder.hpp"

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>

namespace {

using namespace tandem::ggml;
using namespace tandem::ggml::testing;

graph graph_of(int layers, bool has_experts) {
  graph_builder build;
  tensor_id value = build.leaf({graph_builder::width, 1, 1, 1});
  for (int layer = 0; layer < layers; ++layer) {
    value = build.llama_layer(value, {.has_head_norms = has_experts});
    value = has_experts ? build.mixture(value) : value;
  }
  build[value].is_output = true;
  return build.finish();
}

struct measurement {
  graph work;
  size_t steps = 0;
  std::vector<double> milliseconds = {};

  void plan_once() {
    const auto start = std::chrono::steady_clock::now();
    steps = make_plan(work, tuned_limits()).steps.size();
    const std::chrono::duration<double, std::milli> taken =
        std::chrono::steady_clock::now() - start;
    milliseconds.insert(std::ranges::upper_bound(milliseconds, taken.count()), taken.count());
  }
  [[nodiscard]] double median() const { return milliseconds[milliseconds.size() / 2]; }
};

} // namespace

int main() {
  std::cout << std::fixed << std::setprecision(1);
  for (const bool has_experts : {false, true}) {
    measurement small{graph_of(32, has_experts)}, large{graph_of(320, has_experts)};
    // In turns, neither finds its last plan in the caches. A host too plans each graph once.
    for (int run = 0; run < 15; ++run) {
      small.plan_once();
      large.plan_once();
    }
    std::cout << (has_experts ? "with experts: " : "dense: ") << small.work.nodes.size()
              << " nodes in " << small.median() << " ms, " << large.work.nodes.size() << " in "
              << large.median() << " ms, which is " << large.median() / small.median()
              << " times\n";
    if (large.steps != 10 * small.steps) {
      std::cerr << "the plans differ: " << small.steps << " steps, and " << large.steps << '\n';
      return 1;
    }
  }
}
