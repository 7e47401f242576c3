#include "compiler/target/vulkan/specialized_words.hpp"

#include "compiler/builtins.hpp"
#include "compiler/outline/run_passes.hpp"
#include "compiler/target/vulkan/operations.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>

namespace tandem::compiler::vulkan {
namespace {

using namespace llvm;

constexpr uint64_t word_bytes = sizeof(uint32_t);

/// Zero, which is no word of the object, unless it loads a known one.
uint16_t loaded_word(const Value &value) {
  if (called_operation(value) != operation::load ||
      literal_argument(cast<CallInst>(value), 0) != parameter_memory)
    return 0;
  const auto *index = dyn_cast<ConstantInt>(cast<CallInst>(value).getArgOperand(1));
  const bool is_in_object = index && index->uge(TANDEM_VULKAN_OBJECT_OFFSET / word_bytes) &&
                            !index->uge(TANDEM_VULKAN_PARAMETER_BYTES / word_bytes);
  return is_in_object ? index->getZExtValue() : 0;
}

} // namespace

std::vector<uint16_t> specialize_words(Function &entry) {
  SetVector<Value *> sources;
  for (CallInst *request : calls_to(entry, builtin::specialize_on)) {
    sources.insert(request->getArgOperand(0));
    request->eraseFromParent();
  }
  if (sources.empty())
    return {};
  std::vector<uint16_t> words;
  for (size_t next = 0; next < sources.size(); ++next) {
    Value *source = sources[next];
    if (isa<BinaryOperator, CastInst, FreezeInst>(source))
      sources.insert_range(cast<Instruction>(source)->operand_values());
    else if (const uint16_t word = loaded_word(*source);
             word != 0 && !is_contained(words, word) &&
             words.size() < TANDEM_VULKAN_SPECIALIZED_WORDS)
      words.push_back(word);
  }
  for (Instruction &instruction : make_early_inc_range(instructions(entry))) {
    if (const auto found = find(words, loaded_word(instruction)); found != words.end()) {
      IRBuilder<> builder(&instruction);
      replace(instruction,
              read_specialization(builder, offsetof(tandem_vulkan_specialization, words) +
                                               (found - words.begin()) * word_bytes));
    }
  }
  run_passes(entry, "adce");
  return words;
}

} // namespace tandem::compiler::vulkan
