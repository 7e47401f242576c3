// The order in which the lanes of a vector run a function's blocks.
//
// Blocks have a fixed order, and lanes that part wait at the blocks that they branched to. The
// vector always goes on with the earliest block at which any may wait, so they meet again as soon
// as they can. A branch on which all lanes agree stays a branch.
#pragma once

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/BasicBlock.h>

#include <vector>

namespace tandem::compiler::simd {

class control_plan {
public:
  /// `function` has passed `normalise_control`.
  explicit control_plan(llvm::Function &function);

  /// Works out where lanes wait, given the blocks that they may leave by different edges. Later
  /// calls may only add to those.
  void settle(llvm::function_ref<bool(const llvm::BasicBlock &)> splits);

  /// Only back edges lead to an earlier block, loops are contiguous, and the return comes last.
  const std::vector<llvm::BasicBlock *> &order() const { return m_order; }

  bool starts_loop(const llvm::BasicBlock &block) const;

  /// Whether lanes may wait at `target` while others run `block`.
  bool waits(const llvm::BasicBlock &target, const llvm::BasicBlock &block) const {
    return m_waiting[place(block)].test(place(target));
  }

  bool has_all_lanes(const llvm::BasicBlock &block) const { return m_waiting[place(block)].none(); }

  /// Whether the lanes that run `block` together may have come by different edges, or from
  /// different rounds of a loop.
  bool merges(const llvm::BasicBlock &block) const;

  /// What runs after `block` has sent its lanes to `targets`, or has been skipped if there are
  /// none.
  llvm::BasicBlock &next(const llvm::BasicBlock &block,
                         llvm::ArrayRef<llvm::BasicBlock *> targets) const;

private:
  unsigned place(const llvm::BasicBlock &block) const { return m_places.at(&block); }
  llvm::BitVector waiting_after(const llvm::BasicBlock &block,
                                llvm::ArrayRef<llvm::BasicBlock *> targets) const;
  bool pass_on(const llvm::BasicBlock &block, llvm::ArrayRef<llvm::BasicBlock *> targets);

  std::vector<llvm::BasicBlock *> m_order;
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> m_places;
  std::vector<llvm::BitVector> m_waiting;
};

llvm::SmallVector<llvm::BasicBlock *> distinct_successors(llvm::BasicBlock &block);

} // namespace tandem::compiler::simd
