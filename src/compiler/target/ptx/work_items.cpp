#include "compiler/target/ptx/work_items.hpp"

#include "compiler/builtins.hpp"
#include "compiler/target/ptx/inline_ptx.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include <cstddef>

namespace tandem::compiler::ptx {
namespace {

using namespace llvm;

constexpr uint32_t warp_size = 32;
constexpr uint32_t whole_warp = 0xffffffff;

using axis_registers = std::array<Intrinsic::ID, 3>;
constexpr axis_registers thread_id = {Intrinsic::nvvm_read_ptx_sreg_tid_x,
                                      Intrinsic::nvvm_read_ptx_sreg_tid_y,
                                      Intrinsic::nvvm_read_ptx_sreg_tid_z};
constexpr axis_registers block_size = {Intrinsic::nvvm_read_ptx_sreg_ntid_x,
                                       Intrinsic::nvvm_read_ptx_sreg_ntid_y,
                                       Intrinsic::nvvm_read_ptx_sreg_ntid_z};
constexpr axis_registers block_id = {Intrinsic::nvvm_read_ptx_sreg_ctaid_x,
                                     Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
                                     Intrinsic::nvvm_read_ptx_sreg_ctaid_z};

// In the order of tandem_approximation. Flushing subnormals makes each a single instruction.
constexpr std::array<StringLiteral, 7> approximations = {"ex2",   "lg2", "rcp", "sqrt",
                                                         "rsqrt", "sin", "cos"};

class work_item_lowering {
public:
  work_item_lowering(CallInst &call, const kernel &described, const target &where)
      : m_call(call), m_kernel(described), m_target(where), m_builder(&call) {}

  void lower(builtin which) {
    if (Value *result = value_of(which))
      m_call.replaceAllUsesWith(result);
    else if (!perform(which))
      return;
    m_call.eraseFromParent();
  }

private:
  Value *value_of(builtin which) {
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
      return m_builder.getInt32(warp_size);
    case builtin::sub_group_id:
      return m_builder.CreateUDiv(linear_local_id(), m_builder.getInt32(warp_size));
    case builtin::lane:
      return m_builder.CreateAnd(linear_local_id(), warp_size - 1);
    case builtin::shuffle:
      return shuffle(Intrinsic::nvvm_shfl_sync_idx_i32);
    case builtin::shuffle_xor:
      return shuffle(Intrinsic::nvvm_shfl_sync_bfly_i32);
    case builtin::ballot:
      return ballot();
    case builtin::launch_scratch:
      return frame_field(m_builder.getPtrTy(), offsetof(tandem_frame, scratch));
    case builtin::approximate:
      return approximate();
    default:
      return nullptr;
    }
  }

  bool perform(builtin which) {
    switch (which) {
    case builtin::group_barrier:
      m_builder.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all,
                                {m_builder.getInt32(0)});
      return true;
    case builtin::sub_group_barrier:
      m_builder.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {m_builder.getInt32(whole_warp)});
      return true;
    case builtin::wait_for_predecessor:
    case builtin::release_successor:
      if (m_target.architecture >= first_architecture_with_early_start)
        emit_ptx(m_builder, m_builder.getVoidTy(),
                 which == builtin::wait_for_predecessor ? "griddepcontrol.wait;"
                                                        : "griddepcontrol.launch_dependents;");
      return true;
    default:
      return false;
    }
  }

  // The selections fold away when the axis is a constant.
  Value *along_axis(Value *(work_item_lowering::*query)(uint32_t), uint64_t of_unused_axis) {
    Value *result = ConstantInt::get(m_call.getType(), of_unused_axis);
    for (uint32_t axis = 0; axis < m_kernel.dimensions; ++axis) {
      Value *is_axis = m_builder.CreateICmpEQ(m_call.getArgOperand(0), m_builder.getInt32(axis));
      result = m_builder.CreateSelect(is_axis, (this->*query)(axis), result);
    }
    return result;
  }

  Value *frame_field(Type *type, size_t offset) {
    Value *frame = m_call.getFunction()->getArg(1);
    return m_builder.CreateLoad(
        type, m_builder.CreateConstInBoundsGEP1_64(m_builder.getInt8Ty(), frame, offset));
  }

  Value *frame_axis(size_t offset, uint32_t axis) {
    return frame_field(m_builder.getInt64Ty(), offset + axis * sizeof(uint64_t));
  }

  Value *widen(Value *value) { return m_builder.CreateZExt(value, m_builder.getInt64Ty()); }

  Value *local_id(uint32_t axis) {
    CallInst *id = m_builder.CreateIntrinsic(thread_id[axis], {});
    if (const uint32_t size = m_kernel.required_local_size[axis])
      id->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, size)));
    return id;
  }

  Value *local_size(uint32_t axis) {
    if (const uint32_t size = m_kernel.required_local_size[axis])
      return m_builder.getInt32(size);
    return m_builder.CreateIntrinsic(block_size[axis], {});
  }

  Value *group_id(uint32_t axis) {
    Value *offset = frame_axis(offsetof(tandem_frame, group_offset), axis);
    return m_builder.CreateNUWAdd(offset, widen(m_builder.CreateIntrinsic(block_id[axis], {})));
  }

  Value *global_id(uint32_t axis) {
    Value *group = group_id(axis);
    Value *first = m_builder.CreateNUWMul(group, widen(local_size(axis)));
    return m_builder.CreateNUWAdd(first, widen(local_id(axis)));
  }

  Value *group_count(uint32_t axis) {
    return frame_axis(offsetof(tandem_frame, group_count), axis);
  }
  Value *global_size(uint32_t axis) {
    return frame_axis(offsetof(tandem_frame, global_size), axis);
  }

  Value *linear_local_id() {
    Value *id = m_builder.getInt32(0);
    for (const uint32_t axis : reverse(seq(m_kernel.dimensions))) {
      id = m_builder.CreateNUWMul(id, local_size(axis));
      id = m_builder.CreateNUWAdd(id, local_id(axis));
    }
    return id;
  }

  Value *shuffle(Intrinsic::ID mode) {
    return m_builder.CreateIntrinsic(mode,
                                     {m_builder.getInt32(whole_warp), m_call.getArgOperand(0),
                                      m_call.getArgOperand(1), m_builder.getInt32(warp_size - 1)});
  }

  Value *ballot() {
    return widen(m_builder.CreateIntrinsic(
        Intrinsic::nvvm_vote_ballot_sync,
        {m_builder.getInt32(whole_warp), m_builder.CreateIsNotNull(m_call.getArgOperand(0))}));
  }

  Value *approximate() {
    const StringRef name =
        approximations.at(cast<ConstantInt>(m_call.getArgOperand(0))->getZExtValue());
    Type *type = m_builder.getFloatTy();
    CallInst *result =
        m_builder.CreateCall(InlineAsm::get(FunctionType::get(type, type, false),
                                            (name + ".approx.ftz.f32 $0, $1;").str(), "=f,f",
                                            /*hasSideEffects=*/false),
                             m_call.getArgOperand(1));
    result->setDoesNotAccessMemory();
    result->setDoesNotThrow();
    result->addFnAttr(Attribute::WillReturn);
    return result;
  }

  CallInst &m_call;
  const kernel &m_kernel;
  const target &m_target;
  IRBuilder<> m_builder;
};

} // namespace

void lower_work_item_builtins(Function &entry, const kernel &described, const target &where) {
  for (const auto [call, which] : builtin_calls(entry))
    work_item_lowering(*call, described, where).lower(which);
}

} // namespace tandem::compiler::ptx
