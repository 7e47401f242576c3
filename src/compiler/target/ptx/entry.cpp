#include "compiler/target/ptx/entry.hpp"

#include "compiler/target/gpu/entry.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace tandem::compiler::ptx {
namespace {

using namespace llvm;

void pass_by_value(Argument &parameter, uint64_t bytes, uint64_t alignment) {
  LLVMContext &context = parameter.getContext();
  AttrBuilder attributes(context);
  attributes.addByValAttr(StructType::get(ArrayType::get(Type::getInt8Ty(context), bytes)));
  attributes.addAlignmentAttr(alignment);
  attributes.addAttribute(Attribute::ReadOnly).addAttribute(Attribute::NoAlias);
  // Without this, taking the parameter's address would copy it to the stack.
  attributes.addAttribute("nvvm.grid_constant");
  parameter.addAttrs(attributes);
}

void set_launch_bounds(Function &entry, const kernel &described) {
  const auto [x, y, z] = described.required_local_size;
  // The assembler refuses larger bounds, and the runtime refuses such groups with a clearer
  // message.
  constexpr uint64_t largest_group = 1024;
  if (x != 0 && SaturatingMultiply(uint64_t{x} * y, uint64_t{z}) <= largest_group)
    entry.addFnAttr("nvvm.reqntid", (Twine(x) + "," + Twine(y) + "," + Twine(z)).str());
  else if (described.max_group_size != 0)
    entry.addFnAttr("nvvm.maxntid",
                    std::to_string(std::min<uint64_t>(described.max_group_size, largest_group)));
  if (described.groups_per_unit != 0)
    entry.addFnAttr("nvvm.minctasm", std::to_string(described.groups_per_unit));
}

} // namespace

Function &build_entry(Module &module, const kernel &flattened, const std::string &symbol) {
  LLVMContext &context = module.getContext();
  IRBuilder<> builder(context);
  Function &entry = *Function::Create(
      FunctionType::get(builder.getVoidTy(), {builder.getPtrTy(), builder.getPtrTy()}, false),
      GlobalValue::ExternalLinkage, symbol, module);
  entry.setCallingConv(CallingConv::PTX_Kernel);
  entry.setConvergent();
  entry.setDoesNotThrow();
  pass_by_value(*entry.getArg(0), flattened.object_bytes, flattened.object_alignment);
  pass_by_value(*entry.getArg(1), sizeof(tandem_frame), alignof(tandem_frame));
  set_launch_bounds(entry, flattened);

  gpu::add_body(entry, flattened);
  return entry;
}

} // namespace tandem::compiler::ptx
