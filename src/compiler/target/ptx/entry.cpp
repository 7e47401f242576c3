#include "compiler/target/ptx/entry.hpp"

#include "compiler/outline/import_function.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/NVPTXAddrSpace.h>
#include <llvm/Transforms/Utils/Cloning.h>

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
  if (x != 0)
    entry.addFnAttr("nvvm.reqntid", (Twine(x) + "," + Twine(y) + "," + Twine(z)).str());
  else if (described.max_group_size != 0)
    entry.addFnAttr("nvvm.maxntid", std::to_string(described.max_group_size));
  if (described.groups_per_unit != 0)
    entry.addFnAttr("nvvm.minctasm", std::to_string(described.groups_per_unit));
}

Value *is_inside_range(IRBuilder<> &builder, Module &module, uint32_t dimensions) {
  const auto query = [&](StringRef name, uint32_t axis) {
    return builder.CreateCall(
        module.getOrInsertFunction(name, builder.getInt64Ty(), builder.getInt32Ty()),
        builder.getInt32(axis));
  };
  Value *inside = builder.getTrue();
  for (uint32_t axis = 0; axis < dimensions; ++axis) {
    Value *id = query("__tandem_global_id", axis);
    inside =
        builder.CreateAnd(inside, builder.CreateICmpULT(id, query("__tandem_global_size", axis)));
  }
  return inside;
}

bool points_into_parameters(const Value *address) {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(address, objects, nullptr, /*MaxLookup=*/0);
  return all_of(objects, IsaPred<Argument>);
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

  auto *start = BasicBlock::Create(context, "", &entry);
  auto *work = BasicBlock::Create(context, "", &entry);
  auto *end = BasicBlock::Create(context, "", &entry);
  Function &body = function_importer(module).import(*flattened.entry);
  builder.SetInsertPoint(start);
  if (flattened.form == TANDEM_FORM_RANGE)
    builder.CreateCondBr(is_inside_range(builder, module, flattened.dimensions), work, end);
  else
    builder.CreateBr(work);
  builder.SetInsertPoint(work);
  CallInst *call = builder.CreateCall(&body, entry.getArg(0));
  builder.CreateBr(end);
  builder.SetInsertPoint(end);
  builder.CreateRetVoid();

  InlineFunctionInfo info;
  InlineFunction(*call, info);
  body.eraseFromParent();
  return entry;
}

void mark_global_pointers(Function &entry) {
  auto *generic = PointerType::getUnqual(entry.getContext());
  auto *global = PointerType::get(entry.getContext(), NVPTXAS::ADDRESS_SPACE_GLOBAL);
  for (Instruction &instruction : make_early_inc_range(instructions(entry))) {
    auto *load = dyn_cast<LoadInst>(&instruction);
    if (!load || load->getType() != generic || !points_into_parameters(load->getPointerOperand()))
      continue;
    IRBuilder<> builder(load);
    Value *pointer = builder.CreateAlignedLoad(global, load->getPointerOperand(), load->getAlign());
    load->replaceAllUsesWith(builder.CreateAddrSpaceCast(pointer, generic));
    load->eraseFromParent();
  }
}

} // namespace tandem::compiler::ptx
