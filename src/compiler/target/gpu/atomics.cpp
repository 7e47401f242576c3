#include "compiler/target/gpu/atomics.hpp"

#include "compiler/builtins.hpp"

#include <llvm/IR/IRBuilder.h>
#include <tandem/abi/builtins.h>

namespace tandem::compiler::gpu {
namespace {

using namespace llvm;

uint64_t constant_or_strongest(const Value *value, uint64_t strongest) {
  const auto *constant = dyn_cast<ConstantInt>(value);
  return constant ? constant->getLimitedValue(strongest) : strongest;
}

struct consistency {
  AtomicOrdering order;
  tandem_memory_scope scope;
  SyncScope::ID llvm_scope;
};

// The order and the scope are every such builtin's last two arguments.
consistency read_consistency(const CallInst &call) {
  static constexpr std::array orders = {AtomicOrdering::Monotonic, AtomicOrdering::Acquire,
                                        AtomicOrdering::Release, AtomicOrdering::AcquireRelease,
                                        AtomicOrdering::SequentiallyConsistent};
  const unsigned count = call.arg_size();
  const auto scope = static_cast<tandem_memory_scope>(
      constant_or_strongest(call.getArgOperand(count - 1), TANDEM_SCOPE_SYSTEM));
  const StringRef name = scope == TANDEM_SCOPE_SYSTEM   ? ""
                         : scope == TANDEM_SCOPE_DEVICE ? "device"
                                                        : "block";
  return {orders[constant_or_strongest(call.getArgOperand(count - 2), TANDEM_ORDER_SEQ_CST)], scope,
          call.getContext().getOrInsertSyncScopeID(name)};
}

tandem_atomic_type read_type(const Value *argument) {
  return static_cast<tandem_atomic_type>(cast<ConstantInt>(argument)->getZExtValue());
}

IntegerType *bits_type(IRBuilder<> &builder, tandem_atomic_type type) {
  return builder.getIntNTy(type >= TANDEM_ATOMIC_I64 ? 64 : 32);
}

AtomicRMWInst::BinOp update_operation(uint64_t operation, tandem_atomic_type type) {
  const bool is_real = type == TANDEM_ATOMIC_F32 || type == TANDEM_ATOMIC_F64;
  const bool is_signed = type == TANDEM_ATOMIC_I32 || type == TANDEM_ATOMIC_I64;
  switch (operation) {
  case TANDEM_ATOMIC_ADD:
    return is_real ? AtomicRMWInst::FAdd : AtomicRMWInst::Add;
  case TANDEM_ATOMIC_AND:
    return AtomicRMWInst::And;
  case TANDEM_ATOMIC_OR:
    return AtomicRMWInst::Or;
  case TANDEM_ATOMIC_XOR:
    return AtomicRMWInst::Xor;
  case TANDEM_ATOMIC_MIN:
    return is_real ? AtomicRMWInst::FMin : is_signed ? AtomicRMWInst::Min : AtomicRMWInst::UMin;
  case TANDEM_ATOMIC_MAX:
    return is_real ? AtomicRMWInst::FMax : is_signed ? AtomicRMWInst::Max : AtomicRMWInst::UMax;
  default:
    return AtomicRMWInst::Xchg;
  }
}

Value *lower_access(IRBuilder<> &builder, CallInst &call) {
  const uint64_t operation = cast<ConstantInt>(call.getArgOperand(0))->getZExtValue();
  const tandem_atomic_type type = read_type(call.getArgOperand(1));
  const auto [order, scope, llvm_scope] = read_consistency(call);
  IntegerType *bits = bits_type(builder, type);
  Value *address = call.getArgOperand(2);
  Value *value = builder.CreateTrunc(call.getArgOperand(3), bits);

  if (operation == TANDEM_ATOMIC_LOAD) {
    LoadInst *load = builder.CreateLoad(bits, address);
    load->setAtomic(AtomicCmpXchgInst::getStrongestFailureOrdering(order), llvm_scope);
    return load;
  }
  if (operation == TANDEM_ATOMIC_STORE) {
    const bool is_valid =
        order != AtomicOrdering::Acquire && order != AtomicOrdering::AcquireRelease;
    builder.CreateStore(value, address)
        ->setAtomic(is_valid ? order : AtomicOrdering::Release, llvm_scope);
    return ConstantInt::get(bits, 0);
  }
  const AtomicRMWInst::BinOp update = update_operation(operation, type);
  if (AtomicRMWInst::isFPOperation(update))
    value = builder.CreateBitCast(value, type == TANDEM_ATOMIC_F32 ? builder.getFloatTy()
                                                                   : builder.getDoubleTy());
  return builder.CreateBitCast(
      builder.CreateAtomicRMW(update, address, value, MaybeAlign(), order, llvm_scope), bits);
}

Value *lower_compare_exchange(IRBuilder<> &builder, CallInst &call) {
  IntegerType *bits = bits_type(builder, read_type(call.getArgOperand(0)));
  const auto [order, scope, llvm_scope] = read_consistency(call);
  Value *expected = builder.CreateTrunc(call.getArgOperand(2), bits);
  Value *desired = builder.CreateTrunc(call.getArgOperand(3), bits);
  return builder.CreateExtractValue(
      builder.CreateAtomicCmpXchg(call.getArgOperand(1), expected, desired, MaybeAlign(), order,
                                  AtomicCmpXchgInst::getStrongestFailureOrdering(order),
                                  llvm_scope),
      0);
}

void lower_fence(IRBuilder<> &builder, CallInst &call) {
  const auto [order, scope, llvm_scope] = read_consistency(call);
  if (order != AtomicOrdering::Monotonic && scope != TANDEM_SCOPE_WORK_ITEM)
    builder.CreateFence(order, llvm_scope);
}

} // namespace

void lower_atomic_builtins(Function &entry) {
  for (const auto [call, which] : builtin_calls(entry)) {
    IRBuilder<> builder(call);
    if (which == builtin::fence) {
      lower_fence(builder, *call);
    } else if (which == builtin::atomic || which == builtin::compare_exchange) {
      Value *earlier = which == builtin::atomic ? lower_access(builder, *call)
                                                : lower_compare_exchange(builder, *call);
      call->replaceAllUsesWith(builder.CreateZExt(earlier, call->getType()));
    } else {
      continue;
    }
    call->eraseFromParent();
  }
}

} // namespace tandem::compiler::gpu
