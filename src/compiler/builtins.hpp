// Recognises calls to the functions of <tandem/abi/builtins.h>.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace llvm {
class CallInst;
class Function;
class IRBuilderBase;
class Type;
class Value;
} // namespace llvm

namespace tandem::compiler {

/// Each is named as its function is, less "__tandem_".
enum class builtin : uint8_t {
  kernel,
  target,
  architecture,
  architecture_is_exact,
  global_id,
  global_size,
  group_id,
  group_count,
  local_id,
  local_size,
  sub_group_width,
  sub_group_id,
  lane,
  lane_count, ///< only the vectoriser calls it: how many of a vector's lanes have work-items

  group_barrier,
  sub_group_barrier,
  local_barrier,
  shuffle,
  shuffle_xor,
  ballot,
  barrier_among,
  shuffle_among,
  converged_lanes,
  local_memory,
  group_scratch,
  group_variable,
  named_group_variable,
  launch_scratch,
  lies_outside,
  device_global,
  specialization_constant,
  atomic,
  compare_exchange,
  fence,
  approximate,
  dot_bytes,
  has_half_pairs,
  pack_halves,
  multiply_add_halves,
  specialize_on,
  tile_load,
  tile_store,
  tile_multiply_add,
  tile_depth,
  wait_for_predecessor,
  release_successor,
};

/// Of a group's scratch memory, and of each group variable within it.
inline constexpr uint32_t scratch_alignment = 128;

/// The builtin that `function` declares, if any.
std::optional<builtin> declared_builtin(const llvm::Function &function);

/// The builtin that `value` calls, if it is such a call.
std::optional<builtin> called_builtin(const llvm::Value &value);

/// Every call to a builtin in `function`, so that the caller can replace them as it goes.
std::vector<std::pair<llvm::CallInst *, builtin>> builtin_calls(llvm::Function &function);

std::vector<llvm::CallInst *> calls_to(llvm::Function &function, builtin wanted);
bool calls_any(llvm::Function &function, std::initializer_list<builtin> wanted);

/// An argument that must be an integer constant.
uint64_t literal_argument(const llvm::CallInst &call, unsigned index);

/// Calls one of the queries for ids and sizes, which are `global_id` to `lane_count`.
llvm::Value *call_query(llvm::IRBuilderBase &builder, builtin which,
                        std::optional<unsigned> axis = std::nullopt);

llvm::Value *call_collective(llvm::IRBuilderBase &builder, builtin which, llvm::Type *result,
                             llvm::ArrayRef<llvm::Value *> arguments = {});

bool is_tile_operation(builtin which);

/// Whether several work-items must reach the builtin together.
bool is_collective(builtin which);

/// The lanes that a call for a part of a sub-group names. Null for any other call.
llvm::Value *member_mask(const llvm::CallInst &call);

/// Whether `value` is an asm statement whose text starts with the marker "/*ptx*/".
bool is_inline_ptx(const llvm::Value &value);

/// Computes `dot_bytes` of two words, or of two vectors of them, with ordinary instructions.
llvm::Value *expand_dot_bytes(llvm::IRBuilderBase &builder, llvm::Value *left, llvm::Value *right);

} // namespace tandem::compiler
