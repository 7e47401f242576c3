// Lowers the builtins that say where a work-item is, from a few questions that a target answers.
#pragma once

#include "compiler/builtins.hpp"
#include "compiler/kernel.hpp"

#include <llvm/IR/IRBuilder.h>

namespace tandem::compiler::gpu {

class work_item_lowering {
public:
  work_item_lowering(llvm::CallInst &call, const kernel &described, uint32_t sub_group_width)
      : m_call(call), m_kernel(described), m_width(sub_group_width), m_builder(&call) {}
  virtual ~work_item_lowering() = default;

  /// Leaves the call if neither this class nor the target knows it.
  void lower(builtin which);

protected:
  /// The call's value in the lane that it names, or with `is_xor`, in that one xor the own.
  virtual llvm::Value *shuffle(bool is_xor) = 0;
  virtual llvm::Value *ballot() = 0;
  virtual llvm::Value *approximate(uint64_t function, llvm::Value *x) = 0;
  /// For builtins without a value. False for one that comes later.
  virtual bool perform(builtin which) = 0;

  virtual llvm::Value *sub_group_width() { return m_builder.getInt32(m_width); }
  virtual llvm::Value *depth_of_tiles();
  virtual llvm::Value *local_id(uint32_t axis) = 0;
  virtual llvm::Value *linear_local_id();
  virtual llvm::Value *launched_local_size(uint32_t axis) = 0;
  /// In 64 bits, and within this part of a launch that the driver has cut.
  virtual llvm::Value *launched_group_id(uint32_t axis) = 0;

  /// Reads the register that holds a local id.
  llvm::Value *bounded_local_id(llvm::Intrinsic::ID source, uint32_t axis);
  /// A local id, where groups are launched along axis 0 alone.
  llvm::Value *part_of_linear_id(uint32_t axis);
  llvm::Value *local_size(uint32_t axis);
  llvm::Value *widen(llvm::Value *value);

  llvm::CallInst &m_call;
  const kernel &m_kernel;
  uint32_t m_width;
  llvm::IRBuilder<> m_builder;

private:
  /// Null for a builtin that has no value, or that comes later.
  llvm::Value *value_of(builtin which);
  llvm::Value *along_axis(llvm::Value *(work_item_lowering::*query)(uint32_t),
                          uint64_t of_unused_axis);
  llvm::Value *frame_field(llvm::Type *type, size_t offset);
  llvm::Value *frame_axis(size_t offset, uint32_t axis);
  llvm::Value *group_id(uint32_t axis);
  llvm::Value *global_id(uint32_t axis);
  llvm::Value *group_count(uint32_t axis);
  llvm::Value *global_size(uint32_t axis);
};

} // namespace tandem::compiler::gpu
