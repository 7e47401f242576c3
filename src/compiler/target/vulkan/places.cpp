#include "compiler/target/vulkan/places.hpp"

#include <llvm/IR/PatternMatch.h>

namespace tandem::compiler::vulkan {
namespace {

using namespace llvm;
using namespace PatternMatch;

Value *add(IRBuilder<> &builder, Value *left, Value *right) {
  if (match(left, m_Zero()) || match(right, m_Zero()))
    return match(left, m_Zero()) ? right : left;
  return builder.CreateAdd(left, right);
}

Value *add(IRBuilder<> &builder, Value *value, int64_t constant) {
  return add(builder, value, ConstantInt::getSigned(value->getType(), constant, true));
}

Instruction *read_bias(Function &entry) {
  IRBuilder<> builder(&entry.front(), entry.front().begin());
  Value *bias = read_launch_word(builder, offsetof(tandem_vulkan_launch, bias));
  return cast<Instruction>(builder.CreateShl(builder.CreateZExt(bias, builder.getInt64Ty()), 32));
}

} // namespace

place_finder::place_finder(Function &entry, const memory_map &map)
    : m_map(map), m_bias(read_bias(entry)) {}

Type *place_finder::type_in(memory within) const {
  return Type::getIntNTy(m_bias->getContext(), within == global_memory ? 64 : 32);
}

Value *place_finder::place(IRBuilder<> &builder, Value *pointer, memory within, uint64_t offset,
                           uint64_t unit) {
  if (within == global_memory)
    unit = 1;
  const auto [bytes, units, constant] = sum_of(pointer, within, unit);
  const auto total = static_cast<int64_t>(constant + offset);
  Value *rest = add(builder, bytes, total & (unit - 1));
  if (unit > 1)
    rest = builder.CreateAShr(rest, Log2_64(unit));
  return add(builder, add(builder, rest, units), total >> Log2_64(unit));
}

place_finder::sum place_finder::sum_of(Value *pointer, memory within, uint64_t unit) {
  if (auto *cast = dyn_cast<AddrSpaceCastInst>(pointer))
    return sum_of(cast->getPointerOperand(), within, unit);
  auto *moved = dyn_cast<GetElementPtrInst>(pointer);
  const std::tuple key(pointer, within, moved ? unit : 1);
  if (const auto known = m_sums.find(key); known != m_sums.end())
    return known->second;
  if (moved) {
    const sum total = step(*moved, within, unit);
    return m_sums[key] = total;
  }
  Value *bytes = nullptr;
  if (auto *phi = dyn_cast<PHINode>(pointer)) {
    bytes = join(*phi, within);
  } else if (auto *choice = dyn_cast<SelectInst>(pointer)) {
    Value *if_true = bytes_of(choice->getTrueValue(), within, *choice);
    Value *if_false = bytes_of(choice->getFalseValue(), within, *choice);
    bytes = IRBuilder<>(choice).CreateSelect(choice->getCondition(), if_true, if_false);
  } else {
    bytes = convert(pointer, within);
  }
  return m_sums[key] = {bytes, Constant::getNullValue(bytes->getType()), 0};
}

place_finder::sum place_finder::step(GetElementPtrInst &pointer, memory within, uint64_t unit) {
  sum total = sum_of(pointer.getPointerOperand(), within, unit);
  SmallMapVector<Value *, APInt, 4> terms;
  APInt constant(64, 0);
  pointer.collectOffset(pointer.getDataLayout(), 64, terms, constant);
  total.constant += constant.getSExtValue();
  IRBuilder<> builder(&pointer);
  for (const auto &[value, scale] : terms)
    add_term(builder, total, value, scale.getSExtValue(), unit,
             value->getType()->getIntegerBitWidth() < 64 ? extension::with_sign : extension::none);
  return total;
}

// A value that is narrower than an address comes apart only where it cannot wrap.
void place_finder::add_term(IRBuilder<> &builder, sum &total, Value *value, int64_t scale,
                            uint64_t unit, extension how) {
  const auto *checked = dyn_cast<OverflowingBinaryOperator>(value);
  const bool comes_apart =
      how == extension::none || match(value, m_DisjointOr(m_Value(), m_Value())) ||
      (checked &&
       (how == extension::with_sign ? checked->hasNoSignedWrap() : checked->hasNoUnsignedWrap()));
  const bool is_whole = scale % static_cast<int64_t>(unit) == 0;
  const auto times_scale = [&](const APInt &factor) {
    const uint64_t wide =
        how == extension::with_zeros ? factor.getZExtValue() : factor.getSExtValue();
    return static_cast<int64_t>(wide * scale);
  };
  Value *left = nullptr, *right = nullptr;
  const APInt *constant = nullptr;
  if (value->getType()->getIntegerBitWidth() > 64) {
    add_term(builder, total, builder.CreateTrunc(value, builder.getInt64Ty()), scale, unit, how);
  } else if (match(value, m_APInt(constant))) {
    total.constant += times_scale(*constant);
  } else if (match(value, m_ZExt(m_Value(left)))) {
    add_term(builder, total, left, scale, unit, extension::with_zeros);
  } else if (how != extension::with_zeros && match(value, m_SExt(m_Value(left)))) {
    add_term(builder, total, left, scale, unit, extension::with_sign);
  } else if (comes_apart && match(value, m_AddLike(m_Value(left), m_Value(right))) &&
             (isa<ConstantInt>(right) || (!is_whole && value->hasOneUse()))) {
    add_term(builder, total, left, scale, unit, how);
    add_term(builder, total, right, scale, unit, how);
  } else if (comes_apart && !is_whole && match(value, m_Mul(m_Value(left), m_APInt(constant)))) {
    add_term(builder, total, left, times_scale(*constant), unit, how);
  } else if (comes_apart && !is_whole && match(value, m_Shl(m_Value(left), m_APInt(constant)))) {
    add_term(builder, total, left, scale << constant->getLimitedValue(63), unit, how);
  } else {
    Value *&part = is_whole && unit > 1 ? total.units : total.bytes;
    Value *term = builder.CreateIntCast(value, part->getType(), how != extension::with_zeros);
    const int64_t factor = is_whole ? scale / static_cast<int64_t>(unit) : scale;
    if (factor != 1)
      term = builder.CreateMul(term, ConstantInt::getSigned(part->getType(), factor, true));
    part = add(builder, part, term);
  }
}

Value *place_finder::bytes_of(Value *pointer, memory within, Instruction &where) {
  IRBuilder<> builder(&where);
  return place(builder, pointer, within, 0, 1);
}

Value *place_finder::join(PHINode &pointer, memory within) {
  PHINode *bytes =
      PHINode::Create(type_in(within), pointer.getNumIncomingValues(), "", pointer.getIterator());
  m_sums[{&pointer, within, 1}] = {bytes, Constant::getNullValue(bytes->getType()), 0};
  for (const auto [value, block] : zip(pointer.incoming_values(), pointer.blocks())) {
    const int earlier = bytes->getBasicBlockIndex(block); // a switch may come here twice
    bytes->addIncoming(earlier >= 0 ? bytes->getIncomingValue(earlier)
                                    : bytes_of(value, within, *block->getTerminator()),
                       block);
  }
  return bytes;
}

// A pointer into another memory gets here only on a path that the access does not take.
Value *place_finder::convert(Value *pointer, memory within) {
  const origin *start = m_map.origin_at(pointer);
  if (start && start->within == within)
    return start->offset;
  auto *computed = dyn_cast<Instruction>(pointer);
  if (start || !computed)
    return Constant::getNullValue(type_in(within));
  IRBuilder<> builder(computed->getParent(), *computed->getInsertionPointAfterDef());
  Value *address = builder.CreatePtrToInt(pointer, type_in(within));
  return within == global_memory ? builder.CreateAdd(address, m_bias) : address;
}

} // namespace tandem::compiler::vulkan
