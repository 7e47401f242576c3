#include "compiler/target/ptx/work_items.hpp"

#include "compiler/target/gpu/work_items.hpp"
#include "compiler/target/ptx/inline_ptx.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <tandem/abi/ptx.h>

namespace tandem::compiler::ptx {
namespace {

using namespace llvm;

constexpr uint32_t warp_size = 32;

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

class ptx_lowering final : public gpu::work_item_lowering {
public:
  ptx_lowering(CallInst &call, const kernel &described, const target &where)
      : work_item_lowering(call, described,
                           divides_warps(described) ? described.required_sub_group_size
                                                    : warp_size),
        m_target(where) {}

private:
  bool perform(builtin which) override {
    switch (which) {
    case builtin::group_barrier:
      m_builder.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all,
                                {m_builder.getInt32(0)});
      return true;
    case builtin::sub_group_barrier:
    case builtin::barrier_among:
      m_builder.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {members()});
      return true;
    case builtin::wait_for_predecessor:
      emit_from_sm_90(TANDEM_PTX_WAIT_FOR_PREDECESSOR);
      return true;
    case builtin::release_successor:
      emit_from_sm_90(TANDEM_PTX_RELEASE_SUCCESSOR);
      return true;
    default:
      return false;
    }
  }

  void emit_from_sm_90(StringRef instruction) {
    const bool has_it = m_target.architecture >= first_architecture_with_early_start;
    emit_ptx(m_builder, m_builder.getVoidTy(), (has_it ? "" : TANDEM_PTX_FROM_SM_90) + instruction);
  }

  Value *local_id(uint32_t axis) override { return bounded_local_id(thread_id[axis], axis); }

  Value *launched_local_size(uint32_t axis) override {
    return m_builder.CreateIntrinsic(block_size[axis], {});
  }

  Value *launched_group_id(uint32_t axis) override {
    return widen(m_builder.CreateIntrinsic(block_id[axis], {}));
  }

  Value *first_lane() { return m_builder.CreateAnd(linear_local_id(), warp_size - m_width); }

  // The sub-groups of one warp may take different paths, so none waits for the others.
  Value *members() {
    Value *lanes = m_builder.getInt32(maskTrailingOnes<uint32_t>(m_width));
    if (Value *named = member_mask(m_call))
      lanes = m_builder.CreateAnd(m_builder.CreateTrunc(named, lanes->getType()), lanes);
    return m_width == warp_size ? lanes : m_builder.CreateShl(lanes, first_lane());
  }

  // The last operand's second byte has the bits of a lane's number that the shuffle keeps.
  Value *shuffle(bool is_xor) override {
    return m_builder.CreateIntrinsic(
        is_xor ? Intrinsic::nvvm_shfl_sync_bfly_i32 : Intrinsic::nvvm_shfl_sync_idx_i32,
        {members(), m_call.getArgOperand(0), m_call.getArgOperand(1),
         m_builder.getInt32((warp_size - m_width) << 8 | (warp_size - 1))});
  }

  Value *ballot() override {
    Value *votes =
        m_builder.CreateIntrinsic(Intrinsic::nvvm_vote_ballot_sync,
                                  {members(), m_builder.CreateIsNotNull(m_call.getArgOperand(0))});
    if (m_width != warp_size)
      votes = m_builder.CreateLShr(m_builder.CreateAnd(votes, members()), first_lane());
    return widen(votes);
  }

  Value *approximate(uint64_t function, Value *x) override {
    const StringRef name = approximations.at(function);
    Type *type = m_builder.getFloatTy();
    CallInst *result =
        m_builder.CreateCall(InlineAsm::get(FunctionType::get(type, type, false),
                                            (name + ".approx.ftz.f32 $0, $1;").str(), "=f,f",
                                            /*hasSideEffects=*/false),
                             x);
    result->setDoesNotAccessMemory();
    result->setDoesNotThrow();
    result->addFnAttr(Attribute::WillReturn);
    return result;
  }

  const target &m_target;
};

} // namespace

bool divides_warps(const kernel &described) {
  return is_contained({8U, 16U}, described.required_sub_group_size);
}

void lower_work_item_builtins(Function &entry, const kernel &described, const target &where) {
  for (const auto [call, which] : builtin_calls(entry))
    ptx_lowering(*call, described, where).lower(which);
}

} // namespace tandem::compiler::ptx
