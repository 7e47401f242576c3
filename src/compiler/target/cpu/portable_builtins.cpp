#include "compiler/target/cpu/portable_builtins.hpp"

#include "compiler/builtins.hpp"

#include <tandem/abi/builtins.h>

#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace tandem::compiler {
namespace {

using namespace llvm;

uint64_t constant_argument(const CallInst &call, unsigned index, uint64_t otherwise = 0) {
  const auto *constant = dyn_cast<ConstantInt>(call.getArgOperand(index));
  return constant ? constant->getZExtValue() : otherwise;
}

AtomicOrdering ordering(const CallInst &call, unsigned index) {
  switch (constant_argument(call, index, TANDEM_ORDER_SEQ_CST)) {
  case TANDEM_ORDER_RELAXED:
    return AtomicOrdering::Monotonic;
  case TANDEM_ORDER_ACQUIRE:
    return AtomicOrdering::Acquire;
  case TANDEM_ORDER_RELEASE:
    return AtomicOrdering::Release;
  case TANDEM_ORDER_ACQ_REL:
    return AtomicOrdering::AcquireRelease;
  default:
    return AtomicOrdering::SequentiallyConsistent;
  }
}

AtomicOrdering load_half(AtomicOrdering order) {
  return AtomicCmpXchgInst::getStrongestFailureOrdering(order);
}

AtomicOrdering store_half(AtomicOrdering order) {
  if (order == AtomicOrdering::Acquire)
    return AtomicOrdering::Monotonic;
  return order == AtomicOrdering::AcquireRelease ? AtomicOrdering::Release : order;
}

struct atomic_type {
  explicit atomic_type(uint64_t type)
      : bytes(type >= TANDEM_ATOMIC_I64 ? 8 : 4),
        is_float(type == TANDEM_ATOMIC_F32 || type == TANDEM_ATOMIC_F64),
        is_signed(type == TANDEM_ATOMIC_I32 || type == TANDEM_ATOMIC_I64) {}

  unsigned bytes;
  bool is_float;
  bool is_signed;
};

AtomicRMWInst::BinOp update_operation(uint64_t operation, atomic_type type) {
  switch (operation) {
  case TANDEM_ATOMIC_ADD:
    return type.is_float ? AtomicRMWInst::FAdd : AtomicRMWInst::Add;
  case TANDEM_ATOMIC_AND:
    return AtomicRMWInst::And;
  case TANDEM_ATOMIC_OR:
    return AtomicRMWInst::Or;
  case TANDEM_ATOMIC_XOR:
    return AtomicRMWInst::Xor;
  case TANDEM_ATOMIC_MIN:
    if (type.is_float)
      return AtomicRMWInst::FMin;
    return type.is_signed ? AtomicRMWInst::Min : AtomicRMWInst::UMin;
  case TANDEM_ATOMIC_MAX:
    if (type.is_float)
      return AtomicRMWInst::FMax;
    return type.is_signed ? AtomicRMWInst::Max : AtomicRMWInst::UMax;
  default:
    return AtomicRMWInst::Xchg;
  }
}

void replace(CallInst &call, Value *result) {
  call.replaceAllUsesWith(result);
  call.eraseFromParent();
}

// Returns the instruction that accesses memory.
Instruction *lower_atomic(CallInst &call) {
  IRBuilder<> builder(&call);
  const uint64_t operation = constant_argument(call, 0);
  const atomic_type type(constant_argument(call, 1));
  const AtomicOrdering order = ordering(call, 4);
  const Align alignment(type.bytes);
  Type *bits = builder.getIntNTy(8 * type.bytes);
  Value *address = call.getArgOperand(2);

  if (operation == TANDEM_ATOMIC_LOAD) {
    LoadInst *load = builder.CreateAlignedLoad(bits, address, alignment);
    load->setAtomic(load_half(order));
    replace(call, builder.CreateZExt(load, call.getType()));
    return load;
  }
  Value *value = builder.CreateTrunc(call.getArgOperand(3), bits);
  if (operation == TANDEM_ATOMIC_STORE) {
    StoreInst *store = builder.CreateAlignedStore(value, address, alignment);
    store->setAtomic(store_half(order));
    replace(call, builder.getInt64(0));
    return store;
  }
  const AtomicRMWInst::BinOp kind = update_operation(operation, type);
  if (AtomicRMWInst::isFPOperation(kind))
    value = builder.CreateBitCast(value,
                                  type.bytes == 4 ? builder.getFloatTy() : builder.getDoubleTy());
  AtomicRMWInst *update = builder.CreateAtomicRMW(kind, address, value, alignment, order);
  replace(call, builder.CreateZExt(builder.CreateBitCast(update, bits), call.getType()));
  return update;
}

AtomicCmpXchgInst *lower_compare_exchange(CallInst &call) {
  IRBuilder<> builder(&call);
  const atomic_type type(constant_argument(call, 0));
  const AtomicOrdering order = ordering(call, 4);
  Type *bits = builder.getIntNTy(8 * type.bytes);
  Value *expected = builder.CreateTrunc(call.getArgOperand(2), bits);
  Value *desired = builder.CreateTrunc(call.getArgOperand(3), bits);
  AtomicCmpXchgInst *exchange = builder.CreateAtomicCmpXchg(
      call.getArgOperand(1), expected, desired, Align(type.bytes), order, load_half(order));
  replace(call, builder.CreateZExt(builder.CreateExtractValue(exchange, 0), call.getType()));
  return exchange;
}

void lower_fence(CallInst &call) {
  const AtomicOrdering order = ordering(call, 0);
  // One thread runs a whole work-group.
  const bool one_thread = constant_argument(call, 1, TANDEM_SCOPE_SYSTEM) < TANDEM_SCOPE_DEVICE;
  if (order != AtomicOrdering::Monotonic)
    IRBuilder<>(&call).CreateFence(order, one_thread ? SyncScope::SingleThread : SyncScope::System);
  call.eraseFromParent();
}

Value *approximation(CallInst &call) {
  IRBuilder<> builder(&call);
  FastMathFlags flags;
  flags.setApproxFunc();
  flags.setAllowReciprocal();
  builder.setFastMathFlags(flags);
  Value *x = call.getArgOperand(1);
  Value *one = ConstantFP::get(x->getType(), 1);
  switch (constant_argument(call, 0)) {
  case TANDEM_APPROXIMATE_EXP2:
    return builder.CreateUnaryIntrinsic(Intrinsic::exp2, x);
  case TANDEM_APPROXIMATE_LOG2:
    return builder.CreateUnaryIntrinsic(Intrinsic::log2, x);
  case TANDEM_APPROXIMATE_SIN:
    return builder.CreateUnaryIntrinsic(Intrinsic::sin, x);
  case TANDEM_APPROXIMATE_COS:
    return builder.CreateUnaryIntrinsic(Intrinsic::cos, x);
  default:
    break;
  }
  // Exact forms: the processor's estimates give NaN at zero and infinity once they are refined.
  builder.clearFastMathFlags();
  if (constant_argument(call, 0) == TANDEM_APPROXIMATE_RECIPROCAL)
    return builder.CreateFDiv(one, x);
  Value *root = builder.CreateUnaryIntrinsic(Intrinsic::sqrt, x);
  return constant_argument(call, 0) == TANDEM_APPROXIMATE_SQRT ? root
                                                               : builder.CreateFDiv(one, root);
}

} // namespace

void lower_portable_builtins(Function &function) {
  for (const auto [call, which] : builtin_calls(function)) {
    switch (which) {
    case builtin::atomic:
      lower_atomic(*call);
      break;
    case builtin::compare_exchange:
      lower_compare_exchange(*call);
      break;
    case builtin::fence:
      lower_fence(*call);
      break;
    case builtin::approximate:
      replace(*call, approximation(*call));
      break;
    case builtin::wait_for_predecessor:
    case builtin::release_successor:
      call->eraseFromParent();
      break;
    default:
      break;
    }
  }
}

void lower_unshared_atomic(CallInst &call) {
  if (called_builtin(call) == builtin::compare_exchange) {
    lowerAtomicCmpXchgInst(lower_compare_exchange(call));
    return;
  }
  Instruction *access = lower_atomic(call);
  if (auto *load = dyn_cast<LoadInst>(access))
    load->setAtomic(AtomicOrdering::NotAtomic);
  else if (auto *store = dyn_cast<StoreInst>(access))
    store->setAtomic(AtomicOrdering::NotAtomic);
  else
    lowerAtomicRMWInst(cast<AtomicRMWInst>(access));
}

} // namespace tandem::compiler
