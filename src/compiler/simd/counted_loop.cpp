#include "compiler/simd/counted_loop.hpp"

#include "compiler/builtins.hpp"

namespace tandem::compiler::simd {
namespace {

using namespace llvm;

constexpr size_t longest_body = 64;

// Vectors must meet at one barrier, not at two copies of it.
bool may_be_copied(const Instruction &instruction) {
  return !isa<CallInst>(instruction) || !instruction.mayWriteToMemory() ||
         called_builtin(instruction) == builtin::atomic;
}

// The lanes must span less than half of the counter's values, for a wrap to show at their ends.
bool counts_by_lane(const Value &counter, const shapes &known) {
  constexpr unsigned bits_of_a_lane = 6;
  const shape form = known.of(counter);
  return counter.getType()->isIntegerTy() && !form.is_varying() && form.stride != 0 &&
         counter.getType()->getIntegerBitWidth() > bits_of_a_lane &&
         isIntN(counter.getType()->getIntegerBitWidth() - bits_of_a_lane, form.stride);
}

} // namespace

std::optional<counted_loop> counted_loop::around(BasicBlock &block, const shapes &known) {
  const auto *branch = dyn_cast<BranchInst>(block.getTerminator());
  const auto *test =
      branch && branch->isConditional() ? dyn_cast<ICmpInst>(branch->getCondition()) : nullptr;
  if (!test || !test->isRelational() || block.size() > longest_body ||
      !all_of(block, may_be_copied))
    return std::nullopt;
  for (const unsigned side : {0U, 1U}) {
    counted_loop loop{.latch = branch->getSuccessor(side),
                      .exit = branch->getSuccessor(1 - side),
                      .goes_on = side == 0 ? test->getPredicate() : test->getInversePredicate(),
                      .counter = test->getOperand(0),
                      .limit = test->getOperand(1)};
    if (known.of(*loop.counter).is_uniform()) {
      std::swap(loop.counter, loop.limit);
      loop.goes_on = CmpInst::getSwappedPredicate(loop.goes_on);
    }
    if (loop.latch->size() == 1 && loop.latch->getSinglePredecessor() &&
        loop.latch->getSingleSuccessor() == &block && known.of(*loop.limit).is_uniform() &&
        counts_by_lane(*loop.counter, known))
      return loop;
  }
  return std::nullopt;
}

Value *counted_loop::all_lanes_go_on(lane_builder &builder) const {
  Value *least = builder.first(counter);
  Value *most = builder.CreateAdd(least, builder.span_of(*counter));
  if (builder.shapes.of(*counter).stride < 0)
    std::swap(least, most);
  Value *is_in_order = builder.CreateICmp(
      CmpInst::isSigned(goes_on) ? CmpInst::ICMP_SLT : CmpInst::ICMP_ULT, least, most);
  Value *nearest = ICmpInst::isLT(goes_on) || ICmpInst::isLE(goes_on) ? most : least;
  return builder.CreateLogicalAnd(
      builder.holds(counter),
      builder.CreateAnd(is_in_order, builder.CreateICmp(goes_on, nearest, builder.first(limit))));
}

} // namespace tandem::compiler::simd
