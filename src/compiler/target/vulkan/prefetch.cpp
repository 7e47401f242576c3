#include "compiler/target/vulkan/prefetch.hpp"

#include "compiler/target/vulkan/operations.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace tandem::compiler::vulkan {
namespace {

using namespace llvm;

constexpr uint32_t line_bytes = 64, lines = 128;
static_assert(lines * line_bytes <= TANDEM_VULKAN_PARAMETER_BYTES);

Value *read_input(IRBuilder<> &builder, spv::BuiltIn which, uint32_t axis) {
  return call_operation(builder, operation::input, to_underlying(which), builder.getInt32Ty(),
                        builder.getInt32(axis));
}

Value *address_of_line(IRBuilder<> &builder, Value *line) {
  const auto half = [&](uint32_t which) {
    return builder.CreateZExt(read_launch_word(builder, offsetof(tandem_vulkan_launch, parameters) +
                                                            which * sizeof(uint32_t)),
                              builder.getInt64Ty());
  };
  Value *low = half(0), *first = builder.CreateOr(builder.CreateShl(half(1), 32), low);
  return builder.CreateAdd(first,
                           builder.CreateZExt(builder.CreateMul(line, builder.getInt32(line_bytes)),
                                              builder.getInt64Ty()));
}

} // namespace

void prefetch_parameters(Function &entry) {
  IRBuilder<> builder(&entry.front(), entry.front().getFirstNonPHIOrDbgOrAlloca());
  Value *line = read_input(builder, spv::BuiltIn::LocalInvocationId, 0);
  Value *others = builder.CreateUDiv(line, builder.getInt32(lines));
  for (const uint32_t axis : {0, 1, 2})
    others = builder.CreateOr(others, read_input(builder, spv::BuiltIn::WorkgroupId, axis));
  Instruction *end =
      SplitBlockAndInsertIfThen(builder.CreateIsNull(others), builder.GetInsertPoint(), false);
  builder.SetInsertPoint(end);
  Value *alignment = builder.getInt32(sizeof(uint32_t));
  Value *fetched = call_operation(builder, operation::load, global_memory, builder.getInt32Ty(),
                                  {address_of_line(builder, line), alignment, builder.getFalse()});
  PHINode *word = PHINode::Create(builder.getInt32Ty(), 2, "", end->getSuccessor(0)->begin());
  word->addIncoming(builder.getInt32(0), &entry.front());
  word->addIncoming(fetched, end->getParent());

  // A store that never happens keeps the load, and nothing waits for it before the end.
  for (Instruction *exit :
       to_vector(make_filter_range(make_pointer_range(instructions(entry)), IsaPred<ReturnInst>))) {
    builder.SetInsertPoint(exit);
    Value *never = builder.CreateIsNotNull(builder.CreateAnd(word, read_hidden_zero(builder)));
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(never, exit, false));
    call_operation(
        builder, operation::store, global_memory, builder.getVoidTy(),
        {address_of_line(builder, builder.getInt32(0)), alignment, builder.getFalse(), word})
        ->setMemoryEffects(MemoryEffects::unknown());
  }
}

} // namespace tandem::compiler::vulkan
