#pragma once

#include "tensor_data.hpp"

#include <ggml-cpp.h>

#include <functional>
#include <initializer_list>
#include <stdexcept>
#include <string>

constexpr ggml_type f32 = GGML_TYPE_F32, f16 = GGML_TYPE_F16, i32 = GGML_TYPE_I32;

/// Room for tensors, without their data.
inline ggml_context_ptr new_context() {
  return ggml_context_ptr(ggml_init({.mem_size = 1 << 20, .mem_buffer = {}, .no_alloc = true}));
}

/// Fastest dimension first; those left out are 1.
struct extents {
  int64_t x = 1, y = 1, z = 1, w = 1;
};

struct interval {
  float low = -1, high = 1;
};

/// A tensor as a run left it.
struct observation {
  std::string description;
  ggml_type type;
  int64_t row_length;
  bytes data;   ///< empty if the tensor's memory had been used again
  bytes before; ///< empty unless the tensor is an input
};

/// Thrown by scenario::run when supports_op turns a node down.
struct refusal : std::runtime_error {
  using runtime_error::runtime_error;
};

/// How a host runs a graph, and what it reads besides the outputs.
struct host_habits {
  /// ggml's scheduler gives some nodes to the CPU backend.
  bool splits = false;
  /// After the graph it reads every node whose memory no later one has taken.
  bool reads_survivors = false;
  /// The nodes after which an eval callback reads their result and their sources.
  std::function<bool(const ggml_tensor *)> stops_at = {};
};

/// Graphs over seeded random data on one backend. The same calls with the same seed give the same
/// tensors on any backend. Memory is arranged as in llama.cpp: weights in a buffer marked as such,
/// inputs in another, and the rest wherever ggml's graph allocator reuses space.
class scenario {
public:
  scenario(ggml_backend_t backend, uint64_t seed);

  /// Lets a scenario stand as the first argument of ggml's operations.
  operator ggml_context *() const { return m_operations.get(); }
  bool is_reference() const;
  /// Later tensors with a range of values get none, for graphs that are only planned.
  void leave_out_data() { m_has_data = false; }

  /// Both bounds are included.
  int64_t pick(int64_t low, int64_t high);
  template <class T> T one_of(std::initializer_list<T> choices) {
    return choices.begin()[pick(0, std::ssize(choices) - 1)];
  }
  bool one_in(int64_t count) { return pick(1, count) == 1; }
  /// Up to the given extents.
  extents pick_extents(extents most);

  ggml_tensor *weight(ggml_type type, extents size);
  ggml_tensor *weight(ggml_type type, extents size, interval range);
  ggml_tensor *input(ggml_type type, extents size, interval range = {});
  ggml_tensor *input(ggml_type type, extents size, const std::function<float(int64_t)> &value_at);
  /// An input in the graph's own memory, which the allocator may use again.
  ggml_tensor *transient(extents size, interval range = {});
  /// A view with contiguous rows, and by chance an offset, gaps and reordered upper dimensions.
  ggml_tensor *strided(ggml_type type, extents size, interval range = {});
  /// Each row holds distinct whole numbers below the limit.
  ggml_tensor *distinct(ggml_type type, extents size, int64_t limit);

  /// Gives the weights and inputs so far their memory. `run` does that too.
  void allocate_leaves();
  /// Gives a weight that has been used new contents, in pieces of the given size.
  void replace(ggml_tensor *weight, size_t piece_bytes);

  /// Puts a node into the next graph, ahead of the outputs and with no flag.
  void expand(ggml_tensor *node) { m_early.push_back(node); }
  /// Computes the outputs in order, and observes them and whichever inputs changed. Unless this is
  /// the reference it does so twice, and throws if the two differ.
  void run(const std::vector<ggml_tensor *> &outputs, const host_habits &habits = {});
  /// Throws unless every weight reads back as it was written.
  void check_weights() const;
  const std::vector<observation> &observations() const { return m_observations; }

private:
  struct leaf {
    ggml_tensor *tensor;
    bytes data;
  };

  bytes uniform(ggml_type type, extents size, interval range);
  ggml_cgraph *build(const std::vector<ggml_tensor *> &outputs, const host_habits &habits);
  ggml_backend_sched_ptr allocate(ggml_cgraph *graph, const host_habits &habits);
  std::vector<observation> compute(ggml_cgraph *graph, ggml_backend_sched_t scheduler,
                                   const std::vector<ggml_tensor *> &outputs,
                                   const host_habits &habits);

  ggml_backend_t m_backend;
  ggml_backend_ptr m_host_backend; // which a scheduler needs
  random_engine m_random;
  ggml_context_ptr m_weight_context, m_input_context, m_operations;
  std::vector<ggml_backend_buffer_ptr> m_buffers;
  ggml_gallocr_ptr m_allocator;
  std::vector<leaf> m_weights, m_inputs, m_transients;
  std::vector<ggml_tensor *> m_early;
  size_t m_uploaded_weights = 0;
  bool m_has_data = true;
  std::vector<observation> m_observations;
};
