// A loop such as `for (i = lane; i < n; i += lanes)`, whose lanes part only in its last round.
#pragma once

#include "compiler/simd/lane_builder.hpp"

#include <optional>

namespace tandem::compiler::simd {

struct counted_loop {
  llvm::BasicBlock *latch;
  llvm::BasicBlock *exit;
  /// A lane goes on if `counter` compares so with `limit`, which is the same for all.
  llvm::CmpInst::Predicate goes_on;
  llvm::Value *counter;
  llvm::Value *limit;

  /// Empty unless `block` is the whole body of one, and short enough to be compiled twice.
  static std::optional<counted_loop> around(llvm::BasicBlock &block, const shapes &known);

  /// Builds a test that looks only at the first lane and the last. It may err towards false.
  llvm::Value *all_lanes_go_on(lane_builder &builder) const;
};

} // namespace tandem::compiler::simd
