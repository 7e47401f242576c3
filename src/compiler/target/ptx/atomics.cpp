#include "compiler/target/ptx/atomics.hpp"

#include "compiler/builtins.hpp"
#include "compiler/target/ptx/inline_ptx.hpp"

#include <llvm/IR/InstIterator.h>
#include <tandem/abi/builtins.h>

namespace tandem::compiler::ptx {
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

// "add.u32", or nothing if LLVM turns the update into a loop, which keeps order and scope.
std::string ptx_operation(const AtomicRMWInst &update) {
  const uint64_t bits = update.getDataLayout().getTypeSizeInBits(update.getType());
  if ((bits != 32 && bits != 64) || update.getType()->isVectorTy())
    return "";
  static constexpr std::pair<AtomicRMWInst::BinOp, StringLiteral> names[] = {
      {AtomicRMWInst::Xchg, "exch.b"}, {AtomicRMWInst::Add, "add.u"}, {AtomicRMWInst::Sub, "add.u"},
      {AtomicRMWInst::FAdd, "add.f"},  {AtomicRMWInst::And, "and.b"}, {AtomicRMWInst::Or, "or.b"},
      {AtomicRMWInst::Xor, "xor.b"},   {AtomicRMWInst::Min, "min.s"}, {AtomicRMWInst::Max, "max.s"},
      {AtomicRMWInst::UMin, "min.u"},  {AtomicRMWInst::UMax, "max.u"}};
  for (const auto &[operation, name] : names)
    if (operation == update.getOperation())
      return name.str() + std::to_string(bits);
  return "";
}

// NVPTX prints every update as a bare `atom`, which is relaxed and reaches the device only.
void keep_order_and_scope(AtomicRMWInst &update) {
  const AtomicOrdering order = update.getOrdering();
  const bool is_system = update.getSyncScopeID() == SyncScope::System;
  const std::string operation = ptx_operation(update);
  if ((order == AtomicOrdering::Monotonic && !is_system) || operation.empty())
    return;

  IRBuilder<> builder(&update);
  if (order == AtomicOrdering::SequentiallyConsistent)
    builder.CreateFence(order, update.getSyncScopeID());
  const StringRef semantics = order == AtomicOrdering::Monotonic        ? "relaxed"
                              : order == AtomicOrdering::Release        ? "release"
                              : order == AtomicOrdering::AcquireRelease ? "acq_rel"
                                                                        : "acquire";
  const bool is_device = update.getContext().getSyncScopeName(update.getSyncScopeID()) == "device";
  const StringRef scope = is_system ? "sys" : is_device ? "gpu" : "cta";
  Value *value = update.getValOperand();
  if (update.getOperation() == AtomicRMWInst::Sub)
    value = builder.CreateNeg(value);
  Value *address = builder.CreateAddrSpaceCast(update.getPointerOperand(), builder.getPtrTy());
  update.replaceAllUsesWith(emit_ptx(
      builder, update.getType(),
      "atom." + semantics + "." + scope + "." + operation + " $0, [$1], $2;", {address, value}));
  update.eraseFromParent();
}

// It binds only the compiler, and NVPTX refuses it.
void lower_signal_fence(FenceInst &fence) {
  if (fence.getSyncScopeID() != SyncScope::SingleThread)
    return;
  IRBuilder<> builder(&fence);
  emit_ptx(builder, builder.getVoidTy(), "");
  fence.eraseFromParent();
}

} // namespace

void lower_atomics(Function &entry) {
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
  for (Instruction &instruction : make_early_inc_range(instructions(entry))) {
    if (auto *update = dyn_cast<AtomicRMWInst>(&instruction))
      keep_order_and_scope(*update);
    else if (auto *fence = dyn_cast<FenceInst>(&instruction))
      lower_signal_fence(*fence);
  }
}

} // namespace tandem::compiler::ptx
