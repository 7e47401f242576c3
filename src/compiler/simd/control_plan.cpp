#include "compiler/simd/control_plan.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace tandem::compiler::simd {
namespace {

using namespace llvm;

// Takes the block that became ready last, which keeps each side of a branch in one piece.
BasicBlock *take_ready(SmallVector<BasicBlock *> &ready, const Loop *open_loop) {
  const auto found = find_if(reverse(ready), [&](const BasicBlock *block) {
    return open_loop ? open_loop->contains(block)
                     : !isa<ReturnInst>(block->getTerminator()) || ready.size() == 1;
  });
  BasicBlock *block = *found;
  ready.erase(std::next(found).base());
  return block;
}

} // namespace

SmallVector<BasicBlock *> distinct_successors(BasicBlock &block) {
  return SetVector<BasicBlock *, SmallVector<BasicBlock *>>(from_range, successors(&block))
      .takeVector();
}

control_plan::control_plan(Function &function) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  SmallVector<BasicBlock *> ready{&function.getEntryBlock()};
  const Loop *open_loop = nullptr;
  while (!ready.empty()) {
    BasicBlock *block = take_ready(ready, open_loop);
    m_places[block] = m_order.size();
    m_order.push_back(block);
    open_loop = loops.getLoopFor(block);
    if (open_loop && open_loop->getLoopLatch() == block)
      open_loop = open_loop->getParentLoop();

    // A dead end goes first, so that its lanes need not wait through all the rest.
    SmallVector<BasicBlock *> targets = distinct_successors(*block);
    std::ranges::reverse(targets);
    std::ranges::partition(targets, [](BasicBlock *target) { return !succ_empty(target); });
    for (BasicBlock *target : targets)
      if (!m_places.contains(target) && all_of(predecessors(target), [&](BasicBlock *source) {
            return m_places.contains(source) || dominators.dominates(target, source);
          }))
        ready.push_back(target);
  }
  m_waiting.assign(m_order.size(), BitVector(m_order.size()));
}

bool control_plan::starts_loop(const BasicBlock &block) const {
  return any_of(predecessors(&block),
                [&](const BasicBlock *source) { return place(*source) > place(block); });
}

bool control_plan::merges(const BasicBlock &block) const {
  return any_of(predecessors(&block),
                [&](const BasicBlock *source) { return waits(block, *source); });
}

BitVector control_plan::waiting_after(const BasicBlock &block,
                                      ArrayRef<BasicBlock *> targets) const {
  BitVector waiting = m_waiting[place(block)];
  for (const BasicBlock *target : targets)
    waiting.set(place(*target));
  return waiting;
}

BasicBlock &control_plan::next(const BasicBlock &block, ArrayRef<BasicBlock *> targets) const {
  return *m_order[waiting_after(block, targets).find_first()];
}

// Returns whether that was news.
bool control_plan::pass_on(const BasicBlock &block, ArrayRef<BasicBlock *> targets) {
  BitVector waiting = waiting_after(block, targets);
  const int first = waiting.find_first();
  if (first < 0)
    return false;
  waiting.reset(first);
  const bool is_news = waiting.test(m_waiting[first]);
  m_waiting[first] |= waiting;
  return is_news;
}

void control_plan::settle(function_ref<bool(const BasicBlock &)> splits) {
  for (bool changed = true; changed;) {
    changed = false;
    for (BasicBlock *block : m_order) {
      const SmallVector<BasicBlock *> targets = distinct_successors(*block);
      changed |= pass_on(*block, {});
      if (splits(*block))
        changed |= pass_on(*block, targets);
      else
        for (BasicBlock *target : targets)
          changed |= pass_on(*block, target);
    }
  }
}

} // namespace tandem::compiler::simd
