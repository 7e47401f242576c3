#include "compiler/target/vulkan/work_items.hpp"

#include "compiler/target/gpu/work_items.hpp"
#include "compiler/target/vulkan/operations.hpp"
#include "compiler/target/vulkan/tiles.hpp"

#include <llvm/Analysis/ConstantFolding.h>

namespace tandem::compiler::vulkan {
namespace {

using namespace llvm;
using specialization = tandem_vulkan_specialization;

constexpr uint32_t narrowest = 8, widest = 64, largest_group = 1024;

// In the order of tandem_approximation.
constexpr std::array approximations = {GLSLstd450Exp2, GLSLstd450Log2,        GLSLstd450Bad,
                                       GLSLstd450Sqrt, GLSLstd450InverseSqrt, GLSLstd450Sin,
                                       GLSLstd450Cos};

Value *within(CallInst *call, uint32_t least, uint32_t most) {
  call->addRangeRetAttr(ConstantRange(APInt(32, least), APInt(32, most) + 1));
  return call;
}

bool is_group_barrier(builtin which) {
  return which == builtin::group_barrier || which == builtin::local_barrier;
}

// The hardware's sub-group may hold several of the kernel's.
class vulkan_lowering final : public gpu::work_item_lowering {
public:
  vulkan_lowering(CallInst &call, const kernel &described)
      : work_item_lowering(call, described, described.required_sub_group_size) {}

private:
  bool perform(builtin which) override {
    if (is_tile_operation(which)) {
      expand_tile(m_call, which, m_width);
      return true;
    }
    if (!is_group_barrier(which) && which != builtin::sub_group_barrier &&
        which != builtin::barrier_among)
      return which == builtin::wait_for_predecessor || which == builtin::release_successor;
    Value *reach = scope_operand(m_builder, is_group_barrier(which) ? spv::Scope::Workgroup
                                                                    : spv::Scope::Subgroup);
    call_collective(m_builder, spv::Op::OpControlBarrier, m_builder.getVoidTy(),
                    {reach, reach,
                     semantics_operand(m_builder, AtomicOrdering::AcquireRelease,
                                       which != builtin::local_barrier)});
    return true;
  }

  Value *sub_group_width() override {
    if (m_width != 0)
      return m_builder.getInt32(m_width);
    return within(read_specialization(m_builder, offsetof(specialization, sub_group_size)),
                  narrowest, widest);
  }

  Value *depth_of_tiles() override {
    if (m_width != narrowest)
      return work_item_lowering::depth_of_tiles();
    return read_specialization(m_builder, offsetof(specialization, tile_depth));
  }

  CallInst *input(spv::BuiltIn which, uint32_t axis) {
    return call_operation(m_builder, operation::input, to_underlying(which), m_builder.getInt32Ty(),
                          m_builder.getInt32(axis));
  }

  Value *linear_local_id() override {
    const auto [x, y, z] = m_kernel.required_local_size;
    const uint64_t items = SaturatingMultiply(uint64_t{x} * y, uint64_t{z});
    return within(input(spv::BuiltIn::LocalInvocationId, 0), 0,
                  (items != 0 ? std::min<uint64_t>(items, largest_group) : largest_group) - 1);
  }

  Value *local_id(uint32_t axis) override { return part_of_linear_id(axis); }

  Value *launched_local_size(uint32_t axis) override {
    const size_t offset = offsetof(specialization, local_size) + axis * sizeof(uint32_t);
    return within(read_specialization(m_builder, offset), 1, largest_group);
  }

  Value *launched_group_id(uint32_t axis) override {
    return widen(input(spv::BuiltIn::WorkgroupId, axis));
  }

  Value *approximate(uint64_t function, Value *x) override {
    if (function == TANDEM_APPROXIMATE_RECIPROCAL)
      return call_instruction(m_builder, spv::Op::OpFDiv, x->getType(),
                              {ConstantFP::get(x->getType(), 1), x});
    return call_extended(m_builder, approximations.at(function), x);
  }

  // Where both sizes are equal, the driver's compiler folds this to zero.
  Value *first_lane() {
    Value *hardware =
        read_specialization(m_builder, offsetof(specialization, hardware_sub_group_size));
    Value *mask = m_builder.CreateSub(hardware, sub_group_width());
    return m_builder.CreateAnd(linear_local_id(), mask);
  }

  Value *shuffle(bool is_xor) override {
    Value *lane = m_builder.CreateAnd(
        m_call.getArgOperand(1), m_builder.CreateSub(sub_group_width(), m_builder.getInt32(1)));
    if (!is_xor)
      lane = m_builder.CreateOr(first_lane(), lane);
    return call_collective(
        m_builder,
        is_xor ? spv::Op::OpGroupNonUniformShuffleXor : spv::Op::OpGroupNonUniformShuffle,
        m_call.getType(),
        {scope_operand(m_builder, spv::Scope::Subgroup), m_call.getArgOperand(0), lane});
  }

  Value *ballot() override {
    Value *words = call_collective(m_builder, spv::Op::OpGroupNonUniformBallot,
                                   vector_of(m_builder.getInt32Ty(), 4),
                                   {scope_operand(m_builder, spv::Scope::Subgroup),
                                    m_builder.CreateIsNotNull(m_call.getArgOperand(0))});
    Value *high = m_builder.CreateShl(widen(m_builder.CreateExtractValue(words, 1)), 32);
    Value *votes = m_builder.CreateOr(high, widen(m_builder.CreateExtractValue(words, 0)));
    Value *spare = widen(m_builder.CreateSub(m_builder.getInt32(64), sub_group_width()));
    votes = m_builder.CreateLShr(votes, widen(first_lane()));
    return m_builder.CreateAnd(votes, m_builder.CreateLShr(m_builder.getInt64(UINT64_MAX), spare));
  }
};

bool is_width(const Value &value) {
  return called_operation(value) == operation::specialization &&
         literal_argument(cast<CallInst>(value), 0) * sizeof(uint32_t) ==
             offsetof(specialization, sub_group_size);
}

// Null if it depends on anything else.
Constant *value_at_width(Value *value, uint32_t width) {
  if (is_width(*value))
    return ConstantInt::get(value->getType(), width);
  auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction || isa<PHINode>(instruction))
    return dyn_cast<Constant>(value);
  SmallVector<Constant *> operands;
  for (Value *operand : instruction->operands())
    if (!operands.emplace_back(value_at_width(operand, width)))
      return nullptr;
  return ConstantFoldInstOperands(instruction, operands, instruction->getDataLayout());
}

} // namespace

bool lower_work_item_builtins(Function &entry, const kernel &described) {
  bool lanes_meet = false;
  for (const auto [call, which] : builtin_calls(entry)) {
    lanes_meet |= is_collective(which) && !is_group_barrier(which);
    if (which == builtin::dot_bytes) {
      IRBuilder<> builder(call);
      replace(*call, call_instruction(builder, spv::Op::OpSDot, call->getType(),
                                      SmallVector<Value *>(call->args())));
    } else if (which == builtin::has_half_pairs) {
      // A device that fuses the products of floats is taken to fuse those of halves.
      IRBuilder<> builder(call);
      Value *rounds = has_feature(builder, TANDEM_VULKAN_FLOAT16);
      Value *both = builder.CreateAnd(rounds, has_feature(builder, TANDEM_VULKAN_FUSED_FLOAT));
      replace(*call, builder.CreateZExt(both, call->getType()));
    } else if (which == builtin::specialize_on) {
      call->setOnlyAccessesInaccessibleMemory();
    } else {
      vulkan_lowering(*call, described).lower(which);
    }
  }
  return lanes_meet;
}

void bound_scratch_sizes(Function &entry) {
  for (CallInst *call : calls_to(entry, builtin::group_scratch)) {
    Value *wanted = call->getArgOperand(0);
    uint64_t most = 0;
    for (uint32_t width = narrowest; width <= widest; width *= 2) {
      const auto *bytes = dyn_cast_or_null<ConstantInt>(value_at_width(wanted, width));
      most = std::max<uint64_t>(most, bytes ? bytes->getZExtValue() : UINT32_MAX);
    }
    call->setArgOperand(0, ConstantInt::get(wanted->getType(), most));
  }
}

} // namespace tandem::compiler::vulkan
