// The item function, `i32 (ptr object, ptr context, i32 cut)`, runs one work-item from a cut to the
// next and returns the number of that one. The group function calls it, and fills in the context.
// Once it is widened, a whole vector takes the place of the work-item in all that follows.
#pragma once

#include "compiler/kernel.hpp"

#include <llvm/IR/IRBuilder.h>

namespace tandem::compiler::cpu {

/// Group barriers are numbered from 1, and the sub-group's cuts follow them.
constexpr int32_t kernel_start = 0;
constexpr int32_t kernel_end = -1;

/// The context is an array of 64-bit words.
enum class context_field : uint8_t {
  // Integers, one for each axis.
  local_id = 0,
  local_size = 3,
  group_id = 6,
  group_count = 9,
  global_size = 12,
  // Integers.
  item = 15, ///< the linear local id
  capacity,  ///< how many work-items the workspace has room for
  lane_count,
  // Pointers.
  local_memory,
  launch_scratch,
  group_scratch,
  arrays,    ///< the work-items' part of the workspace, for addresses that the kernel sees
  spills,    ///< the same, for addresses that it never sees
  record,    ///< this work-item's part of the workspace, where it is in one piece
  uniforms,  ///< values that all work-items share across cuts
  sent,      ///< the exchange that the sub-group fills before its next cut
  received,  ///< the exchange that it filled before its last cut
  additions, ///< the table of deferred additions
  end,
};

/// An exchange holds 64 bits of votes, and then 32 bits for each lane. If the sub-group has parts,
/// each lane's mask of those for whom it waits comes last.
constexpr uint64_t exchange_values_offset = 8;
constexpr uint64_t exchange_masks_offset(uint64_t width) {
  return exchange_values_offset + 4 * width;
}

/// A copy of `k.entry` as an item function without cuts.
llvm::Function *make_item_function(const kernel &k);

inline llvm::Argument *object_of(const llvm::Function &item) { return item.getArg(0); }
inline llvm::Argument *cut_of(const llvm::Function &item) { return item.getArg(2); }

inline int32_t cut_reached(const llvm::ReturnInst &exit) {
  return static_cast<int32_t>(llvm::cast<llvm::ConstantInt>(exit.getReturnValue())->getSExtValue());
}

/// Reads the context of the item function that `builder` is in.
llvm::Value *read_context(llvm::IRBuilder<> &builder, context_field field, unsigned axis = 0);

llvm::Value *context_address(llvm::IRBuilder<> &builder, llvm::Value *context, context_field field,
                             unsigned axis);

/// A lane's 32 bits among those that start so far into an exchange.
llvm::Value *lane_address(llvm::IRBuilder<> &builder, context_field exchange, uint64_t offset,
                          llvm::Value *lane);

/// The `answer` for an axis that may be known only at run time.
llvm::Value *select_axis(llvm::IRBuilder<> &builder, llvm::Value *axis,
                         llvm::function_ref<llvm::Value *(unsigned)> answer);

/// The width of the kernel's sub-groups.
uint32_t sub_group_width(const kernel &k);

/// The group's extent along `axis`, or zero if only a launch tells.
uint32_t known_local_size(const kernel &k, unsigned axis);

/// Whether every range has extent 1 along `axis`.
bool is_unused_axis(const kernel &k, unsigned axis);

/// Replaces the queries for ids, sizes and memory by reads of the context. Returns the bytes of
/// group scratch that the kernel asks for.
uint64_t lower_queries(llvm::Function &item, const kernel &k, uint32_t lanes);

} // namespace tandem::compiler::cpu
