// Merges tasks, so that what passes between them is never stored. It goes by the class of each op,
// never by a model.
#pragma once

#include "plan/plan.hpp"
#include "plan/values.hpp"

namespace tandem::ggml {

void fuse(task_list &tasks, const value_graph &flow, const plan_limits &limits);

/// What `fuse` tries on a task. Each changes nothing if it does not apply.
struct fusion {
  task_list &tasks;
  const value_graph &flow;
  const plan_limits &limits;

  // epilogues.cpp
  /// A row task becomes the epilogue of the matmul that feeds it, or of two for a gate.
  void end_matmul(int index) const;

  // prologues.cpp
  /// An RMS norm becomes the prologue of all the matmuls that read it.
  void start_matmuls(int index) const;
  /// Any other norm joins the first matmuls that read it. One stores it, if need be.
  void start_with_first_norm(int index) const;
  /// A top-k joins the matvecs whose experts it chooses. The first stores its results.
  void start_matvecs_with_choice(int index) const;

  // head_prologues.cpp
  /// The norms, RoPE and cache writes of one token's heads become the prologue of their attention.
  void start_attention(int index) const;

  // absorb.cpp
  /// A row task becomes part of the f16 matmul or the group norm that feeds it.
  void end_image_task(int index) const;
  /// A conversion to f16 takes in the task that feeds it.
  void start_conversion(int index) const;
  /// A large row task takes the kernel of fixed form.
  void fix_form(int index) const;

  // interleave.cpp
  /// A row task whose two rows take turns in its result gets one row of both.
  void interleave_rows(int index) const;

  // fuse.cpp
  /// A scan reads and writes its states where the host keeps them.
  void update_in_place(int index) const;
  /// A row task joins the one that computes its rows.
  void continue_rows(int index) const;

  /// Whether what a task reads from resident memory is still there when a later one is due.
  bool can_wait(int index, int later) const;
  /// The last of so many tasks before this one that touches the bytes, or -1.
  int last_user(int index, const byte_range &bytes, int distance) const;
  /// Whether no task between the two touches the bytes.
  bool is_undisturbed(int index, int later, const byte_range &bytes) const;
};

} // namespace tandem::ggml
