#include "compiler/target/spirv/atomics.hpp"

#include "compiler/target/spirv/calls.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace tandem::compiler::spirv {
namespace {

using namespace llvm;

StringRef update_instruction(AtomicRMWInst::BinOp operation) {
  static constexpr std::pair<AtomicRMWInst::BinOp, StringLiteral> names[] = {
      {AtomicRMWInst::Xchg, "Exchange"}, {AtomicRMWInst::Add, "IAdd"},
      {AtomicRMWInst::Sub, "ISub"},      {AtomicRMWInst::And, "And"},
      {AtomicRMWInst::Or, "Or"},         {AtomicRMWInst::Xor, "Xor"},
      {AtomicRMWInst::Min, "SMin"},      {AtomicRMWInst::Max, "SMax"},
      {AtomicRMWInst::UMin, "UMin"},     {AtomicRMWInst::UMax, "UMax"}};
  for (const auto &[known, name] : names)
    if (known == operation)
      return name;
  return "";
}

Value *scope_of(IRBuilder<> &builder, const Instruction &instruction) {
  const SyncScope::ID id = *getAtomicSyncScopeID(&instruction);
  const bool is_device = instruction.getContext().getSyncScopeName(id) == "device";
  return scope_operand(builder, id == SyncScope::System ? scope::system
                                : is_device             ? scope::device
                                                        : scope::work_group);
}

Type *accessed_type(const Instruction &access) {
  return isa<LoadInst, StoreInst>(access) ? getLoadStoreType(&access)
                                          : access.getOperand(1)->getType();
}

// Every instruction works on the value's bits.
class access_lowering {
public:
  explicit access_lowering(Instruction &access)
      : m_access(access), m_builder(&access), m_type(accessed_type(access)),
        m_bits(m_builder.getIntNTy(access.getDataLayout().getTypeSizeInBits(m_type))),
        m_address(access.getOperand(isa<StoreInst>(access) ? 1 : 0)) {}

  bool is_possible() const { return m_bits->isIntegerTy(32) || m_bits->isIntegerTy(64); }

  Value *replacement() {
    if (auto *load = dyn_cast<LoadInst>(&m_access))
      return from_bits(call("Load", m_bits, load->getOrdering(), {}));
    if (auto *store = dyn_cast<StoreInst>(&m_access))
      return call("Store", m_builder.getVoidTy(), store->getOrdering(),
                  to_bits(store->getValueOperand()));
    if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&m_access)) {
      Value *expected = to_bits(exchange->getCompareOperand());
      Value *found = compare_exchange(expected, to_bits(exchange->getNewValOperand()),
                                      exchange->getMergedOrdering());
      return m_builder.CreateInsertValue(
          m_builder.CreateInsertValue(PoisonValue::get(exchange->getType()), from_bits(found), 0),
          m_builder.CreateICmpEQ(found, expected), 1);
    }
    auto &update = cast<AtomicRMWInst>(m_access);
    const StringRef name = update_instruction(update.getOperation());
    return from_bits(
        name.empty() ? update_in_loop(update)
                     : call(name, m_bits, update.getOrdering(), to_bits(update.getValOperand())));
  }

private:
  Value *to_bits(Value *value) { return m_builder.CreateBitOrPointerCast(value, m_bits); }
  Value *from_bits(Value *bits) { return m_builder.CreateBitOrPointerCast(bits, m_type); }

  Value *call(StringRef name, Type *result, AtomicOrdering order, ArrayRef<Value *> operands) {
    SmallVector<Value *> arguments{m_address, scope_of(m_builder, m_access),
                                   semantics_operand(m_builder, order)};
    append_range(arguments, operands);
    return call_builtin(m_builder, "__spirv_Atomic" + name.str(), result, arguments, m_bits);
  }

  Value *compare_exchange(Value *expected, Value *desired, AtomicOrdering order) {
    Value *if_unequal =
        semantics_operand(m_builder, AtomicCmpXchgInst::getStrongestFailureOrdering(order));
    return call("CompareExchange", m_bits, order, {if_unequal, desired, expected});
  }

  Value *update_in_loop(AtomicRMWInst &update) {
    Value *first = call("Load", m_bits, AtomicOrdering::Monotonic, {});
    BasicBlock *before = update.getParent();
    BasicBlock *after = before->splitBasicBlock(&update);
    auto *loop = BasicBlock::Create(update.getContext(), "", update.getFunction(), after);
    before->getTerminator()->setSuccessor(0, loop);

    m_builder.SetInsertPoint(loop);
    PHINode *expected = m_builder.CreatePHI(m_bits, 2);
    Value *desired = buildAtomicRMWValue(update.getOperation(), m_builder, from_bits(expected),
                                         update.getValOperand());
    Value *found = compare_exchange(expected, to_bits(desired), update.getOrdering());
    expected->addIncoming(first, before);
    expected->addIncoming(found, loop);
    m_builder.CreateCondBr(m_builder.CreateICmpEQ(found, expected), after, loop);
    m_builder.SetInsertPoint(&update);
    return found;
  }

  Instruction &m_access;
  IRBuilder<> m_builder;
  Type *m_type;
  Type *m_bits;
  Value *m_address;
};

} // namespace

Error lower_atomics(Function &entry) {
  SmallVector<Instruction *> atomics;
  for (Instruction &instruction : instructions(entry))
    if (instruction.isAtomic())
      atomics.push_back(&instruction);
  for (Instruction *atomic : atomics) {
    if (auto *fence = dyn_cast<FenceInst>(atomic)) {
      IRBuilder<> builder(fence);
      call_builtin(builder, "__spirv_MemoryBarrier", builder.getVoidTy(),
                   {scope_of(builder, *fence), semantics_operand(builder, fence->getOrdering())});
    } else if (access_lowering access(*atomic); access.is_possible()) {
      atomic->replaceAllUsesWith(access.replacement());
    } else {
      return createStringError("use atomics of other sizes than 32 and 64 bits");
    }
    atomic->eraseFromParent();
  }
  return Error::success();
}

} // namespace tandem::compiler::spirv
