#include "compiler/target/amdgcn/library_calls.hpp"

#include "compiler/target/gpu/entry.hpp"
#include "compiler/target/gpu/launch_details.hpp"
#include "compiler/target/gpu/library_calls.hpp"

#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/AMDGPUEmitPrintf.h>

namespace tandem::compiler::amdgcn {
namespace {

using namespace llvm;

// LLVM's code for it writes a record to a buffer, which HIP prints when the kernel has ended.
Value *print(CallInst &call, unsigned format_index) {
  BasicBlock *before = call.getParent();
  BasicBlock *after = before->splitBasicBlock(&call);
  before->getTerminator()->eraseFromParent();
  IRBuilder<> builder(before);
  const SmallVector<Value *> arguments(drop_begin(call.args(), format_index));
  Value *status = emitAMDGPUPrintfCall(builder, arguments, /*isBuffered=*/true);
  builder.CreateBr(after);
  return status;
}

// That buffer is a hidden argument. It starts with two words: how many of the bytes after them are
// taken, and the size. The function gives null once it is full.
void define_print_allocator(Function &allocator) {
  constexpr uint64_t hidden_buffer_offset = 72, header_bytes = 8;
  LLVMContext &context = allocator.getContext();
  allocator.setLinkage(GlobalValue::InternalLinkage);
  allocator.addFnAttr(Attribute::AlwaysInline);
  const auto add_block = [&] { return BasicBlock::Create(context, "", &allocator); };
  BasicBlock *start = add_block(), *measure = add_block(), *claim = add_block(),
             *granted = add_block(), *full = add_block();
  IRBuilder<> builder(start);
  Type *word = builder.getInt32Ty();
  Value *hidden = builder.CreateIntrinsic(Intrinsic::amdgcn_implicitarg_ptr, {});
  Value *buffer =
      builder.CreateLoad(builder.getPtrTy(gpu::global_space),
                         builder.CreatePtrAdd(hidden, builder.getInt64(hidden_buffer_offset)));
  Value *size = builder.CreateLoad(word, builder.CreateConstGEP1_32(word, buffer, 1));
  builder.CreateBr(measure);

  builder.SetInsertPoint(measure);
  PHINode *taken = builder.CreatePHI(word, 2);
  Value *offset = builder.CreateAdd(taken, builder.getInt32(header_bytes));
  builder.CreateCondBr(builder.CreateICmpULE(builder.CreateAdd(offset, allocator.getArg(0)), size),
                       claim, full);

  builder.SetInsertPoint(claim);
  Value *outcome = builder.CreateAtomicCmpXchg(
      buffer, taken, builder.CreateAdd(taken, allocator.getArg(0)), MaybeAlign(),
      AtomicOrdering::Monotonic, AtomicOrdering::Monotonic,
      context.getOrInsertSyncScopeID("agent"));
  taken->addIncoming(builder.getInt32(0), start);
  taken->addIncoming(builder.CreateExtractValue(outcome, 0), claim);
  builder.CreateCondBr(builder.CreateExtractValue(outcome, 1), granted, measure);

  builder.SetInsertPoint(granted);
  builder.CreateRet(builder.CreatePtrAdd(buffer, offset));
  builder.SetInsertPoint(full);
  builder.CreateRet(Constant::getNullValue(buffer->getType()));
}

Value *replacement(CallInst &call, library_function which) {
  switch (which) {
  case library_function::print:
    return print(call, 0);
  case library_function::checked_print:
    return print(call, 1);
  // An assertion prints nothing, since HIP waits for every launch of a kernel that might print.
  case library_function::failed_assertion:
  case library_function::abort:
    return IRBuilder<>(&call).CreateIntrinsic(Intrinsic::trap, {});
  default:
    return nullptr;
  }
}

} // namespace

void lower_library_calls(Function &entry) {
  gpu::lower_library_calls(entry, replacement);
  gpu::leave_at_traps(entry);
  if (Function *allocator = entry.getParent()->getFunction("__printf_alloc"))
    define_print_allocator(*allocator);
}

} // namespace tandem::compiler::amdgcn
