// Widens single instructions. Each function builds code at the builder's place, under its mask.
#pragma once

#include "compiler/simd/lane_builder.hpp"
#include "compiler/simd/machine.hpp"

namespace tandem::compiler::simd {

/// Hears of an instruction that is slower than one vector instruction, and how it is done.
using slow_listener = llvm::function_ref<void(const llvm::Instruction &, llvm::StringRef how)>;

struct widening {
  lane_builder &builder;
  const machine &processor;
  slow_listener is_slow;

  vectors lane_by_lane(llvm::Instruction &instruction) const {
    is_slow(instruction, "runs lane by lane");
    return builder.lane_by_lane(instruction);
  }
};

/// For anything but a phi or a terminator.
void widen_instruction(const widening &work, llvm::Instruction &instruction);

/// For a load or a store.
vectors widen_access(const widening &work, llvm::Instruction &access);

wide_value widen_call(const widening &work, llvm::CallInst &call);

} // namespace tandem::compiler::simd
