#include "compiler/target/cpu/dense_rows.hpp"

#include "compiler/builtins.hpp"
#include "compiler/target/cpu/live_state.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Operator.h>

namespace tandem::compiler::cpu {
namespace {

using namespace llvm;

// origin + the sum of slope * local id over the axes, in 64 bits. The origin may be a pointer.
struct linear_form {
  Value *origin;
  std::array<Value *, 3> slopes;
};

// How a narrower value must agree with its form: in its own bits, or once it is extended.
enum class agreement : uint8_t { low_bits, signed_value, unsigned_value };

bool is_zero(const Value *value) {
  return isa<Constant>(value) && cast<Constant>(value)->isNullValue();
}

class row_joiner {
public:
  row_joiner(const kernel &k, IRBuilder<> &entry, Value *linear_id)
      : m_kernel(k),
        m_entry(entry.getContext(), InstSimplifyFolder(entry.GetInsertBlock()->getDataLayout())),
        m_here(entry.getContext()), m_linear_id(linear_id) {
    m_entry.SetInsertPoint(entry.GetInsertBlock(), entry.GetInsertPoint());
  }

  Value *run(ArrayRef<BasicBlock *> blocks) {
    for (BasicBlock *block : blocks)
      for (Instruction &instruction : *block)
        if (Value *address = getLoadStorePointerOperand(&instruction))
          consider(*address);
    for (size_t next = 0; next < m_roots.size(); ++next) // NOLINT(modernize-loop-convert): it grows
      join(*m_roots[next]);
    for (unsigned axis = 0; m_condition && axis < m_kernel.dimensions; ++axis)
      require(m_entry.CreateICmpULE(size(builtin::global_size, axis), m_entry.getInt64(INT32_MAX)));
    return m_condition;
  }

private:
  void consider(Value &value) {
    if (isa<BinaryOperator, CastInst, GetElementPtrInst>(value) &&
        value.getType()->isIntOrPtrTy() && value.getType()->getPrimitiveSizeInBits() <= 64)
      m_roots.insert(cast<Instruction>(&value));
  }

  Value *wide(Value *value) { return m_entry.CreateZExt(value, m_entry.getInt64Ty()); }
  Value *size(builtin which, unsigned axis) { return wide(call_query(m_entry, which, axis)); }
  void require(Value *holds) {
    m_condition = m_condition ? m_entry.CreateAnd(m_condition, holds) : holds;
  }

  void join(Instruction &root) {
    m_here.SetInsertPoint(root.getNextNode()); // the root may prove to be its own origin
    m_budget = 64;
    const linear_form form = form_of(root, agreement::low_bits);
    if (!isa<Constant>(form.slopes[0]) ||
        any_of(ArrayRef(form.slopes).take_front(m_kernel.dimensions), is_zero))
      return;
    Type *bits = root.getType()->isPointerTy() ? m_entry.getInt64Ty() : root.getType();
    Value *wanted = form.slopes[0];
    for (unsigned axis = 1; axis < m_kernel.dimensions; ++axis) {
      wanted = m_entry.CreateMul(wanted, size(builtin::local_size, axis - 1));
      Value *excess = m_entry.CreateTrunc(m_entry.CreateSub(form.slopes[axis], wanted), bits);
      require(m_entry.CreateOr(
          m_entry.CreateIsNull(m_entry.CreateFreeze(excess)),
          m_entry.CreateICmpEQ(size(builtin::local_size, axis), m_entry.getInt64(1))));
    }
    Value *offset = m_here.CreateMul(wide_here(m_linear_id, false), form.slopes[0]);
    root.replaceAllUsesWith(root.getType()->isPointerTy()
                                ? m_here.CreatePtrAdd(form.origin, offset)
                                : m_here.CreateTrunc(m_here.CreateAdd(form.origin, offset), bits));
  }

  Value *wide_here(Value *value, bool is_signed) {
    return value->getType()->isPointerTy()
               ? value
               : m_here.CreateIntCast(value, m_here.getInt64Ty(), is_signed);
  }

  // A copy at the entry of a value that is the same throughout the launch, or null.
  Value *at_entry(Value *value) {
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction)
      return value;
    const auto *load = dyn_cast<LoadInst>(instruction);
    const auto which = called_builtin(*instruction);
    const bool is_fixed =
        load ? reads_kernel_object(*load) &&
                   isa<Argument>(load->getPointerOperand()->stripInBoundsConstantOffsets())
             : which == builtin::global_size ||
                   (isa<BinaryOperator, CastInst, GetElementPtrInst>(instruction) &&
                    isSafeToSpeculativelyExecute(instruction));
    if (!is_fixed || --m_budget < 0)
      return nullptr;
    SmallVector<Value *> operands;
    for (Value *operand : instruction->operand_values())
      if (!operands.emplace_back(at_entry(operand)))
        return nullptr;
    Instruction *copy = instruction->clone();
    for (const auto [use, operand] : zip(copy->operands(), operands))
      use.set(operand);
    copy->dropUBImplyingAttrsAndMetadata();
    copy->dropPoisonGeneratingAnnotations();
    return m_entry.Insert(copy);
  }

  linear_form sum(linear_form left, const linear_form &right) {
    left.origin = left.origin->getType()->isPointerTy()
                      ? m_here.CreatePtrAdd(left.origin, right.origin)
                      : m_here.CreateAdd(left.origin, right.origin);
    for (const auto [slope, other] : zip(left.slopes, right.slopes))
      slope = m_entry.CreateAdd(slope, other);
    return left;
  }

  linear_form times(linear_form form, Value *factor) {
    form.origin = m_here.CreateMul(form.origin, factor);
    for (Value *&slope : form.slopes)
      slope = m_entry.CreateMul(slope, factor);
    return form;
  }

  linear_form flat(Value *origin) {
    Value *zero = m_entry.getInt64(0);
    return {origin, {zero, zero, zero}};
  }

  // An id that is cut to 32 bits keeps its value in a range that is small enough.
  std::optional<linear_form> form_of_id(Value &value) {
    const bool is_cut = isa<TruncInst>(value) && value.getType()->isIntegerTy(32);
    Value *id = is_cut ? cast<TruncInst>(value).getOperand(0) : &value;
    if (called_builtin(*id) != builtin::global_id ||
        !isa<ConstantInt>(cast<CallInst>(id)->getArgOperand(0)))
      return std::nullopt;
    const unsigned axis = std::min<uint64_t>(literal_argument(*cast<CallInst>(id), 0), 2);
    linear_form form =
        flat(m_entry.CreateMul(size(builtin::group_id, axis), size(builtin::local_size, axis)));
    form.slopes[axis] = m_entry.getInt64(1);
    return form;
  }

  std::optional<linear_form> form_of_address(GEPOperator &step) {
    SmallMapVector<Value *, APInt, 4> indices;
    APInt bytes(64, 0);
    if (!step.collectOffset(m_here.GetInsertBlock()->getDataLayout(), 64, indices, bytes))
      return std::nullopt;
    linear_form form =
        sum(form_of(*step.getPointerOperand(), agreement::low_bits), flat(m_here.getInt(bytes)));
    for (const auto &[index, stride] : indices)
      form = sum(form, times(form_of(*index, agreement::signed_value), m_here.getInt(stride)));
    return form;
  }

  std::optional<linear_form> form_of_arithmetic(BinaryOperator &operation, agreement wanted) {
    const auto *disjoint = dyn_cast<PossiblyDisjointInst>(&operation);
    const bool is_exact =
        disjoint ? disjoint->isDisjoint()
                 : isa<OverflowingBinaryOperator>(operation) &&
                       (wanted == agreement::low_bits ||
                        (wanted == agreement::signed_value ? operation.hasNoSignedWrap()
                                                           : operation.hasNoUnsignedWrap()));
    if (!is_exact)
      return std::nullopt;
    const auto operand = [&](unsigned index) {
      return form_of(*operation.getOperand(index), wanted);
    };
    if (operation.getOpcode() == Instruction::Sub)
      return sum(operand(0), times(operand(1), m_here.getInt64(-1)));
    if (disjoint || operation.getOpcode() == Instruction::Add)
      return sum(operand(0), operand(1));
    if (operation.getOpcode() == Instruction::Shl) {
      const auto *shift = dyn_cast<ConstantInt>(operation.getOperand(1));
      if (!shift)
        return std::nullopt;
      return times(operand(0), m_here.getInt64(uint64_t{1} << shift->getLimitedValue(63)));
    }
    for (const unsigned index : {0U, 1U})
      if (Value *factor = at_entry(operation.getOperand(index)))
        return times(operand(1 - index), m_entry.CreateIntCast(factor, m_entry.getInt64Ty(),
                                                               wanted == agreement::signed_value));
    return std::nullopt;
  }

  std::optional<linear_form> take_apart(Value &value, agreement wanted) {
    if (std::optional<linear_form> id = form_of_id(value))
      return id;
    if (auto *step = dyn_cast<GEPOperator>(&value))
      return form_of_address(*step);
    if (auto *operation = dyn_cast<BinaryOperator>(&value))
      return form_of_arithmetic(*operation, wanted);
    if (!isa<ZExtInst, SExtInst, TruncInst>(value))
      return std::nullopt;
    auto &resize = cast<CastInst>(value);
    if (isa<ZExtInst>(resize))
      return form_of(*resize.getOperand(0),
                     resize.hasNonNeg() ? agreement::signed_value : agreement::unsigned_value);
    if (isa<SExtInst>(resize) && wanted != agreement::unsigned_value)
      return form_of(*resize.getOperand(0), agreement::signed_value);
    if (isa<TruncInst>(resize) && wanted == agreement::low_bits)
      return form_of(*resize.getOperand(0), wanted);
    return std::nullopt;
  }

  // What cannot be taken apart is all origin. It may still run on in its own bits, or hold what
  // does.
  linear_form form_of(Value &value, agreement wanted) {
    if (value.getType()->isIntegerTy(64))
      wanted = agreement::low_bits;
    if (--m_budget > 0 && value.getType()->getPrimitiveSizeInBits() <= 64)
      if (const std::optional<linear_form> form = take_apart(value, wanted))
        return *form;
    consider(value);
    if (isa<BinaryOperator>(value))
      consider(*cast<BinaryOperator>(value).getOperand(0));
    return flat(wide_here(&value, wanted == agreement::signed_value));
  }

  const kernel &m_kernel;
  IRBuilder<InstSimplifyFolder> m_entry;
  IRBuilder<> m_here; // after the value that is being rewritten
  Value *m_linear_id;
  SmallSetVector<Instruction *, 8> m_roots;
  Value *m_condition = nullptr;
  int m_budget = 0; // shared terms are visited again for each use
};

} // namespace

Value *assume_dense_rows(ArrayRef<BasicBlock *> blocks, const kernel &k, IRBuilder<> &entry,
                         Value *linear_id) {
  return row_joiner(k, entry, linear_id).run(blocks);
}

} // namespace tandem::compiler::cpu
