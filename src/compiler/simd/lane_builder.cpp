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
  SmallVector<AllocaInst *> inputs;
  for (Value *operand : instruction.operand_values())
    if (!shapes.of(*operand).is_uniform())
      for (Value *part : all(operand))
        inputs.push_back(arrays.add(part));
  const SmallVector<Type *> result_types = scalars_in(instruction.getType());
  SmallVector<AllocaInst *> outputs;
  for (Type *type : result_types)
    outputs.push_back(arrays.add(type));

  for_each_lane(*this, [&](Value *lane) {
    Instruction *copy = instruction.clone();
    size_t next = 0;
    const auto next_input = [&](Type *type) { return arrays.read(inputs[next++], lane, type); };
    for (Use &operand : copy->operands())
      operand.set(shapes.of(*operand).is_uniform()
                      ? first(operand)
                      : put_together(*this, operand->getType(), next_input));
    vectors results;
    take_apart(*this, Insert(copy), results);
    for (const auto [array, result] : zip_equal(outputs, results))
      arrays.write(array, lane, result);
  });

  vectors results;
  for (const auto [array, type] : zip_equal(outputs, result_types))
    results.push_back(arrays.read_all(array, type));
  return results;
}

} // namespace tandem::compiler::simd
