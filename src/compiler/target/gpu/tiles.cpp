#include "compiler/target/gpu/tiles.hpp"

#include "base/amd_processors.hpp"

#include <llvm/IR/Module.h>

namespace tandem::compiler::gpu {

using namespace llvm;

bool uses_tiles(Function &entry) {
  return any_of(builtin_calls(entry),
                [](const auto &call) { return is_tile_operation(call.second); });
}

bool has_tiles(const target &where, uint32_t lanes) {
  if (where.family == TANDEM_TARGET_AMDGCN)
    return lanes != 0 && lanes == amd_matrix_lanes(where.name);
  return lanes == 8 || lanes == 16 ||
         (where.family == TANDEM_TARGET_VULKAN && (lanes == 32 || lanes == 64));
}

SmallVector<Value *> load_share(IRBuilderBase &builder, Value *share, uint32_t count) {
  Type *real = builder.getFloatTy();
  SmallVector<Value *> elements;
  for (const uint32_t index : seq(count))
    elements.push_back(
        builder.CreateLoad(real, builder.CreateConstInBoundsGEP1_32(real, share, index)));
  return elements;
}

void store_share(IRBuilderBase &builder, Value *share, ArrayRef<Value *> elements) {
  for (const auto [index, element] : enumerate(elements))
    builder.CreateStore(element,
                        builder.CreateConstInBoundsGEP1_32(element->getType(), share, index));
}

tile_lowering::tile_lowering(CallInst &call, Value *lane, uint32_t lanes)
    : m_call(call), m_builder(&call), m_shape(lanes),
      m_column(m_builder.CreateAnd(lane, m_shape.columns - 1)),
      m_part(m_builder.CreateLShr(lane, Log2_32(m_shape.columns))) {}

void tile_lowering::expand(builtin which) {
  Value *share = m_call.getArgOperand(0);
  SmallVector<Value *> elements;
  if (which == builtin::tile_load) {
    for (const uint32_t index : seq(m_shape.share))
      elements.push_back(m_builder.CreateLoad(m_builder.getFloatTy(), place_of(index)));
    return store_share(m_builder, share, elements);
  }
  elements = load_share(m_builder, share, m_shape.share);
  if (which == builtin::tile_store) {
    for (const auto [index, element] : enumerate(elements))
      m_builder.CreateStore(element, place_of(index));
    return;
  }
  Value *sums = PoisonValue::get(FixedVectorType::get(m_builder.getFloatTy(), m_shape.share));
  for (const auto [index, element] : enumerate(elements))
    sums = m_builder.CreateInsertElement(sums, element, index);
  sums = multiply_add(sums, m_call.getArgOperand(1), m_call.getArgOperand(2));
  for (const auto [index, element] : enumerate(elements))
    element = m_builder.CreateExtractElement(sums, index);
  store_share(m_builder, share, elements);
}

Value *tile_lowering::read(Type *type, Value *operand, Value *row, Value *first) {
  Value *index =
      m_builder.CreateNUWAdd(m_builder.CreateNUWMul(row, m_call.getArgOperand(3)), first);
  const uint64_t bytes = m_call.getDataLayout().getTypeStoreSize(type);
  return m_builder.CreateAlignedLoad(
      type, m_builder.CreateInBoundsGEP(m_builder.getInt16Ty(), operand, index),
      commonAlignment(Align(16), bytes));
}

Value *tile_lowering::place_of(uint32_t element) {
  const auto [of_part, of_element] = rows();
  Value *row = m_builder.CreateNUWAdd(m_builder.CreateNUWMul(m_part, m_builder.getInt32(of_part)),
                                      m_builder.getInt32(element * of_element));
  Value *index =
      m_builder.CreateNUWAdd(m_builder.CreateNUWMul(row, m_call.getArgOperand(2)), m_column);
  return m_builder.CreateInBoundsGEP(m_builder.getFloatTy(), m_call.getArgOperand(1), index);
}

} // namespace tandem::compiler::gpu
