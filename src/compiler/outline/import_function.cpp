#include "compiler/outline/import_function.hpp"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace tandem::compiler {

using namespace llvm;

Function &function_importer::import(Function &source) {
  if (auto *known = dyn_cast_or_null<Function>(m_copies.lookup(&source)))
    return *known;
  cantFail(source.materialize());
  if (!source.isDeclaration())
    return define(source);
  FunctionCallee declared = m_destination.getOrInsertFunction(
      source.getName(), source.getFunctionType(), source.getAttributes());
  m_copies[&source] = declared.getCallee();
  return *cast<Function>(declared.getCallee());
}

Function &function_importer::define(Function &source) {
  for (Instruction &instruction : instructions(source))
    if (auto *call = dyn_cast<CallBase>(&instruction); call && call->getCalledFunction())
      import(*call->getCalledFunction());

  Function &copy = *Function::Create(source.getFunctionType(), GlobalValue::InternalLinkage,
                                     source.getName(), m_destination);
  m_copies[&source] = &copy;
  copy.setCallingConv(source.getCallingConv());
  copy.addFnAttr(Attribute::AlwaysInline);
  copy.setDoesNotThrow();
  for (auto [from, to] : zip(source.args(), copy.args()))
    m_copies[&from] = &to;
  for (BasicBlock &block : source)
    m_copies[&block] = CloneBasicBlock(&block, m_copies, "", &copy);
  stripDebugInfo(copy);
  for (Instruction &instruction : instructions(copy))
    RemapInstruction(&instruction, m_copies, RF_None, nullptr, this);

  while (!m_uninitialised.empty()) {
    GlobalVariable *variable = m_uninitialised.pop_back_val();
    cast<GlobalVariable>(m_copies[variable])
        ->setInitializer(MapValue(variable->getInitializer(), m_copies, RF_None, nullptr, this));
  }
  return copy;
}

Value *function_importer::materialize(Value *source) {
  if (!isa<GlobalValue>(source))
    return nullptr;
  auto *variable = dyn_cast<GlobalVariable>(source);
  if (!variable || !variable->hasInitializer() || !variable->isConstant())
    return Constant::getNullValue(source->getType());
  auto *copy = new GlobalVariable(m_destination, variable->getValueType(), /*isConstant=*/true,
                                  GlobalValue::InternalLinkage, nullptr, "table", nullptr,
                                  GlobalValue::NotThreadLocal, variable->getAddressSpace());
  copy->setAlignment(variable->getAlign());
  m_uninitialised.push_back(variable);
  return copy;
}

} // namespace tandem::compiler
