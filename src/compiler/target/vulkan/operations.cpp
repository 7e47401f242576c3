#include "compiler/target/vulkan/operations.hpp"

#include <llvm/IR/Module.h>

namespace tandem::compiler::vulkan {
namespace {

using namespace llvm;

constexpr StringLiteral prefix = "vulkan.";

// In the order of the enumeration.
constexpr StringLiteral names[] = {"instruction", "extended",   "specialization", "input",
                                   "half_pair",   "load",       "store",          "atomic",
                                   "tile_load",   "tile_store", "tile_product",   "tile_of",
                                   "tile_element"};
static_assert(std::size(names) == static_cast<size_t>(operation::tile_element) + 1);

} // namespace

std::optional<operation> called_operation(const Value &value) {
  const auto *call = dyn_cast<CallInst>(&value);
  const Function *callee = call ? call->getCalledFunction() : nullptr;
  StringRef name = callee ? callee->getName() : "";
  const auto *found =
      name.consume_front(prefix) ? find(names, name.split('.').first) : std::end(names);
  if (found == std::end(names))
    return std::nullopt;
  return static_cast<operation>(found - names);
}

// The name holds the literal, so that no pass merges calls that differ in it.
CallInst *call_operation(IRBuilderBase &builder, operation which, uint32_t literal, Type *result,
                         ArrayRef<Value *> operands) {
  std::string name = (prefix + names[static_cast<size_t>(which)] + "." + Twine(literal)).str();
  raw_string_ostream(name) << '.' << *result;
  const FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      name, FunctionType::get(result, builder.getInt32Ty(), /*isVarArg=*/true));
  SmallVector<Value *> arguments{builder.getInt32(literal)};
  append_range(arguments, operands);
  CallInst *call = builder.CreateCall(callee, arguments);
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->setCannotMerge();
  call->addFnAttr(Attribute::WillReturn);
  return call;
}

CallInst *call_instruction(IRBuilderBase &builder, spv::Op opcode, Type *result,
                           ArrayRef<Value *> operands) {
  return call_operation(builder, operation::instruction, to_underlying(opcode), result, operands);
}

CallInst *call_collective(IRBuilderBase &builder, spv::Op opcode, Type *result,
                          ArrayRef<Value *> operands) {
  CallInst *call = call_instruction(builder, opcode, result, operands);
  call->setMemoryEffects(result->isVoidTy() ? MemoryEffects::unknown()
                                            : MemoryEffects::inaccessibleMemOnly());
  call->setConvergent();
  return call;
}

CallInst *call_extended(IRBuilderBase &builder, GLSLstd450 function, ArrayRef<Value *> operands) {
  return call_operation(builder, operation::extended, function, operands.front()->getType(),
                        operands);
}

CallInst *read_specialization(IRBuilderBase &builder, size_t offset) {
  CallInst *call = call_operation(builder, operation::specialization, offset / sizeof(uint32_t),
                                  builder.getInt32Ty());
  call->getCalledFunction()->setSpeculatable();
  return call;
}

Value *has_feature(IRBuilderBase &builder, tandem_vulkan_feature feature) {
  return builder.CreateIsNotNull(builder.CreateAnd(
      read_specialization(builder, offsetof(tandem_vulkan_specialization, features)), feature));
}

Value *read_launch_word(IRBuilderBase &builder, size_t offset) {
  return call_operation(builder, operation::load, parameter_memory, builder.getInt32Ty(),
                        builder.getInt32(offset / sizeof(uint32_t)));
}

Value *read_hidden_zero(IRBuilderBase &builder) {
  return builder.CreateAnd(read_launch_word(builder, offsetof(tandem_vulkan_launch, constants)),
                           TANDEM_VULKAN_CONSTANT_ALIGNMENT - 1);
}

Value *load_from_launch(IRBuilderBase &builder, Type *type, size_t offset) {
  Value *launch = builder.GetInsertBlock()->getParent()->getArg(1);
  return builder.CreateLoad(type, builder.CreateInBoundsPtrAdd(launch, builder.getInt64(offset)));
}

Value *scope_operand(IRBuilderBase &builder, spv::Scope scope) {
  return builder.getInt32(to_underlying(scope));
}

Value *semantics_operand(IRBuilderBase &builder, AtomicOrdering order, bool orders_global) {
  using mask = spv::MemorySemanticsMask;
  const mask ordering = order == AtomicOrdering::Acquire ? mask::Acquire | mask::MakeVisible
                        : order == AtomicOrdering::Release
                            ? mask::Release | mask::MakeAvailable
                            : mask::AcquireRelease | mask::MakeVisible | mask::MakeAvailable;
  return builder.getInt32(to_underlying(ordering | mask::WorkgroupMemory |
                                        (orders_global ? mask::UniformMemory : mask::MaskNone)));
}

StructType *vector_of(Type *element, unsigned count) {
  return StructType::get(element->getContext(), SmallVector<Type *>(count, element));
}

void replace(Instruction &old, Value *value) {
  if (!old.use_empty())
    old.replaceAllUsesWith(value);
  old.eraseFromParent();
}

} // namespace tandem::compiler::vulkan
