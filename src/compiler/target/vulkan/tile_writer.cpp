#include "compiler/target/vulkan/tile_writer.hpp"

#include "compiler/builtins.hpp"
#include "compiler/target/gpu/tiles.hpp"

namespace tandem::compiler::vulkan {
namespace {

using namespace llvm;
using spv::Op;

// Newer than some distributions' headers.
// NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange)
constexpr auto type_opcode = Op{4456}, load_opcode = Op{4457}, store_opcode = Op{4458},
               product_opcode = Op{4459};
constexpr auto capability = spv::Capability{6022};
// NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange)
constexpr uint32_t by_rows = 0, by_columns = 1;

id element_type(module_writer &module, const TargetExtType &type) {
  return module.declare_type(Op::OpTypeFloat, {type.getIntParameter(0) == accumulator ? 32 : 16});
}

} // namespace

id declare_tile_type(module_writer &module, const TargetExtType &type) {
  module.require(capability, "SPV_KHR_cooperative_matrix");
  module.require(spv::Capability::Float16);
  const uint32_t use = type.getIntParameter(0), lanes = type.getIntParameter(1);
  const gpu::tile_shape shape(lanes);
  const id depth = lanes == 8
                       ? module.specialization(offsetof(tandem_vulkan_specialization, tile_depth))
                       : module.word_constant(gpu::tile_depth);
  return module.declare_type(type_opcode,
                             {element_type(module, type),
                              module.word_constant(to_underlying(spv::Scope::Subgroup)),
                              use == right_operand ? depth : module.word_constant(shape.rows),
                              use == left_operand ? depth : module.word_constant(shape.columns),
                              module.word_constant(use)});
}

id zero_tile(module_writer &module, TargetExtType &type) {
  const id zero = module.declare_constant(Op::OpConstant, element_type(module, type), {0});
  return module.declare_constant(Op::OpConstantComposite, module.type(&type), {zero});
}

id write_tile_operation(module_writer &module, memory_writer &memory, const CallInst &call,
                        operation which, operands values) {
  constexpr auto is_shared = spv::MemoryAccessMask::NonPrivatePointer;
  const uint64_t literal = literal_argument(call, 0);
  const id type = module.type(call.getType());
  if (which == operation::tile_element)
    return module.compute(Op::OpCompositeExtract, type, {values[1], literal});
  if (which == operation::tile_product)
    return module.compute(product_opcode, type, values.drop_front());
  if (which == operation::tile_of) {
    id tile = zero_tile(module, *cast<TargetExtType>(call.getType()));
    for (const auto [index, element] : enumerate(values.drop_front()))
      tile = module.compute(Op::OpCompositeInsert, type, {element, tile, index});
    return tile;
  }
  const id first =
      memory.local_pointer(vector_of(Type::getInt32Ty(call.getContext()), 4), 16, values[1].word);
  const id order = module.word_constant(literal == right_operand ? by_columns : by_rows);
  if (which == operation::tile_load)
    return module.compute(load_opcode, type, {first, order, values[2], is_shared});
  module.add(store_opcode, {first, values[3], order, values[2], is_shared});
  return 0;
}

} // namespace tandem::compiler::vulkan
