#include "compiler/target/spirv/work_items.hpp"

#include "compiler/target/gpu/launch_details.hpp"
#include "compiler/target/gpu/work_items.hpp"
#include "compiler/target/spirv/calls.hpp"
#include "compiler/target/spirv/tiles.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <tandem/abi/spirv.h>

namespace tandem::compiler::spirv {
namespace {

using namespace llvm;

// In the order of tandem_approximation. On a processor, native_recip and native_rsqrt have only
// 12 good bits.
constexpr std::array<StringLiteral, 7> approximations = {
    "native_exp2", "native_log2", "", "native_sqrt", "rsqrt", "native_sin", "native_cos"};

Value *launched_item_id(IRBuilder<> &builder) {
  CallInst *id = call_pure_builtin(builder, "__spirv_BuiltInLocalInvocationId",
                                   builder.getInt64Ty(), builder.getInt32(0));
  return builder.CreateTrunc(id, builder.getInt32Ty(), "", /*IsNUW=*/true);
}

class spirv_lowering final : public gpu::work_item_lowering {
public:
  using work_item_lowering::work_item_lowering;

private:
  bool perform(builtin which) override {
    if (is_tile_operation(which)) {
      expand_tile(m_call, which, m_builder.CreateAnd(linear_local_id(), m_width - 1), m_width);
      return true;
    }
    // The lanes run in step, and a control barrier would need all of them.
    if (which == builtin::barrier_among) {
      collective("__spirv_MemoryBarrier", m_builder.getVoidTy(),
                 {scope_operand(m_builder, scope::sub_group),
                  semantics_operand(m_builder, AtomicOrdering::AcquireRelease)});
      return true;
    }
    if (which != builtin::group_barrier && which != builtin::sub_group_barrier)
      return which == builtin::wait_for_predecessor || which == builtin::release_successor;
    Value *reach = scope_operand(m_builder, which == builtin::group_barrier ? scope::work_group
                                                                            : scope::sub_group);
    collective("__spirv_ControlBarrier", m_builder.getVoidTy(),
               {reach, reach, semantics_operand(m_builder, AtomicOrdering::AcquireRelease)});
    return true;
  }

  Value *linear_local_id() override { return launched_item_id(m_builder); }

  Value *local_id(uint32_t axis) override { return part_of_linear_id(axis); }

  Value *launched_local_size(uint32_t axis) override {
    return gpu::load_local_size(m_builder, axis);
  }

  Value *launched_group_id(uint32_t axis) override {
    return call_pure_builtin(m_builder, "__spirv_BuiltInWorkgroupId", m_builder.getInt64Ty(),
                             m_builder.getInt32(axis));
  }

  Value *approximate(uint64_t function, Value *x) override {
    if (function == TANDEM_APPROXIMATE_RECIPROCAL)
      return m_builder.CreateFDiv(ConstantFP::get(x->getType(), 1), x);
    return call_pure_builtin(m_builder, approximations.at(function), x->getType(), x);
  }

  Value *collective(StringRef name, Type *result, ArrayRef<Value *> arguments) {
    CallInst *call = call_builtin(m_builder, name, result, arguments);
    call->setConvergent();
    return call;
  }

  Value *shuffle(bool is_xor) override {
    return collective(
        is_xor ? "__spirv_SubgroupShuffleXorINTEL" : "__spirv_SubgroupShuffleINTEL",
        m_call.getType(),
        {m_call.getArgOperand(0), m_builder.CreateAnd(m_call.getArgOperand(1), m_width - 1)});
  }

  // A sum of each lane's own bit. An instruction for it would need SPIR-V 1.3.
  Value *ballot() override {
    constexpr uint32_t reduce = 0;
    Type *bits = m_builder.getIntNTy(m_width > 32 ? 64 : 32);
    Value *vote = m_builder.CreateZExt(m_builder.CreateIsNotNull(m_call.getArgOperand(0)), bits);
    Value *lane = m_builder.CreateZExt(m_builder.CreateAnd(linear_local_id(), m_width - 1), bits);
    return widen(collective("__spirv_GroupIAdd", bits,
                            {scope_operand(m_builder, scope::sub_group), m_builder.getInt32(reduce),
                             m_builder.CreateShl(vote, lane)}));
  }
};

void require(Function &entry, StringRef name, ArrayRef<uint32_t> sizes) {
  IRBuilder<> builder(entry.getContext());
  entry.setMetadata(
      name, MDNode::get(entry.getContext(), map_to_vector(sizes, [&](uint32_t size) -> Metadata * {
                          return ConstantAsMetadata::get(builder.getInt32(size));
                        })));
}

// PoCL puts barriers into a loop that a whole group runs, and may then run a group of one work-item
// twice. It leaves loops alone behind a test of the id, such as this one that always holds.
void guard_body(Function &entry) {
  Instruction *start = entry.front().getTerminator();
  IRBuilder<> builder(start);
  Value *items = builder.getInt32(1);
  for (const uint32_t axis : seq(3U))
    items = builder.CreateMul(items, gpu::load_local_size(builder, axis));
  Value *is_outside = builder.CreateICmpUGE(launched_item_id(builder), items);
  Instruction *end = SplitBlockAndInsertIfThen(is_outside, start, /*Unreachable=*/true);
  ReplaceInstWithInst(end, ReturnInst::Create(entry.getContext()));
}

} // namespace

void lower_work_item_builtins(Function &entry, const kernel &described) {
  const uint32_t width = described.required_sub_group_size != 0 ? described.required_sub_group_size
                                                                : TANDEM_SPIRV_SUB_GROUP_SIZE;
  bool has_collectives = false;
  for (const auto [call, which] : builtin_calls(entry)) {
    has_collectives |= is_collective(which);
    // Where lanes never meet, the driver may choose how many run together.
    if (is_collective(which) && which != builtin::group_barrier)
      require(entry, "intel_reqd_sub_group_size", width);
    spirv_lowering(*call, described, width).lower(which);
  }
  if (!has_collectives && described.form != TANDEM_FORM_RANGE)
    guard_body(entry);
  if (const auto [x, y, z] = described.required_local_size; x != 0)
    require(entry, "reqd_work_group_size", {x * y * z, 1, 1});
}

} // namespace tandem::compiler::spirv
