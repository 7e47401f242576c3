// Tiles as cooperative matrices.
#pragma once

#include "compiler/builtins.hpp"
#include "compiler/target/vulkan/places.hpp"

namespace tandem::compiler::vulkan {

/// Adds the code of a tile's builtin before the call, and leaves that. The sums stay scalars, which
/// LLVM can take out of memory.
void expand_tile(llvm::CallInst &call, builtin which, uint32_t lanes);

/// Keeps sums in one piece from product to product, as drivers expect them.
void join_tiles(llvm::Function &entry);

bool is_tile_access(const llvm::Value &value);
/// Turns the pointers of the tiles' accesses into places, which count in 16 bytes.
void place_tiles(llvm::Function &entry, place_finder &places);

} // namespace tandem::compiler::vulkan
