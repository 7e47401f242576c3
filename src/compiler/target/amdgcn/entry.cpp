#include "compiler/target/amdgcn/entry.hpp"

#include "compiler/target/gpu/entry.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <tandem/abi/launch_details.h>

namespace tandem::compiler::amdgcn {
namespace {

using namespace llvm;

// The parameter points into the launch's block of arguments, which no work-item then has to copy.
void pass_by_value(Argument &parameter, uint64_t bytes, uint64_t alignment) {
  LLVMContext &context = parameter.getContext();
  AttrBuilder attributes(context);
  attributes.addByRefAttr(ArrayType::get(Type::getInt8Ty(context), bytes));
  attributes.addAlignmentAttr(alignment);
  parameter.addAttrs(attributes);
}

// The smaller its groups, the more registers a work-item may take.
std::string group_size_bounds(const kernel &described) {
  constexpr uint64_t largest_group = 1024, range_group = 256;
  const auto [x, y, z] = described.required_local_size;
  const uint64_t most = x != 0 ? SaturatingMultiply(uint64_t{x} * y, uint64_t{z})
                        : described.max_group_size != 0          ? described.max_group_size
                        : described.form == TANDEM_FORM_ND_RANGE ? largest_group
                                                                 : range_group;
  return "1," + std::to_string(std::min(most, largest_group));
}

void move_to_private_space(AllocaInst &variable) {
  IRBuilder<> builder(&variable);
  AllocaInst *moved = builder.CreateAlloca(variable.getAllocatedType(), variable.getArraySize());
  moved->setAlignment(variable.getAlign());
  // These may name nothing but a variable itself.
  for (User *user : make_early_inc_range(variable.users()))
    if (auto *mark = cast<Instruction>(user); mark->isLifetimeStartOrEnd())
      mark->eraseFromParent();
  variable.replaceAllUsesWith(builder.CreateAddrSpaceCast(moved, variable.getType()));
  variable.eraseFromParent();
}

void move_to_constant_space(GlobalVariable &table) {
  auto *moved = new GlobalVariable(*table.getParent(), table.getValueType(), /*isConstant=*/true,
                                   table.getLinkage(), table.getInitializer(), "table", &table,
                                   GlobalValue::NotThreadLocal, constant_space);
  moved->setAlignment(table.getAlign());
  table.replaceAllUsesWith(ConstantExpr::getAddrSpaceCast(moved, table.getType()));
  table.eraseFromParent();
}

} // namespace

Function &build_entry(Module &module, const kernel &flattened, const std::string &symbol) {
  IRBuilder<> builder(module.getContext());
  Type *pointer = builder.getPtrTy(constant_space);
  Function &entry =
      *Function::Create(FunctionType::get(builder.getVoidTy(), {pointer, pointer, pointer}, false),
                        GlobalValue::ExternalLinkage, symbol, module);
  entry.setCallingConv(CallingConv::AMDGPU_KERNEL);
  entry.setVisibility(GlobalValue::ProtectedVisibility);
  entry.setConvergent();
  entry.setDoesNotThrow();
  entry.addFnAttr("amdgpu-flat-work-group-size", group_size_bounds(flattened));
  entry.addFnAttr("uniform-work-group-size", "true");
  pass_by_value(*entry.getArg(0), std::max(flattened.object_bytes, 1U), flattened.object_alignment);
  pass_by_value(*entry.getArg(1), sizeof(tandem_frame), alignof(tandem_frame));
  pass_by_value(*entry.getArg(2), sizeof(tandem_launch_details), alignof(tandem_launch_details));
  gpu::add_body(entry, flattened);
  return entry;
}

void assign_address_spaces(Function &entry) {
  for (Instruction &instruction : make_early_inc_range(instructions(entry)))
    if (auto *variable = dyn_cast<AllocaInst>(&instruction);
        variable && variable->getAddressSpace() == 0)
      move_to_private_space(*variable);
  for (GlobalVariable &table : make_early_inc_range(entry.getParent()->globals()))
    if (table.getAddressSpace() == 0)
      move_to_constant_space(table);
}

} // namespace tandem::compiler::amdgcn
