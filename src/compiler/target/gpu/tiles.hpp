// The tiles of matrix units: their shapes, and their builtins where a target knows which lane holds
// which element.
#pragma once

#include "compiler/builtins.hpp"
#include "compiler/targets.hpp"

#include <llvm/IR/IRBuilder.h>

namespace tandem::compiler::gpu {

inline constexpr uint32_t tile_depth = 16;

struct tile_shape {
  explicit tile_shape(uint32_t lanes)
      : rows(lanes >= 32 ? 16 : 8), columns(lanes >= 16 ? 16 : 8), share(rows * columns / lanes) {}

  uint32_t rows, columns;
  uint32_t share; ///< The elements that one lane holds.
};

bool uses_tiles(llvm::Function &entry);

/// Whether any device that runs the target's code has matrix units for such sub-groups.
bool has_tiles(const target &where, uint32_t lanes);

llvm::SmallVector<llvm::Value *> load_share(llvm::IRBuilderBase &builder, llvm::Value *share,
                                            uint32_t count);
void store_share(llvm::IRBuilderBase &builder, llvm::Value *share,
                 llvm::ArrayRef<llvm::Value *> elements);

/// A lane holds elements of one column. Lanes with the same column are told apart by their `part`.
class tile_lowering {
public:
  tile_lowering(llvm::CallInst &call, llvm::Value *lane, uint32_t lanes);
  virtual ~tile_lowering() = default;

  /// Adds the code before the call, and leaves that.
  void expand(builtin which);

protected:
  /// The row of a lane's element is `part * of_part + element * of_element`.
  struct row_steps {
    uint32_t of_part, of_element;
  };
  virtual row_steps rows() const = 0;
  /// Takes and gives the lane's share as a vector.
  virtual llvm::Value *multiply_add(llvm::Value *sums, llvm::Value *left, llvm::Value *right) = 0;

  /// Reads an operand from its half number `first` on, which is aligned as `type` up to 16 bytes.
  llvm::Value *read(llvm::Type *type, llvm::Value *operand, llvm::Value *row, llvm::Value *first);

  llvm::CallInst &m_call;
  llvm::IRBuilder<> m_builder;
  tile_shape m_shape;
  llvm::Value *m_column, *m_part;

private:
  llvm::Value *place_of(uint32_t element);
};

} // namespace tandem::compiler::gpu
