// Kernels in which parts of a sub-group wait for one another, while its other lanes go on.
//
// A vector needs nothing for that, as lanes that part meet again as soon as they can. In scalar
// code each lane says for whom it waits, and goes on once they all wait for the same lanes.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace tandem::compiler::cpu {

/// Makes a tangle on the way to a `break` or `return` part of the loops that it is written in.
void keep_tangles_in_their_rounds(llvm::Function &item);

bool has_sub_group_parts(llvm::Function &item);

/// Replaces the builtins for parts by those for the whole sub-group.
void drop_member_masks(llvm::Function &item);

/// The same for scalar code, where each lane then writes to the exchange for whom it waits.
void post_member_masks(llvm::Function &item, uint32_t width);

/// Which of the lanes that wait at a sub-group's cut go on, as a vector of bits. It is given each
/// lane's cut and mask, and chooses at least one.
llvm::Value *lanes_to_release(llvm::IRBuilder<> &builder, llvm::Value *cuts, llvm::Value *masks,
                              llvm::Value *first_sub_group_cut);

} // namespace tandem::compiler::cpu
