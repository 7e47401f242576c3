#include "compiler/target/cpu/debug_variables.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace tandem::compiler::cpu {
namespace {

using namespace llvm;

// Whether the record says that the variable, or some whole bytes of it, now equal a value.
bool is_plain_assignment(const DbgVariableRecord &record) {
  if (!record.isDbgValue() || record.hasArgList() || record.isKillLocation() ||
      record.getExpression()->isComplex())
    return false;
  return record.getFragmentOrEntireVariable().OffsetInBits % 8 == 0;
}

void give_memory(Function &function, ArrayRef<DbgVariableRecord *> records) {
  DILocalVariable *variable = records.front()->getVariable();
  const uint64_t bytes = divideCeil(variable->getSizeInBits().value_or(0), 8);
  // A variable that is partly in memory already keeps its description.
  if (bytes == 0 || any_of(records, [](auto *record) { return !record->isDbgValue(); }) ||
      none_of(records, [](auto *record) { return is_plain_assignment(*record); }))
    return;
  IRBuilder<> builder(&function.getEntryBlock(), function.getEntryBlock().begin());
  builder.SetCurrentDebugLocation(DebugLoc());
  AllocaInst *memory = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), bytes));
  records.front()->getMarker()->insertDbgRecord(
      DbgVariableRecord::createDVRDeclare(memory, variable,
                                          DIExpression::get(function.getContext(), {}),
                                          records.front()->getDebugLoc()),
      /*InsertAtHead=*/true);
  for (DbgVariableRecord *record : records) {
    if (is_plain_assignment(*record)) {
      Value *value = record->getValue();
      const uint64_t offset = record->getFragmentOrEntireVariable().OffsetInBits / 8;
      builder.SetInsertPoint(record->getMarker()->MarkedInstr);
      builder.SetCurrentDebugLocation(DebugLoc());
      if (offset + function.getDataLayout().getTypeStoreSize(value->getType()) <= bytes)
        builder.CreateAlignedStore(
            value, builder.CreateConstGEP1_64(builder.getInt8Ty(), memory, offset), Align(1));
    }
    record->eraseFromParent();
  }
}

} // namespace

void keep_variables_in_memory(Function &function) {
  using inlined_variable = std::pair<const DILocalVariable *, const DILocation *>;
  MapVector<inlined_variable, SmallVector<DbgVariableRecord *>> variables;
  for (Instruction &instruction : instructions(function))
    for (DbgVariableRecord &record : filterDbgVars(instruction.getDbgRecordRange()))
      variables[{record.getVariable(), record.getDebugLoc().getInlinedAt()}].push_back(&record);
  for (const auto &[variable, records] : variables)
    give_memory(function, records);
}

} // namespace tandem::compiler::cpu
