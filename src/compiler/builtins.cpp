#include "compiler/builtins.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace tandem::compiler {
namespace {

constexpr llvm::StringLiteral prefix = "__tandem_";

// In the order of the enumeration.
constexpr llvm::StringLiteral names[] = {"kernel",
                                         "target",
                                         "architecture",
                                         "architecture_is_exact",
                                         "global_id",
                                         "global_size",
                                         "group_id",
                                         "group_count",
                                         "local_id",
                                         "local_size",
                                         "sub_group_width",
                                         "sub_group_id",
                                         "lane",
                                         "lane_count",
                                         "group_barrier",
                                         "sub_group_barrier",
                                         "local_barrier",
                                         "shuffle",
                                         "shuffle_xor",
                                         "ballot",
                                         "barrier_among",
                                         "shuffle_among",
                                         "converged_lanes",
                                         "local_memory",
                                         "group_scratch",
                                         "group_variable",
                                         "named_group_variable",
                                         "launch_scratch",
                                         "lies_outside",
                                         "device_global",
                                         "specialization_constant",
                                         "atomic",
                                         "compare_exchange",
                                         "fence",
                                         "approximate",
                                         "dot_bytes",
                                         "has_half_pairs",
                                         "pack_halves",
                                         "multiply_add_halves",
                                         "specialize_on",
                                         "tile_load",
                                         "tile_store",
                                         "tile_multiply_add",
                                         "tile_depth",
                                         "wait_for_predecessor",
                                         "release_successor"};
static_assert(std::size(names) == static_cast<size_t>(builtin::release_successor) + 1);

llvm::CallInst *call_builtin(llvm::IRBuilderBase &builder, builtin which, llvm::Type *result,
                             llvm::ArrayRef<llvm::Value *> arguments) {
  const auto parameters =
      llvm::map_to_vector(arguments, [](llvm::Value *each) { return each->getType(); });
  llvm::CallInst *call =
      builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(
                             (prefix + names[static_cast<size_t>(which)]).str(),
                             llvm::FunctionType::get(result, parameters, false)),
                         arguments);
  call->setDoesNotThrow();
  return call;
}

} // namespace

std::optional<builtin> declared_builtin(const llvm::Function &function) {
  llvm::StringRef name = function.getName();
  const auto *found = name.consume_front(prefix) ? llvm::find(names, name) : std::end(names);
  if (found == std::end(names))
    return std::nullopt;
  return static_cast<builtin>(found - names);
}

llvm::Value *call_query(llvm::IRBuilderBase &builder, builtin which, std::optional<unsigned> axis) {
  llvm::SmallVector<llvm::Value *> arguments;
  if (axis)
    arguments.push_back(builder.getInt32(*axis));
  llvm::CallInst *call = call_builtin(
      builder, which, builder.getIntNTy(which < builtin::local_id ? 64 : 32), arguments);
  call->setDoesNotAccessMemory();
  call->addFnAttr(llvm::Attribute::WillReturn);
  return call;
}

llvm::Value *call_collective(llvm::IRBuilderBase &builder, builtin which, llvm::Type *result,
                             llvm::ArrayRef<llvm::Value *> arguments) {
  llvm::CallInst *call = call_builtin(builder, which, result, arguments);
  call->setConvergent();
  return call;
}

std::optional<builtin> called_builtin(const llvm::Value &value) {
  const auto *call = llvm::dyn_cast<llvm::CallInst>(&value);
  const llvm::Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee ? declared_builtin(*callee) : std::nullopt;
}

std::vector<std::pair<llvm::CallInst *, builtin>> builtin_calls(llvm::Function &function) {
  std::vector<std::pair<llvm::CallInst *, builtin>> calls;
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (const auto which = called_builtin(instruction))
      calls.emplace_back(llvm::cast<llvm::CallInst>(&instruction), *which);
  return calls;
}

std::vector<llvm::CallInst *> calls_to(llvm::Function &function, builtin wanted) {
  std::vector<llvm::CallInst *> calls;
  for (const auto [call, which] : builtin_calls(function))
    if (which == wanted)
      calls.push_back(call);
  return calls;
}

bool calls_any(llvm::Function &function, std::initializer_list<builtin> wanted) {
  return llvm::any_of(builtin_calls(function),
                      [&](const auto &call) { return llvm::is_contained(wanted, call.second); });
}

uint64_t literal_argument(const llvm::CallInst &call, unsigned index) {
  return llvm::cast<llvm::ConstantInt>(call.getArgOperand(index))->getZExtValue();
}

bool is_tile_operation(builtin which) {
  return which >= builtin::tile_load && which <= builtin::tile_multiply_add;
}

bool is_collective(builtin which) {
  return is_tile_operation(which) ||
         (which >= builtin::group_barrier && which <= builtin::converged_lanes);
}

llvm::Value *member_mask(const llvm::CallInst &call) {
  const auto which = called_builtin(call);
  const bool has_one = which == builtin::barrier_among || which == builtin::shuffle_among;
  return has_one ? call.getArgOperand(call.arg_size() - 1) : nullptr;
}

bool is_inline_ptx(const llvm::Value &value) {
  const auto *call = llvm::dyn_cast<llvm::CallBase>(&value);
  const auto *code = call ? llvm::dyn_cast<llvm::InlineAsm>(call->getCalledOperand()) : nullptr;
  return code && code->getAsmString().starts_with("/*ptx*/");
}

llvm::Value *expand_dot_bytes(llvm::IRBuilderBase &builder, llvm::Value *left, llvm::Value *right) {
  llvm::Value *sum = llvm::Constant::getNullValue(left->getType());
  for (const unsigned above : {24, 16, 8, 0}) {
    const auto byte = [&](llvm::Value *word) {
      return builder.CreateAShr(builder.CreateShl(word, above), 24);
    };
    llvm::Value *factor = byte(left);
    sum = builder.CreateAdd(builder.CreateMul(factor, byte(right)), sum);
  }
  return sum;
}

} // namespace tandem::compiler
