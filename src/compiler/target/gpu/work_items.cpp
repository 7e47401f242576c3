#include "compiler/target/gpu/work_items.hpp"

#include "compiler/target/gpu/tiles.hpp"

#include <cstddef>

namespace tandem::compiler::gpu {

using namespace llvm;

void work_item_lowering::lower(builtin which) {
  if (Value *result = value_of(which))
    m_call.replaceAllUsesWith(result);
  else if (!perform(which))
    return;
  m_call.eraseFromParent();
}

Value *work_item_lowering::value_of(builtin which) {
  switch (which) {
  case builtin::global_id:
    return along_axis(&work_item_lowering::global_id, 0);
  case builtin::global_size:
    return along_axis(&work_item_lowering::global_size, 1);
  case builtin::group_id:
    return along_axis(&work_item_lowering::group_id, 0);
  case builtin::group_count:
    return along_axis(&work_item_lowering::group_count, 1);
  case builtin::local_id:
    return along_axis(&work_item_lowering::local_id, 0);
  case builtin::local_size:
    return along_axis(&work_item_lowering::local_size, 1);
  case builtin::sub_group_width:
    return sub_group_width();
  case builtin::sub_group_id:
    return m_builder.CreateUDiv(linear_local_id(), sub_group_width());
  case builtin::lane: {
    Value *id = linear_local_id();
    return m_builder.CreateAnd(id, m_builder.CreateSub(sub_group_width(), m_builder.getInt32(1)));
  }
  case builtin::launch_scratch:
    return frame_field(m_builder.getPtrTy(), offsetof(tandem_frame, scratch));
  case builtin::shuffle:
  case builtin::shuffle_among:
  case builtin::shuffle_xor:
    return shuffle(which == builtin::shuffle_xor);
  case builtin::ballot:
    return ballot();
  case builtin::approximate:
    return approximate(literal_argument(m_call, 0), m_call.getArgOperand(1));
  case builtin::tile_depth:
    return depth_of_tiles();
  default:
    return nullptr;
  }
}

Value *work_item_lowering::depth_of_tiles() { return m_builder.getInt32(tile_depth); }

// The selections fold away when the axis is a constant.
Value *work_item_lowering::along_axis(Value *(work_item_lowering::*query)(uint32_t),
                                      uint64_t of_unused_axis) {
  Value *result = ConstantInt::get(m_call.getType(), of_unused_axis);
  for (uint32_t axis = 0; axis < m_kernel.dimensions; ++axis) {
    Value *is_axis = m_builder.CreateICmpEQ(m_call.getArgOperand(0), m_builder.getInt32(axis));
    result = m_builder.CreateSelect(is_axis, (this->*query)(axis), result);
  }
  return result;
}

Value *work_item_lowering::frame_field(Type *type, size_t offset) {
  Value *frame = m_call.getFunction()->getArg(1);
  return m_builder.CreateLoad(
      type, m_builder.CreateConstInBoundsGEP1_64(m_builder.getInt8Ty(), frame, offset));
}

Value *work_item_lowering::frame_axis(size_t offset, uint32_t axis) {
  return frame_field(m_builder.getInt64Ty(), offset + axis * sizeof(uint64_t));
}

Value *work_item_lowering::widen(Value *value) {
  return m_builder.CreateZExt(value, m_builder.getInt64Ty());
}

Value *work_item_lowering::bounded_local_id(Intrinsic::ID source, uint32_t axis) {
  CallInst *id = m_builder.CreateIntrinsic(source, {});
  if (const uint32_t size = m_kernel.required_local_size[axis])
    id->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, size)));
  return id;
}

Value *work_item_lowering::linear_local_id() {
  Value *id = m_builder.getInt32(0);
  for (const uint32_t axis : reverse(seq(m_kernel.dimensions))) {
    id = m_builder.CreateNUWMul(id, local_size(axis));
    id = m_builder.CreateNUWAdd(id, local_id(axis));
  }
  return id;
}

Value *work_item_lowering::part_of_linear_id(uint32_t axis) {
  Value *id = linear_local_id();
  for (uint32_t faster = 0; faster < axis; ++faster)
    id = m_builder.CreateUDiv(id, local_size(faster));
  return axis + 1 == m_kernel.dimensions ? id : m_builder.CreateURem(id, local_size(axis));
}

Value *work_item_lowering::local_size(uint32_t axis) {
  if (const uint32_t size = m_kernel.required_local_size[axis])
    return m_builder.getInt32(size);
  return launched_local_size(axis);
}

Value *work_item_lowering::group_id(uint32_t axis) {
  Value *offset = frame_axis(offsetof(tandem_frame, group_offset), axis);
  return m_builder.CreateNUWAdd(offset, launched_group_id(axis));
}

Value *work_item_lowering::global_id(uint32_t axis) {
  Value *group = group_id(axis);
  Value *first = m_builder.CreateNUWMul(group, widen(local_size(axis)));
  return m_builder.CreateNUWAdd(first, widen(local_id(axis)));
}

Value *work_item_lowering::group_count(uint32_t axis) {
  return frame_axis(offsetof(tandem_frame, group_count), axis);
}

Value *work_item_lowering::global_size(uint32_t axis) {
  return frame_axis(offsetof(tandem_frame, global_size), axis);
}

} // namespace tandem::compiler::gpu
