#include "compiler/target/atomics.hpp"

#include "compiler/builtins.hpp"

#include <llvm/IR/IRBuilder.h>

#include <array>

namespace tandem::compiler {
namespace {

using namespace llvm;

uint64_t constant_or_strongest(const Value *value, uint64_t strongest) {
  const auto *constant = dyn_cast<ConstantInt>(value);
  return constant ? constant->getLimitedValue(strongest) : strongest;
}

AtomicOrdering load_half(AtomicOrdering order) {
  return AtomicCmpXchgInst::getStrongestFailureOrdering(order);
}

AtomicOrdering store_half(AtomicOrdering order) {
  const bool acquires = order == AtomicOrdering::Acquire || order == AtomicOrdering::AcquireRelease;
  return acquires ? AtomicOrdering::Release : order;
}

AtomicRMWInst::BinOp update_operation(uint64_t operation, uint64_t type) {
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

IntegerType *bits_type(IRBuilder<> &builder, uint64_t type) {
  return builder.getIntNTy(type >= TANDEM_ATOMIC_I64 ? 64 : 32);
}

struct memory_access {
  Instruction *instruction;
  Value *earlier_bits;
};

memory_access build_atomic(IRBuilder<> &builder, const CallInst &call, SyncScope::ID scope) {
  const uint64_t operation = literal_argument(call, 0), type = literal_argument(call, 1);
  const AtomicOrdering order = read_consistency(call).order;
  IntegerType *bits = bits_type(builder, type);
  Value *address = call.getArgOperand(2);
  if (operation == TANDEM_ATOMIC_LOAD) {
    LoadInst *load = builder.CreateLoad(bits, address);
    load->setAtomic(load_half(order), scope);
    return {load, load};
  }
  Value *value = builder.CreateTrunc(call.getArgOperand(3), bits);
  if (operation == TANDEM_ATOMIC_STORE) {
    StoreInst *store = builder.CreateStore(value, address);
    store->setAtomic(store_half(order), scope);
    return {store, ConstantInt::get(bits, 0)};
  }
  const AtomicRMWInst::BinOp kind = update_operation(operation, type);
  if (AtomicRMWInst::isFPOperation(kind))
    value = builder.CreateBitCast(value, type == TANDEM_ATOMIC_F32 ? builder.getFloatTy()
                                                                   : builder.getDoubleTy());
  AtomicRMWInst *update = builder.CreateAtomicRMW(kind, address, value, {}, order, scope);
  return {update, builder.CreateBitCast(update, bits)};
}

memory_access build_compare_exchange(IRBuilder<> &builder, const CallInst &call,
                                     SyncScope::ID scope) {
  const AtomicOrdering order = read_consistency(call).order;
  IntegerType *bits = bits_type(builder, literal_argument(call, 0));
  Value *expected = builder.CreateTrunc(call.getArgOperand(2), bits);
  Value *desired = builder.CreateTrunc(call.getArgOperand(3), bits);
  AtomicCmpXchgInst *exchange = builder.CreateAtomicCmpXchg(
      call.getArgOperand(1), expected, desired, {}, order, load_half(order), scope);
  return {exchange, builder.CreateExtractValue(exchange, 0)};
}

} // namespace

// The order and the scope are every such builtin's last two arguments.
consistency read_consistency(const CallInst &call) {
  static constexpr std::array orders = {AtomicOrdering::Monotonic, AtomicOrdering::Acquire,
                                        AtomicOrdering::Release, AtomicOrdering::AcquireRelease,
                                        AtomicOrdering::SequentiallyConsistent};
  const unsigned count = call.arg_size();
  return {orders[constant_or_strongest(call.getArgOperand(count - 2), TANDEM_ORDER_SEQ_CST)],
          static_cast<tandem_memory_scope>(
              constant_or_strongest(call.getArgOperand(count - 1), TANDEM_SCOPE_SYSTEM))};
}

Instruction *replace_atomic(CallInst &call, SyncScope::ID scope) {
  IRBuilder<> builder(&call);
  const auto [instruction, earlier_bits] = called_builtin(call) == builtin::atomic
                                               ? build_atomic(builder, call, scope)
                                               : build_compare_exchange(builder, call, scope);
  call.replaceAllUsesWith(builder.CreateZExt(earlier_bits, call.getType()));
  call.eraseFromParent();
  return instruction;
}

} // namespace tandem::compiler
