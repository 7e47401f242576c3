#include "compiler/target/spirv/tiles.hpp"

#include "compiler/target/gpu/tiles.hpp"

#include <llvm/IR/Module.h>

namespace tandem::compiler::spirv {
namespace {

using namespace llvm;

constexpr StringLiteral product_name = "_Z38intel_sub_group_f16_f16_matrix_mad_k16";

// A lane holds one column of the sums and of the right operand. Of the left one it holds one or two
// halves of every row.
class intel_tiles final : public gpu::tile_lowering {
public:
  using tile_lowering::tile_lowering;

private:
  row_steps rows() const override { return {0, 1}; }

  Value *multiply_add(Value *sums, Value *left, Value *right) override {
    const uint32_t halves = gpu::tile_depth / m_shape.columns;
    Type *piece = m_builder.getIntNTy(16 * halves);
    Value *first = m_builder.CreateNUWMul(m_column, m_builder.getInt32(halves));
    Value *a = PoisonValue::get(FixedVectorType::get(piece, m_shape.rows));
    for (const uint32_t row : seq(m_shape.rows))
      a = m_builder.CreateInsertElement(a, read(piece, left, m_builder.getInt32(row), first), row);
    Value *b = read(FixedVectorType::get(m_builder.getInt32Ty(), gpu::tile_depth / 2), right,
                    m_column, m_builder.getInt32(0));

    const std::string symbol =
        (product_name + (halves == 1 ? "Dv8_sDv8_iDv8_f" : "Dv8_iS_Dv8_f")).str();
    FunctionCallee callee = m_call.getModule()->getOrInsertFunction(
        symbol, sums->getType(), a->getType(), b->getType(), sums->getType());
    cast<Function>(callee.getCallee())->setCallingConv(CallingConv::SPIR_FUNC);
    CallInst *product = m_builder.CreateCall(callee, {a, b, sums});
    product->setCallingConv(CallingConv::SPIR_FUNC);
    product->setConvergent();
    product->setDoesNotThrow();
    product->setDoesNotAccessMemory();
    return product;
  }
};

bool is_product(const Value &value) {
  const auto *call = dyn_cast<CallInst>(&value);
  return call && call->getCalledOperand()->getName().starts_with(product_name);
}

} // namespace

void expand_tile(CallInst &call, builtin which, Value *lane, uint32_t lanes) {
  intel_tiles(call, lane, lanes).expand(which);
}

bool is_part_of_product(const Instruction &instruction) {
  if (isa<InsertElementInst>(instruction))
    return all_of(instruction.users(),
                  [](const User *user) { return is_part_of_product(*cast<Instruction>(user)); });
  if (isa<ExtractElementInst>(instruction))
    return is_product(*instruction.getOperand(0));
  return is_product(instruction);
}

} // namespace tandem::compiler::spirv
