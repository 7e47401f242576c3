#include "compiler/target/amdgcn/products.hpp"

#include "base/amd_processors.hpp"
#include "compiler/target/gpu/tiles.hpp"

#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace tandem::compiler::amdgcn {
namespace {

using namespace llvm;

// A lane gives each product some halves of one row of both operands. Their order does not matter,
// as long as it is the same for both.
class amd_tiles final : public gpu::tile_lowering {
public:
  amd_tiles(CallInst &call, Value *lane, const target &where)
      : tile_lowering(call, lane, amd_matrix_lanes(where.name)),
        m_is_rdna3(where.name.starts_with("gfx11")) {}

private:
  row_steps rows() const override {
    return m_is_rdna3 ? row_steps{1, 2} : row_steps{m_shape.share, 1};
  }

  // On RDNA 3, both halves of the wavefront give whole rows.
  Value *multiply_add(Value *sums, Value *left, Value *right) override {
    const uint32_t halves = m_is_rdna3 ? gpu::tile_depth : m_shape.share;
    Type *type = FixedVectorType::get(m_builder.getHalfTy(), halves);
    Value *first = m_builder.CreateNUWMul(m_part, m_builder.getInt32(halves % gpu::tile_depth));
    Value *a = read(type, left, m_column, first), *b = read(type, right, m_column, first);
    if (m_shape.share == 8)
      return m_builder.CreateIntrinsic(sums->getType(), Intrinsic::amdgcn_wmma_f32_16x16x16_f16,
                                       {a, b, sums});
    Value *plain = m_builder.getInt32(0);
    return m_builder.CreateIntrinsic(Intrinsic::amdgcn_mfma_f32_16x16x16f16,
                                     {a, b, sums, plain, plain, plain});
  }

  bool m_is_rdna3;
};

Value *dot_bytes(IRBuilder<> &builder, Value *a, Value *b, Value *sum, std::string_view processor) {
  Value *is_signed = builder.getTrue(), *saturates = builder.getFalse();
  if (amd_matrix_lanes(processor) == 32)
    return builder.CreateIntrinsic(Intrinsic::amdgcn_sudot4,
                                   {is_signed, a, is_signed, b, sum, saturates});
  if (amd_matrix_lanes(processor) == 64 || processor.starts_with("gfx103") ||
      is_contained({"gfx906", "gfx1011", "gfx1012", "gfx10-3-generic"}, processor))
    return builder.CreateIntrinsic(Intrinsic::amdgcn_sdot4, {a, b, sum, saturates});
  return builder.CreateAdd(expand_dot_bytes(builder, a, b), sum);
}

} // namespace

void expand_tile(CallInst &call, builtin which, Value *lane, const target &where) {
  amd_tiles(call, lane, where).expand(which);
}

void lower_half_pairs(Function &entry) {
  for (CallInst *call : calls_to(entry, builtin::multiply_add_halves)) {
    IRBuilder<> builder(call);
    Type *halves = FixedVectorType::get(builder.getHalfTy(), 2);
    SmallVector<Value *> pairs;
    for (Value *word : call->args())
      pairs.push_back(builder.CreateBitCast(word, halves));
    call->replaceAllUsesWith(builder.CreateBitCast(
        builder.CreateIntrinsic(halves, Intrinsic::fma, pairs), call->getType()));
    call->eraseFromParent();
  }
}

// The instruction takes the sum that the product is added to.
void lower_dot_bytes(Function &entry, const target &where) {
  for (CallInst *call : calls_to(entry, builtin::dot_bytes)) {
    Instruction *replaced = call;
    Value *sum = ConstantInt::get(call->getType(), 0);
    if (call->hasOneUse() && call->user_back()->getOpcode() == Instruction::Add) {
      replaced = call->user_back();
      sum = replaced->getOperand(replaced->getOperand(0) == call ? 1 : 0);
    }
    IRBuilder<> builder(replaced);
    replaced->replaceAllUsesWith(
        dot_bytes(builder, call->getArgOperand(0), call->getArgOperand(1), sum, where.name));
    if (replaced != call)
      replaced->eraseFromParent();
    call->eraseFromParent();
  }
}

} // namespace tandem::compiler::amdgcn
