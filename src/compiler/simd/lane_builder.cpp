#include "compiler/simd/lane_builder.hpp"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

namespace tandem::compiler::simd {
namespace {

using namespace llvm;

SmallVector<Type *> members_of(Type *type) {
  if (auto *vector = dyn_cast<FixedVectorType>(type))
    return SmallVector<Type *>(vector->getNumElements(), vector->getElementType());
  if (type->isArrayTy())
    return SmallVector<Type *>(type->getArrayNumElements(), type->getArrayElementType());
  return SmallVector<Type *>(type->subtypes());
}

bool is_scalar(const Type *type) { return type->isSingleValueType() && !type->isVectorTy(); }

void take_apart(IRBuilder<> &builder, Value *value, vectors &scalars) {
  Type *type = value->getType();
  if (is_scalar(type))
    return scalars.push_back(value);
  for (const unsigned index : seq<unsigned>(members_of(type).size()))
    take_apart(builder,
               type->isVectorTy() ? builder.CreateExtractElement(value, index)
                                  : builder.CreateExtractValue(value, index),
               scalars);
}

Value *put_together(IRBuilder<> &builder, Type *type, function_ref<Value *(Type *)> next_scalar) {
  if (is_scalar(type))
    return next_scalar(type);
  Value *whole = PoisonValue::get(type);
  for (const auto [index, member] : enumerate(members_of(type))) {
    Value *part = put_together(builder, member, next_scalar);
    whole = type->isVectorTy() ? builder.CreateInsertElement(whole, part, index)
                               : builder.CreateInsertValue(whole, part, index);
  }
  return whole;
}

// A vector packs odd integers bit by bit, where no lane would have an address.
Type *stored_type(Type *scalar) {
  if (!scalar->isIntegerTy())
    return scalar;
  return IntegerType::get(scalar->getContext(),
                          std::max<unsigned>(PowerOf2Ceil(scalar->getIntegerBitWidth()), 8));
}

// Lanes come and go through memory, as a vector register cannot be indexed.
class lane_arrays {
public:
  explicit lane_arrays(lane_builder &builder) : m_builder(builder) {}
  lane_arrays(const lane_arrays &) = delete;
  lane_arrays &operator=(const lane_arrays &) = delete;
  ~lane_arrays() {
    for (AllocaInst *array : m_arrays)
      m_builder.CreateLifetimeEnd(array);
  }

  AllocaInst *add(Type *scalar) {
    AllocaInst *array = m_builder.new_variable(m_builder.vector_of(stored_type(scalar)));
    m_builder.CreateLifetimeStart(array);
    return m_arrays.emplace_back(array);
  }

  AllocaInst *add(Value *vector) {
    AllocaInst *array = add(vector->getType()->getScalarType());
    m_builder.CreateStore(m_builder.CreateZExt(vector, array->getAllocatedType()), array);
    return array;
  }

  Value *read(AllocaInst *array, Value *lane, Type *scalar) {
    Value *stored = m_builder.CreateLoad(stored_type(scalar), element(array, lane));
    return m_builder.CreateTrunc(stored, scalar);
  }

  void write(AllocaInst *array, Value *lane, Value *value) {
    Value *stored = m_builder.CreateZExt(value, stored_type(value->getType()));
    m_builder.CreateStore(stored, element(array, lane));
  }

  Value *read_all(AllocaInst *array, Type *scalar) {
    return m_builder.CreateTrunc(m_builder.CreateLoad(array->getAllocatedType(), array),
                                 m_builder.vector_of(scalar));
  }

private:
  Value *element(AllocaInst *array, Value *lane) {
    return m_builder.CreateInBoundsGEP(array->getAllocatedType()->getScalarType(), array, lane);
  }

  lane_builder &m_builder;
  SmallVector<AllocaInst *> m_arrays;
};

void for_each_lane(lane_builder &builder, function_ref<void(Value *)> body) {
  Value *running = builder.CreateZExt(builder.bits_of(builder.mask), builder.getInt64Ty());
  BasicBlock *before = builder.GetInsertBlock();
  BasicBlock *loop = builder.new_block("lane");
  BasicBlock *after = builder.new_block("lanes.done");
  builder.CreateBr(loop);
  builder.SetInsertPoint(loop);
  PHINode *left = builder.CreatePHI(running->getType(), 2);
  body(builder.CreateBinaryIntrinsic(Intrinsic::cttz, left, builder.getTrue()));
  Value *rest = builder.CreateAnd(left, builder.CreateSub(left, builder.getInt64(1)));
  left->addIncoming(running, before);
  left->addIncoming(rest, loop);
  builder.CreateCondBr(builder.CreateIsNotNull(rest), loop, after);
  builder.SetInsertPoint(after);
}

// The operands of an instruction that runs lane by lane. Computing an address again for each lane,
// and loading its index, is quicker than taking the address out of a vector.
class lane_operands {
public:
  lane_operands(lane_builder &builder, lane_arrays &arrays, Instruction &instruction)
      : m_builder(builder), m_arrays(arrays), m_instruction(instruction) {
    for (Value *operand : instruction.operand_values())
      prepare(operand);
  }

  Instruction *copy_for(Instruction &instruction, Value *lane) {
    Instruction *copy = instruction.clone();
    for (Use &operand : copy->operands())
      operand.set(value_for(operand, lane));
    return m_builder.Insert(copy);
  }

private:
  // Code from GPUs may count on all lanes loading before any stores.
  bool may_load_later(const LoadInst &load) const {
    return load.isSimple() && m_builder.shapes.of(*load.getPointerOperand()).is_strided() &&
           !isa<StoreInst>(m_instruction) &&
           none_of(make_range(load.getIterator(), std::as_const(m_instruction).getIterator()),
                   [](const Instruction &between) { return between.mayWriteToMemory(); });
  }

  bool is_computed_again(const Instruction &step) const {
    if (step.getParent() != m_instruction.getParent() || !step.hasOneUse() ||
        !is_scalar(step.getType()))
      return false;
    const auto *load = dyn_cast<LoadInst>(&step);
    return load ? may_load_later(*load) : isa<GetElementPtrInst, ZExtInst, SExtInst>(step);
  }

  void prepare(Value *value) {
    if (m_builder.shapes.of(*value).is_strided() || m_stored.contains(value))
      return;
    if (auto *step = cast<Instruction>(value); is_computed_again(*step)) {
      for (Value *operand : step->operand_values())
        prepare(operand);
      return;
    }
    for (Value *part : m_builder.all(value))
      m_stored[value].push_back(m_arrays.add(part));
  }

  Value *value_for(Value *value, Value *lane) {
    const shape form = m_builder.shapes.of(*value);
    if (form.is_uniform())
      return m_builder.first(value);
    if (form.is_strided()) {
      Value *offset = m_builder.CreateMul(lane, m_builder.getInt64(form.stride));
      Value *first = m_builder.first(value);
      return first->getType()->isPointerTy()
                 ? m_builder.CreatePtrAdd(first, offset)
                 : m_builder.CreateAdd(first,
                                       m_builder.CreateSExtOrTrunc(offset, first->getType()));
    }
    const auto stored = m_stored.find(value);
    if (stored == m_stored.end())
      return copy_for(*cast<Instruction>(value), lane);
    size_t next = 0;
    return put_together(m_builder, value->getType(), [&](Type *type) {
      return m_arrays.read(stored->second[next++], lane, type);
    });
  }

  lane_builder &m_builder;
  lane_arrays &m_arrays;
  Instruction &m_instruction;
  DenseMap<const Value *, SmallVector<AllocaInst *, 2>> m_stored;
};

} // namespace

SmallVector<Type *> scalars_in(Type *type) {
  if (is_scalar(type))
    return {type};
  SmallVector<Type *> scalars;
  for (Type *member : members_of(type))
    scalars.append(scalars_in(member));
  return scalars;
}

Value *lane_builder::first(Value *scalar) const {
  return isa<Instruction>(scalar) ? m_values.at(scalar).first : scalar;
}

Value *lane_builder::holds(Value *scalar) {
  return shapes.of(*scalar).is_likely() ? m_values.at(scalar).holds : getTrue();
}

vectors lane_builder::all(Value *scalar) {
  const shape form = shapes.of(*scalar);
  if (!form.is_strided())
    return m_values.at(scalar).all;
  vectors result;
  take_apart(*this, first(scalar), result);
  for (Value *&part : result)
    part = sequence(part, form.stride);
  return result;
}

Value *lane_builder::sequence(Value *first, int64_t stride) {
  if (stride == 0)
    return splat(first);
  const bool is_address = first->getType()->isPointerTy();
  Type *type = is_address ? getInt64Ty() : first->getType();
  SmallVector<Constant *> steps;
  for (const uint64_t lane : seq<uint64_t>(lanes))
    steps.push_back(ConstantInt::get(type, lane * stride, false, /*ImplicitTrunc=*/true));
  return is_address ? CreatePtrAdd(first, ConstantVector::get(steps))
                    : CreateAdd(splat(first), ConstantVector::get(steps));
}

BasicBlock *lane_builder::new_block(const Twine &name) {
  return BasicBlock::Create(getContext(), name, &m_function);
}

AllocaInst *lane_builder::new_variable(Type *type) {
  BasicBlock &entry = m_function.getEntryBlock();
  return IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

vectors lane_builder::choose(Value *condition, function_ref<vectors()> usual,
                             function_ref<vectors()> rare) {
  if (const auto *known = dyn_cast<ConstantInt>(condition))
    return known->isOne() ? usual() : rare();
  std::array ends{new_block("usual"), new_block("rare")};
  BasicBlock *after = new_block("chosen");
  CreateCondBr(CreateFreeze(condition), ends[0], ends[1],
               MDBuilder(getContext()).createLikelyBranchWeights());
  std::array<vectors, 2> results;
  for (const unsigned side : {0U, 1U}) {
    SetInsertPoint(ends[side]);
    results[side] = side == 0 ? usual() : rare();
    ends[side] = CreateBr(after)->getParent();
  }
  SetInsertPoint(after);
  vectors joined;
  for (const auto [one, other] : zip_equal(results[0], results[1])) {
    PHINode *phi = CreatePHI(one->getType(), 2);
    phi->addIncoming(one, ends[0]);
    phi->addIncoming(other, ends[1]);
    joined.push_back(phi);
  }
  return joined;
}

vectors lane_builder::lane_by_lane(Instruction &instruction) {
  lane_arrays arrays(*this);
  lane_operands operands(*this, arrays, instruction);
  const SmallVector<Type *> result_types = scalars_in(instruction.getType());
  SmallVector<AllocaInst *> outputs;
  for (Type *type : result_types)
    outputs.push_back(arrays.add(type));

  for_each_lane(*this, [&](Value *lane) {
    vectors results;
    take_apart(*this, operands.copy_for(instruction, lane), results);
    for (const auto [array, result] : zip_equal(outputs, results))
      arrays.write(array, lane, result);
  });

  vectors results;
  for (const auto [array, type] : zip_equal(outputs, result_types))
    results.push_back(arrays.read_all(array, type));
  return results;
}

} // namespace tandem::compiler::simd
