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
  bytes data;
  bytes before; ///< empty unless the tensor is an input
};

/// Thrown by scenario::run when supports_op turns a node down.
struct refusal : std::runtime_error {
  using runtime_error::runtime_error;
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

  /// Both bounds are included.
  int64_t pick(int64_t low, int64_t high);
  template <class T> T one_of(std::initializer_list<T> choices) {
    return choices.begin()[pick(0, std::ssize(choices) - 1)];
  }
  /// Up to the given extents.
  extents pick_extents(extents most);

  ggml_tensor *weight(ggml_type type, extents size);
  ggml_tensor *weight(ggml_type type, extents size, interval range);
  ggml_tensor *input(ggml_type type, extents size, interval range = {});
  ggml_tensor *input(ggml_type type, extents size, const std::function<float(int64_t)> &value_at);
  /// A view with contiguous rows, and by chance an offset, gaps and reordered upper dimensions.
  ggml_tensor *strided(ggml_type type, extents size, interval range = {});
  /// Each row holds distinct whole numbers below the limit.
  ggml_tensor *distinct(ggml_type type, extents size, int64_t limit);

  /// Gives a weight that has been used new contents, in pieces of the given size.
  void replace(ggml_tensor *weight, size_t piece_bytes);

  /// Computes the outputs in order, and observes them and whichever inputs changed. Unless this is
  /// the reference it does so twice, and throws if the two differ.
  void run(const std::vector<ggml_tensor *> &outputs);
  /// Throws unless every weight reads back as it was written.
  void check_weights() const;
  const std::vector<observation> &observations() const { return m_observations; }

private:
  struct leaf {
    ggml_tensor *tensor;
    bytes data;
  };

  bytes uniform(ggml_type type, extents size, interval range);
  void allocate_leaves();
  std::vector<observation> compute(ggml_cgraph *graph, const std::vector<ggml_tensor *> &outputs);

  ggml_backend_t m_backend;
  random_engine m_random;
  ggml_context_ptr m_weight_context, m_input_context, m_operations;
  std::vector<ggml_backend_buffer_ptr> m_buffers;
  ggml_gallocr_ptr m_allocator;
  std::vector<leaf> m_weights, m_inputs;
  size_t m_uploaded_weights = 0;
  std::vector<observation> m_observations;
};
