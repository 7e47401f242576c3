#include "compiler/target/vulkan/memories.hpp"

#include "compiler/target/gpu/entry.hpp"
#include "compiler/target/gpu/local_memory.hpp"
#include "compiler/target/vulkan/tiles.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace tandem::compiler::vulkan {
namespace {

using namespace llvm;

// No process has addresses this high.
uint64_t upper_half(memory within) { return uint64_t{0x40000000} + within; }

bool escapes(Value *start) {
  SetVector<Value *> derived;
  derived.insert(start);
  for (size_t next = 0; next < derived.size(); ++next) {
    for (Use &use : derived[next]->uses()) {
      auto *user = dyn_cast<Instruction>(use.getUser());
      if (!user || isa<ICmpInst>(user) || address_of(*user) == &use || is_tile_access(*user))
        continue;
      if (!isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(user))
        return true;
      derived.insert(user);
    }
  }
  return false;
}

// Returns the copy, which runs in place of the access if its address lies in that memory.
Instruction *branch_for(Instruction &access, memory within) {
  IRBuilder<> builder(&access);
  Value *address = builder.CreatePtrToInt(*address_of(access), builder.getInt64Ty());
  Value *is_within =
      builder.CreateICmpEQ(builder.CreateLShr(address, 32), builder.getInt64(upper_half(within)));
  Instruction *if_within = nullptr, *otherwise = nullptr;
  SplitBlockAndInsertIfThenElse(is_within, access.getIterator(), &if_within, &otherwise);
  BasicBlock *after = access.getParent();
  Instruction *copy = access.clone();
  copy->insertBefore(if_within->getIterator());
  access.moveBefore(otherwise->getIterator());
  if (!access.use_empty()) {
    PHINode *result = PHINode::Create(access.getType(), 2, "", after->begin());
    access.replaceAllUsesWith(result);
    result->addIncoming(copy, copy->getParent());
    result->addIncoming(&access, access.getParent());
  }
  return copy;
}

} // namespace

Use *address_of(Instruction &access) {
  if (!isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(access))
    return nullptr;
  return &access.getOperandUse(isa<StoreInst>(access) ? 1 : 0);
}

memory_map::memory_map(Function &entry) : m_entry(entry) {
  IRBuilder<> builder(&entry.front(), entry.front().begin());
  Value *zero = builder.getInt32(0);
  m_origins[entry.getArg(0)] = {parameter_memory, builder.getInt32(TANDEM_VULKAN_OBJECT_OFFSET)};
  m_origins[entry.getArg(1)] = {parameter_memory, zero};
  m_origins[entry.getArg(2)] = {parameter_memory,
                                builder.getInt32(offsetof(tandem_vulkan_launch, details))};
  for (GlobalVariable &array : entry.getParent()->globals())
    if (array.getAddressSpace() == gpu::local_space)
      m_origins[&array] = {local_memory,
                           array.getName() == gpu::launch_local_memory
                               ? zero
                               : read_specialization(builder, offsetof(tandem_vulkan_specialization,
                                                                       scratch_offset))};
  for (Instruction &instruction : instructions(entry)) {
    if (auto *variable = dyn_cast<AllocaInst>(&instruction)) {
      m_origins[variable] = {static_cast<memory>(first_variable + m_variables.size()), zero};
      m_variables.push_back(variable);
    }
  }
  for (const auto &[start, where] : m_origins)
    if (escapes(start))
      m_escaped.push_back(where.within);
}

const origin *memory_map::origin_at(Value *pointer) const {
  const auto *const found = m_origins.find(pointer);
  return found == m_origins.end() ? nullptr : &found->second;
}

SmallVector<memory> memory_map::memories_of(const Value *pointer) const {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
  SmallVector<memory> found;
  for (const Value *object : objects) {
    if (const origin *known = origin_at(const_cast<Value *>(object))) {
      found.push_back(known->within);
    } else if (!isa<ConstantData>(object)) {
      found.push_back(global_memory);
      if (object->getType()->getPointerAddressSpace() != gpu::global_space)
        append_range(found, m_escaped);
    }
  }
  if (found.empty())
    found.push_back(global_memory);
  sort(found);
  found.erase(unique(found), found.end());
  return found;
}

SmallVector<memory_access> memory_map::separate_accesses() {
  SmallVector<std::pair<Instruction *, SmallVector<memory>>> found;
  for (Instruction &instruction : instructions(m_entry))
    if (const Use *address = address_of(instruction))
      found.emplace_back(&instruction, memories_of(*address));
  SmallVector<memory_access> accesses;
  for (const auto &[access, memories] : found) {
    for (const memory other : drop_begin(memories))
      accesses.push_back({branch_for(*access, other), other});
    accesses.push_back({access, memories.front()});
  }
  return accesses;
}

void memory_map::replace_origins() {
  for (const auto &[start, where] : m_origins) {
    auto *computed = dyn_cast<Instruction>(where.offset);
    IRBuilder<> builder(&m_entry.front(),
                        computed ? std::next(computed->getIterator()) : m_entry.front().begin());
    Value *address = builder.CreateOr(builder.CreateZExt(where.offset, builder.getInt64Ty()),
                                      upper_half(where.within) << 32);
    Value *pointer = builder.CreateIntToPtr(address, start->getType());
    start->replaceUsesWithIf(pointer, [](Use &use) { return isa<Instruction>(use.getUser()); });
  }
  for (AllocaInst *variable : m_variables)
    variable->eraseFromParent();
}

} // namespace tandem::compiler::vulkan
