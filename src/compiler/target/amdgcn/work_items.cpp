// A sub-group is a wavefront, or for a kernel that requires a smaller size, an aligned part of one.
#include "compiler/target/amdgcn/work_items.hpp"

#include "compiler/target/amdgcn/products.hpp"
#include "compiler/target/gpu/atomics.hpp"
#include "compiler/target/gpu/launch_details.hpp"
#include "compiler/target/gpu/work_items.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

#include <numbers>

namespace tandem::compiler::amdgcn {
namespace {

using namespace llvm;

using axis_registers = std::array<Intrinsic::ID, 3>;
constexpr axis_registers item_id = {Intrinsic::amdgcn_workitem_id_x,
                                    Intrinsic::amdgcn_workitem_id_y,
                                    Intrinsic::amdgcn_workitem_id_z};
constexpr axis_registers work_group_id = {Intrinsic::amdgcn_workgroup_id_x,
                                          Intrinsic::amdgcn_workgroup_id_y,
                                          Intrinsic::amdgcn_workgroup_id_z};

// In the order of tandem_approximation.
constexpr std::array<Intrinsic::ID, 7> approximations = {
    Intrinsic::amdgcn_exp2, Intrinsic::amdgcn_log, Intrinsic::amdgcn_rcp, Intrinsic::amdgcn_sqrt,
    Intrinsic::amdgcn_rsq,  Intrinsic::amdgcn_sin, Intrinsic::amdgcn_cos};

class amdgcn_lowering final : public gpu::work_item_lowering {
public:
  amdgcn_lowering(CallInst &call, const kernel &described, const target &where, uint32_t width,
                  uint32_t wave_size)
      : work_item_lowering(call, described, width), m_target(where), m_wave_size(wave_size) {}

private:
  bool perform(builtin which) override {
    if (which == builtin::group_barrier)
      barrier(Intrinsic::amdgcn_s_barrier, "workgroup");
    else if (which == builtin::sub_group_barrier || which == builtin::barrier_among)
      barrier(Intrinsic::amdgcn_wave_barrier, "wavefront");
    else if (is_tile_operation(which))
      expand_tile(m_call, which, lane_in_wave(), m_target);
    else
      return which == builtin::wait_for_predecessor || which == builtin::release_successor;
    return true;
  }

  // The instruction alone orders no memory.
  void barrier(Intrinsic::ID instruction, StringRef reach) {
    const SyncScope::ID scope = m_call.getContext().getOrInsertSyncScopeID(reach);
    m_builder.CreateFence(AtomicOrdering::Release, scope);
    m_builder.CreateIntrinsic(instruction, {});
    m_builder.CreateFence(AtomicOrdering::Acquire, scope);
  }

  Value *local_id(uint32_t axis) override { return bounded_local_id(item_id[axis], axis); }

  Value *launched_local_size(uint32_t axis) override {
    return gpu::load_local_size(m_builder, axis);
  }

  Value *launched_group_id(uint32_t axis) override {
    return widen(m_builder.CreateIntrinsic(work_group_id[axis], {}));
  }

  Value *lane_in_wave() { return m_builder.CreateAnd(linear_local_id(), m_wave_size - 1); }
  Value *first_lane() { return m_builder.CreateAnd(lane_in_wave(), ~(m_width - 1)); }

  Value *shuffle(bool is_xor) override {
    Value *named = m_builder.CreateAnd(m_call.getArgOperand(1), m_width - 1);
    Value *lane = is_xor ? m_builder.CreateXor(lane_in_wave(), named)
                         : m_builder.CreateOr(first_lane(), named);
    // The instruction counts lanes in bytes.
    return m_builder.CreateIntrinsic(Intrinsic::amdgcn_ds_bpermute,
                                     {m_builder.CreateShl(lane, 2), m_call.getArgOperand(0)});
  }

  Value *ballot() override {
    Value *votes =
        widen(m_builder.CreateIntrinsic(Intrinsic::amdgcn_ballot, m_builder.getIntNTy(m_wave_size),
                                        m_builder.CreateIsNotNull(m_call.getArgOperand(0))));
    return m_builder.CreateAnd(m_builder.CreateLShr(votes, widen(first_lane())),
                               maskTrailingOnes<uint64_t>(m_width));
  }

  Value *approximate(uint64_t function, Value *x) override {
    // These two take whole turns.
    if (function == TANDEM_APPROXIMATE_SIN || function == TANDEM_APPROXIMATE_COS)
      x = m_builder.CreateFMul(x, ConstantFP::get(x->getType(), std::numbers::inv_pi / 2));
    return m_builder.CreateUnaryIntrinsic(approximations.at(function), x);
  }

  const target &m_target;
  uint32_t m_wave_size;
};

} // namespace

void lower_work_item_builtins(Function &entry, const kernel &described, const target &where) {
  const uint32_t wave_size = where.name.starts_with("gfx9") ? 64 : 32;
  // The runtime refuses a size that the device lacks.
  const uint32_t required = described.required_sub_group_size;
  const uint32_t width = required != 0 ? std::min(required, wave_size) : wave_size;
  for (const auto [call, which] : builtin_calls(entry))
    amdgcn_lowering(*call, described, where, width, wave_size).lower(which);
  lower_dot_bytes(entry, where);
  lower_half_pairs(entry);
}

void lower_atomics(Function &entry) {
  gpu::lower_atomic_builtins(entry);
  LLVMContext &context = entry.getContext();
  for (Instruction &instruction : instructions(entry)) {
    const std::optional<SyncScope::ID> scope = getAtomicSyncScopeID(&instruction);
    const StringRef name = scope ? *context.getSyncScopeName(*scope) : "";
    if (name == "block" || name == "device")
      setAtomicSyncScopeID(&instruction,
                           context.getOrInsertSyncScopeID(name == "block" ? "workgroup" : "agent"));
  }
}

} // namespace tandem::compiler::amdgcn
