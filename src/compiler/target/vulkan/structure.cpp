#include "compiler/target/vulkan/structure.hpp"

#include "compiler/outline/run_passes.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ControlFlowUtils.h>
#include <llvm/Transforms/Utils/Local.h>

namespace tandem::compiler::vulkan {
namespace {

using namespace llvm;

struct edge {
  BasicBlock *from;
  BasicBlock *to;
};

BasicBlock *block_on(edge path) {
  return SplitBlockPredecessors(path.to, path.from, "", static_cast<DominatorTree *>(nullptr));
}

void drop_idle_branches(Function &function) {
  for (BasicBlock &block : function)
    ConstantFoldTerminator(&block);
  removeUnreachableBlocks(function);
}

// Paths that meet only to return need not meet.
void separate_returns(Function &function) {
  for (BasicBlock &block : function) {
    if (!isa<ReturnInst, UnreachableInst>(block.front()))
      continue;
    const SmallVector<BasicBlock *> sources(predecessors(&block));
    for (BasicBlock *from : drop_begin(sources, sources.empty() ? 0 : 1)) {
      auto *copy = BasicBlock::Create(function.getContext(), "", &function, &block);
      block.front().clone()->insertInto(copy, copy->end());
      from->getTerminator()->replaceSuccessorWith(&block, copy);
    }
  }
}

class structurer {
public:
  explicit structurer(Function &function) {
    drop_idle_branches(function);
    run_passes(function, "fix-irreducible,loop-simplify,unify-loop-exits");
    DominatorTree dominators(function);
    LoopInfo loops(dominators);
    for (Loop *loop : loops.getLoopsInPreorder())
      prepare(*loop, dominators, loops);
    separate_returns(function);
    walk(&function.front(), nullptr, nullptr);
  }

  structured_flow take() { return std::move(m_flow); }

private:
  // The header, the latch and the merge get blocks of their own, and so does each break.
  void prepare(Loop &loop, DominatorTree &dominators, LoopInfo &loops) {
    BasicBlock *header = loop.getHeader();
    if (getBooleanLoopAttribute(&loop, "llvm.loop.unroll.disable"))
      m_flow.rolled.insert(header);
    SplitBlock(header, header->getFirstNonPHIIt(), &dominators, &loops);
    BasicBlock *latch =
        SplitBlock(loop.getLoopLatch(), loop.getLoopLatch()->getTerminator(), &dominators, &loops);
    m_flow.latch[header] = latch;
    SmallVector<BasicBlock *> leaving;
    loop.getExitingBlocks(leaving);
    if (leaving.empty()) {
      BasicBlock *never = BasicBlock::Create(header->getContext(), "", header->getParent());
      new UnreachableInst(header->getContext(), never);
      m_flow.merge[header] = never;
      return;
    }
    BasicBlock *merge =
        SplitBlockPredecessors(loop.getUniqueExitBlock(), leaving, "", &dominators, &loops);
    SplitBlock(merge, merge->getTerminator(), &dominators, &loops);
    m_flow.merge[header] = merge;
  }

  // Goes along blocks that follow each other at one depth, until `end`, a break or a return.
  void walk(BasicBlock *block, BasicBlock *end, BasicBlock *loop_merge) {
    while (block && block != end && block != loop_merge) {
      m_flow.order.push_back(block);
      if (BasicBlock *latch = m_flow.latch.lookup(block)) {
        BasicBlock *merge = m_flow.merge[block];
        walk(block->getSingleSuccessor(), latch, merge);
        m_flow.order.push_back(latch);
        block = merge;
      } else if (block->getTerminator()->getNumSuccessors() == 2) {
        BasicBlock *merge = add_merge(block, end, loop_merge);
        m_flow.merge[block] = merge;
        for (BasicBlock *arm : to_vector(successors(block)))
          walk(arm, merge, loop_merge);
        block = merge;
      } else {
        block = block->getSingleSuccessor();
      }
    }
  }

  BasicBlock *add_merge(BasicBlock *header, BasicBlock *end, BasicBlock *loop_merge) {
    std::array<SmallVector<edge>, 2> exits;
    for (const unsigned side : {0, 1}) {
      if (header->getTerminator()->getSuccessor(side) == loop_merge)
        block_on({header, loop_merge});
      exits[side] =
          exits_of({header, header->getTerminator()->getSuccessor(side)}, end, loop_merge);
    }
    // What follows an arm that only breaks or returns needs no nesting.
    for (const unsigned side : {0, 1})
      if (exits[side].empty())
        return block_on({header, header->getTerminator()->getSuccessor(1 - side)});
    append_range(exits[0], exits[1]);
    return join(exits[0]);
  }

  // An arm is the blocks that only its entry leads to. Breaks do not count as its exits.
  SmallVector<edge> exits_of(edge entry, BasicBlock *end, BasicBlock *loop_merge) const {
    SmallVector<edge> edges{entry};
    DenseMap<BasicBlock *, unsigned> arrivals;
    DenseSet<BasicBlock *> inside;
    for (size_t next = 0; next < edges.size(); ++next) {
      BasicBlock *block = edges[next].to;
      const unsigned entries = pred_size(block) - m_flow.latch.count(block);
      if (block == end || block == loop_merge || ++arrivals[block] != entries)
        continue;
      inside.insert(block);
      for (BasicBlock *successor : successors(block))
        edges.push_back({block, successor});
    }
    erase_if(edges, [&](edge path) { return path.to == loop_merge || inside.contains(path.to); });
    return edges;
  }

  // With several targets, flags tell the block where each path was going.
  static BasicBlock *join(ArrayRef<edge> exits) {
    SetVector<BasicBlock *> sources, targets;
    for (const auto [from, to] : exits) {
      sources.insert(from);
      targets.insert(to);
    }
    if (targets.size() == 1)
      return SplitBlockPredecessors(targets.front(), sources.getArrayRef(), "",
                                    static_cast<DominatorTree *>(nullptr));
    ControlFlowHub hub;
    for (const edge path : exits)
      hub.addBranch(block_on(path), path.to);
    SmallVector<BasicBlock *> guards;
    return hub.finalize(nullptr, guards, "").first;
  }

  structured_flow m_flow;
};

} // namespace

structured_flow structure_flow(Function &function) { return structurer(function).take(); }

} // namespace tandem::compiler::vulkan
